//! Reading one path of a tree. Only git's objects are read, so no path or link can lead to any other file.

use std::path::{Component, Path};

use grid_core::Refusal;

use crate::program::{Git, split_nul};

const TEXT_CAP_BYTES: u64 = 2 << 20;

pub enum Blob {
    Text(String),
    /// Binary or too large, with its size.
    Opaque(u64),
    /// A folder's name ends in `/`.
    Folder(Vec<String>),
}

/// `tree` is anything that git resolves to one.
pub async fn look_up(repo: &Path, tree: &str, path: &Path) -> Result<Option<Blob>, Refusal> {
    let name = format!("{tree}:{}", path.display());
    if name.contains('\0') || path.components().any(|part| !matches!(part, Component::Normal(_))) {
        return Ok(None);
    }
    let git = Git::at(repo);
    let (kind, size) = tokio::try_join!(git.output(["cat-file", "-t", &name]), git.output(["cat-file", "-s", &name]))?;
    let size = size.stdout.trim().parse().unwrap_or(0);
    Ok(match kind.stdout.trim() {
        "tree" => {
            let named = |entry: &str| {
                let (about, name) = entry.split_once('\t')?;
                Some(format!("{name}{}", if about.contains(" tree ") { "/" } else { "" }))
            };
            Some(Blob::Folder(split_nul(&git.read(["ls-tree", "-z", &name]).await?).filter_map(named).collect()))
        }
        "blob" if size > TEXT_CAP_BYTES => Some(Blob::Opaque(size)),
        "blob" => {
            let text = git.ask(["cat-file", "blob", &name]).await?.stdout;
            Some(if text.contains('\0') { Blob::Opaque(size) } else { Blob::Text(text) })
        }
        _ => None,
    })
}
