//! An acknowledged write survives, whatever happens next.

mod editor;
mod mixed_load;
mod shipper;

use std::{
    collections::BTreeMap,
    fs,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread,
};

use crate::support::*;

fn titles(grid: &Grid) -> BTreeMap<u64, String> {
    let entry = |card: &Value| (card["number"].as_u64().unwrap(), card["title"].as_str().unwrap().into());
    grid.data("card ls")["cards"].as_array().unwrap().iter().map(entry).collect()
}

fn kill_among_writers(rounds: usize) {
    let (grid, mut acknowledged) = (Grid::shop(), BTreeMap::new());
    for round in 0..rounds {
        let count = AtomicUsize::new(0);
        let file_until_refused = |writer| {
            let file = |attempt| {
                let title = format!("Round {round} writer {writer} card {attempt}");
                let number =
                    grid.run(&format!("card new '{title}' --json")).envelope()["data"]["card"]["number"].as_u64();
                count.fetch_add(1, SeqCst);
                Some((number?, title))
            };
            (0..).map_while(file).collect::<Vec<_>>()
        };
        thread::scope(|scope| {
            let writers: Vec<_> = (0..32).map(|writer| scope.spawn(move || file_until_refused(writer))).collect();
            eventually("cards are being filed", || count.load(SeqCst) > 40);
            grid.kill();
            for (number, title) in writers.into_iter().flat_map(|writer| writer.join().unwrap()) {
                assert_eq!(acknowledged.insert(number, title), None, "number {number} was given twice");
            }
        });
        grid.ok("start");
        let found = titles(&grid);
        for (number, title) in &acknowledged {
            assert_eq!(found.get(number), Some(title));
            assert_has(read(grid.file(*number as u32)), title);
        }
        assert_eq!(fs::read_dir(grid.file(1).parent().unwrap()).unwrap().count(), found.len());
    }
}

#[test]
fn a_kill_among_32_writers_loses_no_card_and_repeats_no_number() {
    kill_among_writers(3);
}

#[test]
#[ignore = "slow"]
fn forty_kills_among_32_writers() {
    kill_among_writers(40);
}

#[test]
fn cards_filed_at_once_with_one_title_are_all_distinct() {
    let grid = Grid::shop();
    thread::scope(|scope| (0..30).for_each(|_| drop(scope.spawn(|| grid.ok("card new Same")))));
    grid.ok("restart");
    assert!(titles(&grid).into_keys().eq(1..=30));
    assert!((1..=30).all(|number| grid.file(number).exists()));
}

#[test]
fn a_database_cut_in_half_is_set_aside() {
    let grid = Grid::shop();
    (0..20).for_each(|_| drop(grid.ok("card new Kept")));
    grid.ok("stop");
    let database = fs::File::options().write(true).open(grid.home.join("workspace/grid.db")).unwrap();
    database.set_len(database.metadata().unwrap().len() / 2).unwrap();
    let said = grid.run("start").stderr;
    assert_has(&said, "set aside as ");
    assert_has(&said, "approvals of unlanded work must be given again");
    assert_eq!(titles(&grid).len(), 20);
}

#[test]
fn a_landing_cut_off_in_its_check_is_resumed_and_lands_once() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "checks.test = 'test -f ~/check || { echo $$ >~/check; sleep 600; }'\n");
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    let check = pid_in(grid.root.join("user/check"));
    grid.run("card move 1 doing").refused(4, "has a landing in flight");
    grid.kill();
    grid.ok("start");
    assert!(!is_alive(check));
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.git("log --merges --format=%s"), "Merge grid/shop-1: Work");
}
