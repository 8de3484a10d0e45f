//! Cards together: blockers, masterplans, the matrix and the cap on sessions.

use crate::support::*;

#[test]
fn twenty_cards_with_blockers_run_unattended_within_the_caps() {
    let grid = Grid::shop();
    let heavy = json!({ "id": "c", "kind": "check", "title": "C", "weight": "heavy", "command": "mkdir ~/heavy && sleep 0.05 && rmdir ~/heavy" });
    grid.scratch("plan.json", json!({ "nodes": [heavy] }).to_string());
    grid.set_agent(
        r#"mkdir -p "$ROOT/live"; touch "$ROOT/live/$$"; trap 'rm "$ROOT/live/$$"' EXIT
        ls "$ROOT/live" | wc -l >>"$ROOT/counts"; sleep 0.1
        case $GRID_STAGE in
        prepare) grid plan save "$ROOT/plan.json" ;;
        doing) ls >"$ROOT/saw-${PWD##*-}"; touch "${PWD##*-}.new"; grid execution finish --note "$NOTE" || true ;;
        esac"#,
    );
    grid.ok("settings set sessions.max 3");
    grid.ok("settings set plan.auto medium");
    for number in 1..=20 {
        let blockers = if number > 6 { format!("--blocked-by {},{}", number - 6, number - 5) } else { String::new() };
        grid.ok(&format!("card new 'Card {number}' --stage prepare {blockers}"));
    }
    // The owner does nothing but approve finished work, which is what lets its dependents start.
    let mut reviewed = 0;
    eventually("every card has reached Review", || {
        for item in grid.data("queue ls")["items"].as_array().unwrap() {
            assert_eq!(item["kind"], "review", "{item}");
            grid.ok(&format!("queue answer {} approve", item["id"]));
            reviewed += 1;
        }
        reviewed == 20
    });
    (1..=20).for_each(|number| drop(grid.wait_in(number, "close")));
    assert_eq!(read(grid.root.join("counts")).lines().map(|count| count.trim().parse::<u32>().unwrap()).max(), Some(3));
    assert_has(read(grid.root.join("saw-20")), "14.new\n15.new\n");
    assert!((1..=20).all(|number| !grid.history(number).contains("check c failed")));
    assert_has(grid.history(20), "plan approved automatically");
}

#[test]
fn sessions_past_the_cap_wait_in_order_even_over_a_restart() {
    let grid =
        Grid::with_agent(r#"until test -f "$ROOT/go"; do sleep 0.05; done; printf '%s ' "${PWD##*-}" >>"$ROOT/order""#);
    grid.ok("settings set sessions.max 1");
    (1..=5).for_each(|_| drop(grid.ok("card new Work")));
    for number in [3, 5, 1, 4, 2] {
        grid.ok(&format!("card move {number} prepare"));
        grid.worktree(number);
    }
    assert_eq!(grid.ok("card ls").matches("planner queued").count(), 4);
    grid.ok("restart");
    write(grid.root.join("go"), "");
    grid.wait_asked(2);
    assert_eq!(read(grid.root.join("order")), "3 5 1 4 2 ");
    grid.run("settings set sessions.max 2 --project shop").refused(2, "whole workspace");
    grid.run("settings set sessions.max 0").refused(2, "from 1");
}

#[test]
fn the_matrix_gives_each_rung_and_stage_its_model() {
    let grid = Grid::with_agent(r#"echo "$GRID_STAGE $GRID_MODEL $GRID_EFFORT" >>"$ROOT/models""#);
    grid.ok("settings set matrix.hard.doing 'haiku LOW'");
    grid.ok("settings set matrix.hard.prepare 'planner-model max'");
    assert_eq!(grid.ok("settings get matrix.hard.review"), "planner-model max");
    grid.run("settings set matrix.hard.doing 'opus huge'").refused(2, "low, medium, high");
    grid.run("card new Work --model opus").refused(2, "--model");
    grid.ok("card new Work --difficulty hard --stage prepare");
    grid.wait_asked(1);
    grid.ok("queue answer 1 approve");
    grid.wait_held(1);
    assert_eq!(read(grid.root.join("models")), "prepare planner-model max\ndoing haiku low\n");
}

#[test]
fn a_masterplans_agent_builds_its_subcards_on_its_own_branch() {
    let grid = Grid::with_agent(
        r#"case $GRID_STAGE in
        prepare) grid card new First --parent 1; grid card new Second --parent 1 --blocked-by 2 ;;
        doing) exec >"$ROOT/said" 2>&1; grep -A1 '<subcards>'
            grid execution finish --note "$NOTE"; grid card move 3 doing; grid card move 2 close
            for n in 2 3; do grid card move $n doing; touch $n.new; grid execution finish --card $n --note "$NOTE"; done
            grid execution finish --note "$NOTE" ;;
        esac"#,
    );
    grid.ok("card new Big --type masterplan --stage prepare");
    grid.wait_asked(1);
    assert_has(grid.ok("card ls"), "3 Second  blocked by shop-2");
    let cursor = grid.run("wait --subcards --card 1 --timeout 0 --json").envelope()["data"]["cursor"].take();
    grid.ok("plan approve 1");
    assert_has(grid.ok(&format!("wait --subcards --card 1 --since {cursor}")), "shop-2 ");
    grid.wait_in(1, "review");
    let said = read(grid.root.join("said"));
    for part in [
        "shop-2 inbox, shop-3 inbox",
        "subcards are not built: shop-2, shop-3",
        "shop-3 is blocked by shop-2",
        "cannot do that to a subcard",
    ] {
        assert_has(&said, part);
    }
    let subcard = grid.card(3);
    assert_eq!(
        (&subcard["stage"], &subcard["session"], &subcard["worktree"]),
        (&json!("review"), &Value::Null, &Value::Null)
    );
    assert_eq!(grid.data("queue ls")["items"].as_array().unwrap().len(), 1);
    grid.ok("review approve 1");
    (1..=3).for_each(|number| drop(grid.wait_in(number, "close")));
    assert_eq!(grid.repo.git("ls-files '*.new'"), "2.new\n3.new");
}

