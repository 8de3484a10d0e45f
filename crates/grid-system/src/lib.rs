//! What several crates need of the machine, and `grid-core` may not touch: the clock, locks and files.

mod files;

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::UNIX_EPOCH,
};

pub use files::{is_locked, read_text, read_text_from, write_durably, write_shared};
use grid_core::{Millis, ObjectId};
use sha2::{Digest, Sha256};

/// The time, as the core is told it.
pub fn now() -> Millis {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Millis)
}

/// One task's panic must not stop every other that shares the lock.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// SHA-256, in hex.
pub fn digest(bytes: &[u8]) -> ObjectId {
    ObjectId(hex::encode(Sha256::digest(bytes)))
}
