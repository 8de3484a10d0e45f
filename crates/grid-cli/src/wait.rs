//! `grid wait`

use grid_api::{Wait, Watched};
use grid_core::{
    CardRef, Code, Refusal,
    summary::{SUMMARY_CAP_BYTES, fitted},
    text::{cut, name_some, one_line},
};

use crate::{context::Context, execution::what_is_next, output::Done};

#[derive(clap::Args)]
pub struct Args {
    /// Until a check settles or is reset
    #[arg(long)]
    checks: bool,
    /// Until a subcard changes stage
    #[arg(long)]
    subcards: bool,
    /// Count changes from this cursor [default: from now]
    #[arg(long, value_name = "CURSOR")]
    since: Option<String>,
    /// Give up after this long, with exit 7 [default: 100, at most 540]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// The card, if this is not its session or worktree
    #[arg(long, value_name = "REF")]
    card: Option<CardRef>,
}

pub fn run(cx: &Context, Args { checks, subcards, since, timeout, card }: Args) -> Done {
    if checks == subcards {
        return Err(Refusal::usage("say what to wait for", "pass either --checks or --subcards"));
    }
    let (on, flag) = if checks { (Watched::Checks, "--checks") } else { (Watched::Subcards, "--subcards") };
    let named = card.as_ref().map(|card| format!(" --card {}", card.0)).unwrap_or_default();
    let waited = cx.call(&Wait { card: cx.card(card)?, on, since, timeout })?;
    let next = what_is_next(&waited.ready, &waited.checking);
    if waited.timed_out {
        let (mut fix, mut next) = (format!("grid wait {flag} --since {}{named}", waited.cursor), next);
        if checks && waited.checking.is_empty() {
            fix = format!("no check is running: see grid execution status{named}, or {fix}");
        }
        if !waited.failed.is_empty() {
            next += &format!(" · failed: {}", name_some(&waited.failed));
        }
        return Err(cx
            .output
            .with_data(&waited, Refusal::new(Code::Timeout, format!("nothing changed in time · {next}"), fix)));
    }
    let line = |change: &grid_api::Change| match change.evidence.as_str() {
        "" => format!("{} {}", change.name, change.now),
        evidence => format!("{} {}: {}", change.name, change.now, cut(&one_line(evidence), 500)),
    };
    cx.answer(&waited, |text| {
        if !waited.changes.is_empty() {
            text.line(fitted(&waited.changes.iter().map(line).collect::<Vec<_>>(), "\n", SUMMARY_CAP_BYTES));
        }
        text.line(format!("{next} · cursor {}", waited.cursor));
    })
}
