//! A point made in review: an attention item or a finding. Both are one severity-tagged bullet.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Refusal, text::one_line, words::words};

const HEADLINE_CAP: usize = 100;
const DETAIL_CAP: usize = 4000;
const STOPS: [char; 3] = ['.', '!', '?'];

words! {
    /// The worst first.
    Severity, "severity" { Critical, Important, Minor }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    pub severity: Severity,
    pub headline: String,
    /// The detail of an attention item, or the evidence of a finding.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// Where the first sentence stops, if another follows it.
fn first_stop(text: &str) -> Option<usize> {
    let goes_on =
        |at: &usize| text[at + 1..].strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let ends_a_sentence = |at: &usize| !["e.g", "i.e", " vs"].iter().any(|short| text[..*at].ends_with(short));
    text.match_indices(STOPS).map(|(at, _)| at).filter(ends_a_sentence).find(goes_on)
}

impl Point {
    pub fn new(severity: Severity, headline: &str, detail: &str) -> Self {
        Self { severity, headline: headline.into(), detail: detail.into(), file: None, line: None }
    }

    /// The point as it will be written, if it keeps the rules.
    pub fn checked(&self) -> Result<Self, Refusal> {
        let (typed, detail) = (self.headline.trim(), one_line(&self.detail));
        let length = typed.chars().count();
        let fault: String = if typed.trim_end_matches(STOPS).is_empty() {
            "the headline is empty".into()
        } else if length > HEADLINE_CAP {
            format!("the headline has {length} characters, and the cap is {HEADLINE_CAP}")
        } else if typed.contains(char::is_control) || first_stop(typed).is_some() {
            "the headline is more than one plain sentence".into()
        } else if detail.is_empty() || detail.chars().count() > DETAIL_CAP {
            format!("the detail or evidence must have 1 to {DETAIL_CAP} characters")
        } else if self.line == Some(0) || (self.line.is_some() && self.file.is_none()) {
            "a line needs its file, and counts from 1".into()
        } else {
            let (headline, file) = (one_line(typed.trim_end_matches('.')), self.file.as_deref().map(one_line));
            return Ok(Self { headline, detail, file, ..self.clone() });
        };
        Err(Refusal::usage(fault, "give one short sentence as the headline, and put the rest after it"))
    }

    /// Whether one replaces the other.
    pub fn is(&self, other: &Self) -> bool {
        self.severity == other.severity && self.headline.eq_ignore_ascii_case(&other.headline)
    }

    /// Whether a bullet's text is this point, whatever its detail.
    pub(crate) fn is_written_as(&self, bullet: &str) -> bool {
        let ends_headline = |rest: &str| {
            rest.is_empty()
                || rest.starts_with(['.', '!', '?', ' '])
                    && !rest
                        .strip_prefix(' ')
                        .is_some_and(|next| !next.starts_with('(') && !self.headline.ends_with(STOPS))
        };
        let own = tagged(bullet).filter(|(severity, _)| *severity == self.severity).is_some_and(|(_, text)| {
            text.split_at_checked(self.headline.len())
                .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(&self.headline) && ends_headline(rest))
        });
        own || Self::read(bullet).is_some_and(|read| read.is(self))
    }

    /// Reads a bullet's text, as Grid writes it or as a person would.
    pub fn read(bullet: &str) -> Option<Self> {
        let (severity, text) = tagged(bullet)?;
        let text = one_line(text);
        let stop =
            first_stop(&text).into_iter().chain(text.find("). ").map(|at| at + 1)).min().or_else(|| text.find(". "));
        let (head, detail) = text.split_at(stop.map_or(text.len(), |at| at + 1));
        let mut point =
            Self::new(severity, head.trim_end_matches('.').trim_matches('*').trim_end_matches('.'), detail.trim());
        let place = point.headline.strip_suffix(')').and_then(|head| head.rsplit_once(" ("));
        if let Some((headline, place)) =
            place.map(|(headline, place)| (headline.to_owned(), place.trim_matches('`').to_owned()))
        {
            match place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
                Some((file, line)) => {
                    (point.headline, point.file, point.line) = (headline, Some(file.into()), Some(line))
                }
                None if place.contains(['.', '/']) && !place.contains(' ') => {
                    (point.headline, point.file) = (headline, Some(place))
                }
                None => {}
            }
        }
        (!point.headline.is_empty()).then_some(point)
    }
}

/// The severity that leads a bullet, as `[critical]`, `**critical**` or `critical:`, and the text after it.
pub(crate) fn tagged(bullet: &str) -> Option<(Severity, &str)> {
    let word = bullet.trim_start_matches(['[', '*', ' ']);
    let (severity, rest) = word.split_at(word.find([']', '*', ':'])?);
    let marks = rest.find(' ').unwrap_or(rest.len());
    Some((severity.parse().ok()?, rest[marks..].trim_start()))
}

/// As the text of its bullet.
impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stop = |text: &str| if text.ends_with(STOPS) { "" } else { "." };
        write!(out, "[{}] {}", self.severity, self.headline)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, " ({file}:{line}).")?,
            (Some(file), None) => write!(out, " ({file}).")?,
            (None, _) => out.write_str(stop(&self.headline))?,
        }
        if self.detail.is_empty() { Ok(()) } else { write!(out, " {}", self.detail) }
    }
}
