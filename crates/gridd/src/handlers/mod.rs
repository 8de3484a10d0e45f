//! What each request does. A handler holds no rule: it names a card and a command, and words the answer.

mod agents;
mod cards;
mod changes;
mod conversations;
mod delivery;
mod directory;
mod execution;
mod files;
mod filing;
mod plugins;
mod projects;
mod replies;
mod review;
mod runners;
mod settings;
mod system;
mod workflow;
mod worktrees;

use std::sync::Arc;

use grid_api::Route;
use grid_core::{Actor, Refusal};
use grid_store::Wanted;

pub use plugins::inspect;

use crate::{Board, Read, daemon::Daemon};

pub trait Handle: Route {
    fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> impl Future<Output = Result<Self::Reply, Refusal>> + Send;
}

impl<R: Read> Handle for R {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<R::Reply, Refusal> {
        let answer = || daemon.board(|board| self.answer(board));
        // Handing a thread over costs more than reading one card does.
        match self.wanted() {
            Some(Wanted::Card(_) | Wanted::Nothing) => answer(),
            _ => tokio::task::block_in_place(answer),
        }
    }
}

impl Daemon {
    fn must_decide(&self, actor: &Actor, what: &str) -> Result<(), Refusal> {
        actor.may_decide(&self.store.projects.settings(None)).ok_or_else(|| actor.not_yours(what))
    }

    pub fn board<T>(&self, read: impl FnOnce(&Board) -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.store.read(|reader| read(&Board { reader, projects: &self.store.projects }))
    }
}
