//! Verify's rows and its session, a card's apps, and that closing leaves nothing running.

use std::{fs, io::Read, net::TcpStream};

use crate::support::*;

/// Answers each connection to `$PORT` with its folder, from a grandchild that ignores SIGTERM.
const SERVER: &str = r#"(perl -MPOSIX -MIO::Socket::INET -e '
    setsid; $SIG{TERM} = $SIG{PIPE} = "IGNORE"; alarm 600; $| = 1;
    $socket = IO::Socket::INET->new(LocalAddr => "127.0.0.1", LocalPort => $ENV{PORT} || 0, Listen => 5) or die;
    print "listening on ", $socket->sockport, "\n";
    open F, ">", "$ARGV[0].port"; print F $socket->sockport, "\n"; close F;
    open F, ">", "$ARGV[0].pid"; print F "$$\n"; close F;
    while ($peer = $socket->accept) { print $peer getcwd; close $peer }' "$(dirname "$0")/$1" &)
sleep 600"#;

/// The command that runs [`SERVER`], which writes `<name>.pid` and `<name>.port` in the scratch folder.
fn server(grid: &Grid, name: &str) -> String {
    write_script(grid.root.join("serve"), SERVER);
    format!("{} {name}", grid.root.join("serve").display())
}

fn answer_on(port: u16) -> Option<String> {
    let mut text = String::new();
    TcpStream::connect(("127.0.0.1", port)).ok()?.read_to_string(&mut text).ok().map(|_| text)
}

fn ports(list: &Value) -> Vec<u16> {
    list["apps"].as_array().unwrap().iter().map(|app| app["started"]["port"].as_u64().unwrap() as u16).collect()
}

fn rows(grid: &Grid) -> Vec<String> {
    let said = |row: &Value| ["kind", "id", "status"].map(|field| row[field].as_str().unwrap()).join(" ");
    grid.data("verify ls 1")["rows"].as_array().unwrap().iter().map(said).collect()
}

/// A landed card in Verify, whose one check fails while the scratch folder has a file named `broken`.
fn by_hand() -> Grid {
    let grid = Grid::shop();
    let broken = grid.root.join("broken");
    grid.repo.commit("grid.toml", &format!("checks.test = 'test -f b.txt && ! cat {}'\n", broken.display()));
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid
}

/// An approved card, whose verifier runs this script.
fn verified_by(script: &str) -> Grid {
    let grid = Grid::shop().checked();
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.set_agent(script);
    grid.ok("review approve 1");
    grid
}

#[test]
fn rows_of_each_kind_are_listed_and_only_green_ones_let_the_card_close() {
    let grid = by_hand();
    assert_eq!(rows(&grid), ["unit test pass"]);
    grid.ok("verify report page skipped No browser here --kind browser --card 1");
    grid.ok("verify report print todo 'Print a receipt' --card 1");
    assert_eq!(rows(&grid), ["unit test pass", "browser page skipped", "by-hand print todo"]);
    let listed = grid.ok("verify ls 1");
    for part in ["UNIT", "on the merged tree", "BROWSER", "No browser here", "BY HAND", "Print a receipt"] {
        assert_has(&listed, part);
    }
    grid.run("card move 1 close").refused(4, "print is todo: Print a receipt");
    assert_has(grid.ok("verify tick 1 print"), "ticked by hand");
    assert_eq!(grid.ok("card move 1 close"), "shop-1 moved to close");
}

#[test]
fn a_unit_row_turns_green_only_by_running_its_check() {
    let grid = by_hand();
    grid.scratch("broken", "the till is empty\n");
    grid.run("verify run test --card 1").refused(4, "the till is empty");
    grid.run("verify tick 1 test").refused(4, "only Grid runs a unit row");
    grid.run("verify report other pass Trust me --kind unit --card 1").refused(4, "only Grid runs a unit row");
    grid.run("card move 1 close").refused(4, "unit test is fail");
    assert_eq!(rows(&grid), ["unit test fail"]);
    fs::remove_file(grid.root.join("broken")).unwrap();
    grid.ok("verify run test --card 1");
    assert_eq!(rows(&grid), ["unit test pass"]);
    grid.ok("card move 1 close");
}

