//! What the real Claude Code is offered, stopped by and reminded of.

use super::write_skills;
use crate::support::{
    model::{Model, Reply, bash},
    *,
};

#[test]
fn the_right_skill_is_offered_a_trigger_stops_a_commit_and_state_returns_after_a_compaction() {
    let (model, grid) = Model::with_shop();
    grid.ok("skills init");
    grid.ok("settings set permissions trusted");
    write_skills(&grid.repo);
    grid.repo.git("add -A");
    grid.repo.git("commit -qm Skills");
    let commit = || bash("git commit --allow-empty -m Endpoint");
    model.script("builder", [bash("grid skills load rest"), commit(), bash("git log --format=LAST=%s -1"), commit()]);
    model.script("builder", [Reply::Crowded(Box::new(bash("git status")))]);
    let worktree = grid.begin("Add a refund endpoint");
    let last_told = || ["builder", "other"].map(|role| model.heard(role)).concat();
    eventually("the agent is told where it stands", || last_told().contains("Your history was compacted"));

    let opening = model.requests("builder")[0]["messages"].to_string();
    assert_has(&opening, "rest: Load for request handling.");
    assert_has(&opening, "ledger: Use when");
    let offered = &opening[opening.find("<project-knowledge").unwrap()..opening.find("</project-knowledge").unwrap()];
    assert!(!offered.contains("deploy") && !opening.contains("The body of rest"), "{offered}");
    let before = model.requests("builder")[4]["messages"].to_string();
    for part in ["The body of rest.", "Trigger pre-commit", "LAST=Skills"] {
        assert_has(&before, part);
    }
    assert_eq!(worktree.git("log --format=%s -2"), "Endpoint\nSkills");
    for part in
        ["api/.grid/isos/rest: Load for request handling.", "shop-1 Add a refund endpoint (doing)", "4 Get the plan"]
    {
        assert_has(last_told(), part);
    }
}
