//! What Claude Code gives its hooks and its status line. Unknown events and fields are ignored.

use std::{collections::BTreeMap, path::PathBuf};

use grid_core::spend::Window;
use serde::Deserialize;
use serde_json::Value;

use crate::claude::{tools::ToolUse, wire::window};

#[rustfmt::skip]
pub const HOOKED: [&str; 12] = [
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Notification",
    "PostCompact", "Stop", "StopFailure", "Interrupt", "SessionEnd",
];

#[derive(Deserialize)]
pub struct Input {
    pub session_id: String,
    pub transcript_path: PathBuf,
    #[serde(flatten)]
    pub event: Option<Event>,
    #[serde(flatten)]
    pub status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum Event {
    SessionStart {},
    SessionEnd {
        reason: String,
    },
    UserPromptSubmit {
        prompt: String,
    },
    PreToolUse(ToolUse),
    PermissionRequest(ToolUse),
    PostToolUse {
        #[serde(flatten)]
        tool: ToolUse,
        tool_response: Value,
    },
    PostToolUseFailure {
        #[serde(flatten)]
        tool: ToolUse,
        error: String,
    },
    Notification {
        notification_type: String,
    },
    PostCompact {},
    Stop {
        last_assistant_message: Option<String>,
    },
    StopFailure {
        error: String,
        last_assistant_message: Option<String>,
    },
    Interrupt {},
}

#[derive(Deserialize)]
pub struct Status {
    pub model: Model,
    pub cost: Cost,
    rate_limits: Option<BTreeMap<String, Allowance>>,
}

#[derive(Deserialize)]
pub struct Model {
    pub id: String,
}

#[derive(Deserialize)]
pub struct Cost {
    pub total_cost_usd: f64,
}

#[derive(Deserialize)]
struct Allowance {
    used_percentage: Option<f64>,
    resets_at: Option<i64>,
}

impl Status {
    pub fn windows(&self) -> Vec<Window> {
        let read = |(key, used): (&String, &Allowance)| Some(window(key, used.used_percentage?, used.resets_at));
        self.rate_limits.iter().flatten().filter_map(read).collect()
    }
}
