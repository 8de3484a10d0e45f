//! A card as it arrives from another tracker.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CardType, Stage, checked_title, name::TITLE_CAP, text::one_line};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Imported {
    /// Names it for good. A project takes each origin once.
    pub origin: String,
    pub title: String,
    pub body: String,
    #[serde(rename = "type")]
    pub kind: CardType,
    pub stage: Stage,
    pub adapter: Option<String>,
    /// The origin of its masterplan.
    pub parent: Option<String>,
    /// The origins of its blockers.
    pub blocked_by: Vec<String>,
}

/// A title that fits, and the body, which starts with the whole title if that had to be shortened.
pub fn titled(title: &str, body: &str) -> (String, String) {
    let whole = one_line(&title.replace(|c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}', " "));
    match checked_title(&whole) {
        Ok(title) => (title, body.into()),
        Err(_) if whole.is_empty() => ("Untitled".into(), body.into()),
        Err(_) => {
            let start: String = whole.chars().take(TITLE_CAP - 1).collect();
            (format!("{}…", start.trim_end()), format!("{whole}\n\n{body}"))
        }
    }
}
