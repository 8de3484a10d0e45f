//! What other trackers' statuses and types mean. Both are open sets, and the card's body keeps the word.

use grid_core::{CardType, Stage};

#[rustfmt::skip]
const STAGES: [(Stage, &[&str]); 3] = [
    (Stage::Close, &[
        "done", "closed", "complete", "completed", "resolved", "fixed", "finished", "shipped", "released", "merged", "archived",
        "canceled", "cancelled", "wontdo", "wontfix", "duplicate", "rejected", "declined", "obsolete", "abandoned",
    ]),
    (Stage::Review, &["review", "inreview", "codereview", "underreview", "readyforreview", "needsreview", "qa", "inqa", "testing"]),
    (Stage::Doing, &["inprogress", "doing", "started", "active", "wip", "hooked", "needsfix", "indevelopment"]),
];

pub fn letters(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn stage(status: &str) -> Stage {
    let status = letters(status);
    STAGES.iter().find(|(_, words)| words.contains(&status.as_str())).map_or(Stage::Inbox, |(stage, _)| *stage)
}

pub fn kind(word: &str) -> Option<CardType> {
    Some(match letters(word).as_str() {
        "bug" | "defect" => CardType::Bug,
        "chore" | "docs" | "documentation" | "maintenance" => CardType::Chore,
        "spike" | "research" | "decision" => CardType::Research,
        "epic" | "milestone" => CardType::Masterplan,
        "feature" | "story" | "enhancement" => CardType::Feature,
        _ => return None,
    })
}
