//! Filing, finding and reading cards: refs, output, the JSON envelope and exit codes.

use crate::support::*;

#[test]
fn a_search_finds_the_same_cards_before_and_after_their_words_are_indexed() {
    let grid = Grid::shop();
    let long = format!("x{}", "é".repeat(20_000));
    let many: String = ('a'..='z').map(|letter| format!("pre{letter} ")).collect();
    for (title, body) in
        [("Login form", "sign-in fails"), ("Logging", &many), ("修复登录", "Log in"), ("Gone", "log"), ("Long", &long)]
    {
        grid.ok(&format!("card new '{title}' --body '{body}'"));
    }
    let check = |expected: &[(&str, &[u64])]| {
        for (text, numbers) in expected {
            let found = grid.data(&format!("card search {text}"))["cards"].take();
            let found: Vec<_> = found.as_array().unwrap().iter().map(|card| card["number"].as_u64().unwrap()).collect();
            assert_eq!(&found, numbers, "{text}");
        }
    };
    let database = rusqlite::Connection::open(grid.home.join("workspace/grid.db")).unwrap();
    let is_indexed = || database.query_row("SELECT count(*) FROM unindexed", [], |row| row.get(0)) == Ok(0);
    let mut expected: Vec<(&str, &[u64])> = vec![
        ("log", &[4, 3, 2, 1]),
        ("log --limit 2", &[4, 3]),
        ("logi fail", &[1]),
        ("sign-i", &[1]),
        ("in-sign", &[]),
        ("pre", &[2]),
        ("登录", &[3]),
        ("ogin", &[]),
        ("xé", &[5]),
        ("w", &[]),
    ];
    for round in 0..2 {
        check(&expected);
        eventually("the words are indexed", is_indexed);
        check(&expected);
        if round == 0 {
            grid.ok("card edit 2 --title Tracing");
            grid.ok("card rm 4");
            expected.splice(..2, [("log", &[3, 1][..]), ("trac", &[2])]);
        }
    }
    grid.ok("stop");
    check(&expected);
}

#[test]
fn every_text_that_a_card_has_had_can_be_printed() {
    let grid = Grid::shop();
    grid.ok("card new One --body First");
    grid.ok("card new Two");
    let first = read(grid.file(1));
    write(grid.file(1), first.replace("First", "Second"));
    grid.ok("card edit 1 --title Renamed");
    let versions = grid.data("card versions 1")["versions"].take();
    let texts =
        versions.as_array().unwrap().iter().map(|version| grid.run(&format!("card versions 1 {}", version["id"])));
    let texts: Vec<_> = texts.map(|run| run.stdout).collect();
    assert_eq!(texts, [first.clone(), first.replace("First", "Second"), read(grid.file(1))]);
    grid.run(&format!("card versions 2 {}", versions[0]["id"])).refused(3, "has no version");
}

