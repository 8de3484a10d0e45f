//! What each released format stored still opens. `scripts/make-fixture` wrote the fixtures.

use std::fs;

use rusqlite::Connection;

use crate::support::*;

const MADE_IN: &str = "/tmp/grid-fixture";

fn unpacked(format: u32) -> Grid {
    let grid = Grid::stopped();
    let fixture = fs::File::open(format!("tests/fixtures/format-{format}.zip")).unwrap();
    zip::ZipArchive::new(fixture).unwrap().extract(&grid.root).unwrap();
    grid
}

/// A reply may have gained fields since.
fn assert_covers(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(key, then)| assert_covers(&now[key], then, &format!("{place}.{key}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_covers(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn assert_same_answer(grid: &Grid, verb: &str) {
    let now = grid.ok(&format!("{verb} --json")).replace(grid.root.to_str().unwrap(), MADE_IN);
    let [now, mut then]: [Value; 2] =
        [now, read(grid.root.join("answers").join(verb))].map(|text| serde_json::from_str(&text).unwrap());
    // The bundled gate is the program's own, and was never stored.
    if let Some(bundled) = then.pointer_mut("/data/plugins/0").and_then(Value::as_object_mut) {
        bundled.retain(|key, _| !["digest", "signer"].contains(&key.as_str()));
    }
    assert_covers(&now, &then, verb);
}

fn assert_answers_as_it_did(grid: &Grid) {
    let answers: Vec<_> = fs::read_dir(grid.root.join("answers")).unwrap().map(Result::unwrap).collect();
    assert_eq!(answers.len(), 15);
    answers.iter().for_each(|answer| assert_same_answer(grid, answer.file_name().to_str().unwrap()));
    let rows = grid.ok("card ls");
    assert_has(&rows, "shop-1  close    shop  1 Built 1\n");
    assert_has(&rows, "starts when shop-3 closes");
}

fn format_of(database: &std::path::Path) -> u32 {
    Connection::open(database).unwrap().query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap()
}

#[test]
fn every_stored_format_opens_whole() {
    let fresh = Grid::shop();
    for format in 1..=format_of(&fresh.home.join("workspace/grid.db")) {
        let grid = unpacked(format);
        assert_eq!(grid.data("card ls")["cards"].as_array().unwrap().len(), 4);
        grid.ok("start");
        assert_answers_as_it_did(&grid);
        let browser: Value = serde_json::from_str(&read(grid.root.join("browser.json"))).unwrap();
        let bearer = format!("Bearer {}", browser["token"].as_str().unwrap());
        assert_eq!(http::send(&grid, "GET /api/card/ls", &[("authorization", &bearer)], "").status(), 200);
        assert_eq!(grid.data("card new Next --project shop")["card"]["number"], 6);

        grid.repository("shop", "empty").git("fetch -q ../shop.bundle main:main refs/notes/grid:refs/notes/grid");
        assert_has(grid.ok("receipt verify main --key ../receipt-key.pub"), "shop-1");
    }
}

#[test]
fn a_backup_of_each_format_restores() {
    let grid = unpacked(2);
    fs::remove_dir_all(grid.home.join("workspace")).unwrap();
    grid.ok("restore backup.zip");
    grid.ok("start");
    for verb in
        ["card show 1", "card history 1", "card show 4", "card history 4", "plugin ls", "memory ls --project shop"]
    {
        assert_same_answer(&grid, verb);
    }
    // The fixture has no worktrees.
    for (number, stage) in [(2, "review"), (3, "prepare")] {
        assert_has(grid.wait_held(number), "its worktree has gone");
        assert_eq!(grid.card(number)["stage"], stage);
    }
    assert_eq!(grid.data("execution status --card 3")["plan"]["nodes"][0]["title"], "Do it");
}

#[test]
fn an_upgrade_is_backed_up_first_and_completes_after_being_cut_off() {
    let grid = unpacked(1);
    let [database, copy] = ["grid.db", "grid.db.format-1"].map(|name| grid.home.join("workspace").join(name));
    // The daemon can read, so it gets as far as the migration's first write.
    let blocker = Connection::open(&database).unwrap();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut daemon = grid.program(env!("CARGO_BIN_EXE_gridd")).spawn().unwrap();
    eventually("the database is copied", || copy.exists());
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    drop(blocker);
    assert_eq!(format_of(&database), 1);

    grid.ok("start");
    assert_answers_as_it_did(&grid);
    assert!(format_of(&database) > 1);
    assert_eq!(format_of(&copy), 1);
    let count = "SELECT count(*) FROM cards";
    assert_eq!(Connection::open(&copy).unwrap().query_row(count, [], |row| row.get(0)), Ok(4));
}
