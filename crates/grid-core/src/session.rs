//! An agent's session on a card. It has a process only while a turn runs.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Card, Event, Millis, Refusal, Role, Runtime, SessionStatus, Slug, spend::Usage, words::words};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SessionId(pub String);

impl SessionId {
    pub fn new(card: &Slug, ordinal: u32) -> Self {
        Self(format!("{card}.{ordinal}"))
    }

    pub fn is_over(&self) -> Refusal {
        Refusal::contract(format!("session {self} is over: the card has moved on"), "end your turn")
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
    /// Its place in the line for a turn.
    pub queued_at: Millis,
    pub not_before: Option<Millis>,
    /// Turns in a row that Grid started because the one before came to nothing.
    pub tries: u32,
    pub wakes_by_checks: u32,
    /// The plan's cursor when the turn began.
    pub cursor_at_start: u64,
    pub turn_usage: Usage,
    /// The agent's running totals, as far as they have been counted. Unknown for a session stored before format 3.
    #[serde(default)]
    pub counted: Option<BTreeMap<String, Usage>>,
}

words! {
    /// Why a turn is queued.
    Wake, "cause" {
        /// The owner sent a message, answered, or moved the card.
        Asked,
        /// The plan's checks have settled.
        Check,
        Retry,
        /// The last turn was cut off through no fault of its own.
        Resume,
        /// The last turn met a usage limit.
        Limit,
    }
}

impl Card {
    /// The session's status as people are shown it.
    pub fn session_status(&self) -> Option<SessionStatus> {
        let status = self.session.as_ref()?.status;
        let is_waiting = self.agent_is_waiting() && !matches!(status, SessionStatus::Queued | SessionStatus::Paused);
        Some(if is_waiting { SessionStatus::Waiting } else { status })
    }
}

impl Session {
    pub(crate) fn new(id: SessionId, role: Role, runtime: Runtime, queued_at: Millis) -> Self {
        Self {
            id,
            role,
            runtime,
            queued_at,
            status: SessionStatus::Queued,
            conversation: None,
            mail: Vec::new(),
            mail_read: 0,
            last_turn: None,
            not_before: None,
            tries: 0,
            wakes_by_checks: 0,
            cursor_at_start: 0,
            turn_usage: Usage::default(),
            counted: Some(BTreeMap::new()),
        }
    }

    /// Whether it has a turn, running or to come.
    pub fn is_live(&self) -> bool {
        matches!(self.status, SessionStatus::Queued | SessionStatus::Paused | SessionStatus::Running)
    }

    pub(crate) fn apply(&mut self, event: &Event, cursor: u64) {
        match event {
            Event::Mailed { mail } => self.mail.push(mail.clone()),
            Event::TurnQueued { cause, at, not_before } => {
                self.status = if *cause == Wake::Limit { SessionStatus::Paused } else { SessionStatus::Queued };
                self.not_before = *not_before;
                match cause {
                    Wake::Asked => (self.tries, self.wakes_by_checks, self.queued_at) = (0, 0, *at),
                    Wake::Check => (self.tries, self.wakes_by_checks) = (0, self.wakes_by_checks + 1),
                    Wake::Retry => self.tries += 1,
                    Wake::Resume | Wake::Limit => {}
                }
            }
            Event::TurnRunning { read } => {
                if self.status != SessionStatus::Running {
                    (self.cursor_at_start, self.turn_usage, self.not_before) = (cursor, Usage::default(), None);
                }
                self.status = SessionStatus::Running;
                self.mail_read = (*read).min(self.mail.len());
            }
            Event::ConversationNamed { conversation } => self.conversation = Some(conversation.clone()),
            Event::Spent { session, usage, source } if *session == self.id => {
                self.turn_usage += *usage;
                self.counted.get_or_insert_default().extend(source.running_total.clone());
            }
            Event::TurnEnded { end, .. } => {
                let read = std::mem::take(&mut self.mail_read);
                if *end == TurnEnd::Completed {
                    self.mail.drain(..read);
                }
                self.status = match end {
                    TurnEnd::Completed | TurnEnd::Parked => SessionStatus::Idle,
                    TurnEnd::Failed { .. } => SessionStatus::Failed,
                    _ => SessionStatus::Stopped,
                };
                (self.last_turn, self.turn_usage, self.not_before) = (Some(end.clone()), Usage::default(), None);
            }
            _ => {}
        }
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
    /// The question that this answers, and the answer alone, for an agent that is still waiting on it.
    pub answers: Option<(u32, String)>,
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
    /// It gave up its process while it waits for an answer.
    Parked,
    Limited {
        until: Millis,
    },
    Interrupted,
    OverBudget,
}

impl TurnEnd {
    /// Taken at its word, a limit with an unlikely reset would start turns without end, or none ever.
    pub fn if_likely(self, now: Millis) -> Self {
        /// Longer than any plan's window.
        const LONGEST_PAUSE: Millis = 32 * crate::DAY;
        match self {
            TurnEnd::Limited { until } if !(1..LONGEST_PAUSE).contains(&until.saturating_sub(now)) => {
                TurnEnd::Failed { cause: "it met a usage limit whose reset is past, or over a month away".into() }
            }
            end => end,
        }
    }
}

impl fmt::Display for TurnEnd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TurnEnd::Completed => out.write_str("ended its turn"),
            TurnEnd::Failed { cause } => write!(out, "failed: {cause}"),
            TurnEnd::Parked => out.write_str("stepped aside until it has its answer"),
            TurnEnd::Limited { .. } => out.write_str("met a usage limit"),
            TurnEnd::Interrupted => out.write_str("was interrupted"),
            TurnEnd::OverBudget => out.write_str("was stopped at a budget"),
            TurnEnd::DaemonStopped => out.write_str("was interrupted when the daemon stopped"),
        }
    }
}
