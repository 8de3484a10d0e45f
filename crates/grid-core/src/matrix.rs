//! Which model, at what effort, each difficulty gets in each stage.

use std::{fmt, str::FromStr};

use crate::{Refusal, Rung, Stage, words::words};

words! {
    Effort, "level of effort" { Low, Medium, High, Xhigh, Max }
}

/// The stages that have an agent, and so a column.
pub const STAGES: [Stage; 5] = [Stage::Prepare, Stage::Doing, Stage::Review, Stage::Deliver, Stage::Verify];
const RUNTIMES_OWN: &str = "default";

/// One cell of the matrix, named as the setting `matrix.<difficulty>.<stage>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell(pub Rung, pub Stage);

impl Cell {
    pub fn all() -> impl Iterator<Item = Self> {
        Rung::ALL.iter().flat_map(|rung| STAGES.map(|stage| Cell(*rung, stage)))
    }

    pub(crate) fn built_in(self) -> Choice {
        let (model, effort) = match (self.0, self.1) {
            (Rung::Trivial, _) | (Rung::Easy, Stage::Verify) => ("sonnet", Effort::Low),
            (Rung::Easy, _) | (_, Stage::Verify) => ("sonnet", Effort::Medium),
            (Rung::Medium, Stage::Doing) => ("sonnet", Effort::High),
            (Rung::Medium, _) => ("opus", Effort::Medium),
            (Rung::Hard, _) | (Rung::VeryHard, Stage::Doing) => ("opus", Effort::High),
            (Rung::VeryHard, _) => ("opus", Effort::Xhigh),
        };
        Choice { model: Some(model.into()), effort: Some(effort) }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "matrix.{}.{}", self.0, self.1)
    }
}

/// Written as `<model> [effort]`. What is left out, or is `default`, is the runtime's to choose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

impl FromStr for Choice {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let (model, effort) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [model] => (model, None),
            [model, effort] => (model, Some(effort.parse()?)),
            _ => {
                return Err(Refusal::usage(
                    format!("`{text}` is not a model and an effort"),
                    "write it as 'opus high'",
                ));
            }
        };
        Ok(Self { model: (model != RUNTIMES_OWN).then(|| model.into()), effort })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.model.as_deref().unwrap_or(RUNTIMES_OWN))?;
        self.effort.map_or(Ok(()), |effort| write!(out, " {effort}"))
    }
}
