//! Reads Claude Code's tool calls as the calls that the core rules on.

use std::path::{Component, Path, PathBuf};

use grid_core::permission::Call;
use serde_json::Value;

pub fn call(tool: &str, input: &Value, cwd: &Path) -> Call {
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    match tool {
        "Write" | "Edit" | "MultiEdit" => Call::Write(resolved(&cwd.join(text("file_path")))),
        "NotebookEdit" => Call::Write(resolved(&cwd.join(text("notebook_path")))),
        "Bash" => Call::Shell(text("command").into()),
        _ => Call::Other,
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
