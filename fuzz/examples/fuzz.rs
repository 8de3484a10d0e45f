//! Gives libFuzzer the target that `GRID_FUZZ_TARGET` names.
//!
//! It is an example because `cargo install --git` wants only one package with binaries.

#![cfg_attr(feature = "engine", no_main)]

use std::sync::LazyLock;

static TARGET: LazyLock<grid_fuzz::Target> = LazyLock::new(|| {
    let name = std::env::var("GRID_FUZZ_TARGET").unwrap_or_default();
    grid_fuzz::target(&name).expect("GRID_FUZZ_TARGET names a folder of fuzz/seeds")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(&String::from_utf8_lossy(bytes)));

#[cfg(not(feature = "engine"))]
fn main() {
    eprintln!("run scripts/fuzz");
}
