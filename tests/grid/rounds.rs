//! Independent rounds: findings, verdicts, proofs, and FIX, LATER and DROP.

use crate::support::*;

/// A hard card in Review, with a round that anybody may record in.
fn by_hand() -> (Grid, Repo) {
    let grid = Grid::shop().checked();
    grid.ok("card new Work --difficulty hard --stage doing");
    let worktree = grid.worktree(1);
    worktree.write("b.txt", "two\n");
    grid.finish(1);
    (grid, worktree)
}

/// A hard card that has been reviewed by this script.
fn reviewed_by(script: &str, settings: &[&str]) -> Grid {
    let grid = Grid::with_agent(&format!(
        r#"case $GRID_ROLE in
        builder) echo two >b.txt; printf '\n### Adversarial review\n\nVerdict: clean\n' >>"$GRID_CARD_PATH"; grid execution finish --note "$NOTE" ;;
        reviewer) exec >"$ROOT/said" 2>&1; echo "$GRID_TOKEN" >"$ROOT/token"; {script} ;;
        esac"#
    ));
    settings.iter().for_each(|setting| drop(grid.ok(&format!("settings set {setting}"))));
    grid.ok("card new Work --difficulty very-hard --stage doing");
    grid.wait_asked(1);
    grid
}

fn round(grid: &Grid) -> Value {
    grid.data("review show 1")["rounds"].as_array().unwrap().last().unwrap().clone()
}

#[test]
fn findings_and_verdicts_are_written_on_the_card() {
    let (grid, _) = by_hand();
    assert_eq!(grid.ok("review verdict clean 1"), "shop-1 · round 1 · verdict clean · 0 findings");
    assert_eq!(
        grid.ok("review finding minor 'A nit' --evidence Old. 1"),
        "shop-1 · round 1 · finding 1 · minor · DROP"
    );
    grid.ok("review finding critical 'The headline' --evidence 'The evidence.' --file path --line 7 1");
    grid.ok("review finding minor 'A nit' --evidence New. --file b.txt 1");
    assert!(read(grid.file(1)).ends_with(
        "### Adversarial review\n\nVerdict: findings\n\n- [critical] The headline (path:7). The evidence.\n- [minor] A nit (b.txt). New.\n"
    ));
    grid.run("review verdict clean 1").refused(4, "2 findings");
    grid.run("review finding fatal Odd --evidence x 1").refused(2, "severity");
    grid.run("review finding minor 'One. Two.' --evidence x 1").refused(2, "one plain sentence");
    grid.run("review finding minor Odd --evidence x --line 3 1").refused(2, "--file");

    grid.begin("Medium");
    grid.run("review verdict clean 2").refused(4, "not in review");
    grid.finish(2);
    grid.run("review finding minor Odd --evidence x 2").refused(4, "no independent round");
    grid.ok("settings set review.adversarial easy,medium");
    grid.ok("card move 2 doing");
    grid.finish(2);
    grid.ok("review verdict clean 2");
}

#[test]
fn fix_holds_the_approval_later_files_a_card_and_drop_files_nothing() {
    let (grid, _) = by_hand();
    for finding in ["critical Breaks", "important Slow", "minor Ugly"] {
        grid.ok(&format!("review finding {finding} --evidence Seen. 1"));
    }
    assert_has(
        grid.ok("review show 1"),
        "1  FIX   [critical] Breaks. Seen.\n  2  DROP  [important] Slow. Seen.\n  3  DROP  [minor]",
    );
    grid.run("review approve 1").refused(4, "findings on FIX: 1 (Breaks)");
    grid.run("card move 1 deliver").refused(4, "findings on FIX");
    grid.run("queue answer 1.review approve").refused(2, "send-back");
    Run::of(grid.command("review decide 1 1 drop").env("CLAUDECODE", "1")).refused(4, "only the owner");
    grid.run("review decide 1 9 drop").refused(3, "no finding 9");
    grid.ok("review decide 1 1 DROP");
    grid.ok("review decide 1 2 later");
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    let follow_up = grid.data("card show 2");
    assert_eq!(
        (&follow_up["card"]["stage"], &follow_up["body"]),
        (&json!("inbox"), &json!("Findings put off in the review of shop-1, Work:\n\n- [ ] [important] Slow. Seen.\n"))
    );
    assert_eq!(grid.ok("card ls").lines().count(), 2);
    grid.ok("card move 1 review");
    grid.run("review finding minor Late --evidence x 1").refused(4, "no independent round");
}

