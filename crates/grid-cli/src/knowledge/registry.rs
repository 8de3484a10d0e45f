//! `grid skills status`, `install` and `update`

use std::path::Path;

use grid_context::{
    Catalog,
    registry::{self, Registry, Row, Status},
};
use grid_core::{Refusal, trigger::Phase};
use serde_json::json;

use super::{root, session};
use crate::{
    context::{Context, block_on},
    output::{BOLD, DIM, Done, PLAIN, Text},
};

#[derive(clap::Args)]
pub struct Source {
    /// A git URL or a folder [default: the bundled programs]
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
}

impl Source {
    fn fetch(&self) -> Result<Registry, Refusal> {
        match &self.registry {
            None => Registry::bundled(),
            // A bare repository has its files only once it is cloned.
            Some(folder) if Path::new(folder).is_dir() && !Path::new(folder).join("HEAD").exists() => {
                Registry::open(folder.as_ref(), None)
            }
            Some(url) => {
                let url = Path::new(url).canonicalize().map_or(url.clone(), |bare| bare.display().to_string());
                let scratch = tempfile::tempdir().map_err(|error| Refusal::file(&std::env::temp_dir(), error))?;
                let top = scratch.path().to_owned();
                block_on(grid_git::knowledge::clone_latest(&url, &top))?
                    .and_then(|()| Registry::open(&top, Some(scratch)))
            }
        }
    }
}

fn word(rows: &[Row], registry: &Registry, text: &mut Text) {
    let cells = |row: &Row| {
        let [own, offered] = [&row.installed, &row.available].map(|version| version.clone().unwrap_or_default());
        let (status, version) = match row.status {
            Status::Installed => ("installed", own),
            Status::Outdated => ("outdated", format!("{own} → {offered}")),
            Status::Available => ("available", offered),
            Status::Unknown => ("unknown", own),
        };
        [(BOLD, row.name.clone()), (PLAIN, status.into()), (PLAIN, version), (DIM, row.path.display().to_string())]
    };
    text.table(&Vec::from_iter(rows.iter().map(cells)));
    for row in rows.iter().filter(|row| row.needs_review) {
        text.labelled(
            "review",
            format!(
                "{}/user.md was written for the last version; read it, then grid skills status --reviewed",
                row.path.display()
            ),
        );
    }
    registry.problems.iter().for_each(|problem| _ = text.labelled("skipped", problem));
}

pub fn status(cx: &Context, source: &Source, is_reviewed: bool) -> Done {
    if is_reviewed {
        registry::mark_reviewed(&root())?;
    }
    let registry = source.fetch()?;
    let rows = registry.status(&Catalog::scan(&root()))?;
    cx.answer(&json!({ "skills": rows, "problems": registry.problems }), |text| word(&rows, &registry, text))
}

pub fn change(cx: &Context, source: &Source, names: &[String], installs: bool) -> Done {
    let (registry, catalog) = (source.fetch()?, Catalog::scan(&root()));
    let rows = registry.status(&catalog)?;
    let is_named =
        |row: &Row, name: &String| row.status != Status::Unknown && (row.name == *name || row.path == Path::new(name));
    if let Some(name) = names.iter().find(|name| !rows.iter().any(|row| is_named(row, name))) {
        return Err(Refusal::not_found(format!("the registry has no {name}"), "grid skills status"));
    }
    let names: Vec<_> =
        if installs { names.iter().flat_map(|name| registry.with_parents(name)).collect() } else { names.into() };
    let is_due = |row: &&Row| row.status == if installs { Status::Available } else { Status::Outdated };
    let due = rows.iter().filter(is_due).filter(|row| names.is_empty() || names.iter().any(|name| is_named(row, name)));
    let due: Vec<_> = due.map(|row| &row.path).collect();
    if !due.is_empty() {
        session::fire(Phase::Install, &format!("{due:?}"))?;
    }
    due.iter().try_for_each(|path| registry.install(&catalog.root, path))?;
    let changed: Vec<_> = registry.status(&catalog)?.into_iter().filter(|row| due.contains(&&row.path)).collect();
    cx.answer(&json!({ "skills": changed, "problems": registry.problems }), |text| {
        word(&changed, &registry, text);
        if changed.is_empty() {
            text.line("nothing to change");
        }
    })
}
