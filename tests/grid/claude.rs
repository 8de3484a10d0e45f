//! The real Claude Code, against a scripted model.

use crate::support::{
    model::{Model, Reply, bash, finish, which_database, write_file},
    *,
};

#[test]
fn with_no_claude_md_it_is_given_agents_md() {
    let (model, grid) = Model::with_shop();
    grid.repo.commit("AGENTS.md", "Greetings are lower case.\n");
    grid.ok("card new Greet --stage prepare");
    grid.wait_asked(1);
    assert_has(model.heard("planner"), "Greetings are lower case.");
}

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
    model.script("planner", (0..20).map(|_| Reply::Fail(401)));
    grid.ok("card new Plan --stage prepare");
    assert_has(grid.wait_held(1), "401");
}

#[test]
fn a_question_is_answered_from_the_queue_after_a_kill() {
    let (model, grid) = Model::with_shop();
    model.script("builder", [which_database(), finish(&grid)]);
    grid.begin("Work");
    assert_eq!(grid.wait_asked(1)["options"], json!(["SQLite", "Postgres"]));
    grid.kill();
    grid.ok("start");
    assert_eq!((&grid.card(1)["session"]["status"], model.requests("builder").len()), (&json!("waiting"), 1));
    grid.ok("queue answer 1.q1 postgres");
    assert_eq!(grid.wait_in(1, "review")["session"]["id"], "shop-1.1");
    assert_eq!(model.heard("builder").matches("The owner answers: Postgres").count(), 1);
}

#[test]
fn a_question_is_answered_live_or_after_the_agent_has_stepped_aside() {
    let (model, grid) = Model::with_shop();
    model.script("builder", [which_database(), finish(&grid)]);
    grid.begin("Live");
    grid.wait_asked(1);
    grid.ok("queue answer 1 DuckDB");
    grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] == "idle");
    let heard = model.heard("builder");
    assert!(heard.contains(r#"\"Which db?\"=\"DuckDB\""#) && !heard.contains("The owner answers"), "{heard}");

    grid.ok("settings set agent.patience 1");
    model.script("builder", [which_database(), finish(&grid)]);
    grid.begin("Parked");
    grid.wait(2, |card| card["session"]["last_turn"]["how"] == "parked");
    grid.ok("queue answer 2 SQLite");
    grid.wait_in(2, "review");
    assert_has(model.heard("builder"), "The owner answers: SQLite");
}

#[test]
fn calls_are_denied_by_a_row_or_by_the_owner_and_allowed_once() {
    let (model, grid) = Model::with_shop();
    grid.ok("project permissions shop trusted");
    let outside = |name| write_file(grid.root.join(name), "written");
    model.script(
        "builder",
        [bash("touch ran; git push --force"), outside("no"), outside("yes"), bash("touch trusted"), finish(&grid)],
    );
    let worktree = grid.begin("Work");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "It writes outside the worktree");
    grid.ok("queue answer 1.q1 deny");
    grid.wait(1, |card| card["queue"][0]["id"] == "1.q2");
    grid.ok("queue answer 1.q2 once");
    grid.wait_in(1, "review");
    assert_has(model.heard("builder"), "This project denies `git push --force`");
    assert_has(model.heard("builder"), "The owner denied this");
    let exists = [worktree.join("ran"), grid.root.join("no"), grid.root.join("yes"), worktree.join("trusted")]
        .map(|path| path.exists());
    assert_eq!(exists, [false, false, true, true]);
    assert_has(grid.ok("card transcript 1"), "$ Bash touch ran; git push --force\n  | ");
}

#[test]
fn what_the_classifier_refuses_is_asked_in_the_queue() {
    let (model, grid) = Model::with_shop();
    let run = |name| bash(&format!("perl -e 'open F, q(>), q({name})'"));
    model.script("builder", [run("first"), run("first"), run("second"), finish(&grid)]);
    let worktree = grid.begin("Work");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "Claude Code's own check refused it");
    grid.ok("queue answer 1.q1 once");
    // This model offers no classifier, so from here on Claude Code asks before it refuses.
    assert_has(
        grid.wait(1, |card| card["queue"][0]["id"] == "1.q2")["queue"][0]["text"].as_str().unwrap(),
        "asks first",
    );
    grid.ok("queue answer 1.q2 card");
    grid.wait_in(1, "review");
    assert!(worktree.join("first").exists() && worktree.join("second").exists());
    assert_has(model.heard("builder"), "The owner allows this call");
}

