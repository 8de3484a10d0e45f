//! Rules that a plan should follow, and is saved without.

use std::collections::{HashMap, HashSet};

use super::{Node, NodeKind, Plan};
use crate::{config::Weight, text::name_some};

impl Plan {
    /// One sentence for each rule that the plan does not follow.
    pub fn advice(&self) -> Vec<String> {
        let ids = |keep: &dyn Fn(&Node) -> bool| -> Vec<_> {
            self.nodes.iter().filter(|node| keep(node)).map(|node| node.id.clone()).collect()
        };
        let (proved, has_task) = (self.proved(), self.nodes.iter().any(|node| node.kind == NodeKind::Task));
        let rules = [
            (
                ids(&|node| node.kind == NodeKind::Task && !proved.contains(node.id.as_str())),
                "add a check or manual node that needs",
            ),
            (
                ids(&|node| has_task && node.kind == NodeKind::Check && node.needs.is_empty()),
                "a check with no needs runs before any work is done; name the tasks that it proves in",
            ),
            (
                ids(&|node| node.weight == Some(Weight::Heavy) && self.checks().all(|c| c.weight == node.weight)),
                "add a light check, so that a simple mistake shows without waiting for",
            ),
        ];
        let broken = rules.into_iter().filter(|(ids, _)| !ids.is_empty());
        broken.map(|(ids, rule)| format!("{rule} {}", name_some(&ids))).collect()
    }

    /// The nodes that some check or manual node needs, directly or not.
    fn proved(&self) -> HashSet<&str> {
        let needs: HashMap<_, _> = self.nodes.iter().map(|node| (node.id.as_str(), &node.needs)).collect();
        let proofs = self.nodes.iter().filter(|node| node.kind != NodeKind::Task);
        let (mut waiting, mut proved): (Vec<_>, _) = (proofs.flat_map(|node| &node.needs).collect(), HashSet::new());
        while let Some(id) = waiting.pop() {
            if proved.insert(id.as_str()) {
                waiting.extend(needs.get(id.as_str()).copied().into_iter().flatten());
            }
        }
        proved
    }
}
