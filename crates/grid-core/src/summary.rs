//! An execution in few enough bytes for an agent to ask for it often.

use std::fmt::Write;

use crate::{
    State,
    execution::{Execution, NodeStatus},
    plan::Node,
    text::{cut, one_line},
};

pub const SUMMARY_CAP_BYTES: usize = 2000;
const EVIDENCE_BYTES: usize = 300;

/// As many items as fit in `room` bytes, and how many did not.
pub fn fitted(items: &[String], separator: &str, room: usize) -> String {
    const ROOM_FOR_COUNT: usize = 16;
    let whole = items.join(separator);
    if whole.len() <= room {
        return whole;
    }
    let mut used = ROOM_FOR_COUNT;
    let fits = |item: &&String| {
        used += item.len() + separator.len();
        used <= room
    };
    let shown = items.iter().take_while(fits).count();
    format!("{} (+{} more)", items[..shown].join(separator), items.len() - shown).trim_start().into()
}

pub fn ids<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<String> {
    nodes.map(|node| node.id.clone()).collect()
}

impl State {
    /// The card's stage and route, and where its plan stands.
    pub fn summary(&self) -> String {
        let route: Vec<_> = self.route().stages().into_iter().map(|stage| stage.as_str()).collect();
        let plan = match self.execution.progress() {
            Some(plan) => {
                format!("rev {} · {} of {} done · cursor {}", plan.rev, plan.done, plan.nodes, self.execution.cursor)
            }
            None => "no plan saved".into(),
        };
        self.execution.summary(&format!(
            "{} · {} · {plan}\nroute: {}",
            self.card.slug,
            self.card.stage,
            route.join(" → ")
        ))
    }
}

impl Execution {
    /// `heading`, then a line for each state that some node is in.
    pub fn summary(&self, heading: &str) -> String {
        let titled = |node: &Node| format!("{} ({}: {})", node.id, node.kind, cut(&one_line(&node.title), 80));
        let failure = |node: &Node| {
            let result = self.result(&node.id).cloned().unwrap_or_default();
            let log = result.log.map(|log| format!(" [{}]", log.display())).unwrap_or_default();
            format!("{}: {}{log}", node.id, cut(&one_line(&result.evidence), EVIDENCE_BYTES))
        };
        let waiting = self.unstarted().filter(|(_, waits_on)| !waits_on.is_empty()).map(|(node, waits_on)| {
            let waits_on: Vec<_> = waits_on.into_iter().map(String::from).collect();
            format!("{} on {}", node.id, fitted(&waits_on, ", ", 120))
        });
        let mut lines: Vec<(_, _, Vec<_>)> = vec![
            ("ready", ", ", self.ready().map(titled).collect()),
            ("running", ", ", self.with_status(NodeStatus::Running).map(titled).collect()),
            ("failed", "\n  ", self.with_status(NodeStatus::Failed).map(failure).collect()),
            ("waiting", "; ", waiting.collect()),
            ("skipped", ", ", ids(self.with_status(NodeStatus::Skipped))),
            ("passed", ", ", ids(self.with_status(NodeStatus::Passed))),
        ];
        lines.retain(|(.., items)| !items.is_empty());
        let mut text = heading.to_owned();
        for (position, (label, separator, items)) in lines.iter().enumerate() {
            let (left, after) = (SUMMARY_CAP_BYTES.saturating_sub(text.len()), lines.len() - position - 1);
            // What an agent acts on comes first and gets the most, and every later line keeps some room.
            let room = if after == 0 { left } else { (left / 2).min(left.saturating_sub(after * 80)) };
            let _ = write!(text, "\n{label}: {}", fitted(items, separator, room.saturating_sub(label.len() + 3)));
        }
        text
    }
}
