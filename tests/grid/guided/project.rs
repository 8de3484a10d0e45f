//! Onboarding, the docs, suggestions, the guard and git's hooks.

use std::os::unix::fs::symlink;

use crate::support::*;

#[test]
fn onboard_drafts_the_docs_as_a_card_and_adds_its_block_once() {
    let grid = Grid::with_agent("touch \"$ROOT/ran\"");
    grid.repo
        .commit("README.md", "# Shop\n\nSells hats.\n")
        .commit("src/main.rs", "")
        .commit("Cargo.toml", "")
        .commit("CLAUDE.md", "Be brief.\n");
    (0..2).for_each(|_| assert_eq!(grid.data("onboard")["card"]["slug"], "shop-1"));
    assert_eq!(grid.repo.read("CLAUDE.md").matches("grid workflow next").count(), 1);
    assert!(
        grid.repo.read("CLAUDE.md").starts_with("Be brief.\n\n")
            && !grid.repo.join("docs").exists()
            && !grid.root.join("ran").exists()
    );
    assert_has(grid.ok("review show 1"), "This change edits the canonical docs");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_has(grid.repo.read("docs/canonical/product_scope.md"), "Sells hats.");
    for part in ["- `src/`: 1 file, mostly .rs", "cargo test"] {
        assert_has(grid.repo.read("docs/canonical/architecture.md"), part);
    }
    assert_eq!(grid.data("onboard")["card"], Value::Null);
}

#[test]
fn the_audit_and_open_questions_become_suggestions() {
    let grid = Grid::shop().checked();
    grid.repo.write(
        "docs/canonical/decisions.md",
        "# Mine\n\nSee [this](nowhere.md), `src/gone.rs` and/or `src/busy.rs`.\n<me@example.com> [é](%C3%A9.md)\n",
    );
    grid.repo.write("é.md", "");
    grid.ok("init --scaffold");
    (0..5).for_each(|turn| _ = grid.repo.commit("src/busy.rs", &turn.to_string()));
    let audit = grid.run("docs audit");
    for part in [
        "names what is gone: src/gone.rs\n",
        "not there: nowhere.md\n",
        "changed often since: src/busy.rs",
        "still to be written: Purpose",
    ] {
        assert_has(&audit.stdout, part);
    }
    audit.refused(4, "found 2 errors");

    grid.repo.write("docs/working/open_questions.md", "- Which tax rate applies?\n");
    grid.ok("card new Later");
    grid.ok("card new Crash --type bug");
    assert_has(grid.ok("prompt show 1"), "Read docs/canonical/ first");
    let listed = || grid.data("suggest")["suggestions"].as_array().unwrap().clone();
    let all = listed();
    let mend = "Mend docs/canonical/decisions.md";
    assert_eq!(
        Vec::from_iter(all.iter().map(|one| &one["title"])),
        ["Start shop-2 Crash", "Start shop-1 Later", "Which tax rate applies?", mend, mend]
    );
    for (verb, at) in [("accept", 0), ("dismiss", 1), ("accept", 2)] {
        grid.ok(&format!("suggest {verb} {}", all[at]["id"]));
    }
    assert_eq!([&grid.card(2)["stage"], &grid.card(3)["type"]], ["prepare", "research"]);
    assert_eq!(listed().len(), 3);
    grid.run(&format!("suggest accept {}", all[2]["id"])).refused(3, "not suggested now");
}

#[test]
fn the_guard_runs_in_git_hooks_beside_the_users_own() {
    let grid = Grid::shop().checked();
    write_script(grid.root.join("bin/other"), "");
    symlink(env!("CARGO_BIN_EXE_grid"), grid.root.join("bin/grid")).unwrap();
    let start = grid.repo.commit("docs/canonical/scope.md", "Hats.\n").tip();
    let (hooks, ran) = (grid.root.join("hooks"), grid.root.join("ran"));
    grid.repo.git(&format!("config core.hooksPath {}", hooks.display()));
    write_script(hooks.join("pre-commit"), &format!("exec touch {}", ran.display()));
    symlink("pre-commit", hooks.join("pre-push")).unwrap();
    assert_has(grid.ok("hooks status"), "missing");
    grid.run("hooks install --git").refused(5, "pre-push is a link");
    std::fs::remove_file(hooks.join("pre-push")).unwrap();
    (0..2).for_each(|_| assert_eq!(grid.ok("hooks install --git").matches("current").count(), 4));
    assert_eq!(read(hooks.join("pre-commit")).matches("grid hooks git").count(), 1);

    let commit = |repo: &Repo, name: &str| {
        repo.write(name, "changed\n");
        Run::of(grid.program("git").args(["commit", "-m", "Change", name]).current_dir(&repo.path))
    };
    assert_eq!(grid.ok("workflow guard"), "clean");
    commit(&grid.repo, "a.txt").refused(1, "no card is in doing for the changes to a.txt");
    commit(&grid.repo, "docs/canonical/scope.md").refused(1, "only through a reviewed card");
    grid.run("workflow guard").refused(1, "a.txt");
    grid.repo.git("checkout -q -- .");
    grid.ok("card new Work --stage prepare");
    let worktree = grid.worktree(1);
    commit(&worktree, "a.txt").refused(1, "shop-1 is in prepare");
    assert_has(
        Run::of(grid.program("git").args(["checkout", "-q", "HEAD"]).current_dir(&worktree.path)).stderr,
        "shop-1 · prepare",
    );
    assert!(!ran.exists());
    grid.ok("plan approve 1");
    commit(&worktree, "docs/canonical/scope.md").ok();
    assert!(ran.exists());
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid.ok(&format!("workflow guard --since {start}"));
    grid.repo.git("commit -q --no-verify --allow-empty -m Sneak");
    grid.run(&format!("workflow guard --since {start}")).refused(1, &grid.repo.tip()[..10]);
}