#[test]
fn only_a_command_that_ran_and_failed_reproduces_a_finding() {
    let (grid, worktree) = by_hand();
    let prove = |proof: &str| grid.ok(&format!("review finding critical Same --evidence x --proof '{proof}' 1"));
    grid.repo.write("grid.toml", "worktree.setup = 'touch built'\n");
    assert_has(
        prove("test -f built && rm b.txt && echo gone; exit 3"),
        "· reproduced\nproof: exited with status 3\n  gone",
    );
    assert_eq!(worktree.read("b.txt"), "two\n");
    assert_has(prove("test -f b.txt"), "not reproduced");
    for missing in
        ["no-such-program", "sh no-such-script.sh", "./b.txt", "sudo false", "no-such-program | grep x", "if true"]
    {
        assert_has(prove(missing), "proof did not run");
    }
    grid.repo.write("grid.toml", "worktree.setup = 'false'\n");
    assert_has(prove("false"), "proof did not run\nproof: it did not run: the worktree's set-up failed");
    assert_eq!(grid.repo.git("worktree list").lines().count(), 2);
}

#[test]
fn after_a_fix_the_proof_must_pass_before_review() {
    let (grid, worktree) = by_hand();
    grid.ok("review finding critical 'It says two' --evidence Read. --proof 'grep three b.txt' 1");
    grid.ok("review finding critical Unproved --evidence Guessed. --proof true 1");
    grid.ok("review request-changes 1");
    assert_has(
        read(grid.file(1)),
        "- [ ] [critical] It says two. Read. This must pass: `grep three b.txt`\n- [ ] [critical] Unproved. Guessed.\n",
    );
    grid.finish_with(1, NOTE)
        .refused(4, "the proofs gate refused doing → review: a proof does not pass yet\n  It says two");
    grid.run("card move 1 review").refused(4, "the proofs gate refused");
    worktree.write("b.txt", "three\n");
    grid.finish(1);
    assert_eq!((&round(&grid)["number"], &round(&grid)["findings"]), (&json!(2), &json!([])));
    assert!(!read(grid.file(1)).contains("Adversarial review"));
}

