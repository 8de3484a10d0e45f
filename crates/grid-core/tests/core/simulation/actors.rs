//! What the owner, their assistant, the agents and editors do: mostly what is wanted next, and often anything at all.

use grid_core::{
    execution::{NodeResult, NodeStatus},
    review::{Point, RoundVerdict, Severity, TrialResult, Tried},
    runs::RunId,
    verification::{Row, RowKind, RowStatus},
    *,
};

use super::{
    Seen,
    gates::{POLICY, Policy, UNFINISHED, WORDING},
    world::World,
};

const FIRST_LINE: &str = "Do it.\n";
const PLAN: &str = r#"{"nodes": [{"id": "test", "kind": "check", "title": "Test", "command": "make"}]}"#;

fn move_to(to: Stage) -> Command {
    Command::Move { to, overrides: Vec::new() }
}

impl World {
    pub fn pick_card(&mut self) -> usize {
        let is_of_interest = |card: &usize| self.card(*card).stage != Stage::Close;
        let open = Vec::from_iter((0..self.cards.len()).filter(is_of_interest));
        if self.dice.one_in(15) { self.dice.below(self.cards.len()) } else { self.dice.pick(&open) }
    }

    fn agent(&self, card: usize) -> Option<Actor> {
        self.card(card).session.as_ref().and(self.cards[card].sessions.last().cloned())
    }

    fn anyone(&mut self, card: usize) -> Actor {
        let session = match self.dice.below(10) {
            0..=3 => return Actor::Owner,
            4 => return Actor::Assistant,
            5 => return Actor::File,
            6..=8 => self.agent(card),
            _ => {
                let other = self.dice.below(self.cards.len());
                self.dice.pick_if_any(&self.cards[other].sessions)
            }
        };
        session.unwrap_or(Actor::Assistant)
    }

    pub fn file_any_card(&mut self) {
        use CardType::*;
        let slugs = Vec::from_iter(self.cards.iter().map(|other| other.state.card.slug.clone()));
        let new = NewCard {
            body: format!("{FIRST_LINE}{}", if self.dice.one_in(10) { UNFINISHED } else { "" }),
            kind: self.dice.pick(&[Feature, Bug, Chore, Research, Research, Masterplan]),
            rung: self.dice.pick(&[Rung::Trivial, Rung::Easy, Rung::Medium, Rung::Medium, Rung::Hard]),
            stage: Some(if self.dice.one_in(2) { Stage::Doing } else { self.dice.pick(Stage::ALL) }),
            parent: slugs.last().filter(|_| self.dice.one_in(10)).cloned(),
            blocked_by: Vec::from_iter(self.dice.pick_if_any(&slugs).filter(|_| self.dice.one_in(10))),
            ..NewCard::titled("Work")
        };
        let actor = if slugs.is_empty() || !self.dice.one_in(4) { Actor::Owner } else { self.anyone(slugs.len() - 1) };
        self.file(actor, new);
    }

