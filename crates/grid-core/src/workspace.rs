//! The projects on a board, and how a new card finds its own.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DeliveryMode, Detail, Fold, Overrides, Refusal, Settings, permission::Rule, project_name, search};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    #[serde(default)]
    pub settings: Overrides,
    #[serde(default)]
    pub projects: Vec<Project>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Fold>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runners: Vec<crate::place::Runner>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    /// A project with none holds cards that no agent works on.
    #[serde(default)]
    pub repos: Vec<Repo>,
    #[serde(default)]
    pub settings: Overrides,
    /// None until they differ from the built-in ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<Rule>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Repo {
    pub path: PathBuf,
    /// The branch that work starts from and lands on, unless `grid.toml` names another.
    pub base: String,
    /// How its work lands, if not as the project's does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<DeliveryMode>,
    /// Read from git when a rule asks, and never stored.
    #[serde(skip)]
    pub remote: Option<String>,
    /// Whether `base` is a card's own, which `grid.toml` does not replace.
    #[serde(skip)]
    pub is_base_fixed: bool,
}

impl Repo {
    pub fn at(path: &Path, base: &str) -> Self {
        Self { path: path.into(), base: base.into(), delivery: None, remote: None, is_base_fixed: false }
    }
}

impl Project {
    pub fn named(typed: &str) -> Result<Self, Refusal> {
        Ok(Self { name: project_name(typed)?, repos: Vec::new(), settings: Overrides::default(), rules: None })
    }

    pub fn rules(&self) -> Vec<Rule> {
        self.rules.clone().unwrap_or_else(Rule::built_in)
    }

    /// The repository at a path, or with none named the only one.
    pub fn repo_mut(&mut self, path: Option<&Path>) -> Result<&mut Repo, Refusal> {
        let mut named = self.repos.iter_mut().filter(|repo| path.is_none_or(|path| repo.path == path));
        match (named.next(), named.next()) {
            (Some(repo), None) => Ok(repo),
            (None, _) => Err(Refusal::not_found(format!("{} has no such repository", self.name), "grid projects ls")),
            _ => {
                Err(Refusal::decision(format!("{} has several repositories", self.name), "name one with --repo <path>"))
            }
        }
    }

    pub fn add_rule(&mut self, rule: Rule) -> Result<(), Refusal> {
        if rule.pattern.trim().is_empty() || rule.tool.trim().is_empty() {
            return Err(Refusal::usage("the rule is empty", "give a command, or its start and *"));
        }
        let rules = self.rules.get_or_insert_with(Rule::built_in);
        rules.extend((!rules.contains(&rule)).then_some(rule));
        Ok(())
    }

    /// `number` counts from 1.
    pub fn remove_rule(&mut self, number: usize) -> Result<(), Refusal> {
        let rules = self.rules.get_or_insert_with(Rule::built_in);
        let position = number.checked_sub(1).filter(|position| *position < rules.len());
        position.map(|position| drop(rules.remove(position))).ok_or_else(|| {
            Refusal::not_found(
                format!("{} has no rule {number}", self.name),
                format!("grid project rules {}", self.name),
            )
        })
    }
}

impl Workspace {
    pub fn project(&self, typed: &str) -> Result<&Project, Refusal> {
        Ok(&self.projects[self.position(typed)?])
    }

    pub fn project_mut(&mut self, typed: &str) -> Result<&mut Project, Refusal> {
        let position = self.position(typed)?;
        Ok(&mut self.projects[position])
    }

    fn position(&self, typed: &str) -> Result<usize, Refusal> {
        let typed = project_name(typed)?;
        let name = self.folded_name(&typed);
        self.projects.iter().position(|project| project.name == name).ok_or_else(|| {
            Refusal::not_found(
                format!("there is no project named {name}"),
                "see `grid projects ls`, run `grid init` in its repository, or file with --new-project",
            )
        })
    }

    /// The project of that name, added without a repository if it is new.
    pub fn ensure(&mut self, typed: &str) -> Result<&mut Project, Refusal> {
        if self.position(typed).is_err() {
            self.projects.push(Project::named(typed)?);
        }
        self.project_mut(typed)
    }

