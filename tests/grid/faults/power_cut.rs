//! A power cut keeps the database's commits, and can leave anything of a card file that was not yet synced.

use std::{fs, ops::Range};

use crate::support::*;

/// What one card's file has held.
struct Texts {
    first: String,
    previous: String,
    last: String,
}

type Remnant = fn(&Texts) -> Option<Vec<u8>>;

const REMNANTS: [Remnant; 9] = [
    |_| None,
    |_| Some(Vec::new()),
    |texts| Some(vec![0; texts.last.len()]),
    |texts| Some(zeroed(&texts.last, 4096..texts.last.len())),
    |texts| Some(zeroed(&texts.last, 512..8192)),
    |texts| Some(texts.last.as_bytes()[..4096].into()),
    |texts| Some(texts.last.as_bytes()[..8192].into()),
    |texts| Some(texts.previous.clone().into()),
    |texts| Some(texts.first.clone().into()),
];

fn zeroed(text: &str, part: Range<usize>) -> Vec<u8> {
    let mut bytes = Vec::from(text);
    bytes[part].fill(0);
    bytes
}

/// Kills the daemon as if it had synced no card file yet, whether or not it has.
fn cut_power(grid: &Grid) {
    grid.kill();
    let database = rusqlite::Connection::open(grid.home.join("workspace/grid.db")).unwrap();
    database.execute("UPDATE cards SET stamp = NULL", []).unwrap();
}

fn without_rev(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.starts_with("rev: ")).collect()
}

#[test]
fn whatever_is_left_of_an_unsynced_file_it_is_written_again() {
    let (grid, body) = (Grid::shop(), "Ünïcödé, so that a cut can fall inside a character.\n".repeat(200));
    let write_card = |number| {
        grid.ok(&format!("card new Before --body '{body}'"));
        let first = read(grid.file(number));
        save(grid.file(number), format!("{first}By hand.\n"));
        grid.ok(&format!("card edit {number} --title After"));
        let previous = read(grid.file(number));
        grid.ok(&format!("card move {number} close"));
        (number, Texts { first, previous, last: read(grid.file(number)) })
    };
    let written: Vec<_> = (1..=REMNANTS.len() as u32).map(write_card).collect();
    cut_power(&grid);
    for ((number, texts), remnant) in written.iter().zip(REMNANTS) {
        fs::remove_file(grid.file(*number)).unwrap();
        remnant(texts).into_iter().for_each(|left| write(grid.file(*number), left));
    }
    write(grid.file(1).with_file_name(".grid-write-cut-off"), "half of a");

    assert_eq!(grid.run("start").stderr, "");
    for (number, Texts { last, .. }) in &written {
        assert!(without_rev(&read(grid.file(*number))) == without_rev(last), "card {number} differs");
        let page = grid.data(&format!("card show {number}"));
        assert_eq!([&page["card"]["title"], &page["card"]["stage"]], ["After", "close"]);
        assert_eq!(page["body"], format!("{body}By hand.\n"));
    }
    assert_eq!(fs::read_dir(grid.file(1).parent().unwrap()).unwrap().count(), written.len());
}

#[test]
fn a_projects_folder_that_never_reached_the_disk_is_written_again() {
    let grid = Grid::shop();
    grid.ok("card new Work --body Kept.");
    let written = read(grid.file(1));
    cut_power(&grid);
    fs::remove_dir_all(grid.home.join("workspace/cards")).unwrap();
    grid.ok("start");
    assert_eq!(read(grid.file(1)), written);
}

#[test]
fn an_edit_made_after_the_cut_is_merged_with_what_the_file_had_lost() {
    let grid = Grid::shop();
    grid.ok("card new Before --body 'Kept.\nStruck out.'");
    let previous = read(grid.file(1));
    grid.ok("card edit 1 --title After");
    cut_power(&grid);
    write(grid.file(1), previous.replace("Struck out.\n", ""));
    grid.ok("start");
    let page = grid.data("card show 1");
    assert_eq!([&page["card"]["title"], &page["body"]], ["After", "Kept.\n"]);
}
