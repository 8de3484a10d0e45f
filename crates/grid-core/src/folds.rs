//! Making one project of several, and parting them again. Cards keep their slugs and files throughout.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Project, Refusal, Settings, Workspace, project_name, settings::Trait, text::name_some};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fold {
    pub id: u32,
    pub folder: PathBuf,
    pub into: String,
    /// The projects as they were.
    pub projects: Vec<Project>,
}

impl Workspace {
    fn projects_under(&self, folder: &Path) -> impl Iterator<Item = &Project> {
        self.projects.iter().filter(move |project| project.repos.iter().any(|repo| repo.path.starts_with(folder)))
    }

    /// Each folder that directly holds, or is, the repository of more than one project.
    pub fn shared_folders(&self) -> Vec<(PathBuf, Vec<String>)> {
        let mut folders = std::collections::BTreeMap::<&Path, Vec<String>>::new();
        for (project, repo) in
            self.projects.iter().flat_map(|project| project.repos.iter().map(move |repo| (project, repo)))
        {
            for folder in repo.path.ancestors().take(2) {
                let names = folders.entry(folder).or_default();
                names.extend((!names.contains(&project.name)).then(|| project.name.clone()));
            }
        }
        folders.into_iter().filter(|(_, names)| names.len() > 1).map(|(folder, names)| (folder.into(), names)).collect()
    }

    /// The names that a project's cards may have been filed under.
    pub fn names_of(&self, project: &str) -> Vec<String> {
        let folded = self.folds.iter().filter(|fold| fold.into == project).flat_map(|fold| &fold.projects);
        folded.map(|folded| folded.name.clone()).filter(|name| name != project).chain([project.into()]).collect()
    }

    /// The project that a name stands for now.
    pub fn folded_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.folds
            .iter()
            .find(|fold| fold.projects.iter().any(|project| project.name == name))
            .map_or(name, |fold| &fold.into)
    }

    /// The result is named after the project at the folder itself, or else after the folder.
    pub fn fold(&mut self, folder: &Path) -> Result<Fold, Refusal> {
        let projects: Vec<_> = self.projects_under(folder).cloned().collect();
        if projects.len() < 2 {
            return Err(Refusal::not_found(
                format!("{} does not hold several projects", folder.display()),
                "grid projects ls",
            ));
        }
        if let Some(earlier) = self.folds.iter().find(|fold| projects.iter().any(|project| project.name == fold.into)) {
            return Err(Refusal::decision(
                format!("{} is itself a fold", earlier.into),
                format!("grid projects unfold {} first", earlier.id),
            ));
        }
        let root = projects.iter().find(|project| project.repos.iter().any(|repo| repo.path == folder));
        let into = root.map_or_else(
            || project_name(&folder.file_name().unwrap_or_default().to_string_lossy()),
            |root| Ok(root.name.clone()),
        )?;
        if self.project(&into).is_ok_and(|other| !projects.contains(other)) {
            return Err(Refusal::decision(
                format!("another project is named {into}"),
                "fold another folder, or remove that project",
            ));
        }
        let mut one = Project { name: into.clone(), ..root.unwrap_or(&projects[0]).clone() };
        one.repos.extend(
            projects
                .iter()
                .flat_map(|project| &project.repos)
                .filter(|repo| !one.repos.contains(repo))
                .cloned()
                .collect::<Vec<_>>(),
        );
        self.projects.retain(|project| !projects.contains(project));
        self.projects.push(one);
        let fold = Fold {
            id: self.folds.iter().map(|fold| fold.id).max().unwrap_or(0) + 1,
            folder: folder.into(),
            into,
            projects,
        };
        self.folds.push(fold.clone());
        Ok(fold)
    }

    /// A fold takes one project's settings and rules, which must not quietly replace what guards another.
    pub fn must_keep_safeguards(&self, fold: &Fold) -> Result<(), Refusal> {
        let into = self.project(&fold.into)?;
        let in_force = |project: &Project| Settings::default().under(&self.settings).under(&project.settings);
        for project in &fold.projects {
            let (own, new) = (in_force(project), in_force(into));
            let differs = |key: &String| Settings::is(key, Trait::OwnersAlone) && own.get(key) != new.get(key);
            let rules = (project.rules() != into.rules()).then(|| "its rules".into());
            let lost = Vec::from_iter(Settings::keys().filter(differs).chain(rules));
            if !lost.is_empty() {
                let message = format!("folding would change these for {}: {}", project.name, name_some(&lost));
                return Err(Refusal::decision(message, "make them the same in each project, or pass --force"));
            }
        }
        Ok(())
    }

    /// Cards filed since the fold stay with its project, which keeps no repository unless it had its own before.
    pub fn unfold(&mut self, id: u32) -> Result<Fold, Refusal> {
        let position = self.folds.iter().position(|fold| fold.id == id);
        let fold = self
            .folds
            .remove(position.ok_or_else(|| Refusal::not_found(format!("there is no fold {id}"), "grid projects ls"))?);
        self.projects.retain(|project| project.name != fold.into);
        self.projects.extend(fold.projects.iter().cloned());
        Ok(fold)
    }
}
