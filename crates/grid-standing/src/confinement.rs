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
            let agents = Vec::from_iter(
                agent.project.iter().flat_map(|project| project.agent_folders()).chain([agent.folder.clone()]),
            );
            let workspaces = Vec::from_iter(agents.iter().map(|folder| Workspace::of(folder)));
            // One that was made during the turn would not be hidden.
            for missing in workspaces.iter().filter(|own| !own.0.exists()) {
                let _ = missing.create();
            }
            let files = agents.iter().chain(&folders).flat_map(|folder| folder.read_dir()).flatten().flatten();
            let variables =
                files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b".env")).map(|file| file.path());
            let private = workspaces.into_iter().map(|own| own.0).chain(variables.filter(|path| path.is_file()));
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
