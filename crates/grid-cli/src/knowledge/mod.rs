//! The verbs about a project's knowledge. They work in any repository, with or without the daemon.

pub mod pack;
mod registry;
pub mod session;
pub mod skills;

use std::path::PathBuf;

use crate::context::current_folder;

pub fn root() -> PathBuf {
    grid_context::root_above(&current_folder().unwrap_or_default())
}
