//! Working through a plan: tasks that the agent settles, checks that Grid does, and waiting on them.

use std::process::Stdio;

use crate::support::*;

/// A card in Doing with this plan. Verbs run from its worktree would find it too.
fn doing(nodes: Value) -> (Grid, Repo) {
    let mut grid = Grid::shop();
    let worktree = grid.begin("Work");
    grid.set_env("GRID_CARD_PATH", grid.file(1).display());
    grid.save_plan(1, nodes);
    (grid, worktree)
}

fn settle(grid: &Grid, id: &str) {
    grid.ok(&format!("execution start {id}"));
    grid.ok(&format!("execution report {id} passed done"));
}

#[test]
fn tasks_are_claimed_settled_and_retried_in_one_line_each() {
    let manual = json!({ "id": "look", "kind": "manual", "title": "Look", "needs": ["t-z"] });
    let (grid, _) = doing(json!([task("t-x", &[]), task("t-y", &[]), task("t-z", &["t-x"]), manual]));
    assert_eq!(grid.ok("execution start t-x"), "t-x claimed · rev 1 · ready: t-y");
    grid.run("execution start t-x").refused(4, "already claimed");
    assert_has(grid.run("execution start t-z").refused(4, "not ready: it waits on t-x"), "grid execution status");
    grid.run("execution start nothing").refused(4, "no node nothing");
    grid.run("execution report t-y passed early").refused(4, "not claimed");
    grid.run("execution report t-x passed").refused(2, "EVIDENCE");
    grid.run("execution report t-x done fine").refused(2, "passed, failed, skipped");
    assert_eq!(grid.ok("execution report t-x failed 'no such API'"), "t-x failed · rev 1 · ready: t-y");
    assert_eq!(
        grid.ok("execution status"),
        "shop-1 · doing · rev 1 · 0 of 4 done · cursor 0\n\
         route: inbox → prepare → doing → review → deliver → verify → close\n\
         ready: t-y (task: Do t-y)\nfailed: t-x: no such API\nwaiting: t-z on t-x; look on t-z"
    );
    grid.run("execution retry t-x").refused(4, "needs a diagnosis");
    assert_eq!(
        grid.ok("execution retry t-x --reason 'wrong version'"),
        "t-x back to pending · rev 1 · ready: t-x, t-y"
    );
    grid.run("execution retry t-x --reason 'wrong version'").refused(4, "same reason");
    settle(&grid, "t-x");
    grid.ok("execution start t-z");
    assert_eq!(grid.ok("execution report t-z skipped not needed"), "t-z skipped · rev 1 · ready: t-y, look");
    assert_eq!(grid.ok("execution start look"), "look claimed · rev 1 · ready: t-y");
    assert_has(grid.ok("execution status"), "skipped: t-z\npassed: t-x");
    assert_eq!(grid.data("execution status --full")["history"].as_array().unwrap().len(), 3);

    grid.ok("settings set tasks.max 1");
    assert_has(grid.run("execution start t-y").refused(4, "no capacity"), "grid execution status");
    let whole: Value = serde_json::from_str(&grid.ok("execution report look passed seen --full")).unwrap();
    assert_eq!(whole["ready"], json!(["t-y"]));
}

#[test]
fn outside_a_session_the_card_must_be_named() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    grid.run("execution status").refused(2, "--card");
    assert_has(Run::of(grid.command("execution status").current_dir(&worktree.path)).ok(), "shop-1 · doing");
}

#[test]
fn the_summary_of_the_largest_plan_fits_in_2_kb() {
    let chain = (0..2000).map(|n| match n {
        ..1000 => task(&format!("a-rather-long-name-{n}"), &[]),
        _ => task(&format!("t{n}"), &[&format!("a-rather-long-name-{}", n - 1000)]),
    });
    let (grid, _) = doing(chain.collect());
    for n in 0..12 {
        grid.ok(&format!("execution start a-rather-long-name-{n}"));
        grid.ok(&format!(
            "execution report a-rather-long-name-{n} {} {}",
            ["passed", "failed"][n % 2],
            "é".repeat(900)
        ));
    }
    let summary = grid.ok("execution status");
    assert!(summary.len() <= 2000, "{}", summary.len());
    ["ready: ", "failed: a-rather-long-name-1: éé", "waiting: ", "passed: ", " more)"]
        .iter()
        .for_each(|part| assert_has(&summary, part));
    assert_eq!(grid.data("execution status")["results"].as_object().unwrap().len(), 2000);
}

