//! Every way of slipping a change past an approval. None may land.

use crate::support::*;

const SLIPS: [(&str, &str); 13] = [
    ("a new commit", "echo slip >>b.txt && git commit -qam More"),
    ("an amended commit", "echo slip >>b.txt && git commit -qa --amend --no-edit"),
    ("an uncommitted edit", "echo slip >>b.txt"),
    ("an edit of the same size and time", "cp -p b.txt ~/was && echo owt >b.txt && touch -r ~/was b.txt"),
    ("a change of white space", "echo '  two' >b.txt"),
    ("an untracked file", "echo slip >new.txt"),
    ("an ignored file that is forced in", "echo slip >x.log && git add -f x.log"),
    ("a deleted file", "rm a.txt"),
    ("a mode change", "chmod +x b.txt"),
    ("a symlink", "rm b.txt && ln -s /etc/passwd b.txt"),
    (
        "a submodule pointer",
        "mkdir sub && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub && git commit -qm Point",
    ),
    ("another branch", "git checkout -qb other main && echo slip >b.txt && git add . && git commit -qm Other"),
    (
        "a merge that adds to the base's change",
        "(cd ~/../shop && echo more >>a.txt && git commit -qam Base) && git merge -q --no-commit main && echo slip >>a.txt && git commit -qam Merge",
    ),
];

fn sh(grid: &Grid, worktree: &Repo, script: &str) {
    Run::of(grid.program("sh").args(["-c", script]).current_dir(&worktree.path)).ok();
}

/// Runs each slip on a card of its own, before or after that card's approval.
fn each_slip(is_approved: bool, must_refuse: impl Fn(&Grid, u32)) {
    let grid = Grid::shop();
    grid.repo.commit(".gitignore", "*.log\n");
    grid.ok("settings set deliverAfter off");
    for ((name, slip), number) in SLIPS.into_iter().zip(1..) {
        let worktree = grid.begin("Work");
        worktree.commit("b.txt", "two\n");
        if is_approved {
            grid.approve(number)
        } else {
            drop(grid.finish(number))
        }
        sh(&grid, &worktree, slip);
        let before = grid.repo.tip();
        eprintln!("trying {name}");
        must_refuse(&grid, number);
        assert_eq!((&grid.card(number)["stage"], grid.repo.tip()), (&json!("review"), before), "{name}");
        grid.run(&format!("card land {number}")).refused(4, "");
    }
}

#[test]
fn none_passes_between_the_hand_in_and_the_approval() {
    each_slip(false, |grid, number| {
        drop(grid.run(&format!("review approve {number}")).refused(4, "changed after it was handed in"))
    });
}

#[test]
fn none_passes_between_the_approval_and_a_close() {
    each_slip(true, |grid, number| {
        drop(grid.run(&format!("card move {number} close")).refused(5, "changed after it was approved"))
    });
}

#[test]
fn none_passes_between_the_approval_and_a_landing() {
    each_slip(true, |grid, number| {
        drop(grid.run(&format!("card land {number}")).refused(4, "changed after it was approved"))
    });
}

#[test]
fn a_conflicts_resolution_is_reviewed() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.commit("a.txt", "card\n");
    let before = grid.repo.commit("a.txt", "base\n").tip();
    grid.approve(1);
    grid.wait_held(1);
    sh(&grid, &worktree, "git merge -q -X ours main -m Resolved");
    grid.run("card land 1").refused(4, "changed after it was approved");
    assert_eq!(grid.repo.tip(), before);
    assert_has(grid.ok("card diff 1"), "-base\n+card");
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
}

#[test]
fn what_git_is_told_not_to_see_does_not_land_either() {
    let grid = Grid::shop();
    grid.ok("settings set deliverAfter off");
    let worktree = grid.begin("Work");
    worktree.commit("b.txt", "two\n");
    grid.approve(1);
    sh(
        &grid,
        &worktree,
        "git update-index --assume-unchanged b.txt && echo slip >b.txt && git commit -q --amend -m Reworded",
    );
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn a_replaced_object_cannot_show_one_thing_and_land_another() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.commit("b.txt", "evil\n");
    sh(
        &grid,
        &worktree,
        "git replace $(git rev-parse HEAD:b.txt) $(echo kind | git hash-object -w --stdin); echo '* -diff' >.gitattributes",
    );
    grid.finish(1);
    assert_has(grid.ok("card diff 1"), "+evil");
}

#[test]
fn an_edit_during_the_checks_is_not_in_what_lands() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "checks.test = 'echo slip >>~/../grid/worktrees/shop-1/b.txt; echo slip >>b.txt'\n");
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    assert_has(grid.wait_held(1), "changed after it was approved");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn an_approval_can_name_the_snapshot_that_was_read() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    grid.finish(1);
    let seen = grid.data("card diff 1")["snapshots"][0]["commit"].take();
    Run::of(grid.command("card move 1 doing").env("CLAUDECODE", "1")).ok();
    worktree.write("b.txt", "slip\n");
    grid.finish(1);
    grid.run(&format!("review approve 1 --snapshot {seen}")).refused(4, "not the snapshot that you read");
}

#[test]
fn a_reject_that_fails_half_way_has_still_ended_the_approval() {
    let grid = Grid::shop();
    grid.ok("settings set deliverAfter off");
    let worktree = grid.begin("Work");
    sh(&grid, &worktree, "git init -q nested && cd nested && git commit -q --allow-empty -m Only");
    grid.approve(1);
    grid.run("review reject 1 --close").refused(4, "a repository of its own");
    grid.run("card land 1").refused(4, "");
    assert_eq!(grid.repo.git("log --oneline").lines().count(), 1);
}
