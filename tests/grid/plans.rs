//! Saving and approving plans.

use crate::support::*;

const TWO: &str = r#"{"nodes": [
    {"id": "build", "kind": "task", "title": "Build it"},
    {"id": "test", "kind": "check", "title": "Test it", "needs": ["build"], "command": "true", "weight": "light"}]}"#;

fn in_prepare() -> Grid {
    let grid = Grid::shop();
    grid.ok("card new Work --stage prepare");
    grid
}

fn save(grid: &Grid, json: impl ToString, flags: &str) -> Run {
    grid.run(&format!("plan save {} --card 1 {flags}", grid.scratch("plan.json", json.to_string())))
}

#[test]
fn a_saved_plan_prints_one_line_and_its_advice() {
    let grid = in_prepare();
    assert_eq!(
        save(&grid, format!("\u{feff}{}", TWO.replace('\n', "\r\n")), "").ok(),
        "plan saved · 2 nodes · rev 1 · ready: build"
    );
    assert_has(grid.ok("card show 1"), "check: test · Test it (after build)\n  $ true");
    let loose = json!({ "nodes": [task("a", &[]), { "id": "c", "kind": "check", "title": "C", "command": "make", "weight": "heavy" }] });
    assert_eq!(
        save(&grid, loose, "--reason looser").ok(),
        "plan saved · 2 nodes · rev 2 · ready: a, c\n\
         advice: add a check or manual node that needs a\n\
         advice: a check with no needs runs before any work is done; name the tasks that it proves in c\n\
         advice: add a light check, so that a simple mistake shows without waiting for c"
    );
}

#[test]
fn a_refused_plan_names_every_problem_by_its_field() {
    let grid = in_prepare();
    let plan = json!({ "nodes": [
        { "id": "a", "kind": "task", "title": "A", "needs": ["b"], "command": "x" },
        { "id": "b", "kind": "job", "needs": ["a", "z"] },
        { "id": "a", "kind": "check", "title": "C", "colour": "red" },
        { "id": "d d", "kind": "check", "title": "D", "command": "x", "weight": "medium", "timeout": 0 },
    ] });
    let fields = [
        "nodes[0].command",
        "nodes[1].kind",
        "nodes[1].title",
        "nodes[2].colour",
        "nodes[2].command",
        "nodes[3].id",
        "nodes[3].weight",
        "nodes[3].timeout",
        "nodes[2].id",
        "nodes[1].needs[1]",
        "nodes[0].needs",
    ];
    let error = &save(&grid, &plan, "--json").envelope()["error"];
    let problems = error["detail"]["problems"].as_array().unwrap();
    assert_eq!(problems.iter().map(|problem| problem["field"].as_str().unwrap()).collect::<Vec<_>>(), fields);
    let said = save(&grid, &plan, "").refused(4, "the plan has 11 problems");
    let (message, fix) = said.split_once("\nfix: ").unwrap();
    for problem in problems {
        assert_has(message, problem["field"].as_str().unwrap());
        assert_has(fix, problem["fix"].as_str().unwrap());
    }
    save(&grid, "{nodes", "").refused(2, "line 1 column 2");
    save(&grid, "[]", "").refused(4, "plan: is not an object");
    assert_has(grid.ok("execution status --card 1"), "no plan saved");
}