#[test]
fn the_envelope_wraps_success_and_failure() {
    let grid = Grid::shop();
    let filed = grid.run("card new 'Fix it' --type bug --difficulty very-hard --json").envelope();
    assert_eq!((&filed["ok"], &filed["command"]), (&json!(true), &json!("card.new")));
    let expected = json!({
        "slug": "shop-1", "number": 1, "title": "Fix it", "stage": "inbox", "project": "shop", "path": grid.file(1),
        "worktree": null, "branch": null, "session": null, "type": "bug", "difficulty": "very-hard",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(filed["data"]["card"].get(key), Some(value), "{key}");
    }
    let run = grid.run("card show 99 --json");
    let error = json!({ "code": "not_found", "message": "no card matches 99", "fix": "grid card ls", "detail": null });
    assert_eq!((run.status, run.envelope()), (3, json!({ "ok": false, "command": "card.show", "error": error })));
    assert_eq!(grid.run("card ls --bogus --json").envelope()["error"]["code"], "usage");
}

#[test]
fn mistakes_are_exit_2_with_a_fix() {
    let grid = Grid::stopped();
    grid.run(&format!("card new {}", "x".repeat(61))).refused(2, "the cap is 60");
    grid.run("card new ' '").refused(2, "the title is empty");
    grid.run("card move 1 done").refused(2, "use one of: inbox, prepare, doing, review, deliver, verify, close");
    grid.run("card ls -s review").refused(2, "grid card ls --help");
    grid.run("crad").refused(2, "card");
    grid.run("card").refused(2, "needs a sub-command");
    assert_eq!(grid.run("start --json").status, 2);
}

#[test]
fn a_ref_is_a_slug_a_path_or_a_number() {
    let grid = Grid::shop();
    grid.ok("card new -- '--dry-run is ignored'");
    for name in ["shop-1", "1", grid.file(1).to_str().unwrap()] {
        assert!(grid.ok(&format!("card show {name}")).starts_with("1 --dry-run is ignored\n"));
    }
    grid.run("card show blog-1").refused(3, "no card matches");
}

#[test]
fn the_project_comes_from_the_flag_the_folder_or_the_text() {
    let grid = Grid::shop();
    grid.run("card new Post --project blog").refused(3, "--new-project");
    assert_has(grid.ok("card new Post --project blog --new-project"), "blog-1");
    assert_has(grid.ok("card new 'Link to the blog'"), "shop-2");
    let elsewhere = |title: &str| Run::of(grid.command(&format!("card new '{title}'")).current_dir(&grid.root));
    assert_has(elsewhere("Restyle the blog").ok(), "blog-3");
    elsewhere("Blog and shop").refused(5, "shop, blog");
    elsewhere("Anything").refused(3, "--project");
    assert_eq!(grid.data("card ls --project blog")["cards"].as_array().unwrap().len(), 2);
    assert_has(grid.ok("projects ls"), "blog  2 cards  manual  ask  no repository");
}

#[test]
fn init_can_be_repeated_and_refuses_what_is_no_repository() {
    let grid = Grid::shop();
    assert_eq!(grid.ok("init"), grid.ok("init --name shop"));
    grid.run("init --name other").refused(5, "already the project shop");
    grid.run("init ../user").refused(3, "not in a git repository");
}

#[test]
fn a_blocked_card_starts_when_its_last_blocker_closes() {
    let grid = Grid::shop();
    for line in ["card new One", "card new Two", "card new Three --blocked-by 1,shop-2", "card move 1 close"] {
        grid.ok(line);
    }
    assert_eq!(
        grid.ok("card ls --stage inbox"),
        "shop-2  inbox  shop  2 Two\nshop-3  inbox  shop  3 Three  starts when shop-2 closes"
    );
    grid.ok("card move 2 close");
    grid.wait_in(3, "prepare");
}

#[test]
fn search_matches_the_starts_of_words_in_any_case() {
    let grid = Grid::shop();
    grid.ok("card new 'Fix login' --body 'The Überweisung form fails.'");
    grid.ok("card new 'Fix logout'");
    let found = |text: &str| grid.data(&format!("card search {text}"))["cards"].as_array().unwrap().len();
    assert_eq!([found("LOG"), found("fix überw"), found("ogin"), found("'\"fix* OR'")], [2, 1, 0, 0]);
}

#[test]
fn with_the_daemon_down_reads_say_so_and_writes_refuse() {
    let grid = Grid::shop();
    grid.ok("card new Kept --body 'The body.'");
    let reads = ["card ls", "card show 1", "card search body", "card history 1", "projects ls", "settings get"];
    let live = reads.map(|line| grid.ok(line));
    grid.ok("stop");
    for (line, live) in reads.into_iter().zip(live) {
        let run = grid.run(line);
        assert_has(&run.stderr, "the daemon is not running");
        assert_eq!(run.ok(), live);
    }
    for line in ["card new Lost", "card move 1 prepare", "plan approve 1", "review approve 1"] {
        grid.run(line).refused(1, "fix: grid start");
    }
}

#[test]
fn a_cards_text_cannot_act_on_the_terminal() {
    let grid = Grid::shop();
    grid.ok("card new Plain --body '\u{1b}]0;owned\u{7}\u{1b}[2J'");
    let shown = Run::of(grid.command("card show 1").env("CLICOLOR_FORCE", "1")).ok();
    assert_has(&shown, r"\u{1b}]0;owned\u{7}\u{1b}[2J");
    assert_has(&shown, "\u{1b}[1m1 Plain");
    assert!(!grid.ok("card show 1").contains('\u{1b}'));
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let grid = Grid::shop();
    grid.ok(&format!("card new Long --body-file {}", grid.scratch("body", "a line\n".repeat(100_000))));
    let mut shell = grid.program("bash");
    let run = Run::of(shell.args(["-o", "pipefail", "-c", "\"$0\" card show 1 | head -1", env!("CARGO_BIN_EXE_grid")]));
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.as_str()), (0, "1 Long\n", ""));
}

#[test]
fn a_body_over_the_limit_is_refused() {
    let grid = Grid::shop();
    grid.run(&format!("card new Huge --body-file {}", grid.scratch("body", "x".repeat(5 << 20)))).refused(2, "4 MiB");
}

#[test]
fn a_projects_setting_wins_over_the_workspaces() {
    let grid = Grid::shop();
    grid.ok("settings set runtime command");
    assert_eq!(grid.ok("settings set runtime MANUAL --project shop"), "runtime is manual for shop");
    grid.ok("restart");
    assert_eq!(
        [grid.ok("settings get runtime"), grid.ok("settings get runtime --project shop")],
        ["command", "manual"]
    );
    grid.ok("settings set runtime --project shop");
    grid.run("card new Work --stage doing").refused(4, "grid settings set agent.command");
    grid.run("settings set runtime robot")
        .refused(2, "claude, tmux, codex, gemini, copilot, opencode, qwen, acp, command, manual");
    grid.run("settings get colour").refused(2, "is not a setting");
    assert_eq!(grid.ok("project delivery shop local"), "delivery is local for shop");
}

#[test]
fn the_demo_is_written_with_or_without_the_daemon() {
    let grid = Grid::stopped();
    assert_eq!(grid.data("demo")["cards"], 9);
    grid.run("demo").refused(5, "--force");
    grid.ok("start");
    grid.run("demo").refused(5, "--force");
    grid.ok("demo --force");
    assert_eq!(grid.data("card ls")["cards"].as_array().unwrap().len(), 9);
}
