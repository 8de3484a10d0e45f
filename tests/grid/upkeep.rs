//! Looking after worktrees and projects, and keeping a card in step with its base and with other cards.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use crate::support::*;

/// Whether some snapshot of this card's has the file with this text.
fn is_kept(grid: &Grid, slug: &str, name: &str, text: &str) -> bool {
    let snapshots = grid.repo.git(&format!("for-each-ref '--format=%(refname)' refs/grid/{slug}/"));
    snapshots.lines().any(|snapshot| grid.repo.try_git(&format!("show {snapshot}:{name}")).stdout == text)
}

fn add_worktree(grid: &Grid, path: &Path, branch: &str) -> Repo {
    grid.repo.git(&format!("worktree add -q -b {branch} '{}'", path.display()));
    let mut worktree = grid.repo.clone();
    worktree.path = path.into();
    worktree
}

fn projects(grid: &Grid) -> Vec<String> {
    let list = grid.data("projects ls");
    let mut names =
        Vec::from_iter(list["projects"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap()));
    names.sort_unstable();
    names.into_iter().map(String::from).collect()
}

/// Beside `shop`, the projects `api` and `web` in the folder `suite`.
fn suite() -> (Grid, [Repo; 2]) {
    let grid = Grid::shop();
    let repos = ["api", "web"].map(|name| {
        let repo = grid.repository(&format!("suite/{name}"), "main");
        repo.commit("a.txt", "one\n");
        grid.ok(&format!("init ../suite/{name}"));
        repo
    });
    (grid, repos)
}

fn land(grid: &Grid, number: u32) {
    grid.approve(number);
    grid.wait_in(number, "verify");
    grid.ok(&format!("card move {number} close"));
}

#[test]
fn age_and_a_crash_never_cost_uncommitted_work() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("a.txt", "edited\n").write("new.txt", "untracked\n");
    grid.kill();
    for name in ["a.txt", "new.txt", "."] {
        let week_ago = SystemTime::now() - Duration::from_secs(7 * 24 * 3600);
        fs::File::open(worktree.join(name)).unwrap().set_modified(week_ago).unwrap();
    }
    grid.ok("start");
    assert_eq!(grid.ok("worktree gc"), "no worktree is orphaned");
    assert_eq!(grid.ok("worktree gc --force"), "no worktree is orphaned");
    assert_has(grid.run("worktree rm 1").refused(4, "a.txt"), "new.txt");
    assert_eq!([worktree.read("a.txt"), worktree.read("new.txt")], ["edited\n", "untracked\n"]);
    assert!(worktree.path.starts_with(&grid.home));
    let listed = grid.ok("worktree ls");
    for part in ["grid/shop-1", "doing", " B ", worktree.path.to_str().unwrap()] {
        assert_has(&listed, part);
    }
}

#[test]
fn a_forced_removal_keeps_the_work_on_the_branch_for_the_next_worktree() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.commit("b.txt", "committed\n").write("new.txt", "untracked\n");
    assert_has(grid.ok("worktree rm 1 --force"), "shop-1 has no worktree now, and stays in doing");
    assert!(!worktree.path.exists());
    assert_eq!(grid.ok("worktree ls"), "no card has a worktree");
    assert_eq!(grid.repo.git("show grid/shop-1:new.txt"), "untracked");
    grid.run("worktree rm 1").refused(3, "has no worktree");
    grid.ok("card move 1 doing");
    assert_eq!([grid.worktree(1).read("b.txt"), worktree.read("new.txt")], ["committed\n", "untracked\n"]);
    land(&grid, 1);
    assert_eq!(grid.repo.read("new.txt"), "untracked\n");
}

