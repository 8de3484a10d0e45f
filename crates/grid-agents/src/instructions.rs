//! A repository's instructions for agents. An agent that is kept from a worktree's settings may skip these too.

use std::{fs::File, io::Read, path::Path};

use grid_core::Runtime;

const CAP_BYTES: u64 = 32 << 10;

pub(crate) fn read(worktree: &Path, name: &str) -> Option<String> {
    let path = worktree.join(name).canonicalize().ok().filter(|path| path.starts_with(worktree) && path.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(CAP_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy_owned(bytes))
}

/// What to add to the first message of an agent that will not read them itself.
pub fn unread_by(runtime: Runtime, worktree: &Path) -> Option<String> {
    let names: &[_] = match runtime {
        Runtime::Claude | Runtime::Tmux if !worktree.join("CLAUDE.md").exists() => &["AGENTS.md"],
        Runtime::Gemini => &["GEMINI.md", "AGENTS.md"],
        Runtime::Opencode => &["AGENTS.md", "CLAUDE.md"],
        _ => &[],
    };
    names.iter().find_map(|name| Some(format!("\n\nThe repository's {name}:\n{}", read(worktree, name)?.trim())))
}
