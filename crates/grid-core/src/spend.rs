//! What agents have used, and the budgets that stop them.

use std::{fmt, ops::AddAssign, str::FromStr};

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
}

impl Usage {
    pub fn is_zero(&self) -> bool {
        *self == Self::default()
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
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = self.each(more, u64::saturating_add);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {} tokens in, {} out", self.cost, self.input_tokens, self.output_tokens)
    }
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
}

impl Meter {
    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_reached(&self, Limit(limit): Limit) -> bool {
        limit.is_some_and(|limit| self.used.cost.0.saturating_sub(self.forgiven.0) >= limit.0)
    }

    /// The day that a time falls in, counted in UTC.
    pub fn day_of(now: Millis) -> i64 {
        now.div_euclid(86_400_000)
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
