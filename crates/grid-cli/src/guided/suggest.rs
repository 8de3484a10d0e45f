//! `grid suggest`. Suggestions are worked out afresh each time, and only the ids that were settled are kept.

use std::path::{Path, PathBuf};

use grid_api::{FileCard, MoveCard, ShowBoard};
use grid_context::{Catalog, Finding, docs};
use grid_core::{CardType, Refusal, Slug, Stage, import::titled, text::clean};
use serde::Serialize;
use serde_json::json;

use super::id_of;
use crate::{
    card::answer_move,
    context::Context,
    knowledge::history,
    output::{BOLD, DIM, Done, PLAIN},
};

const MOST_TO_START: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// [default: this folder's]
    #[arg(long, value_name = "NAME", global = true)]
    project: Option<String>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// List cards to start and to file; bare grid suggest does the same
    #[command(alias = "list")]
    Ls,
    /// Start or file the card that a suggestion names
    Accept {
        /// Its id, from grid suggest
        id: String,
    },
    /// Stop offering a suggestion
    Dismiss {
        /// Its id, from grid suggest
        id: String,
    },
}

#[derive(Serialize)]
struct Suggestion {
    id: String,
    title: String,
    why: String,
    /// The card to start. With none, one is filed.
    card: Option<Slug>,
    #[serde(skip)]
    kind: CardType,
}

fn mark(cx: &Context, id: &str) -> PathBuf {
    cx.places.home.root.join("suggestions").join(id)
}

fn to_file(root: &Path) -> Result<Vec<(CardType, String, String)>, Refusal> {
    let questions = clean(&grid_system::read_text(&root.join(docs::QUESTIONS)).unwrap_or_default());
    let questions =
        questions.lines().filter_map(|line| line.strip_prefix("- ")).filter(|line| line.trim_end().ends_with('?'));
    let mut found: Vec<_> = questions
        .map(|line| (CardType::Research, line.trim().into(), format!("it is open in {}", docs::QUESTIONS)))
        .collect();
    let faults = docs::audit(root, &history(root)?)
        .into_iter()
        .chain(Catalog::scan(root).lint())
        .filter(|finding| finding.is_error);
    let mend = |Finding { path, message, .. }| {
        (CardType::Chore, format!("Mend {}", path.strip_prefix(root).unwrap_or(&path).display()), message)
    };
    found.extend(faults.map(mend));
    let is_unchecked = grid_git::config(root).is_ok_and(|config| config.checks.is_empty());
    found.extend(
        is_unchecked
            .then(|| (CardType::Chore, "Add checks to grid.toml".into(), "nothing is run before work lands".into())),
    );
    Ok(found)
}

fn suggestions(cx: &Context, project: &str) -> Result<Vec<Suggestion>, Refusal> {
    let id = |about: &str| id_of("SUG", &format!("{project} {about}"));
    let inbox = ShowBoard {
        project: Some(project.into()),
        stage: Some(Stage::Inbox),
        limit: Some(200),
        ..ShowBoard::default()
    };
    let mut free: Vec<_> = cx.read(&inbox)?.reply.columns.into_iter().flat_map(|column| column.cards).collect();
    free.retain(|card| {
        card.waiting_on.is_empty() && card.parent.is_none() && !mark(cx, &id(&card.slug.to_string())).exists()
    });
    free.sort_by_key(|card| (card.kind != CardType::Bug, card.blocked_by.is_empty(), card.number));
    let start = |card: grid_api::CardView| Suggestion {
        id: id(&card.slug.to_string()),
        title: format!("Start {} {}", card.slug, card.title),
        why: if card.blocked_by.is_empty() {
            format!("a {} that waits on nothing", card.kind)
        } else {
            "its blockers have closed".into()
        },
        kind: card.kind,
        card: Some(card.slug),
    };
    let mut all: Vec<_> = free.into_iter().take(MOST_TO_START).map(start).collect();
    for repo in &cx.projects()?.get().project(project)?.repos {
        let file = |(kind, title, why)| Suggestion { id: id(&format!("{title} {why}")), title, why, card: None, kind };
        all.extend(to_file(&repo.path)?.into_iter().map(file).filter(|one| !mark(cx, &one.id).exists()));
    }
    Ok(all)
}

impl Args {
    pub fn run(self, cx: &Context) -> Done {
        let project = cx.project(self.project)?;
        let all = suggestions(cx, &project)?;
        let Some(Verb::Accept { id } | Verb::Dismiss { id }) = &self.verb else {
            return cx.answer(&json!({ "suggestions": all }), |text| {
                text.table(&Vec::from_iter(
                    all.iter().map(|one| [(BOLD, &one.id), (PLAIN, &one.title), (DIM, &one.why)]),
                ));
                text.line(if all.is_empty() { "nothing to suggest" } else { "grid suggest accept|dismiss <id>" });
            });
        };
        let chosen = all.iter().find(|one| one.id.eq_ignore_ascii_case(id));
        let chosen = chosen.ok_or_else(|| Refusal::not_found(format!("{id} is not suggested now"), "grid suggest"))?;
        let settle = || grid_system::write_shared(&mark(cx, &chosen.id), &chosen.title);
        match (&self.verb, &chosen.card) {
            (Some(Verb::Dismiss { .. }), _) => {
                settle().and_then(|()| cx.answer(chosen, |text| _ = text.line(format!("{} dismissed", chosen.id))))
            }
            (_, Some(card)) => answer_move(
                cx,
                &cx.call(&MoveCard { card: card.into(), stage: Stage::Prepare, overrides: Vec::new() })?,
                "moved to",
            ),
            (_, None) => {
                let (title, body) = titled(&chosen.title, &format!("Suggested because {}.", chosen.why));
                let filed = cx.call(&FileCard {
                    title,
                    body,
                    project: Some(project),
                    kind: Some(chosen.kind),
                    ..FileCard::default()
                })?;
                settle().and_then(|()| answer_move(cx, &filed, "filed in"))
            }
        }
    }
}
