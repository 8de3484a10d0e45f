//! The types that a setting can have.

use std::{fmt, str::FromStr};

use crate::{DeliveryMode, Refusal, Rung, Runtime, Switch, matrix::Choice, spend::Limit, words::words};

/// Any text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(pub String);

/// A whole number of at least `LEAST`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count<const LEAST: u32 = 1>(pub u32);

/// A difficulty, or `off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RungOrOff(pub Option<Rung>);

words! {
    When, "choice of when" { Needed, Always }
}

words! {
    Strictness, "choice for a gate" { Off, Warn, Block }
}

/// A delivery mode, or `ask` until one is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModeOrAsk(pub Option<DeliveryMode>);

impl FromStr for ModeOrAsk {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        Ok(Self(if text.trim().eq_ignore_ascii_case("ask") { None } else { Some(text.parse()?) }))
    }
}

impl fmt::Display for ModeOrAsk {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0.map_or("ask", DeliveryMode::as_str))
    }
}

/// An agent, or `off`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentOrOff(pub Option<Choice>);

impl FromStr for AgentOrOff {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        match text.parse::<Choice>()? {
            _ if text.parse() == Ok(Switch::Off) => Ok(Self(None)),
            choice if choice.runtime.is_some_and(|runtime| runtime != Runtime::Manual) => Ok(Self(Some(choice))),
            _ => Err(Refusal::usage(
                format!("`{text}` names no agent"),
                "give one such as codex or codex:<model>, or off",
            )),
        }
    }
}

impl fmt::Display for AgentOrOff {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or_else(|| Switch::Off.to_string(), Choice::to_string).fmt(out)
    }
}

/// Some difficulties with commas between, or `off`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rungs(pub Vec<Rung>);

impl FromStr for Rungs {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        text.split(',')
            .filter_map(|word| word.parse().map(|RungOrOff(rung)| rung).transpose())
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl fmt::Display for Rungs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(|rung| rung.as_str()).collect();
        if names.is_empty() { out.write_str("off") } else { out.write_str(&names.join(",")) }
    }
}

impl FromStr for Words {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        Ok(Self(text.into()))
    }
}

impl<const LEAST: u32> FromStr for Count<LEAST> {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let count = text.trim().parse().ok().filter(|count| *count >= LEAST).map(Self);
        count.ok_or_else(|| {
            Refusal::usage(format!("`{text}` is not a count"), format!("give a whole number from {LEAST}"))
        })
    }
}

impl FromStr for RungOrOff {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let or_off = |wrong: Refusal| Refusal { fix: format!("{}, off", wrong.fix), ..wrong };
        if text.parse() == Ok(Switch::Off) { Ok(Self(None)) } else { Ok(Self(Some(text.parse().map_err(or_off)?))) }
    }
}

impl fmt::Display for Words {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<const LEAST: u32> fmt::Display for Count<LEAST> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Display for RungOrOff {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0.map_or("off", Rung::as_str))
    }
}

impl RungOrOff {
    pub fn is_at_least(self, rung: Rung) -> bool {
        self.0 >= Some(rung)
    }
}

/// The type of a setting.
pub(crate) trait Typed {
    /// Every value that it can have, or none if it is free text.
    fn choices() -> Vec<&'static str> {
        Vec::new()
    }
}

impl Typed for Words {}
impl<const LEAST: u32> Typed for Count<LEAST> {}
impl Typed for Limit {}
impl Typed for AgentOrOff {}
impl Typed for Rungs {}

impl Typed for RungOrOff {
    fn choices() -> Vec<&'static str> {
        [vec!["off"], Rung::choices()].concat()
    }
}

impl Typed for ModeOrAsk {
    fn choices() -> Vec<&'static str> {
        [vec!["ask"], DeliveryMode::choices()].concat()
    }
}
