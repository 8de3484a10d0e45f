//! The rules. Each file holds those of one part of the pipeline.

mod access;
mod agents;
mod asking;
mod attempts;
mod attention;
mod automatic;
mod closing;
mod editing;
mod executing;
mod filing;
mod gates;
mod landing;
mod moves;
mod outside;
mod planning;
mod proposals;
mod relations;
mod repairs;
mod review;
mod rounds;
mod sending_back;
mod switching;
mod turns;
mod undoing;
mod verifying;

use std::borrow::Cow;

pub(crate) use gates::OWN_GATES;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Card, Command, Detail, Effect, Event, Facts, Need, Outcome, Refusal, Slug, Stage, State, Switch, TurnEnd,
    Work, apply,
    question::Question,
    review::{ReviewEvent, Source},
    text::{FILE_CAP_BYTES, too_large},
};

/// What a command comes to. A refusal can still leave events behind: a note stays written, a reason is recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub events: Vec<Event>,
    pub effects: Vec<Effect>,
    pub refusal: Option<Refusal>,
}

/// Decides a command, or names a fact that it must be given first.
pub fn decide(state: &State, command: &Command, facts: &Facts) -> Result<Decision, Need> {
    let mut draft = Draft {
        state: state.clone(),
        facts,
        decision: Decision::default(),
        kept: (0, 0),
        note: String::new(),
        is_by_rule: false,
        own_work: None,
    };
    match access::check(&draft, command).map_err(Halt::from).and_then(|()| draft.run(command)) {
        Ok(()) => {}
        Err(Halt::Needs(need)) => match &facts.failure {
            Some(failure) => draft.refuse(command, failure.clone()),
            None => return Err(need),
        },
        Err(Halt::Refused(refusal)) => draft.refuse(command, refusal),
    }
    if draft.decision.refusal.is_some() {
        draft.state = state.clone();
        draft.decision.events.iter().for_each(|event| apply(&mut draft.state, event));
    }
    if !draft.decision.events.is_empty() {
        draft.follow_checks(state);
        if !matches!(command, Command::Restore { .. } | Command::Import { .. }) {
            draft.notify(&state.card);
        }
    }
    Ok(draft.decision)
}

enum Halt {
    Refused(Refusal),
    Needs(Need),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Halt::Refused(refusal)
    }
}

type Ruled<T = ()> = Result<T, Halt>;

/// A decision being made. Its state takes each event at once, so a later rule sees what an earlier one did.
struct Draft<'a> {
    state: State,
    facts: &'a Facts,
    decision: Decision,
    /// How many events and effects stand even if the command is refused.
    kept: (usize, usize),
    /// What the owner said as they sent the card back.
    note: String,
    /// Whether the project's rules are approving in the owner's place.
    is_by_rule: bool,
    /// The work, restated after this decision handed it in.
    own_work: Option<Vec<Work>>,
}

impl<'a> Draft<'a> {
    fn run(&mut self, command: &Command) -> Ruled {
        match command {
            Command::File(new) => self.file(new),
            Command::Import { new, origin } => self.import(new, origin),
            Command::Propose(proposal) => self.propose(proposal),
            Command::WithdrawProposal(source) => self.withdraw_proposal(source),
            Command::SubmitForVerification => self.submit_for_verification(),
            Command::Ingest(payload) => self.ingest(payload),
            Command::Waive { reason } => self.waive(reason),
            Command::Restore { text, checkouts, proposals } => self.restore(text, checkouts, proposals),
            Command::Edit { base, text } => self.edit(base, text),
            Command::Rewrite { base, body } => self.rewrite(base, body),
            Command::Move { to, overrides } => self.move_to(*to, overrides),
            Command::Advance { from } => self.advance(*from),
            Command::Unblock => self.unblock(),
            Command::Describe(changes) => self.describe(changes),
            Command::Resume => self.resume(),
            Command::Suspend { lacks_worktree } => self.suspend(*lacks_worktree),
            Command::Remove => self.remove(),
            Command::SavePlan { json, revision, reason } => self.save_plan(json, *revision, reason),
            Command::ApprovePlan { revision } => self.approve_plan(*revision),
            Command::ApproveByRule => self.approve_by_rule(),
            Command::StartNode { node } => self.start_node(node),
            Command::ReportNode { node, settled, evidence } => self.report_node(node, *settled, evidence),
            Command::RetryNode { node, reason } => self.retry_node(node, reason),
            Command::SaveBrief { text } => self.save_brief(text),
            Command::Refresh => self.refresh(),
            Command::Ask(inquiry) => self.inquire(inquiry),
            Command::Answer { key, answer } => self.answer(*key, answer),
            Command::Reconsider => self.reconsider(),
            Command::Message { text } => self.message(text),
            Command::Tell { text } => {
                self.tell(text.clone());
                Ok(())
            }
            Command::Interrupt => {
                self.interrupt(TurnEnd::Interrupted);
                self.stop_proofs();
                Ok(())
            }
            Command::Restart => self.restart(),
            Command::Switch(choice) => self.switch(choice),
            Command::Keep => self.keep_attempt(),
            Command::Finish { note } => self.finish(note),
            Command::Approve { shown } => self.approve(shown.as_deref()),
            Command::Attend(point) => self.add_attention(point),
            Command::Find { point, proof } => self.record_finding(point, proof.as_deref()),
            Command::Judge(verdict) => self.record_verdict(*verdict),
            Command::Choose { number, decision } => self.choose(*number, *decision),
            Command::JudgeFile { file, decision, note } => self.judge_file(file, *decision, note),
            Command::Comment(comment) => self.comment(comment),
            Command::Undo { entry } => self.undo(*entry),
            Command::BlockerDiscarded { blocker } => {
                self.blocker_discarded(blocker);
                Ok(())
            }
            Command::RequestChanges { note } => self.request_changes(note),
            Command::Reject { close, undo } => self.reject(*close, *undo),
            Command::Land => self.land(),
            Command::Ship { reason } => self.ship(reason),
            Command::Repaired => self.repaired(),
            Command::Sync => self.sync(),
            Command::Shelve { force } => self.shelve(*force),
            Command::Relocate { from, to } => {
                self.emit(Event::Relocated { from: from.clone(), to: to.clone() });
                Ok(())
            }
            Command::ReportRow { row, has_browser } => self.report_row(row, *has_browser),
            Command::RunRow { id, check } => self.run_row(id, check),
            Command::VerifyAgain => self.verify_again(),
            Command::StartApp { name, command, port } => self.start_app(name, command, *port),
            Command::StopApp { name } => {
                self.stop_apps(name.as_deref());
                Ok(())
            }
            Command::Report(outcome) => self.report(outcome),
        }
    }

