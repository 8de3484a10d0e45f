//! A card's file, split so that Grid can change its own keys and leave every other byte alone.

use std::{collections::BTreeMap, fmt, ops::Range};

use serde::de::IgnoredAny;

use super::{Fields, clean, fields::Written, yaml};
use crate::{Refusal, words::words};

pub const FILE_CAP_BYTES: usize = 4 << 20;

pub fn too_large() -> Refusal {
    Refusal::usage("a card's file is limited to 4 MiB", "keep long material in a file of its own, and link to it")
}

words! {
    Note, "key" {
        Adapter,
        /// What it was imported from.
        Origin,
    }
}

/// Why a file is not a card, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub line: usize,
    pub cause: String,
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.cause)
    }
}

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        Refusal::contract(format!("the card's file does not parse: {flaw}"), "correct that line and save again")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CardFile {
    /// Everything up to the front matter: a byte-order mark, blank lines and the opening `---`.
    opening: String,
    pub(super) head: String,
    closing: String,
    /// With LF line ends, however the file was saved.
    pub body: String,
    line_end: &'static str,
}

impl Default for CardFile {
    fn default() -> Self {
        Self {
            opening: "---\n".into(),
            head: String::new(),
            closing: "---\n".into(),
            body: String::new(),
            line_end: "\n",
        }
    }
}

impl CardFile {
    /// Finds the front matter without reading it.
    pub fn split(text: &str) -> Result<Self, Flaw> {
        if text.len() > FILE_CAP_BYTES {
            return Err(Flaw { line: 1, cause: too_large().message });
        }
        let cleaned = clean(text);
        let mut lines = cleaned.split_inclusive('\n').peekable();
        let mut opening = String::from(if text.starts_with('\u{feff}') { "\u{feff}" } else { "" });
        opening.extend(std::iter::from_fn(|| lines.next_if(|line| line.trim().is_empty())));
        let is_fence = |line: &&str| line.trim_end() == "---";
        let missing = |line, which: &str| Flaw { line, cause: format!("the front matter has no {which} `---` line") };
        opening += lines.next_if(is_fence).ok_or_else(|| missing(1, "opening"))?;
        let head = std::iter::from_fn(|| lines.next_if(|line| !is_fence(line))).collect();
        let closing = lines.next().ok_or_else(|| missing(opening.lines().count(), "closing"))?.into();
        let after_first = text.trim_start_matches(|c| !matches!(c, '\r' | '\n'));
        let line_end = ["\r\n", "\r"].into_iter().find(|end| after_first.starts_with(end)).unwrap_or("\n");
        Ok(Self { opening, head, closing, body: lines.collect(), line_end })
    }

    /// Reads the keys that Grid owns, with the `rev` that the file was saved from.
    pub fn fields(&self) -> Result<(Fields, Option<u32>), Flaw> {
        let above = self.opening.lines().count();
        let written: Written = yaml::read(&self.head).map_err(|flaw| Flaw { line: above + flaw.line, ..flaw })?;
        let line_of = |span: Range<usize>| above + self.head[..span.start].lines().count() + 1;
        // A second line is already one too many, and numbering every repeat would take quadratic time.
        written.check(|key| self.entries(key).take(2).map(line_of).collect())
    }

    pub fn parse(text: &str) -> Result<(Self, Fields), Flaw> {
        let file = Self::split(text)?;
        let fields = file.checked_fields()?;
        Ok((file, fields))
    }

    /// The keys that Grid owns, if it can also write them.
    pub(super) fn checked_fields(&self) -> Result<Fields, Flaw> {
        let (fields, rev) = self.fields()?;
        let own = fields.entries(rev.unwrap_or(0)).map(|(key, value)| value.map(|value| line(key, &value)));
        if !self.head.split_inclusive('\n').all(|written| own.iter().flatten().any(|line| line == written)) {
            self.check_writable(&fields)?;
        }
        Ok(fields)
    }

    /// YAML has shapes in which a key cannot be added or changed by its line: one `{…}`, an end mark, a shared anchor.
    fn check_writable(&self, fields: &Fields) -> Result<(), Flaw> {
        let flaw = |offset: usize, cause: &str| Flaw {
            line: self.opening.lines().count() + self.head[..offset].lines().count() + 1,
            cause: format!("Grid could not change its own keys here; {cause}"),
        };
        for span in fields.entries(0).iter().filter_map(|(key, _)| self.entries(key).next()) {
            let entry = &self.head[span.clone()];
            if !entry.contains(": *") && yaml::read::<IgnoredAny>(entry).is_err() {
                return Err(flaw(span.start, "indent the lines that continue this one"));
            }
            let after_marks = entry.split('&').skip(1);
            let mut anchors = after_marks.filter_map(|rest| rest.split([' ', '\t', '\n', ',', ']']).next());
            if self.head.contains('*') && anchors.any(|name| self.has_alias(name)) {
                return Err(flaw(span.start, "write the value out, with no anchor"));
            }
        }
        let (mut trial, other) = (self.clone(), fields.all_changed());
        for wanted in [other.clone(), Fields { parent: None, blocked_by: Vec::new(), ..other }] {
            trial.set_fields(&wanted, u32::MAX);
            if trial.fields() != Ok((wanted, Some(u32::MAX))) {
                return Err(flaw(0, "write the front matter as plain `key: value` lines"));
            }
        }
        Ok(())
    }

