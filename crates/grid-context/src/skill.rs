//! One `SKILL.md`, as people really write them.

use std::path::{Path, PathBuf};

use grid_core::{
    Refusal,
    text::{Flaw, clean, one_line, read_yaml},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const SKILL_FILE: &str = "SKILL.md";
pub const OVERLAY_FILE: &str = "user.md";

#[derive(Clone, Debug, Serialize)]
pub struct Skill {
    pub name: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    pub description: String,
    pub version: Option<String>,
    pub suggests: Vec<String>,
    pub links: Vec<Link>,
    #[serde(skip)]
    pub body: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub skill: String,
    /// When the other is needed.
    pub on: Option<String>,
}

#[derive(Default, Deserialize)]
struct Head {
    name: Option<String>,
    description: Option<String>,
    metadata: Option<Metadata>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    version: Option<String>,
    suggests: Option<Several<Value>>,
    links: Option<Several<Linked>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Several<T> {
    Text(String),
    List(Vec<T>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Linked {
    Name(String),
    Whole(Link),
}

impl<T: From<String>> Several<T> {
    fn items(self) -> Vec<T> {
        match self {
            Several::Text(text) => text.split('|').map(one_line).filter(|item| !item.is_empty()).map(T::from).collect(),
            Several::List(items) => items,
        }
    }
}

impl From<String> for Linked {
    fn from(name: String) -> Self {
        Linked::Name(name)
    }
}

/// Lower-cases keys, and leaves out other tools', which are often not YAML.
/// A description becomes a block, since a colon or a `#` in it would otherwise break it or cut it short.
fn as_meant(head: &str) -> String {
    let line = |line: &str| match line.split_once(':') {
        Some((key, value))
            if key.eq_ignore_ascii_case("description") && value.trim().starts_with(|c| !"\"'|>".contains(c)) =>
        {
            format!("description: >-\n {}\n", value.trim())
        }
        Some((key, value)) if key.trim() == "on" && value.contains(": ") && !value.trim().starts_with(['"', '\'']) => {
            format!("{key}: {}\n", Value::from(value.trim()))
        }
        // A YAML 1.1 tool saves `on` as this.
        Some((key, value)) if key.trim_start_matches([' ', '-']) == "true" => {
            format!("{}:{value}\n", key.replace("true", "on"))
        }
        Some((key, value)) if KEYS.iter().any(|own| key.trim_start_matches([' ', '-']).eq_ignore_ascii_case(own)) => {
            format!("{}:{value}\n", key.to_lowercase())
        }
        _ => format!("{line}\n"),
    };
    const KEYS: [&str; 8] = ["name", "description", "metadata", "version", "suggests", "links", "skill", "on"];
    let mut is_read = true;
    let lines = head.lines().filter(|line| {
        if let Some((key, value)) = line.split_once(':').filter(|_| line.starts_with(char::is_alphanumeric)) {
            let is_table = value.trim().is_empty() || value.trim().starts_with(['{', '#']);
            is_read = ["name", "description"].contains(&&*key.trim().to_lowercase())
                || (key.eq_ignore_ascii_case("metadata") && is_table);
        }
        is_read
    });
    lines.map(line).collect()
}

impl Skill {
    pub fn read(path: &Path) -> Result<Self, Flaw> {
        let text = grid_system::read_text(path).map_err(|error| Flaw { line: 1, cause: error.to_string() })?;
        Self::parse(path, &text)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Flaw> {
        let text = clean(text);
        let mut lines = text.split_inclusive('\n').zip(1..).skip_while(|(line, _)| line.trim().is_empty());
        let flaw = |line, cause: &str| Flaw { line, cause: cause.into() };
        let (_, opening) = lines
            .next()
            .filter(|(line, _)| line.trim() == "---")
            .ok_or_else(|| flaw(1, "it does not start with front matter (---)"))?;
        let length = lines
            .clone()
            .position(|(line, _)| line.trim_end() == "---")
            .ok_or_else(|| flaw(opening, "its front matter has no closing ---"))?;
        let head: String = lines.by_ref().take(length).map(|(line, _)| line).collect();
        let Head { name, description, metadata } = read_yaml::<Option<_>>(&as_meant(&head))
            // The line is that of the text as written.
            .map_err(|meant| read_yaml::<Option<Head>>(&head).err().unwrap_or(meant))
            .map_err(|Flaw { line, cause }| Flaw { line: line + opening, cause })?
            .unwrap_or_default();
        let description = description.as_deref().map(one_line).filter(|text| !text.is_empty());
        let Metadata { version, suggests, links } = metadata.unwrap_or_default();
        let link = |linked| match linked {
            Linked::Name(skill) => Link { skill, on: None },
            Linked::Whole(Link { skill, on }) => Link { skill: one_line(&skill), on: on.as_deref().map(one_line) },
        };
        Ok(Self {
            name: name.as_deref().map(one_line).filter(|name| !name.is_empty()).unwrap_or_else(|| folder_name(path)),
            description: description.ok_or_else(|| flaw(opening, "it has no description"))?,
            version,
            suggests: suggests
                .into_iter()
                .flat_map(Several::items)
                .map(|word| word.as_str().map_or(word.to_string(), String::from))
                .collect(),
            links: links.map(Several::items).unwrap_or_default().into_iter().map(link).collect(),
            body: Vec::from_iter(lines.skip(1).map(|(line, _)| line.trim_end())).join("\n").trim_matches('\n').into(),
            path: path.into(),
        })
    }

    /// What identifies it.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Whether it is one that a registry may replace.
    pub fn is_program(&self) -> bool {
        is_program(&self.path)
    }

    /// Its body, and then the project's own `user.md`.
    pub fn text(&self) -> Result<String, Refusal> {
        let overlay = self.folder().join(OVERLAY_FILE);
        if !overlay.is_file() || overlay.is_symlink() {
            return Ok(self.body.clone());
        }
        let own = clean(&grid_system::read_text(&overlay).map_err(|error| Refusal::file(&overlay, error))?);
        Ok(format!("{}\n\n## This project's own rules, which win where they differ\n\n{}", self.body, own.trim()))
    }
}

pub fn is_program(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with(".grid/programs") || folder.ends_with(".grid/system"))
}

pub fn folder_name(skill_file: &Path) -> String {
    skill_file.parent().and_then(Path::file_name).unwrap_or_default().display().to_string()
}
