//! What every kind of agent has in common: it is given a turn, and runs it to an end.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use grid_core::{Millis, TurnEnd, matrix::Choice, network::definition::Secrets, spend::Usage};
use serde_json::Value;
use tokio::sync::{OwnedMutexGuard, mpsc, oneshot};

use crate::{Environment, Launcher, Reports, Site};

pub trait Runtime {
    /// Runs one turn. When this returns, the turn has no process left, unless its session has a window.
    fn run(&self, launcher: &Launcher, turn: Turn, line: Line) -> impl Future<Output = TurnEnd> + Send;
}

pub struct Turn {
    /// The first is where the agent starts.
    pub worktrees: Vec<PathBuf>,
    /// Holds the session's copy of the card and its temporary files.
    pub folder: PathBuf,
    /// Holds the images that the card and the owner's messages name.
    pub attachments: PathBuf,
    pub env: Environment,
    pub choice: Choice,
    /// The session's first message, for an agent that does not remember it.
    pub opening: String,
    pub mail: Vec<String>,
    /// The conversation to resume.
    pub conversation: Option<String>,
    /// The agent's running totals, as far as they have been counted.
    pub counted: Option<BTreeMap<String, Usage>>,
    /// What the agent is told, says and does is added to this file, as plain text.
    pub transcript: PathBuf,
    /// What must stay out of it.
    pub secrets: Secrets,
    /// Where it runs. The folders above are as they are named there.
    pub site: Site,
}

impl Turn {
    /// Every folder that the agent works in.
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        self.worktrees.iter().chain([&self.folder, &self.attachments]).cloned().collect()
    }

    pub(crate) fn errors(&self) -> PathBuf {
        self.transcript.with_extension("stderr")
    }

    pub(crate) fn prompt(&self, remembers: bool) -> String {
        let opening = (!remembers).then_some(&self.opening);
        let parts: Vec<_> = opening.into_iter().chain(&self.mail).map(String::as_str).collect();
        if parts.is_empty() { "Carry on.".into() } else { parts.join("\n\n") }
    }
}

/// The daemon's connection to a running turn.
pub struct Line {
    /// Messages for the agent. A runtime that cannot take one mid-turn leaves it unread, for the next turn. Closing
    /// the other end stops the turn.
    pub messages: mpsc::UnboundedReceiver<String>,
    pub reports: Reports,
    pub hooks: OwnedMutexGuard<mpsc::UnboundedReceiver<HookCall>>,
}

impl Line {
    /// For an agent that has no command hooks.
    pub async fn unhooked(messages: mpsc::UnboundedReceiver<String>, reports: Reports) -> Self {
        let hooks = std::sync::Arc::new(tokio::sync::Mutex::new(mpsc::unbounded_channel().1));
        Self { messages, reports, hooks: hooks.lock_owned().await }
    }
}

/// What an agent's hook was given, and where its output goes.
pub struct HookCall {
    pub input: Value,
    pub reply: oneshot::Sender<Value>,
}

/// For a usage limit that does not say when it resets.
pub(crate) fn limited(until: Option<Millis>) -> TurnEnd {
    const UNKNOWN_RESET: Duration = Duration::from_secs(900);
    let soon = grid_system::now() + UNKNOWN_RESET.as_millis() as Millis;
    TurnEnd::Limited { until: until.unwrap_or(soon) }
}

pub(crate) fn failed(cause: impl ToString) -> TurnEnd {
    TurnEnd::Failed { cause: cause.to_string() }
}
