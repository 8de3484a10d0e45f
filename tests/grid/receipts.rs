//! A receipt vouches for one commit, and only under its signer's key.

use crate::support::*;

fn landed() -> Grid {
    let grid = Grid::shop().checked();
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid.ok("stop");
    grid
}

#[test]
fn a_receipt_verifies_offline_and_names_what_was_checked() {
    let grid = landed();
    assert_has(grid.ok("receipt verify main"), "verified · shop-1 · approved by owner · 1 check · 0 overrides");
    let statement = grid.data("receipt verify main")["receipts"][0]["statement"].take();
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(statement["subject"][0]["digest"]["gitCommit"], grid.repo.tip());
    assert_has(statement["predicate"]["checks"].to_string(), &grid.repo.git("rev-parse main^{tree}"));
    assert_has(statement["predicate"]["gates"].to_string(), "sdlc");
    assert!(!statement.to_string().contains(grid.root.to_str().unwrap()), "{statement}");
    assert_eq!(grid.data("status")["running"], false);
    grid.run("receipt verify main~2..main").refused(4, "1 commit did not verify");
}

#[test]
fn a_changed_commit_or_a_copied_note_fails() {
    let grid = landed();
    let landed = grid.repo.tip();
    grid.repo.write("b.txt", "changed\n").git("commit -qa --amend --no-edit");
    grid.run("receipt verify main").refused(4, "did not verify");
    grid.repo.git(&format!("notes --ref grid copy {landed} main"));
    grid.run("receipt verify main").refused(4, "did not verify");
    grid.ok(&format!("receipt verify {landed}"));
}

#[test]
fn an_unknown_signer_fails_until_its_key_is_given() {
    let (grid, stranger) = (landed(), landed());
    let verify = |line: &str| Run::of(stranger.command(line).current_dir(&grid.repo.path));
    verify("receipt verify main").refused(4, "did not verify");
    verify(&format!("receipt verify main --key {}", grid.scratch("key.pem", grid.ok("receipt key")))).ok();
}

#[test]
fn each_style_gives_its_history_with_a_receipt_on_every_commit() {
    for (style, first_parents, merges) in [("merge", 1, "1"), ("squash", 1, "0"), ("rebase", 2, "0")] {
        let grid = Grid::shop();
        grid.ok(&format!("settings set deliver.style {style}"));
        grid.begin("Work").commit("b.txt", "two\n").commit("c.txt", "three\n");
        let base = grid.repo.commit("d.txt", "four\n").tip();
        grid.approve(1);
        grid.wait_in(1, "verify");
        assert_eq!(grid.ok(&format!("receipt verify {base}..main")).lines().count(), first_parents, "{style}");
        assert_eq!(grid.repo.git("rev-list --count --merges main"), merges);
        grid.ok("card move 1 close");
        assert_eq!(grid.repo.git("ls-tree --name-only main"), "a.txt\nb.txt\nc.txt\nd.txt");
        assert_eq!(grid.repo.git("branch --format '%(refname:short)'"), "main");
    }
}
