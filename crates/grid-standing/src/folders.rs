//! Reading a project's folder, and an agent's within it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use grid_core::{
    Refusal,
    network::{
        checked_name,
        definition::{AgentFile, ProjectFile},
    },
    text::{clean, read_yaml},
};
use serde::de::DeserializeOwned;

pub const PROJECT_FILE: &str = "grid-project.yaml";
pub const AGENT_FILE: &str = "agent.yaml";

/// A file's text, kept so that a mistake can be given its line.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: PathBuf) -> Result<Self, Refusal> {
        let unread = |error| {
            Refusal::not_found(format!("cannot read {}: {error}", path.display()), "put a UTF-8 text file there")
        };
        Ok(Self { text: clean(&grid_system::read_text(&path).map_err(unread)?), path })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        read_yaml(&self.text).map_err(|flaw| self.at(flaw.line, &flaw.cause))
    }

    pub fn at(&self, line: usize, cause: &str) -> Refusal {
        Refusal::contract(format!("{}:{line}: {cause}", self.path.display()), "correct that line")
    }

    /// The first line that has `value`, at or after the field's own.
    fn line_of(&self, field: &str, value: &str) -> Option<usize> {
        let from_field =
            self.text.lines().zip(1..).skip_while(|(line, _)| !line.trim_start().starts_with(&format!("{field}:")));
        from_field
            .clone()
            .find(|(line, _)| line.contains(value))
            .or(from_field.clone().next())
            .map(|(_, number)| number)
    }

    fn mistake(&self, field: &str, value: &str, cause: &str) -> Refusal {
        self.at(self.line_of(field, value).unwrap_or(1), &format!("{field}: {cause}"))
    }
}

/// What a folder holds, in order, less what is hidden.
pub fn listed(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

#[derive(Clone, Debug, Default)]
pub struct Project {
    pub folder: PathBuf,
    pub file: ProjectFile,
    source: Source,
}

impl Project {
    /// The one that holds this folder.
    pub fn above(folder: &Path) -> Result<Option<Self>, Refusal> {
        let Some(folder) = folder.ancestors().find(|folder| folder.join(PROJECT_FILE).exists()) else {
            return Ok(None);
        };
        let source = Source::read(folder.join(PROJECT_FILE))?;
        Ok(Some(Self { file: source.parse::<Option<_>>()?.unwrap_or_default(), folder: folder.into(), source }))
    }

    pub fn name(&self) -> String {
        self.file.name.clone().unwrap_or_else(|| self.folder.file_name().unwrap_or_default().display().to_string())
    }

    pub(crate) fn place(&self, named: &Option<PathBuf>, usual: &str) -> PathBuf {
        self.folder.join(named.as_deref().unwrap_or(usual.as_ref())).components().collect()
    }

    pub fn agent_folders(&self) -> Vec<PathBuf> {
        listed(&self.place(&self.file.agents, "agents"))
            .into_iter()
            .filter(|folder| folder.join(AGENT_FILE).exists())
            .collect()
    }

    /// A member is named by its folder, or by its own name.
    pub fn team(&self, name: &str) -> Result<Vec<PathBuf>, Refusal> {
        let teams = self.file.teams.clone().unwrap_or_default();
        let members =
            teams.get(name).ok_or_else(|| Refusal::not_found(format!("there is no team {name}"), "grid agent list"))?;
        let folders = self.agent_folders();
        let find = |member: &String| {
            let by_name =
                || folders.iter().find(|folder| Definition::read(folder).is_ok_and(|agent| agent.name == *member));
            let found = folders.iter().find(|folder| folder.ends_with(member)).or_else(by_name);
            found.cloned().ok_or_else(|| self.source.mistake(name, member, &format!("there is no agent {member}")))
        };
        members.iter().map(find).collect()
    }
}

/// An agent's fields, with its project's defaults, before any variable is filled in.
#[derive(Clone, Debug)]
pub struct Definition {
    pub folder: PathBuf,
    pub name: String,
    pub file: AgentFile,
    pub project: Option<Project>,
    source: Source,
}

impl Definition {
    pub fn read(folder: &Path) -> Result<Self, Refusal> {
        let lacking = |_| {
            Refusal::not_found(
                format!("{} is not an agent's folder", folder.display()),
                format!("name one that has {AGENT_FILE}"),
            )
        };
        let folder = folder.join(AGENT_FILE).metadata().and_then(|_| folder.canonicalize()).map_err(lacking)?;
        let (source, project) = (Source::read(folder.join(AGENT_FILE))?, Project::above(&folder)?);
        let own = source.parse::<Option<AgentFile>>()?.unwrap_or_default();
        let name = own.name.clone().ok_or_else(|| source.at(1, "name: it is required"))?;
        let name = if name.contains("${") {
            name
        } else {
            checked_name(&name).map_err(|wrong| source.mistake("name", "", &wrong.to_string()))?
        };
        let defaults = project.as_ref().and_then(|project| project.file.defaults.clone());
        Ok(Self { file: own.or(defaults.unwrap_or_default()), folder, name, project, source })
    }

    /// In whichever file set the field.
    pub fn mistake(&self, field: &str, value: &str, cause: &str) -> Refusal {
        let shared = self
            .project
            .as_ref()
            .map(|project| &project.source)
            .filter(|_| self.source.line_of(field, value).is_none());
        shared.unwrap_or(&self.source).mistake(field, value, cause)
    }
}
