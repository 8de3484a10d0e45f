//! Syncs card files and indexes their words, some time after they are written. The database is already durable, so
//! nobody waits for this.

use std::{collections::BTreeSet, fs::File, io, path::Path, sync::mpsc, time::Duration};

use grid_core::Slug;
use grid_system::read_text_from;
use rusqlite::params;

use crate::{Layout, files::stamp, writer::Jobs};

/// Longer than any file system's clock tick, so that a later edit always changes the stamp.
const DELAY: Duration = Duration::from_secs(2);
const FILES_PER_JOB: usize = 256;

pub(crate) fn start(layout: Layout, jobs: Jobs) -> mpsc::Sender<Slug> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(first) = receiver.recv() {
            std::thread::sleep(DELAY);
            let slugs: Vec<Slug> =
                BTreeSet::from_iter([first].into_iter().chain(receiver.try_iter())).into_iter().collect();
            slugs.chunks(FILES_PER_JOB).for_each(|chunk| sync_all(&layout, &jobs, chunk));
            while jobs.finish(|txn| txn.read.index_words()) == Ok(true) {}
        }
    });
    sender
}

/// A rename that has not reached the disk changes the stamp as well, so folders need no syncing.
fn sync_all(layout: &Layout, jobs: &Jobs, slugs: &[Slug]) {
    let mut seen: Vec<_> =
        slugs.iter().filter_map(|slug| Some((slug.clone(), look(&layout.card(slug)).ok()?))).collect();
    if slugs.len() < FILES_PER_JOB || sync_whole_disk(&layout.cards()).is_err() {
        seen.retain(|(slug, _)| File::open(layout.card(slug)).and_then(|file| file.sync_data()).is_ok());
    }
    let sql = "UPDATE cards SET stamp = ?2 WHERE number = ?1 AND stamp IS NOT ?2
               AND ?3 = (SELECT text FROM versions WHERE id = version)";
    let _ = jobs.finish(move |txn| {
        let mark = |(slug, (stamp, text)): (Slug, _)| txn.read.execute(sql, params![slug.number, stamp, text]);
        seen.into_iter().try_for_each(|file| mark(file).map(drop))
    });
}

fn look(path: &Path) -> io::Result<(String, String)> {
    let file = File::open(path)?;
    Ok((stamp(&file.metadata()?), read_text_from(&file)?))
}

/// One flush in place of hundreds, each of which would hold up the database's own.
fn sync_whole_disk(folder: &Path) -> io::Result<()> {
    cfg_select! {
        target_os = "linux" => Ok(rustix::fs::syncfs(File::open(folder)?)?),
        _ => Err(io::Error::new(io::ErrorKind::Unsupported, folder.display().to_string())),
    }
}