#[test]
fn a_worktree_stays_while_its_agent_is_at_work() {
    let grid = Grid::with_agent(r#"echo $$ >"$ROOT/pid"; sleep 600"#);
    let (worktree, pid) = (grid.begin("Work"), pid_in(grid.root.join("pid")));
    grid.run("worktree rm 1").refused(4, "its builder is at work");
    grid.run("card sync 1").refused(4, "an agent is at work");
    grid.ok("worktree rm 1 --force");
    assert!(!is_alive(pid) && !worktree.path.exists());
}

#[test]
fn gc_removes_only_orphans_and_takes_a_snapshot_first() {
    let grid = Grid::shop();
    let owned = grid.begin("Work");
    let [clean, dirty] =
        ["shop-8", "shop-9"].map(|name| add_worktree(&grid, &grid.home.join("worktrees").join(name), name));
    let users = add_worktree(&grid, &grid.root.join("shop-7"), "mine");
    clean.git("checkout -q --detach");
    clean.commit("b.txt", "on no branch\n");
    dirty.write("new.txt", "untracked\n");
    assert_eq!(grid.ok("worktree ls").matches("orphaned").count(), 2);

    let said = grid.ok("worktree gc");
    assert_has(&said, &format!("removed {}", clean.path.display()));
    assert_has(&said, &format!("kept {}: it has uncommitted work: new.txt", dirty.path.display()));
    assert!(!clean.path.exists() && is_kept(&grid, "shop-8", "b.txt", "on no branch\n"));
    assert_eq!(dirty.read("new.txt"), "untracked\n");

    assert_eq!(grid.ok("worktree gc --force"), format!("removed {}", dirty.path.display()));
    assert!(!dirty.path.exists() && is_kept(&grid, "shop-9", "new.txt", "untracked\n"));
    assert!(owned.path.exists() && users.path.exists());
    assert_eq!(grid.repo.git("worktree list").lines().count(), 3);
}

#[test]
fn worktrees_live_in_the_chosen_folder() {
    let grid = Grid::shop().checked();
    let earlier = grid.begin("Earlier");
    grid.run("settings set worktrees.folder trees").refused(2, "not an absolute path");
    // It is reached through a link, and is on another file system where the machine has one to hand.
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    std::os::unix::fs::symlink(folder.path(), grid.root.join("trees")).unwrap();
    grid.ok(&format!("settings set worktrees.folder {}", grid.root.join("trees").display()));
    let worktree = grid.begin("Later");
    assert!(folder.path().join("shop-2/a.txt").exists());
    assert_eq!(grid.ok("worktree ls").matches("doing").count(), 2);
    assert_eq!(grid.ok("worktree gc --force"), "no worktree is orphaned");
    assert_has(Run::of(grid.command("app ls").current_dir(&worktree.path)).ok(), "shop-2 has no apps");

    worktree.write("b.txt", "two\n");
    land(&grid, 2);
    assert_eq!(grid.repo.read("b.txt"), "two\n");
    assert!(!worktree.path.exists() && earlier.path.exists());
    assert!(!grid.repo.git("worktree list").contains("shop-2"));
}

#[test]
fn in_the_shared_checkout_grid_neither_scans_commits_nor_removes_anything() {
    let grid = Grid::shop().checked();
    grid.ok("settings set worktrees off");
    grid.set_agent(
        r#"echo "$GRID_ROLE $PWD" >>"$ROOT/seen"
        if test "$GRID_ROLE" = builder; then echo two >b.txt; grid execution finish --note "$NOTE"; fi"#,
    );
    let before = grid.repo.write("a.txt", "mine\n").tip();
    grid.ok("card new Work --stage doing");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    assert_eq!(grid.card(1)["stage"], "review");
    assert_eq!(grid.data("review show 1")["journal"], json!([]));
    assert_eq!(grid.ok("worktree ls"), "no card has a worktree");
    grid.run("worktree rm 1 --force").refused(3, "has no worktree");
    grid.run("card sync 1").refused(4, "has no worktree");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(read(grid.root.join("seen")), format!("builder {0}\nverifier {0}\n", grid.repo.path.display()));

    grid.ok("card new Rejected --stage doing");
    grid.wait_in(2, "review");
    grid.ok("review reject 2 --close");
    assert_eq!((grid.repo.tip(), grid.repo.git("status --porcelain")), (before, " M a.txt\n?? b.txt".into()));
    assert_eq!([grid.repo.read("a.txt"), grid.repo.read("b.txt")], ["mine\n", "two\n"]);
    assert_eq!(grid.repo.git("for-each-ref '--format=%(refname)'"), "refs/heads/main");
}

#[test]
fn the_forecast_names_only_cards_whose_work_conflicts() {
    let grid = Grid::shop();
    grid.repo.commit("long.txt", "1\n2\n3\n4\n5\n6\n7\n");
    let [one, two, three] = ["One", "Two", "Three"].map(|title| grid.begin(title));
    assert_eq!(grid.ok("card conflicts"), "no open cards conflict");
    one.commit("a.txt", "first\n").write("long.txt", "top\n2\n3\n4\n5\n6\n7\n");
    two.write("a.txt", "second\n");
    three.write("long.txt", "1\n2\n3\n4\n5\n6\nend\n");
    assert_eq!(grid.ok("card conflicts"), "shop-1 and shop-2 conflict in a.txt");
    assert_has(grid.ok("card show 1"), "conflicts with shop-2");
    assert_has(grid.ok("card show 2"), "conflicts with shop-1");
    assert_eq!(grid.ok("card ls").matches("conflicts with").count(), 2);
    assert_eq!(two.git("status --porcelain"), " M a.txt");

    two.write("a.txt", "first\n");
    assert_eq!(grid.ok("card conflicts"), "no open cards conflict");
    assert!(!grid.ok("card ls").contains("conflicts with"));
}

#[test]
fn the_forecast_appears_unasked_and_goes_when_the_other_card_closes() {
    let grid = Grid::with_agent(r#"echo "$PWD" >a.txt; grid execution finish --note "$NOTE""#);
    grid.begin("One");
    grid.begin("Two");
    eventually("both cards show it", || grid.ok("card ls").matches("conflicts with").count() == 2);
    grid.ok("review reject 2 --close");
    eventually("neither shows it", || {
        [1, 2].iter().all(|number| !grid.ok(&format!("card show {number}")).contains("forecast"))
    });
}

#[test]
fn sync_takes_in_the_base_and_keeps_uncommitted_work() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    let base = grid.repo.commit("c.txt", "three\n").tip();
    assert_has(grid.ok("card delivery 1"), "1 behind");
    assert_has(grid.ok("card sync 1"), "shop-1 is up to date with its base");
    assert_eq!([worktree.read("b.txt"), worktree.read("c.txt")], ["two\n", "three\n"]);
    let synced = worktree.tip();
    grid.ok("card sync 1");
    assert_eq!((worktree.tip(), grid.repo.tip()), (synced, base));
    assert!(!grid.ok("card diff 1").contains("c.txt"));
}

#[test]
fn a_sync_that_conflicts_names_the_file_and_lands_once_resolved() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.commit("a.txt", "card\n");
    grid.repo.commit("a.txt", "base\n");
    grid.run("card sync 1").refused(4, "it conflicts in a.txt");
    // Asking again must not commit the conflict's markers.
    let before = worktree.tip();
    grid.run("card sync 1").refused(4, "a.txt");
    assert_eq!(worktree.tip(), before);
    worktree.write("a.txt", "both\n").git("commit -qam Resolve");
    grid.ok("card sync 1");
    assert!(grid.card(1)["hold"].is_null());
    land(&grid, 1);
    assert_eq!(grid.repo.read("a.txt"), "both\n");
}

