//! The parts of Claude Code's stream-json protocol that Grid uses. Unknown types and fields are ignored.

use serde::Deserialize;
use serde_json::{Value, json};

pub const INITIALIZE_ID: &str = "grid-initialize";

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Incoming {
    System(System),
    ControlRequest {
        request_id: String,
        request: Request,
    },
    ControlResponse {
        response: Response,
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
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Request {
    HookCallback {
        input: HookInput,
    },
    CanUseTool {},
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct HookInput {
    pub tool_name: String,
    pub tool_input: Value,
}

#[derive(Deserialize)]
pub struct Response {
    pub request_id: String,
    #[serde(default)]
    pub response: Option<Initialized>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Initialized {
    pub hook_on_failure_supported: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TurnResult {
    pub is_error: bool,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub user_message_uuids: Vec<String>,
}

/// Registers a callback that sees every tool call, and that blocks the call if Grid does not answer.
pub fn initialize() -> Value {
    let hook = json!({ "hookCallbackIds": ["pre"], "timeout": 60, "onFailure": "block" });
    let request = json!({ "subtype": "initialize", "hooks": { "PreToolUse": [hook] } });
    json!({ "type": "control_request", "request_id": INITIALIZE_ID, "request": request })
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

pub fn hook_decision(decision: &str, reason: &str) -> Value {
    json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
    } })
}

pub fn deny(message: &str) -> Value {
    json!({ "behavior": "deny", "message": message })
}
