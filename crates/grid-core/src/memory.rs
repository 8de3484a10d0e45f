//! What a project remembers between cards. Each tab is a Markdown list, which people may edit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Refusal,
    text::{clean, one_line},
    words::words,
};

/// The memory that every project's agents are given.
pub const SHARED: &str = "shared";
const ENTRY_CAP: usize = 2000;

words! {
    Tab, "memory tab" { Facts, Decisions, Runbook, Environment }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub tab: Tab,
    /// From 1 in each tab.
    pub number: usize,
    pub heading: String,
    pub body: String,
}

impl Entry {
    pub fn text(&self) -> String {
        if self.body.is_empty() { self.heading.clone() } else { format!("{}: {}", self.heading, self.body) }
    }
}

/// An entry as its file holds it.
pub fn line(heading: &str, body: &str) -> Result<String, Refusal> {
    let (heading, body) = (one_line(heading).replace('*', "\\*"), one_line(body));
    if heading.is_empty() {
        return Err(Refusal::usage("the heading is empty", "say in a few words what to remember"));
    }
    if heading.chars().count() + body.chars().count() > ENTRY_CAP {
        let message = format!("a memory is limited to {ENTRY_CAP} characters");
        return Err(Refusal::usage(message, "put the detail in the repository, and remember where it is"));
    }
    Ok(format!("- **{heading}** {body}").trim_end().into())
}

/// Each line that is not a heading starts an entry, unless it is indented under one.
pub fn entries(tab: Tab, file: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in clean(file).lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        if let Some(last) = entries.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            last.body.extend((!last.body.is_empty()).then_some(' '));
            last.body += &one_line(line);
            continue;
        }
        let text = ["- ", "* ", "+ "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line).trim();
        let bold =
            text.strip_prefix("**").and_then(|rest| rest.split_once("** ").or(rest.strip_suffix("**").zip(Some(""))));
        let (heading, body) = bold.unwrap_or((text, ""));
        entries.push(Entry {
            tab,
            number: entries.len() + 1,
            heading: heading.replace("\\*", "*"),
            body: body.trim().into(),
        });
    }
    entries
}
