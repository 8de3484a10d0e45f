//! What a running gate can reach, and what becomes of one that misbehaves.

use std::thread;

use super::gate::*;
use crate::support::*;

const REVIEWER: Gate = Gate { arrows: "{ to = 'review' }", text: "no such file", ..MINE };

/// Runs `code` for one card, which must be blocked. Then the same daemon must let another past the same gate.
#[track_caller]
fn contained(grid: &Grid, code: &str) -> String {
    let pid = grid.pid();
    Gate { code: &if_titled('X', code), ..MINE }.pin(grid);
    let said = move_card(grid, "X").refused(4, "the mine gate refused");
    assert_passes(grid);
    assert_eq!(grid.pid(), pid);
    said
}

#[test]
fn an_endless_loop_is_ended_and_holds_up_no_other_card() {
    let grid = Grid::shop();
    Gate { code: &if_titled('X', "(loop br 0)"), ..MINE }.pin(&grid);
    grid.ok("card new X");
    thread::scope(|threads| {
        let hung = threads.spawn(|| grid.run("card move 1 prepare"));
        eventually("the hung move is answered", || {
            assert_passes(&grid);
            hung.is_finished()
        });
        hung.join().unwrap().refused(4, "plugin mine gave no answer within 5s");
    });
    // Calls are logged in the order that they ended, each under the time that it was asked.
    let log = grid.ok("plugin logs mine");
    let calls = Vec::from_iter(log.lines().map(|line| line.split_once(' ').unwrap()));
    let hung = calls.iter().position(|(_, call)| call.starts_with("shop-1 ")).unwrap();
    assert!(calls[..hung].iter().any(|(asked, _)| *asked > calls[hung].0), "none overtook it:\n{log}");
    assert_passes(&grid);
}

#[test]
fn a_sleep_is_ended() {
    let said = contained(&Grid::shop(), "(call $wait (call $timer (i64.const 3_600_000_000_000)))");
    assert_has(said, "plugin mine gave no answer within 5s");
}

#[test]
fn a_panic_runaway_memory_or_a_wild_answer_blocks_by_name() {
    let grid = Grid::shop();
    for (code, cause) in [
        (&*format!("{LOG} unreachable"), "`unreachable` instruction executed; it last said: not today"),
        ("(loop (drop (memory.grow (i32.const 64))) br 0)", "it went over its 128 MiB of memory"),
        ("(drop (call $check (local.get $move)))", "call stack exhausted"),
        ("(loop (drop (call $timer (i64.const 1))) br 0)", "resource table"),
        ("(return (call $block (i32.const -16) (i32.const 8)))", "out of bounds"),
        ("(i32.store (i32.const 0) (i32.const 9))", "discriminant"),
    ] {
        let said = contained(&grid, code);
        ["plugin mine failed: ", cause, "--override mine"].iter().for_each(|part| assert_has(&said, part));
    }
}

#[test]
fn a_gate_finds_no_folder_no_environment_and_no_socket() {
    let grid = Grid::shop();
    // Each blocks only if it came away with nothing: an empty list, or the error `access-denied`.
    let is_empty = "(i32.eqz (i32.load (i32.const 36)))";
    let is_denied = "(i32.and (i32.load8_u (i32.const 32)) (i32.eq (i32.load8_u (i32.const 36)) (i32.const 1)))";
    for (attempt, has_failed) in [
        ("$folders", is_empty),
        ("$environment", is_empty),
        ("$tcp (i32.const 0)", is_denied),
        ("$udp (i32.const 0)", is_denied),
    ] {
        let said = contained(&grid, &format!("(call {attempt} (i32.const 32)) (if {has_failed} (then {BLOCK}))"));
        assert_has(said, "inbox → prepare: not today");
    }
}

#[test]
fn a_huge_reason_and_a_flood_of_lines_are_cut() {
    let grid = Grid::shop();
    let (fill, megabyte) = (
        "(memory.fill (i32.const 1024) (i32.const 126) (i32.const 0x100000))",
        "(i32.const 1024) (i32.const 0x100000)",
    );
    assert_eq!(contained(&grid, &format!("{fill} (return (call $block {megabyte}))")).matches('~').count(), 2000);
    let again = "(br_if 0 (i32.lt_u (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 1000)))";
    let flood = format!("{fill} (loop (call $log (i32.const 1024) (i32.const 4000)) {again}) {LOG} unreachable");
    assert_has(contained(&grid, &flood), "it last said: not today");
    let log = read(grid.home.join("logs/plugins/mine.log"));
    let kept = Vec::from_iter(log.lines().filter(|line| line.starts_with("  ~")).map(|line| line.trim().len()));
    assert_eq!(kept, [2000; 199]);
}

#[test]
fn the_diff_and_the_files_each_need_their_capability() {
    let grid = Grid::shop();
    grid.begin("a.txt").write("a.txt", "two\n");
    for (code, more, words) in [
        (
            ECHO_DIFF,
            "capabilities = ['files']",
            "plugin mine failed: its manifest does not declare the `diff` capability",
        ),
        (
            ECHO_FILE,
            "capabilities = ['diff']",
            "plugin mine failed: its manifest does not declare the `files` capability",
        ),
        (ECHO_DIFF, "capabilities = ['diff']", "+two"),
        (ECHO_FILE, "capabilities = ['files']", "doing → review: two"),
    ] {
        grid.ok(&format!("plugin install {} --yes", Gate { code, more, ..REVIEWER }.folder(&grid)));
        grid.finish_with(1, NOTE).refused(4, words);
    }
}

#[test]
fn a_gate_reads_no_file_that_is_ignored_or_outside_the_work() {
    let grid = Grid::shop();
    grid.repo.commit(".gitignore", ".env\n");
    Gate { code: ECHO_FILE, more: "capabilities = ['files']", ..REVIEWER }.pin(&grid);
    write(grid.home.join("worktrees/outside"), "secret");
    for (number, (path, answer)) in (1..).zip([
        ("new.txt", "plain"),
        (".env", "no such file"),
        (".git", "no such file"),
        ("../outside", "no such file"),
        ("link", "../outside"),
    ]) {
        let worktree = grid.begin(path);
        worktree.write("new.txt", "plain").write(".env", "secret");
        std::os::unix::fs::symlink("../outside", worktree.join("link")).unwrap();
        assert_eq!(worktree.read("link"), "secret");
        grid.finish_with(number, NOTE).refused(4, &format!("doing → review: {answer}\n"));
    }
}
