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

pub use attachments::IMAGE_CAP_BYTES;
pub use backup::back_up;
pub use demo::DEMO_PROJECT;
pub use files::{is_leftover, replace_unchanged};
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
