//! Putting a backup in place of a workspace, and bringing its cards to rest at the next start.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use grid_core::{Actor, Command, Facts, Refusal, Settings, config::from_toml};
use grid_system::{read_text, write_durably};
use rusqlite::Connection;
use serde::Serialize;
use tempfile::TempDir;
use zip::ZipArchive;

use crate::{
    Filter, Layout, Projects, Reader, Store, Target,
    backup::{KEY, MANIFEST, VERSION},
    error::Error,
    layout::entries,
    refuse_newer,
    schema::Header,
    writer,
};

const REPLACED_PREFIX: &str = "replaced-";

#[derive(Serialize)]
pub struct Restored {
    pub cards: u32,
    /// Holds what the workspace had before.
    pub replaced: PathBuf,
    /// Where the backup's signing key is, if the home has another of its own.
    pub other_key: Option<PathBuf>,
    /// The parts that were links. What they led to is left as it is.
    pub unlinked: Vec<PathBuf>,
}

/// A backup that has been unpacked beside the workspace and found sound. Nothing has been replaced yet.
pub struct Unpacked {
    cards: u32,
    folder: TempDir,
    workspace: Layout,
}

impl Unpacked {
    pub fn new(backup: &Path, workspace: &Layout) -> Result<Self, Refusal> {
        let unusable = |cause: &dyn std::fmt::Display| {
            let message = format!("{} cannot be restored: {cause}", backup.display());
            Refusal::contract(message, "name a whole file that grid backup wrote; nothing has been changed")
        };
        if backup.is_dir() {
            return Err(unusable(&"it is a folder"));
        }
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

    /// No daemon may have the workspace open.
    pub fn put_in_place(self, key: &Path) -> Result<Restored, Refusal> {
        let (workspace, unpacked) = (&self.workspace, Layout { root: self.folder.path().into() });
        let _lock = writer::lock(workspace)?;
        // A later card's branch and worktree are still there, and must not pass to a new card with its number.
        let sql = "UPDATE meta SET last_number = max(last_number, ?)";
        let retired = Connection::open(unpacked.database()).and_then(|db| db.execute(sql, [last_number(workspace)]));
        retired.map_err(Error::from)?;

        let aside = Layout { root: workspace.root.join(format!("{REPLACED_PREFIX}{}", grid_system::now())) };
        fs::create_dir(&aside.root).map_err(|error| Refusal::file(&aside.root, error))?;
        let unlinked = workspace.parts().into_iter().filter(|part| part.is_symlink()).collect();
        File::create(mark(workspace)).map_err(|error| Refusal::file(&workspace.root, error))?;
        rustix::fs::sync();
        move_all(workspace, &aside)?;
        move_all(&unpacked, workspace)?;
        let mut other_key = None;
        if let Ok(restored) = read_text(&unpacked.root.join(KEY)) {
            let is_other = read_text(key).is_ok_and(|own| own != restored);
            other_key = is_other.then(|| key.with_extension(format!("{}.pem", grid_system::now())));
            write_durably(other_key.as_deref().unwrap_or(key), restored)?;
        }
        rustix::fs::sync();
        Ok(Restored { cards: self.cards, replaced: aside.root, other_key, unlinked })
    }
}

/// Counts what an earlier restore set aside too, because that one may have been cut off.
fn last_number(workspace: &Layout) -> u32 {
    let is_replaced = |folder: &Layout| workspace.name_of(&folder.root).to_string_lossy().starts_with(REPLACED_PREFIX);
    let replaced = entries(&workspace.root).map(|root| Layout { root }).filter(is_replaced);
    let last_in = |layout: Layout| {
        let stored = Reader::open(&layout).and_then(|reader| reader.last_number());
        layout.files().filter_map(|path| layout.slug_at(&path)).map(|slug| slug.number).chain(stored).max()
    };
    replaced.chain([workspace.clone()]).filter_map(last_in).max().unwrap_or(0)
}

fn move_all(from: &Layout, to: &Layout) -> Result<(), Refusal> {
    let database = ["db", "db-wal", "db-shm"].map(|extension| from.database().with_extension(extension));
    database.iter().chain(&from.parts()).filter(|path| path.exists()).try_for_each(|path| {
        fs::rename(path, to.root.join(from.name_of(path))).map_err(|error| Refusal::file(path, error))
    })
}

fn mark(layout: &Layout) -> PathBuf {
    layout.database().with_added_extension("restored")
}

impl Store {
    /// After a restore, holds each card that was under way and drops the effects that were waiting.
    pub fn suspend_if_restored(&self) -> Result<(), Refusal> {
        let mark = mark(&self.layout);
        if !mark.exists() {
            return Ok(());
        }
        self.write_blocking(|txn| {
            let waiting: HashSet<_> = txn.read.pending_effects()?.into_iter().map(|queued| queued.card).collect();
            for card in txn.read.cards(&Filter { open: true, ..Filter::default() })? {
                let lacks_worktree = card.checkouts.iter().any(|checkout| checkout.ready && !checkout.path.is_dir());
                if lacks_worktree || card.is_busy() || card.flight.is_some() || waiting.contains(&card.slug) {
                    let facts = Facts::new(Actor::Grid, grid_system::now());
                    let _ = txn.submit(&Target::Card(card.slug), &Command::Suspend { lacks_worktree }, &facts)?;
                }
            }
            txn.read.execute("DELETE FROM effects", [])
        })?;
        fs::remove_file(&mark).map_err(|error| Refusal::file(&mark, error))
    }
}
