//! What a turn has used. Agents keep running totals that outlast their processes, so a turn that was cut off is counted
//! when the next one starts.

use std::collections::BTreeMap;

use grid_core::spend::{Source, Usage, Window};

use crate::{Report, Reports, Turn};

pub struct Meter {
    counted: BTreeMap<String, Usage>,
    /// False until the first reading of a session whose earlier totals are unknown.
    is_based: bool,
    reports: Reports,
    pub account: String,
}

impl Meter {
    pub fn new(turn: &Turn, reports: &Reports, account: impl ToString) -> Self {
        let (counted, is_based) = (turn.counted.clone().unwrap_or_default(), turn.counted.is_some());
        Self { counted, is_based, reports: reports.clone(), account: account.to_string() }
    }

    /// Takes one of the agent's totals. One that has fallen was reset, and counts on from there.
    pub fn read(&mut self, name: &str, model: Option<&str>, total: Usage, is_last: bool) {
        let earlier = self.counted.insert(name.into(), total).unwrap_or_default();
        if (total.beyond(earlier).is_zero(), earlier.beyond(total).is_zero()) != (true, true) {
            let usage =
                if self.is_based && earlier.beyond(total).is_zero() { total.beyond(earlier) } else { Usage::default() };
            self.send(usage, model, Some((name.into(), total)), is_last);
        }
    }

    /// Takes all of its totals, by model.
    pub fn read_all(&mut self, mut totals: BTreeMap<String, Usage>, is_last: bool) {
        self.counted.keys().for_each(|model| _ = totals.entry(model.clone()).or_default());
        totals.into_iter().for_each(|(model, total)| self.read(&model, Some(&model), total, is_last));
        self.is_based = true;
    }

    /// For what no total covers.
    pub fn add(&self, model: Option<&str>, usage: Usage, is_last: bool) {
        self.send(usage, model, None, is_last);
    }

    fn send(&self, usage: Usage, model: Option<&str>, running_total: Option<(String, Usage)>, is_last: bool) {
        let source = Source { model: model.map(Into::into), account: Some(self.account.clone()), running_total };
        self.reports.send(Report::Spent { usage, source, is_last });
    }

    pub fn allow(&self, windows: Vec<Window>) {
        if !windows.is_empty() {
            self.reports.send(Report::Allowance { account: self.account.clone(), windows });
        }
    }
}
