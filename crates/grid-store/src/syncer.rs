//! Syncs card files some time after they are written. The database is already durable, so nobody waits for this.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Read},
    path::Path,
    sync::mpsc,
    time::Duration,
};

use grid_core::{Slug, text::FILE_CAP_BYTES};
use rusqlite::params;

use crate::{Layout, files::stamp, writer::Jobs};

/// Longer than any file system's clock tick, so that a later edit always changes the stamp.
const DELAY: Duration = Duration::from_secs(2);
const FILES_PER_JOB: usize = 32;

pub(crate) fn start(layout: Layout, jobs: Jobs) -> mpsc::Sender<Slug> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(first) = receiver.recv() {
            std::thread::sleep(DELAY);
            let slugs: Vec<Slug> =
                BTreeSet::from_iter([first].into_iter().chain(receiver.try_iter())).into_iter().collect();
            slugs.chunks(FILES_PER_JOB).for_each(|chunk| sync_all(&layout, &jobs, chunk));
        }
    });
    sender
}

/// A rename that has not reached the disk changes the stamp as well, so folders need no syncing.
fn sync_all(layout: &Layout, jobs: &Jobs, slugs: &[Slug]) {
    let synced: Vec<_> = slugs.iter().filter_map(|slug| Some((slug.number, sync(&layout.card(slug)).ok()?))).collect();
    let sql = "UPDATE cards SET stamp = ?2 WHERE number = ?1 AND stamp IS NOT ?2
               AND ?3 = (SELECT text FROM versions WHERE id = version)";
    jobs.send(
        move |txn| {
            let mark = |(number, (stamp, text))| txn.read.execute(sql, params![number, stamp, text]).map(drop);
            synced.into_iter().try_for_each(mark)
        },
        drop,
    );
}

fn sync(path: &Path) -> io::Result<(String, String)> {
    let file = File::open(path)?;
    let stamp = stamp(&file.metadata()?);
    file.sync_data()?;
    Ok((stamp, io::read_to_string(file.take(FILE_CAP_BYTES as u64))?))
}
