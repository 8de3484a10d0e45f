//! `grid backup` and `grid restore`

use std::path::PathBuf;

use grid_core::{Refusal, text::counted};
use grid_git::receipts::KEY_FILE;
use grid_store::Unpacked;
use gridd::Places;
use serde::Serialize;

use crate::{
    context::Context,
    daemon::{self, Stop},
    output::{Done, timestamp},
};

#[derive(clap::Args)]
pub struct Backup {
    /// A new zip file, or a folder to put one in [default: <GRID_HOME>/backups]
    file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Restore {
    /// A file that grid backup wrote
    file: PathBuf,
    #[command(flatten)]
    stop: Stop,
}

#[derive(Serialize)]
struct BackedUp {
    file: PathBuf,
    cards: u32,
}

pub fn back_up(cx: &Context, Backup { file }: Backup) -> Done {
    // It holds the key that signs receipts, and every approval.
    cx.must_decide("back up the workspace")?;
    let home = &cx.places.home;
    let file = file.unwrap_or_else(|| home.root.join("backups/"));
    if file.as_os_str().as_encoded_bytes().ends_with(b"/") {
        home.create().and_then(|()| std::fs::create_dir_all(&file)).map_err(|error| Refusal::file(&file, error))?;
    }
    let mut file = Places::real(&file)?;
    if file.is_dir() {
        file.push(format!("grid-{}.zip", timestamp(grid_system::now()).replace(':', "")));
    }
    if file.exists() {
        return Err(Refusal::usage(format!("{} exists", file.display()), "name a file that does not"));
    }
    let done = BackedUp { cards: grid_store::back_up(&cx.workspace(), &home.root.join(KEY_FILE), &file)?, file };
    cx.answer(&done, |text| _ = text.line(format!("{} backed up to {}", cards(done.cards), done.file.display())))
}

pub fn restore(cx: &Context, Restore { file, stop }: Restore) -> Done {
    cx.must_decide("restore a backup")?;
    let cx = &Context { places: Places { workspace: cx.workspace(), ..cx.places.clone() }, output: cx.output.clone() };
    let (unpacked, home) = (Unpacked::new(&file, &cx.places.workspace)?, &cx.places.home);
    let was_running = cx.daemon()?.is_some() && daemon::halt(cx, &stop)?.is_some();
    home.create().map_err(|error| Refusal::file(&home.root, error))?;
    let done = unpacked.put_in_place(&home.root.join(KEY_FILE)).map_err(|refusal| Refusal {
        fix: format!("{}; then grid restore again, and grid start", refusal.fix),
        ..refusal
    })?;
    if was_running {
        daemon::ensure_running(cx)?;
    }
    cx.answer(&done, |text| {
        text.line(format!("{} restored", cards(done.cards))).labelled("replaced", done.replaced.to_string_lossy());
        if let Some(key) = &done.other_key {
            text.labelled("note", format!("its receipts have another key; verify them with --key {}", key.display()));
        }
        for part in &done.unlinked {
            text.labelled("note", format!("{} is no longer a link; what it led to is left as it is", part.display()));
        }
    })
}

fn cards(count: u32) -> String {
    counted(count as usize, "card")
}
