//! A damaged database is named as such, is set aside by one restart, and costs no card.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::PathBuf,
};

use crate::support::*;

const PAGE_BYTES: usize = 4096;

fn database(grid: &Grid) -> PathBuf {
    grid.home.join("workspace/grid.db")
}

/// A stopped Grid whose first card's text and history take up pages of their own, with that card's file.
fn board() -> (Grid, String) {
    let grid = Grid::shop();
    grid.ok(&format!("card new Long --body '{}'", "A quokka.\n".repeat(2000)));
    grid.ok("card new Short");
    grid.ok("card new Removed");
    grid.ok("card rm 3");
    grid.ok("stop");
    let text = read(grid.file(1));
    (grid, text)
}

fn overwrite(grid: &Grid, offset: usize, bytes: &[u8]) {
    File::options().write(true).open(database(grid)).unwrap().write_all_at(bytes, offset as u64).unwrap();
}

fn first_page_of(grid: &Grid, name: &str) -> usize {
    let (database, sql) =
        (rusqlite::Connection::open(database(grid)), "SELECT rootpage FROM sqlite_schema WHERE name = ?");
    (database.unwrap().query_row(sql, [name], |row| row.get::<_, u32>(0)).unwrap() as usize - 1) * PAGE_BYTES
}

#[track_caller]
fn require_rebuilt(grid: &Grid, said: &str, text: &str) {
    let aside = said.split_once("set aside as ").unwrap_or_else(|| panic!("{said}")).1.lines().next().unwrap();
    assert!(fs::metadata(aside).unwrap().len() > 0);
    assert_has(said, "rebuilt from 2 card files; approvals of unlanded work must be given again");
    assert_eq!(read(grid.file(1)), text);
    assert_has(grid.ok("card search quokka"), "shop-1");
    grid.ok("card history 1");
    grid.ok("card move 1 close");
    assert_has(grid.ok("card new Next"), "shop-4");
    assert_eq!(grid.run("restart").stderr, "");
}

#[test]
fn a_database_with_its_header_overwritten_is_set_aside() {
    let (grid, text) = board();
    overwrite(&grid, 0, &[0xa5; 100]);
    assert_has(grid.ok("card ls"), "Long");
    require_rebuilt(&grid, &grid.run("start").stderr, &text);
}

#[test]
fn damage_that_a_start_meets_is_set_aside_by_that_start() {
    for table in ["cards", "effects", "meta"] {
        let (grid, text) = board();
        overwrite(&grid, first_page_of(&grid, table), &[0xa5; PAGE_BYTES]);
        require_rebuilt(&grid, &grid.run("start").stderr, &text);
    }
}

/// What the owner sees on meeting the damage with this command, if the start did not meet it first.
fn follow_the_fix(grid: &Grid, line: &str, text: &str) {
    let mut said = grid.run("start").stderr;
    if said.is_empty() {
        assert_has(grid.run(line).refused(1, "database is damaged"), "fix: grid restart");
        said = grid.run("restart").stderr;
    }
    require_rebuilt(grid, &said, text);
}

#[test]
fn damage_that_shows_only_at_some_query_is_mended_by_one_restart() {
    for (part, line) in [
        ("events", "card history 1"),
        ("events_by_card", "card edit 1 --title Refused"),
        ("search_data", "card search quokka"),
    ] {
        let (grid, text) = board();
        overwrite(&grid, first_page_of(&grid, part), &[0xa5; PAGE_BYTES]);
        follow_the_fix(&grid, line, &text);
    }
}

#[test]
fn damage_inside_a_value_which_sqlite_cannot_see_is_mended_too() {
    for (words, filler, line) in
        [("A quokka.\nA quokka.\n", 0xa5, "card show 1"), (r#""event":"filed""#, 0, "card history 1")]
    {
        let (grid, text) = board();
        let bytes = fs::read(database(&grid)).unwrap();
        let places = bytes.windows(words.len()).enumerate().filter(|(_, found)| *found == words.as_bytes());
        places.for_each(|(offset, _)| overwrite(&grid, offset, &[filler; 8]));
        follow_the_fix(&grid, line, &text);
    }
}

#[test]
fn a_good_copy_put_back_in_place_of_a_damaged_database_is_kept() {
    let (grid, _) = board();
    let (good, history) = (fs::read(database(&grid)).unwrap(), grid.history(1));
    overwrite(&grid, first_page_of(&grid, "events"), &[0xa5; PAGE_BYTES]);
    grid.run("card history 1").refused(1, "database is damaged");
    write(database(&grid), good);
    assert_eq!(grid.run("start").stderr, "");
    assert_eq!(grid.history(1), history);
}
