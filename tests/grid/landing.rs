//! What lands is what was approved, was checked as it lands, and harms nothing of the user's.

use crate::support::*;

#[test]
fn by_hand_on_trunk_with_no_remote_in_an_awkward_folder() {
    let grid = Grid::under("Q3 team's café").with_shop("trunk");
    grid.repo.commit("grid.toml", "[checks]\ntest = 'test -f \"b c.txt\"'\n");
    assert_eq!(grid.ok("card new 'Add a file'"), "shop-1 filed in inbox · 1 Add a file");
    assert_has(grid.ok("card move 1 prepare"), "then grid plan approve shop-1");
    assert_has(grid.ok("plan approve 1"), "grid execution finish --card shop-1");
    let worktree = grid.worktree(1);
    worktree.write("b c.txt", "two\n");
    assert_eq!(grid.finish(1), "shop-1 moved to review · 1 file touched · branch grid/shop-1");
    assert_has(read(grid.file(1)), &format!("### Files touched\n\n- {}\n", worktree.join("b c.txt").display()));
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    assert_eq!(grid.ok("card move 1 close"), "shop-1 moved to close");

    assert_eq!(grid.repo.read("b c.txt"), "two\n");
    assert_eq!(grid.repo.git("log -1 --format=%s trunk"), "Merge grid/shop-1: Add a file");
    assert_eq!(grid.repo.git("status --porcelain"), "");
    assert_eq!(grid.repo.git("branch --format '%(refname:short)'"), "trunk");
    assert!(!worktree.path.exists());
    assert_has(grid.history(1), "check test passed");
    assert_eq!(std::fs::read_dir(grid.root.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn unapproved_work_never_lands() {
    let grid = Grid::shop();
    let before = grid.repo.tip();
    grid.begin("Work").commit("b.txt", "two\n");
    for round in ["doing", "review"] {
        grid.run("card land 1").refused(4, "not approved");
        grid.run("card move 1 close").refused(5, "grid review reject shop-1 --close");
        grid.run("card move 1 verify").refused(5, "not approved");
        assert_eq!((grid.card(1)["stage"].as_str(), grid.repo.tip()), (Some(round), before.clone()));
        let _ = grid.finish_with(1, NOTE);
    }
}

#[test]
fn a_card_with_no_work_closes_freely() {
    let grid = Grid::shop();
    let worktree = grid.begin("Nothing");
    grid.ok("card move 1 close");
    assert!(!worktree.path.exists());
}

#[test]
fn work_that_changes_in_review_must_be_approved_again() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    grid.finish(1);
    worktree.write("late.txt", "unseen\n");
    grid.run("review approve 1").refused(4, "changed after it was handed in: late.txt");
    assert!(!grid.repo.join("b.txt").exists());
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.read("late.txt"), "unseen\n");
}

#[test]
fn a_commit_hook_that_changes_the_work_returns_it_to_review() {
    let grid = Grid::shop();
    let before = grid.repo.tip();
    write_script(grid.repo.join(".git/hooks/pre-commit"), "echo extra >>b.txt; git add b.txt");
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    assert_has(grid.wait_held(1), "changed after it was approved: b.txt");
    assert_eq!((grid.card(1)["stage"].as_str(), grid.repo.tip()), (Some("review"), before));
}

#[test]
fn a_failing_commit_hook_holds_the_card_and_keeps_the_edits() {
    let grid = Grid::shop();
    write_script(grid.repo.join(".git/hooks/pre-commit"), "echo lint failed; exit 1");
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    grid.approve(1);
    assert_has(grid.wait_held(1), "lint failed");
    grid.run("card move 1 verify").refused(4, "the commit step failed");
    grid.run("card move 1 close").refused(4, "lint failed");
    assert_eq!(worktree.read("b.txt"), "two\n");
    assert_eq!(grid.repo.git("log --format=%s main grid/shop-1"), "Write a.txt");
}

#[test]
fn a_conflict_names_the_file_and_leaves_everything() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.commit("a.txt", "card\n");
    let before = grid.repo.commit("a.txt", "base\n").tip();
    grid.approve(1);
    grid.run("card move 1 close").refused(4, "conflicts with main in a.txt");
    assert_eq!((grid.repo.tip(), grid.repo.git("status --porcelain")), (before, String::new()));
    assert_eq!(worktree.read("a.txt"), "card\n");
    assert_eq!([grid.repo.git("show grid/shop-1:a.txt"), grid.repo.read("a.txt")], ["card", "base\n"]);
    assert!(!grid.repo.join(".git/MERGE_HEAD").exists());
    assert_eq!(grid.card(1)["stage"], "deliver");
}

#[test]
fn landing_keeps_a_dirty_checkout_as_it_is() {
    let grid = Grid::shop();
    grid.repo.commit("edited.txt", "old\n").commit("deleted.txt", "old\n");
    grid.ok("settings set deliverAfter off");
    grid.begin("Apart").write("b.txt", "two\n");
    grid.begin("In the way").write("edited.txt", "card\n");
    grid.repo.write("edited.txt", "mine\n").write("untracked.txt", "mine\n");
    std::fs::remove_file(grid.repo.join("deleted.txt")).unwrap();
    let dirt = grid.repo.git("status --porcelain");

    grid.approve(1);
    assert_has(grid.ok("card land 1"), "shop-1 landed on main as ");
    assert_eq!((grid.repo.read("b.txt"), grid.repo.git("status --porcelain")), ("two\n".into(), dirt.clone()));
    assert_eq!([grid.repo.read("edited.txt"), grid.repo.read("untracked.txt")], ["mine\n"; 2]);
    assert_eq!(grid.repo.git("show main:b.txt"), "two");

    let before = grid.repo.tip();
    grid.approve(2);
    grid.run("card land 2").refused(4, "edited.txt");
    assert_eq!((grid.repo.tip(), grid.repo.git("status --porcelain")), (before, dirt));
    assert_eq!((grid.repo.read("edited.txt"), grid.repo.git("stash list")), ("mine\n".into(), String::new()));

    grid.repo.git("checkout edited.txt");
    grid.ok("card land 2");
    assert_eq!(grid.repo.read("edited.txt"), "card\n");
}

