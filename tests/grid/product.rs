//! First contact, and what the project promises about its own shape.

use std::process::Command;

use crate::support::*;

#[test]
fn the_tour_crosses_all_seven_stages_and_leaves_nothing() {
    let grid = Grid::stopped();
    let temp = grid.root.join("tmp");
    std::fs::create_dir(&temp).unwrap();
    let tour = Run::of(grid.command("tour").env("TMPDIR", &temp)).ok();
    for part in ["not a model", "the sdlc gate refused", "check test passed", "Merge grid/greeter-1", "grid init"] {
        assert_has(&tour, part);
    }
    assert_eq!(std::fs::read_dir(&temp).unwrap().count(), 0);
    assert!(!grid.home.join("workspace").exists());
}

#[test]
fn help_lists_every_verb() {
    let grid = Grid::stopped();
    assert!(grid.ok("help").starts_with(&grid.ok("--help")));
    insta::assert_snapshot!(grid.ok("help"));
    assert_eq!(grid.data("version"), json!({ "version": env!("CARGO_PKG_VERSION"), "packaged": false }));
}

#[test]
fn the_core_has_no_io_clock_async_or_randomness() {
    let mut cargo = Command::new(env!("CARGO"));
    let tree =
        Run::of(cargo.args(["tree", "--offline", "-p", "grid-core", "-e", "normal,no-proc-macro", "--prefix", "none"]))
            .ok();
    for name in tree.lines().filter_map(|line| line.split(' ').next()) {
        let barred = ["tokio", "futures", "async", "mio", "libc", "rustix", "rusqlite", "getrandom", "rand", "jiff"];
        assert!(!barred.iter().any(|barred| name.starts_with(barred)), "grid-core depends on {name}");
    }
    let mut grep = Command::new("grep");
    let barred = r"\b(fs|env|net|process|thread|io)::|SystemTime|Instant|async fn|\.(exists|is_dir|canonicalize)\(";
    let found = Run::of(grep.args(["-rnE", barred, "crates/grid-core/src"]));
    assert_eq!((found.status, found.stdout.as_str()), (1, ""));
}

#[test]
fn verbs_share_their_words_and_flags() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "apps.web.command = 'exec sleep 600'\n");
    grid.begin("Work");
    assert_eq!(grid.ok("card list"), grid.ok("card ls"));
    for line in ["verify ls", "app ls", "card attention add minor Look --detail Here"] {
        grid.run(line).refused(2, "pass --card <ref>");
        grid.ok(&format!("{line} --card 1"));
    }
    grid.ok("card use 1");
    assert_has(grid.ok("app start web"), "http://127.0.0.1");
}
