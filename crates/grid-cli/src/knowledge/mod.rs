//! The verbs about a project's knowledge. They work in any repository, with or without the daemon.

pub mod pack;
mod registry;
pub mod session;
pub mod skills;

use std::path::{Path, PathBuf};

use grid_context::Finding;
use grid_core::{Refusal, text::counted};
use serde_json::json;

use crate::{
    context::{Context, current_folder},
    output::{Done, Text},
};

pub fn root() -> PathBuf {
    grid_context::root_above(&current_folder().unwrap_or_default())
}

/// Lists what a lint found, and refuses if any of it is an error.
pub fn report(cx: &Context, root: &Path, findings: &[Finding], summary: &str) -> Done {
    let word = |text: &mut Text| {
        for Finding { path, is_error, message } in findings {
            let path = path.strip_prefix(root).unwrap_or(path).display();
            text.labelled(if *is_error { "error" } else { "advice" }, format!("{path}: {message}"));
        }
        text.line(summary);
    };
    let errors = findings.iter().filter(|finding| finding.is_error).count();
    let refusal =
        (errors > 0).then(|| Refusal::contract(format!("found {}", counted(errors, "error")), "correct each"));
    cx.output.conclude(&json!({ "findings": findings }), word, refusal)
}

/// The latest commits, the newest first.
pub fn history(root: &Path) -> Result<Vec<grid_context::PastCommit>, Refusal> {
    let commits = crate::context::block_on(grid_git::knowledge::recent_commits(root))?;
    Ok(commits.into_iter().map(|(subject, files)| grid_context::PastCommit { subject, files }).collect())
}
