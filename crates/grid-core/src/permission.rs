//! Which of an agent's tool calls go ahead. This catches mistakes; it is not a sandbox.

use std::path::{Path, PathBuf};

use crate::Role;

/// A tool call, reduced to what the rules read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Writes this file. The path is absolute, with links resolved.
    Write(PathBuf),
    Shell(String),
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    Deny(String),
    /// The runtime's own permission rules decide.
    Defer,
}

/// Where a session works.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub role: Role,
    pub worktrees: Vec<PathBuf>,
    /// Holds the session's copy of the card and its temporary files.
    pub folder: PathBuf,
}

impl Bounds {
    pub fn rule(&self, call: &Call) -> Ruling {
        match call {
            Call::Write(path) => self.rule_on_write(path),
            Call::Shell(command) if is_one_grid_verb(command) => Ruling::Allow,
            Call::Shell(_) | Call::Other => Ruling::Defer,
        }
    }

    fn rule_on_write(&self, path: &Path) -> Ruling {
        let in_worktree = self.worktrees.iter().any(|worktree| path.starts_with(worktree));
        if path.starts_with(&self.folder) || (in_worktree && self.role == Role::Builder) {
            Ruling::Allow
        } else if in_worktree {
            Ruling::Deny(format!("A {} changes no code. Write on the card, or under $TMPDIR.", self.role))
        } else {
            Ruling::Deny("That file is outside your worktree. Use $TMPDIR for scratch files.".into())
        }
    }
}

/// Whether a command is `grid …` and nothing more. Anything that could chain or substitute says no.
fn is_one_grid_verb(command: &str) -> bool {
    let command = command.trim();
    command.starts_with("grid ") && !command.contains([';', '&', '|', '<', '>', '`', '(', '\n'])
}