    fn has_alias(&self, anchor: &str) -> bool {
        !anchor.is_empty() && self.head.contains(&format!("*{anchor}"))
    }

    /// Rewrites the keys whose values differ, keeping a comment at the end of the line.
    pub fn set_fields(&mut self, fields: &Fields, rev: u32) {
        let wanted = fields.entries(rev);
        let stands = |file: &Self, key, value: &Option<String>| {
            file.entries(key).next().map(|span| &file.head[span]) == value.as_ref().map(|v| line(key, v)).as_deref()
        };
        // Reading YAML is the slow part, and needed only for a key that someone has spelled their own way.
        let mut read = None;
        for (position, (key, value)) in wanted.iter().enumerate() {
            if stands(self, key, value) {
                continue;
            }
            let span = self.entries(key).next();
            if span.is_some() && *key != "rev" {
                let read = read.get_or_insert_with(|| self.fields().ok().map(|(fields, _)| fields.entries(rev)));
                if read.as_ref().is_some_and(|read| read[position].1 == *value) {
                    continue;
                }
            }
            let span = span.unwrap_or(self.head.len()..self.head.len());
            let comment = trailing_comment(&self.head[span.clone()]);
            let entry = value.as_ref().map(|value| line(key, &format!("{value}{comment}"))).unwrap_or_default();
            self.head.replace_range(span, &entry);
        }
    }

    /// The front matter's text, and how many lines stand above it.
    pub fn front_matter(&self) -> (&str, usize) {
        (&self.head, self.opening.lines().count())
    }

    /// The value of a key that no gate rests on, so that the file is its only home.
    pub fn note(&self, key: Note) -> Option<String> {
        let entry = &self.head[self.entries(key.as_str()).next()?];
        yaml::read::<BTreeMap<String, String>>(entry).ok()?.into_values().next()
    }

    /// An empty value takes the key out.
    pub(crate) fn set_note(&mut self, key: Note, value: &str) {
        let span = self.entries(key.as_str()).next().unwrap_or(self.head.len()..self.head.len());
        let entry = line(key.as_str(), &serde_json::Value::from(value.replace(char::is_control, " ")).to_string());
        self.head.replace_range(span, if value.is_empty() { "" } else { &entry });
    }

    /// Where each top-level entry for `key` stands in the front matter, with the lines that continue it.
    fn entries<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut offset = 0;
        self.head.split_inclusive('\n').filter_map(move |line| {
            let start = offset;
            offset += line.len();
            let (name, _) = line.split_once(':').filter(|(_, value)| value.starts_with([' ', '\t', '\n']))?;
            let name = name.trim_end_matches([' ', '\t']);
            let name =
                ['"', '\''].iter().find_map(|quote| name.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(name);
            name.eq_ignore_ascii_case(key).then(|| start..offset + continuation(&self.head[offset..]))
        })
    }
}

fn line(key: &str, value: &str) -> String {
    format!("{key}: {value}\n")
}

/// The length of the indented or listed lines at the start of `rest`.
fn continuation(rest: &str) -> usize {
    let (mut length, mut offset) = (0, 0);
    for line in rest.split_inclusive('\n') {
        offset += line.len();
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        if !line.starts_with([' ', '\t', ']']) && !line.starts_with("- ") && line != "-\n" {
            break;
        }
        length = offset;
    }
    length
}

fn trailing_comment(entry: &str) -> &str {
    let line = entry.lines().next().unwrap_or_default();
    let value = line.split_once(':').map_or("", |(_, value)| value.trim_start());
    let after_quotes = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => &value[value.rfind(quote).unwrap_or(0)..],
        _ => value,
    };
    after_quotes.find(" #").map_or("", |start| &after_quotes[after_quotes[..start].trim_end().len()..])
}

impl fmt::Display for CardFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.closing.ends_with('\n') || self.body.is_empty() { "" } else { "\n" };
        for part in [&self.opening, &self.head, &self.closing, gap, &self.body] {
            if self.line_end == "\n" {
                out.write_str(part)?
            } else {
                out.write_str(&part.replace('\n', self.line_end))?
            }
        }
        Ok(())
    }
}
