//! bubblewrap's mounts.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

/// Each link that is followed on the way to a path.
pub fn links_to(path: &Path) -> Vec<PathBuf> {
    let link = |above: &Path| {
        let folder = above.parent()?.canonicalize().ok().filter(|_| above.exists())?;
        let further = links_to(&folder.join(above.read_link().ok()?));
        Some([vec![folder.join(above.file_name()?)], further].concat())
    };
    path.ancestors().filter_map(link).flatten().collect()
}

/// Each is a place, and the arguments that come before it.
#[derive(Default)]
pub struct Mounts(Vec<(PathBuf, Vec<OsString>)>);

impl Mounts {
    pub fn add(&mut self, how: &str, from: Option<&Path>, at: &Path) {
        let before = [how.as_ref()].into_iter().chain(from.map(Path::as_os_str));
        self.0.push((at.into(), before.map(OsStr::to_owned).collect()));
    }

    /// bubblewrap cannot mount through a link.
    pub fn share(&mut self, how: &str, path: &Path) {
        path.canonicalize().iter().for_each(|real| self.add(how, Some(real), real));
    }

    pub fn hide(&mut self, path: &Path) {
        match path.canonicalize() {
            Ok(real) if real.is_dir() => self.add("--tmpfs", None, &real),
            Ok(real) => self.add("--ro-bind", Some(Path::new("/dev/null")), &real),
            Err(_) => {}
        }
    }

    /// Rebuilds a folder with only what is shown and no secret. A covered file would show as soon as the host replaced it.
    pub fn rebuild(&mut self, folder: &Path, shown: &[PathBuf], secrets: &[PathBuf]) {
        self.add("--tmpfs", None, folder);
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_shown = shown.iter().any(|above| path.starts_with(above));
            let is_mixed = if is_shown { secrets } else { shown }.iter().any(|below| below.starts_with(&path));
            match path.read_link() {
                Ok(target) if is_shown => self.add("--symlink", Some(&target), &path),
                Ok(_) => {}
                Err(_) if secrets.contains(&path) => {}
                Err(_) if is_mixed && path.is_dir() => self.rebuild(&path, shown, secrets),
                Err(_) if is_shown => self.add("--ro-bind-try", Some(&path), &path),
                Err(_) => {}
            }
        }
    }

    /// A deeper mount must come later, or it would be covered.
    pub fn into_args(mut self) -> impl Iterator<Item = OsString> {
        self.0.sort_by_key(|(at, _)| at.components().count());
        self.0.into_iter().flat_map(|(at, how)| how.into_iter().chain([at.into()]))
    }
}
