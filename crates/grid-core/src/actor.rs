//! Who may be asking.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, SessionId, Slug};

/// Who asks. What a command may do depends on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Actor {
    Owner,
    /// The owner's own agent, using the owner's token from its shell.
    Assistant,
    /// An agent that Grid started, with a token for one role on one card.
    Session {
        id: SessionId,
        role: Role,
        card: Slug,
    },
    /// A standing agent, which signs its requests with this key.
    Agent {
        key: String,
        name: String,
    },
    /// Whoever saved the card's file.
    File,
    Grid,
}

impl fmt::Display for Actor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Actor::Owner => "owner",
            Actor::Assistant => "assistant",
            Actor::Session { role, .. } => role.as_str(),
            Actor::Agent { name, .. } => return write!(out, "standing agent {name}"),
            Actor::File => "file edit",
            Actor::Grid => "grid",
        })
    }
}
