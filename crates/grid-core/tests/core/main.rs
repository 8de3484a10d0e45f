//! The core, driven by seeded random sequences and by cases.

mod permission;
mod plans;
mod review;
mod simulation;
mod text;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(6724), failure_persistence: None, ..Config::default() }
}