#[test]
fn a_usage_limit_pauses_the_session_until_it_resets() {
    let (model, grid) = Model::signed_in_with("CLAUDE_CODE_OAUTH_TOKEN");
    grid.ok("settings set agent.retries 0");
    model.script("builder", [Reply::Limit(4), finish(&grid)]);
    grid.begin("Work");
    let paused = grid.wait(1, |card| card["session"]["status"] == "paused" || !card["hold"].is_null());
    let reset = paused["session"]["resumes_at"].as_i64().unwrap_or_else(|| panic!("{paused}"));
    grid.wait_in(1, "review");
    let events = grid.data("card history 1")["events"].take();
    let handed_in = events.as_array().unwrap().iter().find(|event| event["detail"]["event"] == "handed_in").unwrap();
    assert!(handed_in["at"].as_i64().unwrap() >= reset);
}

#[test]
fn a_budget_stops_the_turn_and_asks() {
    let (model, grid) = Model::with_shop();
    grid.ok("settings set budget.card 0.01");
    grid.ok("settings set matrix.medium.doing 'opus low'");
    model.script("builder", [bash("grid card ls"), bash("grid wait --checks")]);
    grid.begin("Work");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "and budget.card is $0.01");
    assert_has(grid.history(1), "was stopped at a budget ($0.");
    let request = &model.requests("builder")[0];
    assert!(request["model"].as_str().unwrap().contains("opus") && request["output_config"]["effort"] == "low");

    // A request that the stopped turn had already sent may take the first.
    model.replace("builder", [finish(&grid), finish(&grid)]);
    grid.ok("settings set budget.card 0.02");
    assert_eq!(grid.card(1)["queue"][0]["kind"], "budget");
    grid.ok("settings set budget.card 5");
    let done = grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] == "idle");
    // The second request may have been cut off before its reply.
    let (counted, asked) =
        (done["usage"]["input_tokens"].as_u64().unwrap() / 10_000, model.requests("builder").len() as u64);
    assert!((asked - 1..=asked).contains(&counted), "{counted} of {asked}");
}

#[test]
fn a_failed_check_is_diagnosed_and_retried() {
    let (model, grid) = Model::with_shop();
    let plan = json!({ "nodes": [task("build", &[]), check("test", &["build"], "cat ~/service")] });
    model.script("planner", [bash(&format!("grid plan save {}", grid.scratch("plan.json", plan.to_string())))]);
    let steps = ["execution start build", "execution report build passed 'wrote it (all)'", "wait --checks --since 0"];
    model.script("builder", steps.map(|step| bash(&format!("grid {step}"))));
    model.script("builder", [bash("grid queue ask 'Can you start the service?'"), Reply::Say("Waiting.")]);
    model.script(
        "builder",
        [
            bash("grid execution retry test --reason 'the service was down'"),
            bash("grid wait --checks --since 2"),
            finish(&grid),
        ],
    );
    grid.ok("card new Work --stage prepare");
    assert_eq!(grid.wait_asked(1)["kind"], "plan");
    grid.ok("plan approve 1");
    grid.wait_asked(1);
    assert_has(model.heard("builder"), "test failed: exited with status 1 cat: ");
    write(grid.root.join("user/service"), "up");
    grid.ok("queue answer 1 It is up.");
    grid.wait_in(1, "review");
    assert_has(grid.history(1), "check test retried: the service was down");
}

#[test]
fn a_running_agent_hears_messages_settings_and_moves() {
    let (model, grid) = Model::with_shop();
    grid.ok("project permissions shop trusted");
    model.script("builder", [bash("echo $$ >~/pid; until test -f ~/go; do sleep 0.05; done")]);
    grid.begin("Work");
    pid_in(grid.root.join("user/pid"));
    grid.ok("card message 1 Mind the cache.");
    grid.ok("project permissions shop standard");
    grid.ok("card move 1 review --override sdlc --reason enough");
    eventually("all three are passed on", || grid.ok("card transcript 1").contains("> The card has moved"));
    write(grid.root.join("user/go"), "");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    for part in ["Mind the cache.", "The setting permissions is now: standard", "waiting on the owner. Stop here."] {
        assert_has(model.heard("builder"), part);
    }
}

