//! Reading a card's file, and replacing it without overwriting a save that arrives at the same moment.

use std::{
    fs::{self, File, Metadata},
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use grid_core::Refusal;
use grid_system::read_text_from;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempPath;

const STAGED_PREFIX: &str = ".grid-write-";

/// Replaces a file's text unless someone has changed it from `saved`, and returns whether it did.
pub fn replace_unchanged(path: &Path, saved: Option<String>, text: &str) -> Result<bool, Refusal> {
    Staged::new(path.into(), text, saved)?.place(drop).map_err(|error| Refusal::file(path, error))
}

/// Changes whenever a file does, so that a start need not read files that have not.
pub(crate) fn stamp(metadata: &Metadata) -> String {
    format!("{}:{}:{}.{}", metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec())
}

/// Whether this is a text that Grid wrote and has not put in place, or the one that it replaced.
pub fn is_leftover(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(STAGED_PREFIX.as_bytes()))
}

/// A card's next text, written beside its file before the commit, so that a full disk refuses the write.
pub(crate) struct Staged {
    written: TempPath,
    path: PathBuf,
    text: String,
    /// The text it replaces, or none if there should be no file.
    pub replaces: Option<String>,
}

impl Staged {
    pub fn new(path: PathBuf, text: &str, replaces: Option<String>) -> Result<Self, Refusal> {
        let folder = path.parent().unwrap_or(&path);
        let write = || -> io::Result<TempPath> {
            let permissions = fs::metadata(&path).map(|old| old.permissions());
            if permissions.is_err() && !folder.is_dir() {
                fs::create_dir_all(folder)?;
            }
            let mut builder = tempfile::Builder::new();
            builder.prefix(STAGED_PREFIX).permissions(permissions.unwrap_or(fs::Permissions::from_mode(0o666)));
            let mut file = builder.tempfile_in(folder)?;
            file.write_all(text.as_bytes())?;
            Ok(file.into_temp_path())
        };
        Ok(Self { written: write().map_err(|error| Refusal::file(&path, error))?, path, text: text.into(), replaces })
    }

    /// Puts the text in place. Returns false, leaving the file as it is, if someone has changed it meanwhile.
    ///
    /// `displaced` is given the file that has lost its name, with the text that it should hold.
    pub fn place(self, displaced: impl FnOnce((File, String))) -> io::Result<bool> {
        let rename = |flags| renameat_with(CWD, &*self.written, CWD, &self.path, flags);
        let Some(replaces) = self.replaces else {
            return match rename(RenameFlags::NOREPLACE) {
                Ok(()) => Ok(self.written.keep().map(|_| true)?),
                Err(_) if self.path.exists() => Ok(false),
                // Network file systems have only the plain rename.
                Err(_) => Ok(self.written.persist(&self.path).map(|()| true)?),
            };
        };
        let if_unchanged =
            |path: &Path| File::open(path).ok().filter(|old| read_text_from(old).is_ok_and(|text| text == replaces));
        let Some(old) = if_unchanged(&self.path) else { return Ok(false) };
        let old = if rename(RenameFlags::EXCHANGE).is_err() {
            self.written.persist(&self.path).map(|()| old)?
        } else if let Some(old) = if_unchanged(&self.written) {
            // Looking again after the swap leaves no gap for a save to fall into.
            old
        } else {
            rename(RenameFlags::EXCHANGE)?;
            displaced((File::open(&self.written)?, self.text));
            return Ok(false);
        };
        displaced((old, replaces));
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use grid_system::read_text;

    use super::*;

    #[test]
    fn a_save_between_staging_and_placing_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a-1.md");
        for replaces in [None, Some("old".to_owned())] {
            let staged = Staged::new(path.clone(), "grid's", replaces).unwrap();
            fs::write(&path, "theirs").unwrap();
            assert!(!staged.place(drop).unwrap());
            assert_eq!(read_text(&path).unwrap(), "theirs");
        }
        assert!(Staged::new(path.clone(), "merged", Some("theirs".into())).unwrap().place(drop).unwrap());
        assert_eq!(read_text(&path).unwrap(), "merged");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
