//! A workspace as one zip file, and putting such a file back.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use grid_core::{Refusal, Settings, config::from_toml};
use rusqlite::Connection;
use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{
    Layout, Projects, Reader,
    error::Error,
    files::is_leftover,
    read_text, refuse_newer,
    schema::{self, Header},
    write_durably, writer,
};

const VERSION: u32 = 1;
const MANIFEST: &str = "grid-backup.toml";
const KEY: &str = "receipt-key.pem";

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

/// A backup that has been unpacked beside the workspace and found sound. Nothing has been replaced yet.
pub struct Unpacked {
    pub cards: u32,
    folder: TempDir,
    workspace: Layout,
}

impl Unpacked {
    pub fn new(backup: &Path, workspace: &Layout) -> Result<Self, Refusal> {
        let unusable = |cause: &dyn std::fmt::Display| {
            let message = format!("{} cannot be restored: {cause}", backup.display());
            Refusal::contract(message, "name a whole file that grid backup wrote; nothing has been changed")
        };
        let file = File::open(backup).map_err(|error| unusable(&error))?;
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(|error| unusable(&error))?;
        let manifest = zip.by_name(MANIFEST).map_err(|_| unusable(&"it is not a backup of Grid's"))?;
        let manifest = io::read_to_string(io::Read::take(manifest, 4096)).map_err(|error| unusable(&error))?;
        refuse_newer(backup, from_toml::<Header>(&manifest, backup)?.version, VERSION)?;

        let root = &workspace.root;
        let folder = fs::create_dir_all(root).and_then(|()| TempDir::with_prefix_in(".restoring-", root));
        let folder = folder.map_err(|error| Refusal::file(root, error))?;
        zip.extract(folder.path()).map_err(|error| unusable(&error))?;
        let unpacked = Layout { root: folder.path().into() };
        let cards = Projects::load(&unpacked, Settings::default()).and_then(|_| Reader::open(&unpacked)?.total());
        Ok(Self { cards: cards.map_err(|refusal| unusable(&refusal.message))?, folder, workspace: workspace.clone() })
    }

    /// Returns the folder to which what it replaces has been moved. No daemon may have the workspace open.
    pub fn put_in_place(self, key: &Path) -> Result<PathBuf, Refusal> {
        let (workspace, unpacked) = (&self.workspace, Layout { root: self.folder.path().into() });
        let _lock = writer::lock(workspace)?;
        // A later card's branch and worktree are still there, and must not pass to a new card with its number.
        let sql = "UPDATE meta SET last_number = max(last_number, ?)";
        let retired = Connection::open(unpacked.database()).and_then(|db| db.execute(sql, [last_number(workspace)]));
        retired.map_err(Error::from)?;

        let aside = Layout { root: workspace.root.join(format!("replaced-{}", crate::now())) };
        fs::create_dir(&aside.root).map_err(|error| Refusal::file(&aside.root, error))?;
        rustix::fs::sync();
        move_all(workspace, &aside)?;
        move_all(&unpacked, workspace)?;
        if let Ok(restored) = read_text(&unpacked.root.join(KEY)) {
            read_text(key).ok().map(|own| write_durably(&aside.root.join(KEY), own)).transpose()?;
            write_durably(key, restored)?;
        }
        rustix::fs::sync();
        Ok(aside.root)
    }
}

fn last_number(layout: &Layout) -> u32 {
    let stored = Reader::open(layout).and_then(|reader| reader.last_number());
    layout.files().filter_map(|path| layout.slug_at(&path)).map(|slug| slug.number).chain(stored).max().unwrap_or(0)
}

fn move_all(from: &Layout, to: &Layout) -> Result<(), Refusal> {
    let database = ["db", "db-wal", "db-shm"].map(|extension| from.database().with_extension(extension));
    database.iter().chain(&from.parts()).filter(|path| path.exists()).try_for_each(|path| {
        fs::rename(path, to.root.join(from.name_of(path))).map_err(|error| Refusal::file(path, error))
    })
}
