//! What Review shows, attention items, verdicts on files, comments, and approval by rule.

use std::{io::Write, process::Stdio};

use crate::support::*;

fn eyes(grid: &Grid) -> String {
    let text = read(grid.file(1));
    text.rsplit_once("### Needs your eyes\n").unwrap().1.split("\n###").next().unwrap().trim().into()
}

fn verdicts(grid: &Grid) -> Vec<Value> {
    grid.data("card diff 1 --stat")["files"].as_array().unwrap().iter().map(|file| file["verdict"].clone()).collect()
}

#[test]
fn review_shows_the_plan_as_approved_and_every_section() {
    let grid = Grid::shop().checked();
    grid.ok("card new Work --stage prepare --body '## Requires your attention\nAn old worry.'");
    grid.save_plan(1, json!([task("held", &[]), task("reworded", &[]), task("skipped", &[]), task("dropped", &[])]));
    grid.ok("plan approve 1");
    let reworded = json!({ "id": "reworded", "kind": "task", "title": "Other" });
    grid.save_plan(1, json!([task("held", &[]), reworded, task("skipped", &[]), task("new", &[])]));
    for (id, result) in [("held", "passed"), ("reworded", "passed"), ("skipped", "skipped"), ("new", "passed")] {
        grid.ok(&format!("execution start {id} --card 1"));
        grid.ok(&format!("execution report {id} {result} moot --card 1"));
    }
    let worktree = grid.worktree(1);
    worktree.write("b.txt", "two\n");
    let note = NOTE.replacen("none", "- Plain note\n- **important** Hand written. See it.", 1)
        + "## Musings\nHm.\n## Branch\nRebased twice.";
    grid.finish_with(1, &note).ok();
    let shown = grid.ok("review show 1").replace(grid.root.to_str().unwrap(), "");
    insta::assert_snapshot!(shown);
}

#[test]
fn a_plan_in_prose_is_compared_line_by_line() {
    let grid = Grid::shop();
    grid.ok("card new Work --stage prepare --body '## Plan\n1. [ ] One\n2. Two'");
    grid.ok("plan approve 1");
    write(grid.file(1), read(grid.file(1)).replace("[ ]", "[x]").replace("Two", "Three"));
    grid.finish(1);
    assert_has(
        grid.ok("review show 1"),
        "PLAN\n  held     One\n  changed  Two · reworded or dropped\n  changed  Three · added\n",
    );
}

#[test]
fn attention_items_are_ordered_replaced_and_belong_to_one_handover() {
    let grid = Grid::shop().checked();
    grid.begin("Work");
    let add = |line: &str| grid.run(&format!("card attention add {line} 1"));
    assert_eq!(add("minor 'A nit' --detail First.").ok(), "shop-1 · needs your eyes · [minor] A nit");
    assert!(read(grid.file(1)).ends_with("## Review\n\n### Needs your eyes\n\n- [minor] A nit. First.\n"));
    add("critical 'Is data lost?' --detail 'Two\n## Plan\nlines'").ok();
    add("minor 'A nit.' --detail Second.").ok();
    add("minor 'A nit too' --detail Third.").ok();
    let items = "- [critical] Is data lost? Two ## Plan lines\n- [minor] A nit. Second.\n- [minor] A nit too. Third.";
    assert_eq!(eyes(&grid), items);
    add("grave Odd --detail x").refused(2, "critical, important, minor");
    add(&format!("minor {} --detail x", "é".repeat(101))).refused(2, "the cap is 100");
    add("minor 'One. Two' --detail x").refused(2, "one plain sentence");
    add("minor Bare").refused(2, "--detail");

    grid.finish(1);
    assert_eq!(eyes(&grid), items);
    grid.ok("review request-changes 1 --note again");
    assert_eq!(eyes(&grid), "none");
    grid.finish_with(1, &NOTE.replacen("none", "Some prose.\n\n- [minor] By hand. Yes.", 1)).ok();
    add("important Late --detail Added.").ok();
    assert_eq!(eyes(&grid), "Some prose.\n\n- [important] Late. Added.\n- [minor] By hand. Yes.");
}