#[test]
fn a_card_starts_from_its_own_base_and_lands_there() {
    let grid = Grid::shop();
    grid.repo.git("checkout -q -b release");
    grid.repo.commit("release.txt", "1.0\n").git("checkout -q main");
    let main = grid.repo.commit("later.txt", "2.0\n").tip();
    grid.ok("card new Fix --base release --stage doing");
    let worktree = grid.worktree(1);
    assert!(worktree.join("release.txt").exists() && !worktree.join("later.txt").exists());
    worktree.write("b.txt", "two\n");
    land(&grid, 1);
    assert_eq!(grid.repo.git("show release:b.txt"), "two");
    assert_eq!((grid.repo.tip(), grid.repo.git("status --porcelain")), (main, String::new()));
    let refused = grid.run("card new Lost --base nowhere --stage doing");
    assert_ne!(refused.status, 0, "{refused:?}");
    assert_has(refused.stderr, "nowhere");
}

#[test]
fn a_fold_makes_one_project_and_unfolding_parts_it_again() {
    let (grid, [api, web]) = suite();
    grid.ok("card new Earlier --project api");
    assert_has(grid.ok("projects ls"), &format!("{} holds api, web", grid.root.join("suite").display()));
    grid.run("projects fold ../suite/api").refused(3, "does not hold several projects");
    grid.ok("settings set sandbox required --project web");
    grid.run("projects fold ../suite").refused(5, "folding would change these for web: sandbox");
    grid.ok("settings set sandbox --project web");
    assert_eq!(grid.ok("projects fold ../suite --dry-run"), "would fold · fold 1: api, web into suite · 1 open card");
    assert_eq!(projects(&grid), ["api", "shop", "web"]);

    grid.ok("projects fold ../suite");
    assert_eq!(projects(&grid), ["shop", "suite"]);
    assert_has(grid.ok("card ls --project suite"), "Earlier");
    assert_has(Run::of(grid.command("card new Since").current_dir(&web.path)).ok(), "suite-2 filed");
    grid.ok("card move api-1 doing");
    grid.worktree(1).write("b.txt", "two\n");
    assert_eq!(grid.ok("worktree ls").lines().count(), 2);
    grid.run("projects unfold 1").refused(5, "cards have worktrees: api-1");
    land(&grid, 1);
    assert_eq!(api.read("b.txt"), "two\n");

    grid.run("projects unfold 2").refused(3, "no fold 2");
    grid.ok("projects unfold 1");
    assert_eq!(projects(&grid), ["api", "shop", "suite", "web"]);
    assert_has(grid.ok("card ls --project suite"), "Since");
    assert_has(Run::of(grid.command("card new After").current_dir(&web.path)).ok(), "web-3 filed");
}

