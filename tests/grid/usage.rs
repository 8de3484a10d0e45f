//! `grid usage`, with commands as the agents.

use crate::support::*;

const AGENT: &str = r#"case $GRID_CARD_PATH in
*shop-1.md) echo '{"cost_usd": 1.25, "input_tokens": 700, "output_tokens": 30, "model": "big"}' >"$GRID_REPORT" ;;
*shop-2.md) echo '{"input_tokens": 50, "output_tokens": 5, "model": "small"}' >"$GRID_REPORT" ;;
esac
grid execution finish --note "$NOTE""#;

#[test]
fn what_an_agent_does_not_report_is_unknown() {
    let grid = Grid::with_agent(AGENT);
    assert_eq!(grid.ok("usage --by model --days 1"), "no agent has run in the last 1 day");
    for number in 1..=3 {
        grid.begin("Work");
        grid.wait(number, |card| card["session"]["status"] == "idle");
    }
    let table = "\
model    tokens in  tokens out  cost
big      700        30          $1.25
small    50         5           unknown
unknown  unknown    unknown     unknown
total    750+       35+         $1.25+";
    assert_eq!(grid.ok("usage --by model"), table);
    assert_eq!(grid.data("usage --by session")["rows"][1]["micro_usd"], Value::Null);
    assert_has(grid.ok("card show 2"), "used: cost unknown, 50 tokens in, 5 out");
    grid.ok("stop");
    assert_eq!(grid.ok("usage --by model"), table);
}

#[test]
fn the_report_counts_closed_cards_with_each_line() {
    let grid = Grid::with_agent("echo $$ >>work.txt; grid execution finish --note \"$NOTE\"");
    grid.repo.commit("grid.toml", "checks.test = 'true'\n");
    grid.begin("Work");
    let hand_in = || grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] == "idle");
    hand_in();
    grid.ok("review request-changes 1 --note More");
    hand_in();
    assert_eq!(grid.data("usage --report cards")["cards"], 0);
    grid.set_agent("true");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    grid.ok("card new 'Never started' --stage close");

    let report = grid.data("usage --report cards --project shop");
    let sinks = report["sinks"].as_array().unwrap();
    assert!((sinks.iter().map(|row| row["share"].as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-9);
    assert!(
        ["building", "owner", "delivery"].iter().all(|sink| sinks.iter().any(|row| row["sink"] == *sink)),
        "{report}"
    );
    let text = grid.ok("usage --report cards");
    assert_has(&text, "1 top-level card closed in the last 30 days");
    let lines = "polling share: unknown\nsubagent mix: unknown\nbounces: 1 from review, 0 from deliver\n\
        heavy-check queue wait: 0 s\nsessions ended by a daemon restart: 0\nCopilot tokens: 0";
    assert!(text.ends_with(lines), "{text}");
    grid.ok("card move 1 inbox");
    assert_eq!(grid.data("usage --report cards")["cards"], 0);
}

#[test]
fn a_heavy_checks_wait_and_a_restart_are_counted() {
    let grid = Grid::shop();
    let heavy = json!([{ "id": "slow", "kind": "check", "title": "Slow", "command": "sleep 1", "weight": "heavy" }]);
    (0..2).for_each(|_| drop(grid.begin("Work")));
    [1, 2].into_iter().for_each(|number| grid.save_plan(number, heavy.clone()));
    grid.wait_node(2, "slow", "passed");
    grid.set_agent("echo $$ >\"$ROOT/pid\"; sleep 600");
    grid.ok("card restart 2");
    pid_in(grid.root.join("pid"));
    grid.ok("restart");
    grid.ok("review reject 2 --close");
    let report = grid.data("usage --report cards");
    assert!(report["heavy_check_wait_hours"].as_f64().unwrap() > 0.0);
    assert_eq!(report["sessions_ended_by_restart"], 1);
}

#[test]
fn flags_that_do_not_go_together_are_refused() {
    let grid = Grid::shop();
    for flags in
        ["--by model --report cards", "--by colour", "--days 3", "--by model --days 0", "--by model --project shop"]
    {
        grid.run(&format!("usage {flags}")).refused(2, "");
    }
    grid.run("usage --report cards --project nowhere").refused(3, "nowhere");
}
