//! The board's addresses. All that a view shows is in its address, so any view can be reloaded or bookmarked.

use grid_core::{CardRef, CardType, Refusal, Rung, Slug, spend::Key};
use serde::{Deserialize, Serialize};

/// The query string of any view. Each reads the keys that it knows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Params {
    pub q: Option<String>,
    pub project: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<CardType>,
    pub difficulty: Option<Rung>,
    pub mine: Option<bool>,
    pub limit: Option<u32>,
    pub card: Option<CardRef>,
    pub edit: Option<bool>,
    pub diff: Option<String>,
    pub since: Option<bool>,
    pub split: Option<bool>,
    /// A changed file's position, from 0.
    pub file: Option<usize>,
    /// The gaps of a diff that are unfolded, with dots between.
    pub open: Option<String>,
    pub page: Option<usize>,
    /// The line that a comment is being written on.
    pub comment: Option<u32>,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub log: Option<String>,
    pub session: Option<u32>,
    pub from: Option<u64>,
    pub until: Option<u64>,
    pub task: Option<i64>,
    pub room: Option<String>,
    pub by: Option<Key>,
    pub days: Option<u32>,
}

impl Params {
    pub fn read(query: &str) -> Result<Self, Refusal> {
        serde_urlencoded::from_str(query)
            .map_err(|error| Refusal::usage(format!("the address is not valid: {error}"), "check what follows its ?"))
    }

    pub fn of_project(project: Option<&str>) -> Self {
        Self { project: project.map(Into::into), ..Self::default() }
    }

    pub fn of_card(card: &Slug) -> Self {
        Self { card: Some(card.into()), ..Self::default() }
    }

    pub fn at(&self, path: &str) -> String {
        match serde_urlencoded::to_string(self).unwrap_or_default().as_str() {
            "" => path.into(),
            query => format!("{path}?{query}"),
        }
    }
}

/// The card, on the tab that suits its stage.
pub fn card(card: &Slug) -> String {
    format!("/card/{}", card.number)
}

pub fn tab(card: &Slug, tab: &str) -> String {
    format!("/card/{}/{tab}", card.number)
}

pub fn code(card: &Slug, path: &str, line: Option<u32>) -> String {
    Params { path: Some(path.into()), line, ..Params::default() }.at(&tab(card, "code"))
}

pub fn log(card: &Slug, name: &str) -> String {
    Params { log: Some(name.into()), ..Params::default() }.at(&tab(card, "code"))
}

pub fn dialog(name: &str, card: &Slug) -> String {
    Params::of_card(card).at(&format!("/dialog/{name}"))
}
