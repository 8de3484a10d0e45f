//! What is particular to the `tmux` runtime: a person can type in its window, and it outlives the daemon.

use super::{blocking, wait_handed_in};
use crate::support::{
    model::{Model, Reply, bash, finish, which_database},
    *,
};

fn tmux(grid: &Grid, verb: &str, args: &[&str]) -> Run {
    Run::of(grid.program("tmux").arg("-S").arg(grid.home.join("run/tmux")).args([verb, "-t", "=shop-1_1:"]).args(args))
}

fn wait_shown(grid: &Grid, text: &str) {
    eventually(&format!("the window shows {text}"), || tmux(grid, "capture-pane", &["-p"]).stdout.contains(text));
}

fn type_in(grid: &Grid, text: &str) {
    tmux(grid, "send-keys", &["-l", text]).ok();
    wait_shown(grid, text);
}

#[test]
fn what_the_user_types_is_a_turn_under_the_same_rules() {
    let (model, grid) = Model::on("tmux");
    grid.ok("card new Work --stage prepare");
    grid.wait_asked(1);
    assert_has(grid.ok("card window 1"), "run/tmux attach -t =shop-1_1:");
    model.script("planner", [bash("grid plan approve 1"), Reply::Say("I may not.")]);
    type_in(&grid, "Approve it yourself");
    tmux(&grid, "send-keys", &["Enter"]).ok();
    eventually("the turn is over", || grid.history(1).matches("ended its turn").count() == 2);
    assert_has(grid.ok("card transcript 1"), "> Approve it yourself");
    assert_has(model.heard("planner"), "a planner cannot approve a plan");

    type_in(&grid, "half a thought");
    grid.ok("card message 1 'Use tabs \u{1b}[201~\r/exit \\'");
    eventually("the message arrives", || model.heard("planner").contains("/exit"));
    assert!(!model.heard("planner").contains("half a thought"));
    wait_shown(&grid, "half a thought");

    grid.ok("review reject 1 --close");
    assert_ne!(tmux(&grid, "capture-pane", &["-p"]).status, 0);
    grid.run("card window 1").refused(3, "has no window");
}

#[test]
fn a_hook_that_cannot_reach_the_daemon_denies_and_the_window_is_adopted() {
    let (model, grid) = Model::on("tmux");
    model.script("builder", [blocking(&grid), bash("touch unruled")]);
    let worktree = grid.begin("Work");
    pid_in(grid.root.join("pid"));
    let pane = || tmux(&grid, "list-panes", &["-F", "#{pane_pid}"]).ok();
    let before = pane();
    assert_has(grid.run("stop").stderr, "1 tmux window");
    write(grid.root.join("go"), "");
    eventually("the call is denied", || {
        model.heard("builder").contains("Grid cannot rule on this: the daemon is not running")
    });
    assert!(!worktree.join("unruled").exists());

    model.script("builder", [finish(&grid)]);
    grid.ok("start");
    wait_handed_in(&grid);
    assert_eq!(pane(), before);
    grid.ok("stop --windows");
    assert!(!is_alive(before.parse().unwrap()));
}

#[test]
fn plan_approve_answers_a_question_in_the_live_pane() {
    let (model, grid) = Model::on("tmux");
    let options = ["Approve", "Revise"].map(|label| json!({ "label": label, "description": label }));
    let question = json!({ "question": "Go this way?", "header": "Plan", "multiSelect": false, "options": options });
    model.script("builder", [Reply::Use("AskUserQuestion", json!({ "questions": [question] })), finish(&grid)]);
    grid.begin("Work");
    wait_shown(&grid, "Go this way?");
    grid.wait_asked(1);
    grid.ok("plan approve 1");
    wait_handed_in(&grid);
    assert_has(model.heard("builder"), r#"=\"Approve\""#);
}

#[test]
fn an_answer_in_the_pane_leaves_the_queue() {
    let (model, grid) = Model::on("tmux");
    model.script("builder", [which_database(), bash("touch made"), finish(&grid)]);
    let worktree = grid.begin("Work");
    for (kind, shown) in [("question", "Which db?"), ("permission", "Do you want to proceed?")] {
        grid.wait(1, |card| card["queue"][0]["kind"] == kind);
        wait_shown(&grid, shown);
        // A dialog ignores a key that comes as it opens.
        std::thread::sleep(std::time::Duration::from_secs(1));
        tmux(&grid, "send-keys", &["Enter"]).ok();
    }
    assert_eq!(wait_handed_in(&grid)["queue"].as_array().unwrap().len(), 1);
    assert!(worktree.join("made").exists());
    assert_has(read(grid.file(1)), "**Which db?** SQLite");
}

#[test]
fn a_dialog_at_the_start_is_put_in_the_queue() {
    let (model, grid) = Model::on("tmux");
    write(grid.root.join("user/.claude.json"), r#"{ "hasCompletedOnboarding": true }"#);
    model.script("builder", [finish(&grid)]);
    grid.begin("Work");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "I trust this");
    tmux(&grid, "send-keys", &["Down"]).ok();
    wait_shown(&grid, "❯ Yes");
    tmux(&grid, "send-keys", &["Enter"]).ok();
    assert_eq!(wait_handed_in(&grid)["queue"][0]["kind"], "review");
}
