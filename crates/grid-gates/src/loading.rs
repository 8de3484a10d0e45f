//! Holding each installed plugin to what is on disk. Its files are looked at before every call.

use std::{
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use grid_core::{
    Refusal,
    plugin::{Installed, Origin, Roster, Summary},
};
use grid_plugin_host::{Package, Plugin};
use grid_system::locked;

use crate::{Gates, shelf::copy_name};

/// A file changed this close to being read could change again and keep its stamp.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

/// A file's inode, size and time of change.
type Stamp = Option<(u64, u64, SystemTime)>;

#[derive(Clone)]
pub(crate) struct Loaded {
    plugin: Arc<Plugin>,
    /// With none, it is read again at the next call.
    stamps: Vec<(PathBuf, Stamp)>,
}

impl Loaded {
    pub fn unstamped(plugin: Arc<Plugin>) -> Self {
        Self { plugin, stamps: Vec::new() }
    }
}

fn stamp(path: PathBuf) -> (PathBuf, Stamp) {
    let stamp = path.metadata().ok().map(|file| {
        (file.ino(), file.len(), UNIX_EPOCH + Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32))
    });
    (path, stamp)
}

impl Gates {
    pub fn path_of(&self, installed: &Installed) -> PathBuf {
        self.folder.join(&installed.path)
    }

    /// The plugin, or why it may not run.
    pub fn current(&self, roster: &Roster, installed: &Installed) -> Result<Arc<Plugin>, Refusal> {
        roster.refuse_revoked(&installed.package)?;
        let (name, path) = (&installed.package.name, self.path_of(installed));
        let is_meant = |digest: &str| installed.origin == Origin::Dev || digest == installed.package.digest;
        let known = locked(&self.loaded).get(name).cloned().filter(|known| is_meant(known.plugin.package().digest()));
        let is_untouched =
            |known: &&Loaded| !known.stamps.is_empty() && known.stamps.iter().all(|old| stamp(old.0.clone()) == *old);
        if let Some(known) = known.as_ref().filter(is_untouched) {
            return Ok(known.plugin.clone());
        }
        let settled_by = SystemTime::now() - SETTLED_AFTER;
        let package = tokio::task::block_in_place(|| self.read(installed))?;
        let mut stamps: Vec<_> = match installed.origin {
            Origin::File => vec![stamp(path)],
            Origin::Pinned | Origin::Dev => package.entries().map(|(file, _)| stamp(path.join(file))).collect(),
        };
        if stamps.iter().any(|(_, stamp)| stamp.is_none_or(|(.., changed)| changed > settled_by)) {
            stamps.clear();
        }
        let same = known.map(|known| known.plugin).filter(|plugin| plugin.package().digest() == package.digest());
        let plugin = same.unwrap_or_else(|| Arc::new(self.host.load(package)));
        locked(&self.loaded).insert(name.clone(), Loaded { plugin: plugin.clone(), stamps });
        Ok(plugin)
    }

    fn read(&self, installed: &Installed) -> Result<Package, Refusal> {
        let (name, path) = (&installed.package.name, self.path_of(installed));
        let again = match installed.origin {
            Origin::File => "install it again from its publisher's file".into(),
            Origin::Pinned | Origin::Dev => format!("if you meant that, grid plugin install {}", path.display()),
        };
        let changed = |how: &str| {
            Refusal::contract(
                format!("plugin {name} has changed on disk{how}"),
                format!("{again}; or grid plugin rm {name}"),
            )
        };
        let unreadable = |refusal: Refusal| match installed.origin {
            Origin::Dev => Refusal::contract(format!("plugin {name} does not load: {}", refusal.message), refusal.fix),
            _ => changed(&format!(": {}", refusal.message)),
        };
        let package = match installed.origin {
            Origin::File => match Package::read_file(&path).map_err(unreadable)? {
                bytes if copy_name(name, &bytes) == installed.path => Package::open(&bytes),
                _ => return Err(changed("")),
            },
            Origin::Pinned | Origin::Dev => Package::from_folder(&path),
        };
        match package.map_err(unreadable)? {
            package if package.manifest().name != *name => Err(changed(", and has another name")),
            package if installed.origin != Origin::Dev && package.digest() != installed.package.digest => {
                Err(changed(""))
            }
            package => Ok(package),
        }
    }

    /// What it said of itself when it last loaded.
    pub fn last_seen(&self, installed: &Installed) -> Summary {
        let known =
            locked(&self.loaded).get(&installed.package.name).filter(|_| installed.origin == Origin::Dev).cloned();
        known.map_or_else(|| installed.package.clone(), |known| known.plugin.package().summary())
    }
}