    /// What diligent people and agents would do, so that cards get as far as landing.
    pub fn do_the_next_thing(&mut self, card: usize) {
        let state = &self.cards[card].state;
        let (now, next) = (&state.card, state.route().next(state.card.stage));
        if now.flight.is_some() || now.checkouts.iter().any(|checkout| !checkout.ready) && now.hold.is_none() {
            return self.run_effect(card);
        }
        let has_work = self.repositories.iter().any(|repository| repository.unlanded(now) != 0);
        let is_running = now.session.as_ref().is_some_and(|session| session.status == SessionStatus::Running);
        let (role, agent) =
            (now.session.as_ref().map(|session| session.role), self.agent(card).unwrap_or(Actor::Owner));
        let has_failed = now.hold.as_ref().is_some_and(|hold| hold.step().is_some());
        let (actor, command) = match (now.stage, role) {
            _ if state.runs().next().is_some() => return self.end_turn_or_run(card),
            _ if let Some(question) = now.questions.first() => {
                let (item, any) = (now.item_of(question), self.dice.pick(&["yes", "yes", "yes", "no"]));
                (Actor::Owner, Command::Answer { key: Some(item.key), answer: any.into() })
            }
            _ if self.policy.objects(POLICY, "", now.stage) && self.dice.one_in(3) => {
                let overrides = vec![Override { gate: POLICY.into(), reason: "it is wrong".into() }];
                (if self.dice.one_in(3) { agent } else { Actor::Owner }, Command::Move { to: next, overrides })
            }
            _ if has_failed => match self.dice.below(5) {
                0 => (Actor::Owner, Command::Ship { reason: "it is flaky".into() }),
                1 => (Actor::Owner, Command::Land),
                2 if is_running => return self.end_turn_or_run(card),
                2 => (Actor::Owner, move_to(next)),
                _ => return self.mend_work(card),
            },
            (Stage::Doing, _) if !has_work && now.worktree().is_some() && !self.dice.one_in(10) => {
                return self.edit_work(card);
            }
            (Stage::Doing, _) if state.file.body.contains(UNFINISHED) && self.dice.one_in(2) => {
                return self.save(card, agent, |text| text.replace(UNFINISHED, ""));
            }
            (Stage::Doing, _) if self.dice.one_in(4) => (agent, Command::Finish { note: "Done.".into() }),
            (Stage::Doing, _) => (agent, move_to(next)),
            (Stage::Review, Some(Role::Reviewer)) if is_running && self.dice.one_in(2) => {
                (agent, Command::Judge(RoundVerdict::Clean))
            }
            (_, Some(Role::Reviewer | Role::Repairer | Role::Verifier)) if is_running => {
                return self.end_turn_or_run(card);
            }
            (Stage::Review, _) if now.tally.to_fix > 0 => (Actor::Owner, Command::RequestChanges { note: "".into() }),
            (Stage::Review, _) if self.dice.one_in(2) => (
                Actor::Owner,
                Command::Approve { shown: self.dice.one_in(2).then(|| self.trees(&self.cards[card].state.card)) },
            ),
            (Stage::Prepare, _) => (Actor::Owner, Command::ApprovePlan { revision: None }),
            _ => (Actor::Owner, move_to(next)),
        };
        self.ask(card, actor, command);
    }

    pub fn ask_anything(&mut self, card: usize) {
        let (actor, stage) = (self.anyone(card), self.card(card).stage);
        let (next, reason) = (self.cards[card].state.route().next(stage), self.dice.pick(&["why", "why", "why", " "]));
        let any_stage = self.dice.pick(Stage::ALL);
        let to = self.dice.pick(&[any_stage, any_stage, next, Stage::Close]);
        let command = match self.dice.below(32) {
            0..=5 => move_to(to),
            6..=10 => {
                let gates = self.dice.pick::<&[_]>(&[&[POLICY], &[POLICY], &[WORDING], &[POLICY, WORDING], &["tests"]]);
                let overrides = gates.iter().map(|gate| Override { gate: (*gate).into(), reason: reason.into() });
                Command::Move { to, overrides: overrides.collect() }
            }
            11 => Command::Approve { shown: None },
            12 => Command::Approve { shown: Some(self.trees(self.card(card))) },
            13 => Command::Answer { key: None, answer: self.dice.pick(&["approve", "retry", "yes"]).into() },
            14 => Command::ApprovePlan { revision: None },
            15 => Command::Finish { note: "Done.".into() },
            16 => Command::RequestChanges { note: "More.".into() },
            17 | 18 => {
                Command::Reject { close: self.dice.one_in(2), undo: self.dice.pick(&[None, Some(false), Some(true)]) }
            }
            19 | 20 => Command::Undo { entry: self.dice.pick(&[None, None, Some(1)]) },
            21 | 22 => Command::Land,
            23 => Command::Ship { reason: reason.into() },
            24 => {
                self.dice.pick(&[Command::Sync, Command::Shelve { force: true }, Command::Restart, Command::Interrupt])
            }
            25 => Command::Describe(Changes { kind: Some(self.dice.pick(CardType::ALL)), ..Changes::default() }),
            26 => Command::SavePlan { json: PLAN.into(), revision: None, reason: reason.into() },
            27 => Command::Find {
                point: Point::new(Severity::Critical, "It leaks", "Seen."),
                proof: Some("false".into()),
            },
            28 => {
                let status = self.dice.pick(&[RowStatus::Pass, RowStatus::Fail]);
                Command::ReportRow { row: Row::new("page", RowKind::ByHand, status, "seen"), has_browser: false }
            }
            // Only Grid may say these.
            29 => Command::Advance { from: stage },
            30 => Command::ApproveByRule,
            _ => self.dice.pick_if_any(&self.cards[card].outcomes).map_or(Command::Repaired, Command::Report),
        };
        self.ask(card, actor, command);
    }

