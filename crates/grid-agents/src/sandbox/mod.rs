//! The sandbox, as arguments for bubblewrap. The machine is read-only, the home folder has only its toolchains, and the network is shared.

mod credentials;
mod home;
mod mounts;
mod paths;

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use grid_core::{Refusal, Runtime, place::Confinement};
use serde::{Deserialize, Serialize};

use self::{
    home::Home,
    mounts::{Mounts, links_to},
};
use crate::Environment;

const PROGRAM: &str = "bwrap";
#[rustfmt::skip]
const ALWAYS: [&str; 12] = ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];
/// Other programs' sockets are in these, and through one a process could have its work done outside.
const PRIVATE: [&str; 3] = ["/tmp", "/var/tmp", "/run"];
const NEEDED: [&str; 3] = ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"];
pub const DENIAL: &str = "Grid's sandbox may have hidden that path, or refused the write. A project adds paths under [sandbox] in grid.toml; see grid help recovery";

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
        let (home, mut mounts) = (Home::of(env), Mounts::default());
        let path = env.0.get(OsStr::new("PATH")).cloned().unwrap_or_default();
        PRIVATE.iter().for_each(|folder| mounts.hide(folder.as_ref()));
        let is_private = |path: &PathBuf| PRIVATE.iter().any(|own| path.starts_with(own) && path != Path::new(own));
        let tools = std::env::split_paths(&path).filter(is_private);
        let tools = Vec::from_iter(tools.chain(NEEDED.map(PathBuf::from)).chain(std::env::current_exe()));
        tools.iter().for_each(|path| mounts.share("--ro-bind", path));
        let expanded = |path: &PathBuf| home.as_ref().map_or(path.clone(), |home| home.expanded(path));
        let asked =
            Vec::from_iter(self.write.iter().chain(&self.read).chain(&self.hidden).map(expanded).chain([cwd.into()]));
        // fnm and NixOS put a link under /run on the PATH.
        let shown = tools.iter().chain(&asked).chain(home.as_ref().map(|home| &home.root));
        let shown = Vec::from_iter(shown.filter_map(|path| path.canonicalize().ok()));
        let is_lost = |link: &PathBuf| is_private(link) && !shown.iter().any(|above| link.starts_with(above));
        for link in BTreeSet::from_iter(tools.iter().flat_map(|path| links_to(path)).filter(is_lost)) {
            link.read_link().iter().for_each(|target| mounts.add("--symlink", Some(target), &link));
        }
        home.iter().for_each(|home| home.furnish(self.agent, cwd, &asked, &mut mounts));
        self.write.iter().for_each(|path| mounts.share("--bind", &expanded(path)));
        self.read.iter().for_each(|path| mounts.share("--ro-bind", &expanded(path)));
        self.overlays.iter().for_each(|(file, at)| mounts.add("--ro-bind", Some(file), at));
        let hidden = self.hidden.iter().filter_map(|folder| folder.canonicalize().ok());
        let hidden = Vec::from_iter(hidden.collect::<BTreeSet<_>>());
        hidden.iter().for_each(|folder| mounts.hide(folder));

        let sealed = hidden.into_iter().flat_map(|folder| ["--remount-ro".into(), folder.into()]);
        let program = which::which(PROGRAM).map_or(PROGRAM.into(), OsString::from);
        let start = ["--chdir".into(), cwd.into(), "--".into()];
        [program]
            .into_iter()
            .chain(ALWAYS.map(OsString::from))
            .chain(mounts.into_args())
            .chain(sealed)
            .chain(start)
            .collect()
    }
}
