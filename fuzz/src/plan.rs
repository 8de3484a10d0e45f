//! A plan's file.

use std::collections::HashSet;

use grid_core::plan::{NodeKind, Plan, PlanFormat};

pub fn is_accepted_only_if_it_can_be_finished(json: &str) {
    let (strict, free) = (Plan::read(json, PlanFormat::Validated), Plan::read(json, PlanFormat::Free));
    assert!(strict.is_err() || strict == free);
    let Ok(plan) = free else { return };
    assert_eq!(Plan::read(&serde_json::to_string(&plan).unwrap(), PlanFormat::Validated).as_ref(), Ok(&plan));
    assert!(plan.nodes.iter().all(|node| node.command.is_some() == (node.kind == NodeKind::Check)));
    plan.advice();

    let mut done = HashSet::new();
    while let Some(ready) =
        plan.nodes.iter().find(|node| !done.contains(&node.id) && node.needs.iter().all(|need| done.contains(need)))
    {
        done.insert(&ready.id);
    }
    assert_eq!(done.len(), plan.nodes.len());
}
