//! `workspace.toml`: the projects and settings. It is a file, so that they outlive the database.

use std::{
    io::ErrorKind,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use grid_core::{Project, Refusal, Settings, Workspace, config::from_toml};
use grid_system::locked;

use crate::{
    Layout,
    schema::{Header, refuse_newer},
};

const NOTICE: &str =
    "# Grid writes this file, and keeps no comments. Use `grid settings`, or `grid restart` after an edit.";
const VERSION: u32 = 1;

pub struct Projects {
    layout: Layout,
    defaults: Settings,
    current: Mutex<Arc<Workspace>>,
}

impl Projects {
    /// `defaults` are the settings in force where nobody has chosen any.
    pub fn load(layout: &Layout, defaults: Settings) -> Result<Self, Refusal> {
        Ok(Self { current: Mutex::new(Arc::new(read(layout)?)), layout: layout.clone(), defaults })
    }

    pub fn get(&self) -> Arc<Workspace> {
        locked(&self.current).clone()
    }

    pub fn settings(&self, project: Option<&Project>) -> Settings {
        self.get().settings_for(&self.defaults, project)
    }

    /// The folders that settings name for worktrees.
    pub fn worktree_folders(&self) -> Vec<PathBuf> {
        let folders = self
            .get()
            .projects
            .iter()
            .map(|project| self.settings(Some(project)).worktrees_folder.0)
            .collect::<Vec<_>>();
        folders.into_iter().filter(|folder| !folder.is_empty()).map(Into::into).collect()
    }

    /// Changes the file as it stands now, so that a hand edit of its values is kept.
    pub fn change<T>(&self, change: impl FnOnce(&mut Workspace) -> Result<T, Refusal>) -> Result<T, Refusal> {
        let mut current = locked(&self.current);
        let before = read(&self.layout)?;
        let mut workspace = before.clone();
        let answer = change(&mut workspace)?;
        if workspace != before {
            let path = self.layout.projects();
            let body = toml::to_string(&workspace).map_err(|error| Refusal::file(&path, error))?;
            grid_system::write_durably(&path, format!("{NOTICE}\nversion = {VERSION}\n\n{body}"))?;
        }
        *current = Arc::new(workspace);
        Ok(answer)
    }
}

/// A folder of cards counts as a project even if the file does not list it.
fn read(layout: &Layout) -> Result<Workspace, Refusal> {
    let path = layout.projects();
    let mut workspace = match grid_system::read_text(&path) {
        Ok(text) => {
            refuse_newer(&path, from_toml::<Header>(&text, &path)?.version, VERSION)?;
            from_toml(&text, &path)?
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Workspace::default(),
        Err(error) => return Err(Refusal::file(&path, error)),
    };
    for folder in layout.project_folders() {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if grid_core::project_name(&name).is_ok_and(|safe| safe == name) {
            workspace.ensure(&name)?;
        }
    }
    Ok(workspace)
}
