//! Cards as files that people edit.

use std::fs;

use crate::support::*;

/// As libyaml reads it, which shares no code with Grid's parser.
fn front_matter(text: &str) -> Value {
    serde_norway::from_str(text.split("---\n").nth(1).unwrap()).unwrap()
}

#[test]
fn awkward_titles_read_back_the_same() {
    let grid = Grid::shop();
    let titles = ["Fix: log format", "@ops it's \"down\" #2", "[wip] $1 refund", "null", "1e3", "a\\nb"];
    for title in titles {
        Run::of(grid.command("card new").arg(title)).ok();
    }
    grid.ok("restart");
    for (title, number) in titles.into_iter().zip(1..) {
        assert_eq!(grid.card(number)["title"], title);
        assert_eq!(front_matter(&read(grid.file(number)))["title"], title);
    }
}

#[test]
fn a_move_changes_only_what_it_owns() {
    let grid = Grid::shop();
    grid.ok("card new Work --body Body.");
    grid.ok("stop");
    let added = "# ask accounts\nx-billing:\n  code:   7  # kept\nstage: inbox # mine";
    let edited = read(grid.file(1)).replace("stage: inbox", added) + "\n## Notes\n\nMine.\n";
    write(grid.file(1), &edited);
    grid.ok("start");
    grid.ok("card move 1 prepare");
    assert_eq!(read(grid.file(1)), edited.replace("stage: inbox", "stage: prepare").replace("rev: 1", "rev: 2"));
}

#[test]
fn a_live_edit_is_picked_up_and_its_stage_is_a_request() {
    let grid = Grid::shop();
    grid.ok("card new Work");
    let edited = read(grid.file(1)).replace("Work", "Renamed").replace("stage: inbox", "Stage: Doing") + "Quokka.\n";
    write(grid.file(1), format!("\u{feff}{}", edited.replace('\n', "\r\n")));
    assert_eq!(grid.wait_in(1, "doing")["title"], "Renamed");
    assert_has(grid.ok("card search quokka"), "shop-1");
    assert!(read(grid.file(1)).ends_with("Quokka.\r\n"));
}

#[test]
fn a_file_edit_never_approves_or_changes_a_started_cards_rung() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    write(grid.file(1), read(grid.file(1)).replace("stage: review", "stage: deliver").replace("medium", "trivial"));
    eventually("the move is refused", || grid.history(1).contains("move to deliver refused"));
    assert_has(grid.history(1), "edit put back");
    let saved = front_matter(&read(grid.file(1)));
    assert_eq!((&saved["stage"], &saved["difficulty"]), (&json!("review"), &json!("medium")));
    assert!(!grid.repo.join("b.txt").exists());
}

#[test]
fn a_save_from_an_old_buffer_loses_neither_side() {
    let grid = Grid::shop();
    grid.ok("card new Work --body 'First line.' --stage doing");
    let buffer = read(grid.file(1));
    grid.finish(1);
    write(grid.file(1), buffer.replace("First line.", "Before.\n\nFirst line."));
    eventually("both are kept", || ["Before.", "### How to test"].iter().all(|part| read(grid.file(1)).contains(part)));
    assert_eq!(grid.card(1)["stage"], "review");
}

#[test]
fn a_file_that_does_not_parse_is_named_and_left_alone() {
    let grid = Grid::shop();
    grid.ok("card new Work");
    let (good, broken) = (read(grid.file(1)), read(grid.file(1)).replace("type: feature", "type: epic"));
    write(grid.file(1), &broken);
    grid.run("card move 1 prepare").refused(4, "line 4: `epic` is not a card type");
    assert_has(grid.run("card ls").stderr, "unreadable: ");
    assert_eq!(read(grid.file(1)), broken);
    write(grid.file(1), good);
    grid.ok("card move 1 prepare");
}

#[test]
fn a_deleted_file_comes_back_and_a_new_one_joins_the_board() {
    let grid = Grid::shop();
    grid.ok("card new Work");
    fs::remove_file(grid.file(1)).unwrap();
    write(grid.file(7), "---\ntitle: By hand\nstage: review\n---\n");
    eventually("both are seen", || grid.file(1).exists() && grid.run("card show 7").status == 0);
    eventually("its stage is refused", || grid.history(7).contains("move to review refused"));
    assert_eq!(grid.card(7)["stage"], "inbox");
    assert_has(grid.ok("card new Next"), "shop-8");
}

#[test]
fn without_its_database_the_board_is_rebuilt_and_lands_nothing() {
    let grid = Grid::shop();
    grid.ok("settings set deliverAfter off");
    grid.begin("Approved").write("b.txt", "two\n");
    grid.approve(1);
    grid.begin("Started");
    grid.set_agent("touch \"$ROOT/started\"");
    grid.ok("stop");
    fs::remove_file(grid.home.join("workspace/grid.db")).unwrap();

    assert_has(grid.run("start").stderr, "rebuilt from 2 card files");
    assert_eq!([&grid.card(1)["stage"], &grid.card(2)["stage"]], ["review", "doing"]);
    grid.run("card land 1").refused(4, "not approved");
    assert!(grid.card(2)["session"].is_null() && !grid.root.join("started").exists());
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn state_from_a_newer_grid_is_refused_and_untouched() {
    let grid = Grid::shop();
    grid.ok("stop");
    let database = grid.home.join("workspace/grid.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(&database).unwrap();
    grid.run("start").refused(1, "format version 99");
    assert_eq!(fs::read(&database).unwrap(), before);
}
