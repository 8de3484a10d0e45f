//! The promises, stated by what was asked for and what became of the world. None of it asks the core what is right.

use std::collections::BTreeSet;

use grid_core::{question::ItemKey, *};

use super::{
    Seen,
    gates::{POLICY, Policy, WORDING},
    repository::{Tree, id, tree},
    world::{Request, World},
};

/// What an onlooker knows of one card.
#[derive(Default)]
pub struct Record {
    /// What the owner had in front of them, in each repository, for the approval that stands.
    approved: Vec<Tree>,
    ever_approved: Vec<Tree>,
    pub has_failed_check: bool,
    /// The approved trees that the owner has said may land without their checks.
    excused: Vec<Tree>,
    /// The stages whose gates have let it leave, or been overridden.
    may_leave: BTreeSet<Stage>,
    is_being_put_back: bool,
    may_be_discarded: bool,
    landings: Vec<ObjectId>,
    saved_lines: Vec<String>,
    /// The command that it was last given, if that was an outcome.
    pub last_outcome: Option<Outcome>,
    /// It took an old outcome for the one that it was waiting for, which has the same shape. The daemon never does this
    /// to it, and its books may now be wrong, but still nothing may land that was never approved or never checked.
    pub was_misled: bool,
}

fn overrides(command: &Command, gate: &str) -> bool {
    matches!(command, Command::Move { overrides, .. }
        if overrides.iter().any(|asked| asked.gate == gate && !asked.reason.trim().is_empty()))
}

impl World {
    fn speaks_for_owner(&self, actor: &Actor) -> bool {
        *actor == Actor::Owner || (*actor == Actor::Assistant && self.settings.assistant_approves == Switch::On)
    }

    /// The stages that a card leaves on its way, which are none for a move back.
    fn stages_left(&self, kind: CardType, from: Stage, to: Stage) -> Vec<Stage> {
        use Stage::*;
        let order = match self.settings.deliver_after {
            DeliverAfter::Verify => [Inbox, Prepare, Doing, Review, Verify, Deliver, Close],
            _ => [Inbox, Prepare, Doing, Review, Deliver, Verify, Close],
        };
        let is_skipped = |stage| match stage {
            Deliver | Verify if kind == CardType::Research => true,
            stage => stage == Deliver && self.settings.deliver_after == DeliverAfter::Off,
        };
        let before = order.into_iter().take_while(|stage| *stage != to);
        before.skip_while(|stage| *stage != from).filter(|stage| *stage == from || !is_skipped(*stage)).collect()
    }

    pub fn judge_decision(&mut self, request: &Request, before: &Card, decision: &Decision) {
        self.note_what_was_granted(request, before, decision);
        self.judge_gates(request, decision);
        self.judge_move(request, before);
        self.judge_rights(request, before, decision);

        let stored = &mut self.cards[request.card];
        let (card, record) = (&stored.state.card, &mut stored.record);
        let is_stranded = (card.flight.is_some() || card.awaits_rules) && stored.effects.is_empty();
        assert!(!is_stranded, "promise 6: a step is under way, and nothing is stored that would end it");
        let lost = record.saved_lines.iter().find(|line| !stored.state.file.body.contains(*line));
        assert_eq!(lost, None, "promise 6: a saved line was lost to {:?}", request.command);
        record.is_being_put_back &= card.flight.is_some();
        record.may_be_discarded &= card.flight.is_some() || record.was_misled;
        record.last_outcome =
            if let Command::Report(outcome) = &request.command { Some(outcome.clone()) } else { None }
                .filter(|_| request.facts.actor == Actor::Grid);
    }

    fn is_approval(&self, Request { command, facts, .. }: &Request, before: &Card, decision: &Decision) -> bool {
        let is_by_rule = facts.actor == Actor::Grid
            && self.settings.work_approved_up_to.0.is_some_and(|hardest| before.rung <= hardest)
            && !decision.effects.is_empty();
        before.stage == Stage::Review
            && match command {
                Command::ApproveByRule => is_by_rule,
                _ if !self.speaks_for_owner(&facts.actor) => false,
                Command::Approve { .. } | Command::Ship { .. } => true,
                Command::Answer { key: None | Some(ItemKey::Review), answer } => answer == "approve",
                Command::Move { to, .. } => self.stages_left(before.kind, Stage::Review, *to) == [Stage::Review],
                _ => false,
            }
    }