#[test]
fn a_setting_says_whether_the_record_or_the_text_is_read() {
    let grid = Grid::shop().checked();
    grid.begin("Work");
    grid.finish(1);
    grid.ok("card attention add critical Recorded --detail Here. 1");
    write(grid.file(1), read(grid.file(1)).replace("[critical] Recorded. Here.", "[minor] Written. There."));
    let headlines = || {
        Vec::from_iter(
            grid.data("review show 1")["needs_your_eyes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item["headline"].clone()),
        )
    };
    eventually("both are read", || headlines() == ["Recorded", "Written"]);
    grid.ok("settings set attentionItems text");
    assert_eq!(headlines(), ["Written"]);
}

#[test]
fn grid_raises_lost_tests_edited_checks_and_the_lack_of_any() {
    let grid = Grid::shop();
    grid.repo
        .commit("tests/old.py", "def test_old(): pass\n")
        .commit("lib.rs", "#[test]\nfn a() {}\n#[test]\nfn b() {}\n");
    grid.repo.commit("app.test.js", "it('works', f)\n");
    let worktree = grid.begin("Work");
    worktree.git("rm -q tests/old.py");
    worktree.write("lib.rs", "#[test]\nfn a() {}\n").write("app.test.js", "it.skip('works', f)\n");
    worktree.write(".github/workflows/ci.yml", "on: never\n").write("grid.toml", "checks.test = 'true'\n");
    grid.finish(1);
    assert_eq!(
        eyes(&grid),
        "- [important] This change deletes tests. Grid found that in app.test.js, lib.rs, tests/old.py.\n\
         - [important] This change skips tests. Grid found that in app.test.js.\n\
         - [important] This change edits how the project is checked. Grid found that in .github/workflows/ci.yml, grid.toml.\n\
         - [minor] The project has no check. Nothing is run before this lands; add [checks] to grid.toml."
    );
    grid.ok("review request-changes 1 --note 'Only move it.'");
    worktree.git("reset -q --hard");
    worktree.git("clean -qfd");
    worktree.git("mv tests/old.py tests/new.py");
    grid.repo.commit("grid.toml", "checks.test = 'true'\n");
    grid.finish(1);
    assert_eq!(eyes(&grid), "none");
}

#[test]
fn a_files_approval_lasts_until_it_changes_and_a_second_review_shows_only_what_is_new() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("kept", "same\n").write("mended", "wrong\n").write("unwanted", "x\n");
    grid.run("review file 1 kept approve").refused(4, "only a card in review");
    grid.finish(1);
    assert_eq!(grid.ok("review file 1 ./kept approve"), "shop-1 · kept · approved");
    grid.run("review file 1 mended revise").refused(2, "--note");
    grid.run("review file 1 a.txt approve").refused(3, "does not change a.txt");
    grid.ok("review file 1 mended revise --note 'Make it right.'");
    grid.ok(&format!("review file 1 {} rolled-back", worktree.join("unwanted").display()));
    assert_eq!(worktree.read("unwanted"), "x\n");
    grid.run("review approve 1").refused(5, "have not changed: mended, unwanted");
    grid.ok("review request-changes 1");
    assert!(read(grid.file(1)).ends_with("## Changes requested\n\n- [ ] Revise mended: Make it right.\n- [ ] ROLLED BACK: take back the change to unwanted\n"));

    grid.repo.commit("from-base", "noise\n");
    worktree.git("merge -q main");
    worktree.write("mended", "right\n").git("clean -qf unwanted");
    grid.finish(1);
    assert_eq!(verdicts(&grid), [json!("approve"), Value::Null]);
    assert_eq!(grid.ok("card diff 1 --since-review --stat"), "modified mended · +1 -1\ndeleted  unwanted · +0 -1");
    worktree.write("kept", "different\n");
    assert_eq!(verdicts(&grid), [Value::Null, Value::Null]);
}

#[test]
fn a_revise_note_reaches_the_live_builder() {
    let grid = Grid::with_agent(
        r#"if grep -q 'Revise b.txt: Shout.'; then echo TWO >b.txt; else echo two >b.txt; grid execution finish --note "$NOTE"; fi"#,
    );
    let worktree = grid.begin("Work");
    grid.wait_in(1, "review");
    grid.ok("review file 1 b.txt revise --note Shout.");
    eventually("it is revised", || worktree.read("b.txt") == "TWO\n");
    assert_eq!(grid.data("review show 1")["changed_since"], json!(["b.txt"]));
    grid.run("review approve 1").refused(4, "grid card diff shop-1 --since-review");
    assert_has(grid.ok("card diff 1 --since-review"), "-two\n+TWO");
    grid.ok("review approve 1");
}