    fn report(&mut self, outcome: &Outcome) -> Ruled {
        match outcome {
            Outcome::WorktreesReady => self.worktrees_ready(),
            Outcome::WorktreesFailed { refusal } => self.worktrees_failed(refusal),
            Outcome::TurnRunning { session, read } => self.turn_running(session, *read)?,
            Outcome::Spent { session, usage, source, is_last } => self.spent(session, *usage, source, *is_last)?,
            Outcome::Placed { place } => self.emit(Event::Placed { place: place.clone() }),
            Outcome::Acted { activity } => self.emit(Event::Acted { activity: activity.clone() }),
            Outcome::WaitedToCheck { millis } => self.emit(Event::WaitedToCheck { millis: *millis }),
            Outcome::Typed { session } => self.typed(session),
            Outcome::SettledInWindow { number, answer } => self.settled_in_window(*number, answer.as_deref())?,
            Outcome::ChecksFound { checks } => self.check_attempt(checks),
            Outcome::Asks { session, topic } => self.ask(session.clone(), topic.clone())?,
            Outcome::Paused { session, until } => self.paused(session, *until)?,
            Outcome::GrantUsed { call } => self.use_grant(call)?,
            Outcome::CheckEnded { node, run, result } => self.check_ended(node, *run, result),
            Outcome::ConversationNamed { session, conversation } => self.conversation_named(session, conversation),
            Outcome::TurnEnded { session, end } => self.turn_ended(session, end)?,
            Outcome::Tried { run, result } => self.tried(*run, result),
            Outcome::Wrote { file } => self.journal(vec![file.clone()], Source::Tool),
            Outcome::Scanned { stage, before, after } => self.scanned(*stage, before, after),
            Outcome::CommentsMoved { comments } => {
                self.record(ReviewEvent::CommentsMoved { comments: comments.clone() })
            }
            Outcome::Saved { work } => self.saved(work)?,
            Outcome::Restored { work } => self.rewound(work),
            Outcome::Committed { work, deploy } => self.committed(work, deploy.as_ref())?,
            Outcome::Checked { head, checked, landed } => self.checked(head, checked, landed.as_ref())?,
            Outcome::Overtaken => self.start_over()?,
            Outcome::Pushed { repo, commit, landed } => self.pushed(repo, commit, landed.as_ref())?,
            Outcome::RequestSeen { repo, request, troubles, landed } => {
                self.request_seen(repo, request, troubles, landed.as_ref())?
            }
            Outcome::Deployed => self.deployed()?,
            Outcome::Synced => self.synced(),
            Outcome::SourcesReplaced { refusal } => self.sources_replaced(refusal.as_ref())?,
            Outcome::StepFailed { refusal, needs_judgement } => self.step_failed(refusal, *needs_judgement)?,
            Outcome::Forecast { conflicts_with } => self.forecast(conflicts_with),
            Outcome::RowEnded { row } => self.row_ended(row),
            Outcome::AppEnded { run, how } => self.end_apps(|app| app.run == *run, how),
            Outcome::CleanedUp { saved } => self.cleaned_up(saved),
            Outcome::WorkAppeared { work } => self.work_appeared(work),
        }
        Ok(())
    }

