//! Logs are bounded, and work is kept.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
    time::{Duration, SystemTime},
};

use crate::support::*;

const LOG_CAP_BYTES: u64 = 8 << 20;

fn size(path: impl AsRef<Path>) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}

/// The added length is a hole, which takes no space.
fn lengthen(path: impl AsRef<Path>, bytes: u64) {
    File::options().create(true).append(true).open(path).unwrap().set_len(bytes).unwrap();
}

fn age(folder: impl AsRef<Path>, days: u64) {
    File::open(folder).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
}

#[test]
fn the_daemons_log_is_cut_while_it_runs() {
    let grid = Grid::with_agent("true");
    let log = grid.home.join("gridd.log");
    lengthen(&log, 3 * LOG_CAP_BYTES);
    grid.ok("card new Work --stage prepare");
    eventually("the turn is logged afresh", || size(&log) < 4096 && read(&log).contains("shop-1.1"));
    assert_eq!(size(log.with_extension("log.1")), LOG_CAP_BYTES);
}

#[test]
fn an_apps_log_is_cut_while_it_runs_and_can_still_be_followed() {
    let grid = Grid::shop();
    let wait_for = |name| format!("until test -f ~/{name}; do sleep 0.05; done");
    let (flood, after) = (wait_for("flood"), wait_for("after"));
    let command =
        format!("echo before; {flood}; yes {} | head -n 9000; {after}; echo after; sleep 600", "x".repeat(999));
    grid.repo.commit("grid.toml", &format!("apps.web.command = '{command}'\n"));
    grid.begin("Work");
    grid.ok("app start 1");
    let log = grid.home.join("logs/shop-1/app-web.log");
    eventually("the app has started", || size(&log) > 0);
    let mut follower = grid.command("app logs 1 --follow").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "before");

    write(grid.root.join("user/flood"), "");
    eventually("the log is cut", || size(log.with_extension("log.1")) >= LOG_CAP_BYTES && size(&log) < LOG_CAP_BYTES);
    assert_has(grid.ok("app logs 1"), "xxx");
    write(grid.root.join("user/after"), "");
    let reader = std::thread::spawn(move || lines.any(|line| line.ends_with("after")));
    eventually("the follower has the last line", || reader.is_finished());
    assert!(reader.join().unwrap());
    follower.wait().unwrap();
}

#[test]
fn ended_cards_logs_are_bounded_by_size_and_their_work_stays() {
    let grid = Grid::with_agent(
        r#"echo said; echo work >"$(basename "$PWD").txt"
        if grep -q Unmerged "$GRID_CARD_PATH"; then echo 'Does not parse.' >"$GRID_CARD_PATH"; fi"#,
    );
    let folders =
        |number| [format!("logs/shop-{number}"), format!("sessions/shop-{number}.1")].map(|at| grid.home.join(at));
    for (title, number) in ["Open", "Oldest", "Unmerged", "Large", "Newest"].into_iter().zip(1..) {
        grid.ok(&format!("card new {title} --stage prepare"));
        grid.wait(number, |card| card["session"]["status"] == "idle");
        if number > 1 {
            grid.ok(&format!("review reject {number} --close"));
        }
        folders(number).iter().for_each(|folder| age(folder, 400 - u64::from(number)));
    }
    let snapshots = grid.repo.git("for-each-ref refs/grid/");
    lengthen(folders(1)[1].join("transcript.log"), 2 << 30);
    lengthen(folders(4)[1].join("transcript.log"), 1 << 30);
    grid.ok("card new Last --stage close");

    eventually("the oldest logs go", || !folders(2)[0].exists());
    let kept = [1, 2, 3, 4, 5].map(|number| folders(number).map(|folder| folder.exists()));
    assert_eq!(kept, [[true, true], [false, false], [false, true], [false, false], [true, true]]);
    assert_eq!(grid.repo.git("for-each-ref refs/grid/"), snapshots);
    grid.ok("settings set runtime manual");
    grid.ok("card undo 2");
    assert_eq!(grid.worktree(2).read("shop-2.txt"), "work\n");
}

#[test]
fn the_latest_500_ended_cards_keep_their_logs_and_so_does_another_workspaces_card() {
    let grid = Grid::shop();
    let logs = |number| grid.home.join(format!("logs/shop-{number}"));
    for number in 100..=602 {
        write(logs(number).join("check-test.log"), "passed\n");
        age(logs(number), 1000 - number);
        if number > 100 {
            write(grid.home.join(format!("workspace/removed/shop-{number}.md")), "");
        }
    }
    grid.ok("card new Last");
    grid.ok("card rm 1");
    eventually("the oldest logs go", || !logs(101).exists());
    assert_eq!(Vec::from_iter((100..=602).filter(|number| !logs(*number).exists())), [101, 102]);
}

#[test]
fn a_card_keeps_its_four_latest_diffs() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    for number in 0..6 {
        worktree.write("b.txt", format!("{number}\n"));
        grid.ok("card diff 1");
    }
    // Each is a patch and its index.
    assert_eq!(fs::read_dir(grid.home.join("logs/shop-1/diffs")).unwrap().count(), 2 * 4);
}
