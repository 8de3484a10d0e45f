//! Requests about what agents have used. They only read.

use std::collections::BTreeMap;

use grid_api::*;
use grid_core::{
    DAY, Refusal,
    spend::{Key, Meter, Usage},
};
use grid_store::Wanted;

use crate::{Board, Read};

const MOST_DAYS: u32 = 3660;

/// How many days are meant, and the first of them.
fn span(days: Option<u32>) -> Result<(u32, i64), Refusal> {
    match days.unwrap_or(DEFAULT_DAYS) {
        days @ 1..=MOST_DAYS => Ok((days, Meter::day_of(grid_system::now()) + 1 - i64::from(days))),
        days => {
            Err(Refusal::usage(format!("{days} is not a number of days to report"), format!("give 1 to {MOST_DAYS}")))
        }
    }
}

impl Read for ShowMeters {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<MeterList, Refusal> {
        let (now, mut accounts) = (grid_system::now(), Vec::new());
        for (account, read_at, mut windows) in board.reader.allowances()? {
            windows.retain(|window| window.resets_at.is_none_or(|at| at > now));
            accounts.extend((!windows.is_empty()).then_some(Allowance { account, read_at, windows }));
        }
        Ok(MeterList { accounts })
    }
}

impl Read for ShowCost {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<CostTable, Refusal> {
        let ((days, first_day), workspace) = (span(self.days)?, board.projects.get());
        let mut named = BTreeMap::<String, Usage>::new();
        for (name, usage) in board.reader.spending(self.by, first_day)? {
            let name = match self.by {
                Key::Project => workspace.folded_name(&name).into(),
                Key::Day => date(name.parse().unwrap_or(0)),
                _ => name,
            };
            *named.entry(name).or_default() += usage;
        }
        let total = CostRow::new("total".into(), named.values().copied().sum());
        let mut rows: Vec<_> = named.into_iter().map(|(name, usage)| CostRow::new(name, usage)).collect();
        if self.by != Key::Day {
            rows.sort_by_key(|row| std::cmp::Reverse((row.micro_usd, row.input_tokens)));
        }
        Ok(CostTable { by: self.by, days, rows, total })
    }
}

fn date(day: i64) -> String {
    jiff::Timestamp::from_millisecond(day * DAY).unwrap_or_default().strftime("%F").to_string()
}

impl Read for ShowLeadTime {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<LeadReport, Refusal> {
        let ((days, first_day), filter) = (span(self.days)?, board.filter(None, self.project.as_deref())?);
        Ok(LeadReport::new(days, self.project.clone(), board.reader.lead_since(first_day * DAY, &filter.projects)?))
    }
}
