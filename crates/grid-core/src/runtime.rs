//! The kinds of agent, and what the rules need to know of each.

use crate::words::words;

words! {
    /// What does a card's work.
    Runtime, "runtime" {
        Claude,
        /// The interactive Claude Code, in a window that the owner can type in.
        Tmux,
        Codex,
        Gemini,
        Copilot,
        Opencode,
        Qwen,
        /// Any other agent that speaks the Agent Client Protocol.
        Acp,
        Command,
        Manual,
    }
}

impl Runtime {
    /// The runtime whose usage limit this one shares.
    pub fn account(self) -> Self {
        if self == Runtime::Tmux { Runtime::Claude } else { self }
    }

    /// Whether it asks before it runs a command that no rule covers.
    pub fn asks_first(self) -> bool {
        !matches!(self, Runtime::Command | Runtime::Manual)
    }

    /// Whether what a turn used can still be learnt after it was cut off.
    pub(crate) fn keeps_totals(self) -> bool {
        matches!(self.account(), Runtime::Claude | Runtime::Codex)
    }

    /// Whether the built-in matrix names models that it has.
    pub(crate) fn takes_claudes_models(self) -> bool {
        matches!(self.account(), Runtime::Claude | Runtime::Command | Runtime::Manual)
    }
}
