//! Names of projects and cards, and the ways people refer to a card.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Refusal;

/// The most characters a title may have, not counting the number shown before it.
pub const TITLE_CAP: usize = 60;
const PROJECT_NAME_CAP: usize = 48;

/// Turns a folder's name, or what someone typed, into a name that is safe in a path and a git branch.
pub fn project_name(typed: &str) -> Result<String, Refusal> {
    let lowered = typed.to_lowercase();
    let words: Vec<_> = lowered.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    let name = words.join("-");
    if name.is_empty() || name.chars().count() > PROJECT_NAME_CAP {
        return Err(Refusal::usage(
            format!("`{typed}` cannot name a project"),
            format!("choose a name of 1 to {PROJECT_NAME_CAP} letters, digits and hyphens"),
        ));
    }
    Ok(name)
}

/// The title without the spaces around it, if it is one line within the cap.
pub fn checked_title(typed: &str) -> Result<String, Refusal> {
    let title = typed.trim();
    let length = title.chars().count();
    if length == 0 {
        return Err(Refusal::usage("the title is empty", "say in a few words what the card is for"));
    }
    if length > TITLE_CAP {
        return Err(Refusal::usage(
            format!("the title has {length} characters, and the cap is {TITLE_CAP}"),
            "shorten it, and put the rest in the body",
        ));
    }
    // YAML readers disagree about the last four, and none belongs in one line of text.
    if title.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')) {
        return Err(Refusal::usage(
            "the title holds a line break or a control character",
            "keep the title to one line of plain text, and put the rest in the body",
        ));
    }
    Ok(title.into())
}

/// A card's permanent name, `<project>-<number>`. The number alone is unique in a workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Slug {
    pub number: u32,
    pub project: String,
}

impl Slug {
    pub fn branch(&self) -> String {
        format!("grid/{self}")
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{}", self.project, self.number)
    }
}

impl FromStr for Slug {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        text.rsplit_once('-')
            .filter(|(project, _)| !project.is_empty())
            .and_then(|(project, number)| Some(Self { number: number.parse().ok()?, project: project.to_lowercase() }))
            .ok_or_else(|| Refusal::usage(format!("`{text}` is not a card's slug"), "write it as <project>-<number>"))
    }
}

impl TryFrom<String> for Slug {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        text.parse()
    }
}

impl From<Slug> for String {
    fn from(slug: Slug) -> Self {
        slug.to_string()
    }
}

impl JsonSchema for Slug {
    fn schema_name() -> Cow<'static, str> {
        "Slug".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

/// A card's slug, the path of its file, or the number at the front of its title.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CardRef(pub String);

impl CardRef {
    /// The number that this names, with the project if it names one.
    fn parts(&self) -> Option<(u32, Option<String>)> {
        let text = self.0.trim();
        let first_word = text.trim_start_matches('#').split(' ').next()?;
        let name = match text.strip_suffix(".md") {
            Some(path) => path.rsplit(['/', '\\']).next()?,
            None => text,
        };
        match name.parse::<Slug>() {
            Ok(slug) if !slug.project.contains(' ') => Some((slug.number, Some(slug.project))),
            _ => Some((first_word.parse().ok()?, None)),
        }
    }

    pub fn number(&self) -> Option<u32> {
        self.parts().map(|(number, _)| number)
    }

    pub fn project(&self) -> Option<String> {
        self.parts()?.1
    }

    pub fn matches(&self, slug: &Slug) -> bool {
        self.parts().is_some_and(|(number, project)| number == slug.number && project.is_none_or(|p| p == slug.project))
    }

    pub fn unknown(&self) -> Refusal {
        Refusal::not_found(format!("no card matches {}", self.0), "grid card ls")
    }
}

impl From<&Slug> for CardRef {
    fn from(slug: &Slug) -> Self {
        Self(slug.to_string())
    }
}

impl From<String> for CardRef {
    fn from(text: String) -> Self {
        Self(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ref_is_a_slug_a_path_or_a_number() {
        let slug: Slug = "web-2-41".parse().unwrap();
        for text in ["web-2-41", "WEB-2-41", "41", "#41", "41 Fix utf-8", "/a b/web-2/web-2-41.md", "web-2-41.md"] {
            assert!(CardRef(text.into()).matches(&slug), "{text}");
        }
        for text in ["api-41", "4", "", "web-2", "/cards/other.md", "99999999999999999999"] {
            assert!(!CardRef(text.into()).matches(&slug), "{text}");
        }
    }

    #[test]
    fn project_names_are_safe_in_paths_and_branches() {
        assert_eq!(project_name("Q3 team's café").unwrap(), "q3-team-s-café");
        assert_eq!(project_name("../etc/x.lock").unwrap(), "etc-x-lock");
        assert!(project_name("🚀").is_err());
    }

    #[test]
    fn the_title_cap_counts_characters() {
        assert!(checked_title(&"修".repeat(60)).is_ok());
        assert!(checked_title(&"a".repeat(61)).is_err());
        assert!(checked_title("two\nlines").is_err());
    }
}
