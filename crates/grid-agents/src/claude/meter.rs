//! What a turn has used. Results are exact and come only at the end, so Claude Code is also asked along the way.

use std::time::{Duration, Instant};

use grid_core::spend::Usage;

use crate::{Report, Reports};

/// On a subscription, each reading is also a request to the account's service.
const BETWEEN_READINGS: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Meter {
    /// A resumed conversation's running total starts at what its earlier turns used.
    baseline: Option<Usage>,
    settled: Usage,
    reported: Usage,
    last_asked: Option<Instant>,
}

impl Meter {
    pub fn start_from(&mut self, total: Option<Usage>) {
        self.baseline = total;
    }

    pub fn is_due(&mut self) -> bool {
        let is_due = self.last_asked.is_none_or(|asked| asked.elapsed() > BETWEEN_READINGS);
        self.last_asked = if is_due { Some(Instant::now()) } else { self.last_asked };
        is_due
    }

    pub fn read(&mut self, total: Option<Usage>, is_last: bool, reports: &Reports) {
        if let Some((total, baseline)) = total.zip(self.baseline) {
            self.report(total.beyond(baseline), is_last, reports);
        }
    }

    pub fn settle(&mut self, result: Usage, is_last: bool, reports: &Reports) {
        self.settled += result;
        self.report(self.settled, is_last, reports);
    }

    fn report(&mut self, so_far: Usage, is_last: bool, reports: &Reports) {
        let usage = so_far.beyond(self.reported);
        if !usage.is_zero() {
            self.reported += usage;
            reports.send(Report::Spent { usage, is_last });
        }
    }
}
