//! `grid verify …`

mod outside;

use grid_api::{ListRows, ReportRow, RowList, RunRow, VerifyAgain};
use grid_core::{
    CardRef, Refusal,
    verification::{Row, RowKind, RowStatus},
};

use crate::{
    card::{OneCard, answer_move},
    context::Context,
    output::{BOLD, Done, PLAIN},
    which::Which,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List a card's unit, browser and by-hand rows
    #[command(alias = "list")]
    Ls {
        #[command(flatten)]
        which: Which,
    },
    /// Record what you tried, and how it went
    Report {
        /// A short name for the row
        id: String,
        /// pass, fail, skipped, or todo for the owner to tick
        result: RowStatus,
        /// What you did, and what you saw
        #[arg(required = true)]
        evidence: Vec<String>,
        /// browser or by-hand [default: by-hand]
        #[arg(long)]
        kind: Option<RowKind>,
        /// The card, if this is not its session or worktree
        #[arg(long, value_name = "REF")]
        card: Option<CardRef>,
    },
    /// Run one of the project's checks on the card's branch
    Run {
        /// The row's id, from grid verify ls
        id: String,
        /// The card, if this is not its session or worktree
        #[arg(long, value_name = "REF")]
        card: Option<CardRef>,
    },
    /// Pass a by-hand row yourself
    Tick {
        #[command(flatten)]
        which: OneCard,
        /// The row's id, from grid verify ls
        id: String,
    },
    /// Ask the verifier to run every row again
    Rerun(OneCard),
    #[command(flatten)]
    Outside(outside::Verb),
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let (list, only) = match self {
            Verb::Rerun(OneCard { card }) => {
                return answer_move(cx, &cx.call(&VerifyAgain { card })?, "is being verified again in");
            }
            Verb::Outside(verb) => return verb.run(cx),
            Verb::Ls { which } => (cx.call(&ListRows { card: cx.card(which.typed())? })?, None),
            Verb::Report { id, result: status, evidence, kind, card } => (
                cx.call(&ReportRow {
                    card: cx.card(card)?,
                    id: id.clone(),
                    status,
                    evidence: evidence.join(" "),
                    kind,
                })?,
                Some(id),
            ),
            Verb::Tick { which: OneCard { card }, id } => {
                let list = cx.call(&ListRows { card: card.clone() })?;
                if list.rows.iter().all(|row| row.id != id.trim()) {
                    let fix = format!("grid verify ls {}", list.card);
                    return Err(Refusal::not_found(format!("{} has no row {id}", list.card), fix));
                }
                let tick = ReportRow {
                    card,
                    id: id.clone(),
                    status: RowStatus::Pass,
                    evidence: "ticked by hand".into(),
                    kind: None,
                };
                (cx.call(&tick)?, Some(id))
            }
            Verb::Run { id, card } => {
                let list = cx.call(&RunRow { card: cx.card(card)?, id: id.clone() })?;
                if let Some(red) = list.rows.iter().find(|row| row.id == id && row.status == RowStatus::Fail) {
                    return Err(Refusal::contract(
                        format!("{id} failed: {}", red.evidence),
                        "the row stays red, and the owner decides what follows",
                    ));
                }
                (list, Some(id))
            }
        };
        answer(cx, &list, only.as_deref())
    }
}

fn answer(cx: &Context, list: &RowList, only: Option<&str>) -> Done {
    let line = |row: &Row| {
        let kind = row.kind.as_str().replace('-', " ").to_uppercase();
        [
            (PLAIN, kind),
            (BOLD, row.id.clone()),
            (PLAIN, row.status.to_string()),
            (PLAIN, row.evidence.replace('\n', "\n    ")),
        ]
    };
    cx.answer(list, |text| {
        text.table(
            &list.rows.iter().filter(|row| only.is_none_or(|id| id.trim() == row.id)).map(line).collect::<Vec<_>>(),
        );
        if list.rows.is_empty() {
            text.line(format!("{} has no rows", list.card));
        }
    })
}