    pub fn edit_text(&mut self, card: usize) {
        let actor = if self.dice.one_in(2) { Actor::File } else { self.anyone(card) };
        let (key, value) = match self.dice.below(6) {
            0 => return self.save(card, actor, |text| text.replace(FIRST_LINE, &format!("{FIRST_LINE}{UNFINISHED}"))),
            1 => {
                let line = format!("Noted at {}.\n", self.now);
                return self.save(card, actor, |text| text.replace(FIRST_LINE, &format!("{FIRST_LINE}{line}")));
            }
            2 => self.dice.pick(&[("type", "research"), ("difficulty", "trivial")]),
            3 => ("stage", self.dice.pick(Stage::ALL).as_str()),
            _ => ("stage", self.cards[card].state.route().next(self.card(card).stage).as_str()),
        };
        let edited = |line: &str| if line.starts_with(key) { format!("{key}: {value}\n") } else { line.into() };
        self.save(card, actor, |text| text.split_inclusive('\n').map(edited).collect());
    }

    /// The editor may have had the file open for a while.
    fn save(&mut self, card: usize, actor: Actor, edit: impl FnOnce(&str) -> String) {
        let stored = &mut self.cards[card];
        let current = stored.state.render(None);
        let base = stored.opened.replace(current.clone()).filter(|_| self.dice.one_in(3)).unwrap_or(current);
        self.ask(card, actor, Command::Edit { text: edit(&base), base });
    }

    /// Anyone can write in a worktree, at any time.
    pub fn edit_work(&mut self, card: usize) {
        let (at, now) = (self.dice.below(self.repositories.len()), &self.cards[card].state.card);
        let repository = &mut self.repositories[at];
        if now.worktree().is_none() || !repository.branches.contains_key(&now.slug.number) {
            return;
        }
        let unlanded = repository.unlanded(now);
        let change = match self.dice.one_in(6) {
            true if unlanded != 0 => 1 << unlanded.ilog2(),
            _ => repository.new_change(),
        };
        repository.broken |= if self.dice.one_in(12) { change & !unlanded } else { 0 };
        repository.branches.entry(now.slug.number).and_modify(|tree| *tree ^= change);
        self.tell(|| format!("card {} has change {change:x} made or taken back in repository {at}", card + 1));
    }

    /// Resolves the card's conflicts, and takes back what fails the checks.
    fn mend_work(&mut self, card: usize) {
        let now = &self.cards[card].state.card;
        for repository in self.repositories.iter_mut().filter(|_| now.worktree().is_some()) {
            self.seen.extend(repository.merged(repository.tree_of(now)).is_none().then_some(Seen::Conflict));
            repository.broken &= !repository.base;
            let mended = (repository.tree_of(now) | repository.base) & !repository.broken;
            repository.branches.entry(now.slug.number).and_modify(|tree| *tree = mended);
        }
        self.tell(|| format!("card {} is mended", card + 1));
    }

    pub fn commit_to_base(&mut self) {
        let at = self.dice.below(self.repositories.len());
        let change = self.repositories[at].new_change();
        self.repositories[at].base |= change;
        self.tell(|| format!("someone commits {change:x} to repository {at}"));
    }

    pub fn change_policy(&mut self) {
        let stage = self.dice.pick(Stage::ALL);
        let policy = match self.dice.below(24) {
            0..=4 => Policy::Blocks(stage),
            5..=9 => Policy::Traps(stage),
            10 => Policy::Unreadable,
            _ => Policy::Allows,
        };
        self.policy = policy;
        self.tell(|| format!("the policy gate now {policy:?}"));
    }

    pub fn end_turn_or_run(&mut self, card: usize) {
        let state = &self.cards[card].state;
        let (passes, run) = (!self.dice.one_in(8), state.runs().next().map(|run| run.id));
        let outcome = match (run, &state.card.session) {
            (Some(RunId::Check(run)), _) => {
                let status = if passes { NodeStatus::Passed } else { NodeStatus::Failed };
                let result = NodeResult { trees: self.trees(&state.card), ..NodeResult::new(status, "ran") };
                Outcome::CheckEnded { node: "test".into(), run, result }
            }
            (Some(RunId::Proof(run)), _) => {
                let tried = if self.dice.one_in(2) { Tried::Passed } else { Tried::Failed };
                Outcome::Tried { run, result: TrialResult { tried, evidence: "ran".into(), log: None } }
            }
            (_, Some(session)) => {
                let end = if passes { TurnEnd::Completed } else { TurnEnd::Failed { cause: "it broke".into() } };
                Outcome::TurnEnded { session: session.id.clone(), end }
            }
            _ => return,
        };
        self.report(card, outcome);
    }
}
