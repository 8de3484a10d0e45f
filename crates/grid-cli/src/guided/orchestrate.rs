//! `grid orchestrate …`. A proposal is a file to read and edit, and nothing reaches the board until it is accepted.

use std::path::{Path, PathBuf};

use grid_api::{ImportCards, ShowCard};
use grid_context::{Adapters, Kind, Pack, Wanted};
use grid_core::{
    CardType, Refusal, Stage,
    guard::WORKING,
    import::{Imported, titled},
    recipe::is_id,
    text::{clean, counted},
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::id_of;
use crate::{
    context::{Context, read_named},
    knowledge::{history, root},
    output::{BOLD, Done, PLAIN},
};

const BUDGET: usize = 60_000;
const MOST_AREAS: usize = 6;
/// Each kind of work builds on those before it. Any other comes with the code.
const ORDER: [&str; 4] = ["database_adapter", "code_adapter", "frontend_adapter", "docs_adapter"];

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show which parts of the repository a piece of work would touch
    Scope(Scope),
    /// Write a proposal that splits it into subcards
    Plan(Scope),
    /// File a proposal as a masterplan, in Inbox
    Accept {
        /// Such as OP-1A2B3C4D
        #[arg(long, value_name = "ID")]
        plan: String,
    },
}

#[derive(clap::Args)]
pub struct Scope {
    /// The work, in a sentence or more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scope: String,
}

