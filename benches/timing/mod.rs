//! What the benchmarks in Rust share.

use std::time::{Duration, Instant};

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn report(what: &str, time: Duration, against: &str, other: Duration) {
    println!("{what}: {time:.2?}, {:.3}x {against} ({other:.2?})", time.div_duration_f64(other));
}
