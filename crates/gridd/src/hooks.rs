//! Registering Grid's Claude Code hook where git does not track it.

use std::{fs, io::ErrorKind, path::Path};

use grid_agents::hooks::{SETTINGS_FILE, registered};
use grid_api::HookFile;
use grid_core::Refusal;
use grid_store::replace_unchanged;
use grid_system::read_text;

use crate::daemon::Daemon;

impl Daemon {
    /// A file that cannot take the hook is left as it is, and stops no other.
    pub async fn install_hooks(&self) -> Vec<HookFile> {
        let workspace = self.store.projects.get();
        let repos = workspace.projects.iter().flat_map(|project| &project.repos).map(|repo| (&repo.path, true));
        let mut files = Vec::new();
        for (folder, is_repo) in [(&self.store.layout.root, false)].into_iter().chain(repos) {
            let problem = install(folder, is_repo).await.err().map(|refusal| refusal.message);
            files.push(HookFile { path: folder.join(SETTINGS_FILE), problem });
        }
        files
    }
}

async fn install(folder: &Path, is_repo: bool) -> Result<(), Refusal> {
    let path = folder.join(SETTINGS_FILE);
    // A link may lead to a file that is tracked, or is in another place altogether.
    if path.is_symlink() || path.parent().is_some_and(Path::is_symlink) {
        return Err(Refusal::file(&path, "it is reached through a link"));
    }
    let saved = match read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => Some(read.map_err(|error| Refusal::file(&path, error))?),
    };
    let changed = registered(saved.as_deref().unwrap_or_default()).map_err(|cause| Refusal::file(&path, cause))?;
    let Some(text) = changed else { return Ok(()) };
    fs::metadata(folder).map_err(|error| Refusal::file(folder, error))?;
    if is_repo {
        grid_git::keep_untracked(folder, SETTINGS_FILE).await?;
    }
    replace_unchanged(&path, saved, &text).map(drop)
}
