//! What every kind of agent has in common: it is given a turn, and runs it to an end.

use std::path::PathBuf;

use grid_core::{
    TurnEnd,
    matrix::Choice,
    permission::{Call, Ruling},
    question::Topic,
    spend::Usage,
};
use tokio::sync::{mpsc, oneshot};

use crate::{Environment, Launcher};

pub trait Runtime {
    /// Runs one turn. When this returns, the turn has no process left.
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
    /// What the agent is told, says and does is added to this file, as plain text.
    pub transcript: PathBuf,
}

impl Turn {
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
}

#[derive(Debug)]
pub enum Report {
    /// One message has reached the agent.
    Read,
    Conversation(String),
    Spent {
        usage: Usage,
        is_last: bool,
    },
    Rule {
        call: Call,
        reply: oneshot::Sender<Ruling>,
    },
    Ask(Asking),
    /// A tool has written this file.
    Wrote(PathBuf),
}

/// Questions for the owner that the agent stands still for.
#[derive(Debug)]
pub struct Asking {
    pub topics: Vec<Topic>,
    /// Whether the reply is how the agent learns the answers. If not, they also come as messages.
    pub is_relayed: bool,
    /// An answer for each topic, or why there will be none.
    pub reply: oneshot::Sender<Result<Vec<String>, String>>,
}

#[derive(Clone)]
pub struct Reports(pub mpsc::UnboundedSender<Report>);

const GONE: &str = "Grid did not answer.";

impl Reports {
    pub(crate) fn send(&self, report: Report) {
        let _ = self.0.send(report);
    }

    pub(crate) async fn rule(&self, call: Call) -> Ruling {
        let (reply, ruling) = oneshot::channel();
        self.send(Report::Rule { call, reply });
        ruling.await.unwrap_or_else(|_| Ruling::Deny(GONE.into()))
    }

    /// Never returns if the turn is stopped first, because the question stays open.
    pub(crate) async fn ask(&self, topics: Vec<Topic>, is_relayed: bool) -> Result<Vec<String>, String> {
        let (reply, answers) = oneshot::channel();
        self.send(Report::Ask(Asking { topics, is_relayed, reply }));
        match answers.await {
            Ok(answers) => answers,
            Err(_) => std::future::pending().await,
        }
    }
}

pub(crate) fn failed(cause: impl ToString) -> TurnEnd {
    TurnEnd::Failed { cause: cause.to_string() }
}