#[test]
fn a_fold_strands_branches_only_when_told_to() {
    let (grid, [_, web]) = suite();
    grid.ok("card new Work --project web --stage doing");
    let worktree = grid.worktree(1);
    worktree.write("b.txt", "two\n");
    grid.run("projects fold ../suite").refused(5, "--strand-branches");
    assert_eq!(projects(&grid), ["api", "shop", "web"]);
    grid.ok("projects fold ../suite --strand-branches");
    assert!(!worktree.path.exists());
    assert_eq!(web.git("show grid/web-1:b.txt"), "two");
    grid.ok("card move 1 doing");
    assert_eq!(grid.worktree(1).read("b.txt"), "two\n");
    land(&grid, 1);
    assert_eq!(web.read("b.txt"), "two\n");
}

#[test]
fn a_project_is_removed_only_with_no_open_cards_and_stays_removed() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    grid.run("project rm shop").refused(5, "shop-1");
    grid.run("project rm other").refused(3, "other");
    land(&grid, 1);
    assert_eq!(grid.ok("project rm shop"), "shop removed");
    grid.ok("stop");
    grid.ok("start");
    assert_has(grid.ok("projects ls"), "no projects");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
    grid.ok("init");
    assert_has(grid.ok("card new Again"), "shop-2 filed");
}

