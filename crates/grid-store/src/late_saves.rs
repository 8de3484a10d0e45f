//! Saves that go to a file which Grid has just replaced.
//!
//! A program that had the file open goes on writing to the old one, which no longer has a name. So that is kept open
//! for a while, and whatever it gains is merged like any other save.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Seek},
    sync::mpsc,
    time::{Duration, Instant},
};

use grid_core::Slug;
use grid_system::read_text_from;

use crate::{files::stamp, writer::Jobs};

const WATCHED_FOR: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Each costs a file descriptor.
const MOST_WATCHED: usize = 48;

pub(crate) struct Replaced {
    card: Slug,
    file: File,
    /// What Grid knows it to hold.
    text: String,
    stamp: Option<String>,
    since: Instant,
}

impl Replaced {
    pub fn new(card: Slug, (file, text): (File, String)) -> Self {
        Self { card, file, text, stamp: None, since: Instant::now() }
    }

    fn look(&mut self, jobs: &Jobs) -> io::Result<()> {
        let now = Some(stamp(&self.file.metadata()?));
        if std::mem::replace(&mut self.stamp, now) == self.stamp {
            return Ok(());
        }
        self.file.rewind()?;
        let saved = read_text_from(&self.file)?;
        // An editor empties a file before it writes it.
        if saved != self.text && !saved.is_empty() {
            let (card, known) = (self.card.clone(), std::mem::replace(&mut self.text, saved.clone()));
            jobs.send(move |txn| txn.merge_late_save(&card, &known, &saved), drop);
        }
        Ok(())
    }
}

pub(crate) fn start(jobs: Jobs) -> mpsc::SyncSender<Replaced> {
    let (sender, receiver) = mpsc::sync_channel(MOST_WATCHED);
    std::thread::spawn(move || {
        while let Ok(first) = receiver.recv() {
            let mut watched = VecDeque::<Replaced>::from([first]);
            while !watched.is_empty() {
                std::thread::sleep(LOOK_EVERY);
                watched.extend(receiver.try_iter());
                watched.iter_mut().for_each(|replaced| drop(replaced.look(&jobs)));
                watched.retain(|replaced| replaced.since.elapsed() < WATCHED_FOR);
                watched.drain(..watched.len().saturating_sub(MOST_WATCHED));
            }
        }
    });
    sender
}
