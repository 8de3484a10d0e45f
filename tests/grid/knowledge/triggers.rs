//! Triggers fire through git's hooks and a gate, whatever an agent remembers.

use std::os::unix::fs::symlink;

use super::offline;
use crate::support::*;

#[test]
fn a_phase_is_matched_by_its_words() {
    let grid = offline();
    grid.ok("skills init");
    let ids = |phase: &str| {
        let found = grid.data(&format!("triggers --phase '{phase}'"));
        Vec::from_iter(found["triggers"].as_array().unwrap().iter().map(|one| one["id"].as_str().unwrap())).join(" ")
    };
    assert_eq!(
        ["commit", "closing a task", "INSTALL", "dancing"].map(ids),
        ["update-skill pre-commit", "close-task", "install-skill", ""]
    );
}

#[test]
fn git_hooks_stop_the_users_own_agent_and_only_tell_a_person() {
    let grid = offline();
    write_script(grid.root.join("bin/other"), "");
    symlink(env!("CARGO_BIN_EXE_grid"), grid.root.join("bin/grid")).unwrap();
    grid.ok("skills init");
    grid.ok("hooks install --git");
    let git = |line: &str, agent: &str| Run::of(grid.program("git").args(line.split(' ')).env("CLAUDECODE", agent));
    let (commit, before) = ("commit --allow-empty -m More", grid.repo.tip());
    assert_has(git(commit, "1").stderr, "Trigger pre-commit");
    assert_eq!(grid.repo.tip(), before);
    git(commit, "1").ok();
    let told = git(commit, "");
    assert_has(&told.stderr, "note: Trigger update-skill");
    told.ok();

    grid.repo.git("worktree add -q ../linked");
    assert_has(git("-C ../linked commit --allow-empty -m More", "1").stderr, "Trigger pre-commit");

    let tip = grid.repo.tip();
    for _ in 0..2 {
        assert_has(git("rebase --force-rebase HEAD~1", "1").stderr, "Trigger rewrite-history");
    }
    assert_eq!(grid.repo.tip(), tip);
}

#[test]
fn a_trigger_that_asks_keeps_the_closing_of_a_card_for_the_owner() {
    let grid = Grid::shop();
    let triggers =
        json!([{ "id": "sign-off", "phase": "Before closing a task", "instruction": "Tell sales.", "ask": true }]);
    grid.repo.write(".grid/programs/able/assets/state/triggers.json", triggers.to_string());
    grid.begin("Rates").write("b.txt", "two\n");
    let close = |number| Run::of(grid.command(&format!("card move {number} close")).env("CLAUDECODE", "1"));
    grid.approve(1);
    grid.wait_in(1, "verify");
    close(1).refused(4, "the triggers gate refused verify → close: Trigger sign-off: Tell sales.");
    grid.ok("card move 1 close");
    assert_has(grid.history(1), "gate triggers warned: Trigger sign-off");
}
