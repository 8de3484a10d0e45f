//! The gate on skills that a card's work makes untrue.

use crate::support::*;

const SKILL: &str = "api/.grid/isos/rest/SKILL.md";
const HEAD: &str = "---\nname: rest\ndescription: Endpoints.\n---\n";

fn with_skill() -> Grid {
    let grid = Grid::shop();
    grid.repo.commit("api/src/routes.rs", "fn add_route() {}\nfn check_token() {}\n").commit("api/src/old.rs", "old\n");
    grid.repo
        .commit(SKILL, &format!("{HEAD}Call `add_route` and `check_token`, as src/old.rs does. See gone/long.rs.\n"));
    grid
}

fn make_stale(worktree: &Repo) {
    worktree.write("api/src/routes.rs", "fn mount() {}\nfn check_token() {}\n").git("rm -q api/src/old.rs");
}

#[test]
fn it_warns_of_the_paths_and_symbols_that_the_work_removes() {
    let grid = with_skill();
    make_stale(&grid.begin("Rename"));
    grid.finish(1);
    assert_has(grid.history(1), &format!("{SKILL} names src/old.rs, add_route, which this work removes"));
    assert_has(grid.ok("review show 1"), "which this work removes");
}

#[test]
fn a_skill_that_the_work_breaks_is_named_by_the_guard_and_the_gate() {
    let grid = with_skill();
    let worktree = grid.begin("Break");
    worktree.write(SKILL, "garbage\n");
    Run::of(grid.command("workflow guard").current_dir(&worktree.path)).refused(1, SKILL);
    grid.finish(1);
    assert_has(grid.ok("review show 1"), &format!("{SKILL} cannot be read"));
}

#[test]
fn it_blocks_where_the_project_chooses_until_the_skill_is_mended() {
    let grid = with_skill();
    grid.ok("settings set skills.stale block --project shop");
    let worktree = grid.begin("Rename");
    make_stale(&worktree);
    grid.finish_with(1, NOTE).refused(4, "the skills gate refused doing → review");
    worktree.write(SKILL, format!("{HEAD}Call `mount` and `check_token`.\n"));
    grid.finish(1);

    // A symbol that only moves within the module is still there.
    let worktree = grid.begin("Move");
    worktree.write("api/src/routes.rs", "fn add_route() {}\n").write("api/src/auth.rs", "fn check_token() {}\n");
    grid.finish(2);
}
