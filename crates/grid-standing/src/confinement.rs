//! An agent's sandbox. It reads its project, less every `.env` and every agent's workspace, and writes its own files.

use std::path::{Path, PathBuf};

use grid_agents::{Sandbox, Site};
use grid_core::{Runtime, place::Paths};

use crate::{Workspace, runner::Runner};

impl Runner {
    pub fn site(&self, scratch: &Path) -> Site {
        let agent = &self.agent;
        let sandbox = |grids: &Vec<PathBuf>| {
            let folders = Vec::from_iter(
                agent.project.iter().map(|project| project.folder.clone()).chain([agent.folder.clone()]),
            );
            let all =
                Vec::from_iter(agent.project.iter().flat_map(|project| project.agent_folders()).chain(folders.clone()));
            let private = all.iter().flat_map(|folder| [folder.join(".env"), Workspace::of(folder).0]);
            let Paths { read, write } = agent.file.sandbox.clone().unwrap_or_default();
            let placed = |path: PathBuf| if path.starts_with("~") { path } else { agent.folder.join(path) };
            let own = [agent.workspace.key(), agent.workspace.memory()];
            Sandbox {
                hidden: grids.iter().cloned().chain(private).collect(),
                read: read
                    .into_iter()
                    .map(placed)
                    .chain(folders)
                    .chain(agent.readable.clone())
                    .chain(agent.tools.folders())
                    .chain(own)
                    .collect(),
                write: write.into_iter().map(placed).chain([agent.workspace.files(), scratch.into()]).collect(),
                agent: Some(if agent.file.command.is_some() { Runtime::Command } else { Runtime::Claude }),
                ..Sandbox::default()
            }
        };
        Site { sandbox: self.hidden.as_ref().map(sandbox), ..Site::default() }
    }
}
