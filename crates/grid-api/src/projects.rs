//! Requests about projects and settings, and their replies.

use std::path::PathBuf;

use grid_core::{
    DeliveryMode, Repo, Runtime,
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

    /// What a project always allows, denies, or asks about as a deploy.
    pub struct ListRules {
        pub project: String,
    }

    /// Removes one of a project's rules, adds some, or both.
    pub struct ChangeRules {
        pub project: String,
        /// Counts from 1.
        pub remove: Option<usize>,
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
        pub delivery: DeliveryMode,
        pub cards: u32,
    }

    pub struct ProjectReply {
        pub project: ProjectView,
    }

    pub struct ProjectList {
        pub projects: Vec<ProjectView>,
        /// The folders that hold more than one project.
        pub folders: Vec<SharedFolder>,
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
    }
}
