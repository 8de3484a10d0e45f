//! Requests about agents and the Queue, and their replies.

use std::path::PathBuf;

use grid_core::{CardRef, SessionId, matrix::Choice, permission::Call, question::Item, verification::Row};

use crate::{CardView, TextPage, wire};

wire! { requests:
    /// Everything that waits on the owner, the most urgent first.
    pub struct ListQueue {
        pub project: Option<String>,
    }

    /// Answers an item of the Queue.
    pub struct AnswerItem {
        /// The item's id, or the ref of a card that has only one.
        pub id: String,
        pub answer: String,
    }

    /// Puts a question to the owner.
    pub struct AskOwner {
        pub card: CardRef,
        pub question: String,
        #[serde(default)]
        pub options: Vec<String>,
    }

    /// Sends a card's agent a message, and starts a turn if none is running.
    pub struct MessageAgent {
        pub card: CardRef,
        pub text: String,
    }

    /// Ends the agent's turn, and keeps its session.
    pub struct InterruptAgent {
        pub card: CardRef,
    }

    /// Replaces a card's agent with a fresh one.
    pub struct RestartAgent {
        pub card: CardRef,
        /// Another agent for the card's stage, such as `codex`. With `default` it follows the matrix again.
        pub agent: Option<Choice>,
    }

    /// The command that attaches a terminal to a session on the `tmux` runtime.
    pub struct FindWindow {
        pub card: CardRef,
    }

    /// Passes the input of an agent's hook to the calling session's turn, and answers with what the hook should print.
    pub struct PassHook {
        pub input: serde_json::Value,
    }

    /// Every attempt at a card's work, side by side.
    pub struct CompareAttempts {
        pub card: CardRef,
    }

    /// Discards the other attempts at a card's work.
    pub struct KeepAttempt {
        pub card: CardRef,
    }

    /// One page of a session's transcript.
    pub struct ReadTranscript {
        pub card: CardRef,
        /// Which of the card's sessions, from 1. The latest unless given.
        pub session: Option<u32>,
        /// The byte to start at. The last page unless given.
        pub from: Option<u64>,
    }

    /// Registers Grid's Claude Code hook in the workspace and in every project's checkout.
    pub struct InstallHooks {}

    /// Rules on a tool call of the calling session. One that needs the owner is asked, and denied for now.
    pub struct RuleOnCall {
        pub call: Call,
    }
}

wire! { replies:
    pub struct QueueList {
        pub items: Vec<Item>,
        /// What standing agents wait for. `/api/agent/answer` answers these.
        #[serde(default)]
        pub agents: Vec<grid_core::network::Ask>,
    }

    pub struct WindowCommand {
        pub argv: Vec<String>,
    }

    pub struct HookOutput {
        pub output: serde_json::Value,
    }

    pub struct Comparison {
        pub attempts: Vec<AttemptView>,
    }

    pub struct AttemptView {
        pub card: CardView,
        /// The agent that builds it.
        pub agent: Choice,
        pub files: usize,
        pub added: u64,
        pub removed: u64,
        /// The project's checks, on what it handed in.
        pub checks: Vec<Row>,
    }

    pub struct Asked {
        pub item: Item,
    }

    pub struct TranscriptPage {
        pub session: SessionId,
        /// Which of the card's sessions this is, and how many it has had.
        pub number: u32,
        pub sessions: u32,
        #[serde(flatten)]
        pub page: TextPage,
        /// Whether the session has a turn, running or to come.
        pub live: bool,
    }

    pub struct HooksInstalled {
        pub command: String,
        pub files: Vec<HookFile>,
    }

    pub struct HookFile {
        pub path: PathBuf,
        /// Why the file was left as it is.
        pub problem: Option<String>,
    }

    #[serde(tag = "ruling", rename_all = "snake_case")]
    pub enum CallRuling {
        Allow,
        Deny { reason: String },
        /// The runtime's own check decides.
        Defer,
    }
}
