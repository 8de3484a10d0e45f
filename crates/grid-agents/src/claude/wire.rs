//! The parts of Claude Code's stream-json protocol that Grid uses. Unknown types and fields are ignored.

use std::collections::BTreeMap;

use grid_core::{
    Millis,
    permission::Ruling,
    spend::{Money, Usage, Window},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tools::ToolUse;

pub const NO_CLASSIFIER: &str = "auto_mode_no_check_in_session";

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Incoming {
    System(System),
    Assistant {
        message: Message,
    },
    User {
        message: Message,
    },
    ControlRequest {
        request_id: String,
        request: Request,
    },
    ControlCancelRequest {
        request_id: String,
    },
    ControlResponse {
        response: Response,
    },
    RateLimitEvent {
        rate_limit_info: RateLimit,
    },
    Result(TurnResult),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    Init {
        session_id: String,
    },
    CompactBoundary {},
    PermissionDenied {
        decision_reason_code: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Message {
    pub content: Content,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

impl Content {
    pub fn text(&self) -> String {
        match self {
            Content::Text(text) => text.clone(),
            Content::Blocks(blocks) => {
                blocks.iter().map(|block| if let Block::Text { text } = block { text } else { "" }).collect()
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
    },
    ToolUse {
        name: String,
        input: Value,
    },
    ToolResult {
        content: Content,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Request {
    HookCallback {
        callback_id: Hook,
        input: ToolUse,
    },
    CanUseTool(ToolUse),
    #[serde(other)]
    Other,
}

#[derive(Serialize, Deserialize)]
pub enum Hook {
    Before,
    Refused,
    Wrote,
}

/// Grid's own requests. Each one's name is also its id.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Asked {
    Initialize,
    Usage,
    LastUsage,
    AskEveryTime,
}

#[derive(Deserialize)]
pub struct Response {
    pub request_id: Asked,
    #[serde(default)]
    pub response: Option<Reply>,
}

impl Response {
    pub fn usage(&self) -> Option<BTreeMap<String, Usage>> {
        Some(totals(&self.response.as_ref()?.session.as_ref()?.model_usage))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub hook_on_failure_supported: bool,
    pub account: Account,
    session: Option<SessionUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Account {
    email: Option<String>,
    #[serde(alias = "subscriptionType")]
    plan: Option<String>,
}

impl Account {
    pub fn is_subscription(&self) -> bool {
        self.plan.is_some()
    }

    pub fn name(&self) -> String {
        self.email.as_ref().map_or("claude".into(), |email| format!("claude {email}"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SessionUsage {
    model_usage: BTreeMap<String, ModelUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: f64,
}

pub fn totals(models: &BTreeMap<String, ModelUsage>) -> BTreeMap<String, Usage> {
    let usage = |used: &ModelUsage| {
        let cached = used.cache_read_input_tokens.saturating_add(used.cache_creation_input_tokens);
        Usage::reported(
            Some((used.input_tokens.saturating_add(cached), used.output_tokens)),
            Some(Money::from_dollars(used.cost_usd)),
        )
    };
    models.iter().map(|(model, used)| (model.clone(), usage(used))).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    status: String,
    resets_at: Option<i64>,
    #[serde(default)]
    unified_windows: BTreeMap<String, Allowance>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Allowance {
    utilization: Option<f64>,
    resets_at: Option<i64>,
}

/// Named as on Claude Code's own usage screen.
pub fn window(key: &str, used_percent: f64, resets_at: Option<i64>) -> Window {
    let name = match key.strip_prefix("seven_day_") {
        Some(model) => format!("Current week ({model})"),
        None if key == "seven_day" => "Current week (all models)".into(),
        None if key == "five_hour" => "Current session".into(),
        None => key.replace('_', " "),
    };
    Window { name, used_percent, resets_at: resets_at.map(|seconds| seconds.saturating_mul(1000)) }
}

impl RateLimit {
    pub fn windows(&self) -> Vec<Window> {
        let read = |(key, used): (&String, &Allowance)| Some(window(key, used.utilization? * 100.0, used.resets_at));
        self.unified_windows.iter().filter_map(read).collect()
    }

    pub fn blocks_until(&self) -> Option<Millis> {
        self.resets_at.filter(|_| self.status == "rejected").map(|seconds| seconds.saturating_mul(1000))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TurnResult {
    pub is_error: bool,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub api_error: Option<String>,
    pub api_error_status: Option<u16>,
    pub user_message_uuids: Vec<String>,
    #[serde(rename = "modelUsage")]
    pub model_usage: BTreeMap<String, ModelUsage>,
}

pub fn request(asked: Asked) -> Value {
    let request = match asked {
        // The first callback sees every tool call, and blocks it if Grid does not answer. The last waits on a person.
        Asked::Initialize => json!({ "subtype": "initialize", "hooks": {
            "PreToolUse": [{ "hookCallbackIds": [Hook::Before], "timeout": 60, "onFailure": "block" }],
            "PostToolUse": [{ "matcher": "Write|Edit|MultiEdit|NotebookEdit", "hookCallbackIds": [Hook::Wrote] }],
            "PermissionDenied": [{ "hookCallbackIds": [Hook::Refused], "timeout": 86_400 }],
        } }),
        Asked::Usage | Asked::LastUsage => json!({ "subtype": "get_usage", "skip_behaviors": true }),
        Asked::AskEveryTime => json!({ "subtype": "set_permission_mode", "mode": "default" }),
    };
    json!({ "type": "control_request", "request_id": asked, "request": request })
}

pub fn user(uuid: &str, text: &str) -> Value {
    json!({ "type": "user", "uuid": uuid, "message": { "role": "user", "content": text } })
}

pub fn answer(request_id: &str, response: &Value) -> Value {
    let response = json!({ "subtype": "success", "request_id": request_id, "response": response });
    json!({ "type": "control_response", "response": response })
}

pub fn unsupported(request_id: &str) -> Value {
    let response =
        json!({ "subtype": "error", "request_id": request_id, "error": "Grid does not handle this request" });
    json!({ "type": "control_response", "response": response })
}

/// A `PreToolUse` hook's answer.
pub fn hook_decision(ruling: &Ruling) -> Value {
    let (decision, reason) = match ruling {
        Ruling::Allow | Ruling::AllowOnce => ("allow", ""),
        Ruling::Deny(reason) => ("deny", reason.as_str()),
        Ruling::Ask(_) => ("ask", ""),
        Ruling::Defer => return json!({}),
    };
    json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
    } })
}
