//! An editor, an agent and the daemon, all writing one card.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Write,
    thread,
    time::Duration,
};

use fastrand::Rng;
use grid_core::text::CardFile;

use crate::support::{http::Api, *};

const SAVES: usize = 60;

/// Every third save is from a buffer that it read two commands ago.
const AGENT: &str = r#"
for n in $(seq 60); do
    case $((n % 3)) in
    1) echo "agent $n." >>"$GRID_CARD_PATH"; cp "$GRID_CARD_PATH" "$TMPDIR/buffer" ;;
    2) { grid card show "$GRID_CARD_PATH" >/dev/null; echo "agent $n."; } >>"$GRID_CARD_PATH"
       echo "agent $n." >>"$TMPDIR/buffer" ;;
    0) echo "agent $n." >>"$TMPDIR/buffer"; cat "$TMPDIR/buffer" >"$GRID_CARD_PATH" ;;
    esac
    grid card show "$GRID_CARD_PATH" >/dev/null || exit 1
done"#;

fn body(grid: &Grid) -> String {
    grid.data("card show 1")["body"].as_str().unwrap().into()
}

fn wait_for_turns_end(grid: &Grid) {
    let card = grid.wait(1, |card| card["session"]["status"] == "idle" || !card["hold"].is_null());
    assert_eq!(card["session"]["status"], "idle");
}

/// Saves in place or by a rename, and mostly without looking at what is on disk.
fn edit_by_hand(grid: &Grid, random: &mut Rng) {
    let mut buffer = read(grid.file(1));
    for save_number in 1..=SAVES {
        if random.u8(..3) == 0 {
            buffer = read(grid.file(1));
        }
        let line = format!("editor {save_number}.\n");
        buffer =
            if random.bool() { buffer + &line } else { buffer.replacen("Middle.\n", &format!("{line}Middle.\n"), 1) };
        if random.bool() {
            save(grid.file(1), &buffer)
        } else {
            write(grid.file(1), &buffer)
        }
        thread::sleep(Duration::from_millis(random.u64(..30)));
    }
}

/// Returns each body that the daemon showed on the way.
fn rewrite_through_the_api(grid: &Grid) -> BTreeSet<String> {
    let (api, mut shown) = (Api::of(grid), BTreeSet::new());
    for number in 1..=SAVES {
        eventually("the rewrite is taken", || {
            let base = api.get("card/show?card=1").unwrap()["body"].as_str().unwrap().to_owned();
            let request = json!({ "card": "1", "base": base, "body": format!("{base}owner {number}.\n") });
            let error = api.post("card/rewrite", request).unwrap()["error"].take();
            // For an instant, a file that is being saved in place is empty.
            assert!(
                error.is_null() || error["message"].as_str().unwrap().contains("cannot be read as a card"),
                "{error}"
            );
            shown.insert(base);
            error.is_null()
        });
        thread::sleep(Duration::from_millis(10));
    }
    shown
}

#[test]
fn three_writers_at_once_lose_no_line_and_every_version_can_be_recovered() {
    let grid = Grid::with_agent(AGENT);
    grid.ok("card new Shared --body 'First.\nMiddle.\nLast.' --stage prepare");
    eventually("the agent is writing", || body(&grid).contains("agent 1."));
    let shown = thread::scope(|scope| {
        scope.spawn(|| edit_by_hand(&grid, &mut Rng::with_seed(1)));
        rewrite_through_the_api(&grid)
    });
    wait_for_turns_end(&grid);
    let lines = ["editor", "agent", "owner"].iter().flat_map(|who| (1..=SAVES).map(move |at| format!("{who} {at}.\n")));
    for line in lines.chain(["First.\n", "Middle.\n", "Last.\n"].map(String::from)) {
        eventually(&format!("the file has {line:?}"), || read(grid.file(1)).contains(&line));
    }
    eventually("the file is the card", || read(grid.file(1)).ends_with(&body(&grid)));

    let mut recovered = BTreeSet::new();
    for version in grid.data("card versions 1")["versions"].as_array().unwrap() {
        let text = grid.data(&format!("card versions 1 {}", version["id"]))["text"].take();
        recovered.extend(CardFile::split(text.as_str().unwrap()).map(|file| file.body));
    }
    assert!(shown.is_subset(&recovered));
}

#[test]
fn a_save_to_a_file_that_was_opened_before_grids_write_is_merged() {
    let grid = Grid::shop();
    grid.ok("card new Before --body First.");
    let mut opened = File::options().append(true).open(grid.file(1)).unwrap();
    Api::of(&grid).post("card/edit", json!({ "card": "1", "title": "After" })).unwrap();
    opened.write_all(b"Late.\n").unwrap();
    eventually("the line is merged", || read(grid.file(1)).ends_with("First.\nLate.\n"));
    assert_eq!(grid.card(1)["title"], "After");
}

#[test]
fn a_save_that_grid_reads_half_way_through_loses_nothing() {
    let grid = Grid::shop();
    grid.ok("card new Before --body 'First.\nSecond.'");
    let buffer = read(grid.file(1)) + "Third.\n";
    let (start, rest) = buffer.split_at(buffer.find("Second").unwrap());
    let mut saving = File::create(grid.file(1)).unwrap();
    saving.write_all(start.as_bytes()).unwrap();
    Api::of(&grid).post("card/edit", json!({ "card": "1", "title": "After" })).unwrap();
    saving.write_all(rest.as_bytes()).unwrap();
    eventually("the rest is merged", || read(grid.file(1)).ends_with("First.\nSecond.\nThird.\n"));
    assert_eq!(grid.card(1)["title"], "After");
}

#[test]
fn an_agents_stale_save_keeps_a_hand_edit_and_its_own_deletion_counts() {
    let grid = Grid::with_agent(
        r#"cp "$GRID_CARD_PATH" "$TMPDIR/buffer"; touch "$ROOT/has-read"
        until grep -q 'By hand' "$GRID_CARD_PATH"; do grid card ls; done
        grep -v Struck "$TMPDIR/buffer" >"$GRID_CARD_PATH""#,
    );
    grid.ok("card new Shared --body 'Struck out.\n\nFirst.' --stage prepare");
    eventually("the agent has read its copy", || fs::exists(grid.root.join("has-read")).unwrap());
    save(grid.file(1), read(grid.file(1)) + "By hand.\n");
    wait_for_turns_end(&grid);
    assert_eq!(body(&grid), "\nFirst.\nBy hand.\n");
}
