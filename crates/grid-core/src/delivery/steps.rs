//! A delivery as the list of steps that people are shown.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Delivery, Part, Pipeline};
use crate::{Card, DeliveryMode, Flight, Refusal, Stage, Step, words::words};

words! {
    StepStatus, "status of a step" { Done, Running, Waiting, Failed, Overridden, Skipped }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepView {
    pub step: Step,
    /// None for a step of the whole card.
    pub repo: Option<PathBuf>,
    pub status: StepStatus,
    pub detail: String,
}

/// What a step came to, once it is done. None is a step that this mode lacks.
fn done(part: &Part, step: Step) -> Option<Option<String>> {
    let (is_local, is_request) =
        (matches!(part.mode, DeliveryMode::Local | DeliveryMode::Push), part.mode == DeliveryMode::Pr);
    let request = part.request.as_ref();
    match step {
        Step::Tests if part.checked.as_ref().is_some_and(|checked| checked.runs.is_empty()) => None,
        Step::Tests => Some(
            part.checked.as_ref().map(|checked| Vec::from_iter(checked.runs.iter().map(|run| &*run.name)).join(", ")),
        ),
        Step::Land if is_local => Some(part.landed.as_ref().map(|commit| commit.short().into())),
        Step::Push if part.mode != DeliveryMode::Local => {
            let is_owed = matches!(part.next(), Some(Step::Tests | Step::Land | Step::Push));
            Some(part.pushed.as_ref().filter(|_| !is_owed).map(|commit| commit.short().into()))
        }
        Step::Request if is_request => Some(request.map(|request| request.url.clone())),
        Step::Ci if request.is_some_and(|request| request.pipeline == Pipeline::None) => None,
        Step::Ci if is_request => {
            Some(request.filter(|request| request.pipeline == Pipeline::Passed).map(|_| String::new()))
        }
        Step::Merged if is_request => Some(part.landed.as_ref().map(|commit| commit.short().into())),
        _ => None,
    }
}

impl Card {
    pub fn steps(&self) -> Vec<StepView> {
        let nothing = Delivery::default();
        let delivery = self.delivery.as_ref().unwrap_or(&nothing);
        let view = |step: Step, repo: Option<&PathBuf>, done: Option<Option<String>>| {
            let failure = self.hold.as_ref().filter(|hold| hold.step() == Some(step)).map(Refusal::to_string);
            // The merge queue checks and lands in one go.
            let is_running = matches!(self.flight, Some(Flight::Landing(now)) if now == step || (now, step) == (Step::Land, Step::Tests));
            let (status, detail) = match (done, failure) {
                _ if delivery.waived.contains(&step) => (StepStatus::Overridden, String::new()),
                (Some(Some(detail)), _) => (StepStatus::Done, detail),
                (_, Some(failure)) => (StepStatus::Failed, failure),
                (None, _) => (StepStatus::Skipped, String::new()),
                _ => (if is_running { StepStatus::Running } else { StepStatus::Waiting }, String::new()),
            };
            StepView { step, repo: repo.cloned(), status, detail }
        };
        let is_committed = !delivery.parts.is_empty() && self.flight != Some(Flight::Landing(Step::Commit));
        let commits = Vec::from_iter(delivery.parts.iter().map(|part| part.head.commit.short())).join(", ");
        let mut steps = vec![view(Step::Commit, None, Some(is_committed.then_some(commits)))];
        for step in [Step::Tests, Step::Land, Step::Push, Step::Request, Step::Ci, Step::Merged] {
            steps.extend(delivery.parts.iter().map(|part| view(step, Some(part.repo()), done(part, step))));
            steps.extend(delivery.parts.is_empty().then(|| view(step, None, Some(None))));
        }
        let may_deploy = delivery.deploy.is_some() || delivery.is_deployed || delivery.parts.is_empty();
        steps.push(view(Step::Deploy, None, may_deploy.then(|| delivery.is_deployed.then(String::new))));
        steps.push(view(Step::Cleanup, None, Some((self.stage == Stage::Close).then(String::new))));
        steps
    }
}
