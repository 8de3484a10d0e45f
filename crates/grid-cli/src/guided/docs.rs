//! `grid docs audit`, and the scaffold of `grid init`

use std::path::{Path, PathBuf};

use grid_context::docs;
use grid_core::{Refusal, text::counted};

use crate::{
    context::Context,
    knowledge::{history, report, root},
    output::Done,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Look for broken links, paths that are gone, gaps and stale docs
    Audit,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let root = root();
        let findings = docs::audit(&root, &history(&root)?);
        report(cx, &root, &findings, &counted(findings.len(), "finding"))
    }
}

/// Returns those that it wrote.
pub fn write_missing(root: &Path, files: Vec<(String, String)>) -> Result<Vec<PathBuf>, Refusal> {
    let missing = files
        .into_iter()
        .map(|(name, text)| (root.join(name), text))
        .filter(|(path, _)| path.symlink_metadata().is_err());
    missing.map(|(path, text)| grid_system::write_shared(&path, text).map(|()| path)).collect()
}