#[test]
fn the_installed_hook_rules_a_claude_that_another_runtime_starts() {
    let (model, grid) = Model::with_shop();
    grid.repo.commit("grid.toml", "env.pass = ['ANTHROPIC_*', 'CLAUDE_CODE_*', 'DISABLE_*']\n");
    grid.set_agent("exec claude -p --permission-mode acceptEdits");
    model.script("builder", [bash("touch ran; sudo true"), finish(&grid)]);
    let worktree = grid.begin("Work");
    grid.wait_in(1, "review");
    assert_has(model.heard("builder"), "This project denies `sudo`");
    assert!(!worktree.join("ran").exists());
}

#[test]
fn a_hard_card_gets_a_fresh_reviewer_a_proved_finding_and_a_fix() {
    let (model, grid) = Model::with_shop();
    grid.ok("project permissions shop trusted");
    grid.ok("settings set matrix.hard.doing sonnet");
    grid.repo.commit("grid.toml", "checks.test = 'sh half.sh 4'\n");
    let (worktree, copy) = (grid.home.join("worktrees/shop-1"), grid.home.join("worktrees/shop-1.review"));
    let outside = grid.root.join("outside.txt");
    grid.ok(&format!("project rules shop --tool write --allow {}", outside.display()));
    let build = [
        write_file(worktree.join("half.sh"), "echo 2\n"),
        write_file(&outside, "x"),
        bash("echo builder-secret >made.txt"),
    ];
    model.script("builder", build.into_iter().chain([finish(&grid)]));
    let find = r#"grid review finding critical "It halves only four" --evidence "Six gives 2." --file half.sh --line 1 --proof 'test $(sh half.sh 6) = 3'"#;
    model.script(
        "reviewer",
        [
            write_file(copy.join("half.sh"), "no"),
            bash("echo tampered >half.sh"),
            bash(find),
            bash("grid review verdict findings"),
        ],
    );

    grid.ok("card new Halve --difficulty hard --stage doing");
    assert_eq!(grid.wait_asked(1)["options"], json!(["send-back"]));
    let heard = model.heard("reviewer");
    assert!(heard.contains("finding 1 · critical · FIX · reproduced") && !heard.contains("builder-secret"), "{heard}");
    assert!(model.requests("reviewer")[0]["model"].as_str().unwrap().contains("opus"));
    assert_eq!(read(worktree.join("half.sh")), "echo 2\n");
    let journal = grid.data("review show 1")["journal"].take();
    let on_branch = json!([{ "path": worktree.join("half.sh"), "source": "tool" }, { "path": worktree.join("made.txt"), "source": "git" }]);
    assert_eq!(
        (&journal[0]["files"], &journal[1]["repo"], &journal[1]["files"][0]["path"]),
        (&on_branch, &Value::Null, &json!(outside))
    );
    grid.run("review approve 1").refused(4, "findings on FIX");

    model.replace("builder", [finish(&grid), bash("echo 'echo $(($1 / 2))' >half.sh"), finish(&grid)]);
    model.script("reviewer", [bash("grid review verdict clean")]);
    grid.ok("queue answer 1.review send-back");
    assert_eq!(grid.wait_asked(1)["options"], json!(["approve"]));
    assert_has(model.heard("builder"), "[critical] It halves only four (half.sh:1). Six gives 2.");
    assert_has(model.heard("builder"), "the proofs gate refused");
    assert_eq!(
        (&grid.data("review show 1")["rounds"][1]["verdict"], &grid.card(1)["session"]["id"]),
        (&json!("clean"), &json!("shop-1.4"))
    );
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.read("half.sh"), "echo $(($1 / 2))\n");
    let worktrees = grid.repo.git("worktree list");
    assert_eq!(worktrees.lines().filter(|line| !line.contains("/landing/queue-")).count(), 1, "{worktrees}");
}

#[test]
fn an_attached_image_reaches_the_model_with_no_question() {
    let (model, grid) = Model::with_shop();
    grid.ok("card new 'Match the mock-up'");
    let path = grid.data(&format!("card attach 1 {}", grid.scratch("mock-up.gif", IMAGE)))["path"].take();
    model.script("planner", [Reply::Use("Read", json!({ "file_path": path }))]);
    grid.ok("card move 1 prepare");
    assert_eq!(grid.wait_asked(1)["kind"], "plan");
    assert_has(model.requests("planner").last().unwrap().to_string(), r#""type":"image""#);
    assert_has(model.heard("planner"), path.as_str().unwrap());
}
