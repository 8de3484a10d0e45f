//! Cards that land together never leave the base red.

use crate::support::*;

fn checked_by(command: &str) -> Grid {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", &format!("checks.test = '{command}'\n"));
    grid
}

/// Hands in a card for each file, and then approves them all.
fn approve_together(grid: &Grid, files: &[String]) {
    for (number, file) in (1..).zip(files) {
        grid.begin("Work").write(file, "");
        grid.finish(number);
    }
    std::thread::scope(|scope| {
        (1..=files.len()).for_each(|number| drop(scope.spawn(move || grid.ok(&format!("review approve {number}")))));
    });
}

fn has_landed(grid: &Grid, number: u32) -> bool {
    grid.wait(number, |card| card["stage"] == "verify" || !card["hold"].is_null())["stage"] == "verify"
}

fn trees_of_every_tip(grid: &Grid) -> Vec<String> {
    let tips = grid.repo.git("reflog --format=%H main");
    tips.lines().map(|tip| grid.repo.git(&format!("ls-tree --name-only {tip}"))).collect()
}

#[test]
fn of_two_cards_that_fail_together_one_lands() {
    let grid = checked_by("! { test -f left && test -f right && echo they clash; }");
    approve_together(&grid, &["left".into(), "right".into()]);
    let landed = [1, 2].map(|number| has_landed(&grid, number));
    assert_ne!(landed[0], landed[1]);
    assert_has(grid.wait_held(if landed[0] { 2 } else { 1 }), "they clash");
    assert!(trees_of_every_tip(&grid).iter().all(|tree| !(tree.contains("left") && tree.contains("right"))));
}

#[test]
fn twenty_cards_with_one_bad_land_in_at_most_ten_runs() {
    let grid = checked_by("echo run >>~/runs; sleep 1; test ! -f 13.new");
    approve_together(&grid, &Vec::from_iter((1..=20).map(|number| format!("{number}.new"))));
    assert_eq!(Vec::from_iter((1..=20).filter(|number| !has_landed(&grid, *number))), [13]);
    assert_eq!(grid.repo.git("ls-files '*.new'").lines().count(), 19);
    let runs = read(grid.root.join("user/runs")).lines().count();
    assert!(runs <= 10, "{runs} runs");
    assert!(trees_of_every_tip(&grid).iter().all(|tree| !tree.contains("13.new")));
    assert_eq!(grid.ok("receipt verify main~19..main").lines().count(), 19);
}

#[test]
fn the_landing_worktree_is_set_up_and_kept_warm() {
    let grid = Grid::shop();
    grid.repo.commit(".gitignore", "built\n");
    grid.repo.commit("grid.toml", "worktree.setup = 'touch built'\nchecks.test = 'echo x >>built; cp built ~/built'\n");
    for number in [1, 2] {
        grid.begin("Work").write(&format!("{number}.new"), "");
        grid.approve(number);
        grid.wait_in(number, "verify");
    }
    assert_eq!(read(grid.root.join("user/built")), "x\nx\n");
}

#[test]
fn a_failed_set_up_is_not_called_a_red_check() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "worktree.setup = 'test ! -f b.txt'\nchecks.test = 'true'\n");
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    let held = grid.wait_held(1);
    assert!(held.contains("set-up") && !held.contains("check test"), "{held}");
}

#[test]
fn a_check_runs_in_its_folder_only_for_its_paths_and_knows_the_base() {
    let grid = Grid::shop();
    let checks = "checks.api = { command = 'echo $(basename $PWD) $GRID_BASE_SHA >~/api', cwd = 'api', paths = ['api/**'] }\n\
                  checks.web = { command = 'false', paths = ['web/**'] }\n";
    let base = grid.repo.commit("grid.toml", checks).tip();
    grid.begin("Work").write("api/b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    assert_eq!(read(grid.root.join("user/api")), format!("api {base}\n"));
}

#[test]
fn a_kill_at_each_step_of_a_local_landing_ends_with_one() {
    let pause = "test -f ~/paused || { echo $$ >~/paused; sleep 600; }";
    let on_main = format!("grep -q refs/heads/main || exit 0; test $1 = PHASE || exit 0; {pause}");
    let pauses = [
        ("pre-commit", pause.to_owned()),
        ("post-commit", pause.to_owned()),
        ("reference-transaction", on_main.replace("PHASE", "committed")),
    ];
    for (hook, script) in pauses {
        let grid = checked_by("true");
        grid.begin("Work").write("b.txt", "two\n");
        write_script(grid.repo.join(".git/hooks").join(hook), &script);
        grid.approve(1);
        pid_in(grid.root.join("user/paused"));
        grid.kill();
        grid.ok("start");
        grid.wait_in(1, "verify");
        assert_eq!(grid.repo.git("log --merges --format=%s"), "Merge grid/shop-1: Work", "{hook}");
        assert_eq!((grid.repo.read("b.txt"), grid.repo.git("status --porcelain")), ("two\n".into(), String::new()));
        grid.ok("receipt verify main");
    }
}

#[test]
#[ignore = "slow"]
fn a_card_lands_in_a_pnpm_workspace() {
    let grid = Grid::stopped();
    std::fs::create_dir_all(grid.root.join("bin")).unwrap();
    let pnpm = std::env::var("GRID_TEST_PNPM").expect("scripts/test --slow sets it");
    for (name, program) in [("node", which::which("node").unwrap()), ("pnpm", pnpm.into())] {
        std::os::unix::fs::symlink(program, grid.root.join("bin").join(name)).unwrap();
    }
    let repo = grid.repository("shop", "main");
    repo.write(".gitignore", "node_modules\n").write("pnpm-workspace.yaml", "packages: ['packages/*']\n");
    repo.write("package.json", r#"{"private": true, "scripts": {"test": "pnpm -r test"}}"#);
    repo.write("packages/sum/package.json", r#"{"name": "sum", "version": "1.0.0"}"#);
    repo.write("packages/sum/index.js", "module.exports = (a, b) => a + b\n");
    let app = r#"{"name": "app", "dependencies": {"sum": "workspace:*"}, "scripts": {"test": "node test.js"}}"#;
    repo.write("packages/app/package.json", app);
    repo.write("packages/app/test.js", "require('assert').equal(require('sum')(1, 2), 3)\n");
    Run::of(grid.program("pnpm").args(["install", "--offline"])).ok();
    repo.write("grid.toml", "worktree.setup = 'pnpm install --offline --frozen-lockfile'\nchecks.test = 'pnpm test'\n");
    repo.git("add -A");
    repo.git("commit -qm Start");
    grid.ok("init");

    grid.begin("Good").write("packages/sum/index.js", "module.exports = (a, b) => b + a\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid.begin("Bad").write("packages/sum/index.js", "module.exports = (a, b) => a - b\n");
    grid.approve(2);
    assert_has(grid.wait_held(2), "check test");
    assert_has(repo.read("packages/sum/index.js"), "b + a");
}
