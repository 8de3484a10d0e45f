//! `plugin.toml`: what a plugin is, and which arrows it guards.

use std::path::Path;

use grid_core::{
    Refusal, Stage,
    config::{InsidePath, from_toml},
    project_name,
};
use serde::Deserialize;

/// The version of the WIT world that this host runs.
pub const API_VERSION: &str = "0.1.0";
pub(crate) const FILE_NAME: &str = "plugin.toml";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    pub api: String,
    pub arrows: Vec<Arrow>,
    /// What to pack beside the manifest and `plugin.wasm`. Nothing else is, so a stray key cannot be.
    #[serde(default)]
    pub files: Vec<InsidePath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arrow {
    pub from: Stage,
    pub to: Stage,
}

impl Manifest {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Refusal> {
        let manifest: Self = from_toml(&String::from_utf8_lossy(bytes), Path::new(FILE_NAME))?;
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
        if api != API_VERSION {
            return Err(Refusal::contract(
                format!("plugin {name} is built for gate API {api}, and this Grid runs {API_VERSION}"),
                "rebuild it against this version's SDK",
            ));
        }
        Ok(manifest)
    }
}