#[derive(Serialize)]
struct Area {
    folder: String,
    adapter: Option<String>,
    files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Proposal {
    scope: String,
    subcards: Vec<Subcard>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Subcard {
    id: String,
    title: String,
    #[serde(default)]
    body: String,
    adapter: Option<String>,
    /// The ids of earlier subcards.
    #[serde(default)]
    needs: Vec<String>,
}

fn path_of(root: &Path, id: &str) -> PathBuf {
    root.join(format!("{WORKING}proposals/{id}.json"))
}

fn areas(root: &Path, scope: &str) -> Result<Vec<Area>, Refusal> {
    if scope.trim().is_empty() {
        return Err(Refusal::usage("the scope is empty", "say what the work is"));
    }
    let (adapters, mut folders) = (Adapters::of(root)?, IndexMap::<_, Vec<_>>::new());
    let pack =
        Pack::build(root, Wanted { text: scope, budget: BUDGET, adapter: None, memory: &[], history: &history(root)? });
    for item in pack.items.into_iter().filter(|item| item.kind != Kind::Skill && !item.name.starts_with(WORKING)) {
        let folder: PathBuf = Path::new(&item.name).with_file_name("").iter().take(2).collect();
        folders.entry(folder.display().to_string()).or_default().push(item.name);
    }
    let area = |(folder, files): (String, Vec<String>)| {
        let favouring = ORDER.iter().find(|id| adapters.named(id).is_ok_and(|adapter| adapter.favours(&files[0])));
        Area {
            folder: if folder.is_empty() { ".".into() } else { folder },
            adapter: favouring.map(|id| (*id).into()),
            files,
        }
    };
    let mut areas: Vec<_> = folders.into_iter().take(MOST_AREAS).map(area).collect();
    areas.sort_by_key(|area| ORDER.iter().position(|id| area.adapter.as_deref() == Some(id)).unwrap_or(1));
    Ok(areas)
}

fn proposed(scope: String, areas: Vec<Area>) -> Proposal {
    let body = |area: &Area| {
        format!("The part of this that is in `{}`. Start from:\n\n- {}\n", area.folder, area.files.join("\n- "))
    };
    let mut parts: Vec<_> = areas.iter().map(|area| (area.folder.as_str(), body(area), area.adapter.clone())).collect();
    parts.extend(parts.is_empty().then(|| ("Build", "Nothing in the repository matches it yet.\n".into(), None)));
    parts.push(("Test", "Test the parts together.\n".into(), None));
    let subcard = |((name, body, adapter), number): ((&str, _, _), usize)| Subcard {
        id: number.to_string(),
        title: format!("{name}: {scope}"),
        body,
        adapter,
        needs: Vec::from_iter((number > 1).then(|| (number - 1).to_string())),
    };
    Proposal { subcards: parts.into_iter().zip(1..).map(subcard).collect(), scope }
}

fn accept(cx: &Context, root: &Path, id: &str) -> Done {
    let path = path_of(root, id);
    if !is_id(id) || !path.exists() {
        return Err(Refusal::not_found(format!("there is no proposal {id}"), "grid orchestrate plan --scope <text>"));
    }
    let wrong =
        |cause: String| Refusal::contract(format!("{}: {cause}", path.display()), "correct that, and accept it again");
    let Proposal { scope, subcards } =
        serde_json::from_str(&clean(&read_named(&path)?)).map_err(|error| wrong(error.to_string()))?;
    let (origin, (title, body)) = (|part: &str| format!("orchestrate:{id}/{part}"), titled(&scope, ""));
    let top = Imported {
        origin: origin(""),
        title,
        body,
        kind: CardType::Masterplan,
        stage: Stage::Inbox,
        adapter: None,
        parent: None,
        blocked_by: Vec::new(),
    };
    let mut cards = vec![top.clone()];
    for Subcard { id, title, body, adapter, needs } in subcards {
        let is_earlier = |id: &String| cards.iter().any(|card| card.origin == origin(id));
        if is_earlier(&id) || !needs.iter().all(is_earlier) {
            return Err(wrong(format!("subcard {id} must have an id of its own, and need only earlier ones")));
        }
        let ((title, body), blocked_by) = (titled(&title, &body), needs.iter().map(|need| origin(need)).collect());
        cards.push(Imported {
            origin: origin(&id),
            title,
            body,
            kind: CardType::Feature,
            adapter,
            parent: Some(origin("")),
            blocked_by,
            ..top.clone()
        });
    }
    let arrivals = cx.call(&ImportCards { project: cx.project(None)?, cards, dry_run: false })?.arrivals;
    arrivals.iter().find_map(|arrival| arrival.problem.clone()).map_or(Ok(()), |problem| Err(wrong(problem)))?;
    let page = cx.call(&ShowCard { card: arrivals[0].card.as_ref().map(Into::into).unwrap_or_default() })?;
    cx.answer(&page, |text| {
        let slug = &page.summary.card.slug;
        text.line(format!("{slug} is the masterplan, with {}", counted(page.subcards.len(), "subcard")));
        text.labelled("next", format!("grid workflow next --card {slug}"));
    })
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let root = &root();
        match self {
            Verb::Scope(Scope { scope }) => {
                let areas = areas(root, &scope)?;
                cx.answer(&json!({ "areas": areas }), |text| {
                    let row = |area: &Area| {
                        [
                            (BOLD, area.folder.clone()),
                            (PLAIN, area.adapter.clone().unwrap_or_default()),
                            (PLAIN, grid_core::text::name_some(&area.files)),
                        ]
                    };
                    text.table(&Vec::from_iter(areas.iter().map(row))).line(counted(areas.len(), "area"));
                })
            }
            Verb::Plan(Scope { scope }) => {
                let proposal = proposed(scope.clone(), areas(root, &scope)?);
                let id = id_of("OP", &json!(proposal).to_string());
                let path = path_of(root, &id);
                // One that is there may have been edited.
                if !path.exists() {
                    grid_system::write_shared(&path, format!("{:#}\n", json!(proposal)))?;
                }
                cx.answer(&json!({ "id": id, "path": path, "proposal": proposal }), |text| {
                    text.table(&Vec::from_iter(
                        proposal.subcards.iter().map(|one| [(BOLD, &one.id), (PLAIN, &one.title)]),
                    ));
                    text.labelled("file", path.to_string_lossy())
                        .labelled("next", format!("edit it, then grid orchestrate accept --plan {id}"));
                })
            }
            Verb::Accept { plan } => accept(cx, root, &plan.to_uppercase()),
        }
    }
}