#[test]
fn a_hand_written_section_reads_the_same_as_a_recorded_one() {
    let recorded =
        reviewed_by("grid review finding critical 'It breaks' --evidence 'Run it.' --file b.txt --line 1", &[]);
    let written = reviewed_by(
        r#"printf '\n## Adversarial Review\n**Verdict:** findings\n* [Critical] It breaks (b.txt:1).\n  Run it.\n' >>"$GRID_CARD_PATH""#,
        &[],
    );
    let [recorded, written] = [recorded, written].map(|grid| {
        let mut round = round(&grid);
        round["findings"][0]["is_recorded"].take();
        round["snapshots"].take();
        round
    });
    assert_eq!(
        (&recorded["verdict"], &recorded["is_settled"], &recorded["findings"][0]["decision"]),
        (&json!("findings"), &json!(true), &json!("fix"))
    );
    assert_eq!(recorded, written);
    assert_eq!(
        round(&reviewed_by(r#"printf '\n### Adversarial review\nVerdict: clean\n' >>"$GRID_CARD_PATH""#, &[]))["verdict"],
        "clean"
    );
}

#[test]
fn a_setting_says_whether_a_recorded_finding_outlives_its_bullet() {
    let script = r#"grid review finding critical Recorded --evidence x; perl -pi -e 's/critical. Recorded/minor] Written/' "$GRID_CARD_PATH""#;
    for (rule, expected) in [("command", &["Recorded", "Written"][..]), ("text", &["Written"])] {
        let findings = round(&reviewed_by(script, &[&format!("reviewCommands {rule}")]))["findings"].take();
        assert_eq!(
            Vec::from_iter(findings.as_array().unwrap().iter().map(|finding| finding["headline"].clone())),
            expected
        );
    }
}

#[test]
fn nobody_but_the_reviewer_writes_its_verdict_and_it_changes_nothing_else() {
    let grid = reviewed_by(
        r#"echo tampered >b.txt; git commit -qam Tampered
        for line in 'review approve 1' 'card move 1 deliver' 'card move 1 doing' 'review decide 1 1 drop'; do grid $line >/dev/null 2>&1; printf '%s ' $?; done"#,
        &[],
    );
    assert_eq!(read(grid.root.join("said")), "4 4 4 4 ");
    assert_has(grid.wait_held(1), "without a verdict");
    write(grid.file(1), read(grid.file(1)) + "\n### Adversarial review\n\nVerdict: clean\n");
    eventually("the edit is taken in", || grid.history(1).contains("file edit"));
    assert_eq!((&round(&grid)["verdict"], &grid.data("review show 1")["changed_since"]), (&Value::Null, &json!([])));

    let token = read(grid.root.join("token"));
    let late = || Run::of(grid.command("review finding minor Late --evidence x 1").env("GRID_TOKEN", token.trim()));
    late().ok();
    assert_eq!(round(&grid)["verdict"], "findings");
    grid.ok("review approve 1");
    assert_ne!(late().status, 0);
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
}

#[test]
fn approval_waits_for_a_reviewer_at_work_even_over_a_restart() {
    let grid = Grid::with_agent(
        r#"test $GRID_ROLE = builder && exec grid execution finish --note "$NOTE"; echo $$ >"$ROOT/pid"; sleep 600"#,
    );
    grid.ok("card new Work --difficulty hard --stage doing");
    pid_in(grid.root.join("pid"));
    grid.ok("restart");
    assert_eq!(grid.ok("queue ls"), "nothing waits on you");
    grid.run("review approve 1").refused(4, "grid card interrupt shop-1");
    grid.ok("card interrupt 1");
    grid.ok("review approve 1");
}

#[test]
fn a_round_says_when_the_work_has_changed_since_and_another_can_be_had() {
    let (grid, worktree) = by_hand();
    grid.ok("review verdict clean 1");
    worktree.write("b.txt", "unread\n");
    grid.run("review approve 1").refused(4, "changed after it was handed in");
    assert_has(grid.ok("review show 1"), "round 1 · clean · of earlier work");
    grid.ok("card move 1 review");
    assert_has(grid.ok("review show 1"), "round 2 · no verdict yet\n");
}

#[test]
fn an_undo_to_work_that_no_reviewer_read_says_so() {
    let (grid, worktree) = by_hand();
    grid.ok("review reject 1 --keep");
    grid.ok("card move 1 doing");
    worktree.write("b.txt", "three\n");
    grid.finish(1);
    grid.ok("review verdict clean 1");
    grid.ok("card undo 1 --to 1");
    assert_has(grid.wait_held(1), "no reviewer has read this work");
    assert_has(grid.ok("review show 1"), "of earlier work");
}

#[test]
fn nothing_that_a_reviewer_writes_by_hand_is_out_of_sight() {
    let section =
        r"\n### Adversarial review\n\nIt smells.\n\n- [high] Odd tag\n\n#### Findings\n\n- [critical] Nested. Seen.\n";
    let grid = reviewed_by(&format!(r#"printf '{section}' >>"$GRID_CARD_PATH""#), &[]);
    let shown = grid.ok("review show 1");
    ["FIX   [critical] Nested", "It smells.", "[high] Odd tag"].iter().for_each(|said| assert_has(&shown, said));
}

#[test]
fn a_proof_that_a_send_back_cuts_off_is_still_owed() {
    let (grid, _) = by_hand();
    let proof = "test -f ~/began || { touch ~/began; sleep 600; }; test -f mended";
    let mut finding = grid.command(&format!("review finding critical Breaks --evidence x --proof '{proof}' 1"));
    let mut finding = finding.stdout(std::process::Stdio::null()).spawn().unwrap();
    eventually("the proof runs", || grid.root.join("user/began").exists());
    grid.ok("review request-changes 1");
    finding.wait().unwrap();
    grid.finish_with(1, NOTE).refused(4, "a proof does not pass yet");
}

#[test]
fn the_users_own_sections_are_not_taken_for_the_rounds() {
    let grid = Grid::shop().checked();
    let own = "## Changes requested\n\nBy the client.\n\n## Adversarial review\n\nWanted.\n";
    grid.ok(&format!("card new Work --difficulty hard --stage doing --body '{own}'"));
    grid.worktree(1).write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("review finding critical 'It needs e.g. Redis' --evidence Seen. 1");
    grid.ok("review request-changes 1");
    assert_has(read(grid.file(1)), own);
}