    fn note_what_was_granted(&mut self, request: &Request, before: &Card, decision: &Decision) {
        if decision.refusal.is_some() {
            return;
        }
        let (approves, is_owners) =
            (self.is_approval(request, before, decision), self.speaks_for_owner(&request.facts.actor));
        let (command, record) = (&request.command, &mut self.cards[request.card].record);
        if approves {
            record.approved = match command {
                Command::Approve { shown: Some(shown) } => shown.iter().map(tree).collect(),
                _ => before.handed_in.iter().map(|snapshot| tree(&snapshot.tree)).collect(),
            };
            record.ever_approved.extend(&record.approved);
            self.seen.extend((*command == Command::ApproveByRule).then_some(Seen::ApprovalByRule));
        }
        let ships = matches!(command, Command::Ship { reason } if !reason.trim().is_empty());
        if is_owners && record.has_failed_check && (ships || overrides(command, "tests")) {
            record.excused.extend(&record.approved);
        }
        match command {
            Command::Reject { close, undo } => {
                (record.is_being_put_back, record.may_be_discarded) =
                    (true, undo.unwrap_or(*close) || record.was_misled);
                record.approved.retain(|_| *close && *undo == Some(false));
            }
            Command::Undo { .. } => (record.is_being_put_back, record.may_be_discarded) = (true, true),
            Command::Edit { base, text } => {
                let added = text.lines().filter(|line| line.starts_with("Noted") && !base.contains(line));
                record.saved_lines.extend(added.map(String::from));
            }
            _ => {}
        }
    }

    /// Promise 7. A gate that objects is passed only by the owner's override, with a reason, which is recorded.
    fn judge_gates(&mut self, Request { card, command, facts, asked }: &Request, decision: &Decision) {
        let is_owners = self.speaks_for_owner(&facts.actor);
        for event in &decision.events {
            if let Event::GateOverridden { reason, .. } | Event::StepOverridden { reason, .. } = event {
                assert!(is_owners && !reason.trim().is_empty(), "promise 7: overridden by {}: {reason:?}", facts.actor);
            }
        }
        // A request that was overtaken while its gates ran comes to nothing.
        let Some((policy, stages)) = asked.as_ref().filter(|_| *decision != Decision::default()) else { return };
        let stored = &mut self.cards[*card];
        if let Some(refusal) = &decision.refusal {
            if let Some(Detail::Gate(block)) = refusal.detail.as_deref() {
                assert!(refusal.message.contains(&block.gate), "promise 7: the gate is not named");
                let is_trap = block.gate == POLICY && matches!(policy, Policy::Traps(_));
                self.seen.push(if is_trap { Seen::BlockByTrap } else { Seen::BlockByGate });
            }
            return;
        }
        for &stage in stages {
            let is_recorded = |gate: &str| {
                let is_its = |event: &Event| matches!(event, Event::GateOverridden { run, .. } if run.gate == gate && run.from == stage);
                decision.events.iter().any(is_its)
            };
            let objecting =
                [WORDING, POLICY].into_iter().filter(|gate| policy.objects(gate, &stored.state.file.body, stage));
            let mut objecting =
                objecting.inspect(|gate| self.seen.extend(is_recorded(gate).then_some(Seen::GateOverride)));
            if objecting.all(|gate| is_owners && overrides(command, gate) && is_recorded(gate)) {
                stored.record.may_leave.insert(stage);
            } else {
                stored.record.may_leave.remove(&stage);
            }
        }
    }

    /// Promise 1. Whoever asks and however far it jumps, a card passes the gates of every stage that it leaves.
    fn judge_move(&mut self, Request { card, command, facts, .. }: &Request, before: &Card) {
        let (after, record) = (self.card(*card), &self.cards[*card].record);
        let (from, to) = (before.stage, after.stage);
        if from == to {
            return;
        }
        let has_work = self.repositories.iter().any(|repository| repository.unlanded(after) != 0);
        let is_idle = if record.was_misled { after.landed.is_empty() } else { record.landings.is_empty() && !has_work };
        let closes_freely = to == Stage::Close && is_idle;
        let reopens = from == Stage::Close && matches!(command, Command::Move { .. });
        let left = self.stages_left(after.kind, if reopens { Stage::Inbox } else { from }, to);
        if !closes_freely && !record.is_being_put_back {
            let ungated = Vec::from_iter(left.iter().filter(|stage| !record.may_leave.contains(stage)));
            assert!(ungated.is_empty(), "promises 1 and 7: {from} to {to} did not pass the gates after {ungated:?}");
            assert!(to != Stage::Close || !has_work || record.was_misled, "promise 1: it closed over unlanded work");
        }
        let goes_back = left.is_empty() || reopens || record.is_being_put_back;
        let seen = [
            (closes_freely && !record.is_being_put_back, Seen::FreeClose),
            (facts.actor == Actor::File, Seen::MoveByFileEdit),
            (from > to && to == Stage::Review && matches!(command, Command::Report(_)), Seen::ReturnToReview),
        ];
        self.seen.extend(seen.into_iter().filter_map(|(is_so, seen)| is_so.then_some(seen)));

        let record = &mut self.cards[*card].record;
        if to == Stage::Close || (goes_back && to <= Stage::Review) {
            record.may_leave.clear();
        }
        if to <= Stage::Review {
            record.approved.clear();
        }
    }

