//! Sessions on the `command` runtime: what an agent is given, what it may do, and that it leaves nothing running.

use crate::support::*;

/// Starts a grandchild in a session of its own that ignores SIGTERM, then works for ever.
const STUBBORN: &str = r#"
(perl -MPOSIX -e 'setsid; $SIG{TERM} = "IGNORE"; open F, ">", $ARGV[0]; print F "$$\n"; close F; sleep 600' "$ROOT/grandchild" &)
echo $$ >"$ROOT/pid"
while :; do echo tick >>ticks; sleep 0.1; done"#;

#[test]
fn a_session_has_its_card_its_folder_and_none_of_the_daemons_secrets() {
    let mut grid = Grid::stopped();
    grid.set_env("SECRET", "hidden");
    let grid = grid.with_shop("main");
    grid.set_agent(
        r#"{ cat; echo "[$GRID_STAGE $GRID_ROLE $PWD $SECRET]"; grid card show "$GRID_CARD_PATH"; } >"$ROOT/seen"
        touch "$TMPDIR/writable" && echo 'By the planner.' >>"$GRID_CARD_PATH""#,
    );
    grid.ok("card new 'Plan this' --body 'The request.' --stage prepare");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    let seen = read(grid.root.join("seen"));
    for part in ["You are the planner", "The request.", "1 Plan this"] {
        assert_has(&seen, part);
    }
    assert_has(&seen, &format!("[prepare planner {} ]", grid.worktree(1).path.display()));
    assert_has(read(grid.file(1)), "By the planner.");
    assert_has(grid.history(1), "planner  text edited");
}

#[test]
fn a_builder_cannot_approve_land_or_reach_past_its_card() {
    let grid = Grid::with_agent(
        r#"echo work >b.txt; grid execution finish --note "$NOTE"; echo "$GRID_TOKEN" >"$ROOT/token"
        for line in 'review approve 2' 'card move 2 deliver' 'card move 2 close' 'card land 2' 'card move 1 close' \
            'settings set runtime manual' 'card new Mine --stage doing' 'stop --force' 'card new Mine'; do
            grid $line >/dev/null 2>&1; printf '%s ' $?
        done >"$ROOT/statuses""#,
    );
    grid.ok("card new Other");
    grid.ok("card new Work --stage doing");
    grid.wait(2, |card| card["session"]["status"] == "idle");
    assert_eq!(read(grid.root.join("statuses")), "4 4 4 4 4 4 4 4 0 ");
    assert_eq!(grid.card(2)["stage"], "review");
    grid.ok("card move 2 inbox");
    let expired = read(grid.root.join("token"));
    eventually("the token ends with its session", || {
        Run::of(grid.command("card ls").env("GRID_TOKEN", expired.trim())).status == 1
    });
    Run::of(grid.command("card ls").env("GRID_TOKEN", "")).refused(1, "does not know this token");
}

#[test]
fn the_owners_own_agent_approves_only_once_allowed() {
    let grid = Grid::shop();
    let assistant = |line| Run::of(grid.command(line).env("CLAUDECODE", "1"));
    assistant("card new Work --stage doing").ok();
    grid.worktree(1).write("b.txt", "two\n");
    grid.finish(1);
    assistant("review approve 1").refused(4, "only the owner can approve work");
    assistant("card move 1 deliver").refused(5, "not approved");
    assistant("settings set assistant.approve on").refused(4, "only the owner");
    grid.ok("settings set assistant.approve on");
    assistant("review approve 1").ok();
}

#[test]
fn requested_changes_reach_the_builder() {
    let grid = Grid::with_agent(r#"cat >"$ROOT/prompt"; grid execution finish --note "$NOTE""#);
    grid.begin("Work");
    grid.wait_in(1, "review");
    assert_has(grid.ok("review request-changes 1 --note 'Use tabs.'"), "shop-1 sent back to doing");
    eventually("the builder is told", || read(grid.root.join("prompt")).contains("Use tabs."));
    grid.wait_in(1, "review");
}

#[test]
fn closing_stopping_and_killing_each_end_every_descendant() {
    for end in ["review reject 1 --close", "stop", "kill"] {
        let grid = Grid::with_agent(STUBBORN);
        let worktree = grid.begin("Work");
        let pids = [pid_in(grid.root.join("pid")), pid_in(grid.root.join("grandchild"))];
        let mut bystander = grid.program("perl").args(["-e", "sleep 600"]).spawn().unwrap();
        if end == "kill" {
            grid.kill();
            eventually("they are gone", || !pids.into_iter().any(is_alive));
        } else {
            grid.ok(end);
        }
        let survived = bystander.try_wait().unwrap().is_none();
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
        assert!(survived && !pids.into_iter().any(is_alive), "{end}");
        assert_eq!(worktree.path.exists(), !end.contains("close"));
        assert!(!grid.repo.join("ticks").exists());
    }
}

#[test]
fn after_a_kill_the_session_resumes_with_one_agent() {
    let grid = Grid::with_agent(
        r#"if test -f "$ROOT/pid"; then
            kill -0 "$(cat "$ROOT/pid")" || grid execution finish --note "$NOTE"
        else echo $$ >"$ROOT/pid"; sleep 600; fi"#,
    );
    grid.begin("Work");
    pid_in(grid.root.join("pid"));
    grid.kill();
    grid.ok("start");
    assert_eq!(grid.wait_in(1, "review")["session"]["id"], "shop-1.1");
    assert_has(grid.history(1), "interrupted when the daemon stopped");
}

#[test]
fn a_session_picked_up_after_a_kill_can_be_stopped_and_resumed() {
    let grid = Grid::with_agent(r#"echo $$ >"$ROOT/pid"; exec sleep 600"#);
    let next_agent = || {
        let pid = pid_in(grid.root.join("pid"));
        std::fs::remove_file(grid.root.join("pid")).unwrap();
        pid
    };
    grid.begin("Work");
    let first = next_agent();
    grid.kill();
    grid.ok("start");
    let second = next_agent();
    assert!(!is_alive(first) && is_alive(second));
    assert_has(grid.ok("card interrupt 1"), "builder stopped");
    eventually("it has no process", || !is_alive(second));
    grid.ok("card message 1 Go on.");
    assert!(is_alive(next_agent()));
    assert_eq!(grid.card(1)["session"]["id"], "shop-1.1");
}

#[test]
fn however_an_agent_ends_its_card_says_how() {
    let grid = Grid::with_agent("case $PWD in *1) exit 0;; *2) exit 1;; *3) sleep 600 & exit 0;; esac");
    for (number, how) in [(1, "without handing the card in"), (2, "exited with status 1"), (3, "without handing")] {
        grid.begin("Work");
        assert_has(grid.wait_held(number), how);
        let ended = grid.card(number);
        assert_ne!(ended["session"]["status"], "running");
        grid.ok(&format!("card interrupt {number}"));
        let after = grid.card(number);
        assert_eq!([&after["session"], &after["hold"]], [&ended["session"], &ended["hold"]]);
    }
}
