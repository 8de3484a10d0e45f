//! Reads Claude Code's tool calls as the calls that the core rules on.

use std::path::{Component, Path, PathBuf};

use grid_core::permission::Call;
use serde::Deserialize;
use serde_json::Value;

/// A tool call, as a hook or a permission request gives it.
#[derive(Deserialize)]
pub struct ToolUse {
    pub tool_name: String,
    #[serde(alias = "input")]
    pub tool_input: Value,
}

impl ToolUse {
    pub fn call(&self, cwd: &Path) -> Call {
        let text = |key: &str| self.tool_input[key].as_str().unwrap_or_default();
        match self.tool_name.as_str() {
            "Write" | "Edit" | "MultiEdit" => Call::Write(resolved(&cwd.join(text("file_path")))),
            "NotebookEdit" => Call::Write(resolved(&cwd.join(text("notebook_path")))),
            "Bash" | "Monitor" if !text("command").is_empty() => Call::Shell(text("command").into()),
            "WebFetch" => Call::Web(text("url").into()),
            "WebSearch" => Call::Web(text("query").into()),
            tool => Call::Other { tool: tool.into(), input: self.tool_input.to_string() },
        }
    }
}

/// The file that a write to `path` would reach, though it and its folders may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let mut reached = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(reached.pop()),
            part => reached.push(part),
        }
        if let Ok(real) = reached.canonicalize() {
            reached = real;
        } else if let Ok(target) = reached.read_link() {
            // A link to nothing: writing through it creates its target. A loop is left for the write to fail on.
            let target = reached.with_file_name("").join(target);
            reached = if target.is_symlink() { PathBuf::from("/") } else { resolved(&target) };
        }
    }
    reached
}
