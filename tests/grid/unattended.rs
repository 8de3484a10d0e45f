//! Agents that ask, fail, stall, meet limits and are steered, on the `command` runtime.

use crate::support::*;

const FINISH: &str = r#"exec grid execution finish --note "$NOTE""#;

#[test]
fn a_question_outlives_a_kill_and_its_answer_arrives_once() {
    let grid = Grid::with_agent(&format!(
        r#"if grep 'The owner answers' >>"$ROOT/answers"; then {FINISH}; fi
        grid queue ask 'Tabs or spaces?' --option Tabs --option Spaces; grid queue answer 1.q1 Tabs 2>"$ROOT/self"; sleep 600"#
    ));
    grid.begin("Work");
    eventually("it has tried to answer itself", || grid.root.join("self").metadata().is_ok_and(|file| file.len() > 0));
    assert_has(read(grid.root.join("self")), "a builder cannot answer");
    grid.kill();
    let listed = "1.q1  question  shop-1 Work\n    Tabs or spaces?\n  grid queue answer 1.q1 Tabs | Spaces | <text>";
    assert_eq!(grid.ok("queue ls"), listed);
    grid.ok("start");
    assert_eq!((grid.ok("queue ls").as_str(), &grid.card(1)["session"]["status"]), (listed, &json!("waiting")));
    Run::of(grid.command("queue answer 1.q1 Tabs").env("CLAUDECODE", "1")).refused(4, "only the owner");
    assert_has(grid.ok("queue answer 1.q1 spaces"), "shop-1 answered");
    grid.run("queue answer 1.q1 tabs").refused(3, "1.q1 is not in the Queue");
    grid.wait_in(1, "review");
    assert_eq!(read(grid.root.join("answers")), "The owner answers: Spaces\n");
}

#[test]
fn a_failing_agent_is_tried_a_bounded_number_of_times() {
    let grid = Grid::with_agent(&format!(
        r#"echo try >>"$ROOT/tries"; test -f "$ROOT/mended" && {FINISH}; echo no key; exit 3"#
    ));
    grid.begin("Work");
    assert_has(grid.wait_held(1), "exited with status 3\nno key");
    assert_eq!(read(grid.root.join("tries")).lines().count(), 3);
    assert_has(grid.ok("card interrupt 1"), "builder failed");
    grid.run("queue answer 1.held please").refused(2, "grid queue answer 1.held retry");
    write(grid.root.join("mended"), "");
    grid.ok("queue answer 1.held retry");
    grid.wait_in(1, "review");
}

#[test]
fn a_silent_agent_is_ended_and_a_talking_one_is_not() {
    let grid = Grid::with_agent(&format!(
        r#"case $PWD in *1) echo $$ >"$ROOT/pid"; sleep 600 ;; esac; for n in $(seq 40); do echo $n; sleep 0.1; done; {FINISH}"#
    ));
    grid.ok("settings set agent.silence 3");
    grid.ok("settings set agent.retries 0");
    (0..2).for_each(|_| drop(grid.begin("Work")));
    assert_has(grid.wait_held(1), "no sign of life for 3 s");
    assert!(!is_alive(pid_in(grid.root.join("pid"))));
    grid.wait_in(2, "review");
}

#[test]
fn a_usage_limit_pauses_the_account_and_spends_no_retry() {
    let grid = Grid::with_agent(&format!(
        r#"date +%s >>"$ROOT/starts"; test -f "$ROOT/reset" && {FINISH}
        until test -f "$ROOT/go"; do sleep 0.05; done
        echo $(($(date +%s) + 5)) >"$ROOT/reset"; echo "{{\"limited_until\": $(cat "$ROOT/reset")}}" >"$GRID_REPORT"; exit 1"#
    ));
    grid.ok("settings set sessions.max 1");
    grid.ok("settings set agent.retries 0");
    (0..3).for_each(|_| drop(grid.begin("Work")));
    write(grid.root.join("go"), "");
    let paused = grid.wait(1, |card| card["session"]["status"] == "paused");
    let reset: i64 = read(grid.root.join("reset")).trim().parse().unwrap();
    assert_eq!((&paused["session"]["resumes_at"], &paused["hold"]), (&json!(reset * 1000), &Value::Null));
    eventually("every card says why it waits", || grid.ok("card ls").matches("builder paused until 20").count() == 3);
    grid.ok("restart");
    (1..=3).for_each(|number| drop(grid.wait_in(number, "review")));
    let starts = read(grid.root.join("starts"));
    assert!(
        starts.lines().count() == 4 && starts.lines().skip(1).all(|start| start.parse::<i64>().unwrap() >= reset),
        "{starts}"
    );
}

