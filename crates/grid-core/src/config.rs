//! `grid.toml`: what a project says about its own worktrees and checks.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{
    Refusal,
    place::{Paths, Resources},
    plugin::Fingerprint,
    text::{clean, unseen_fault},
    words::words,
};

pub const FILE_NAME: &str = "grid.toml";
/// For `grid.toml` and a plugin's manifest.
pub const TOML_CAP_BYTES: usize = 1 << 20;
pub const DEFAULT_TIMEOUT_SECONDS: u64 = 1800;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub base: Option<String>,
    pub worktree: Worktree,
    pub env: Env,
    /// In the order written.
    #[serde(deserialize_with = "checks")]
    pub checks: IndexMap<String, Check>,
    pub apps: IndexMap<String, App>,
    /// Run on the landed commit, once the owner has said yes.
    pub deploy: Option<App>,
    /// The plugins that must guard this project's cards, by name.
    pub gates: IndexMap<String, RequiredGate>,
    pub sandbox: Paths,
    pub slurm: Resources,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequiredGate {
    pub signer: Option<Fingerprint>,
}

impl Config {
    pub fn check_commands(&self) -> Vec<String> {
        self.checks.values().map(|check| check.command.clone()).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worktree {
    pub copy: Vec<InsidePath>,
    pub setup: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Env {
    pub pass: Vec<String>,
}

words! {
    #[derive(Default)]
    Weight, "weight" { #[default] Light, Heavy }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub command: String,
    #[serde(default)]
    pub weight: Weight,
    /// In seconds.
    #[serde(default = "default_timeout")]
    pub timeout: u64,
    pub cwd: Option<InsidePath>,
    /// Globs. With any, the check runs only when a file that matches has changed.
    #[serde(default)]
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub command: String,
}

/// A relative path that cannot leave the repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "PathBuf")]
pub struct InsidePath(pub PathBuf);

impl TryFrom<PathBuf> for InsidePath {
    type Error = String;

    fn try_from(path: PathBuf) -> Result<Self, String> {
        if path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            Ok(Self(path.components().collect()))
        } else {
            Err(format!("{} must be a relative path inside the repository", path.display()))
        }
    }
}

fn default_timeout() -> u64 {
    DEFAULT_TIMEOUT_SECONDS
}

/// A check is its command alone, or a table. A visitor keeps the table's own errors, which `untagged` would hide.
struct CheckEntry(Check);

impl<'de> Deserialize<'de> for CheckEntry {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = Check;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("a command, or a table with `command`")
            }

            fn visit_str<E: de::Error>(self, command: &str) -> Result<Check, E> {
                let (weight, timeout) = (Weight::default(), default_timeout());
                Ok(Check { command: command.into(), weight, timeout, cwd: None, paths: Vec::new() })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Check, A::Error> {
                Check::deserialize(de::value::MapAccessDeserializer::new(table))
            }
        }
        input.deserialize_any(Either).map(Self)
    }
}

fn checks<'de, D: Deserializer<'de>>(input: D) -> Result<IndexMap<String, Check>, D::Error> {
    Ok(IndexMap::<String, CheckEntry>::deserialize(input)?.into_iter().map(|(name, entry)| (name, entry.0)).collect())
}

/// Like [`from_toml`], for a file that may be of any size and in any encoding.
pub fn from_toml_bytes<T: de::DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T, Refusal> {
    let refused = |fault, fix| Refusal::contract(format!("{} {fault}", path.display()), fix);
    if bytes.len() > TOML_CAP_BYTES {
        return Err(refused("is over the limit of 1 MiB", "keep long scripts and data in files of their own"));
    }
    from_toml(str::from_utf8(bytes).map_err(|_| refused("is not UTF-8 text", "save it as UTF-8"))?, path)
}

/// Reads TOML, naming the file and line of a mistake.
pub fn from_toml<T: de::DeserializeOwned>(text: &str, path: &Path) -> Result<T, Refusal> {
    let text = clean(text);
    toml::from_str(&text).map_err(|error| {
        let (line, cause) = placed(&text, &error);
        Refusal::contract(format!("{}, line {line}: {cause}", path.display()), "correct that line, then try again")
    })
}

/// Every mistake in a `grid.toml`, where reading it stops at the first.
pub fn problems(text: &str) -> Vec<String> {
    use toml::{
        Spanned,
        de::{DeTable, DeValue, Deserializer},
    };
    let text = clean(text);
    let (whole, mut errors) = DeTable::parse_recoverable(&text);
    let alone = |key, value| Spanned::new(whole.span(), DeTable::from_iter([(key, value)]));
    for (key, value) in whole.get_ref() {
        let parts = match value.get_ref() {
            // Its keys are right only together.
            DeValue::Table(table) if !table.is_empty() && key.get_ref() != "deploy" => {
                let entries = table.iter().map(|(key, value)| alone(key.clone(), value.clone()).into_inner());
                entries.map(|entry| Spanned::new(value.span(), DeValue::Table(entry))).collect()
            }
            _ => vec![value.clone()],
        };
        errors.extend(
            parts
                .into_iter()
                .filter_map(|part| Config::deserialize(Deserializer::from(alone(key.clone(), part))).err()),
        );
    }
    let placed = std::collections::BTreeSet::from_iter(errors.iter().map(|error| placed(&text, error)));
    placed.into_iter().map(|(line, cause)| format!("line {line}: {cause}")).collect()
}

fn placed(text: &str, error: &toml::de::Error) -> (usize, String) {
    let line = error.span().map_or(1, |span| text.bytes().take(span.start).filter(|b| *b == b'\n').count() + 1);
    (line, format!("{}{}", error.message().trim(), unseen_fault(text, line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Config, String> {
        from_toml(text, Path::new(FILE_NAME)).map_err(|refusal| refusal.message)
    }

    #[test]
    fn checks_keep_their_order_in_either_form() {
        let config =
            read("[checks]\ntest = 'make'\nlint = { command = 'lint', weight = 'heavy', timeout = 9 }").unwrap();
        let checks: Vec<_> = config.checks.iter().map(|(name, c)| (name.as_str(), c.weight, c.timeout)).collect();
        assert_eq!(checks, [("test", Weight::Light, 1800), ("lint", Weight::Heavy, 9)]);
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let clean = "base = 'dev'\n\n[checks]\ntest = '''\nmake\nmake test\n'''\n";
        assert_eq!(read(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), read(clean));
    }

    #[test]
    fn a_mistake_names_its_line() {
        assert!(read("\n[check]\ntest = 'x'").unwrap_err().starts_with("grid.toml, line 2: unknown field `check`"));
        assert!(read("[checks]\nt = { comand = 'x' }").unwrap_err().contains("line 2: unknown field `comand`"));
        assert!(read("[worktree]\ncopy = ['../key']").unwrap_err().contains("inside the repository"));
    }
}
