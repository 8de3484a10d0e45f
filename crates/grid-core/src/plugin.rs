//! Which plugins a workspace has, why each may run, and whose keys it believes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::PathBuf,
    str::FromStr,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Refusal, Stage, decide::OWN_GATES, words::words};

pub const BUNDLED: &str = "sdlc";

words! {
    /// What a gate may read beyond the card and the names of the changed files.
    Capability, "capability" { Diff, Files }
}

words! {
    /// Why a plugin may run.
    Trust, "kind of trust" {
        /// It is part of the binary.
        Bundled,
        /// A key that the workspace believes has signed it.
        Trusted,
        /// The owner accepted this very file, which no such key has signed.
        Accepted,
        /// The owner named its folder, which must stay as it was.
        Pinned,
        /// The owner is editing its folder.
        Dev,
    }
}

words! {
    Origin, "origin" { File, Pinned, Dev }
}

impl Capability {
    pub fn meaning(self) -> &'static str {
        match self {
            Capability::Diff => "reads the diff",
            Capability::Files => "reads the card's files",
        }
    }
}

/// The SHA-256 of a public key's 32 bytes, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Fingerprint(#[schemars(regex(pattern = "^[0-9a-fA-F]{64}$"))] pub String);

impl FromStr for Fingerprint {
    type Err = Refusal;