#[test]
fn the_days_budget_stops_every_card_and_one_answer_frees_them() {
    let grid = Grid::with_agent(&format!(r#"echo '{{"cost_usd": 1.5, "input_tokens": 7}}' >"$GRID_REPORT"; {FINISH}"#));
    grid.ok("settings set budget.day 1");
    grid.begin("Spends");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    assert_has(grid.history(1), "ended its turn ($1.50, 7 tokens in, 0 out)");
    for number in [2, 3] {
        grid.begin("Stopped");
        assert_has(
            grid.wait_asked(number)["text"].as_str().unwrap(),
            "Today all cards have spent $1.50, and budget.day is $1.00",
        );
    }
    grid.ok("settings set budget.day 1.4");
    grid.ok("restart");
    grid.ok("settings set budget.day 1.5");
    grid.ok("settings set sessions.max 1");
    grid.ok("queue answer 2.q1 continue");
    eventually("its question is withdrawn", || grid.history(3).contains("withdrew q1"));
    grid.wait_in(2, "review");
    assert_eq!(grid.wait(3, |card| card["queue"][0]["id"] == "3.q2")["stage"], "doing");
    grid.ok("settings set budget.day off");
    grid.wait_in(3, "review");
    assert_eq!(grid.card(1)["usage"]["micro_usd"], 1_500_000);
}

#[test]
fn an_agent_is_interrupted_steered_and_replaced() {
    let grid = Grid::with_agent(
        r#"cat >"$ROOT/prompt"; echo Halfway. >"$TMPDIR/brief"; grid execution brief "$TMPDIR/brief"; echo $$ >"$ROOT/pid"; sleep 600"#,
    );
    grid.ok("card new Idle");
    grid.run("card message 1 hello").refused(4, "no agent session");
    grid.run("card restart 1").refused(4, "no agent works on shop-1");
    grid.begin("Work");
    let next_turn = || {
        let pid = pid_in(grid.root.join("pid"));
        std::fs::remove_file(grid.root.join("pid")).unwrap();
        (pid, read(grid.root.join("prompt")))
    };
    let (first, _) = next_turn();
    assert_has(grid.ok("card interrupt 2"), "builder stopped");
    eventually("it has no process", || !is_alive(first));
    grid.ok("settings set deliverAfter verify");
    grid.ok("card message 2 use tabs");
    let (second, prompt) = next_turn();
    assert_has(prompt, "The setting deliverAfter is now: verify\n\nThe owner says: use tabs");
    grid.ok("card restart 2");
    let (_, prompt) = next_turn();
    assert!(!is_alive(second));
    assert_has(&prompt, "<handoff>\nHalfway.\n</handoff>");
    assert_has(&prompt, "use tabs");
    assert_eq!(grid.card(2)["session"]["id"], "shop-2.2");
}

#[test]
fn a_huge_transcript_is_paged_and_followed() {
    let grid = Grid::with_agent(r#"perl -e '$| = 1; print "é" x 1562, "\n" for 1..16000'; printf 'last\033[2J\n'"#);
    grid.ok("card new Loud --stage prepare");
    let followed = grid.ok("card transcript 1 --from 0 --follow");
    assert_eq!((followed.len(), followed.lines().count()), (50_000_000 + 13, 16_001));
    for _ in 0..10 {
        let last = grid.run("card transcript 1");
        assert_has(&last.stderr, "earlier bytes are left out");
        assert!(
            last.stdout.len() <= 66_000 && last.stdout.starts_with('é') && last.stdout.ends_with("last\\u{1b}[2J\n")
        );
    }
    let resident = Run::of(grid.program("ps").args(["-o", "rss=", "-p", &grid.pid().to_string()])).ok();
    assert!(resident.trim().parse::<u32>().unwrap() < 100_000, "{resident} KiB");
    grid.run("card transcript 1 --session 2").refused(3, "has had 1 session");
}

#[test]
#[ignore = "slow"]
fn a_huge_transcript_costs_no_memory_as_it_is_written_or_reopened() {
    let grid = Grid::with_agent(
        r#"for part in 1 2 3 4; do
            perl -e '$| = 1; print "x" x 3124, "\n" for 1..4000'; echo $$ >"$ROOT/wrote$part"
            until test -f "$ROOT/go$part"; do sleep 0.05; done
        done"#,
    );
    grid.ok("card new Loud --stage prepare");
    for part in 1..=4 {
        eventually("the part is written, while status answers", || {
            assert_eq!(grid.data("status")["running"], true);
            grid.root.join(format!("wrote{part}")).exists()
        });
        write(grid.root.join(format!("go{part}")), "");
    }
    grid.wait(1, |card| card["session"]["status"] != "running");
    let peaks = [(); 11].map(|()| {
        let page = http::view(&grid, "/card/1/agent");
        assert!(page.contains("xxxx") && page.len() < 1 << 20);
        assert_has(grid.run("card transcript 1").stderr, "earlier bytes are left out");
        grid.peak_memory()
    });
    assert!(peaks[10] < 300_000 && peaks[10] < peaks[0] + 10_000, "{peaks:?} KiB");
}

#[test]
fn the_owner_is_notified_and_an_agents_words_stay_text() {
    let grid = Grid::with_agent(r#"grid queue ask '<b>$(touch ~/ran)</b>?'"#);
    write_script(grid.root.join("bin/notify-send"), r#"printf '%s|' "$@" >>~/desktop; echo >>~/desktop"#);
    let told = |name: &str| {
        eventually("a notice arrives", || {
            std::fs::read_to_string(grid.root.join(name)).is_ok_and(|text| text.ends_with('\n'))
        });
        read(grid.root.join(name))
    };
    grid.begin("One");
    if cfg!(target_os = "linux") {
        assert_eq!(told("user/desktop"), "--app-name=Grid|--|shop-1 One|&lt;b&gt;$(touch ~/ran)&lt;/b&gt;?|\n");
    }
    grid.ok(r#"settings set notify.command 'echo "$GRID_CARD: $GRID_MESSAGE" >>~/own'"#);
    grid.begin("Two");
    assert_eq!(told("user/own"), "shop-2: <b>$(touch ~/ran)</b>?\n");
    assert!(!grid.root.join("user/ran").exists());
}

#[test]
fn a_reset_time_that_cannot_be_right_is_a_failure() {
    let grid = Grid::with_agent(
        r#"case $PWD in *1) t=0 ;; *) t=$(date +%s)000 ;; esac; echo "{\"limited_until\": $t}" >"$GRID_REPORT""#,
    );
    grid.ok("settings set agent.retries 0");
    for number in [1, 2] {
        grid.begin("Work");
        assert_has(grid.wait_held(number), "reset is past, or over a month away");
    }
}

#[test]
fn a_message_that_the_planner_never_read_reaches_the_builder() {
    let grid = Grid::with_agent(r#"cat >"$ROOT/$GRID_ROLE"; echo $$ >"$ROOT/$GRID_ROLE.pid"; sleep 600"#);
    grid.ok("card new Work --stage prepare");
    pid_in(grid.root.join("planner.pid"));
    grid.ok("card message 1 Keep the old API.");
    grid.ok("plan approve 1");
    pid_in(grid.root.join("builder.pid"));
    assert_has(read(grid.root.join("builder")), "Keep the old API.");
}
