//! Killing the daemon, and starting it again from what it had stored.

use grid_core::{execution::Execution, text::CardFile, *};
use serde::{Serialize, de::DeserializeOwned};

use super::{Seen, effects::Progress, world::World};

/// Far more than any chain of effects takes once nothing goes wrong.
const MOST_STEPS_TO_REST: usize = 1000;

fn read_back<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

impl World {
    pub fn crash(&mut self) {
        self.seen.push(Seen::Crash);
        self.tell(|| "the daemon is killed".into());
        self.requests.clear();
        for card in 0..self.cards.len() {
            self.cards[card].progress = Progress::Unstarted;
            self.reload(card);
        }
        for card in 0..self.cards.len() {
            self.resume_turn(card);
        }
    }

    fn reload(&mut self, card: usize) {
        let stored = &mut self.cards[card];
        let effects = read_back(&stored.effects);
        assert_eq!(effects, stored.effects, "promise 6: an effect did not survive");
        if stored.unreplayed.is_empty() {
            return;
        }
        let (text, state) = (stored.state.render(None), &stored.state);
        let reloaded = State {
            card: read_back(&state.card),
            file: CardFile::split(&text).unwrap(),
            execution: Execution { plan: read_back(&state.execution.plan), ..read_back(&state.execution) },
            review: read_back(&state.review),
            ledger: read_back(&state.ledger),
            ..state.clone()
        };
        let events = std::mem::take(&mut stored.unreplayed);
        // Reading every event back would take half of the run.
        let events = if self.dice.one_in(6) { read_back(&events) } else { events };
        events.iter().for_each(|event| apply(&mut stored.replayed, event));
        let before = std::mem::replace(&mut stored.state, reloaded);
        self.judge_reload(card, &before);
    }

    fn resume_turn(&mut self, card: usize) {
        let before = self.card(card).clone();
        let Some(session) = before.session.as_ref().filter(|session| session.is_live()) else { return };
        self.report(card, Outcome::TurnEnded { session: session.id.clone(), end: TurnEnd::DaemonStopped });
        if session.role.stage() == before.stage && before.questions.is_empty() {
            self.seen.push(Seen::TurnResumed);
            let is_in_line = self.card(card).session.as_ref().is_some_and(|now| now.status != SessionStatus::Running);
            let is_woken = self.cards[card].effects.contains(&Effect::WakeAgent { session: session.id.clone() });
            assert!(is_in_line && is_woken, "promise 6: a turn that was cut off is not resumed");
        }
    }

    /// One last crash, after which nothing goes wrong and nobody asks for anything.
    pub fn come_to_rest(&mut self) {
        self.crash();
        self.has_faults = false;
        for _ in 0..MOST_STEPS_TO_REST {
            match self.pick_busy_card() {
                Some(card) => self.run_effect(card),
                None => return (0..self.cards.len()).for_each(|card| self.judge_rest(card)),
            }
        }
        panic!("promise 6: the effects never end");
    }
}