#[test]
fn mistaken_rows_are_refused() {
    let grid = by_hand();
    grid.run("verify run lint --card 1").refused(3, "no check lint");
    grid.run("verify report page pass ' ' --card 1").refused(2, "evidence");
    grid.run("verify tick 1 misspelt").refused(3, "no row misspelt");
    assert_eq!(rows(&grid), ["unit test pass"]);
    grid.begin("Early");
    for line in ["verify report page pass Fine --card 2", "verify run test --card 2", "verify rerun 2"] {
        grid.run(line).refused(4, "verified");
    }
}

#[test]
fn shipping_past_a_red_row_records_why() {
    let grid = by_hand();
    grid.run("card ship 1 --reason Early").refused(4, "no failed step or red row");
    grid.ok("verify report print fail Smudged --card 1");
    grid.ok("card ship 1 --reason 'The printer is at fault'");
    assert_eq!(grid.card(1)["stage"], "close");
    assert_has(grid.history(1), "The printer is at fault");
}

#[test]
fn a_verifier_with_green_rows_closes_the_card() {
    let grid = verified_by(
        r#"{ cat; echo "[$GRID_STAGE $GRID_ROLE $(cat b.txt)]"; } >"$ROOT/seen"
        grid verify run test && grid verify report read pass 'It says two'
        grid verify report page pass 'It looks right' --kind browser"#,
    );
    grid.wait_in(1, "close");
    for part in ["grid verify report", "[verify verifier two]"] {
        assert_has(read(grid.root.join("seen")), part);
    }
    assert_eq!(rows(&grid), ["unit test pass", "by-hand read pass", "browser page skipped"]);
    assert_has(grid.ok("verify ls 1"), "not paired");
    assert_eq!(grid.ok("worktree ls"), "no card has a worktree");
}

#[test]
fn a_browser_row_can_pass_once_a_browser_is_paired() {
    let pairing = ".config/chromium/NativeMessagingHosts/com.anthropic.claude_code_browser_extension.json";
    let grid = verified_by(&format!(
        r#"mkdir -p "$(dirname "$ROOT/user/{pairing}")"; echo {{}} >"$ROOT/user/{pairing}"
        grid verify report page pass 'It looks right' --kind browser"#
    ));
    grid.wait_in(1, "close");
    assert_eq!(rows(&grid), ["unit test pass", "browser page pass"]);
}

#[test]
fn a_red_row_stays_and_asks_until_a_rerun_is_green() {
    let grid = verified_by(
        r#"cat >"$ROOT/prompt"; echo turn >>"$ROOT/turns"
        if test -f "$ROOT/mended"; then grid verify report pay pass Paid; else grid verify report pay fail Declined; fi"#,
    );
    assert_has(grid.wait_held(1), "pay is fail: Declined");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "Verify is not green");
    grid.ok("stop");
    grid.ok("start");
    assert_eq!((grid.card(1)["stage"].as_str(), rows(&grid)[1].as_str()), (Some("verify"), "by-hand pay fail"));
    grid.scratch("mended", "");
    grid.ok("verify rerun 1");
    grid.wait_in(1, "close");
    assert_has(read(grid.root.join("prompt")), "Run every row again");
    assert_eq!(read(grid.root.join("turns")), "turn\nturn\n");
}

#[test]
fn a_row_left_for_the_owner_waits_for_the_owners_tick() {
    let grid = verified_by(
        r#"grid verify report print todo 'Print one'; grid verify report sign todo 'Sign one'
        for line in 'verify tick 1 print' 'verify report print skipped Never' 'card move 1 close' 'card ship 1 --reason x'; do
            grid $line >/dev/null 2>&1; printf '%s ' $?
        done >"$ROOT/statuses""#,
    );
    assert_has(grid.wait_held(1), "print is todo");
    assert_eq!(read(grid.root.join("statuses")), "4 4 4 4 ");
    grid.ok("verify tick 1 print");
    assert_eq!(grid.wait_held(1), "Verify is not green\nby-hand sign is todo: Sign one");
    grid.ok("verify tick 1 sign");
    assert!(grid.wait(1, |card| card["stage"] == "close")["hold"].is_null());
}

#[test]
fn what_a_verifier_changes_never_lands_unreviewed() {
    let grid = verified_by("echo late >c.txt; grid verify report read pass Fine");
    assert_has(grid.wait_held(1), "c.txt");
    assert_eq!(grid.worktree(1).read("c.txt"), "late\n");
    assert!(!grid.repo.join("c.txt").exists());
}

