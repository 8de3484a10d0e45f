//! `grid init`

use std::path::PathBuf;

use gridd::Places;

use super::places;
use crate::{context::Context, daemon, output::Done};

#[derive(clap::Args)]
pub struct Init {
    /// A folder in the repository [default: the current one]
    path: Option<PathBuf>,
    /// The project's name [default: the repository's folder]
    #[arg(long)]
    name: Option<String>,
    /// Add it to that project, beside the repositories that it already has
    #[arg(long, requires = "name")]
    join: bool,
    /// Also write docs/canonical, docs/working and prompts, where they are missing
    #[arg(long)]
    scaffold: bool,
}

pub fn init(cx: &Context, Init { path, name, join, scaffold }: Init) -> Done {
    let path = Places::real(&path.unwrap_or(".".into()))?;
    daemon::ensure_running(cx)?;
    let reply = cx.call(&grid_api::Init { path: path.clone(), name, join })?;
    let files = if scaffold { grid_context::docs::scaffold() } else { Vec::new() };
    let written = crate::guided::docs::write_missing(&grid_context::root_above(&path), files)?;
    let project = &reply.project;
    cx.answer(&reply, |text| {
        text.line(format!("project {} · {} · runtime {}", project.name, places(project), project.runtime));
        written.iter().for_each(|path| _ = text.labelled("wrote", path.to_string_lossy()));
        if let Some(fault) = grid_agents::Sandbox::fault().filter(|_| project.runtime != grid_core::Runtime::Manual) {
            text.labelled("note", format!("its agents can read whatever you can, as there is no sandbox: {fault}"));
        }
        if reply.could_configure {
            text.labelled(
                "tip",
                format!("it has no grid.toml; see what Grid proposes with grid project autoconfigure {}", project.name),
            );
        }
        text.labelled("next", "grid card new \"<title>\" --stage prepare");
    })
}
