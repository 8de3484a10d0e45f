//! Which of an agent's tool calls go ahead. This catches mistakes; it is not a sandbox.

mod reading;
mod rules;
mod shell;

use std::{
    fmt,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, question::Topic, trigger::Phase, words::words};
pub use rules::{Rule, RuleKind, SHELL};

/// The file in `GRID_HOME` that holds the owner's token.
pub const TOKEN_FILE: &str = "active-token";

words! {
    /// Whether a project's shell and web calls skip the runtime's own check.
    Trust, "permission level" { Standard, Trusted }
}

/// A tool call, reduced to what the rules read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    /// Writes this file. The path is absolute, with links resolved.
    Write(PathBuf),
    Shell(String),
    /// Fetches this address, or searches for these words.
    Web(String),
    Other {
        tool: String,
        input: String,
    },
}

impl Call {
    /// Whether it plainly only reads what is in or under the folder that it runs in, or under one of these.
    pub fn only_reads(&self, folders: &[PathBuf]) -> bool {
        matches!(self, Call::Shell(command) if reading::only_reads(command, folders))
    }

    /// The steps that it would take. Handing work in commits it.
    pub fn phases(&self) -> Vec<Phase> {
        #[rustfmt::skip]
        const STEPS: [(Phase, &[&str]); 4] = [
            (Phase::Commit, &["git commit", "grid execution finish"]),
            (Phase::Install, &["grid skills install", "grid skills update"]),
            (Phase::Push, &["git push"]),
            (Phase::Rewrite, &["git rebase", "git commit --amend", "git reset --hard", "git filter-*", "git push --force*", "git push -f"]),
        ];
        let takes = |patterns: &[&str]| matches!(self, Call::Shell(command) if patterns.iter().any(|pattern| shell::runs(command, pattern)));
        STEPS.iter().filter(|(_, patterns)| takes(patterns)).map(|(phase, _)| *phase).collect()
    }

    /// The command, path or input.
    pub fn text(&self) -> &str {
        self.parts().1
    }

    /// The tool and the text, as a rule names them.
    fn parts(&self) -> (&str, &str) {
        match self {
            Call::Write(path) => ("write", path.to_str().unwrap_or_default()),
            Call::Shell(command) => (SHELL, command.trim()),
            Call::Web(address) => ("web", address),
            Call::Other { tool, input } => (tool, input),
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tool, text) = self.parts();
        write!(out, "{tool}: {text}")
    }
}

/// The owner's answer about one call on one card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub call: Call,
    pub ruling: Granted,
}

words! {
    Granted, "grant" { Once, Always, Never }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    /// Allowed by a grant that this uses up.
    AllowOnce,
    Deny(String),
    Ask(Topic),
    /// The runtime's own check decides.
    Defer,
}

/// Everything that a ruling depends on.
#[derive(Clone, Debug)]
pub struct Policy {
    pub role: Role,
    pub worktrees: Vec<PathBuf>,
    /// Holds the session's copy of the card and its temporary files.
    pub folder: Option<PathBuf>,
    pub bases: Vec<String>,
    /// The project's own checks and set-up.
    pub own_commands: Vec<String>,
    pub trust: Trust,
    pub rules: Vec<Rule>,
    pub grants: Vec<Grant>,
}

/// The `grid` verbs that a session's work takes. Others run programs of their own, so they are ruled on like any command.
#[rustfmt::skip]
const SESSION_VERBS: &[&str] = &[
    "card", "plan", "execution", "wait", "queue", "review", "verify", "app", "office", "memory", "workflow", "prompt", "context", "adapter",
    "triggers", "recover", "docs", "status", "usage", "version", "help", "--help", "projects ls", "settings get", "skills ls", "skills search",
    "skills show", "skills load", "skills unload", "skills loaded", "skills links", "skills lint", "skills new",
];

impl Policy {
    pub fn rule(&self, call: &Call) -> Ruling {
        let row = |kind| self.rules.iter().find(|rule| rule.kind == kind && rule.covers(call));
        let names_token = call.parts().1.contains(TOKEN_FILE);
        match call {
            Call::Write(path) if self.is_in_worktree(path) && !self.role.changes_code() => {
                return Ruling::Deny(format!("A {} changes no code. Write on the card, or under $TMPDIR.", self.role));
            }
            Call::Shell(command) if !names_token && self.is_routine(command.trim()) => return Ruling::Allow,
            _ => {}
        }
        if let Some(rule) = row(RuleKind::Deny) {
            return Ruling::Deny(format!("This project denies `{}`. Do not work around it.", rule.pattern));
        }
        match self.grants.iter().find(|grant| grant.call == *call).map(|grant| grant.ruling) {
            Some(Granted::Once) => return Ruling::AllowOnce,
            Some(Granted::Always) => return Ruling::Allow,
            Some(Granted::Never) => return Ruling::Deny("The owner denied this. Do not work around it.".into()),
            None if row(RuleKind::Deploy).is_some() => return Ruling::Ask(Topic::Deploy { call: call.clone() }),
            None => {}
        }
        // A wide rule such as `cat *` was not written with these in mind, so only the call's own rule lifts them.
        let ask = |why: &str| match self.rules.contains(&Rule::allowing(call)) {
            true => Ruling::Allow,
            false => Ruling::Ask(Topic::Permission { call: call.clone(), why: why.into() }),
        };
        match call {
            Call::Write(path) if self.is_in_worktree(path) || self.folder.iter().any(|own| path.starts_with(own)) => {
                Ruling::Allow
            }
            _ if names_token => ask("It names the owner's token"),
            Call::Shell(command) if shell::pushes(command, &self.bases) => ask("It pushes the base branch"),
            _ if row(RuleKind::Allow).is_some() => Ruling::Allow,
            Call::Write(_) => ask("It writes outside the worktree and the card"),
            Call::Shell(_) | Call::Web(_) if self.trust == Trust::Trusted => Ruling::Allow,
            _ => Ruling::Defer,
        }
    }

    fn is_in_worktree(&self, path: &Path) -> bool {
        self.worktrees.iter().any(|worktree| path.starts_with(worktree))
    }

    fn is_routine(&self, command: &str) -> bool {
        let is_sessions =
            |rest: &str| SESSION_VERBS.iter().any(|verb| format!("{rest} ").starts_with(&format!("{verb} ")));
        (command.strip_prefix("grid ").is_some_and(is_sessions) && shell::is_single(command))
            || self.own_commands.iter().any(|own| own.trim() == command)
    }
}
