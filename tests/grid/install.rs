//! Installing Grid, and finding out that there is a newer one.

use std::{fs, net::TcpListener, path::Path, process::Command};

use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn feed() -> String {
    let alpha = json!({ "version": "99.0.0", "url": "https://example.com/grid.tar.gz" });
    json!({ "channels": { "alpha": alpha, "stable": { "version": VERSION }, "old": { "version": "0.0.10" } } })
        .to_string()
}

#[test]
fn update_checks_only_the_feed_that_is_named() {
    let mut grid = Grid::with_agent("sleep 60");
    assert_has(grid.ok("update"), "no update feed is set");
    assert_eq!(grid.data("update")["newer"], Value::Null);
    grid.begin("Work");
    grid.wait(1, |card| card["session"]["status"] == "running");

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let router = axum::Router::new().route("/feed", axum::routing::get(|| async { feed() }));
    runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await });
    grid.set_env("GRID_UPDATE_FEED", format!("{url}/feed"));
    let said = grid.ok("update");
    for part in ["grid 99.0.0 is on the alpha channel", "https://example.com/grid.tar.gz", "would stop 1 session"] {
        assert_has(&said, part);
    }
    assert_has(grid.ok("update --channel old"), "up to date");
    grid.run("update --channel beta").refused(3, "alpha, old, stable");
    grid.set_env("GRID_UPDATE_FEED", format!("{url}/gone"));
    grid.run("update").refused(1, "404");

    grid.scratch("feed.json", format!("\u{feff}{}\r\n", feed()));
    grid.set_env("GRID_UPDATE_FEED", "../feed.json");
    grid.set_env("GRID_UPDATE_CHANNEL", "stable");
    assert_eq!(grid.data("update")["newer"], false);
    assert_eq!(grid.data("update --channel alpha")["newer"], true);
    grid.scratch("feed.json", "<html>");
    grid.run("update").refused(1, "cannot be read");
}

#[test]
fn a_daemon_of_another_version_is_pointed_out_once() {
    let grid = Grid::shop();
    assert_eq!(grid.run("card new One").stderr, "");
    let file = grid.home.join("daemon.json");
    write(&file, read(&file).replace(VERSION, "0.0.1"));
    for verb in ["status", "card show 1", "card ls --json", "start"] {
        let note = format!("note: this grid is {VERSION} and the daemon is 0.0.1; grid restart\n");
        assert_eq!(grid.run(verb).stderr, note, "{verb}");
    }
    grid.ok("restart");
    assert_eq!(grid.run("status").stderr, "");
}

#[test]
fn completions_and_man_pages_cover_nested_verbs_and_their_flags() {
    let grid = Grid::stopped();
    write(grid.root.join("grid.bash"), grid.ok("completions bash"));
    let complete =
        "source grid.bash; COMP_WORDS=(grid card new --bl); COMP_CWORD=3; _grid grid --bl new; echo $COMPREPLY";
    assert_eq!(Run::of(grid.program("bash").args(["-c", complete])).ok(), "--blocked-by");
    for shell in ["zsh", "fish"] {
        assert_has(grid.ok(&format!("completions {shell}")), "blocked-by");
    }
    grid.ok("man pages");
    assert_has(read(grid.root.join("pages/grid.1")), "trust what lands");
    assert_has(read(grid.root.join("pages/grid-card-new.1")), r"blocked\-by");
}

fn assert_tours(grid: &Grid, program: &Path, packaged: bool) {
    let run = |args: &[&str]| Run::of(grid.program(program).args(args)).ok();
    assert_has(run(&["tour"]), "Merge grid/greeter-1");
    assert_has(run(&["version", "--json"]), &format!(r#""packaged":{packaged}"#));
    assert_has(Run::of(grid.program(program.with_file_name("gridd")).arg("--version")).ok(), VERSION);
}

/// One test, because the three builds share a folder.
#[test]
#[ignore = "slow"]
fn each_way_of_installing_gives_a_grid_that_passes_the_tour() {
    let (checkout, target) = (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    for source in [["--path", checkout], ["--git", &format!("file://{checkout}")]] {
        let grid = Grid::stopped();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["install", "--locked"]).args(source).arg("--root").arg(&grid.root).arg("--target-dir").arg(target);
        Run::of(&mut cargo).ok();
        assert_tours(&grid, &grid.root.join("bin/grid"), false);
    }

    let (grid, archive) = (Grid::stopped(), Run::of(&mut Command::new("scripts/release")).ok());
    Run::of(grid.program("tar").args(["-xzf", &archive, "--strip-components", "1"])).ok();
    assert_tours(&grid, &grid.root.join("bin/grid"), true);
    for name in ["man/man1/grid-card-new.1", "bash-completion/completions/grid", "zsh/site-functions/_grid"] {
        assert!(fs::metadata(grid.root.join("share").join(name)).unwrap().len() > 100, "{name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_runs_this_program_with_this_home() {
    let grid = Grid::under("100% mine");
    let unit = read(grid.data("service install")["unit"].as_str().unwrap());
    assert_has(&unit, &format!("ExecStart=\"@{}\" gridd\n", env!("CARGO_BIN_EXE_grid")));
    assert_has(&unit, &format!("Environment=\"GRID_HOME={}\"\n", grid.home.display()).replace('%', "%%"));
    assert!(grid.repo.home.join(".config/systemd/user/gridd.service").exists());
}
