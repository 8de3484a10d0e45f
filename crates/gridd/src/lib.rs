//! Grid's daemon. It carries commands to the core, finds the facts that the core asks for, and runs its effects.

mod attendant;
mod boot;
mod browsers;
mod card_copy;
mod commands;
mod daemon;
mod delivery;
mod effects;
mod forecast;
mod handlers;
mod hooks;
mod http;
mod knowledge;
mod network;
mod notify;
mod office;
mod pages;
mod permits;
mod places;
mod placing;
mod reads;
mod rebuild;
mod retention;
mod runs;
mod schedules;
mod session_folder;
mod sessions;
mod stale_skills;
mod tokens;
mod turn;
mod usage;
mod watcher;
mod windows;

pub use boot::{DETACH_FLAG, NAME, main};
pub use handlers::inspect;
pub use places::{Places, default_settings};
pub use reads::{Board, Read};
pub use schedules::next_time;
pub use windows::server as window_server;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
