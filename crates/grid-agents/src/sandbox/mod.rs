//! The sandbox, as arguments for bubblewrap. The machine is read-only, its secrets are missing, and the network is shared.

mod paths;

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use grid_core::{Refusal, Runtime, place::Confinement};
use serde::{Deserialize, Serialize};

use crate::Environment;

const PROGRAM: &str = "bwrap";
#[rustfmt::skip]
const ALWAYS: [&str; 12] = ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];
/// Other programs' sockets are in these, and through one a process could have its work done outside.
const PRIVATE: [&str; 3] = ["/tmp", "/var/tmp", "/run"];
const NEEDED: [&str; 3] = ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"];
pub const DENIAL: &str =
    "Grid's sandbox refused a write. A project adds paths under [sandbox] in grid.toml; see grid help recovery";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sandbox {
    /// Folders that are empty, but for what the other lists put in them.
    pub hidden: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// A file, and the one that it stands in for.
    pub overlays: Vec<(PathBuf, PathBuf)>,
    /// The agent whose sign-in and history it has.
    pub agent: Option<Runtime>,
}

/// Each is a place, and the arguments that come before it.
#[derive(Default)]
struct Mounts(Vec<(PathBuf, Vec<OsString>)>);

impl Mounts {
    fn add(&mut self, how: &str, from: Option<&Path>, at: &Path) {
        self.0.push((
            at.into(),
            [how.as_ref()].into_iter().chain(from.map(Path::as_os_str)).map(OsStr::to_owned).collect(),
        ));
    }

    /// bubblewrap cannot mount through a link.
    fn share(&mut self, how: &str, path: &Path) {
        path.canonicalize().iter().for_each(|real| self.add(how, Some(real), real));
    }

    fn hide(&mut self, path: &Path) {
        match path.canonicalize() {
            Ok(real) if real.is_dir() => self.add("--tmpfs", None, &real),
            Ok(real) => self.add("--ro-bind", Some(Path::new("/dev/null")), &real),
            Err(_) => {}
        }
    }

    /// Rebuilds a folder without its secrets. A file that was only covered would show as soon as the host replaced it.
    fn veil(&mut self, folder: &Path, secrets: &[PathBuf]) {
        self.add("--tmpfs", None, folder);
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            match path.read_link() {
                Ok(target) => self.add("--symlink", Some(&target), &path),
                Err(_) if secrets.contains(&path) => {}
                Err(_) if path.is_dir() && secrets.iter().any(|secret| secret.starts_with(&path)) => {
                    self.veil(&path, secrets)
                }
                Err(_) => self.add("--ro-bind-try", Some(&path), &path),
            }
        }
    }
}

/// A name that ends in `/` is a folder, which is made if it can be.
fn made(folder: &Path, name: &str) -> PathBuf {
    let path: PathBuf = folder.join(name).components().collect();
    let _ = name.ends_with('/').then(|| fs::create_dir(&path));
    path
}

