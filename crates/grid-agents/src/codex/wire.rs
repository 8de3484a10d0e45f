//! The parts of the app-server's JSON-RPC that Grid uses. Unknown methods and fields are ignored.

use std::path::{Path, PathBuf};

use grid_core::{
    permission::Call,
    spend::{Usage, Window},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::reports::Question;

/// Grid's own requests. Each one's name is also its id.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Asked {
    Initialize,
    Hooks,
    Account,
    Resume,
    Start,
    Turn,
    Mail,
    Reason,
    Interrupt,
}

pub fn request(asked: Asked, params: Value) -> Value {
    let method = match asked {
        Asked::Initialize => "initialize",
        Asked::Hooks => "hooks/list",
        Asked::Account => "account/read",
        Asked::Resume => "thread/resume",
        Asked::Start => "thread/start",
        Asked::Turn => "turn/start",
        Asked::Mail | Asked::Reason => "turn/steer",
        Asked::Interrupt => "turn/interrupt",
    };
    json!({ "id": asked, "method": method, "params": params })
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Incoming {
    Request { id: Value, method: String, params: Value },
    Answered { id: Asked, result: Value },
    Refused { id: Asked, error: Fault },
    Notice(Notice),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fault {
    pub message: String,
    #[serde(default)]
    pub codex_error_info: Value,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Notice {
    #[serde(rename = "item/started")]
    Started { item: Item },
    #[serde(rename = "item/completed")]
    Completed { item: Item },
    #[serde(rename = "turn/completed")]
    TurnOver { thread_id: String, turn: TurnOver },
    #[serde(rename = "thread/tokenUsage/updated")]
    Used { thread_id: String, token_usage: TokenUsage },
    #[serde(rename = "account/rateLimits/updated")]
    Limits { rate_limits: Limits },
}

#[derive(Deserialize)]
pub struct TurnOver {
    pub status: String,
    pub error: Option<Fault>,
}

#[derive(Deserialize)]
pub struct TokenUsage {
    total: Tokens,
}

/// Cached tokens are among the first, and reasoning among the second.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

impl TokenUsage {
    pub fn total(&self) -> Usage {
        Usage::reported(Some((self.total.input_tokens, self.total.output_tokens)), None)
    }
}

#[derive(Deserialize)]
pub struct Limits {
    primary: Option<Allowance>,
    secondary: Option<Allowance>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Allowance {
    used_percent: f64,
    window_duration_mins: Option<u64>,
    resets_at: Option<i64>,
}

impl Limits {
    pub fn windows(&self) -> Vec<Window> {
        let window = |allowance: &Allowance| Window {
            name: match allowance.window_duration_mins {
                Some(10_080) => "Weekly limit".into(),
                Some(minutes) => format!("{}h limit", minutes.div_ceil(60)),
                None => "Limit".into(),
            },
            used_percent: allowance.used_percent,
            resets_at: allowance.resets_at.map(|seconds| seconds.saturating_mul(1000)),
        };
        self.primary.iter().chain(&self.secondary).map(window).collect()
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Item {
    AgentMessage { text: String },
    CommandExecution { command: String, aggregated_output: Option<String> },
    FileChange { id: String, status: String, changes: Vec<Change> },
    McpToolCall { server: String, tool: String, arguments: Value },
    ContextCompaction {},
    WebSearch { query: String },
}

#[derive(Deserialize)]
pub struct Change {
    path: PathBuf,
    kind: ChangeKind,
}

#[derive(Deserialize)]
struct ChangeKind {
    move_path: Option<PathBuf>,
}

pub fn paths(changes: &[Change]) -> impl Iterator<Item = &PathBuf> {
    changes.iter().flat_map(|change| [&change.path].into_iter().chain(&change.kind.move_path))
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Request {
    #[serde(rename = "item/commandExecution/requestApproval")]
    Command { command: String, cwd: PathBuf },
    #[serde(rename = "item/fileChange/requestApproval")]
    Files { item_id: String },
    #[serde(rename = "item/tool/requestUserInput")]
    Questions { questions: Vec<Question> },
    #[serde(rename = "mcpServer/elicitation/request")]
    Elicitation {
        server_name: String,
        #[serde(default, rename = "_meta")]
        meta: Value,
    },
    #[serde(rename = "item/permissions/requestApproval")]
    Permissions {},
}

/// The command inside `/bin/sh -c '…'`. The model can name any program as its shell, so only the system's own is unwrapped.
pub fn shell_call(wrapped: &str) -> Call {
    let is_shell = |program: &Path| {
        let is_in =
            |folder: &&str| ["sh", "bash", "zsh", "dash"].iter().any(|name| program == Path::new(folder).join(name));
        ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"].iter().any(is_in)
    };
    match shlex::split(wrapped).as_deref() {
        Some([shell, flag, command]) if is_shell(shell.as_ref()) && (flag == "-c" || flag == "-lc") => {
            Call::Shell(command.clone())
        }
        _ => Call::Shell(wrapped.into()),
    }
}
