//! The guidance that agents work under. A prompt carries a topic's first paragraph, and `grid help` prints it all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Refusal, Settings, text::clean, words::words};

pub const PAGE_CAP: usize = 3000;

words! {
    Topic, "help topic" {
        CheckFailure, Permissions, Authorization, Testing, Recovery, DeliverRecovery, PlanFormat, ReviewFormat, Handoffs,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    pub topic: Topic,
    pub title: String,
    pub page: usize,
    pub pages: usize,
    pub text: String,
}

impl Topic {
    /// Its title and its text.
    fn built_in(self) -> (&'static str, &'static str) {
        let file = match self {
            Topic::CheckFailure => include_str!("check-failure.md"),
            Topic::Permissions => include_str!("permissions.md"),
            Topic::Authorization => include_str!("authorization.md"),
            Topic::Testing => include_str!("testing.md"),
            Topic::Recovery => include_str!("recovery.md"),
            Topic::DeliverRecovery => include_str!("deliver-recovery.md"),
            Topic::PlanFormat => include_str!("plan-format.md"),
            Topic::ReviewFormat => include_str!("review-format.md"),
            Topic::Handoffs => include_str!("handoffs.md"),
        };
        file.trim_start_matches("# ").trim_end().split_once("\n\n").unwrap_or_default()
    }

    fn own_wording(self, settings: &Settings) -> Option<String> {
        let wording = settings.get(&format!("guidance.{self}")).ok()?;
        Some(clean(&wording).trim().to_owned()).filter(|wording| !wording.is_empty())
    }

    pub fn title(self) -> &'static str {
        self.built_in().0
    }

    /// Its text where the workspace has no wording of its own.
    pub fn usual_text(self) -> &'static str {
        self.built_in().1
    }

    /// What a prompt carries. The workspace's own wording is carried whole.
    pub fn brief(self, settings: &Settings) -> String {
        self.own_wording(settings).unwrap_or_else(|| self.usual_text().split("\n\n").next().unwrap_or_default().into())
    }

    pub fn page(self, page: usize, settings: &Settings) -> Result<Page, Refusal> {
        const ROOM_FOR_NEXT: usize = 100;
        let text = self.own_wording(settings).unwrap_or_else(|| self.usual_text().into());
        let all = pages(&text, PAGE_CAP - ROOM_FOR_NEXT);
        let text = page.checked_sub(1).and_then(|index| all.get(index)).ok_or_else(|| {
            Refusal::usage(format!("{self} has no page {page}"), format!("ask for a page from 1 to {}", all.len()))
        })?;
        let next = if page < all.len() { format!("\n\nmore: grid help {self} {}", page + 1) } else { String::new() };
        Ok(Page { topic: self, title: self.title().into(), page, pages: all.len(), text: format!("{text}{next}") })
    }
}

/// Breaks at the last paragraph, line or word that fits.
fn pages(mut text: &str, cap: usize) -> Vec<&str> {
    let mut pages = Vec::new();
    while let Some((full, _)) = text.char_indices().nth(cap) {
        let end = ["\n\n", "\n", " "].iter().find_map(|gap| text[..full].rfind(gap)).unwrap_or(full);
        pages.push(text[..end].trim_end());
        text = text[end..].trim_start();
    }
    pages.push(text);
    pages
}
