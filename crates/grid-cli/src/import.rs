//! `grid import`

use std::{io::IsTerminal, path::PathBuf};

use grid_api::ImportCards;
use grid_core::{
    import::Imported,
    text::{FILE_CAP_BYTES, counted, cut},
};
use grid_import::{Board, Problem, Source};
use serde::Serialize;

use crate::{
    context::Context,
    daemon,
    output::{Done, Text},
};

/// One commit holds up every other write, so it is kept short.
const CARDS_PER_REQUEST: usize = 250;
const BYTES_PER_REQUEST: usize = 2 << 20;
/// Leaves a card's file room for its front matter.
const BODY_CAP_BYTES: usize = FILE_CAP_BYTES - (64 << 10);

#[derive(clap::Args)]
pub struct Args {
    /// backlog, beads, grain, github or csv
    source: Source,
    /// The repository, the tool's folder or its export
    path: PathBuf,
    /// It is added if it is new [default: this folder's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only say what would arrive
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Report {
    project: String,
    dry_run: bool,
    added: usize,
    already_there: usize,
    not_work: usize,
    problems: Vec<Problem>,
}

pub fn run(cx: &Context, Args { source, path, project, dry_run }: Args) -> Done {
    let (project, path) = (cx.project(project)?, gridd::Places::real(&path)?);
    let Board { cards, problems, passed_over } = grid_import::read(source, &path)?;
    daemon::ensure_running(cx)?;
    let mut report = Report { project, dry_run, added: 0, already_there: 0, not_work: passed_over, problems };
    let (total, mut rest) = (cards.len(), cards.into_iter().peekable());
    while rest.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some((mut card, place)) =
            rest.next_if(|_| batch.len() < CARDS_PER_REQUEST && bytes < BYTES_PER_REQUEST)
        {
            if card.body.len() > BODY_CAP_BYTES {
                card.body = cut(&card.body, BODY_CAP_BYTES);
                report
                    .problems
                    .push(Problem { message: "its text is cut at a card's limit of 4 MiB".into(), ..place.clone() });
            }
            bytes += card.body.len();
            batch.push((card, place));
        }
        let (cards, places): (Vec<Imported>, Vec<_>) = batch.into_iter().unzip();
        for (arrival, place) in
            cx.call(&ImportCards { project: report.project.clone(), cards, dry_run })?.arrivals.into_iter().zip(places)
        {
            report.added += usize::from(arrival.is_new);
            report.already_there += usize::from(!arrival.is_new && arrival.card.is_some());
            report.problems.extend(arrival.problem.map(|message| Problem { message, ..place }));
        }
        show_progress(total - rest.len(), total);
    }
    cx.answer(&report, |text: &mut Text| {
        for Problem { path, line, message } in &report.problems {
            text.labelled("problem", format!("{}:{line}: {message}", path.display()));
        }
        let Report { project, added, already_there, not_work, .. } = &report;
        let (added, verb) = (counted(*added, "card"), if dry_run { "would be added to" } else { "added to" });
        text.line(format!("{added} {verb} {project} · {already_there} already there · {not_work} not work"));
    })
}

/// A terminal's line is rewritten. A log gets one now and then.
fn show_progress(done: usize, total: usize) {
    match std::io::stderr().is_terminal() {
        true => eprint!("\r{done} of {total}{}", if done == total { "\n" } else { "" }),
        false if done < total && done.is_multiple_of(10 * CARDS_PER_REQUEST) => eprintln!("{done} of {total}"),
        false => {}
    }
}
