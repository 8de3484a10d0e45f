//! `tests.toml`: moves to put to a gate, each with the answer that its author expects.

use std::{collections::BTreeMap, future::ready, path::Path, sync::Arc};

use grid_core::{
    Actor, CardType, Refusal, Role, Rung, SessionId, Slug, Stage,
    config::from_toml,
    execution::NodeStatus,
    gate::{CheckResult, PlanNode, Transition},
    plan::{Node, NodeKind},
    review::{ChangeKind, Decision, Finding, Point, Severity},
};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Answer, Call, ChangedFile, Pending, Plugin, Work};

pub const FILE_NAME: &str = "tests.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixtures {
    #[serde(default)]
    moves: Vec<Fixture>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Expected {
    Allow,
    Warn,
    Block,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Asker {
    #[default]
    Owner,
    Assistant,
    Session,
    FileEdit,
    Grid,
}

/// One `[[moves]]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    pub name: String,
    expect: Expected,
    /// A part of the reason.
    #[serde(default)]
    reason: String,
    /// The first arrow that the gate guards and that fits these.
    from: Option<Stage>,
    to: Option<Stage>,
    #[serde(default)]
    actor: Asker,
    #[serde(default)]
    now: i64,
    #[serde(default)]
    title: String,
    #[serde(default)]
    body: String,
    #[serde(default, rename = "type")]
    kind: CardType,
    #[serde(default)]
    difficulty: Rung,
    #[serde(default)]
    plan: Vec<Step>,
    #[serde(default)]
    checks: Vec<CheckResult>,
    #[serde(default)]
    findings: Vec<Found>,
    #[serde(default)]
    settings: Map<String, Value>,
    /// The base's files, and the work's. What only the first has is deleted.
    #[serde(default)]
    before: BTreeMap<String, String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    id: String,
    kind: NodeKind,
    #[serde(default)]
    title: String,
    #[serde(default)]
    needs: Vec<String>,
    command: Option<String>,
    #[serde(default)]
    status: NodeStatus,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Found {
    severity: Severity,
    headline: String,
    #[serde(default)]
    evidence: String,
    file: Option<String>,
    line: Option<u32>,
    decision: Decision,
}

/// The fixtures in `text`, which is the file at `path`.
pub fn read(text: &str, path: &Path) -> Result<Vec<Fixture>, Refusal> {
    from_toml::<Fixtures>(text, path).map(|file| file.moves)
}

impl Fixture {
    /// The gate's answer, and how that differs from what was expected.
    pub async fn run(&self, plugin: &Plugin) -> Result<(Answer, Option<String>), Refusal> {
        let (package, wanted) = (plugin.package(), crate::Arrow { from: self.from, to: self.to });
        let arrow = package.manifest().guarded().into_iter().find(|arrow| wanted.covers(*arrow)).ok_or_else(|| {
            Refusal::usage(
                format!("the plugin does not guard the arrow of `{}`", self.name),
                "correct its from and to, or the manifest's arrows",
            )
        })?;
        self.settings.keys().try_for_each(|key| package.schema().property(key).map(drop))?;
        let work = Some(Arc::new(Files::between(&self.before, &self.files)) as _);
        let call = Call {
            settings: self.settings.clone(),
            work,
            ..Call::new(Arc::new(self.transition(arrow)), arrow, self.now)
        };
        let answer = plugin.call(&call).await;
        let (expected, reason) =
            (format!("{:?}", self.expect).to_lowercase(), answer.verdict.objection().map_or("", |said| &said.reason));
        let fault = match answer.verdict.word() {
            _ if answer.has_failed => Some(reason.into()),
            word if word != expected => {
                Some(format!("expected {expected}, got {word}{}{reason}", if reason.is_empty() { "" } else { ": " }))
            }
            _ => (!reason.contains(&self.reason))
                .then(|| format!("expected a reason with `{}`, got `{reason}`", self.reason)),
        };
        Ok((answer, fault))
    }

    fn transition(&self, arrow: (Stage, Stage)) -> Transition {
        let card = Slug { number: 1, project: "example".into() };
        let actor = match self.actor {
            Asker::Owner => Actor::Owner,
            Asker::Assistant => Actor::Assistant,
            Asker::Session => Actor::Session { id: SessionId::new(&card, 1), role: Role::Builder, card: card.clone() },
            Asker::FileEdit => Actor::File,
            Asker::Grid => Actor::Grid,
        };
        let node = |Step { id, kind, title, needs, command, status }| PlanNode {
            node: Node { id, kind, title, needs, command, weight: None, timeout: None },
            status,
        };
        let finding = |(Found { severity, headline, evidence: detail, file, line, decision }, number)| {
            let point = Point { severity, headline, detail, file, line };
            Finding { number, point, is_recorded: true, decision, proof: None, is_filed: false }
        };
        Transition {
            project: card.project.clone(),
            slug: Some(card),
            title: self.title.clone(),
            kind: self.kind,
            rung: self.difficulty,
            actor,
            plan: self.plan.iter().cloned().map(node).collect(),
            checks: self.checks.clone(),
            findings: self.findings.iter().cloned().zip(1..).map(finding).collect(),
            ..Transition::of_body(&self.body, arrow)
        }
    }
}

/// Work that is all in memory.
struct Files {
    changed: Vec<ChangedFile>,
    diffs: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
}

impl Files {
    fn between(before: &BTreeMap<String, String>, after: &BTreeMap<String, String>) -> Self {
        let mut files = Self { changed: Vec::new(), diffs: BTreeMap::new(), after: after.clone() };
        for path in std::collections::BTreeSet::from_iter(before.keys().chain(after.keys())) {
            let (old, new) = (before.get(path), after.get(path));
            let kind = match (old, new) {
                _ if old == new => continue,
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            let mut options = diffy::DiffOptions::new();
            options.set_original_filename(format!("a/{path}")).set_modified_filename(format!("b/{path}"));
            let patch = options.create_patch(old.map_or("", String::as_str), new.map_or("", String::as_str));
            let lines = || patch.hunks().iter().flat_map(diffy::Hunk::lines);
            let added = lines().filter(|line| matches!(line, diffy::Line::Insert(_))).count() as u64;
            let removed = lines().filter(|line| matches!(line, diffy::Line::Delete(_))).count() as u64;
            files.diffs.insert(path.clone(), patch.to_string());
            files.changed.push(ChangedFile {
                repo: "example".into(),
                path: path.clone(),
                old_path: None,
                kind,
                added,
                removed,
                is_binary: false,
            });
        }
        files
    }
}

impl Work for Files {
    fn changed_files(&self) -> Pending<'_, &[ChangedFile]> {
        Box::pin(ready(Ok(&self.changed[..])))
    }

    fn diff<'a>(&'a self, path: &'a str) -> Pending<'a, String> {
        Box::pin(ready(Ok(self.diffs.get(path).cloned().unwrap_or_default())))
    }

    fn read_file<'a>(&'a self, path: &'a str) -> Pending<'a, Option<String>> {
        Box::pin(ready(Ok(self.after.get(path).cloned())))
    }
}
