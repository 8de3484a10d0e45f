//! The real Claude Code, against a scripted model.

use crate::support::{
    model::{Model, Reply, bash, write_file},
    *,
};

#[test]
fn a_card_goes_from_inbox_to_merged() {
    let (model, grid) = Model::with_shop();
    grid.repo.commit("grid.toml", "[checks]\ntest = 'grep -q hello greeting.txt'\n");
    grid.repo.commit("CLAUDE.md", "Greetings are lower case.\n");
    let worktree = grid.home.join("worktrees/shop-1");
    let (copy, temp) = (grid.home.join("sessions/shop-1.1/own/shop-1.md"), grid.home.join("sessions/shop-1.2/own/tmp"));
    let plan =
        json!({ "file_path": copy, "old_string": "Say hello.", "new_string": "Say hello.\n\n## Plan\n\nOne file." });
    model.script(
        "planner",
        [
            write_file(worktree.join("early.txt"), "no"),
            Reply::Use("Read", json!({ "file_path": copy })),
            Reply::Use("Edit", plan),
        ],
    );
    model.script(
        "builder",
        [
            write_file(worktree.join("greeting.txt"), "hello\n"),
            write_file(temp.join("thin.md"), "## What changed\nA greeting.\n"),
            bash("grid execution finish --note \"$TMPDIR/thin.md\""),
            write_file(temp.join("whole.md"), NOTE),
            bash("grid execution finish --note \"$TMPDIR/whole.md\""),
            bash("grid review approve shop-1"),
        ],
    );

    assert_eq!(grid.ok("settings get runtime"), "claude");
    grid.ok("card new 'Add a greeting' --body 'Say hello.'");
    grid.ok("card move 1 prepare");
    grid.wait(1, |card| card["session"]["status"] == "idle" || !card["hold"].is_null());
    assert_has(model.heard("planner"), "A planner changes no code");
    assert_has(read(grid.file(1)), "## Plan\n\nOne file.");

    grid.ok("plan approve 1");
    grid.wait_in(1, "review");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    let heard = model.heard("builder");
    assert_has(&heard, "One file.");
    assert_has(&heard, "Greetings are lower case.");
    assert_has(&heard, "the sdlc gate refused doing → review: Review sections missing: Needs your eyes, Assumptions");
    assert_has(&heard, "shop-1 moved to review · 1 file touched · branch grid/shop-1");
    assert_has(&heard, "a builder cannot approve work");
    assert!(!grid.repo.join("greeting.txt").exists());

    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.git("show main:greeting.txt"), "hello");
    assert_eq!(grid.repo.git("diff --name-only main^ main"), "greeting.txt");
    assert_eq!(model.requests("verifier").len(), 1);
    assert!(!worktree.exists());
    assert_eq!(grid.repo.git("branch --format '%(refname:short)'"), "main");
}

#[test]
fn a_card_sent_back_resumes_its_conversation() {
    let (model, grid) = Model::with_shop();
    let finish = format!("grid execution finish --note {}", grid.scratch("note.md", NOTE));
    model.script("builder", [bash(&finish), Reply::Say("First round over."), bash(&finish)]);
    grid.begin("Round trip");
    grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] == "idle");
    grid.ok("review request-changes 1 --note '/clear the cache too'");
    grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] == "idle");
    assert_has(model.heard("builder"), "First round over.");
    assert_has(model.heard("builder"), "/clear the cache too");
}

#[test]
fn a_worktrees_own_settings_run_nothing() {
    let (model, grid) = Model::with_shop();
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch \"$HOME/hooked\"" }] }]);
    grid.repo.commit(".claude/settings.json", &json!({ "hooks": { "SessionStart": hook } }).to_string());
    grid.ok("card new Plan --stage prepare");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    assert_eq!(model.requests("planner").len(), 1);
    assert!(!grid.root.join("user/hooked").exists());
}

#[test]
fn a_model_that_refuses_the_key_holds_the_card_with_the_cause() {
    let (model, grid) = Model::with_shop();
    model.script("planner", (0..20).map(|_| Reply::Fail(401, Vec::new())));
    grid.ok("card new Plan --stage prepare");
    assert_has(grid.wait_held(1), "401");
}
