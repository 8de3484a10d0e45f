//! What agents have used, and the budgets that stop them.

use std::{fmt, iter::Sum, ops::AddAssign, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, Refusal, words::words};

/// Millionths of a US dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Money(pub u64);

impl Money {
    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * 1e6).round() as u64)
    }

    fn dollars(self) -> f64 {
        self.0 as f64 / 1e6
    }
}

impl fmt::Display for Money {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "${:.2}", self.dollars())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// Cached ones included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    #[serde(rename = "micro_usd")]
    pub cost: Money,
    /// Those of the tokens that came with no cost.
    #[serde(skip_serializing_if = "is_none")]
    pub unpriced_tokens: u64,
    /// Whether an agent left out some cost, so that the figure is only a floor.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_cost: bool,
    /// The same, for the tokens.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_tokens: bool,
}

fn is_none(count: &u64) -> bool {
    *count == 0
}

impl Usage {
    /// What an agent reported: tokens in and out, and their cost. What it left out stays unknown.
    pub fn reported(tokens: Option<(u64, u64)>, cost: Option<Money>) -> Self {
        let (input_tokens, output_tokens) = tokens.unwrap_or_default();
        Self {
            input_tokens,
            output_tokens,
            cost: cost.unwrap_or_default(),
            unpriced_tokens: if cost.is_none() { input_tokens.saturating_add(output_tokens) } else { 0 },
            lacks_cost: cost.is_none(),
            lacks_tokens: tokens.is_none(),
        }
    }

    /// Whether it has no figure to show.
    pub fn is_zero(&self) -> bool {
        (self.input_tokens, self.output_tokens, self.cost.0) == (0, 0, 0)
    }

    pub fn tokens(&self) -> Figure<u64> {
        Figure::new(self.input_tokens.saturating_add(self.output_tokens), self.lacks_tokens)
    }

    pub fn input(&self) -> Figure<u64> {
        Figure::new(self.input_tokens, self.lacks_tokens)
    }

    pub fn output(&self) -> Figure<u64> {
        Figure::new(self.output_tokens, self.lacks_tokens)
    }

    pub fn price(&self) -> Figure<Money> {
        Figure::new(self.cost, self.lacks_cost)
    }

    /// For where only one figure fits.
    pub fn price_or_tokens(&self) -> String {
        self.price().known.map_or_else(|| format!("{} tokens", self.tokens()), |_| self.price().to_string())
    }

    /// How far this is past `earlier`.
    pub fn beyond(self, earlier: Self) -> Self {
        self.each(earlier, u64::saturating_sub)
    }

    fn each(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            input_tokens: combine(self.input_tokens, other.input_tokens),
            output_tokens: combine(self.output_tokens, other.output_tokens),
            cost: Money(combine(self.cost.0, other.cost.0)),
            unpriced_tokens: combine(self.unpriced_tokens, other.unpriced_tokens),
            lacks_cost: self.lacks_cost || other.lacks_cost,
            lacks_tokens: self.lacks_tokens || other.lacks_tokens,
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = self.each(more, u64::saturating_add);
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| sum.each(part, u64::saturating_add))
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.price() {
            Figure { known: None, .. } => out.write_str("cost unknown"),
            price => price.fmt(out),
        }?;
        match self.tokens().known {
            Some(_) => write!(out, ", {} tokens in, {} out", self.input(), self.output()),
            None => out.write_str(", tokens unknown"),
        }
    }
}

/// A total that agents may have reported only some of, or none of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figure<T> {
    pub known: Option<T>,
    pub is_floor: bool,
}

impl<T: Default + PartialEq> Figure<T> {
    pub fn new(sum: T, is_floor: bool) -> Self {
        Self { known: Some(sum).filter(|sum| !is_floor || *sum != T::default()), is_floor }
    }
}

impl<T: fmt::Display> fmt::Display for Figure<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.known {
            Some(sum) => write!(out, "{sum}{}", if self.is_floor { "+" } else { "" }),
            None => out.write_str(UNKNOWN),
        }
    }
}

pub const UNKNOWN: &str = "unknown";

/// What used it, and who pays, as far as the agent says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Source {
    pub model: Option<String>,
    pub account: Option<String>,
    /// One of the agent's own running totals, by name, with this included. Only what passes it later is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running_total: Option<(String, Usage)>,
}

words! {
    /// What a row of the cost table is for.
    Key, "key of the cost table" { Model, Project, Session, Account, Day }
}

/// How much of one of a subscription's allowances has gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    pub name: String,
    pub used_percent: f64,
    pub resets_at: Option<Millis>,
}

words! {
    Budget, "budget" { Card, Day }
}

/// What has been used against one budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Meter {
    pub used: Usage,
    /// What had been spent when the owner last said to go on. The budget counts from there.
    pub forgiven: Money,
    #[serde(skip_serializing_if = "is_none")]
    pub forgiven_tokens: u64,
}

impl Meter {
    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }

    /// What counts against the budget. `rate` is for each million tokens that came with no cost.
    pub fn counted(&self, Limit(rate): Limit) -> Money {
        let tokens = self.used.unpriced_tokens.saturating_sub(self.forgiven_tokens);
        let assumed = tokens.saturating_mul(rate.unwrap_or_default().0) / 1_000_000;
        Money(self.used.cost.0.saturating_sub(self.forgiven.0).saturating_add(assumed))
    }

    pub fn has_reached(&self, Limit(limit): Limit, rate: Limit) -> bool {
        limit.is_some_and(|limit| self.counted(rate) >= limit)
    }

    pub(crate) fn renew(&mut self) {
        (self.forgiven, self.forgiven_tokens) = (self.used.cost, self.used.unpriced_tokens);
    }

    /// The day that a time falls in, counted in UTC.
    pub fn day_of(now: Millis) -> i64 {
        now.div_euclid(crate::DAY)
    }
}

/// A budget's size in dollars, or `off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit(pub Option<Money>);

impl FromStr for Limit {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let dollars = text.trim().trim_start_matches('$').parse::<f64>().ok().filter(|dollars| dollars.is_finite());
        match dollars.map(Money::from_dollars) {
            Some(limit) if limit.0 > 0 => Ok(Self(Some(limit))),
            _ if text.trim().eq_ignore_ascii_case("off") => Ok(Self(None)),
            _ => {
                Err(Refusal::usage(format!("`{text}` is not a budget"), "give dollars above 0, such as 12.50, or off"))
            }
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(limit) => write!(out, "{}", limit.dollars()),
            None => out.write_str("off"),
        }
    }
}
