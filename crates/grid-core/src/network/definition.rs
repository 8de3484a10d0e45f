//! `agent.yaml`, `grid-project.yaml` and a tool's declaration, as they are written.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Recurrence, Skill};
use crate::words::words;

macro_rules! fields {
    ($($field:ident: $kind:ty,)+) => {
        /// What `agent.yaml` says, or a project's `defaults`.
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct AgentFile {
            $(pub $field: Option<$kind>,)+
        }

        impl AgentFile {
            pub fn or(self, defaults: Self) -> Self {
                Self { $($field: self.$field.or(defaults.$field),)+ }
            }
        }
    };
}

fields! {
    name: String,
    description: String,
    autonomous: bool,
    skills: Vec<Skill>,
    tools: Vec<String>,
    mcp_servers: BTreeMap<String, McpServer>,
    skill_files: Vec<String>,
    model: String,
    idle_timeout_s: u32,
    max_turns: u32,
    initial_prompt: String,
    permission_mode: PermissionMode,
    allowed_tools: Vec<String>,
    disallowed_tools: Vec<String>,
    schedules: Vec<Recurrence>,
    max_sessions: u32,
    command: String,
    sandbox: crate::place::Paths,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum PermissionMode {
    Default,
    AcceptEdits,
    Plan,
    Auto,
    DontAsk,
    BypassPermissions,
}

words! {
    Transport, "kind of MCP server" { Stdio, Http, Sse }
}

/// In the form that Claude Code takes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    #[serde(rename = "type")]
    pub transport: Option<Transport>,
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: Option<BTreeMap<String, String>>,
    pub url: Option<String>,
    pub headers: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectFile {
    pub name: Option<String>,
    pub description: Option<String>,
    pub tools: Option<PathBuf>,
    pub skills: Option<PathBuf>,
    pub agents: Option<PathBuf>,
    pub kb: Option<PathBuf>,
    pub teams: Option<BTreeMap<String, Vec<String>>>,
    pub defaults: Option<AgentFile>,
}

/// What stands beside an executable tool.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFile {
    pub description: String,
    pub input_schema: serde_json::Map<String, Value>,
}

/// Replaces each `${NAME}` and `${NAME:-default}`. Returns the name of one that has no value.
pub fn expand(text: &str, value_of: &mut impl FnMut(&str) -> Option<String>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, (inside, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = value_of(name).filter(|value| !value.is_empty() || default.is_none()).or(default.map(Into::into));
        expanded.extend([before, &value.ok_or(name)?]);
        rest = after;
    }
    Ok(expanded + rest)
}

/// Values that must not be written down or sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Anything shorter would blank ordinary words.
    const SHORTEST: usize = 6;

    pub fn looks_secret(name: &str, value: &str) -> bool {
        const MARKS: [&str; 8] = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "DSN", "WEBHOOK", "INVITE"];
        const ORDINARY: [&str; 6] = ["KEYWORD", "KEYBOARD", "BYPASS", "COMPASS", "PASSENGER", "TOKENIZER"];
        let name = ORDINARY.iter().fold(name.to_uppercase(), |name, word| name.replace(word, "_"));
        MARKS.iter().any(|mark| name.contains(mark)) || (value.contains("://") && value.contains('@'))
    }

    pub fn add(&mut self, value: &str) {
        // A transcript is written line by line, and a tool's input as JSON.
        let as_json = Value::from(value).to_string();
        let forms = value.lines().chain([as_json.trim_matches('"')]).map(str::trim);
        self.0.extend(forms.filter(|form| form.len() >= Self::SHORTEST).map(String::from));
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    pub fn hide_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_in(field)),
            _ => {}
        }
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text: String, secret| text.replace(secret, "[secret]"))
    }
}
