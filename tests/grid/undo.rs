//! Rejecting, the ledger, and undo.

use crate::support::*;

/// Everything that git and the file system can say of a worktree.
fn exactly(grid: &Grid, worktree: &Repo) -> String {
    let script = "git symbolic-ref HEAD; git rev-parse HEAD; git status --porcelain -uall; \
                  find . -name .git -prune -o -type f -exec cksum {} + -o -type l -print | sort; find . -type f -perm -100";
    Run::of(grid.program("sh").args(["-c", script]).current_dir(&worktree.path)).ok()
}

fn messy(grid: &Grid) -> Repo {
    let worktree = grid.begin("Work");
    worktree
        .commit("committed.txt", "c\n")
        .write("committed.txt", "edited\n")
        .write("deep/er/blob.bin", [0, 159, 146, 150, 13, 10]);
    std::fs::remove_file(worktree.join("a.txt")).unwrap();
    std::os::unix::fs::symlink("nowhere", worktree.join("link")).unwrap();
    write_script(worktree.join("run me.sh"), "true");
    grid.finish(1);
    worktree
}

#[test]
fn undo_after_a_discard_restores_the_stage_branch_and_exact_tree_and_can_be_undone() {
    let grid = Grid::shop();
    let worktree = messy(&grid);
    let before = exactly(&grid, &worktree);
    grid.run("card undo 1").refused(3, "nothing to undo");
    grid.ok("review reject 1 --close");
    grid.repo.git("gc -q --prune=now");
    assert_has(grid.ok("card diff 1 --stat"), "deep/er/blob.bin · binary, 6 bytes");
    for _ in 0..2 {
        assert!(!worktree.path.exists() && grid.repo.git("branch --list 'grid/*'").is_empty());
        assert_has(grid.ok("card undo 1"), "shop-1 put back · now in review");
        assert_eq!(exactly(&grid, &worktree), before);
        assert_eq!(grid.ok("card undo 1"), "shop-1 put back · now in close");
    }
    assert_has(grid.history(1), "ledger 1: before that reject it was in review, with snapshot ");
    grid.run("card undo 1 --to 9").refused(3, "no ledger entry 9");
    Run::of(grid.command("card undo 1").env("CLAUDECODE", "1")).refused(4, "only the owner");
    grid.ok("card undo 1 --to 1");
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.read("committed.txt"), "edited\n");
}

#[test]
fn the_undo_toggle_is_on_for_close_and_off_for_inbox() {
    let grid = Grid::shop();
    let worktree = messy(&grid);
    let before = exactly(&grid, &worktree);
    for (flags, stage, has_worktree, has_branch) in [
        ("", "inbox", true, true),
        ("--undo", "inbox", false, false),
        ("--close", "close", false, false),
        ("--close --keep", "close", false, true),
    ] {
        assert_eq!(grid.ok(&format!("review reject 1 {flags}")), format!("shop-1 rejected · moved to {stage}"));
        let on_branch = grid.repo.try_git("show grid/shop-1:committed.txt").status == 0;
        assert_eq!((worktree.path.exists(), on_branch), (has_worktree, has_branch), "{flags}");
        grid.ok("card undo 1");
        assert_eq!(exactly(&grid, &worktree), before, "{flags}");
    }
    assert_eq!(grid.repo.git("log --oneline").lines().count(), 1);
}

#[test]
fn each_turn_that_changes_the_work_can_be_walked_back() {
    let grid = Grid::with_agent(
        r#"if test -f one; then echo 2 >one; touch two; git add .; git commit -qm Two; else echo 1 >one; fi"#,
    );
    let worktree = grid.begin("Work");
    grid.wait_held(1);
    let first = exactly(&grid, &worktree);
    grid.ok("queue answer 1 retry");
    grid.wait_held(1);
    worktree.write("mine", "by hand\n");
    let second = exactly(&grid, &worktree);
    assert_has(grid.ok("card undo 1"), "no agent was started");
    assert_eq!(exactly(&grid, &worktree), first);
    grid.ok("card undo 1");
    assert_eq!(exactly(&grid, &worktree), second);
    grid.ok("card undo 1 --to 1");
    assert_eq!(worktree.git("status --porcelain"), "");
    assert_eq!(grid.data("card history 1")["ledger"].as_array().unwrap().len(), 5);
}

#[test]
fn undo_restores_no_approval_and_lifts_no_fix() {
    let grid = Grid::shop();
    grid.ok("settings set deliverAfter off");
    grid.ok("card new Work --difficulty hard --stage doing");
    grid.worktree(1).write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("review finding critical Breaks --evidence x 1");
    grid.ok("review reject 1");
    grid.ok("card undo 1");
    grid.run("review approve 1").refused(4, "on FIX");
    grid.ok("review decide 1 1 drop");
    grid.ok("review approve 1");
    grid.ok("review reject 1 --close");
    assert_has(grid.ok("card undo 1"), "now in review");
    grid.run("card land 1").refused(4, "not approved");
}

#[test]
fn a_discarded_blocker_asks_before_its_dependent_starts() {
    let grid = Grid::shop();
    for line in
        ["card new One --stage doing", "card new Two", "card new Three --blocked-by 1,2", "review reject 1 --close"]
    {
        grid.ok(line);
    }
    assert_has(grid.wait_asked(3)["text"].as_str().unwrap(), "its blocker shop-1 closed without landing its work");
    grid.ok("card move 2 close");
    grid.ok("restart");
    assert_eq!(grid.card(3)["stage"], "inbox");
    assert_has(grid.ok("queue answer 3.held start"), "now in prepare");
}

#[test]
fn rejecting_what_has_landed_says_that_it_stays() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    assert_has(grid.run("review reject 1 --close").stderr, "still on main; git revert -m 1 ");
    assert_has(grid.ok("card diff 1"), "+two");
}