    /// Makes a repository a project. Repeating it changes nothing. With `joins`, the project may have others.
    pub fn adopt(&mut self, repo: Repo, name: Option<&str>, joins: bool) -> Result<&Project, Refusal> {
        let asked = name.map(project_name).transpose()?;
        if let Some(position) = self.projects.iter().position(|p| p.repos.iter().any(|r| r.path == repo.path)) {
            let project = &self.projects[position];
            return match asked {
                Some(name) if name != project.name => Err(Refusal::decision(
                    format!("{} is already the project {}", repo.path.display(), project.name),
                    "run `grid init` without --name to keep using it",
                )),
                _ => Ok(project),
            };
        }
        let folder = repo.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let project = self.ensure(asked.as_deref().unwrap_or(&folder))?;
        if let Some(other) = project.repos.first().filter(|_| !joins) {
            return Err(Refusal::decision(
                format!("the project {} already stands for {}", project.name, other.path.display()),
                "choose another name with `grid init --name <name>`, or add --join to make them one project",
            ));
        }
        project.repos.push(repo);
        Ok(project)
    }

    pub fn settings_for(&self, defaults: &Settings, project: Option<&Project>) -> Settings {
        let settings = defaults.clone().under(&self.settings);
        project.into_iter().fold(settings, |settings, project| settings.under(&project.settings))
    }

    /// The project whose repository most closely holds `folder`.
    pub fn project_at(&self, folder: &Path) -> Option<&Project> {
        let repos = self.projects.iter().flat_map(|project| project.repos.iter().map(move |repo| (project, repo)));
        let holding = repos.filter(|(_, repo)| folder.starts_with(&repo.path));
        holding.max_by_key(|(_, repo)| repo.path.as_os_str().len()).map(|(project, _)| project)
    }

    /// The only project, or else the one that the title names, or else the one that the body names.
    pub fn guess(&self, title: &str, body: &str) -> Result<&Project, Refusal> {
        if let [only] = self.projects.as_slice() {
            return Ok(only);
        }
        for text in [title, body] {
            let words = search::words(text);
            let mut named: Vec<_> = self.projects.iter().filter(|p| words.contains(&search::words(&p.name))).collect();
            // "shop-api" names that project, and not also "shop".
            let all: Vec<_> = named.iter().map(|project| search::words(&project.name)).collect();
            named.retain(|project| {
                let own = search::words(&project.name);
                !all.iter().any(|other| *other != own && other.contains(&own))
            });
            match named.as_slice() {
                [] => {}
                [project] => return Ok(project),
                several => {
                    let candidates: Vec<_> = several.iter().map(|project| project.name.clone()).collect();
                    let message = format!("the text names several projects: {}", candidates.join(", "));
                    let refusal = Refusal::decision(message, "choose one with --project <name>");
                    return Err(refusal.with(Detail::Candidates { candidates }));
                }
            }
        }
        Err(Refusal::not_found(
            "neither this folder nor the card's text names a project",
            "pass --project <name> (see `grid projects ls`), or run `grid init` in a repository",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    #[test]
    fn the_project_is_guessed_from_whole_words() {
        let projects = ["shop", "shop-api", "blog"].map(|name| Project::named(name).unwrap()).to_vec();
        let workspace = Workspace { projects, ..Workspace::default() };
        let guess = |title, body| workspace.guess(title, body).map(|p| p.name.as_str()).map_err(|refusal| refusal.code);
        assert_eq!(guess("Blog: fix the feed", "like the shop"), Ok("blog"));
        assert_eq!(guess("Page the shop-api", ""), Ok("shop-api"));
        assert_eq!(guess("Fix the feed", "in the blog."), Ok("blog"));
        assert_eq!(guess("Go shopping", ""), Err(Code::NotFound));
        assert_eq!(guess("Link the blog to the shop", ""), Err(Code::NeedsYourDecision));
    }
}