#[test]
fn a_comment_follows_its_line_and_goes_with_the_send_back() {
    let grid = Grid::shop();
    let (worktree, lines) = (grid.begin("Work"), "a\nb\nc\nd\ne\nf\ng\nh\n");
    worktree.write("old.txt", lines);
    grid.finish(1);
    grid.run("review request-changes 1").refused(2, "--note");
    grid.run("review comment 1 old.txt:9 Past it").refused(2, "it has 8");
    grid.run("review comment 1 old.txt Nowhere").refused(2, "<path>:<line>");
    grid.ok("review comment 1 old.txt:5 Why e?");
    grid.ok("review comment 1 old.txt:2 Drop b.");
    worktree.write("old.txt", format!("new\nnewer\n{lines}"));
    grid.ok("review request-changes 1 --note 'See below.\n## Review'");
    assert_has(read(grid.file(1)), "> See below.\n> ## Review\n\n- [ ] old.txt:7: Why e?\n- [ ] old.txt:4: Drop b.\n");
    worktree.write("moved.txt", format!("new\nnewer\n{}", lines.replace("b\n", ""))).git("clean -qf old.txt");
    grid.finish(1);
    assert_has(grid.ok("review show 1"), "moved.txt:6 · sent · Why e?\n  moved.txt:4 · its line has changed · Drop b.");
}

#[test]
fn the_stepper_walks_the_files_and_approves_what_it_showed() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("1.txt", "first\n").write("2.txt", "second\n");
    grid.finish(1);
    let step = |keys: &str| {
        let mut child = grid
            .command("review step 1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(keys.as_bytes()).unwrap();
        String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
    };
    assert_has(step("a\nwhat\nr\nc 1 Why?\ns\na\n"), "[2/2] added    2.txt · +1 -0\ndiff --git a/2.txt b/2.txt");
    assert_eq!((verdicts(&grid), &grid.card(1)["stage"]), (vec![json!("approve"), json!("skip")], &json!("review")));
    worktree.write("2.txt", "changed since it was handed in\n");
    let second = step("a\napprove\n");
    assert!(second.contains("1 file to read · 1 already approved") && !second.contains("+first"), "{second}");
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.read("2.txt"), "changed since it was handed in\n");
}

#[test]
fn a_project_can_span_repositories_and_one_approval_covers_them_all() {
    let grid = Grid::with_agent(
        r#"test $GRID_STAGE = doing || exit 0; cat >"$ROOT/prompt"; echo x | tee same.txt >"$PWD.1/same.txt"; grid execution finish --note "$NOTE""#,
    );
    let api = grid.repository("api", "trunk");
    api.commit("a.txt", "one\n");
    grid.run("init ../api --name shop").refused(5, "--join");
    grid.ok("init ../api --name shop --join");
    grid.begin("Both");
    grid.wait(1, |card| card["stage"] == "review" && card["session"]["status"] == "idle");
    assert_has(read(grid.root.join("prompt")), "worktrees/shop-1.1\n</other-repositories>");
    assert_has(grid.ok("card show 1"), "worktrees/shop-1.1\n");
    let repos: Vec<_> =
        grid.data("review show 1")["journal"].as_array().unwrap().iter().map(|group| group["repo"].clone()).collect();
    assert_eq!(repos, [json!(api.path), json!(grid.repo.path)]);
    grid.run("review file 1 same.txt approve").refused(5, "names several files");
    grid.ok("review file 1 api/same.txt approve");
    assert_eq!(
        grid.ok("card diff 1 --stat"),
        "added    shop/same.txt · +1 -0\nadded    api/same.txt · +1 -0 · approved"
    );
    write(grid.home.join("worktrees/shop-1.1/late.txt"), "");
    grid.run("review approve 1").refused(4, "late.txt");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!([grid.repo.read("same.txt"), api.read("same.txt")], ["x\n", "x\n"]);
}