#[test]
fn only_grid_settles_a_check_and_its_result_lasts_as_long_as_the_tree() {
    let (grid, worktree) =
        doing(json!([task("build", &[]), check("test", &["build"], "echo run >>~/runs; cat b.txt")]));
    let runs = || read(grid.root.join("user/runs")).lines().count();
    grid.run("execution start test").refused(4, "Grid runs itself");
    grid.run("execution report test passed trust-me").refused(4, "Grid runs itself");
    grid.finish_with(1, NOTE).refused(4, "the plan has open nodes: build (pending), test (pending)");
    grid.ok("execution start build");
    assert_eq!(grid.ok("execution report build passed done"), "build passed · rev 1 · ready: none · checking: test");
    assert_has(grid.ok("wait --checks --since 0"), "test failed: exited with status 1 cat: b.txt: No such file");
    assert_has(read(grid.wait_node(1, "test", "failed")["log"].as_str().unwrap()), "No such file");

    worktree.write("b.txt", "two\n");
    grid.wait_node(1, "test", "passed");
    worktree.git("add .");
    worktree.git("commit -qm 'Same tree'");
    grid.save_plan(1, json!([task("build", &[]), check("test", &["build"], "echo run >>~/runs; cat b.txt")]));
    assert_has(grid.ok("execution status"), "passed: build, test");
    assert_eq!(runs(), 2);

    worktree.write("b.txt", "three\n");
    grid.finish_with(1, NOTE).refused(4, "test (running)");
    grid.wait_node(1, "test", "passed");
    grid.finish(1);
    assert_eq!(runs(), 3);
}

#[test]
fn a_result_does_not_stand_for_an_edit_made_while_it_ran() {
    let (grid, worktree) =
        doing(json!([task("a", &[]), check("c", &[], "echo $$ >~/pid; until test -f late; do sleep 0.05; done")]));
    grid.ok("execution start a");
    pid_in(grid.root.join("user/pid"));
    worktree.write("late", "");
    eventually("it has run", || {
        grid.history(1).contains("check c passed: exited with status 0, but late changed as it ran")
    });
    assert_has(grid.ok("execution status"), "waiting: c on a");
}

#[test]
fn a_check_times_out_and_its_log_is_written_as_it_runs() {
    let slow =
        json!({ "id": "slow", "kind": "check", "title": "Slow", "command": "echo begun; sleep 600", "timeout": 1 });
    let (grid, _) = doing(json!([slow, check("other", &[], "echo streaming; echo $$ >~/pid; sleep 600")]));
    let other = pid_in(grid.root.join("user/pid"));
    assert_eq!(read(grid.home.join("logs/shop-1/run-2.log")), "streaming\n");
    assert_eq!(grid.wait_node(1, "slow", "failed")["evidence"], "timed out after 1 s\nbegun");
    grid.ok("card move 1 review --override sdlc --override plan --reason 'it hangs'");
    eventually("leaving Doing ends the check", || !is_alive(other));
}

#[test]
fn a_check_cut_off_by_a_kill_runs_again() {
    let (grid, _) = doing(json!([check("c", &[], "test -f ~/pid || { echo $$ >~/pid; sleep 600; }")]));
    pid_in(grid.root.join("user/pid"));
    grid.kill();
    grid.ok("start");
    grid.wait_node(1, "c", "passed");
}

#[test]
fn heavy_checks_of_all_cards_take_turns() {
    let grid = Grid::shop();
    let heavy = |id| json!({ "id": id, "kind": "check", "title": "H", "weight": "heavy", "command": "mkdir ~/busy && sleep 0.2 && rmdir ~/busy" });
    for number in 1..=3 {
        grid.begin("Work");
        grid.save_plan(number, json!([heavy("a"), heavy("b")]));
    }
    (1..=3).for_each(|number| ["a", "b"].into_iter().for_each(|id| drop(grid.wait_node(number, id, "passed"))));
}

