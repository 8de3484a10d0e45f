//! Agents and checks on an SSH host and in Slurm jobs.

mod servers;

use std::path::PathBuf;

use crate::support::{
    model::{Model, bash},
    *,
};
use servers::Servers;

/// The servers come first, so that the daemon is stopped before they are.
fn on_box(script: &str) -> (Servers, Grid) {
    let mut grid = Grid::stopped().sandboxed();
    let servers = Servers::with_ssh(&grid).with_slurm(&mut grid);
    let grid = grid.with_shop("main");
    grid.set_travelling_builder(script);
    assert_has(grid.ok("runner add box --ssh box --label big --capacity 2"), "box added · agents: none · ");
    grid.ok("settings set runner.agents big");
    (servers, grid)
}

/// A file in the first card's folder on the host, once it is there.
fn on_host(grid: &Grid, name: &str) -> PathBuf {
    let root = std::fs::read_dir(grid.root.join("host/.grid-runner")).unwrap().next().unwrap().unwrap().path();
    let path = root.join("cards/shop-1/shop-1").join(name);
    eventually(&format!("{name} is on the host"), || path.exists());
    path
}

/// A command that never ends, and that no other test runs.
fn endless() -> String {
    format!("sleep {}", 1_000_000 + fastrand::u32(..100_000_000))
}

fn count_of(grid: &Grid, command: &str) -> usize {
    Run::of(grid.program("pgrep").args(["-xf", command])).stdout.lines().count()
}

fn jobs(grid: &Grid) -> String {
    Run::of(grid.program("squeue").args(["-ho", "%i"])).ok().trim().into()
}

#[test]
fn a_card_is_built_over_ssh_checked_through_each_runner_and_landed() {
    let (_servers, grid) = on_box(
        r#"echo "$HOME" >$(basename "$PWD").txt; git add -A; git commit -qm Away; echo loose >>a.txt
        echo Noted. >>"$GRID_CARD_PATH"; grid review approve 1 2>&1 | grep -q 'cannot approve' && hand_in"#,
    );
    grid.ok("runner add cluster --slurm");
    let test = "echo $HOME ${SLURM_JOB_PARTITION:-no job}; grep -q loose a.txt";
    grid.repo.commit(
        "grid.toml",
        &format!("checks.test = {{ command = '{test}', weight = 'heavy' }}\nslurm.partition = 'long'\n"),
    );
    for (number, runner) in [(1, "box"), (2, "cluster")] {
        grid.ok(&format!("settings set runner.checks {runner}"));
        grid.begin("Work");
        grid.wait_in(number, "review");
        assert_has(grid.ok(&format!("card show {number}")), "runs on: box, ");
        assert_has(read(grid.file(number)), "Noted.");
        assert_eq!(grid.repo.git(&format!("log -1 --format=%s grid/shop-{number}")), "Away");
        grid.ok(&format!("review approve {number}"));
        grid.wait_in(number, "close");
        assert_eq!(grid.repo.read(&format!("shop-{number}.txt")).trim(), grid.root.join("host").to_str().unwrap());
        let receipt = grid.data("receipt verify main")["receipts"][0]["statement"]["predicate"].take();
        assert_eq!(
            receipt["checks"][0]["place"],
            json!({ "runner": runner, "sandboxed": grid.data("runner ls")["sandbox_fault"].is_null() })
        );
        assert_has(receipt["agents"].to_string(), "box");
    }
    assert_eq!((grid.repo.read("a.txt"), jobs(&grid)), ("one\nloose\nloose\n".into(), String::new()));

    grid.run("runner rm box").refused(4, "the last runner for runner.agents");
    grid.run("runner add box --ssh box").refused(4, "already a runner");
    grid.run("runner add down --ssh down").refused(4, "the runner down failed");
    grid.run("runner add odd --ssh=-oProxyCommand=x").refused(2, "its host must be");
    assert_has(grid.ok("runner test cluster"), "cluster works");
    assert_eq!(grid.data("runner ls")["runners"].as_array().unwrap().len(), 2);
}