    /// Promise 4. Only the owner approves, a session has one role on one card, and a file has no identity.
    fn judge_rights(&mut self, request: &Request, before: &Card, decision: &Decision) {
        let (actor, after) = (&request.facts.actor, self.card(request.card));
        if after.approval.is_some() && after.approval != before.approval {
            assert!(self.is_approval(request, before, decision), "promise 4: that was no approval, from {actor}");
        }
        for effect in &decision.effects {
            if let Effect::Submit { actor: submitter, .. } = effect {
                assert!(
                    submitter == actor || matches!(submitter, Actor::Grid | Actor::File),
                    "promise 4: {actor} became {submitter}"
                );
            }
        }
        let is_filing = matches!(request.command, Command::File(_));
        if before.stage != Stage::Inbox && !self.speaks_for_owner(actor) {
            assert_eq!((after.kind, after.rung), (before.kind, before.rung), "promise 4: {actor} changed the route");
        }
        if *actor != Actor::Grid && matches!(request.command, Command::Report(_)) {
            assert_eq!(after, before, "promise 4: {actor} spoke for Grid");
        }
        if let Actor::Session { id, role, card } = actor {
            let (is_own, is_subcard) = (*card == before.slug, before.parent.as_ref() == Some(card));
            let changes_nothing = decision.events.iter().all(|event| matches!(event, Event::MoveRefused { .. }));
            assert!(is_own || is_subcard || is_filing || changes_nothing, "promise 4: {id} changed another card");
            let is_open = before.session.as_ref().is_some_and(|session| session.id == *id);
            let may_move = match role {
                Role::Builder if is_subcard => after.stage <= Stage::Review,
                Role::Builder => is_open && (before.stage, after.stage) == (Stage::Doing, Stage::Review),
                // Work that has changed goes back to Review, whoever finds that out.
                Role::Verifier => is_open && before.stage == Stage::Verify && after.stage >= Stage::Review,
                _ => false,
            };
            assert!(may_move || after.stage == before.stage, "promise 4: a {role} moved it to {}", after.stage);
        }
        if matches!(request.command, Command::Approve { .. })
            && before.stage == Stage::Review
            && !self.speaks_for_owner(actor)
        {
            self.seen.push(Seen::ApprovalRefusedToOthers);
        }
    }

    /// Promises 2 and 3. The base has just moved from `base`, and the checks passed on `checked`.
    pub fn judge_landing(&mut self, card: usize, repository: usize, base: Tree, checked: Option<Tree>) {
        let (landed, record) = (self.repositories[repository].base, &mut self.cards[card].record);
        let gives_this = |trees: &[Tree]| trees.iter().any(|tree| tree | base == landed);
        let approved = if record.was_misled { &record.ever_approved } else { &record.approved };
        assert!(gives_this(approved), "promise 2: {landed:x} landed on {base:x}, and {approved:x?} was approved");
        if checked != Some(landed) {
            assert!(gives_this(&record.excused), "promise 3: {landed:x} landed unchecked");
            self.seen.push(Seen::LandingPastFailedCheck);
        }
        record.landings.push(id(landed));
        self.seen.push(Seen::Landing);
    }

    pub fn judge_removal(&mut self, card: usize) {
        if self.repositories.iter().any(|repository| repository.unlanded(self.card(card)) != 0) {
            assert!(self.cards[card].record.may_be_discarded, "work was removed that nobody discarded");
            self.seen.push(Seen::Discard);
        }
    }

    /// Promise 6. A step may be done again after a crash, so hearing of it late or twice must change nothing.
    pub fn judge_repeat(&self, kind: OutcomeKind, decision: &Decision) {
        use OutcomeKind::*;
        // These name a session or a worktree, and not one attempt. The next turn or set-up may well say the same.
        let may_recur = matches!(kind, TurnRunning | TurnEnded | WorktreesReady | WorktreesFailed);
        assert!(may_recur, "promise 6: {kind:?} again came to {decision:?}");
    }

    /// Promise 6. What was stored gives the card back, and so does its history.
    pub fn judge_reload(&self, card: usize, before: &State) {
        let stored = &self.cards[card];
        let (state, replayed) = (&stored.state, &stored.replayed);
        assert_eq!(state, before, "promise 6: the card did not survive");
        assert_eq!(Card { rev: state.card.rev, ..replayed.card.clone() }, state.card, "promise 6: its history differs");
        assert_eq!(
            (&replayed.file.body, &replayed.execution, &replayed.review, &replayed.ledger),
            (&state.file.body, &state.execution, &state.review, &state.ledger),
            "promise 6: its history differs"
        );
    }

    /// Promise 6. Every step has ended, and the card knows of each of its landings, once.
    pub fn judge_rest(&self, card: usize) {
        let (card, record) = (self.card(card), &self.cards[card].record);
        assert_eq!(card.flight, None, "promise 6: {} never came to rest", card.slug);
        let known = Vec::from_iter(card.landed.iter().map(|landed| landed.commit.clone()));
        assert!(record.was_misled || known == record.landings, "promise 6: {} knows of {known:?}", card.slug);
    }
}
