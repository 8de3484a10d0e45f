//! `grid review check`, `summary` and `handoff`

use grid_api::{ListChanges, ShowExecution, ShowNext, ShowReview, TryMove};
use grid_core::{CardRef, Refusal, Stage, text::counted};
use serde_json::json;

use super::workflow::word_trial;
use crate::{
    card::diff::describe,
    context::Context,
    output::{Done, Text},
    which::Which,
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Say whether an approval would go through now
    Check(Which),
    /// Show what needs your eyes, and which files change
    Summary(Which),
    /// Print what the next person or agent needs, as Markdown
    Handoff(Which),
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Check(which) => {
                let card = which.page(cx)?.summary.card;
                if card.stage != Stage::Review {
                    let fix = format!("grid workflow next --card {}", card.slug);
                    return Err(Refusal::contract(
                        format!("{} is in {}, and not in review", card.slug, card.stage),
                        fix,
                    ));
                }
                let tried = cx.call(&TryMove { card: (&card.slug).into() })?;
                cx.output.conclude(&tried, |text| word_trial(&tried, text), tried.refusal.clone())
            }
            Verb::Summary(which) => {
                let card = which.card(cx)?;
                let (page, changes) = (
                    cx.call(&ShowReview { card: card.clone() })?,
                    cx.call(&ListChanges { card, ..ListChanges::default() })?,
                );
                cx.answer(&json!({ "review": page, "changes": changes }), |text: &mut Text| {
                    crate::review::show::word(&page, text);
                    text.line(format!(
                        "\n{} · +{} -{}",
                        counted(changes.total, "file"),
                        changes.added,
                        changes.removed
                    ));
                    changes.files.iter().for_each(|file| _ = text.line(describe(&changes, file)));
                })
            }
            Verb::Handoff(which) => {
                let markdown = handoff(cx, &which.card(cx)?)?;
                cx.answer(&json!({ "markdown": markdown }), |text| _ = text.line(markdown.trim_end()))
            }
        }
    }
}

pub fn handoff(cx: &Context, card: &CardRef) -> Result<String, Refusal> {
    let (page, plan) =
        (cx.call(&ShowReview { card: card.clone() })?, cx.call(&ShowExecution { card: card.clone(), full: false })?);
    let (view, rows) = (&page.summary.card, page.rows);
    let open = rows.needs_your_eyes.iter().map(ToString::to_string).chain(rows.notes);
    let parts = [
        ("Brief", plan.brief.unwrap_or_default()),
        ("What was done", rows.what_was_done),
        ("Assumptions", rows.assumptions),
        ("Needs your eyes", Vec::from_iter(open).join("\n")),
        ("How to test", rows.how_to_test),
        ("Branch", view.branch.clone().unwrap_or_default()),
        ("Next", cx.call(&ShowNext { card: card.clone() })?.next.reason),
    ];
    let parts = parts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(heading, text)| format!("\n## {heading}\n\n{text}\n"));
    Ok(format!("# Handoff: {} {}\n\nIt is in {}.\n{}", view.slug, view.title, view.stage, String::from_iter(parts)))
}
