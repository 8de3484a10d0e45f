//! The verbs that manage the daemon.

mod agents;
mod doctor;
mod logs;
mod open;
pub mod service;
mod start;
mod status;
mod stop;

use std::time::{Duration, Instant};

pub use doctor::doctor;
pub use logs::{follow, logs};
pub use open::{Open, open};
pub use start::{ensure_running, start};
pub use status::status;
pub use stop::{Stop, halt, stop};

/// How long a live daemon gets to answer a request that does no work.
const PROMPTLY: Duration = Duration::from_secs(3);

/// Polls, quickly at first, until `found` gives something or the time is up.
pub fn wait_for<T>(limit: Duration, mut found: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let value = found();
        if value.is_some() || start.elapsed() > limit {
            return value;
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_micros(500), Duration::from_millis(50)));
    }
}