#[test]
fn a_card_sent_back_from_a_red_row_is_verified_afresh() {
    let grid = verified_by(
        r#"case $GRID_ROLE in
        builder) echo mended >b.txt; grid execution finish --note "$NOTE";;
        verifier) if grep -q mended b.txt; then grid verify report again pass Fine; else grid verify report first fail Bad; fi
        esac"#,
    );
    assert_has(grid.wait_held(1), "first is fail");
    grid.ok("card move 1 doing");
    grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] != "running");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.read("b.txt"), "mended\n");
}

#[test]
fn each_app_of_each_card_runs_in_its_worktree_on_its_own_port() {
    let grid = Grid::shop();
    let command = server(&grid, "app");
    grid.repo.commit("grid.toml", &format!("apps.web.command = '{command}'\napps.api.command = '{command}'\n"));
    let worktrees = [grid.begin("One"), grid.begin("Two")];
    assert_eq!(grid.ok("app ls 1").matches("not started").count(), 2);
    grid.run("app logs 1 web").refused(3, "grid app start shop-1");
    grid.run("app start 1 other").refused(3, "no app other");

    let started = [1, 2].map(|number| ports(&grid.data(&format!("app start {number}"))));
    assert_eq!(std::collections::BTreeSet::from_iter(started.concat()).len(), 4);
    for (worktree, ports) in worktrees.iter().zip(&started) {
        for port in ports {
            eventually("the app answers", || answer_on(*port).as_deref() == worktree.path.to_str());
        }
    }
    let [web, api] = started[0][..] else { panic!("{started:?}") };
    assert_has(grid.ok("app ls 1"), &format!("http://127.0.0.1:{web}"));
    assert_eq!(grid.ok("app logs 1 api"), format!("listening on {api}"));

    assert_has(grid.ok("app stop 1 web"), "was stopped");
    eventually("its port is free", || answer_on(web).is_none());
    assert!(answer_on(api).is_some() && answer_on(started[1][0]).is_some());

    let again = ports(&grid.data("app start 1 api"))[0];
    eventually("only the new one answers", || answer_on(again).is_some() && answer_on(api).is_none());
}

#[test]
fn apps_come_from_the_makefile_only_without_a_grid_toml() {
    let grid = Grid::shop();
    grid.begin("None");
    grid.run("app start 1").refused(3, "no app to start");
    grid.repo.commit("Makefile", &format!("build:\n\ttrue\nserve: build\n\t@{}\n", server(&grid, "app")));
    let worktree = grid.begin("Some");
    let started = grid.data("app start 2");
    assert_eq!((started["apps"][0]["command"].as_str(), ports(&started).len()), (Some("make serve"), 1));
    let port = ports(&started)[0];
    eventually("the app answers", || answer_on(port).as_deref() == worktree.path.to_str());
    grid.ok("app stop 2");
    eventually("its port is free", || answer_on(port).is_none());
    grid.repo.commit("grid.toml", "checks.test = 'true'\n");
    assert_has(grid.ok("app ls 2"), "shop-2 has no apps");
}

#[test]
fn an_app_that_dies_says_how() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "apps.web.command = 'echo no database >&2; exit 3'\n");
    grid.begin("Work");
    grid.ok("app start 1");
    eventually("its end is shown", || grid.ok("app ls 1").contains("exited with status 3"));
    assert_eq!(grid.ok("app logs 1"), "no database");
    assert!(grid.card(1)["hold"].is_null());
}

#[test]
fn closing_and_stopping_free_the_ports_of_stubborn_grandchildren() {
    for end in ["card move 1 close", "stop"] {
        let grid = Grid::shop();
        grid.repo.commit("grid.toml", &format!("apps.web.command = '{}'\n", server(&grid, "app")));
        grid.set_agent(&server(&grid, "agent"));
        grid.begin("Work");
        grid.ok("app start 1");
        let written = |kind| ["app", "agent"].map(|name| pid_in(grid.root.join(format!("{name}.{kind}"))));
        let (pids, ports) = (written("pid"), written("port"));
        assert!(ports.iter().all(|port| answer_on(*port as u16).is_some()));

        let mut bystander = grid.program("perl").args(["-e", "sleep 600"]).spawn().unwrap();
        let ended = grid.run(end);
        let survived = bystander.try_wait().unwrap().is_none();
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
        ended.ok();
        assert!(survived && !pids.into_iter().any(is_alive), "{end}");
        assert!(ports.iter().all(|port| answer_on(*port as u16).is_none()), "{end}");
    }
}

