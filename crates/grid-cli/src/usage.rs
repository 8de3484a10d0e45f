//! `grid usage`

use grid_api::{CostRow, ShowCost, ShowLeadTime, ShowMeters, percent};
use grid_core::{spend::Key, text::counted};

use crate::{
    context::Context,
    output::{BOLD, DIM, Done, PLAIN, timestamp},
};

const BAR_CELLS: usize = 20;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("table").args(["by", "report"]))]
pub struct Args {
    /// Show the cost table by model, project, session, account or day
    #[arg(long, value_name = "KEY")]
    by: Option<Key>,
    /// Show where closed cards' lead time went
    #[arg(long, value_parser = ["cards"])]
    report: Option<String>,
    /// Cover this many days, ending today [default: 30]
    #[arg(long, value_name = "N", requires = "table")]
    days: Option<u32>,
    /// Report on one project's cards
    #[arg(long, value_name = "NAME", requires = "report", conflicts_with = "by")]
    project: Option<String>,
}

pub fn run(cx: &Context, Args { by, report, days, project }: Args) -> Done {
    match (by, report) {
        (Some(by), _) => cost(cx, &ShowCost { by, days }),
        (_, Some(_)) => lead_time(cx, &ShowLeadTime { days, project }),
        _ => meters(cx),
    }
}

fn bar(share: f64) -> String {
    let full = ((share * BAR_CELLS as f64).round() as usize).min(BAR_CELLS);
    "█".repeat(full) + &"░".repeat(BAR_CELLS - full)
}

fn meters(cx: &Context) -> Done {
    let meters = cx.read(&ShowMeters {})?;
    cx.answer(&meters, |text| {
        for allowance in &meters.reply.accounts {
            text.add(BOLD, &allowance.account).line(format!(" · read {}", timestamp(allowance.read_at)));
            let rows = allowance.windows.iter().map(|window| {
                [
                    (PLAIN, window.name.clone()),
                    (PLAIN, bar(window.used_percent / 100.0)),
                    (PLAIN, format!("{:.0}% used", window.used_percent)),
                    (DIM, window.resets_at.map(|at| format!("resets {}", timestamp(at))).unwrap_or_default()),
                ]
            });
            text.table(&Vec::from_iter(rows));
        }
        if meters.reply.accounts.is_empty() {
            text.line("plan meters: unknown. Claude Code and Codex report them as they work on a subscription");
            text.labelled("next", "grid usage --by model shows tokens and cost");
        }
    })
}

fn cost(cx: &Context, request: &ShowCost) -> Done {
    let table = cx.read(request)?;
    cx.answer(&table, |text| {
        let table = &table.reply;
        if table.rows.is_empty() {
            text.line(format!("no agent has run in the last {}", counted(table.days as usize, "day")));
            return;
        }
        let row = |style, row: &CostRow| {
            let [input, output, cost] = row.cells();
            [row.key.clone(), input, output, cost].map(|cell| (style, cell))
        };
        let mut rows = vec![[table.by.as_str(), "tokens in", "tokens out", "cost"].map(|cell| (DIM, cell.into()))];
        rows.extend(table.rows.iter().map(|one| row(PLAIN, one)).chain([row(BOLD, &table.total)]));
        text.table(&rows);
    })
}

fn lead_time(cx: &Context, request: &ShowLeadTime) -> Done {
    let report = cx.read(request)?.reply;
    cx.answer(&report, |text| {
        text.line(report.heading());
        let rows = report.sinks.iter().map(|row| {
            [row.sink.label().into(), grid_api::duration(row.hours), percent(row.share), bar(row.share)]
                .map(|cell| (PLAIN, cell))
        });
        text.table(&Vec::from_iter(rows));
        for (name, figure) in report.lines() {
            text.labelled(name, figure);
        }
    })
}
