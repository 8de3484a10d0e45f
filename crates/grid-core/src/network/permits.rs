//! Which of a standing agent's tool calls go ahead.

use std::path::PathBuf;

use super::{
    KEY_FILE,
    definition::{AgentFile, PermissionMode},
};
use crate::{
    Role,
    permission::{Call, Policy, Rule, Ruling, Trust},
};

const MCP_TOOL: &str = "mcp__";
const GRIDS_TOOL: &str = "mcp__grid__";

/// An entry names a tool in full, by its own name, or by its server.
fn lists(list: &[String], tool: &str) -> bool {
    let names =
        |entry: &str| tool == entry || tool.ends_with(&format!("__{entry}")) || tool.starts_with(&format!("{entry}__"));
    list.iter().any(|entry| entry.strip_suffix('*').map_or(names(entry), |start| tool.starts_with(start)))
}

impl AgentFile {
    /// The built-in tools that `allowed_tools` leaves it, or none if it has all.
    pub fn built_in_tools(&self) -> Option<Vec<&str>> {
        let allowed = self.allowed_tools.as_ref().filter(|list| !list.is_empty())?;
        Some(
            allowed
                .iter()
                .filter(|entry| !entry.starts_with(MCP_TOOL))
                .filter_map(|entry| entry.split('(').next())
                .collect(),
        )
    }

    /// It works in `folder`, under the rules that a new project has. The tools that its definition names need no leave.
    pub fn rule(&self, folder: PathBuf, call: &Call) -> Ruling {
        let (allowed, disallowed) =
            (self.allowed_tools.as_deref().unwrap_or_default(), self.disallowed_tools.as_deref().unwrap_or_default());
        let off_list = || Ruling::Deny("This agent does not have that tool.".into());
        match call {
            Call::Other { tool, .. } if lists(disallowed, tool) => return off_list(),
            Call::Other { tool, .. } if tool.starts_with(GRIDS_TOOL) => return Ruling::Allow,
            _ if [KEY_FILE, "/.env"].iter().any(|secret| call.text().contains(secret)) => {
                return Ruling::Deny("That file holds secrets. Do not work around it.".into());
            }
            Call::Other { tool, .. } if tool.starts_with(MCP_TOOL) => {
                return if allowed.is_empty() || lists(allowed, tool) { Ruling::Allow } else { off_list() };
            }
            _ => {}
        }
        let policy = Policy {
            role: if self.permission_mode == Some(PermissionMode::Plan) { Role::Planner } else { Role::Builder },
            worktrees: vec![folder],
            folder: None,
            bases: Vec::new(),
            own_commands: Vec::new(),
            trust: Trust::Standard,
            rules: Rule::built_in(),
            grants: Vec::new(),
        };
        match policy.rule(call) {
            Ruling::Ask(_) | Ruling::Defer if self.permission_mode == Some(PermissionMode::BypassPermissions) => {
                Ruling::Allow
            }
            ruling => ruling,
        }
    }
}
