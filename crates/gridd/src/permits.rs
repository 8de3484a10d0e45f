//! Ruling on a tool call or a plan's command, and putting it to the owner.

use std::path::PathBuf;

use grid_core::{
    Card, Outcome, Refusal, Role, SessionId, Slug,
    permission::{Call, Policy, Ruling},
    question::Topic,
};

use crate::{daemon::Daemon, session_folder::SessionFolder};

impl Daemon {
    /// With no session, the call is a check or a proof. A grant for once is used up here.
    pub async fn rule(&self, card: &Slug, session: Option<&SessionId>, call: &Call) -> Result<Ruling, Refusal> {
        let now = self.card(card)?;
        let ruling = match (self.policy(now.clone(), session)?.rule(call), session) {
            (ruling @ Ruling::Deny(_), _) | (ruling, None) => ruling,
            (ruling, Some(session)) => self.fire(&now, session, call)?.unwrap_or(ruling),
        };
        match ruling {
            Ruling::AllowOnce => {
                self.report(card, Outcome::GrantUsed { call: call.clone() }).await.map(|_| Ruling::Allow)
            }
            ruling => Ok(ruling),
        }
    }

    fn policy(&self, card: Card, session: Option<&SessionId>) -> Result<Policy, Refusal> {
        let role = match (session, &card.session) {
            (None, _) => Role::Builder,
            (Some(id), Some(current)) if current.id == *id => current.role,
            (Some(id), _) => return Err(id.is_over()),
        };
        let workspace = self.store.projects.get();
        let project = workspace.project(&card.slug.project)?;
        let mut own_commands = Vec::new();
        for checkout in card.places() {
            let config = grid_git::config(&checkout.repo)?;
            own_commands.extend(config.check_commands().into_iter().chain(config.worktree.setup));
        }
        let visit = session.and_then(|id| self.visit(id));
        let here =
            card.places().iter().flat_map(|checkout| [checkout.path.clone(), grid_git::reviewers_copy(checkout)]);
        Ok(Policy {
            role,
            worktrees: visit.as_ref().map_or_else(|| here.collect(), |visit| visit.worktrees()),
            folder: visit.map(|visit| visit.own.clone()).or(session.map(|id| SessionFolder::of(&self.home, id).own())),
            bases: card.places().iter().map(|checkout| checkout.base.clone()).collect(),
            own_commands,
            trust: self.store.projects.settings(Some(project)).trust,
            rules: project.rules(),
            grants: card.grants,
        })
    }

    /// Journals a file that a tool writes. The card and the session's own files are bookkeeping, and not work.
    pub async fn wrote(&self, card: &Slug, session: &SessionId, file: PathBuf) -> Result<(), Refusal> {
        let visit = self.visit(session);
        let file = visit.iter().fold(file, |file, visit| visit.path_here(file));
        let is_grids = visit.is_some_and(|visit| file.starts_with(&visit.own))
            || file.starts_with(SessionFolder::of(&self.home, session).own())
            || file.starts_with(self.store.layout.cards());
        if is_grids { Ok(()) } else { self.report(card, Outcome::Wrote { file }).await.map(drop) }
    }

    /// Returns the question's number.
    pub async fn put_to_owner(&self, card: &Slug, session: Option<&SessionId>, topic: Topic) -> Result<u32, Refusal> {
        let asked = self.report(card, Outcome::Asks { session: session.cloned(), topic: topic.clone() }).await?.card;
        Ok(asked.questions.iter().find(|open| open.topic == topic).map_or(0, |question| question.number))
    }
}
