//! Standing agents and what passes between them: tasks, rooms and schedules.

pub mod definition;
mod permits;
mod rules;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, words::words};
pub use rules::{Chain, Go, checked_name, checked_text, ranked};

/// The sender of what no agent sent.
pub const OWNER: &str = "owner";
pub const SCHEDULE: &str = "schedule";
/// In an agent's workspace.
pub const KEY_FILE: &str = "identity.key";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Skill {
    pub id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub description: String,
}

/// What an agent says of itself in the directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub name: String,
    pub description: String,
    pub skills: Vec<Skill>,
}

/// One side of a conversation. An agent's id is never given to another, though its name may be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    /// None for the owner, or a schedule.
    pub id: Option<i64>,
    pub name: String,
}

words! {
    TaskStatus, "task status" { Open, Answered, Failed, Cancelled }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub id: i64,
    pub from: String,
    pub to: String,
    pub status: TaskStatus,
    pub subject: String,
    pub opened_at: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Room {
    pub id: i64,
    pub name: String,
    /// Whether any agent may join it.
    pub is_public: bool,
    pub members: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub id: i64,
    pub from: String,
    pub at: Millis,
    pub text: String,
}

/// When an agent is sent the same task again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recurrence {
    /// Five fields, from the minute to the weekday.
    pub cron: String,
    /// Such as Europe/Paris. UTC unless given.
    pub timezone: Option<String>,
    pub task: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    pub id: i64,
    pub agent: String,
    pub when: Recurrence,
    /// Null while it is paused.
    pub next_at: Option<Millis>,
}

/// A message that waits for one agent, until that agent settles it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    pub id: i64,
    /// The task or room whose session takes it. An answer goes to the session that asked.
    pub thread: i64,
    /// With `thread`, it names that session on any daemon.
    pub thread_opened_at: Millis,
    pub about: About,
    pub message: Message,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum About {
    Task,
    Answer { task: i64, status: TaskStatus },
    Room { name: String },
}

impl Delivery {
    /// What the agent is told. Only Grid's own words are outside the quote.
    pub fn prompt(&self) -> String {
        let (from, thread) = (&self.message.from, self.thread);
        let heading = match &self.about {
            About::Task => format!("Task {thread}, from {from}:"),
            About::Answer { task, status } => format!("Your task {task} to {from} is {status}:"),
            About::Room { name } => format!("In the room {name}, {from} says:"),
        };
        format!("{heading}\n{}", quoted(&self.message.text))
    }
}

pub fn quoted(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| format!("> {line}"))).join("\n")
}

words! {
    AskKind, "kind of request" { Claim, Permission, Question }
}

words! {
    /// An answer to a standing agent's permission.
    Leave, "answer to a permission" { Once, Always, Deny }
}

words! {
    Claim, "answer to a claim" { Claim, Refuse }
}

/// An item of the Queue that is about a standing agent, and no card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ask {
    /// `a` and a number.
    pub id: String,
    pub agent: String,
    pub kind: AskKind,
    pub text: String,
    pub options: Vec<String>,
}

impl Ask {
    pub fn number(id: &str) -> Option<i64> {
        id.strip_prefix(['a', 'A']).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()))?.parse().ok()
    }
}
