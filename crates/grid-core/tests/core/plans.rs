//! A plan is accepted exactly when it can be worked through to its end.

use std::collections::BTreeSet;

use grid_core::plan::{Plan, PlanFormat};
use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use crate::seeded;

fn any_json() -> impl Strategy<Value = Value> {
    let words =
        ["nodes", "questions", "question", "id", "kind", "title", "needs", "command", "weight", "check", "a", ""];
    let leaf =
        prop_oneof![Just(Value::Null), any::<i8>().prop_map(Value::from), select(words.to_vec()).prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        let fields = prop::collection::vec((select(words.to_vec()), inner.clone()), 0..5);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), fields.prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn only_a_graph_with_a_cycle_is_refused(needs in prop::collection::vec(prop::collection::vec(0..8_usize, 0..2), 8)) {
        let node = |(id, needs): (usize, &Vec<usize>)| json!({ "id": id.to_string(), "needs": Vec::from_iter(needs.iter().map(usize::to_string)) });
        let plan = json!({ "nodes": Vec::from_iter(needs.iter().enumerate().map(node)) });
        let mut done = BTreeSet::new();
        while let Some(ready) = (0..8).find(|id| !done.contains(id) && needs[*id].iter().all(|need| done.contains(need))) {
            done.insert(ready);
        }
        prop_assert_eq!(Plan::read(&plan.to_string(), PlanFormat::Free).is_ok(), done.len() == 8);
    }

    #[test]
    fn what_the_free_format_accepts_is_stored_as_a_valid_plan(nodes in prop::collection::vec(any_json(), 0..3), other in any_json()) {
        let mut nodes = nodes;
        nodes.iter_mut().enumerate().filter(|(_, node)| node.is_object()).for_each(|(id, node)| node["id"] = id.to_string().into());
        for written in [json!({ "nodes": nodes }), other] {
            if let Ok(plan) = Plan::read(&written.to_string(), PlanFormat::Free) {
                prop_assert_eq!(Plan::read(&serde_json::to_string(&plan).unwrap(), PlanFormat::Validated), Ok(plan));
            }
        }
    }
}
