//! Reads Claude Code's tool calls as the calls that the core rules on.

use std::path::{Component, Path, PathBuf};

use grid_core::permission::Call;
use serde::Deserialize;
use serde_json::Value;

/// A tool call, as a hook or a permission request gives it.
#[derive(Clone, Deserialize)]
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
pub fn resolved(path: &Path) -> PathBuf {
    const MOST_LINKS: u32 = 40;
    resolved_within(path, &mut { MOST_LINKS })
}

fn resolved_within(path: &Path, links: &mut u32) -> PathBuf {
    let mut reached = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(reached.pop()),
            part => reached.push(part),
        }
        if let Ok(real) = reached.canonicalize() {
            reached = real;
        } else if let (Ok(target), 1..) = (reached.read_link(), *links) {
            // A link to nothing: writing through it creates its target. A loop is left for the write to fail on.
            *links -= 1;
            reached = resolved_within(&reached.with_file_name("").join(target), links);
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_and_a_loop_ends() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        symlink("/nowhere/yet", root.join("out")).unwrap();
        symlink("build/out", root.join("build")).unwrap();
        assert_eq!(resolved(&root.join("new/../out/file")), Path::new("/nowhere/yet/file"));
        assert!(resolved(&root.join("build/file")).starts_with(root.join("build")));
    }
}
