//! Triggers: what a project wants done before a step that is hard to take back.

use serde::{Deserialize, Serialize};

use crate::{Actor, gate::Verdict, words::words};

pub const GATE: &str = "triggers";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trigger {
    pub id: String,
    pub phase: String,
    pub instruction: String,
    /// Whether only the owner can let the step go ahead. Otherwise an agent is stopped once, and told.
    #[serde(default)]
    pub ask: bool,
}

words! {
    /// The steps that Grid itself fires triggers before.
    Phase, "phase" { Commit, Close, Install, Rewrite, Push }
}

fn starts(text: &str) -> impl Iterator<Item = String> {
    const FILLERS: [&str; 5] = ["a", "an", "the", "any", "before"];
    let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    // Enough of each for "close" to meet "closing".
    words
        .filter(|word| !word.is_empty() && !FILLERS.contains(&word.as_str()))
        .map(|word| word.chars().take(4).collect())
}

impl Trigger {
    /// Whether its phase or id has each of these words.
    pub fn is_for(&self, phase: &str) -> bool {
        let own: Vec<_> = starts(&self.phase).chain(starts(&self.id)).collect();
        starts(phase).all(|word| own.contains(&word))
    }

    pub fn fires_at(&self, phase: Phase) -> bool {
        self.is_for(phase.as_str()) && starts(&self.phase).next().is_none_or(|first| first != "afte")
    }
}

pub fn instructions(fired: &[Trigger]) -> String {
    Vec::from_iter(fired.iter().map(|trigger| format!("Trigger {}: {}", trigger.id, trigger.instruction))).join(" ")
}

/// The gate's verdict on closing a card. None if no trigger fires.
pub fn before_close(fired: &[Trigger], actor: &Actor) -> Option<Verdict> {
    match fired.iter().any(|trigger| trigger.ask) && *actor != Actor::Owner {
        _ if fired.is_empty() => None,
        true => Some(Verdict::block(
            instructions(fired),
            "the owner does that, and then closes the card with grid card move <ref> close",
        )),
        false => Some(Verdict::Warn(crate::gate::Objection {
            reason: instructions(fired),
            fix: "file a card for what is left".into(),
        })),
    }
}
