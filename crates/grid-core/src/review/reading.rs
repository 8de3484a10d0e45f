//! A card as its reviewer reads it: the plan against what was approved, and every section in its row.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Point, Reading,
    text::{ADVERSARIAL_REVIEW, Listed, NEEDS_YOUR_EYES, family, gathered},
};
use crate::{
    State,
    execution::NodeStatus,
    plan::{Node, Plan},
    text::{last_block, one_line, sections},
    words::words,
};

/// Drawn from the record, and not from the text.
const DRAWN_ELSEWHERE: [&str; 3] = ["Review", "Files touched", "Branch"];

words! {
    Mark, "mark" { Held, Changed }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanStep {
    /// None for a step of a plan in prose.
    pub id: Option<String>,
    pub title: String,
    pub mark: Mark,
    /// How it changed.
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub heading: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rows {
    pub needs_your_eyes: Vec<Point>,
    /// What else that section says, with no severity.
    pub notes: Vec<String>,
    pub assumptions: String,
    pub what_was_done: String,
    pub how_to_test: String,
    /// Every other heading on the card, so that nothing an agent wrote is out of sight.
    pub also: Vec<Row>,
}

impl State {
    pub fn rows(&self) -> Rows {
        let (body, mut rows) = (&self.file.body, Rows::default());
        let mut eyes = gathered(body, NEEDS_YOUR_EYES);
        if self.settings.attention_items == Reading::Command {
            self.review.points().for_each(|point| eyes.remove(point));
            rows.needs_your_eyes.extend(self.review.points().cloned());
        }
        rows.needs_your_eyes.extend(eyes.points());
        rows.needs_your_eyes.sort_by_key(|point| point.severity);
        rows.notes = eyes.rest();
        let text = gathered(body, ADVERSARIAL_REVIEW).rest().join("\n");
        rows.also.extend((!text.is_empty()).then_some(Row { heading: ADVERSARIAL_REVIEW.into(), text }));
        let drawn = [NEEDS_YOUR_EYES, ADVERSARIAL_REVIEW].iter().flat_map(|name| family(body, name));
        let drawn: HashSet<_> = drawn.map(|section| section.start).collect();

        let handover = last_block(body, "Review").map_or(0, |block| block.start);
        for section in sections(body).into_iter().filter(|section| !drawn.contains(&section.start)) {
            let (text, is_current) = (body[section.text.clone()].trim().to_owned(), section.start >= handover);
            let row = match section.heading.to_lowercase().trim_end_matches(':') {
                "assumptions" => Some(&mut rows.assumptions),
                "what changed" | "what was done" => Some(&mut rows.what_was_done),
                "how to test" => Some(&mut rows.how_to_test),
                _ => None,
            };
            match row.filter(|row| is_current && row.is_empty()) {
                Some(row) => *row = text,
                None if is_current
                    && DRAWN_ELSEWHERE.iter().any(|name| section.is_named(name))
                    && (text.is_empty() || !section.is_named("Review")) => {}
                None => rows.also.push(Row { heading: section.heading, text }),
            }
        }
        rows
    }

    /// Each step as it was approved, then those added since. `text` is the Plan section of that time.
    pub fn steps_against(&self, approved: &Plan, text: &str) -> Vec<PlanStep> {
        let current = &self.execution.plan;
        let step = |id: Option<&String>, title: &str, note: String| {
            let mark = if note.is_empty() { Mark::Held } else { Mark::Changed };
            PlanStep { id: id.cloned(), title: one_line(title), mark, note }
        };
        let mut steps: Vec<_> =
            approved.nodes.iter().map(|node| step(Some(&node.id), &node.title, self.change_of(node))).collect();
        if steps.is_empty() {
            let body = &self.file.body;
            let bullets = |text: &str| -> Vec<_> {
                let unticked = |bullet: &String| {
                    one_line(["[ ]", "[x]", "[X]"].iter().find_map(|mark| bullet.strip_prefix(mark)).unwrap_or(bullet))
                };
                Listed::read(text).bullets.iter().map(unticked).collect()
            };
            let (then, now) = (bullets(text), bullets(last_block(body, "Plan").map_or("", |block| &body[block])));
            let [was_there, is_there] = [&then, &now].map(HashSet::<_>::from_iter);
            steps.extend(
                then.iter().map(|line| {
                    step(None, line, if is_there.contains(line) { "" } else { "reworded or dropped" }.into())
                }),
            );
            steps.extend(
                now.iter().filter(|line| !was_there.contains(line)).map(|line| step(None, line, "added".into())),
            );
        }
        let added = current.nodes.iter().filter(|node| approved.node(&node.id).is_none());
        steps.extend(added.map(|node| step(Some(&node.id), &node.title, "added".into())));
        steps
    }

    /// Nothing if the node held.
    fn change_of(&self, approved: &Node) -> String {
        let Some(node) = self.execution.plan.node(&approved.id) else { return "dropped".into() };
        let result = self.execution.result(&node.id).cloned().unwrap_or_default();
        if (&node.title, node.kind, &node.command) != (&approved.title, approved.kind, &approved.command) {
            let command = node.command.as_ref().map(|command| format!(" ({command})")).unwrap_or_default();
            format!("now a {}: {}{command}", node.kind, node.title)
        } else if matches!(result.status, NodeStatus::Skipped | NodeStatus::Failed) {
            format!("{}: {}", result.status, result.evidence)
        } else if result.status != NodeStatus::Passed {
            "not done".into()
        } else {
            String::new()
        }
    }
}