#[test]
fn cycles_are_refused_through_blockers_and_masterplans() {
    let grid = Grid::shop();
    for line in [
        "One",
        "Two --blocked-by 1",
        "Three --blocked-by 2",
        "Part --parent 1",
        "Other --parent 3",
        "Next --parent 1 --blocked-by 4",
    ] {
        grid.ok(&format!("card new {line}"));
    }
    for line in [
        "card edit 1 --blocked-by 1",
        "card edit 1 --blocked-by 3",
        "card edit 1 --blocked-by 4",
        "card edit 4 --blocked-by 1",
        "card edit 4 --blocked-by 2",
        "card edit 4 --blocked-by 6",
        "card edit 2 --blocked-by 5",
        "card new Late --parent 1 --blocked-by 3",
    ] {
        grid.run(line).refused(4, "cycle");
    }
    grid.ok("card edit 5 --blocked-by 4");
    grid.run("card new Deep --parent 4").refused(4, "is a subcard itself");
    grid.run("card new Lost --blocked-by 99").refused(3, "99");
}

#[test]
fn a_card_filed_into_a_stage_waits_for_its_blocker_first() {
    let grid = Grid::shop();
    grid.ok("card new First");
    assert_eq!(
        grid.ok("card new Second --stage doing --blocked-by 1"),
        "shop-2 filed in inbox · 2 Second\nwaiting: starts when shop-1 closes"
    );
    grid.ok("card move 1 close");
    grid.wait_in(2, "doing");
}

#[test]
fn cards_are_edited_listed_and_removed() {
    let grid = Grid::shop();
    for line in
        ["card new One", "card new Two --blocked-by 1", "card new Three --stage doing", "card new Four --stage close"]
    {
        grid.ok(line);
    }
    assert_eq!(grid.ok("card edit 1 --title Uno --type bug --difficulty easy"), "shop-1 edited · 1 Uno · bug · easy");
    assert_has(read(grid.file(1)), "title: \"Uno\"\nstage: inbox\ntype: bug\ndifficulty: easy\n");
    grid.run("card edit 1").refused(2, "--title");
    Run::of(grid.command("card edit 3 --difficulty trivial").env("CLAUDECODE", "1")).refused(4, "only the owner");
    assert_eq!(grid.ok("card ls --open").lines().count(), 3);
    assert_eq!(grid.ok("card ls --needs-me"), "");
    grid.finish(3);
    assert_eq!(grid.ok("card ls --needs-me"), "shop-3  review  shop  3 Three");

    grid.run("card rm 3").refused(5, "grid review reject shop-3 --close");
    grid.run("card rm 1").refused(5, "it blocks shop-2");
    grid.ok("card edit 2 --blocked-by none");
    assert_has(read(grid.data("card rm 1")["kept"].as_str().unwrap()), "Uno");
    grid.ok("card rm 4");
    grid.ok("restart");
    grid.run("card show 1").refused(3, "no card");
    assert_has(grid.ok("card new Five"), "shop-5");
}

#[test]
fn open_hands_the_worktree_to_the_editor() {
    let grid = Grid::under("a $b; c").with_shop("main");
    grid.ok("card new Idle");
    let worktree = grid.begin("Work");
    let open = |number| Run::of(grid.command(&format!("card open {number}")).env("EDITOR", "printf '<%s>' -w"));
    assert_eq!(open(2).ok(), format!("<-w><{}>", worktree.path.display()));
    open(1).refused(4, "has no worktree");
    grid.run("card open 2").refused(1, "VISUAL or EDITOR");
}

#[test]
fn a_subcard_waits_for_an_outside_blocker_and_lands_only_with_its_masterplan() {
    let grid = Grid::with_agent(
        r#"grid execution status --card 3; grid card move 3 doing && grid execution finish --card 3 --note "$NOTE"; true"#,
    );
    for line in ["Big --type masterplan", "Outside", "Part --parent 1 --blocked-by 2", "After --blocked-by 3"] {
        grid.ok(&format!("card new {line}"));
    }
    grid.ok("card move 1 doing");
    grid.wait_held(1);
    grid.ok("card move 2 close");
    grid.wait_in(3, "review");
    grid.run("review approve 3").refused(4, "grid review approve shop-1");
    grid.ok("card move 3 close");
    assert_has(grid.wait_held(4), "shop-3 closed without landing its work");
}

#[test]
fn a_file_that_blocks_itself_loses_that_blocker() {
    let grid = Grid::shop();
    write(grid.file(7), "---\ntitle: Loop\nstage: inbox\nblocked_by: [shop-7]\n---\n");
    eventually("it is filed", || grid.run("card show 7").status == 0);
    assert_eq!(grid.card(7)["blocked_by"], json!([]));
}
