//! Several attempts at one piece of work.

use crate::support::*;

fn attempted() -> Grid {
    let grid = Grid::with_agent(r#"echo "$GRID_MODEL" >answer.txt; grid execution finish --note "$NOTE""#);
    grid.repo.commit("grid.toml", "checks.test = 'grep -q right answer.txt'\n");
    let filed = grid.data("card new Work --attempts 3 --agent command:wrong,command:right");
    assert_eq!(filed["attempts"].as_array().unwrap().len(), 3);
    grid.ok("settings set review.auto very-hard");
    grid.ok("card move 2 doing");
    eventually("each is checked", || {
        grid.ok("card compare 1").matches(" test ").count() == 3 && !grid.ok("card compare 1").contains("running")
    });
    grid
}

#[test]
fn each_is_checked_and_approving_one_discards_the_others() {
    let grid = attempted();
    assert_has(
        grid.ok("card compare 3"),
        "shop-1  review  command:wrong  1 file +1 -0  test fail\nshop-2  review  command:right  1 file +1 -0  test pass\nshop-3  review  command:wrong",
    );
    assert_eq!(grid.card(1)["conflicts_with"], json!([]));
    grid.set_agent("true");
    grid.ok("review approve 2");
    for number in 1..=3 {
        grid.wait(number, |card| card["stage"] == "close");
    }
    assert_eq!(grid.repo.git("show main:answer.txt"), "right");
    grid.ok("card undo 1");
    assert_eq!(read(grid.worktree(1).join("answer.txt")), "wrong\n");
}

#[test]
fn keeping_one_approves_nothing_and_is_the_owners() {
    let mut grid = attempted();
    grid.set_env("CLAUDECODE", 1);
    grid.run("card keep 1").refused(4, "only the owner can choose between attempts");
    grid.env.clear();
    grid.ok("card keep 1");
    for number in [2, 3] {
        grid.wait(number, |card| card["stage"] == "close");
    }
    assert_eq!(grid.data("card show 1")["approved"], false);
}

#[test]
fn two_attempts_are_never_both_approved() {
    let grid = attempted();
    grid.ok("settings set runtime manual");
    grid.ok("review approve 2");
    grid.wait_in(2, "verify");
    grid.wait(1, |card| card["stage"] == "close");
    grid.ok("card undo 1");
    grid.run("review approve 1").refused(4, "shop-2 is another attempt at this work, and it is approved");
}

#[test]
fn a_count_that_cannot_be_files_nothing() {
    let grid = Grid::shop();
    for flags in ["--attempts 0", "--attempts 11", "--attempts 1 --agent claude,codex"] {
        grid.run(&format!("card new Work {flags}")).refused(2, "1 to 10 attempts");
    }
    assert_eq!(grid.data("card ls")["cards"], json!([]));
}
