//! The WIT world's types, and their translation from and to the core's.

use grid_core::{Actor, Millis, Stage, execution::NodeStatus, gate, plan::NodeKind, review, text};

wasmtime::component::bindgen!({ path: "wit", world: "gate", imports: { "grid:gate/work": async | trappable }, exports: { default: async } });

pub use grid::gate::{context, types, work};

pub fn transition(asked: &gate::Transition, (from, to): (Stage, Stage), now: Millis) -> Transition {
    let section = |section: text::Section| types::Section {
        level: section.level,
        heading: section.heading,
        text: asked.body[section.text].into(),
    };
    let card = types::Card {
        slug: asked.slug.as_ref().map(ToString::to_string),
        project: asked.project.clone(),
        title: asked.title.clone(),
        kind: asked.kind.to_string(),
        difficulty: asked.rung.to_string(),
        body: asked.body.clone(),
        sections: text::sections(&asked.body).into_iter().map(section).collect(),
    };
    let actor = match asked.actor {
        Actor::Owner => types::Actor::Owner,
        Actor::Assistant | Actor::Agent { .. } => types::Actor::Assistant,
        Actor::Session { .. } => types::Actor::Session,
        Actor::File => types::Actor::FileEdit,
        Actor::Grid => types::Actor::Grid,
    };
    Transition { card, from: stage(from), to: stage(to), actor, now }
}

fn stage(stage: Stage) -> types::Stage {
    match stage {
        Stage::Inbox => types::Stage::Inbox,
        Stage::Prepare => types::Stage::Prepare,
        Stage::Doing => types::Stage::Doing,
        Stage::Review => types::Stage::Review,
        Stage::Deliver => types::Stage::Deliver,
        Stage::Verify => types::Stage::Verify,
        Stage::Close => types::Stage::Close,
    }
}

fn status(status: NodeStatus) -> context::Status {
    match status {
        NodeStatus::Pending | NodeStatus::Stale => context::Status::Pending,
        NodeStatus::Running => context::Status::Running,
        NodeStatus::Passed => context::Status::Passed,
        NodeStatus::Failed => context::Status::Failed,
        NodeStatus::Skipped => context::Status::Skipped,
    }
}

pub fn plan_node(own: &gate::PlanNode) -> context::PlanNode {
    let grid_core::plan::Node { id, kind, title, needs, command, .. } = own.node.clone();
    let kind = match kind {
        NodeKind::Task => context::NodeKind::Task,
        NodeKind::Check => context::NodeKind::Check,
        NodeKind::Manual => context::NodeKind::Manual,
    };
    context::PlanNode { id, kind, title, needs, command, status: status(own.status) }
}

pub fn check_result(own: &gate::CheckResult) -> context::CheckResult {
    context::CheckResult { name: own.name.clone(), status: status(own.status), evidence: own.evidence.clone() }
}

pub fn finding(own: &review::Finding) -> context::Finding {
    let review::Point { severity, headline, detail: evidence, file, line } = own.point.clone();
    let severity = match severity {
        review::Severity::Critical => context::Severity::Critical,
        review::Severity::Important => context::Severity::Important,
        review::Severity::Minor => context::Severity::Minor,
    };
    let decision = match own.decision {
        review::Decision::Fix => context::Decision::Fix,
        review::Decision::Later => context::Decision::Later,
        review::Decision::Drop => context::Decision::Drop,
    };
    context::Finding { severity, headline, evidence, file, line, decision }
}

pub fn changed_file(own: &crate::ChangedFile) -> work::ChangedFile {
    let crate::ChangedFile { repo, path, old_path, kind, added, removed, is_binary: binary } = own.clone();
    let change = match kind {
        review::ChangeKind::Added => work::Change::Added,
        review::ChangeKind::Modified | review::ChangeKind::Retyped => work::Change::Modified,
        review::ChangeKind::Deleted => work::Change::Deleted,
        review::ChangeKind::Renamed => work::Change::Renamed,
    };
    work::ChangedFile { repo, path, old_path, change, added, removed, binary }
}

pub fn verdict(answer: Verdict) -> gate::Verdict {
    let objection = |said: types::Objection| gate::Objection { reason: cut(&said.reason), fix: cut(&said.fix) };
    match answer {
        Verdict::Allow => gate::Verdict::Allow,
        Verdict::Warn(said) => gate::Verdict::Warn(objection(said)),
        Verdict::Block(said) => gate::Verdict::Block(objection(said)),
    }
}

/// A gate's words are stored and shown, so they are kept to a paragraph.
pub fn cut(text: &str) -> String {
    text.chars().take(2000).collect()
}