fn resumes_after(fault: impl Fn(&Servers, &Grid)) {
    let endless = endless();
    let (servers, grid) = on_box(&format!(
        "if [ ! -e first.txt ]; then echo one >first.txt; exit; fi
        if [ ! -e begun.tmp ]; then echo two >second.txt; touch begun.tmp; setsid {endless} & {endless}; fi; hand_in"
    ));
    let worktree = grid.begin("Work");
    grid.wait(1, |card| card["session"]["status"] == "idle");
    grid.ok("card message 1 'Go on'");
    on_host(&grid, "begun.tmp");
    eventually("both are running", || count_of(&grid, &endless) == 2);
    assert_eq!(worktree.read("first.txt"), "one\n");
    assert_has(grid.ok("runner ls"), "1 of 2  shop-1 builder");
    fault(&servers, &grid);
    grid.wait_in(1, "review");
    assert_eq!([worktree.read("first.txt"), worktree.read("second.txt")], ["one\n", "two\n"]);
    assert_eq!(count_of(&grid, &endless), 0);
}

#[test]
fn a_connection_cut_mid_turn_loses_nothing() {
    resumes_after(Servers::cut);
}

#[test]
fn a_daemon_killed_mid_turn_loses_nothing() {
    resumes_after(|_, grid| {
        grid.kill();
        grid.ok("start");
    });
}

#[test]
fn a_job_that_is_cancelled_or_loses_its_daemon_runs_again_and_leaves_none() {
    let (endless, (_servers, grid)) = (endless(), on_box("echo two >b.txt; hand_in"));
    grid.ok("runner add cluster --slurm");
    grid.ok("settings set runner.checks cluster");
    let test = format!("[ $SLURM_JOB_PARTITION = long ] && {{ [ $SLURM_JOB_ID -gt 2 ] || {endless}; }}");
    grid.repo.commit(
        "grid.toml",
        &format!("checks.test = {{ command = '{test}', weight = 'heavy' }}\nslurm.partition = 'long'\n"),
    );
    grid.begin("Work");
    grid.wait_in(1, "review");
    grid.ok("review approve 1");
    let runs = |job: &str| eventually("the job runs", || jobs(&grid) == job && count_of(&grid, &endless) == 1);
    runs("1");
    Run::of(grid.program("scancel").arg("1")).ok();
    runs("2");
    grid.kill();
    grid.ok("start");
    grid.wait_in(1, "close");
    eventually("nothing is left", || jobs(&grid).is_empty() && count_of(&grid, &endless) == 0);
}

mod claude {
    use super::*;

    #[test]
    fn claude_code_builds_over_ssh() {
        let (model, grid) = Model::beside(Grid::stopped().sandboxed(), "ANTHROPIC_API_KEY");
        let (_servers, grid) = (Servers::with_ssh(&grid), grid.with_shop("main"));
        grid.repo.commit("note.md", NOTE);
        crate::sandbox::lend_tools(&grid, "");
        assert_has(grid.ok("runner add box --ssh box"), "agents: claude");
        grid.ok("settings set runner.agents box");
        grid.ok("settings set permissions trusted");
        model.script("builder", ["echo \"$HOME\" >home.txt", "grid execution finish --note note.md"].map(bash));
        let worktree = grid.begin("Work");
        grid.wait_in(1, "review");
        assert_eq!(worktree.read("home.txt").trim(), grid.root.join("host").to_str().unwrap());
        assert_has(grid.ok("card transcript 1"), "grid execution finish");
    }
}

#[test]
fn the_host_has_tags_and_excludes_and_a_check_here_has_its_dependencies() {
    let (_servers, grid) = on_box(
        r#"git describe --tags >tag.txt; echo new >needs.txt; touch mine.log; grid card diff shop-1 | grep -q needs.txt && grid context show || exit 1
        echo '{"nodes":[{"id":"has","kind":"check","title":"Has","command":"grep -q new installed.tmp"}]}' >plan.tmp
        grid plan save plan.tmp --reason because; grid wait --checks; hand_in"#,
    );
    grid.repo.commit("needs.txt", "old\n").commit("grid.toml", "worktree.setup = 'cp needs.txt installed.tmp'\n");
    grid.repo.write(".git/info/exclude", "*.log\n").git("tag -am First v1");
    let worktree = grid.begin("Work");
    grid.wait_node(1, "has", "passed");
    assert_eq!((worktree.read("tag.txt"), worktree.join("mine.log").exists()), ("v1\n".into(), false));
}

#[test]
fn a_commit_by_hand_mid_turn_loses_nothing_of_either_side() {
    let (_servers, grid) = on_box(crate::sandbox::BESIDE_THE_OWNER);
    crate::sandbox::commit_mid_turn(&grid, || on_host(&grid, "ready.tmp"));
}