#[test]
fn the_agent_has_exited_before_each_close_touches_its_worktree() {
    let grid = Grid::with_agent(
        r#"here=$PWD; trap 'echo last >>"$here/ticks" && echo intact >>"$ROOT/ends"; exit' TERM
        echo tick >>ticks; echo $$ >"$ROOT/pid"
        while :; do mkdir -p "$here"; echo tick >>"$here/ticks"; sleep 0.1; done"#,
    );
    let worktree = grid.begin("Work");
    for round in 1..=2 {
        if round == 2 {
            grid.ok("card undo 1");
            grid.ok("card move 1 doing");
        }
        let pid = pid_in(grid.root.join("pid"));
        fs::remove_file(grid.root.join("pid")).unwrap();
        grid.ok("review reject 1 --close");
        assert!(!is_alive(pid) && !worktree.path.exists());
        assert_eq!(read(grid.root.join("ends")), "intact\n".repeat(round));
        assert_eq!(grid.repo.git("status --porcelain"), "");
    }
    grid.ok("card undo 1");
    let ticks = worktree.read("ticks");
    assert_eq!(ticks.matches("last\n").count(), 2, "{ticks}");
}

#[test]
fn a_row_and_an_app_that_a_crash_cut_short_run_again() {
    let grid = Grid::shop();
    let (hang, pid) = (grid.root.join("hang"), grid.root.join("check.pid"));
    let check = format!("if rm {}; then echo $$ >{}; sleep 600; fi", hang.display(), pid.display());
    grid.repo.commit("grid.toml", &format!("checks.test = '{check}'\napps.web.command = '{}'\n", server(&grid, "app")));
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid.ok("app start 1");
    write(&hang, "");
    std::thread::scope(|scope| {
        let cut_short = scope.spawn(|| grid.run("verify run test --card 1"));
        let pids = [pid_in(&pid), pid_in(grid.root.join("app.pid"))];
        grid.run("card move 1 close").refused(4, "unit test is running");
        grid.kill();
        assert_ne!(cut_short.join().unwrap().status, 0);
        eventually("they are gone", || !pids.into_iter().any(is_alive));
    });
    grid.ok("start");
    eventually("the row has run", || rows(&grid) == ["unit test pass"]);
    eventually("the app answers where it is listed", || answer_on(ports(&grid.data("app ls 1"))[0]).is_some());
}

#[test]
fn with_deliver_after_verify_nothing_lands_until_the_rows_are_green() {
    let grid = Grid::shop().checked();
    grid.ok("settings set deliverAfter verify");
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.set_agent("grid verify report pay fail Declined");
    grid.ok("review approve 1");
    assert_has(grid.wait_held(1), "pay is fail");
    for line in ["card move 1 deliver", "card move 1 close", "card land 1"] {
        grid.run(line).refused(4, "pay is fail");
    }
    assert!(!grid.repo.join("b.txt").exists());
    grid.ok("verify tick 1 pay");
    assert!(grid.wait(1, |card| card["stage"] == "close")["hold"].is_null());
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn a_verifier_that_fails_leaves_the_card_open_for_a_rerun() {
    let grid = verified_by(r#"test -f "$ROOT/mended" || exit 1; grid verify report read pass Fine"#);
    assert_has(grid.wait_held(1), "exited with status 1");
    assert_eq!(grid.card(1)["stage"], "verify");
    grid.scratch("mended", "");
    grid.ok("verify rerun 1");
    grid.wait_in(1, "close");
    assert_eq!(rows(&grid), ["unit test pass", "by-hand read pass"]);
}

#[test]
fn removing_a_worktree_stops_its_apps() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", &format!("apps.web.command = '{}'\n", server(&grid, "app")));
    grid.begin("Work");
    grid.ok("app start 1");
    let pid = pid_in(grid.root.join("app.pid"));
    grid.ok("worktree rm 1");
    assert!(!is_alive(pid));
    grid.run("app start 1").refused(4, "has no worktree");
}