impl Sandbox {
    /// Why there can be no sandbox on this machine.
    pub fn fault() -> Option<&'static str> {
        static FAULT: LazyLock<Option<String>> =
            LazyLock::new(|| match Command::new(PROGRAM).args(ALWAYS).args(["/bin/sh", "-c", ":"]).output() {
                _ if !cfg!(target_os = "linux") => Some("it needs Linux".into()),
                Err(_) => Some("bubblewrap (bwrap) is not installed".into()),
                Ok(tried) => (!tried.status.success()).then(|| String::from_utf8_lossy(&tried.stderr).trim().into()),
            });
        FAULT.as_deref()
    }

    /// `fault` is why there can be none, in the place that is meant.
    pub fn is_used(wanted: Confinement, fault: Option<&str>) -> Result<bool, Refusal> {
        match (wanted, fault) {
            (Confinement::Required, Some(fault)) => Err(Refusal::contract(
                format!("a sandbox is required, and there can be none: {fault}"),
                "mend that, or grid settings set sandbox auto",
            )),
            _ => Ok(wanted != Confinement::Off && fault.is_none()),
        }
    }

    /// What to put before a command.
    pub fn argv(&self, env: &Environment, cwd: &Path) -> Vec<OsString> {
        let variable = |name: &str| env.0.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = variable("HOME").and_then(|home| home.canonicalize().ok()).filter(|home| home.parent().is_some());
        let (mut mounts, path) = (Mounts::default(), variable("PATH").unwrap_or_default());
        PRIVATE.iter().for_each(|folder| mounts.hide(folder.as_ref()));
        let tools = std::env::split_paths(&path)
            .filter(|folder| PRIVATE.iter().any(|own| folder.starts_with(own) && folder != Path::new(own)));
        tools
            .chain(NEEDED.map(PathBuf::from))
            .chain(std::env::current_exe())
            .for_each(|path| mounts.share("--ro-bind", &path));
        home.iter().for_each(|home| self.furnish(home, &variable, &mut mounts));
        let expanded = |path: &PathBuf| {
            path.strip_prefix("~").ok().zip(home.as_ref()).map_or(path.clone(), |(rest, home)| home.join(rest))
        };
        self.write.iter().for_each(|path| mounts.share("--bind", &expanded(path)));
        self.read.iter().for_each(|path| mounts.share("--ro-bind", &expanded(path)));
        self.overlays.iter().for_each(|(file, at)| mounts.add("--ro-bind", Some(file), at));
        let hidden = self.hidden.iter().filter_map(|folder| folder.canonicalize().ok());
        let hidden = Vec::from_iter(hidden.collect::<std::collections::BTreeSet<_>>());
        hidden.iter().for_each(|folder| mounts.hide(folder));

        // A deeper mount must come later, or it would be covered.
        mounts.0.sort_by_key(|(at, _)| at.components().count());
        let mounts = mounts.0.into_iter().flat_map(|(at, how)| how.into_iter().chain([at.into()]));
        let sealed = hidden.into_iter().flat_map(|folder| ["--remount-ro".into(), folder.into()]);
        let program = which::which(PROGRAM).map_or(PROGRAM.into(), OsString::from);
        let start = ["--chdir".into(), cwd.into(), "--".into()];
        [program].into_iter().chain(ALWAYS.map(OsString::from)).chain(mounts).chain(sealed).chain(start).collect()
    }

    fn furnish(&self, home: &Path, variable: &dyn Fn(&str) -> Option<PathBuf>, mounts: &mut Mounts) {
        let cargo = variable("CARGO_HOME").unwrap_or(home.join(".cargo"));
        let states =
            paths::STATES.each_ref().map(|state| (state, variable(state.variable).unwrap_or(home.join(state.folder))));
        let mut secrets: Vec<_> = paths::SECRETS.iter().map(|name| home.join(name)).collect();
        secrets.extend(paths::CARGO_SECRETS.map(|name| cargo.join(name)));
        secrets.extend(
            variable("XDG_CONFIG_HOME")
                .iter()
                .flat_map(|config| ["gh", "glab-cli", "git/credentials"].map(|name| config.join(name))),
        );
        secrets.extend(states.iter().map(|(_, folder)| folder.clone()));
        let caches =
            paths::CACHES.iter().map(|name| made(home, name)).chain(paths::CARGO_CACHES.map(|name| made(&cargo, name)));
        let caches: Vec<_> = caches.chain(variable("XDG_CACHE_HOME")).collect();
        let (cached, secrets): (Vec<_>, Vec<_>) =
            secrets.into_iter().partition(|secret| caches.iter().any(|cache| secret.starts_with(cache)));
        mounts.veil(home, &secrets);
        caches.iter().for_each(|cache| mounts.share("--bind", cache));
        let is_elsewhere =
            |secret: &&PathBuf| secret.canonicalize().is_ok_and(|real| real != **secret || !real.starts_with(home));
        secrets.iter().filter(is_elsewhere).chain(&cached).for_each(|secret| mounts.hide(secret));

        // A command of the user's own could start any of them.
        let is_used = |runtime| {
            self.agent
                .is_some_and(|agent| agent.account() == runtime || matches!(agent, Runtime::Command | Runtime::Acp))
        };
        for (state, folder) in states.iter().filter(|(state, _)| is_used(state.runtime)) {
            let _ = self.agent.filter(|agent| agent.account() == state.runtime).map(|_| fs::create_dir_all(folder));
            let Ok(folder) = folder.canonicalize() else { continue };
            mounts.add("--tmpfs", None, &folder);
            let settings = paths::SETTINGS.iter().map(|name| ("--ro-bind", folder.join(name)));
            for (how, path) in settings
                .chain(state.kept.iter().map(|name| ("--bind", made(&folder, name))))
                .filter(|(_, path)| path.exists())
            {
                mounts.add(how, Some(&path), &path);
            }
        }
        if is_used(Runtime::Claude) {
            mounts.share("--ro-bind", &home.join(".claude.json"));
        }
    }
}
