//! A workspace on disk: Markdown cards that people may edit, and the SQLite database behind them.
//!
//! One writer thread commits in groups. A card's file is renamed into place after the commit and before the reply.

mod attachments;
mod backup;
mod damage;
mod demo;
mod differences;
mod error;
mod files;
mod hand_edits;
mod imports;
mod late_saves;
mod layout;
mod memory;
mod moves;
mod network;
mod offline;
mod plans;
mod projects;
mod reader;
mod relations;
mod restore;
mod schema;
mod search;
mod syncer;
mod txn;
mod usage;
mod versions;
mod writer;

pub use attachments::{IMAGE_CAP_BYTES, digest};
pub use backup::back_up;
pub use demo::DEMO_PROJECT;
pub use files::{is_leftover, read_text, read_text_from, replace_unchanged, write_durably, write_shared};
pub use imports::Arrival;
pub use layout::Layout;
pub use moves::PastMove;
pub use network::{Asked, Ending, Member, NextTime, Post, TaskFilter};
pub use offline::Wanted;
pub use plans::Revision;
pub use projects::Projects;
pub use reader::{Filter, Line, Logged, Problem, Reader};
pub use restore::{Restored, Unpacked};
pub use schema::refuse_newer;
pub use txn::{Decided, EffectId, Queued, Target, Txn};
pub use writer::{Committed, Store};

/// The time, as the core is told it.
pub fn now() -> grid_core::Millis {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as grid_core::Millis)
}
