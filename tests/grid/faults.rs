//! Power cuts, full and read-only disks, damage, rival writers and long running, each for real where it can be.

mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod power_cut;
mod retention;
mod rivals;
#[cfg(target_os = "linux")]
mod soak;
