//! How far a card's approved work has got on its way to landing.

pub mod batch;
pub mod receipt;
mod steps;
pub mod wording;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, CheckRun, DeliveryMode, Millis, ObjectId, Snapshot, Step, words::words};
pub use steps::{StepStatus, StepView};

words! {
    /// The shape that work takes on the base.
    Style, "merge style" { Merge, Squash, Rebase }
}

words! {
    RequestState, "state of a request" { Open, Closed, Merged }
}

words! {
    /// The forge's own verdict on a request's head.
    Pipeline, "state of a pipeline" { None, Pending, Passed, Failed }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    pub parts: Vec<Part>,
    /// Whether the card closes as soon as this is done.
    pub then_close: bool,
    /// Whether the owner has let it leave the machine.
    pub may_leave: bool,
    /// The project's deploy command, until it has been run or passed over.
    pub deploy: Option<String>,
    /// The repository whose command that is.
    pub deploys_from: Option<PathBuf>,
    pub is_deployed: bool,
    /// The failed steps that the owner has overridden.
    pub waived: Vec<Step>,
    /// How often it has started over because the base or the work moved.
    pub restarts: u32,
    /// How many agents have been sent to mend it.
    pub repairs: u32,
}

/// One repository's share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub mode: DeliveryMode,
    /// The branch, with everything committed.
    pub head: Snapshot,
    /// What the owner approved. Only a tree that this merges to may land.
    pub approved: Snapshot,
    pub approved_by: Option<Actor>,
    pub approved_at: Option<Millis>,
    pub checked: Option<Checked>,
    pub landed: Option<ObjectId>,
    /// What Grid last pushed.
    pub pushed: Option<ObjectId>,
    pub request: Option<Request>,
    /// The keys of the troubles that have been acted on.
    pub answered: Vec<String>,
}

/// A merged result that passed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Checked {
    pub commit: ObjectId,
    pub tree: ObjectId,
    pub runs: Vec<CheckRun>,
}

/// A pull request or a merge request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub number: u64,
    pub url: String,
    pub state: RequestState,
    pub head: ObjectId,
    pub pipeline: Pipeline,
}

/// Something on a request that wants work: a red pipeline, a conflict, or a comment from someone who can write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    /// The same each time that it is seen.
    pub key: String,
    pub step: Step,
    pub text: String,
}

/// What Grid itself asks during a delivery.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Mode,
    Leave(String),
    Deploy(String),
}

impl Part {
    pub fn repo(&self) -> &PathBuf {
        &self.head.repo
    }

    /// The step that it needs next. `Merged` is only waited for.
    pub fn next(&self) -> Option<Step> {
        let is_pushed = |commit: &ObjectId| self.pushed.as_ref() == Some(commit);
        match (self.mode, &self.landed) {
            (DeliveryMode::Push, Some(commit)) => (!is_pushed(commit)).then_some(Step::Push),
            (_, Some(_)) => None,
            (DeliveryMode::Local | DeliveryMode::Push, None) => Some(Step::Land),
            _ if self.checked.is_none() => Some(Step::Tests),
            (DeliveryMode::Branch, _) => Some(Step::Push),
            _ if !is_pushed(&self.head.commit) => Some(Step::Push),
            _ if self.request.is_none() => Some(Step::Request),
            _ => Some(Step::Merged),
        }
    }

    /// What is pushed and deployed once it has landed. A batch's earlier commits were checked only as part of its tip.
    pub fn released(&self) -> Option<&ObjectId> {
        let tip = self.checked.as_ref().filter(|_| matches!(self.mode, DeliveryMode::Local | DeliveryMode::Push));
        self.landed.as_ref().map(|landed| tip.map_or(landed, |checked| &checked.commit))
    }

    /// Its request, while that may yet be merged.
    pub fn awaited(&self) -> Option<&Request> {
        self.request.as_ref().filter(|_| self.mode == DeliveryMode::Pr && self.landed.is_none())
    }
}

impl Delivery {
    /// Whether something is left to do for work that has already landed here, or is with the forge.
    pub fn has_loose_ends(&self) -> bool {
        let is_loose = |part: &Part| part.awaited().is_some() || (part.landed.is_some() && part.next().is_some());
        self.parts.iter().any(is_loose)
            || (self.deploy.is_some() && self.parts.iter().any(|part| part.landed.is_some()))
    }

    pub fn awaited(&self) -> Option<&Request> {
        self.parts.iter().find_map(Part::awaited)
    }
}
