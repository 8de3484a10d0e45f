//! `GRID_HOME`: where a daemon keeps its state, and how a client finds it.

use std::{
    fs::{self},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use grid_core::Slug;
use serde::{Deserialize, Serialize};

/// Set for a session that cannot see the home: the daemon's URL, or `unix:` and a socket.
pub const ADDRESS_VARIABLE: &str = "GRID_DAEMON";

#[derive(Clone, Debug)]
pub struct Home {
    pub root: PathBuf,
}

/// `daemon.json`, written when the daemon is ready to answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DaemonFile {
    pub pid: u32,
    pub port: u16,
    pub url: String,
    pub version: String,
    pub workspace: PathBuf,
    /// What the owner should know about how this start went.
    pub notices: Vec<String>,
}

impl Home {
    /// For its owner's eyes only.
    pub fn create(&self) -> std::io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.root)
    }

    pub fn token(&self) -> PathBuf {
        self.root.join(grid_core::permission::TOKEN_FILE)
    }

    pub fn daemon_file(&self) -> PathBuf {
        self.root.join("daemon.json")
    }

    pub fn lock(&self) -> PathBuf {
        self.root.join("daemon.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.root.join("gridd.log")
    }

    /// Holds plugins as native code.
    pub fn compiled(&self) -> PathBuf {
        self.root.join("compiled")
    }

    pub fn worktrees(&self) -> PathBuf {
        self.root.join("worktrees")
    }

    /// The card whose worktree holds `folder`. `elsewhere` are the other folders that hold worktrees.
    pub fn card_working_in(&self, folder: &Path, elsewhere: &[PathBuf]) -> Option<Slug> {
        let name = [&self.worktrees()]
            .into_iter()
            .chain(elsewhere)
            .find_map(|root| folder.strip_prefix(root).ok())?
            .iter()
            .next()?
            .to_str()?;
        name.split('.').next()?.parse().ok()
    }

    /// Whether a daemon holds this home, which it does from before it answers until it has quite gone.
    pub fn is_held(&self) -> bool {
        grid_system::is_locked(&self.lock())
    }

    /// The running daemon. The file that a killed one left is ignored, so no token goes to whoever took its port.
    pub fn daemon(&self) -> Option<DaemonFile> {
        if let (Ok(url), Some(_)) = (std::env::var(ADDRESS_VARIABLE), std::env::var_os("GRID_TOKEN")) {
            let (version, workspace) = (
                env!("CARGO_PKG_VERSION").into(),
                std::env::var_os("GRID_WORKSPACE").map_or(self.root.join("workspace"), PathBuf::from),
            );
            return Some(DaemonFile { pid: 0, port: 0, url, version, workspace, notices: Vec::new() });
        }
        self.is_held().then(|| serde_json::from_slice(&fs::read(self.daemon_file()).ok()?).ok())?
    }
}
