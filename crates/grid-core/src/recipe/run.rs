//! How far one run of a recipe has got. Times are the caller's, as text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Recipe, Step};
use crate::{Refusal, words::words};

const API_VERSION: &str = "grain.recipe-run/v1";

words! {
    /// Who writes each step's output.
    Mode, "mode" { Operator, Auto }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    Running,
    AwaitingInput,
    AwaitingGate,
    Done,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    #[serde(rename = "apiVersion")]
    api_version: String,
    pub run_id: String,
    pub recipe: String,
    #[serde(rename = "recipe_apiVersion")]
    recipe_api_version: String,
    pub params: BTreeMap<String, String>,
    pub mode: Mode,
    supervision: super::Supervision,
    pub status: Status,
    pub cursor: String,
    created: String,
    pub updated: String,
    pub steps: Vec<Record>,
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    started: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Run {
    /// It has no id yet.
    pub fn new(recipe: &Recipe, params: BTreeMap<String, String>, mode: Mode, now: &str) -> Result<Self, Refusal> {
        let known = Vec::from_iter(recipe.params.iter().map(|param| param.id.as_str()));
        if let Some(name) = params.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(Refusal::usage(
                format!("{} has no parameter {name}", recipe.id),
                format!("it has: {}", known.join(", ")),
            ));
        }
        let is_given = |id| params.get(id).is_some_and(|value| !value.trim().is_empty());
        if let Some(param) = recipe.params.iter().find(|param| param.required && !is_given(&param.id)) {
            return Err(Refusal::usage(
                format!("{} needs its {}", recipe.id, param.id),
                format!("add --param {}=<text>", param.id),
            ));
        }
        let record = |step: &Step| Record {
            id: step.id.clone(),
            gate: step.is_gated().then(|| "review".into()),
            ..Record::default()
        };
        Ok(Self {
            api_version: API_VERSION.into(),
            run_id: String::new(),
            recipe: recipe.id.clone(),
            recipe_api_version: recipe.api_version.clone(),
            params,
            mode,
            supervision: recipe.supervision(),
            status: Status::Pending,
            cursor: recipe.steps.first().map(|step| step.id.clone()).unwrap_or_default(),
            created: now.into(),
            updated: now.into(),
            steps: recipe.steps.iter().map(record).collect(),
            rest: Default::default(),
        })
    }

    /// A run's folder is its name, whatever a copied file says.
    pub fn named(self, id: &str) -> Self {
        Self { run_id: id.into(), ..self }
    }

    /// The step at the cursor, unless the recipe's steps are no longer those that the run began with.
    pub fn step<'a>(&self, recipe: &'a Recipe) -> Result<&'a Step, Refusal> {
        let is_same = self.api_version == API_VERSION
            && self.steps.iter().map(|one| &one.id).eq(recipe.steps.iter().map(|one| &one.id));
        recipe.steps.iter().find(|step| is_same && step.id == self.cursor).ok_or_else(|| {
            Refusal::contract(
                format!("{} does not fit the steps that {} has now", self.run_id, recipe.id),
                "put them back, or start a new run",
            )
        })
    }

    fn set(&mut self, status: Status, change: impl FnOnce(&mut Record)) {
        self.status = status;
        if let Some(record) = self.steps.iter_mut().find(|record| record.id == self.cursor) {
            change(record);
            record.status = status;
        }
    }

    /// Hands the step to whoever writes it. Asking the operator again is no new attempt.
    pub fn begin(&mut self, now: &str) {
        self.set(if self.mode == Mode::Auto { Status::Running } else { Status::AwaitingInput }, |record| {
            record.attempts =
                Some(record.attempts.unwrap_or(0).saturating_add((record.status != Status::AwaitingInput).into()));
            record.started.get_or_insert_with(|| now.into());
            record.error = None;
        });
    }

    /// A missing output is no failure.
    pub fn pause(&mut self) {
        self.set(Status::AwaitingInput, |_| {});
    }

    pub fn fail(&mut self, cause: String) {
        self.set(Status::Failed, |record| record.error = Some(cause));
    }

    /// The step's output is there.
    pub fn complete(&mut self, step: &Step, now: &str) {
        self.set(Status::AwaitingGate, |record| {
            (record.artifact, record.ended) = (Some(step.output.clone()), Some(now.into()))
        });
        // Editing the recipe mid-run must not lift a gate.
        if !step.is_gated() && !self.steps.iter().any(|record| record.id == self.cursor && record.gate.is_some()) {
            self.advance();
        }
    }

    pub fn decide_gate(&mut self, approves: bool) -> Result<(), Refusal> {
        if self.status != Status::AwaitingGate {
            return Err(Refusal::contract(
                format!("{} waits at no gate", self.run_id),
                format!("grid recipe status --run {}", self.run_id),
            ));
        }
        match approves {
            true => self.advance(),
            false => self.set(Status::Pending, |record| (record.artifact, record.ended) = (None, None)),
        }
        Ok(())
    }

    /// A finished run's cursor stays on its last step.
    fn advance(&mut self) {
        self.set(Status::Done, |_| {});
        if let Some(next) = self.steps.iter().skip_while(|record| record.id != self.cursor).nth(1) {
            (self.cursor, self.status) = (next.id.clone(), Status::Pending);
        }
    }
}
