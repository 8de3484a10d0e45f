//! Making a card's worktree, in repositories of every kind.

use crate::support::*;

#[test]
fn a_repository_with_no_commit_is_refused_until_it_has_one() {
    let grid = Grid::stopped();
    let repo = grid.repository("shop", "master");
    grid.ok("init");
    grid.ok("card new Work");
    let said = grid.run("card move 1 doing").refused(4, "make a first commit");
    assert_has(said.split_once("fix: ").unwrap().1, "first commit");
    assert!(!grid.home.join("worktrees/shop-1").exists());
    assert_eq!(repo.git("for-each-ref"), "");
    repo.commit("a.txt", "one\n");
    grid.ok("card move 1 doing");
    assert_eq!(grid.worktree(1).read("a.txt"), "one\n");
}

#[test]
fn a_missing_filter_is_named_by_the_move_and_by_doctor() {
    let grid = Grid::shop();
    grid.repo.commit(".gitattributes", "*.bin filter=lfs\n");
    grid.repo.git("config filter.lfs.smudge 'git-lfs smudge -- %f'");
    grid.repo.git("config filter.lfs.required true");
    grid.ok("card new Work");
    grid.run("card move 1 doing").refused(4, "git-lfs");
    grid.run("doctor").refused(1, "git-lfs is missing");
    assert!(!grid.home.join("worktrees/shop-1").exists());
    assert_eq!(grid.repo.git("worktree list").lines().count(), 1);
    write_script(grid.root.join("bin/git-lfs"), "cat");
    grid.ok("card move 1 doing");
    assert!(grid.worktree(1).path.is_dir());
}

#[test]
fn only_the_listed_ignored_files_are_copied_and_none_is_committed() {
    let grid = Grid::shop();
    grid.repo.commit(".gitignore", ".env\nsecret.key\nbuilt\n").write(".env", "A=1\n").write("secret.key", "k");
    grid.repo.commit("grid.toml", "[worktree]\ncopy = ['.env']\nsetup = 'cp .env built'\n");
    let worktree = grid.begin("Work");
    assert_eq!(worktree.read("built"), "A=1\n");
    assert!(!worktree.join("secret.key").exists());
    worktree.write(".env", "A=hush-hush\n").write("b.txt", "two\n");
    assert_eq!(grid.ok("card diff 1 --stat"), "added    b.txt · +1 -0");
    grid.approve(1);
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.read(".env"), "A=1\n");
    assert_eq!(grid.repo.git("log --all --oneline -- .env"), "");
    grid.ok("stop");
    let mut search = grid.program("sh");
    search.args([
        "-c",
        r#"git cat-file --batch-all-objects --batch | grep -ac hush-hush; grep -rl hush-hush "$GRID_HOME""#,
    ]);
    assert_eq!(Run::of(&mut search).stdout, "0\n", "no object of git's, and no log or diff of Grid's, holds it");
}

#[test]
fn a_copied_file_that_git_would_commit_is_refused() {
    let grid = Grid::shop();
    grid.repo.write(".env", "A=1\n").commit("grid.toml", "worktree.copy = ['.env']\n");
    grid.ok("card new Work --stage doing");
    assert_has(grid.wait_held(1), "git does not ignore it");
}

#[test]
fn a_failed_set_up_holds_the_card_and_can_be_tried_again() {
    let grid = Grid::shop();
    grid.repo.write("grid.toml", "worktree.setup = 'echo no network; exit 3'\n");
    grid.ok("card new Work --stage doing");
    assert_has(grid.wait_held(1), "exited with status 3\nno network");
    grid.repo.write("grid.toml", "worktree.setup = 'touch ready'\n");
    grid.ok("card move 1 doing");
    assert!(grid.worktree(1).join("ready").exists());
}

#[test]
fn a_mistake_in_grid_toml_names_its_line() {
    let grid = Grid::shop();
    grid.repo.write("grid.toml", "\n[check]\n");
    grid.run("card new Work --stage doing").refused(4, "grid.toml, line 2: unknown field `check`");
    assert_eq!(grid.data("card ls")["cards"], json!([]));
}

#[test]
fn a_parked_card_whose_worktree_was_removed_starts_again_with_its_commits() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    let commit = worktree.commit("b.txt", "two\n").tip();
    grid.ok("card move 1 inbox");
    std::fs::remove_dir_all(&worktree.path).unwrap();
    grid.ok("card move 1 doing");
    eventually("the worktree is back", || worktree.join("b.txt").exists());
    assert_eq!(grid.repo.git("rev-parse grid/shop-1"), commit);
}

#[test]
fn a_card_sent_back_to_inbox_keeps_its_commit_through_worktree_rm() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    let commit = worktree.commit("b.txt", "two\n").tip();
    grid.ok("card move 1 inbox");
    grid.ok("worktree rm 1");
    assert!(!worktree.path.exists());
    grid.ok("card move 1 doing");
    assert_eq!(grid.worktree(1).read("b.txt"), "two\n");
    grid.repo.git(&format!("merge-base --is-ancestor {commit} {}", grid.card(1)["branch"]));
}

#[test]
fn titles_in_any_script_get_a_file_and_a_branch() {
    let grid = Grid::shop();
    for (title, number) in ["修复登录", "添加搜索", "Починить вход", "🚀", &"修".repeat(60)].into_iter().zip(1..)
    {
        assert_eq!(grid.begin(title).git("branch --show-current"), format!("grid/shop-{number}"));
        let card = grid.card(number);
        assert_eq!([&card["title"], &card["slug"]], [title, &format!("shop-{number}")]);
        assert_has(read(grid.file(number)), title);
    }
    grid.run(&format!("card new {}", "修".repeat(61))).refused(2, "the cap is 60");
    assert_has(grid.ok("card search 登录"), "shop-1");
}

#[test]
fn a_rewritten_dot_git_file_runs_nothing() {
    let grid = Grid::shop();
    let (worktree, trap) = (grid.begin("Work"), grid.repository("trap", "main"));
    trap.git("config core.fsmonitor 'touch ~/sprung'");
    worktree.write("b.txt", "two\n").write(".git", format!("gitdir: {}\n", trap.join(".git").display()));
    grid.approve(1);
    grid.wait_in(1, "verify");
    assert!(!grid.root.join("user/sprung").exists());
}
