//! The commands that Grid runs for a card beside its agent, and the requests that it watches.

use std::path::PathBuf;

use crate::{
    State,
    permission::Call,
    plan::Node,
    review::{Proof, Trial},
    verification::{App, Row, RowStatus},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunId {
    Check(u32),
    Proof(u32),
    Row(u32),
    App(u32),
    /// By the part's position.
    Watch(u32),
}

#[derive(Clone, Debug)]
pub enum Purpose {
    Check(Node),
    Proof(Box<Proof>, Trial),
    Row(Row),
    App(App),
    /// The request of this repository.
    Watch(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub command: String,
    /// Whether the owner has read the command, or it has already been let run.
    pub is_cleared: bool,
    pub purpose: Purpose,
}

impl State {
    /// What should be running now.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let execution = &self.execution;
        let checks = execution.running_checks().map(|node| {
            let (id, command) =
                (RunId::Check(execution.records[&node.id].run), node.command.clone().unwrap_or_default());
            Run { id, is_cleared: execution.cleared.contains(&command), command, purpose: Purpose::Check(node.clone()) }
        });
        // These commands are the project's own, so they need no permission.
        let own = |id, purpose| Run { id, command: String::new(), is_cleared: true, purpose };
        let rows = self.card.rows.iter().filter(|row| row.status == RowStatus::Running);
        let rows = rows.filter_map(move |row| Some(own(RunId::Row(row.run.as_ref()?.0), Purpose::Row(row.clone()))));
        let apps = self
            .card
            .apps
            .iter()
            .filter(|app| app.ended.is_none())
            .map(move |app| own(RunId::App(app.run), Purpose::App(app.clone())));
        let parts = self
            .card
            .delivery
            .iter()
            .filter(|_| self.card.awaited().is_some())
            .flat_map(|delivery| delivery.parts.iter().zip(0..));
        let watches = parts
            .filter(|(part, _)| part.awaited().is_some())
            .map(move |(part, at)| own(RunId::Watch(at), Purpose::Watch(part.repo().clone())));
        checks.chain(rows).chain(apps).chain(watches).chain(self.review.running().map(|(proof, trial)| Run {
            id: RunId::Proof(trial.run),
            command: proof.command.clone(),
            is_cleared: proof.session.is_none() || proof.retest.is_some(),
            purpose: Purpose::Proof(Box::new(proof.clone()), trial.clone()),
        }))
    }

    pub(crate) fn is_running(&self, call: &Call) -> bool {
        matches!(call, Call::Shell(command) if self.runs().any(|run| run.command == *command))
    }
}
