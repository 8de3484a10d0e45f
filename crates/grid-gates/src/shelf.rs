//! `plugins/roster.json`, and the installed files beside it.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use grid_core::{
    Refusal,
    plugin::{Origin, Roster},
};
use grid_plugin_host::Package;
use grid_store::refuse_newer;
use grid_system::{locked, write_durably};
use serde::{Deserialize, Serialize};

use crate::{Gates, loading::Loaded};

const FILE_NAME: &str = "roster.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    rest: T,
}

/// One that cannot be read stops the daemon's start, since moves would otherwise pass with no gates.
pub(crate) fn read(folder: &Path) -> Result<Roster, Refusal> {
    let path = folder.join(FILE_NAME);
    let damaged = |error: serde_json::Error| {
        Refusal::failure(
            format!("{} is damaged: {error}", path.display()),
            "mend it, or delete it and install the plugins again",
        )
    };
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Roster::default()),
        Err(error) => Err(Refusal::file(&path, error)),
        Ok(bytes) => {
            refuse_newer(
                &path,
                serde_json::from_slice::<Versioned<serde_json::Value>>(&bytes).map_err(damaged)?.version,
                VERSION,
            )?;
            serde_json::from_slice::<Versioned<Roster>>(&bytes).map(|stored| stored.rest).map_err(damaged)
        }
    }
}

/// A copy is named by all of its bytes, so that no change to it goes unseen.
pub(crate) fn copy_name(plugin: &str, bytes: &[u8]) -> PathBuf {
    format!("{plugin}-{}.gridplugin", &grid_system::digest(bytes).0[..32]).into()
}

impl Gates {
    /// Changes the roster, durably, and deletes the copies and logs that it no longer names.
    pub fn change<T>(&self, change: impl FnOnce(&mut Roster) -> Result<T, Refusal>) -> Result<T, Refusal> {
        let mut current = locked(&self.roster);
        let mut roster = Roster::clone(&current);
        fs::create_dir_all(&self.folder).map_err(|error| Refusal::file(&self.folder, error))?;
        let answer = change(&mut roster)?;
        let stored = serde_json::to_vec_pretty(&Versioned { version: VERSION, rest: &roster });
        let path = self.folder.join(FILE_NAME);
        write_durably(&path, stored.map_err(|error| Refusal::file(&path, error))?)?;
        for old in current.plugins.iter().filter(|old| roster.plugins.iter().all(|kept| kept.path != old.path)) {
            locked(&self.loaded).remove(&old.package.name);
            if roster.named(&old.package.name).is_err() {
                let log = self.log_of(&old.package.name);
                let _ = fs::remove_file(&log).and_then(|()| fs::remove_file(log.with_extension("log.1")));
            }
            if old.origin == Origin::File {
                let _ = fs::remove_file(self.path_of(old));
            }
        }
        *current = Arc::new(roster);
        Ok(answer)
    }

    /// Installs or upgrades the plugin at an absolute path, and gives its name. It is compiled now, so that no move
    /// waits for that.
    pub async fn install(
        &self,
        path: &Path,
        is_dev: bool,
        accepted: Option<&str>,
        project: Option<&str>,
    ) -> Result<String, Refusal> {
        let origin = match (path.is_dir(), is_dev) {
            (true, true) => Origin::Dev,
            (true, false) => Origin::Pinned,
            (false, false) => Origin::File,
            (false, true) => {
                return Err(Refusal::usage(
                    format!("{} is not a folder", path.display()),
                    "name the folder that has plugin.toml",
                ));
            }
        };
        let plugin = Arc::new(self.host.load(tokio::task::block_in_place(|| Package::at(path))?));
        let summary = plugin.package().summary();
        self.roster().admits(&summary, origin, accepted)?;
        plugin.prepare().await?;
        let name = summary.name.clone();
        tokio::task::block_in_place(|| {
            let copy = (origin == Origin::File).then(|| plugin.package().to_bytes());
            self.change(|roster| {
                roster.admits(&summary, origin, accepted)?;
                let path = copy.as_ref().map_or(path.into(), |bytes| copy_name(&name, bytes));
                copy.map_or(Ok(()), |bytes| write_durably(&self.folder.join(&path), bytes))?;
                roster.put(summary, origin, path, project);
                Ok(())
            })
        })?;
        locked(&self.loaded).insert(name.clone(), Loaded::unstamped(plugin));
        Ok(name)
    }
}