    /// Has the checks that are running match the plan, if this decision changed which those are.
    fn follow_checks(&mut self, before: &State) {
        let runs = |state: &State| Vec::from_iter(state.runs().map(|run| run.id));
        if runs(before) == runs(&self.state) {
            return;
        }
        let is_moot = |open: &&Question| {
            open.session.is_none() && open.topic.call().is_some_and(|call| !self.state.is_running(call))
        };
        let moot: Vec<_> = self.card().questions.iter().filter(is_moot).map(|open| open.topic.clone()).collect();
        self.withdraw(|topic| moot.contains(topic));
        // First, so that no check is still running in a worktree that a later effect removes.
        self.decision.effects.insert(0, Effect::MatchChecks);
    }

    /// The owner needs no telling of what they have just done themselves.
    fn notify(&mut self, before: &Card) {
        if self.facts.actor == Actor::Owner || self.state.settings.notifies == Switch::Off {
            return;
        }
        let known = before.items();
        let new = self.card().items().into_iter().find(|item| known.iter().all(|old| old.key != item.key));
        self.decision.effects.extend(new.map(|item| Effect::Notify { text: item.text }));
    }

    fn card(&self) -> &Card {
        &self.state.card
    }

    fn slug(&self) -> Slug {
        self.card().slug.clone()
    }

    fn emit(&mut self, event: Event) {
        apply(&mut self.state, &event);
        self.decision.events.push(event);
    }

    fn effect(&mut self, effect: Effect) {
        self.decision.effects.push(effect);
    }

    /// Has Grid submit a command for this card once this decision is stored.
    fn follow_with(&mut self, command: Command) {
        self.effect(Effect::Submit { card: self.slug(), actor: Actor::Grid, command });
    }

    /// Makes everything decided so far stand, whatever follows.
    fn keep(&mut self) {
        self.kept = (self.decision.events.len(), self.decision.effects.len());
    }

    fn write_body(&mut self, body: String) -> Result<(), Refusal> {
        let mut file = self.state.file.clone();
        file.body = body;
        self.write_file(file.to_string())
    }

    fn write_file(&mut self, text: String) -> Result<(), Refusal> {
        const ROOM_FOR_OWNED_KEYS: usize = 1024;
        if text.len() + ROOM_FOR_OWNED_KEYS > FILE_CAP_BYTES {
            return Err(too_large());
        }
        if text != self.state.file.to_string() {
            self.emit(Event::Written { text });
        }
        Ok(())
    }

    /// The work in the card's checkouts, compared with what the card has handed in now.
    fn work(&self) -> Ruled<Cow<'a, [Work]>> {
        let card = self.card();
        match self.facts.work.as_deref() {
            _ if card.checkouts.is_empty() => Ok(Cow::default()),
            _ if let Some(work) = &self.own_work => Ok(work.clone().into()),
            Some(work) if self.is_current(work) => Ok(work.into()),
            _ => Err(Halt::Needs(Need::Work(Box::new(card.clone())))),
        }
    }

    fn is_current(&self, work: &[Work]) -> bool {
        work.iter().all(|work| {
            let handed_in = self.card().handed_in.iter().find(|snapshot| snapshot.repo == work.snapshot.repo);
            work.reviewed.as_ref().map(|reviewed| &reviewed.snapshot) == handed_in
        })
    }

    /// Undoes the unkept part of the decision. A refusal that nobody is there to read goes into the history.
    fn refuse(&mut self, command: &Command, refusal: Refusal) {
        self.decision.events.truncate(self.kept.0);
        self.decision.effects.truncate(self.kept.1);
        let by_gate = matches!(refusal.detail.as_deref(), Some(Detail::Gate(_)));
        let record = match command {
            Command::Advance { .. }
            | Command::Unblock
            | Command::ApproveByRule
            | Command::Repaired
            | Command::Reconsider
            | Command::Report(
                Outcome::Committed { .. }
                | Outcome::Checked { .. }
                | Outcome::Pushed { .. }
                | Outcome::Deployed
                | Outcome::SourcesReplaced { .. },
            ) if self.facts.actor == Actor::Grid => Some(Event::Held { refusal: refusal.clone() }),
            Command::Move { to, .. } if by_gate || !matches!(self.facts.actor, Actor::Owner | Actor::Assistant) => {
                Some(Event::MoveRefused { to: *to, refusal: refusal.clone() })
            }
            Command::Finish { .. } if by_gate => {
                Some(Event::MoveRefused { to: Stage::Review, refusal: refusal.clone() })
            }
            _ => None,
        };
        self.decision.events.extend(record);
        self.decision.refusal = Some(refusal);
    }
}