#[test]
fn each_route_goes_where_the_project_says_and_later_agents_get_only_the_card() {
    let grid = Grid::with_agent(
        r#"case $GRID_STAGE in
        doing) echo builder-only >"$TMPDIR/brief"; grid execution brief "$TMPDIR/brief"; touch "${PWD##*-}.new"; grid execution finish --note "$NOTE" ;;
        verify) cat >"$ROOT/prompt"; git ls-tree --name-only main >"$ROOT/base" ;;
        esac"#,
    );
    grid.ok("settings set deliverAfter verify");
    grid.begin("Verify first");
    grid.wait_in(1, "review");
    assert_has(grid.ok("review approve 1"), "moved to verify");
    grid.wait_in(1, "close");
    assert_eq!((read(grid.root.join("base")).as_str(), grid.repo.join("1.new").exists()), ("a.txt\n", true));
    let prompt = read(grid.root.join("prompt"));
    assert!(prompt.contains("### How to test") && !prompt.contains("builder-only"), "{prompt}");

    grid.ok("card new Study --type research --stage doing");
    grid.wait_in(2, "review");
    assert_eq!(grid.ok("review approve 2"), "shop-2 approved · moved to close");
}

#[test]
fn a_project_can_approve_by_rule_only_what_asks_for_no_look() {
    let grid = Grid::shop().checked();
    grid.ok("settings set review.auto easy --project shop");
    grid.ok("settings set review.auto.files 1");
    let cases: [(&str, &[&str], &str); 5] = [
        ("medium", &["a"], NOTE),
        ("easy", &["b", "c"], NOTE),
        ("easy", &["grid.toml"], NOTE),
        ("easy", &["d"], &NOTE.replacen("none", "Is this right?", 1)),
        ("trivial", &["e"], NOTE),
    ];
    for ((rung, files, note), number) in cases.into_iter().zip(1..) {
        grid.ok(&format!("card new Work --difficulty {rung} --stage doing"));
        files.iter().for_each(|file| _ = grid.worktree(number).write(file, ""));
        grid.finish_with(number, note).ok();
    }
    grid.wait_in(5, "verify");
    assert_has(grid.history(5), "automatically, by review.auto");
    assert_eq!(grid.ok("card ls --needs-me").lines().count(), 4);
    Run::of(grid.command("settings set review.auto hard").env("CLAUDECODE", "1")).refused(4, "only the owner");
}

#[test]
fn what_needs_eyes_counts_under_a_sub_heading_and_in_a_repeated_section() {
    let grid = Grid::shop().checked();
    let eyes = ["#### Risks\n- [critical] Drops data.", "- [critical] Drops data.\n### Needs your eyes\nnone"];
    for (number, eyes) in (1..).zip(eyes) {
        grid.begin("Work").write("b.txt", "two\n");
        let rest = "### Assumptions\nnone\n### What changed\nA file.\n### How to test\nRead it.\n";
        grid.finish_with(number, &format!("### Needs your eyes\nnone\n{eyes}\n{rest}")).ok();
        assert_eq!(grid.data(&format!("review show {number}"))["needs_your_eyes"][0]["headline"], "Drops data");
    }
}

#[test]
fn a_file_that_was_sent_back_and_returns_unchanged_holds_the_approval() {
    let grid = Grid::shop().checked();
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("review file 1 b.txt rolled-back");
    grid.ok("review request-changes 1");
    grid.finish(1);
    grid.run("review approve 1").refused(5, "have not changed: b.txt");
    grid.ok("review file 1 b.txt approve");
    grid.ok("review approve 1");
}

#[test]
fn a_copy_that_becomes_a_rename_is_no_longer_approved() {
    let grid = Grid::shop().checked();
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "one\n");
    grid.finish(1);
    grid.ok("review file 1 b.txt approve");
    grid.ok("review request-changes 1 --note More");
    worktree.git("rm -q a.txt");
    grid.finish(1);
    assert_eq!(verdicts(&grid), [Value::Null]);
}

#[test]
fn less_usual_ways_to_skip_a_test_are_raised() {
    let grid = Grid::shop().checked();
    grid.repo.commit("cart_test.py", "def test_sum(): pass\n");
    let worktree = grid.begin("Work");
    worktree.write("a.cs", "[Fact(Skip = \"x\")]\n").write("b.py", "pytestmark = pytest.mark.skip\n");
    worktree.write("c.rs", "#[test] #[ignore]\n").git("mv cart_test.py cart_test.py.disabled");
    grid.finish(1);
    let shown = grid.ok("review show 1");
    assert_has(&shown, "skips tests. Grid found that in a.cs, b.py, c.rs");
    assert_has(&shown, "deletes tests. Grid found that in cart_test.py");
}
