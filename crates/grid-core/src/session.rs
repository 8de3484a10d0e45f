//! An agent's session on a card. It has a process only while a turn runs.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, Runtime, SessionStatus, Slug};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SessionId(pub String);

impl SessionId {
    pub(crate) fn new(card: &Slug, ordinal: u32) -> Self {
        Self(format!("{card}.{ordinal}"))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: SessionId,
    pub role: Role,
    pub runtime: Runtime,
    pub status: SessionStatus,
    /// The runtime's own name for the conversation, by which it resumes.
    pub conversation: Option<String>,
    /// Messages for the agent. They are kept until a turn that read them ends well, so a crash loses none.
    pub mail: Vec<Mail>,
    /// How many of them the running turn has read.
    pub mail_read: usize,
    pub last_turn: Option<TurnEnd>,
}

impl Session {
    pub fn is_live(&self) -> bool {
        matches!(self.status, SessionStatus::Queued | SessionStatus::Running)
    }

    pub fn unread(&self) -> &[Mail] {
        self.mail.get(self.mail_read..).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mail {
    pub text: String,
    /// Worth a turn of its own. A notice is not: it waits for the next one.
    pub wakes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum TurnEnd {
    Completed,
    Failed {
        cause: String,
    },
    /// The daemon went away during the turn.
    DaemonStopped,
}

impl fmt::Display for TurnEnd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TurnEnd::Completed => out.write_str("ended its turn"),
            TurnEnd::Failed { cause } => write!(out, "failed: {cause}"),
            TurnEnd::DaemonStopped => out.write_str("was interrupted when the daemon stopped"),
        }
    }
}
