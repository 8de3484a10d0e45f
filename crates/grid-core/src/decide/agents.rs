//! Giving a stage its worktree and its agent.

use std::path::Path;

use super::{Draft, Ruled};
use crate::{
    Actor, Checkout, DeliveryMode, Effect, Event, Flight, Refusal, Repo, Role, Runtime, Session, SessionId,
    SessionStatus, Settings, Slug, Stage, Switch, Wake,
    question::{Question, Topic},
};

impl Checkout {
    /// Where a card's work goes in the repository at `position` of its project.
    pub fn planned(slug: &Slug, repo: &Repo, position: usize, worktrees: &Path) -> Self {
        let path = worktrees.join(if position == 0 { slug.to_string() } else { format!("{slug}.{position}") });
        let (base, branch, remote) = (repo.base.clone(), slug.branch(), repo.remote.clone());
        Self { repo: repo.path.clone(), base, branch, path, ready: false, mode: DeliveryMode::Local, remote }
    }
}

impl Settings {
    pub fn worktrees_in<'a>(&'a self, usual: &'a Path) -> &'a Path {
        if self.worktrees_folder.0.is_empty() { usual } else { Path::new(&self.worktrees_folder.0) }
    }
}

impl Draft<'_> {
    pub(super) fn current_session(&self, id: &SessionId) -> Option<&Session> {
        self.card().session.as_ref().filter(|session| session.id == *id)
    }

    /// Starts what the card's stage needs. The agent wakes when the worktree is ready.
    pub(super) fn staff_stage(&mut self) -> Ruled {
        self.role_here().map_or(Ok(()), |role| self.staff(role))
    }

    pub(super) fn role_here(&self) -> Option<Role> {
        let stage = self.card().stage;
        stage.role().or(self.state.review.open_round().filter(|_| stage == Stage::Review).map(|_| Role::Reviewer))
    }

    pub(super) fn staff(&mut self, role: Role) -> Ruled {
        if self.card().places().is_empty() {
            // A subcard is built on its masterplan's branch, and with no work there is nothing to verify.
            if self.state.project.repos.is_empty() || self.card().parent.is_some() || role == Role::Verifier {
                return Ok(());
            }
            self.plan_checkouts()?;
        }
        self.staff_with(role, self.state.runtime_in(role.stage()))
    }

    pub(super) fn staff_with(&mut self, role: Role, runtime: Runtime) -> Ruled {
        self.can_start(runtime)?;
        let stays = self.card().session.as_ref().is_some_and(|open| (open.role, open.runtime) == (role, runtime));
        if !stays {
            self.dismiss_agent();
        }
        match role {
            Role::Reviewer if runtime == Runtime::Manual => {}
            Role::Reviewer => self.effect(Effect::MakeReviewersCopies),
            _ => self.effect(Effect::MakeWorktrees),
        }
        if stays {
            let stage = self.card().stage;
            self.wake_with(
                format!("The card is in {stage} again. Read it, and carry on with this stage's work."),
                Wake::Asked,
            );
        } else if runtime != Runtime::Manual {
            let session = SessionId::new(&self.card().slug, self.card().sessions_opened + 1);
            self.emit(Event::SessionOpened { session, role, runtime, at: self.facts.now });
        }
        Ok(())
    }

    fn plan_checkouts(&mut self) -> Ruled {
        let own_base = |repo: &Repo| {
            self.card().base.clone().map_or(repo.clone(), |base| Repo { base, is_base_fixed: true, ..repo.clone() })
        };
        let repos = self.repos(self.state.project.repos.iter().map(own_base).collect())?;
        let folder = self.state.settings.worktrees_in(&self.facts.worktrees);
        let plan = |(position, repo)| Checkout {
            branch: self.state.branch_name(),
            mode: self.mode_of(repo).unwrap_or_default(),
            ..Checkout::planned(&self.card().slug, repo, position, folder)
        };
        let checkouts = repos.iter().enumerate().map(plan);
        self.emit(match self.state.settings.worktrees {
            Switch::On => Event::CheckoutsPlanned { checkouts: checkouts.collect() },
            Switch::Off => Event::SharesCheckouts {
                checkouts: checkouts.map(|own| Checkout { path: own.repo.clone(), ready: true, ..own }).collect(),
            },
        });
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Ruled {
        self.be_at_rest(false)?;
        let (slug, card) = (self.slug(), self.card());
        if card.checkouts.is_empty() || card.worktree().is_none() {
            return Err(Refusal::contract(format!("{slug} has no worktree"), format!("grid card show {slug}")).into());
        }
        let is_its_own = matches!(self.facts.actor, Actor::Session { .. });
        if !is_its_own && card.session.as_ref().is_some_and(|session| session.role.changes_code() && session.is_live())
        {
            return Err(Refusal::contract(
                format!("an agent is at work on {slug}"),
                format!("grid card interrupt {slug} first"),
            )
            .into());
        }
        self.emit(Event::SyncStarted);
        self.effect(Effect::Sync);
        Ok(())
    }

    pub(super) fn synced(&mut self) {
        if self.card().flight == Some(Flight::Syncing) {
            self.emit(Event::LandingEnded);
        }
    }

    pub(super) fn forecast(&mut self, cards: &[Slug]) {
        // Only one attempt lands, so they cannot be in each other's way.
        let is_no_rival = |card: &&Slug| self.state.rivals.iter().all(|rival| rival.slug != **card);
        let conflicts_with: Vec<_> = cards.iter().filter(is_no_rival).cloned().collect();
        if self.card().conflicts_with != conflicts_with && self.card().stage != Stage::Close {
            self.emit(Event::Forecast { conflicts_with });
        }
    }

    pub(super) fn can_start(&self, runtime: Runtime) -> Result<(), Refusal> {
        let (key, command) = match runtime {
            Runtime::Command => ("agent.command", &self.state.settings.agent_command),
            Runtime::Acp => ("acp.command", &self.state.settings.acp_command),
            _ => return Ok(()),
        };
        if !command.0.trim().is_empty() {
            return Ok(());
        }
        Err(Refusal::contract(
            format!("the runtime is `{runtime}`, and no command is set"),
            format!("grid settings set {key} '<shell command>'"),
        ))
    }

    /// The builder stays through Review, in case the card comes back. Every other move ends the session.
    pub(super) fn tell_or_dismiss_agent(&mut self, from: Stage, to: Stage) {
        let Some(session) = &self.card().session else { return };
        let moved_it = matches!(&self.facts.actor, Actor::Session { id, .. } if *id == session.id);
        match (session.role, session.status, from, to) {
            (_, _, _, Stage::Review) if self.needs_round() => self.dismiss_agent(),
            (Role::Builder, SessionStatus::Running, Stage::Doing, Stage::Review) if !moved_it => {
                self.tell("The card has moved to review and is waiting on the owner. Stop here.".into());
            }
            (Role::Builder, SessionStatus::Queued | SessionStatus::Paused, _, Stage::Review) => self.dismiss_agent(),
            (Role::Builder, _, Stage::Doing, Stage::Review) | (Role::Builder, _, Stage::Review, Stage::Doing) => {}
            _ => self.dismiss_agent(),
        }
    }

    /// Ends the checks and proofs of the stage that the card is leaving.
    pub(super) fn stop_work(&mut self) {
        self.stop_checks();
        self.stop_proofs();
        self.stop_rows();
        self.withdraw(|topic| !matches!(topic, Topic::Inquiry(_)));
    }

    pub(super) fn dismiss_agent(&mut self) {
        if let Some(Session { id, role, .. }) = self.card().session.clone() {
            let is_its_own =
                |open: &&Question| open.session.as_ref() == Some(&id) && !matches!(open.topic, Topic::Inquiry(_));
            let moot: Vec<_> = self.card().questions.iter().filter(is_its_own).map(|open| open.topic.clone()).collect();
            self.withdraw(|topic| moot.contains(topic));
            self.emit(Event::SessionClosed { role });
            self.effect(Effect::StopAgent { session: id });
            if role == Role::Reviewer {
                self.effect(Effect::RemoveReviewersCopies);
            }
        }
    }

    pub(super) fn worktrees_ready(&mut self) {
        if self.card().checkouts.iter().any(|checkout| !checkout.ready) {
            self.emit(Event::WorktreesReady);
        }
        self.run_ready_checks();
        self.wake_if_queued();
    }

    pub(super) fn worktrees_failed(&mut self, refusal: &Refusal) {
        let (slug, stage) = (self.slug(), self.card().stage);
        if (self.role_here().is_some() || self.card().session.is_some()) && self.card().flight.is_none() {
            self.dismiss_agent();
            self.hold(Refusal {
                fix: format!("{}, then grid card move {slug} {stage}", refusal.fix),
                ..refusal.clone()
            });
        }
    }
}
