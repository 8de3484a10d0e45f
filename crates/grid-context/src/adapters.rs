//! Adapters: for each kind of work, which files matter and what a review should look at.

use std::{collections::BTreeMap, path::Path};

use grid_core::{Refusal, text::clean};
use serde::{Deserialize, Serialize};

use crate::words::telling;

const OWN_FILE: &str = ".grid/adapters.toml";
const PROFILES: &str = "docs/runtime/adapter_profiles.md";
const SUFFIX: &str = "_adapter";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adapter {
    #[serde(skip_deserializing)]
    pub id: String,
    pub applies_to: String,
    /// A card that has one of these gets the adapter unasked.
    pub keywords: Vec<String>,
    /// Globs of the files to favour, and of those to leave out.
    pub files: Vec<String>,
    pub ignore: Vec<String>,
    pub review_focus: Vec<String>,
}

impl Adapter {
    pub fn favours(&self, path: &str) -> bool {
        self.files.iter().any(|glob| fast_glob::glob_match(glob, path))
    }
}

pub struct Adapters(pub BTreeMap<String, Adapter>);

impl Adapters {
    /// The bundled ones, with what the project adds to them or beside them.
    pub fn of(root: &Path) -> Result<Self, Refusal> {
        let own = |name: &str| {
            let path = root.join(name);
            path.exists()
                .then(|| grid_system::read_text(&path).map_err(|error| Refusal::file(&path, error)))
                .transpose()
                .map(|text| clean(&text.unwrap_or_default()))
        };
        let read = |text: &str| {
            toml::from_str::<BTreeMap<String, Adapter>>(text)
                .map_err(|error| Refusal::contract(format!("{OWN_FILE}: {error}"), "correct that line"))
        };
        let mut all = BTreeMap::<String, Adapter>::new();
        for (id, more) in
            [read(include_str!("../bundled/adapters.toml"))?, profiles(&own(PROFILES)?), read(&own(OWN_FILE)?)?]
                .into_iter()
                .flatten()
        {
            let id = full_id(&id);
            let adapter = all.entry(id.clone()).or_insert_with(|| Adapter { id, ..Adapter::default() });
            if !more.applies_to.is_empty() {
                adapter.applies_to = more.applies_to;
            }
            adapter.keywords.extend(more.keywords);
            adapter.files.extend(more.files);
            adapter.ignore.extend(more.ignore);
            adapter.review_focus.extend(more.review_focus);
        }
        Ok(Self(all))
    }

    pub fn named(&self, id: &str) -> Result<&Adapter, Refusal> {
        self.0
            .get(&full_id(id))
            .ok_or_else(|| Refusal::not_found(format!("there is no adapter {id}"), "grid adapter list"))
    }

    /// A card's own, or else the one that its words suggest.
    pub fn chosen(&self, own: Option<&str>, text: &str) -> Option<&Adapter> {
        own.and_then(|id| self.named(id).ok()).or_else(|| self.suited(text))
    }

    /// The one with the most of its keywords in this text, if any has one.
    pub fn suited(&self, text: &str) -> Option<&Adapter> {
        let words = telling(text);
        let count =
            |adapter: &Adapter| telling(&adapter.keywords.join(" ")).iter().filter(|word| words.contains(word)).count();
        self.0.values().filter(|adapter| count(adapter) > 0).max_by_key(|adapter| count(adapter))
    }
}

fn full_id(id: &str) -> String {
    format!("{}{SUFFIX}", id.trim().to_lowercase().trim_end_matches(SUFFIX))
}

/// Profiles in Markdown: a `###` heading for each, and a bullet for each field, with its values after it or under it.
fn profiles(text: &str) -> BTreeMap<String, Adapter> {
    let is_start = |line: &str| line.starts_with("## ") && line.to_lowercase().contains("adapter profiles");
    let lines = text.lines().skip_while(|line| !is_start(line)).skip(1).take_while(|line| !line.starts_with("## "));
    let (mut all, mut id, mut field) = (BTreeMap::<_, Adapter>::new(), None, "");
    let bare = |text: &str| text.trim().trim_matches('`').to_owned();
    for line in lines {
        id = line.strip_prefix("### ").map(bare).or(id);
        let value = match line.strip_prefix("- ").and_then(|bullet| bullet.split_once(':')) {
            Some((key, value)) => {
                field = key.trim_matches('`');
                bare(value)
            }
            None => line.trim_start().strip_prefix("- ").map(bare).unwrap_or_default(),
        };
        let Some(adapter) = id.clone().filter(|_| !value.is_empty()).map(|id| all.entry(id).or_default()) else {
            continue;
        };
        match field {
            "applies_to" => {
                adapter.applies_to += &format!("{}{value}", if adapter.applies_to.is_empty() { "" } else { ", " })
            }
            "relevant_file_patterns" => adapter.files.push(value),
            "ignore_file_patterns" => adapter.ignore.push(value),
            "review_focus_hints" => adapter.review_focus.push(value),
            _ => {}
        }
    }
    all
}