#[test]
fn landing_does_not_overwrite_an_ignored_file() {
    let grid = Grid::shop();
    grid.repo.commit(".gitignore", ".env\n").write(".env", "secret\n");
    let worktree = grid.begin("Work");
    worktree.write(".env", "card\n").git("add -f .env");
    grid.approve(1);
    assert_has(grid.wait_held(1), ".env");
    assert_eq!(grid.repo.read(".env"), "secret\n");
}

#[test]
fn the_check_runs_on_the_merged_result() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "[checks]\ntest = '! { test -f left && test -f right && echo they cl\"\"ash; }'\n");
    grid.begin("Harmless").write("b.txt", "two\n");
    // A card cannot change which checks it faces.
    grid.begin("Clashes").write("left", "").write("grid.toml", "");
    grid.repo.commit("right", "");

    grid.approve(1);
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.git("ls-tree --name-only main"), "a.txt\nb.txt\ngrid.toml\nright");

    let before = grid.repo.tip();
    grid.approve(2);
    assert_has(grid.wait_held(2), "they clash");
    grid.run("card land 2").refused(4, "they clash");
    assert_has(http::view(&grid, "/card/2"), "they clash");
    assert_eq!(grid.repo.tip(), before);
}

#[test]
fn a_base_that_moves_during_the_check_is_checked_again() {
    let grid = Grid::shop();
    let check =
        "echo run >>~/runs; test -f moved || { cd ~/../shop && touch moved && git add moved && git commit -qm Moved; }";
    grid.repo.commit("grid.toml", &format!("[checks]\ntest = '{check}'\n"));
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    assert_eq!(read(grid.root.join("user/runs")), "run\nrun\n");
    assert_eq!(grid.repo.git("ls-tree --name-only main"), "a.txt\nb.txt\ngrid.toml\nmoved");
}

#[test]
fn a_check_has_no_token_no_secrets_and_a_timeout() {
    let mut grid = Grid::stopped();
    grid.set_env("SECRET", "hidden");
    grid.set_env("PASSED", "shown");
    let grid = grid.with_shop("main");
    let check = "{ command = 'echo \"[$GRID_TOKEN $SECRET $PASSED]\"; sleep 600', timeout = 1 }";
    grid.repo.commit("grid.toml", &format!("env.pass = ['PASSED']\nchecks.test = {check}\n"));
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    let held = grid.wait_held(1);
    assert_has(&held, "check test timed out after 1 s");
    assert_has(&held, "[none  shown]");
}

#[test]
fn work_starts_from_and_lands_on_the_local_base() {
    let grid = Grid::stopped();
    let repo = grid.repository("shop", "main");
    let main = repo.commit("a.txt", "one\n").tip();
    repo.git("checkout -qb develop");
    repo.git("clone -q --bare . ../origin.git");
    repo.git("remote add origin ../origin.git");
    repo.git("fetch -q origin");
    repo.git("remote set-head origin main");
    let develop = repo.commit("one", "").commit("two", "").tip();
    grid.ok("init");
    // The base need not be checked out anywhere.
    repo.git("checkout -q main");
    let worktree = grid.begin("Work");
    assert_eq!(worktree.tip(), develop);
    worktree.commit("b.txt", "two\n");
    assert_eq!(grid.ok("card diff 1 --stat"), "added    b.txt · +1 -0");
    assert_has(grid.finish(1), "1 file touched");
    grid.ok("review approve 1");
    assert_eq!(grid.wait_asked(1)["options"], json!(["local", "push", "pr", "branch"]));
    assert!(!grid.ok("queue answer 1.q1 local").contains("How should"));
    grid.wait_in(1, "verify");
    assert_eq!(repo.git("show develop:b.txt"), "two");
    assert_eq!((repo.tip(), repo.git("status --porcelain")), (main, String::new()));
}

#[test]
fn cards_approved_together_all_land() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "[checks]\ntest = 'true'\n");
    for number in 1..=6 {
        grid.begin("Work").write(&format!("{number}.new"), "");
        grid.finish(number);
    }
    (1..=6).for_each(|number| drop(grid.ok(&format!("review approve {number}"))));
    (1..=6).for_each(|number| drop(grid.wait_in(number, "verify")));
    assert_eq!(grid.repo.git("ls-files '*.new'").lines().count(), 6);
}

#[test]
fn a_discarded_card_lands_nothing_and_is_kept_under_refs_grid() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    grid.ok("review reject 1 --close");
    assert!(!grid.repo.join("b.txt").exists());
    let kept = grid.repo.git("for-each-ref --format '%(refname)' refs/grid/shop-1");
    assert!(kept.lines().any(|name| grid.repo.try_git(&format!("show {name}:b.txt")).stdout == "two\n"), "{kept}");
}

#[test]
fn deliver_can_be_switched_off() {
    let grid = Grid::shop();
    grid.ok("settings set deliverAfter off --project shop");
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.run("card move 1 deliver").refused(4, "deliver is switched off for shop");
    grid.ok("review approve 1");
    assert!(!grid.repo.join("b.txt").exists());
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}
