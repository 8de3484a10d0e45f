//! An outside verifier's hold on Close.

use super::as_agent;
use crate::support::*;

fn payload(grid: &Grid, number: u32, task: &str, outcome: &str) -> String {
    let payload = json!({
        "verification_id": format!("VERIFY-0001-00{number}"), "task_id": task, "summary": "Looked at it.", "outcome": outcome,
        "severity": "error", "issue_type": "test_failure", "artifact_refs": ["shot.png"],
    });
    grid.scratch("payload.json", format!("\u{feff}{payload}"))
}

fn ingest(grid: &Grid, number: u32, outcome: &str) -> Run {
    grid.run(&format!(
        "verify ingest --verification-id VERIFY-0001-00{number} --payload {}",
        payload(grid, number, "shop-1", outcome)
    ))
}

#[test]
fn only_a_pass_or_the_owners_waiver_lets_the_card_close() {
    let grid = Grid::shop();
    grid.begin("Work");
    grid.run("verify submit 1").refused(4, "handed in");
    grid.finish(1);
    (0..2).for_each(|_| assert_eq!(grid.ok("verify submit --id 1"), "VERIFY-0001-001: shop-1 · pending"));
    grid.run("card move 1 close").refused(4, "cannot close while VERIFY-0001-001 is pending");
    grid.run(&format!("verify ingest --payload {}", payload(&grid, 1, "shop-9", "pass")))
        .refused(4, "task_id is shop-9");
    as_agent(&grid, &["verify", "ingest", "--payload", &payload(&grid, 1, "shop-1", "pass")])
        .refused(4, "only the owner");
    ingest(&grid, 1, "fail").ok();
    ingest(&grid, 1, "pass").refused(4, "already has its result");
    for line in ["card move 1 close", "review approve 1"] {
        grid.run(line).refused(4, "is fail: Looked at it.");
    }

    grid.ok("verify submit 1");
    ingest(&grid, 2, "inconclusive").ok();
    let status = grid.data("verify status --verification-id VERIFY-0001-002")["verifications"][0].take();
    assert_eq!([&status["status"], &status["result"]["artifact_refs"][0]], ["complete", "shot.png"]);
    grid.run("card move 1 close").refused(4, "inconclusive");
    as_agent(&grid, &["verify", "waive", "1", "--reason", "Trust me"]).refused(4, "only the owner");
    grid.ok("verify waive 1 --reason 'Seen by eye'");
    grid.ok("card move 1 close");
    assert_has(grid.history(1), "VERIFY-0001-002 waived: Seen by eye");
}

#[test]
fn a_card_that_was_held_closes_by_itself_on_the_pass() {
    let grid = Grid::with_agent(
        r#"[ "$GRID_ROLE" != builder ] || { echo two >b.txt; grid execution finish --note "$NOTE"; }"#,
    );
    grid.ok("card new Work --stage doing");
    grid.wait_in(1, "review");
    grid.ok("verify submit 1");
    grid.ok("review approve 1");
    assert_has(grid.wait_held(1), "VERIFY-0001-001 is pending");
    grid.ok(&format!("verify ingest --payload {}", payload(&grid, 1, "TASK-0001", "pass")));
    grid.wait_in(1, "close");
}

#[test]
fn a_pass_does_not_cover_later_work() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("verify submit 1");
    ingest(&grid, 1, "pass").ok();
    grid.ok("card move 1 doing");
    grid.worktree(1).write("b.txt", "broken\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid.run("card move 1 close").refused(4, "VERIFY-0001-001 is of earlier work");
    grid.ok("verify submit 1");
    ingest(&grid, 2, "pass").ok();
    assert_eq!(grid.data("workflow loop --card 1")["next"]["action"], "work");
    grid.ok("card move 1 close");
}