#[test]
fn a_plan_over_a_limit_is_refused_by_name() {
    let grid = in_prepare();
    let nodes: Vec<_> = (0..2001).map(|n| task(&format!("t{n}"), &[])).collect();
    save(&grid, json!({ "nodes": nodes }), "").refused(4, "over the limit of 2000");
    save(&grid, format!(r#"{{"nodes": {}{}}}"#, "[".repeat(70), "]".repeat(70)), "").refused(4, "64 levels");
}

#[test]
fn the_free_format_needs_only_a_sound_graph() {
    let grid = in_prepare();
    let plan =
        json!({ "goal": "x", "nodes": [{ "id": "a", "notes": 1 }, { "id": "b", "command": "true", "needs": ["a"] }] });
    save(&grid, &plan, "").refused(4, "goal: is not a field");
    grid.ok("settings set planFormat free");
    save(&grid, json!({ "nodes": [{ "id": "a", "needs": ["a"] }] }), "").refused(4, "cycle");
    assert_eq!(save(&grid, &plan, "").ok(), "plan saved · 2 nodes · rev 1 · ready: a");
    assert_eq!(grid.data("execution status --card 1")["plan"]["nodes"][1]["kind"], "check");
}

#[test]
fn revisions_need_a_reason_and_the_newest_five_stay_whole() {
    let grid = in_prepare();
    let file = grid.scratch("two.json", TWO);
    grid.run(&format!("execution save {file} --card 1")).refused(2, "--revision");
    assert_has(grid.ok(&format!("execution save {file} --card 1 --revision 0")), "rev 1");
    save(&grid, TWO, "").refused(4, "--reason");
    save(&grid, TWO, "--revision 0 --reason late").refused(4, "at revision 1, not 0");
    (2..=7).for_each(|rev| assert_has(save(&grid, TWO, &format!("--reason 'try {rev}'")).ok(), &format!("rev {rev}")));
    let revisions = grid.data("execution status --card 1 --full")["revisions"].take();
    let whole: Vec<_> = revisions.as_array().unwrap().iter().map(|revision| revision["plan"].is_object()).collect();
    assert_eq!(whole, [false, false, true, true, true, true, true]);
    assert_eq!(
        (&revisions[1]["rev"], &revisions[1]["reason"], revisions[1]["at"].is_i64()),
        (&json!(2), &json!("try 2"), true)
    );
}

#[test]
fn approval_takes_a_snapshot_that_later_revisions_leave_alone() {
    let grid = in_prepare();
    save(&grid, TWO, "").ok();
    assert_has(grid.ok("plan approve 1"), "shop-1 approved · now in doing");
    save(&grid, json!({ "nodes": [task("other", &[])] }), "--reason rethink").ok();
    let (short, full) = (grid.data("execution status --card 1"), grid.data("execution status --card 1 --full"));
    assert_eq!((&full["baseline"]["rev"], &full["baseline"]["plan"]["nodes"][0]["id"]), (&json!(1), &json!("build")));
    for key in ["revisions", "baseline", "history"] {
        assert!(short.get(key).is_none() && full.get(key).is_some(), "{key}");
    }
    grid.run("plan approve 1").refused(5, "no plan is waiting");
}

#[test]
fn clarifying_questions_hold_both_approvals() {
    let grid = in_prepare();
    let plan =
        json!({ "nodes": [task("a", &[])], "questions": [{ "question": "Which port?", "options": ["80", "8080"] }] });
    save(&grid, plan, "").ok();
    grid.run("plan approve 1").refused(5, "no Approve option: Which port?");
    grid.ok("card move 1 doing");
    grid.ok("execution start a --card 1");
    grid.ok("execution report a passed done --card 1");
    grid.finish(1);
    grid.run("review approve 1").refused(5, "grid queue answer 1.q1 80 | 8080 | <text>");
    grid.run("card move 1 deliver").refused(5, "open question");
    grid.ok("queue answer 1.q1 whichever is free");
    assert_has(read(grid.file(1)), "## Answers\n\n- **Which port?** whichever is free\n");
    grid.ok("review approve 1");
}

#[test]
fn plan_approve_answers_an_approve_option() {
    let grid = Grid::shop();
    grid.begin("Work");
    grid.ok("queue ask 'Drop the column?' --option Approve --option Refuse --card 1");
    assert_has(grid.ok("plan approve 1"), "now in doing");
    assert_has(grid.history(1), "answered q1: Approve");
}

#[test]
fn a_plan_waits_for_as_long_as_it_takes() {
    let grid =
        Grid::with_agent(r#"test $GRID_STAGE = prepare && printf '\n## Plan\n\nOne step.\n' >>"$GRID_CARD_PATH""#);
    grid.ok("card new Work --stage prepare");
    grid.wait_asked(1);
    grid.ok("stop");
    // The clock cannot be moved, so everything that was stored is made a day older.
    let database = rusqlite::Connection::open(grid.home.join("workspace/grid.db")).unwrap();
    let older = "UPDATE events SET at = at - 86400000;
        UPDATE cards SET state = json_set(state, '$.filed_at', 0, '$.session.queued_at', 0)";
    database.execute_batch(older).unwrap();
    grid.ok("start");
    assert_eq!(grid.wait_asked(1)["id"], "1.plan");
    assert_eq!(grid.card(1)["stage"], "prepare");
    assert_has(grid.ok("card show 1"), "One step.");
    assert_has(grid.ok("plan approve 1"), "now in doing");
}

#[test]
fn the_schema_is_printed_without_the_daemon() {
    let schema: Value = serde_json::from_str(&Grid::stopped().ok("plan schema")).unwrap();
    assert_eq!(schema["$defs"]["Node"]["required"], json!(["id", "kind", "title"]));
    assert_eq!(schema["properties"]["nodes"]["maxItems"], 2000);
}
