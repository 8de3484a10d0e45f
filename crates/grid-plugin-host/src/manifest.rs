//! `plugin.toml`: what a plugin is, and which arrows it guards.

use std::{collections::BTreeSet, path::Path};

use grid_core::{
    Refusal, Route, Stage,
    config::{InsidePath, from_toml_bytes},
    plugin::Capability,
    project_name,
};
use serde::Deserialize;

/// The version of the WIT world that this host runs.
pub const API_VERSION: &str = "0.1.1";
/// It only adds imports to this one, so a gate for either runs.
const EARLIER_API: &str = "0.1.0";
const DESCRIPTION_CAP: usize = 300;
pub(crate) const FILE_NAME: &str = "plugin.toml";

pub(crate) fn runs_api(version: &str) -> bool {
    [API_VERSION, EARLIER_API].contains(&version)
}

/// `plugin.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    pub api: String,
    pub arrows: Vec<Arrow>,
    #[serde(default)]
    pub capabilities: BTreeSet<Capability>,
    /// The JSON Schema of its settings.
    pub settings: Option<serde_json::Value>,
    /// What to pack beside the manifest and `plugin.wasm`. Nothing else is, so a stray key cannot be.
    #[serde(default)]
    pub files: Vec<InsidePath>,
}

/// An end that is left out stands for any stage, since what follows Review differs between projects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arrow {
    pub from: Option<Stage>,
    pub to: Option<Stage>,
}

impl Arrow {
    pub(crate) fn covers(self, (from, to): (Stage, Stage)) -> bool {
        self.from.is_none_or(|own| own == from) && self.to.is_none_or(|own| own == to)
    }
}

impl Manifest {
    pub fn guards(&self, arrow: (Stage, Stage)) -> bool {
        self.arrows.iter().any(|own| own.covers(arrow))
    }

    /// Every arrow that it guards.
    pub fn guarded(&self) -> Vec<(Stage, Stage)> {
        Route::every_arrow().into_iter().filter(|arrow| self.guards(*arrow)).collect()
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Refusal> {
        let manifest: Self = from_toml_bytes(bytes, Path::new(FILE_NAME))?;
        let Self { name, version, api, .. } = &manifest;
        if project_name(name).ok().as_ref() != Some(name) {
            return Err(Refusal::contract(
                format!("`{name}` cannot name a plugin"),
                "use lower-case words and hyphens",
            ));
        }
        if version.is_empty() || !version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c)) {
            return Err(Refusal::contract(format!("`{version}` is not a version"), "write one such as 1.0.0"));
        }
        if !runs_api(api) {
            return Err(Refusal::contract(
                format!("plugin {name} is built for gate API {api}, and this Grid runs {API_VERSION}"),
                "rebuild it against this version's SDK",
            ));
        }
        if manifest.description.chars().count() > DESCRIPTION_CAP || manifest.description.contains(char::is_control) {
            let message =
                format!("the description of plugin {name} is not one line of at most {DESCRIPTION_CAP} characters");
            return Err(Refusal::contract(message, "shorten it, and pack a README for the rest"));
        }
        let is_crossed = |own: &&Arrow| Route::every_arrow().into_iter().any(|arrow| own.covers(arrow));
        if let Some(Arrow { from, to }) = manifest.arrows.iter().find(|own| !is_crossed(own)) {
            let [from, to] = [from, to].map(|end| end.map_or("anywhere", Stage::as_str));
            return Err(Refusal::contract(
                format!("plugin {name} guards {from} → {to}, which no card crosses"),
                "name a stage and the one after it, or leave one end out",
            ));
        }
        Ok(manifest)
    }
}
