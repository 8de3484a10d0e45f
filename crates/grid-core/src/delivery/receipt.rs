//! What a landing's receipt says: an in-toto statement. It holds no prompt, card body, command or local path.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Part;
use crate::{
    Actor, DeliveryMode, Event, Millis, ObjectId, Slug, Stage, State, execution::NodeStatus, place::Place,
    plan::NodeKind,
};

pub const NOTES_REF: &str = "refs/notes/grid";
pub const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:grid:receipt:v1";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[serde(rename = "_type")]
    pub kind: String,
    /// The card's commits on the base.
    pub subject: Vec<Subject>,
    pub predicate_type: String,
    pub predicate: Receipt,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Digest {
    pub git_commit: ObjectId,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub card: Slug,
    pub title: String,
    pub mode: DeliveryMode,
    pub plan: Vec<PlanRow>,
    pub approved_commit: ObjectId,
    pub approved_tree: ObjectId,
    pub approved_by: Option<Actor>,
    pub approved_at: Option<Millis>,
    pub gates: Vec<GateRow>,
    pub overrides: Vec<OverrideRow>,
    pub checks: Vec<CheckRow>,
    /// Each place where one of its agents ran.
    #[serde(default)]
    pub agents: BTreeSet<Place>,
    /// In a batch, this also holds other cards' work.
    pub checked_tip: Option<ObjectId>,
    /// Set when a forge made the merge, which Grid's checks then do not bind.
    pub forge: Option<ForgeMerge>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanRow {
    pub id: String,
    pub kind: NodeKind,
    pub title: String,
    pub status: NodeStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateRow {
    pub gate: String,
    /// Empty for a gate that is no plugin.
    pub digest: String,
    pub from: Stage,
    pub to: Stage,
    pub verdict: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OverrideRow {
    pub of: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRow {
    pub name: String,
    pub tree: ObjectId,
    #[serde(default)]
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForgeMerge {
    pub request: String,
    pub tree_was_checked: bool,
}

impl Statement {
    /// `history` is the card's, and `merged_tree` what a forge's merge came to.
    pub fn new<'a>(
        state: &State,
        history: impl Iterator<Item = &'a Event>,
        part: &Part,
        commits: &[ObjectId],
        merged_tree: Option<&ObjectId>,
    ) -> Self {
        let (card, execution, checked) = (&state.card, &state.execution, part.checked.as_ref());
        let (mut gates, mut overrides, mut agents) = (Vec::<GateRow>::new(), Vec::new(), BTreeSet::new());
        for event in history {
            match event {
                Event::GateOverridden { run, reason } => {
                    overrides.push(OverrideRow { of: run.gate.clone(), reason: reason.clone() })
                }
                Event::StepOverridden { step, reason } => {
                    overrides.push(OverrideRow { of: step.to_string(), reason: reason.clone() })
                }
                Event::Placed { place } => _ = agents.insert(place.clone()),
                _ => {}
            }
            if let Event::GatePassed { run } | Event::GateOverridden { run, .. } = event {
                gates.retain(|row| (&row.gate, row.from) != (&run.gate, run.from));
                gates.push(GateRow {
                    gate: run.gate.clone(),
                    digest: run.digest.clone(),
                    from: run.from,
                    to: run.to,
                    verdict: run.verdict.word().into(),
                });
            }
        }
        let row = |node: &crate::plan::Node| PlanRow {
            id: node.id.clone(),
            kind: node.kind,
            title: node.title.clone(),
            status: execution.status(&node.id),
        };
        let predicate = Receipt {
            card: card.slug.clone(),
            title: card.title.clone(),
            mode: part.mode,
            plan: execution.plan.nodes.iter().map(row).collect(),
            approved_commit: part.approved.commit.clone(),
            approved_tree: part.approved.tree.clone(),
            approved_by: part.approved_by.clone(),
            approved_at: part.approved_at,
            gates,
            overrides,
            agents,
            checks: checked
                .iter()
                .flat_map(|checked| &checked.runs)
                .map(|run| CheckRow { name: run.name.clone(), tree: run.tree.clone(), place: run.place.clone() })
                .collect(),
            checked_tip: checked.map(|checked| checked.commit.clone()),
            forge: part.request.as_ref().zip(merged_tree).map(|(request, tree)| ForgeMerge {
                request: request.url.clone(),
                tree_was_checked: checked.is_some_and(|checked| checked.tree == *tree),
            }),
        };
        let subject = commits.iter().map(|commit| Subject { digest: Digest { git_commit: commit.clone() } }).collect();
        Self { kind: STATEMENT_TYPE.into(), subject, predicate_type: PREDICATE_TYPE.into(), predicate }
    }

    pub fn is_for(&self, commit: &ObjectId) -> bool {
        (self.kind.as_str(), self.predicate_type.as_str()) == (STATEMENT_TYPE, PREDICATE_TYPE)
            && self.subject.iter().any(|subject| subject.digest.git_commit == *commit)
    }
}
