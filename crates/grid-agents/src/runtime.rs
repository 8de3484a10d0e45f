//! What every kind of agent has in common: it is given a turn, and runs it to an end.

use std::path::PathBuf;

use grid_core::{TurnEnd, permission::Bounds};
use tokio::sync::mpsc;

use crate::{Environment, Launcher};

pub trait Runtime {
    /// Runs one turn. When this returns, the turn has no process left.
    fn run(&self, launcher: &Launcher, turn: Turn, line: Line) -> impl Future<Output = TurnEnd> + Send;
}

pub struct Turn {
    pub cwd: PathBuf,
    pub env: Environment,
    /// The session's first message, for an agent that does not remember it.
    pub opening: String,
    pub mail: Vec<String>,
    /// The conversation to resume.
    pub conversation: Option<String>,
    pub bounds: Bounds,
    /// Everything that the agent prints is added to this file.
    pub transcript: PathBuf,
}

impl Turn {
    pub(crate) fn prompt(&self, remembers: bool) -> String {
        let opening = (!remembers).then_some(&self.opening);
        let parts: Vec<_> = opening.into_iter().chain(&self.mail).map(String::as_str).collect();
        if parts.is_empty() { "Carry on.".into() } else { parts.join("\n\n") }
    }
}

/// The daemon's connection to a running turn. Closing its end of `inputs` stops the turn.
pub struct Line {
    pub inputs: mpsc::UnboundedReceiver<Input>,
    pub reports: mpsc::UnboundedSender<Report>,
}

#[derive(Debug)]
pub enum Input {
    /// A message for the agent. A runtime that cannot take one mid-turn leaves it unread, for the next turn.
    Say(String),
}

#[derive(Debug)]
pub enum Report {
    /// One [`Input::Say`] has reached the agent.
    Read,
    Conversation(String),
}

pub(crate) fn failed(cause: impl ToString) -> TurnEnd {
    TurnEnd::Failed { cause: cause.to_string() }
}
