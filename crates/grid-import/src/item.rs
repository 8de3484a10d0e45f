//! One record of another tracker, in words that all the readers share.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use grid_core::{CardType, Stage, text::one_line};
use serde_json::Value;

use crate::vocabulary;

pub struct Item {
    pub path: PathBuf,
    pub line: usize,
    pub id: String,
    /// What others may call it, beside its id.
    pub aliases: Vec<String>,
    /// Tells it from another with the same id, and stays the same when it is edited.
    pub mark: String,
    pub title: String,
    pub body: String,
    pub stage: Stage,
    pub kind: CardType,
    pub parent: Option<String>,
    pub blocked_by: Vec<String>,
    pub blocks: Vec<String>,
    pub adapter: Option<String>,
    /// All else that the record says, as Markdown bullets.
    pub facts: String,
}

impl Item {
    pub fn at(path: &Path, line: usize, id: &str, title: &str) -> Self {
        Self {
            path: path.into(),
            line,
            id: one_line(id),
            aliases: Vec::new(),
            mark: String::new(),
            title: one_line(title),
            body: String::new(),
            stage: Stage::Inbox,
            kind: CardType::default(),
            parent: None,
            blocked_by: Vec::new(),
            blocks: Vec::new(),
            adapter: None,
            facts: String::new(),
        }
    }

    /// Takes its stage from a status, and its type from the first of these words that names one.
    pub fn classify(&mut self, status: &str, kinds: impl IntoIterator<Item = String>) {
        self.stage = vocabulary::stage(status);
        self.kind = kinds.into_iter().find_map(|word| vocabulary::kind(&word)).unwrap_or_default();
    }

    pub fn fact(&mut self, name: &str, value: &str) {
        if !value.trim().is_empty() {
            let _ = writeln!(self.facts, "- {}: {}", one_line(name), value.trim().replace('\n', "\n  "));
        }
    }

    /// Each field of a record but these.
    pub fn facts_of(&mut self, record: &Value, shown: &[&str]) {
        let fields = record.as_object().into_iter().flatten().filter(|(name, _)| !shown.contains(&name.as_str()));
        fields.for_each(|(name, value)| self.fact(name, &plain(value)));
    }

    pub fn section(&mut self, heading: &str, text: &str) {
        if !text.trim().is_empty() {
            self.body = format!("{}## {heading}\n\n{}\n", grid_core::text::sealed(&self.body), text.trim());
        }
    }

    /// `fields` name a comment's author, time and text.
    pub fn comments(&mut self, comments: &Value, [author, at, text]: [&str; 3]) {
        for comment in comments.as_array().into_iter().flatten() {
            let heading = format!("Comment by {} {}", plain(&comment[author]), plain(&comment[at]));
            self.section(&one_line(&heading), &grid_core::text::clean(&plain(&comment[text])));
        }
    }
}

/// A value as a person would write it. A person or a label is its name.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(_) => list(value).join(", "),
        _ => ["login", "name", "title"]
            .iter()
            .find_map(|key| value[key].as_str())
            .map_or(value.to_string(), String::from),
    }
}

/// One value, or several.
pub fn list(value: &Value) -> Vec<String> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().map(plain).filter(|text| !text.is_empty()).collect()
}
