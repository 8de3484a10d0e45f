//! What a project knows, and which of it a card needs. Everything here reads files, and needs no daemon.

mod adapters;
mod catalog;
pub mod docs;
mod files;
mod lint;
mod mentions;
mod pack;
mod ranking;
pub mod registry;
mod scan;
mod skill;
mod state;
mod words;

pub use adapters::{Adapter, Adapters};
pub use catalog::{Catalog, Problem};
pub use lint::Finding;
pub use mentions::{Mentions, module_of, skill_folders};
pub use pack::{DEFAULT_BUDGET, Item, Kind, Pack, Wanted};
pub use ranking::PastCommit;
pub use scan::root_above;
pub use skill::{Link, SKILL_FILE, Skill};
pub use state::State;
