//! Walking a project's tree, past what git ignores.

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
};

use ignore::{DirEntry, WalkBuilder, WalkState};

/// Other agents keep skills in these, under `skills/`.
pub const AGENTS_FOLDERS: [&str; 5] = [".claude", ".agents", ".codex", ".cursor", ".github"];
const BUILT: [&str; 6] = ["node_modules", "target", "build", "dist", "venv", "__pycache__"];

/// The repository that holds this folder. Outside one, the nearest folder that has skills, or else this one.
pub fn root_above(folder: &Path) -> PathBuf {
    let with = |marker: &str| folder.ancestors().find(|folder| folder.join(marker).exists());
    with(".git").or_else(|| with(".grid/system")).or_else(|| with(".grid/isos")).unwrap_or(folder).into()
}

fn is_entered(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return true;
    }
    let name = entry.file_name().to_string_lossy();
    let mut above = entry.path().iter().rev().skip(1).take(entry.depth() - 1);
    match &*name {
        ".grid" => true,
        _ if name.starts_with('.') => AGENTS_FOLDERS.contains(&&*name),
        // A skill may well be named `build`.
        _ if BUILT.contains(&&*name) => name != "node_modules" && above.any(|part| part == ".grid" || part == "skills"),
        "worktrees" => above.next().is_none_or(|parent| parent != ".claude"),
        _ => true,
    }
}

/// What `read` makes of each entry, on every core and in no order. Links are not followed. A folder that `text` names
/// is entered even if it is usually passed over.
pub fn walk<T: Send>(root: &Path, text: &str, read: impl Fn(&DirEntry) -> Option<T> + Sync) -> Vec<T> {
    let ((sender, found), text, top) = (mpsc::channel(), text.to_owned(), root.to_owned());
    let is_named = move |entry: &DirEntry| {
        entry.file_name() != ".git"
            && entry.path().strip_prefix(&top).is_ok_and(|folder| text.contains(&format!("{}/", folder.display())))
    };
    WalkBuilder::new(root)
        .hidden(false)
        .require_git(root.join(".git").exists())
        .filter_entry(move |entry| is_entered(entry) || is_named(entry))
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                entry.ok().and_then(|entry| read(&entry)).into_iter().for_each(|one| drop(sender.send(one)));
                WalkState::Continue
            })
        });
    found.try_iter().collect()
}
