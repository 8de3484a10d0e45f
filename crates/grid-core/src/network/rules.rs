//! The network's limits, and its search.

use serde::{Deserialize, Serialize};

use super::{Ask, AskKind, Claim, Leave, OWNER, Profile, SCHEDULE};
use crate::{Refusal, Settings, spend::Meter, words::words};

const NAME_CAP: usize = 64;
const TEXT_CAP_BYTES: usize = 64 << 10;
const PROFILE_CAP_BYTES: usize = 16 << 10;
/// Hops alone would let a room of several agents multiply each message.
const MOST_MESSAGES_IN_CHAIN: u32 = 200;

pub fn checked_name(typed: &str) -> Result<String, Refusal> {
    let name = typed.trim();
    let is_plain = |c: char| c.is_alphanumeric() || " -_.'&()".contains(c);
    if !name.starts_with(char::is_alphanumeric) || name.chars().count() > NAME_CAP || !name.chars().all(is_plain) {
        let fix = format!("use up to {NAME_CAP} letters, digits, spaces, dots, hyphens and underscores");
        return Err(Refusal::usage(format!("`{typed}` is not a name"), fix));
    }
    if [OWNER, SCHEDULE].iter().any(|kept| name.eq_ignore_ascii_case(kept)) {
        return Err(Refusal::usage(format!("the name `{name}` is Grid's own"), "choose another"));
    }
    Ok(name.into())
}

pub fn checked_text(text: &str) -> Result<&str, Refusal> {
    match text.trim() {
        "" => Err(Refusal::usage("the message is empty", "say what you want")),
        text if text.len() > TEXT_CAP_BYTES => {
            Err(Refusal::usage("a message is limited to 64 KiB", "send less, or say where the rest is"))
        }
        text => Ok(text),
    }
}

impl Profile {
    pub fn checked(self) -> Result<Self, Refusal> {
        let skills = self.skills.iter().map(|skill| skill.id.len() + skill.name.len() + skill.description.len() + 1);
        if self.description.len() + skills.sum::<usize>() > PROFILE_CAP_BYTES {
            return Err(Refusal::usage(
                "a description and its skills are limited to 16 KiB",
                "put the rest in prompt.md",
            ));
        }
        Ok(Self { name: checked_name(&self.name)?, ..self })
    }

    fn score(&self, wanted: &str) -> u32 {
        let has = |text: &str| {
            words_of(text).any(|word| word.starts_with(wanted) || (word.len() > 3 && wanted.starts_with(&word)))
        };
        let in_skills =
            |text: fn(&super::Skill) -> [&str; 2]| self.skills.iter().any(|skill| text(skill).into_iter().any(has));
        let is_named = has(&self.name) || in_skills(|skill| [&skill.id, &skill.name]);
        3 * u32::from(is_named) + u32::from(has(&self.description) || in_skills(|skill| [&skill.description, ""]))
    }
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Those that have any of the words, the best first. With no words, all.
pub fn ranked<T>(all: Vec<T>, profile: impl Fn(&T) -> &Profile, text: &str) -> Vec<T> {
    const MOST_WORDS: usize = 32;
    let wanted: Vec<_> = words_of(text).take(MOST_WORDS).collect();
    let score = |one: T| (wanted.iter().map(|word| profile(&one).score(word)).sum::<u32>(), one);
    let mut scored: Vec<_> = all.into_iter().map(score).filter(|(score, _)| *score > 0 || wanted.is_empty()).collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(_, one)| one).collect()
}

/// All that follows from one message of the owner's or a schedule's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chain {
    pub messages: u32,
    pub meter: Meter,
}

words! {
    /// Whether an agent may work on a delivery.
    Go, "verdict" {
        Yes,
        /// Its chain has spent `budget.chain`, so it fails.
        OverChainBudget,
        /// It waits for the next day, or a larger `budget.day`.
        OverDayBudget,
        /// It has been settled or cancelled.
        Gone,
    }
}

impl Chain {
    /// Refuses a new message at this distance from the chain's start. An answer is never refused.
    pub fn admit(&self, hops: u32, settings: &Settings) -> Result<(), Refusal> {
        let limit = match settings.most_hops.0 {
            most if hops > most => format!("{most} hops (network.hops)"),
            _ if self.messages >= MOST_MESSAGES_IN_CHAIN => format!("{MOST_MESSAGES_IN_CHAIN} messages"),
            _ => return Ok(()),
        };
        Err(Refusal::contract(
            format!("this conversation has reached its limit of {limit}"),
            "answer with what you have",
        ))
    }

    pub fn verdict(&self, today: Meter, settings: &Settings) -> Go {
        match () {
            () if self.meter.has_reached(settings.chain_budget, settings.token_rate) => Go::OverChainBudget,
            () if today.has_reached(settings.day_budget, settings.token_rate) => Go::OverDayBudget,
            () => Go::Yes,
        }
    }
}

impl AskKind {
    /// A question has its own.
    pub fn options(self) -> Vec<String> {
        match self {
            AskKind::Claim => Claim::ALL.iter().map(Claim::to_string).collect(),
            AskKind::Permission => Leave::ALL.iter().map(Leave::to_string).collect(),
            AskKind::Question => Vec::new(),
        }
    }
}

impl Ask {
    pub fn how_to_answer(&self) -> String {
        let any = (self.kind == AskKind::Question).then_some("<text>");
        format!(
            "grid queue answer {} {}",
            self.id,
            Vec::from_iter(self.options.iter().map(String::as_str).chain(any)).join(" | ")
        )
    }

    pub fn read_answer(&self, typed: &str) -> Result<String, Refusal> {
        let option = self.options.iter().find(|option| option.eq_ignore_ascii_case(typed.trim())).map(String::as_str);
        let answer = option.or(Some(typed.trim()).filter(|text| self.kind == AskKind::Question && !text.is_empty()));
        answer
            .map(Into::into)
            .ok_or_else(|| Refusal::usage(format!("`{typed}` does not answer {}", self.id), self.how_to_answer()))
    }
}
