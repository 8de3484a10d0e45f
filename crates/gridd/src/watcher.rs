//! Notices edits to card files. Folders are watched, not files, so a large board costs no more watches.

use std::{
    collections::{BTreeSet, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

use grid_core::{Code, Refusal};
use grid_store::is_leftover;
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{daemon::Daemon, effects::RETRY_AFTER};

/// Lets an editor finish a save that takes it several steps.
const SETTLE: Duration = Duration::from_millis(40);

/// Edits are taken in for as long as the returned watcher lives.
pub fn watch(daemon: &Arc<Daemon>) -> Result<RecommendedWatcher, Refusal> {
    let (cards, (sender, events)) = (daemon.store.layout.cards(), mpsc::channel::<notify::Result<Event>>());
    let started = RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::CORE))
        .and_then(|mut watcher| watcher.watch(&cards, RecursiveMode::Recursive).map(|()| watcher));
    let watcher = started.map_err(|error| {
        let fix = "close programs that watch many files, or on Linux raise fs.inotify.max_user_instances";
        Refusal::failure(format!("cannot watch {}: {error}", cards.display()), fix)
    })?;
    let daemon = daemon.clone();
    std::thread::spawn(move || {
        while let Ok(first) = events.recv() {
            std::thread::sleep(SETTLE);
            take_in(&daemon, [first].into_iter().chain(events.try_iter()));
        }
    });
    Ok(watcher)
}

/// No event will come again for an edit that could not be stored, as on a full disk.
fn scan_later(daemon: Arc<Daemon>, refusal: &Refusal) {
    static IS_DUE: AtomicBool = AtomicBool::new(false);
    tracing::error!("{refusal}");
    if refusal.code != Code::Failure || IS_DUE.swap(true, Relaxed) {
        return;
    }
    std::thread::spawn(move || {
        std::thread::sleep(RETRY_AFTER);
        IS_DUE.store(false, Relaxed);
        if let Err(refusal) = daemon.store.write_blocking(|txn| txn.scan()) {
            scan_later(daemon, &refusal);
        }
    });
}

fn take_in(daemon: &Arc<Daemon>, events: impl Iterator<Item = notify::Result<Event>>) {
    let (layout, mut paths, mut has_lost_track) = (&daemon.store.layout, BTreeSet::new(), false);
    let events: Vec<_> = events.collect();
    // Grid's own writes are renames of a staged file, and the writer need not look at those again.
    let own = events.iter().flatten().filter(|event| event.paths.iter().any(|path| is_leftover(path)));
    let own: HashSet<_> = own.filter_map(Event::tracker).collect();
    for event in events {
        has_lost_track |= event.as_ref().map_or(true, Event::need_rescan);
        let others = event.into_iter().filter(|event| event.tracker().is_none_or(|rename| !own.contains(&rename)));
        paths.extend(others.flat_map(|event| event.paths).filter(|path| !is_leftover(path)));
    }
    let log = || {
        let daemon = daemon.clone();
        move |done: Result<(), Refusal>| done.unwrap_or_else(|refusal| scan_later(daemon, &refusal))
    };
    // A folder that arrives or leaves whole reports none of its files.
    if has_lost_track || paths.iter().any(|path| path.parent() == Some(&layout.cards())) {
        return daemon.store.write(|txn| txn.scan().map(drop), log());
    }
    for path in paths.into_iter().filter(|path| layout.may_be_card(path)) {
        daemon.store.write(move |txn| txn.notice(&path), log());
    }
}
