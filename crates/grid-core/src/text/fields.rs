//! The front-matter keys that Grid owns.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::Flaw;
use crate::{Card, CardType, Refusal, Rung, Slug, Stage, name::checked_title};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fields {
    pub title: String,
    pub stage: Stage,
    pub kind: CardType,
    pub rung: Rung,
    pub parent: Option<Slug>,
    pub blocked_by: Vec<Slug>,
}

impl Fields {
    pub fn of(card: &Card) -> Self {
        Self {
            title: card.title.clone(),
            stage: card.stage,
            kind: card.kind,
            rung: card.rung,
            parent: card.parent.clone(),
            blocked_by: card.blocked_by.clone(),
        }
    }

    pub fn copy_to(&self, card: &mut Card) {
        card.title.clone_from(&self.title);
        card.stage = self.stage;
        card.kind = self.kind;
        card.rung = self.rung;
        card.parent.clone_from(&self.parent);
        card.blocked_by.clone_from(&self.blocked_by);
    }

    /// Fields that differ from these in every key.
    pub(super) fn all_changed(&self) -> Self {
        fn other<T: Copy + PartialEq>(all: &[T], own: T) -> T {
            all[usize::from(all[0] == own)]
        }
        let slug = |own: Option<&Slug>| Slug { number: own.map_or(1, |own| own.number ^ 1), project: "a".into() };
        Self {
            title: other(&["a", "b"], &self.title).into(),
            stage: other(Stage::ALL, self.stage),
            kind: other(CardType::ALL, self.kind),
            rung: other(Rung::ALL, self.rung),
            parent: Some(slug(self.parent.as_ref())),
            blocked_by: vec![slug(self.blocked_by.first())],
        }
    }

    /// Each key with its value as YAML, or none where the key is left out.
    pub(super) fn entries(&self, rev: u32) -> [(&'static str, Option<String>); 7] {
        let blockers: Vec<_> = self.blocked_by.iter().map(as_yaml).collect();
        [
            // A JSON string is a YAML string, whatever the title looks like.
            ("title", Some(serde_json::Value::from(self.title.as_str()).to_string())),
            ("stage", Some(self.stage.to_string())),
            ("type", Some(self.kind.to_string())),
            ("difficulty", Some(self.rung.to_string())),
            ("parent", self.parent.as_ref().map(as_yaml)),
            ("blocked_by", (!blockers.is_empty()).then(|| format!("[{}]", blockers.join(", ")))),
            ("rev", Some(rev.to_string())),
        ]
    }
}

/// A slug that was typed by hand may hold signs that YAML would read.
fn as_yaml(slug: &Slug) -> String {
    let is_plain = slug.project.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain { slug.to_string() } else { serde_json::Value::from(slug.to_string()).to_string() }
}

/// The owned keys as they stand in a file, before they are checked.
#[derive(Default)]
pub(super) struct Written {
    scalars: Vec<(String, String)>,
    blocked_by: Vec<String>,
}

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Keys;
        impl<'de> de::Visitor<'de> for Keys {
            type Value = Written;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("`key: value` lines")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Written, A::Error> {
                let mut written = Written::default();
                while let Some(key) = map.next_key::<String>()? {
                    match key.to_lowercase().as_str() {
                        key @ ("title" | "stage" | "type" | "difficulty" | "parent" | "rev") => {
                            written
                                .scalars
                                .extend(map.next_value::<Option<String>>()?.map(|value| (key.into(), value)));
                        }
                        "blocked_by" => written.blocked_by = map.next_value::<Option<_>>()?.unwrap_or_default(),
                        _ => drop(map.next_value::<de::IgnoredAny>()?),
                    }
                }
                Ok(written)
            }
        }
        input.deserialize_map(Keys)
    }
}

impl Written {
    /// `lines_of` gives the lines that start with a key, which is where Grid would write it.
    pub(super) fn check(&self, lines_of: impl Fn(&str) -> Vec<usize>) -> Result<(Fields, Option<u32>), Flaw> {
        let flaw = |key: &str, refusal: Refusal| Flaw {
            line: lines_of(key).last().copied().unwrap_or(1),
            cause: format!("{}; {}", refusal.message, refusal.fix),
        };
        let listed = (!self.blocked_by.is_empty()).then_some("blocked_by");
        for key in self.scalars.iter().map(|(key, _)| key.as_str()).chain(listed) {
            if lines_of(key).len() != 1 {
                return Err(flaw(key, Refusal::usage(format!("`{key}` must start exactly one line"), "write it once")));
            }
        }
        let text = |key: &str| self.scalars.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str());
        macro_rules! parsed {
            ($key:literal) => {
                text($key).map(str::parse).transpose().map_err(|refusal| flaw($key, refusal))?
            };
        }
        let blocked_by: Result<_, _> = self.blocked_by.iter().map(|slug| slug.parse()).collect();
        let fields = Fields {
            title: checked_title(text("title").unwrap_or_default()).map_err(|refusal| flaw("title", refusal))?,
            stage: parsed!("stage").ok_or_else(|| flaw("stage", Refusal::usage("no stage", "add `stage: inbox`")))?,
            kind: parsed!("type").unwrap_or_default(),
            rung: parsed!("difficulty").unwrap_or_default(),
            parent: parsed!("parent"),
            blocked_by: blocked_by.map_err(|refusal| flaw("blocked_by", refusal))?,
        };
        Ok((fields, text("rev").and_then(|rev| rev.parse().ok())))
    }
}