    fn from_str(typed: &str) -> Result<Self, Refusal> {
        let hex = typed.trim().to_ascii_lowercase();
        let is_whole = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_whole.then_some(Self(hex)).ok_or_else(|| {
            Refusal::usage(
                "that is not a key's fingerprint",
                "give the 64 hex digits that grid plugin keygen, pack or inspect prints",
            )
        })
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = Refusal;

    fn try_from(typed: String) -> Result<Self, Refusal> {
        typed.parse()
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// What a package says of itself. One that has a signer has been verified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub name: String,
    pub version: String,
    pub description: String,
    pub arrows: Vec<(Stage, Stage)>,
    pub capabilities: BTreeSet<Capability>,
    /// The JSON Schema of its settings.
    pub schema: Option<Value>,
    pub digest: String,
    pub signer: Option<Fingerprint>,
}

impl Summary {
    /// Each setting's key and schema.
    pub fn properties(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema.iter().filter_map(|schema| schema["properties"].as_object()).flatten()
    }

    /// The numbers that its version starts with.
    fn release(&self) -> Vec<u64> {
        let numbers =
            self.version.trim_start_matches(['v', 'V']).split(['-', '+']).next().unwrap_or_default().split('.');
        numbers.map_while(|number| number.parse().ok()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    pub package: Summary,
    pub origin: Origin,
    /// Its folder, or the name of Grid's copy of its file.
    pub path: PathBuf,
    pub choices: Choices,
}

/// What the owner has chosen for a plugin. An upgrade keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    pub is_off: bool,
    /// The projects for which the opposite holds.
    pub exceptions: BTreeSet<String>,
    pub settings: Map<String, Value>,
    pub by_project: BTreeMap<String, Map<String, Value>>,
}

impl Choices {
    pub fn is_enabled(&self, project: Option<&str>) -> bool {
        self.is_off == project.is_some_and(|project| self.exceptions.contains(project))
    }

    /// With no project, for all of them.
    pub fn enable(&mut self, project: Option<&str>, is_on: bool) {
        match project {
            None => (self.is_off, self.exceptions) = (!is_on, BTreeSet::new()),
            Some(project) if is_on == self.is_off => drop(self.exceptions.insert(project.into())),
            Some(project) => drop(self.exceptions.remove(project)),
        }
    }

    /// The settings that are set at exactly this level.
    pub fn level(&mut self, project: Option<&str>) -> &mut Map<String, Value> {
        project.map_or(&mut self.settings, |project| self.by_project.entry(project.into()).or_default())
    }

    pub fn settings_for(&self, project: Option<&str>) -> Map<String, Value> {
        let own = project.and_then(|project| self.by_project.get(project)).cloned().unwrap_or_default();
        self.settings.clone().into_iter().chain(own).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    pub trusted: BTreeSet<Fingerprint>,
    pub revoked: BTreeSet<Fingerprint>,
    /// In the order they run.
    pub plugins: Vec<Installed>,
}

impl Roster {
    fn position(&self, name: &str) -> Result<usize, Refusal> {
        self.plugins.iter().position(|plugin| plugin.package.name == name).ok_or_else(|| match name {
            BUNDLED => Refusal::contract(
                format!("{BUNDLED} is part of Grid"),
                "pass it on one move with --override sdlc --reason <text>",
            ),
            _ => Refusal::not_found(format!("no plugin is named {name}"), "grid plugin ls"),
        })
    }

    pub fn named(&self, name: &str) -> Result<&Installed, Refusal> {
        self.position(name).map(|position| &self.plugins[position])
    }

    pub fn choices(&mut self, name: &str) -> Result<&mut Choices, Refusal> {
        self.position(name).map(|position| &mut self.plugins[position].choices)
    }

    pub fn remove(&mut self, name: &str) -> Result<Installed, Refusal> {
        self.position(name).map(|position| self.plugins.remove(position))
    }

    pub fn believe(&mut self, key: Fingerprint) {
        self.revoked.remove(&key);
        self.trusted.insert(key);
    }

    /// A key that was never believed can be revoked too, which stops the plugins of it that were accepted.
    pub fn revoke(&mut self, key: Fingerprint) {
        self.trusted.remove(&key);
        self.revoked.insert(key);
    }

    pub fn trust(&self, package: &Summary, origin: Origin) -> Trust {
        match origin {
            Origin::File if package.signer.as_ref().is_some_and(|key| self.trusted.contains(key)) => Trust::Trusted,
            Origin::File => Trust::Accepted,
            Origin::Pinned => Trust::Pinned,
            Origin::Dev => Trust::Dev,
        }
    }

    pub fn refuse_revoked(&self, Summary { name, signer, .. }: &Summary) -> Result<(), Refusal> {
        signer.as_ref().filter(|key| self.revoked.contains(key)).map_or(Ok(()), |key| {
            let fix = format!("grid plugin rm {name}, or believe the key again with grid plugin trust {key}");
            Err(Refusal::contract(format!("plugin {name} is signed by a revoked key"), fix))
        })
    }

    /// Whether this may be installed. `accepted` is the digest that the owner has said yes to.
    pub fn admits(&self, package: &Summary, origin: Origin, accepted: Option<&str>) -> Result<(), Refusal> {
        let (name, earlier) = (&package.name, self.named(&package.name).ok().map(|earlier| &earlier.package));
        if name == BUNDLED || OWN_GATES.contains(&name.as_str()) {
            return Err(Refusal::contract(
                format!("one of Grid's own gates is named {name}"),
                "give the plugin another name",
            ));
        }
        self.refuse_revoked(package)?;
        if let Some(signer) =
            earlier.and_then(|earlier| earlier.signer.as_ref()).filter(|key| Some(*key) != package.signer.as_ref())
        {
            let other =
                package.signer.as_ref().map_or("is unsigned".into(), |key| format!("has another signer, {key}"));
            return Err(Refusal::contract(
                format!("plugin {name} is signed by {signer}, and this one {other}"),
                format!("if you mean to replace it, grid plugin rm {name} first"),
            ));
        }
        let gained =
            earlier.filter(|_| origin != Origin::Dev).map(|earlier| &package.capabilities - &earlier.capabilities);
        let gained = Vec::from_iter(gained.into_iter().flatten().map(Capability::meaning)).join(" and ");
        let yes = "run it again with --yes";
        let (question, fix) = match (self.trust(package, origin), &package.signer) {
            _ if accepted == Some(&package.digest) => return Ok(()),
            _ if accepted.is_some() => {
                (format!("plugin {name} has changed since you looked at it"), "inspect it again".into())
            }
            _ if !gained.is_empty() => {
                (format!("plugin {name} asks for more than the installed one: it now {gained}"), yes.into())
            }
            // A signature does not expire, so an old release with a known fault would pass as an upgrade.
            (Trust::Trusted, _)
                if let Some(newer) = earlier.filter(|earlier| earlier.release() > package.release()) =>
            {
                (format!("plugin {name} {} is older than the installed {}", package.version, newer.version), yes.into())
            }
            (Trust::Accepted, Some(key)) => (
                format!("plugin {name} is signed by {key}, which this workspace does not trust"),
                format!("check that with its publisher, then grid plugin trust {key}; or for this file alone, {yes}"),
            ),
            (Trust::Accepted, None) => {
                (format!("plugin {name} is unsigned"), format!("if you know where it came from, {yes}"))
            }
            _ => return Ok(()),
        };
        Err(Refusal::decision(question, fix))
    }

    /// Installs or upgrades. A new plugin with a `project` is enabled only there.
    pub fn put(&mut self, package: Summary, origin: Origin, path: PathBuf, project: Option<&str>) {
        let mut new =
            Installed { package, origin, path, choices: Choices { is_off: project.is_some(), ..Choices::default() } };
        let position = self.position(&new.package.name).ok();
        if let Some(position) = position {
            new.choices = self.plugins.remove(position).choices;
        }
        project.into_iter().for_each(|project| new.choices.enable(Some(project), true));
        self.plugins.insert(position.unwrap_or(self.plugins.len()), new);
    }
}

/// Why a gate that `grid.toml` requires is not there to ask, if it is not.
pub fn unmet(name: &str, signer: Option<&Fingerprint>, found: Option<&Summary>) -> Option<Refusal> {
    let wanted = signer.map_or(String::new(), |key| format!(" signed by {key}"));
    let cause = match found {
        None => "it is not installed",
        Some(found) if signer.is_some_and(|key| found.signer.as_ref() != Some(key)) => "the installed one is not",
        Some(_) => return None,
    };
    Some(Refusal::contract(
        format!("grid.toml requires the plugin {name}{wanted}, and {cause}"),
        "grid plugin install <its file>, or take it out of [gates] in grid.toml",
    ))
}
