//! A workspace as one zip file.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use grid_core::Refusal;
use tempfile::NamedTempFile;
use walkdir::WalkDir;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{Layout, Reader, files::is_leftover, schema};

pub(crate) const VERSION: u32 = 1;
pub(crate) const MANIFEST: &str = "grid-backup.toml";
pub(crate) const KEY: &str = "receipt-key.pem";

/// Writes the workspace as it stands at one moment, with the key that signs its receipts, and returns how many cards it
/// has. The daemon may be running.
pub fn back_up(layout: &Layout, key: &Path, to: &Path) -> Result<u32, Refusal> {
    if !layout.database().exists() {
        return Err(Refusal::not_found(format!("{} holds no workspace", layout.root.display()), "grid init"));
    }
    let (failed, folder) = (|error: io::Error| Refusal::file(to, error), to.parent().unwrap_or(to));
    let scratch = tempfile::tempdir_in(folder).map_err(failed)?;
    let (live, copy) = (Reader::open(layout)?, Layout { root: scratch.path().into() });
    schema::copy(&live.db, &copy.database())?;
    let frozen = Reader::open(&copy)?;

    let file = NamedTempFile::new_in(folder).map_err(failed)?;
    let mut archive = Archive(ZipWriter::new(BufWriter::new(file.reopen().map_err(failed)?)));
    archive.add_text(Path::new(MANIFEST), &format!("version = {VERSION}\n")).map_err(failed)?;
    archive.add_file(copy.name_of(&copy.database()), &copy.database())?;
    archive.add_file(Path::new(KEY), key)?;
    let parts = layout.parts().into_iter().filter(|part| part.exists());
    for entry in parts.flat_map(|part| WalkDir::new(part).follow_links(true)) {
        let entry = match entry {
            Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => continue,
            entry => entry.map_err(|error| Refusal::file(&layout.root, error))?,
        };
        let (path, name) = (entry.path(), layout.name_of(entry.path()));
        // A card's text is taken from the same moment as its state, unless it holds an edit that Grid has yet to see.
        match layout.slug_at(path).filter(|_| live.is_as_stored(path)).map(|slug| frozen.text(&slug)) {
            Some(Ok(text)) => archive.add_text(name, &text).map_err(failed)?,
            None if entry.file_type().is_file() && !is_leftover(path) => archive.add_file(name, path)?,
            _ => {}
        }
    }
    archive.0.finish().map_err(io::Error::from).and_then(|mut out| out.flush()).map_err(failed)?;
    file.as_file().sync_all().and_then(|()| Ok(file.persist_noclobber(to)?)).map_err(failed)?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(failed)?;
    frozen.total()
}

struct Archive(ZipWriter<BufWriter<File>>);

impl Archive {
    fn start(&mut self, name: &Path, mode: u32) -> io::Result<()> {
        let options = SimpleFileOptions::default().compression_level(Some(1)).large_file(true).unix_permissions(mode);
        Ok(self.0.start_file_from_path(name, options)?)
    }

    fn add_text(&mut self, name: &Path, text: &str) -> io::Result<()> {
        self.start(name, 0o644).and_then(|()| self.0.write_all(text.as_bytes()))
    }

    /// One that is not there, or has just gone, is left out.
    fn add_file(&mut self, name: &Path, path: &Path) -> Result<(), Refusal> {
        let mut add = || match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            opened => {
                let mut file = opened?;
                self.start(name, file.metadata()?.permissions().mode())?;
                io::copy(&mut file, &mut self.0).map(drop)
            }
        };
        add().map_err(|error| Refusal::file(path, error))
    }
}