#[test]
fn wait_is_woken_by_a_result_or_a_reset_and_not_by_a_start() {
    let (grid, _) = doing(json!([
        task("a", &[]),
        check("c", &["a"], "until test -f ~/go; do sleep 0.05; done"),
        task("b", &["c"])
    ]));
    settle(&grid, "a");
    let timed_out = grid.run("wait --checks --since 0 --timeout 1 --json");
    let envelope = timed_out.envelope();
    assert_eq!(
        (timed_out.status, &envelope["error"]["code"], &envelope["data"]["cursor"]),
        (7, &json!("timeout"), &json!("0"))
    );
    assert_eq!(envelope["error"]["fix"], "grid wait --checks --since 0");

    let waiter = grid.command("wait --checks --since 0 --timeout 9999").stdout(Stdio::piped()).spawn().unwrap();
    write(grid.root.join("user/go"), "");
    assert_eq!(
        waiter.wait_with_output().unwrap().stdout,
        "c passed: exited with status 0\nready: b · cursor 1\n".as_bytes()
    );
    grid.run("wait --checks --timeout 0").refused(7, "--since 1");
    assert_has(grid.ok("wait --checks --since elsewhere"), "cursor 1");

    std::fs::remove_file(grid.root.join("user/go")).unwrap();
    grid.ok("execution retry c --reason flaky");
    assert_eq!(grid.ok("wait --checks --since 1"), "c reset\nready: none · checking: c · cursor 2");
    grid.run("wait").refused(2, "--checks");
    grid.run("wait --checks --subcards").refused(2, "--subcards");
}

#[test]
fn the_brief_is_capped_in_characters() {
    let (grid, _) = doing(json!([task("a", &[])]));
    let brief = |length| grid.run(&format!("execution brief {}", grid.scratch("brief", "é".repeat(length))));
    assert_eq!(brief(12_000).ok(), "brief saved · 12000 characters · rev 1 · ready: a");
    brief(12_001).refused(2, "the cap is 12000");
    brief(0).refused(2, "empty");
    assert_eq!(grid.data("execution status")["brief"], "é".repeat(12_000));
}

#[test]
fn with_the_finish_gate_off_the_sections_are_written_by_hand() {
    let grid = Grid::shop();
    grid.begin("Work");
    grid.ok("settings set finishGate off");
    grid.finish_with(1, NOTE).refused(4, "write the Review sections on the card, then grid card move shop-1 review");
    write(grid.file(1), read(grid.file(1)) + NOTE);
    grid.ok("card move 1 review");
}

#[test]
fn a_builder_that_leaves_its_checks_running_is_woken_when_they_settle() {
    let grid = Grid::shop();
    grid.scratch("plan.json", json!({ "nodes": [check("c", &[], "sleep 0.5")] }).to_string());
    grid.set_agent(
        r#"grep -q 'passed: c' && exec grid execution finish --note "$NOTE"; grid plan save "$ROOT/plan.json""#,
    );
    grid.begin("Work");
    grid.wait_in(1, "review");
}

#[test]
fn a_check_that_changes_the_worktree_each_time_fails_and_says_so() {
    let grid = Grid::shop();
    grid.scratch("plan.json", json!({ "nodes": [check("c", &[], "echo more >>out.log")] }).to_string());
    grid.set_agent(r#"grid plan save "$ROOT/plan.json"; grid execution finish --note "$NOTE"; true"#);
    grid.begin("Work");
    assert_has(grid.wait_held(1), "without handing the card in");
    assert_has(grid.ok("execution status --card 1"), "failed: c: exited with status 0, but out.log changed as it ran");
    grid.run("wait --checks --card 1 --timeout 0").refused(7, "failed: c\nfix: no check is running");
}

#[test]
fn a_builder_whose_check_is_revised_away_is_woken() {
    let grid = Grid::shop();
    grid.scratch("plan.json", json!({ "nodes": [check("c", &[], "sleep 600")] }).to_string());
    grid.set_agent(r#"grep -q revised && touch "$ROOT/woken"; grid plan save "$ROOT/plan.json"; true"#);
    grid.begin("Work");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    grid.save_plan(1, json!([task("a", &[])]));
    eventually("it is woken", || grid.root.join("woken").exists());
}
