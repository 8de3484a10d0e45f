//! `grid backup` and `grid restore`.

use std::{
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, Ordering},
};

use crate::support::*;

fn titles(grid: &Grid) -> Vec<String> {
    let cards = grid.data("card ls")["cards"].take();
    cards.as_array().unwrap().iter().map(|card| card["title"].as_str().unwrap().into()).collect()
}

#[test]
fn a_restore_brings_the_board_back_and_keeps_what_it_replaces() {
    let grid = Grid::shop().checked();
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("memory write facts Remembered");
    write(grid.home.join("workspace/mine.txt"), "not Grid's");
    let (history, file) = (grid.history(1), grid.data("backup")["file"].take());
    let file = file.as_str().unwrap();
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);

    grid.ok("card edit 1 --title Changed");
    grid.begin("Later").write("later.txt", "work\n");
    let replaced = grid.data(&format!("restore {file}"))["replaced"].take();
    assert_eq!(grid.data("status")["answering"], true);
    assert_eq!((titles(&grid), grid.history(1)), (vec!["Work".into()], history));
    assert_has(grid.ok("memory ls"), "Remembered");
    assert_has(read(format!("{}/cards/shop/shop-2.md", replaced.as_str().unwrap())), "Later");
    assert_eq!(read(grid.home.join("workspace/mine.txt")), "not Grid's");
    assert_eq!(read(grid.home.join("worktrees/shop-2/later.txt")), "work\n");
    assert_eq!(grid.data("card new Next")["card"]["number"], 3);

    grid.ok("review approve 1");
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn nothing_that_was_under_way_goes_on_by_itself_after_a_restore() {
    let grid = Grid::shop();
    grid.repo.commit(
        "grid.toml",
        format!("checks.test = 'until [ -e {}/go ]; do sleep 0.05; done'\n", grid.root.display()).as_str(),
    );
    let base = grid.repo.git("rev-parse main");
    grid.begin("Landing").write("b.txt", "two\n");
    grid.approve(1);
    grid.begin("Discarded").write("c.txt", "three\n");
    // The card that lands gets a verifier, whose turn is not the one to count.
    grid.set_agent("[ $GRID_ROLE != builder ] || echo >>$ROOT/turns; sleep 60");
    grid.begin("Building");
    eventually("the agent runs", || grid.root.join("turns").exists());
    grid.ok("backup ../folder/");
    grid.ok("review reject 2 --close");

    let file = fs::read_dir(grid.root.join("folder")).unwrap().next().unwrap().unwrap().path();
    grid.ok(&format!("restore {}", file.display()));
    write(grid.root.join("go"), "");
    for (number, words) in [(1, "under way"), (2, "refs/grid/shop-2/"), (3, "under way")] {
        assert_has(grid.wait_held(number), words);
    }
    grid.ok("restart");
    assert_eq!((grid.repo.git("rev-parse main"), read(grid.root.join("turns"))), (base, "\n".into()));

    grid.ok("card move 1 deliver");
    eventually("it lands", || grid.repo.path.join("b.txt").exists());
    grid.ok("card move 3 doing");
    eventually("the agent goes on", || read(grid.root.join("turns")) == "\n\n");
    grid.ok("card move 2 doing");
    eventually("the worktree is made again", || grid.home.join("worktrees/shop-2/a.txt").exists());
}

#[test]
fn a_backup_taken_under_load_is_of_one_moment() {
    let (grid, is_done) = (Grid::shop(), AtomicBool::new(false));
    grid.ok("card new 0");
    let least: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            for step in (1..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                grid.ok(&format!("card new {step}"));
                grid.ok(&format!("card edit 1 --title {step}"));
            }
        });
        let take = |at| (titles(&grid).len(), grid.run(&format!("backup ../{at}.zip")));
        let taken = (0..4).map(take).collect();
        is_done.store(true, Ordering::Relaxed);
        taken
    });
    for (at, (least, run)) in least.into_iter().enumerate() {
        run.ok();
        let other = Grid::stopped();
        let cards = other.data(&format!("restore {}/{at}.zip", grid.root.display()))["cards"].as_u64().unwrap();
        other.ok("start");
        let titles = titles(&other);
        assert!(titles.len() >= least && titles.len() as u64 == cards);
        assert!((1..=2).contains(&(titles.len() - titles[0].parse::<usize>().unwrap())), "{titles:?}");
        assert!(!other.history(1).contains("file "), "no file differs from the database");
    }
}

#[test]
fn a_backup_carries_the_signing_key_and_edits_that_grid_has_not_seen() {
    let grid = Grid::shop();
    grid.ok("card new One");
    grid.ok("card new Two");
    let key = grid.ok("receipt key");
    grid.ok("stop");
    write(grid.file(1), read(grid.file(1)) + "By hand.\n");
    write(grid.file(2), "---\ntitle: [broken\n");
    assert_has(grid.ok("backup .."), "2 cards backed up");

    let other = Grid::stopped();
    let file = fs::read_dir(&grid.root).unwrap().map(|entry| entry.unwrap().path());
    let file = file.filter(|path| path.extension().is_some_and(|extension| extension == "zip")).last().unwrap();
    let restore = format!("restore {}", file.display());
    other.ok(&restore);
    assert_eq!(other.data("status")["running"], false);
    other.ok("start");
    assert_has(other.ok("card show 1"), "By hand.");
    assert_eq!(read(other.file(2)), "---\ntitle: [broken\n");
    assert_eq!(other.ok("receipt key"), key);

    let third = Grid::stopped();
    let own_key = third.ok("receipt key");
    let kept = third.data(&restore)["other_key"].take();
    assert_eq!(third.ok("receipt key"), own_key);
    assert_eq!(read(kept.as_str().unwrap()), read(grid.home.join("receipt-key.pem")));
}

#[test]
fn a_file_that_cannot_be_restored_changes_and_stops_nothing() {
    let mut grid = Grid::shop();
    grid.ok("card new One");
    grid.ok("backup ../good.zip");
    grid.run("backup ../good.zip").refused(2, "exists");
    let (good, pid) = (fs::read(grid.root.join("good.zip")).unwrap(), grid.pid());
    let mut flipped = good.clone();
    flipped[400] ^= 0xff;
    let zip_of = |name: &str, text: &str| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
        zip.finish().unwrap().into_inner()
    };
    for (bytes, status, words) in [
        (good[..good.len() / 2].to_vec(), 4, "cannot be restored"),
        (flipped, 4, "cannot be restored"),
        (zip_of("other.txt", ""), 4, "not a backup"),
        (zip_of("grid-backup.toml", "version = 1"), 4, "cannot be restored"),
        (zip_of("grid-backup.toml", "version = 99"), 1, "format version 99"),
    ] {
        grid.run(&format!("restore {}", grid.scratch("bad.zip", bytes))).refused(status, words);
    }
    assert_eq!((grid.pid(), titles(&grid)), (pid, vec!["One".into()]));
    let left = fs::read_dir(grid.home.join("workspace")).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!left.into_iter().any(|name| name.to_string_lossy().contains("restor")));

    Grid::stopped().run("backup").refused(3, "holds no workspace");
    grid.set_env("GRID_TOKEN", "a session's");
    grid.run("backup").refused(4, "a session may not");
    grid.run("restore ../good.zip").refused(4, "a session may not");
}
