//! Giving a stage its worktree and its agent, and following the agent's turns.

use super::{Draft, Halt, Ruled};
use crate::{
    Actor, Checkout, Command, Effect, Event, Mail, Need, Refusal, Repo, Role, Runtime, Session, SessionId,
    SessionStatus, Slug, Stage, TurnEnd,
};

impl Checkout {
    /// Where a card's work goes in the repository at `position` of its project.
    pub fn planned(slug: &Slug, repo: &Repo, position: usize, worktrees: &std::path::Path) -> Self {
        let folder = if position == 0 { slug.to_string() } else { format!("{slug}.{position}") };
        let (base, branch) = (repo.base.clone(), slug.branch());
        Self { repo: repo.path.clone(), base, branch, path: worktrees.join(folder), ready: false }
    }
}

impl Draft<'_> {
    pub(super) fn current_session(&self, id: &SessionId) -> Option<&Session> {
        self.card().session.as_ref().filter(|session| session.id == *id)
    }

    /// Starts what the card's stage needs. The agent wakes when the worktree is ready.
    pub(super) fn staff_stage(&mut self) -> Ruled {
        let Some(role) = self.card().stage.role() else { return Ok(()) };
        if self.card().checkouts.is_empty() {
            // A subcard is built on its masterplan's branch, and with no work there is nothing to verify.
            if self.state.project.repos.is_empty() || self.card().parent.is_some() || role == Role::Verifier {
                return Ok(());
            }
            self.plan_checkouts()?;
        }
        self.open_session(role)?;
        self.effect(Effect::MakeWorktrees);
        Ok(())
    }

    fn plan_checkouts(&mut self) -> Ruled {
        let repos =
            self.facts.repos.as_ref().ok_or_else(|| Halt::Needs(Need::Repos(self.state.project.repos.clone())))?;
        let plan = |(position, repo)| Checkout::planned(&self.card().slug, repo, position, &self.facts.worktrees);
        self.emit(Event::CheckoutsPlanned { checkouts: repos.iter().enumerate().map(plan).collect() });
        Ok(())
    }

    fn open_session(&mut self, role: Role) -> Result<(), Refusal> {
        let settings = &self.state.settings;
        let runtime = settings.runtime;
        if runtime == Runtime::Command && settings.agent_command.trim().is_empty() {
            return Err(Refusal::contract(
                "the runtime is `command`, and no command is set",
                "grid settings set agent.command '<shell command>'",
            ));
        }
        match &self.card().session {
            Some(session) if (session.role, session.runtime) == (role, runtime) => {
                let stage = self.card().stage;
                self.mail(format!("The card is in {stage} again. Read it, and carry on with this stage's work."), true);
            }
            _ => {
                self.dismiss_agent();
                if runtime != Runtime::Manual {
                    let session = SessionId::new(&self.card().slug, self.card().sessions_opened + 1);
                    self.emit(Event::SessionOpened { session, role, runtime });
                }
            }
        }
        Ok(())
    }

    /// The builder stays through Review, in case the card comes back. Every other move ends the session.
    pub(super) fn tell_or_dismiss_agent(&mut self, from: Stage, to: Stage) {
        let Some(session) = &self.card().session else { return };
        let moved_it = matches!(&self.facts.actor, Actor::Session { id, .. } if *id == session.id);
        match (session.role, session.status, from, to) {
            (Role::Builder, SessionStatus::Running, Stage::Doing, Stage::Review) if !moved_it => {
                self.mail("The card has moved to review and is waiting on the owner. Stop here.".into(), false);
            }
            (Role::Builder, SessionStatus::Queued, _, Stage::Review) => self.dismiss_agent(),
            (Role::Builder, _, Stage::Doing, Stage::Review) | (Role::Builder, _, Stage::Review, Stage::Doing) => {}
            _ => self.dismiss_agent(),
        }
    }

    pub(super) fn dismiss_agent(&mut self) {
        if let Some(Session { id, role, .. }) = self.card().session.clone() {
            self.emit(Event::SessionClosed { role });
            self.effect(Effect::StopAgent { session: id });
        }
    }

    pub(super) fn mail(&mut self, text: String, wakes: bool) {
        let Some(Session { id, status, .. }) = self.card().session.clone() else { return };
        self.emit(Event::Mailed { mail: Mail { text, wakes } });
        match status {
            SessionStatus::Running => self.effect(Effect::WakeAgent { session: id }),
            SessionStatus::Idle | SessionStatus::Failed if wakes => self.emit(Event::TurnQueued),
            _ => {}
        }
    }

    fn wake_if_queued(&mut self) {
        if let Some(session) = self.card().session.as_ref().filter(|session| session.status == SessionStatus::Queued) {
            self.effect(Effect::WakeAgent { session: session.id.clone() });
        }
    }

    pub(super) fn worktrees_ready(&mut self) {
        if self.card().checkouts.iter().any(|checkout| !checkout.ready) {
            self.emit(Event::WorktreesReady);
        }
        self.wake_if_queued();
    }

    pub(super) fn worktrees_failed(&mut self, refusal: &Refusal) {
        let (slug, stage) = (self.slug(), self.card().stage);
        if stage.role().is_some() && self.card().flight.is_none() {
            self.dismiss_agent();
            self.hold(Refusal {
                fix: format!("{}, then grid card move {slug} {stage}", refusal.fix),
                ..refusal.clone()
            });
        }
    }

    pub(super) fn turn_running(&mut self, id: &SessionId, read: usize) {
        if self.current_session(id).is_some_and(Session::is_live) {
            self.emit(Event::TurnRunning { read });
        }
    }

    pub(super) fn conversation_named(&mut self, id: &SessionId, conversation: &str) {
        if self.current_session(id).is_some_and(|session| session.conversation.as_deref() != Some(conversation)) {
            self.emit(Event::ConversationNamed { conversation: conversation.into() });
        }
    }

    pub(super) fn turn_ended(&mut self, id: &SessionId, end: &TurnEnd) {
        let Some(session) = self.current_session(id).filter(|session| session.is_live()) else { return };
        if (session.status, end) == (SessionStatus::Queued, &TurnEnd::DaemonStopped) {
            return self.wake_if_queued();
        }
        let (role, has_more_to_do) = (session.role, session.unread().iter().any(|mail| mail.wakes));
        let (slug, stage) = (self.slug(), self.card().stage);
        self.emit(Event::TurnEnded { role, end: end.clone() });
        if stage != role.stage() {
            return;
        }
        let again = format!("grid card move {slug} {stage}");
        match (end, role) {
            (TurnEnd::DaemonStopped, _) => {
                self.mail("Grid restarted during your last turn. Check where you were, and carry on.".into(), true);
                self.wake_if_queued();
            }
            (TurnEnd::Failed { .. }, _) => {
                self.hold(Refusal::failure(format!("the {role} {end}"), format!("mend the cause, then {again}")));
            }
            (TurnEnd::Completed, _) if has_more_to_do => {
                self.emit(Event::TurnQueued);
                self.wake_if_queued();
            }
            (TurnEnd::Completed, Role::Planner) => {}
            (TurnEnd::Completed, Role::Builder) => self.hold(Refusal::decision(
                "the builder ended its turn without handing the card in",
                format!("give it another turn with {again}, or finish the work yourself"),
            )),
            (TurnEnd::Completed, Role::Verifier) => self.follow_with(Command::Advance { from: stage }),
        }
    }
}