#[test]
fn a_card_under_way_lands_in_a_repository_that_has_moved() {
    let mut grid = Grid::shop().checked();
    // An earlier landing leaves a warm landing worktree, which has to follow too.
    grid.begin("Earlier").write("c.txt", "three\n");
    land(&grid, 1);
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    grid.repository("other", "main").commit("a.txt", "other\n");
    grid.run("project move shop ../other").refused(5, "is still a repository");
    fs::rename(&grid.repo.path, grid.root.join("store")).unwrap();
    grid.repo.path = grid.root.join("store");
    assert_has(grid.ok("project move shop ."), grid.repo.path.to_str().unwrap());
    assert_eq!(worktree.git("status --porcelain"), "?? b.txt");
    assert_eq!(grid.ok("worktree gc --force"), "no worktree is orphaned");
    land(&grid, 2);
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn a_repository_that_moved_while_folded_is_still_found_after_unfolding() {
    let (grid, [_, web]) = suite();
    grid.ok("projects fold ../suite");
    let moved = grid.root.join("site");
    fs::rename(&web.path, &moved).unwrap();
    grid.ok("project move suite ../site --repo ../suite/web");
    grid.ok("projects unfold 1");
    assert_has(grid.ok("projects ls"), &format!("{} (main)", moved.display()));
}

#[test]
fn init_offers_a_grid_toml_that_works_and_never_overwrites_one() {
    let grid = Grid::shop();
    assert!(!grid.ok("init").contains("autoconfigure"));
    assert_has(grid.run("project autoconfigure shop --write").stderr, "suggest nothing");
    grid.repo.commit("Makefile", "test:\n\ttest -f .env\ndev:\n\ttrue\n").commit(".gitignore", ".env\n");
    grid.repo.write(".env", "KEY=1\n");
    assert_has(grid.ok("init"), "grid project autoconfigure shop");
    let proposal =
        "[worktree]\ncopy = [\".env\"]\n\n[checks]\ntest = \"make test\"\n\n[apps.dev]\ncommand = \"make dev\"\n";
    assert_eq!(grid.ok("project autoconfigure shop"), proposal.trim_end());
    assert!(!grid.repo.join("grid.toml").exists());

    grid.ok("project autoconfigure shop --write");
    assert_eq!(grid.repo.read("grid.toml"), proposal);
    assert!(!grid.ok("init").contains("autoconfigure"));
    grid.begin("Work").write("b.txt", "two\n");
    land(&grid, 1);
    assert_has(grid.history(1), "check test passed");

    grid.repo.write("grid.toml", "# Mine\n");
    grid.run("project autoconfigure shop --write").refused(5, "already exists");
    assert_eq!(grid.repo.read("grid.toml"), "# Mine\n");
}

#[test]
fn a_pnpm_workspace_is_proposed_its_own_commands() {
    let grid = Grid::shop();
    grid.repo.write("package.json", r#"{ "scripts": { "lint": "eslint", "dev": "vite" } }"#);
    grid.repo.write("pnpm-lock.yaml", "").write("pnpm-workspace.yaml", "");
    let proposal = grid.ok("project autoconfigure shop");
    for part in ["pnpm install --frozen-lockfile", "pnpm run lint", "pnpm -r --if-present run test", "pnpm run dev"] {
        assert_has(&proposal, part);
    }
}

#[test]
fn work_in_review_lands_from_its_branch_after_its_worktree_is_removed() {
    let grid = Grid::shop().checked();
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("worktree rm 1 --force");
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
    assert_eq!(grid.repo.git("branch --format '%(refname:short)'"), "main");
}

#[test]
fn a_card_keeps_its_worktree_and_lands_after_worktrees_are_switched_off() {
    let grid = Grid::shop().checked();
    grid.begin("Work").write("b.txt", "two\n");
    grid.ok("settings set worktrees off");
    assert_eq!(grid.begin("Shared").path, grid.repo.path);
    grid.repo.write("c.txt", "shared\n");
    land(&grid, 1);
    land(&grid, 2);
    assert_eq!(
        (grid.repo.git("show main:b.txt"), grid.repo.git("status --porcelain")),
        ("two".into(), "?? c.txt".into())
    );
}

#[test]
fn removing_a_fold_removes_the_projects_in_it() {
    let (grid, _) = suite();
    grid.ok("card new Earlier --project api");
    grid.ok("projects fold ../suite");
    grid.run("project rm suite").refused(5, "api-1");
    grid.ok("card move 1 close");
    // The name of a part must not take the whole with it.
    grid.run("project rm web").refused(5, "grid projects unfold 1");
    grid.ok("project rm suite");
    grid.ok("stop");
    assert_eq!(projects(&grid), ["shop"]);
}

#[test]
fn an_agent_can_neither_remove_worktrees_nor_change_projects() {
    let (grid, _) = suite();
    grid.repo.commit("Makefile", "test:\n\ttrue\n");
    grid.set_agent(
        r#"for line in 'worktree gc --force' 'worktree rm 1 --force' "projects fold $ROOT/suite" 'project rm api' \
            "project move api $ROOT/suite/api" 'project autoconfigure shop --write' 'card sync 1'; do
            grid $line >/dev/null 2>&1; printf '%s ' $?
        done >"$ROOT/statuses""#,
    );
    grid.begin("Work");
    grid.wait_held(1);
    assert_eq!(read(grid.root.join("statuses")), "4 4 4 4 4 4 0 ");
}
