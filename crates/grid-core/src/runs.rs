//! The commands that Grid runs for a card beside its agent: its plan's checks, and its reviewer's proofs.

use crate::{
    State,
    permission::Call,
    plan::Node,
    review::{Proof, Trial},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunId {
    Check(u32),
    Proof(u32),
}

#[derive(Clone, Debug)]
pub enum Purpose {
    Check(Node),
    Proof(Box<Proof>, Trial),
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
        checks.chain(self.review.running().map(|(proof, trial)| Run {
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
