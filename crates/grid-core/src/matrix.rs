//! Which agent and model, at what effort, each difficulty gets in each stage.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Refusal, Rung, Runtime, Settings, Stage, State, words::words};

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

    fn built_in_for(self, runtime: Runtime) -> Choice {
        let (model, effort) = match (self.0, self.1) {
            (Rung::Trivial, _) | (Rung::Easy, Stage::Verify) => ("sonnet", Effort::Low),
            (Rung::Easy, _) | (_, Stage::Verify) => ("sonnet", Effort::Medium),
            (Rung::Medium, Stage::Doing) => ("sonnet", Effort::High),
            (Rung::Medium, _) => ("opus", Effort::Medium),
            (Rung::Hard, _) | (Rung::VeryHard, Stage::Doing) => ("opus", Effort::High),
            (Rung::VeryHard, _) => ("opus", Effort::Xhigh),
        };
        Choice { runtime: None, model: runtime.takes_claudes_models().then(|| model.into()), effort: Some(effort) }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "matrix.{}.{}", self.0, self.1)
    }
}

/// Written as `[<runtime>:]<model> [effort]`, or `<runtime> [effort]`. A model or effort that is left out, or is
/// `default`, is the runtime's to choose.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Choice {
    pub runtime: Option<Runtime>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

impl Choice {
    fn on(self, runtime: Runtime) -> Self {
        Self { runtime: Some(runtime), ..self }
    }
}

impl FromStr for Choice {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let (agent, effort) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [agent] => (agent, None),
            [agent, effort] => (agent, Some(effort.parse()?)),
            _ => {
                let fix = "write it as 'opus high', 'codex high' or 'codex:<model> high'";
                return Err(Refusal::usage(format!("`{text}` is not a model and an effort"), fix));
            }
        };
        // A model's own name may have a colon.
        let (first, rest) = agent.split_once(':').unwrap_or((agent, ""));
        let (runtime, model) = first.parse().map_or((None, agent), |runtime| (Some(runtime), rest));
        Ok(Self { runtime, model: (!["", RUNTIMES_OWN].contains(&model)).then(|| model.into()), effort })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.runtime, &self.model) {
            (Some(runtime), Some(model)) => write!(out, "{runtime}:{model}"),
            (Some(runtime), None) => runtime.fmt(out),
            (None, model) => out.write_str(model.as_deref().unwrap_or(RUNTIMES_OWN)),
        }?;
        self.effort.map_or(Ok(()), |effort| write!(out, " {effort}"))
    }
}

impl TryFrom<String> for Choice {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        text.parse()
    }
}

impl From<Choice> for String {
    fn from(choice: Choice) -> Self {
        choice.to_string()
    }
}

/// The stage whose agent another's follows, unless it has its own. Judging work is closer to planning it than to typing it.
fn follows(stage: Stage) -> Option<Stage> {
    match stage {
        Stage::Review => Some(Stage::Prepare),
        Stage::Deliver => Some(Stage::Doing),
        _ => None,
    }
}

impl Settings {
    pub fn choice(&self, rung: Rung, stage: Stage) -> Choice {
        match (self.matrix.get(&Cell(rung, stage)), follows(stage)) {
            (Some(choice), _) => choice.clone(),
            (None, Some(followed)) => self.choice(rung, followed),
            (None, None) => Cell(rung, stage).built_in_for(self.runtime),
        }
    }
}

impl State {
    /// The card's own agent for a stage, or else the matrix's.
    fn chosen_in(&self, stage: Stage) -> Choice {
        let own =
            self.card.agents.get(&stage).or(self.card.agents.get(&Stage::Doing).filter(|_| stage == Stage::Deliver));
        let cell = self.settings.choice(self.card.rung, stage);
        let cell = Choice { runtime: cell.runtime.or(Some(self.settings.runtime)), ..cell };
        own.map_or(cell.clone(), |own| Choice { runtime: own.runtime.or(cell.runtime), ..own.clone() })
    }

    pub fn runtime_in(&self, stage: Stage) -> Runtime {
        self.chosen_in(stage).runtime.unwrap_or(self.settings.runtime)
    }

    /// The model and effort for a session, which may be on the fallback, or have outlasted a change of settings.
    pub fn choice_for(&self, runtime: Runtime, stage: Stage) -> Choice {
        let named = [Some(self.chosen_in(stage)), self.settings.fallback.0.clone()];
        let named =
            named.into_iter().flatten().find(|choice| choice.runtime.map(Runtime::account) == Some(runtime.account()));
        named.unwrap_or_else(|| Cell(self.card.rung, follows(stage).unwrap_or(stage)).built_in_for(runtime)).on(runtime)
    }
}
