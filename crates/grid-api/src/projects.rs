//! Requests about projects and settings, and their replies.

use std::path::PathBuf;

use grid_core::{
    DeliveryMode, Fold, Repo, Runtime, Slug,
    memory::{Entry, Tab},
    permission::Rule,
};

use crate::wire;

wire! { requests:
    /// Makes the git repository that holds `path` a project. Repeating it changes nothing.
    pub struct Init {
        /// Absolute.
        pub path: PathBuf,
        pub name: Option<String>,
        /// Add it to the named project, beside the repositories that that already has.
        #[serde(default)]
        pub join: bool,
    }

    /// The board's projects.
    pub struct ListProjects {}

    /// The value in force of one setting, or of all.
    pub struct GetSettings {
        pub key: Option<String>,
        pub project: Option<String>,
    }

    /// Sets a setting for the workspace or for one project. With no value, it inherits again.
    pub struct SetSetting {
        pub key: String,
        pub value: Option<String>,
        pub project: Option<String>,
    }

    /// Makes one project of those whose repositories are in a folder.
    pub struct FoldProjects {
        pub folder: PathBuf,
        #[serde(default)]
        pub dry_run: bool,
        /// Even with agents at work.
        #[serde(default)]
        pub force: bool,
        /// Even with cards that have worktrees, which are removed. Their branches stay.
        #[serde(default)]
        pub strand_branches: bool,
    }

    /// Reverses a fold.
    pub struct UnfoldProjects {
        pub id: u32,
        #[serde(default)]
        pub strand_branches: bool,
    }

    /// Takes a project with no open cards off the board. Its repositories are not touched.
    pub struct RemoveProject {
        pub project: String,
    }

    /// Follows one of a project's repositories to a new place, or gives it a delivery mode of its own.
    pub struct ChangeRepo {
        pub project: String,
        /// The project's only one unless given.
        pub repo: Option<PathBuf>,
        pub moved_to: Option<PathBuf>,
        pub delivery: Option<DeliveryMode>,
        /// With no `delivery`, its work lands as the project's does again.
        #[serde(default)]
        pub inherits_delivery: bool,
    }

    /// Proposes a `grid.toml` from a repository's files, and with `write` saves it if there is none.
    pub struct Autoconfigure {
        pub project: String,
        pub repo: Option<PathBuf>,
        #[serde(default)]
        pub write: bool,
    }

    /// What a project always allows, denies, or asks about as a deploy.
    pub struct ListRules {
        pub project: String,
    }

    /// Removes one of a project's rules, adds some, or both.
    pub struct ChangeRules {
        pub project: String,
        /// Counts from 1.
        pub remove: Option<usize>,
        /// Removes this rule, wherever it now stands.
        pub withdraw: Option<Rule>,
        #[serde(default)]
        pub add: Vec<Rule>,
    }

    /// What a project remembers, or with no project what all of them share.
    pub struct ListMemory {
        pub project: Option<String>,
        pub tab: Option<Tab>,
    }

    /// Adds a line to a project's memory, and answers with that line.
    pub struct Remember {
        pub project: Option<String>,
        pub tab: Tab,
        pub heading: String,
        #[serde(default)]
        pub body: String,
    }
}

wire! { replies:
    pub struct ProjectView {
        pub name: String,
        pub repos: Vec<Repo>,
        pub runtime: Runtime,
        /// Null until one is chosen.
        pub delivery: Option<DeliveryMode>,
        pub cards: u32,
    }

    pub struct ProjectReply {
        pub project: ProjectView,
        /// Whether it has no `grid.toml`, and one could be proposed.
        pub could_configure: bool,
    }

    pub struct ProjectList {
        pub projects: Vec<ProjectView>,
        /// The folders that hold more than one project.
        pub folders: Vec<SharedFolder>,
        pub folds: Vec<FoldView>,
    }

    pub struct FoldView {
        pub id: u32,
        pub folder: PathBuf,
        pub into: String,
        pub projects: Vec<String>,
    }

    pub struct Folded {
        pub fold: FoldView,
        /// The open cards that it concerns.
        pub cards: Vec<Slug>,
    }

    pub struct Proposal {
        pub path: PathBuf,
        pub text: String,
        pub written: bool,
        /// Whether the repository has a `grid.toml` now.
        pub exists: bool,
    }

    pub struct SharedFolder {
        pub path: PathBuf,
        pub projects: Vec<String>,
    }

    pub struct RuleList {
        pub project: String,
        pub rules: Vec<Rule>,
    }

    pub struct MemoryList {
        pub project: String,
        pub entries: Vec<Entry>,
    }

    pub struct Setting {
        pub key: String,
        pub value: String,
    }

    pub struct SettingList {
        pub project: Option<String>,
        /// The setting that was named, if one was.
        #[serde(flatten)]
        pub named: Option<Setting>,
        pub settings: Vec<Setting>,
        /// The keys that are set at this level, and not inherited.
        pub chosen: Vec<String>,
    }
}

impl From<&Fold> for FoldView {
    fn from(Fold { id, folder, into, projects }: &Fold) -> Self {
        Self {
            id: *id,
            folder: folder.clone(),
            into: into.clone(),
            projects: projects.iter().map(|project| project.name.clone()).collect(),
        }
    }
}
