//! The steps of a delivery, and what happens when one fails.

use crate::support::*;

#[test]
fn pr_with_no_remote_is_refused_with_the_way_out() {
    let grid = Grid::stopped().with_shop("trunk");
    grid.begin("Work").write("b.txt", "two\n");
    grid.finish(1);
    grid.ok("project delivery shop pr");
    let refused = grid.run("review approve 1");
    assert_has(&refused.stderr, "grid project delivery shop local");
    refused.refused(4, "has no remote");
    grid.ok("project delivery shop local");
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.git("show trunk:b.txt"), "two");
}

#[test]
fn a_signer_that_hangs_is_blamed_and_ended() {
    let grid = Grid::shop();
    grid.ok("settings set deliver.timeout 2");
    grid.begin("Work").write("b.txt", "two\n");
    let (signer, before) = (grid.root.join("signer"), grid.repo.tip());
    write_script(&signer, "echo $$ >~/signer; exec sleep 600");
    grid.repo.git("config commit.gpgsign true");
    grid.repo.git(&format!("config gpg.program {}", signer.display()));
    grid.approve(1);
    let pid = pid_in(grid.root.join("user/signer"));
    grid.begin("Another");
    assert_has(grid.wait_held(1), "sign");
    eventually("the signer has ended", || !is_alive(pid));
    assert_eq!([grid.repo.tip(), grid.repo.git("rev-parse grid/shop-1")], [before.clone(), before]);
}

#[test]
fn other_cards_move_while_a_signer_hangs() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    write_script(grid.root.join("signer"), "echo $$ >~/signer; exec sleep 600");
    grid.repo.git("config commit.gpgsign true");
    grid.repo.git(&format!("config gpg.program {}", grid.root.join("signer").display()));
    grid.approve(1);
    let signer = pid_in(grid.root.join("user/signer"));
    grid.begin("Another").write("c.txt", "three\n");
    assert_has(grid.finish(2), "moved to review");
    assert!(is_alive(signer));
}

pub fn sign_with_a_new_key(grid: &Grid) {
    let key = grid.root.join("key");
    Run::of(grid.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key)).ok();
    for setting in ["commit.gpgsign true", "gpg.format ssh", &format!("user.signingkey {}", key.display())] {
        grid.repo.git(&format!("config {setting}"));
    }
}

#[track_caller]
pub fn assert_signed(grid: &Grid, range: &str) {
    let commits = grid.repo.git(&format!("rev-list {range}"));
    assert_ne!(commits, "");
    for commit in commits.lines() {
        assert_has(grid.repo.git(&format!("cat-file commit {commit}")), "BEGIN SSH SIGNATURE");
    }
}

#[test]
fn what_a_sync_or_a_removal_commits_to_the_branch_is_signed() {
    let grid = Grid::shop();
    let before = grid.repo.tip();
    sign_with_a_new_key(&grid);
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    grid.repo.commit("c.txt", "three\n");
    grid.ok("card sync 1");
    worktree.write("d.txt", "four\n");
    grid.finish(1);
    grid.ok("worktree rm 1 --force");
    grid.ok("review approve 1");
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.git("ls-tree --name-only main"), "a.txt\nb.txt\nc.txt\nd.txt");
    assert_signed(&grid, &format!("{before}..main"));
}

#[test]
fn a_removal_that_cannot_sign_leaves_the_worktree_and_the_branch() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("b.txt", "two\n");
    grid.repo.git("config commit.gpgsign true");
    grid.repo.git("config gpg.program false");
    grid.run("worktree rm 1 --force").refused(4, "signing");
    assert_eq!((worktree.read("b.txt"), worktree.tip()), ("two\n".into(), grid.repo.tip()));
    grid.repo.git("config commit.gpgsign false");
    grid.ok("worktree rm 1 --force");
    assert_eq!(grid.repo.git("show grid/shop-1:b.txt"), "two");
}

#[test]
fn every_commit_is_signed_when_the_repository_signs() {
    for style in ["merge", "squash", "rebase"] {
        let grid = Grid::shop();
        let before = grid.repo.tip();
        sign_with_a_new_key(&grid);
        grid.ok(&format!("settings set deliver.style {style}"));
        grid.begin("Work").write("b.txt", "two\n");
        grid.repo.commit("c.txt", "three\n");
        grid.approve(1);
        grid.wait_in(1, "verify");
        assert_signed(&grid, &format!("{before}..main"));
        assert_signed(&grid, &format!("{before}..grid/shop-1"));
    }
}

#[test]
fn shipping_anyway_records_its_reason_in_the_receipt() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "checks.test = 'echo flaky; false'\n");
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    assert_has(grid.wait_held(1), "flaky");
    assert_has(grid.ok("card delivery 1"), "failed");
    Run::of(grid.command("card ship 1 --reason Sure").env("CLAUDECODE", "1")).refused(4, "owner");
    grid.ok("card ship 1 --reason 'The check is broken'");
    grid.ok("card move 1 close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
    assert_has(grid.data("receipt verify main").to_string(), "The check is broken");
}

#[test]
fn a_failed_check_goes_to_a_fresh_agent_whose_change_is_reviewed() {
    let grid = Grid::with_agent(
        r#"case $GRID_ROLE in
        builder) echo two >b.txt; grid execution finish --note "$NOTE" ;;
        repairer) echo try >>"$ROOT/tries"; echo more >>mended ;;
        esac"#,
    );
    grid.repo.commit("grid.toml", "checks.test = 'false'\n");
    grid.ok("settings set deliver.tries 2");
    grid.ok("card new Work --stage doing");
    grid.wait_asked(1);
    for _ in 0..2 {
        grid.ok("review approve 1");
        let card = grid.wait(1, |card| card["stage"] == "review");
        assert_has(card["hold"]["message"].as_str().unwrap(), "changed after it was approved: mended");
    }
    grid.ok("review approve 1");
    assert_has(grid.wait_held(1), "check test");
    assert_eq!((read(grid.root.join("tries")), &grid.card(1)["session"]), ("try\ntry\n".into(), &Value::Null));
    assert!(!grid.repo.join("b.txt").exists());
}

#[test]
fn a_deploy_asks_first_and_never_rolls_back() {
    let grid = Grid::shop();
    grid.repo.commit("grid.toml", "deploy.command = 'echo *.new >>~/deployed'\n");
    for number in 1..=3 {
        grid.begin("Work").write(&format!("{number}.new"), "");
        grid.approve(number);
        assert_eq!(grid.wait_asked(number)["options"], json!(["yes", "no"]));
    }
    assert!(!grid.root.join("user/deployed").exists());
    for (number, answer) in [(2, "yes"), (1, "yes"), (3, "no")] {
        grid.ok(&format!("queue answer {number}.q1 {answer}"));
        grid.wait_in(number, "verify");
    }
    assert_eq!(read(grid.root.join("user/deployed")), "1.new 2.new\n");
}

#[test]
fn a_deploy_has_nothing_that_a_rejected_cards_check_built() {
    let grid = Grid::shop();
    let config =
        "checks.test = 'mkdir -p dist && cp *.new dist && test ! -e draft.new'\ndeploy.command = 'ls -R >~/deployed'\n";
    grid.repo.commit(".gitignore", "dist\n").commit("grid.toml", config);
    grid.begin("Draft").write("draft.new", "");
    grid.approve(1);
    grid.wait_held(1);
    grid.begin("Work").write("good.new", "");
    grid.approve(2);
    grid.wait_asked(2);
    grid.ok("queue answer 2 yes");
    grid.wait_in(2, "verify");
    assert_eq!(read(grid.root.join("user/deployed")), ".:\na.txt\ngood.new\ngrid.toml\n");
}

#[test]
fn a_conflict_that_is_left_in_the_files_is_neither_handed_in_nor_approved() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.write("a.txt", "mine\n");
    grid.repo.commit("a.txt", "theirs\n");
    grid.run("card sync 1").refused(4, "conflicts in a.txt");
    grid.finish_with(1, NOTE).refused(4, "a merge conflict is not resolved. Grid found that in a.txt");
    grid.ok("card move 1 review --override conflicts --reason 'To look at it'");
    grid.run("review approve 1").refused(4, "the conflicts gate refused review → deliver");
    grid.ok("card move 1 doing");
    worktree.write("a.txt", "both\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.read("a.txt"), "both\n");
}

#[test]
fn with_no_verifier_a_red_row_asks_and_the_reason_for_shipping_is_on_the_card() {
    let grid = Grid::shop();
    grid.begin("Work").write("b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    grid.ok("verify report ui fail It broke --card 1");
    assert_has(grid.ok("queue ls"), "Verify is not green");
    grid.ok("verify report ui pass It works --card 1");
    assert_eq!([&grid.card(1)["stage"], &grid.card(1)["hold"]], [&json!("verify"), &Value::Null]);
    grid.ok("verify report ui fail It broke --card 1");
    grid.ok("card ship 1 --reason 'Known and harmless'");
    assert_has(read(grid.file(1)), "## Shipped anyway\n\n- Past verify: Known and harmless");
}

#[test]
fn git_settings_that_change_what_git_takes_do_not_stop_a_landing() {
    let grid = Grid::shop();
    for line in
        ["sparse-checkout set kept", "config merge.verifySignatures true", "config status.showUntrackedFiles no"]
    {
        grid.repo.git(line);
    }
    grid.begin("Work").write("new/b.txt", "two\n");
    grid.approve(1);
    grid.wait_in(1, "verify");
    assert_eq!(grid.repo.git("show main:new/b.txt"), "two");
}

#[test]
fn one_cards_yes_does_not_push_another() {
    let grid = Grid::shop();
    grid.repo.git("clone -q --bare . ../origin.git");
    grid.repo.git("remote add origin ../origin.git");
    grid.ok("project delivery shop push");
    for number in [1, 2] {
        grid.begin("Work").write(&format!("{number}.new"), "");
        grid.approve(number);
        grid.wait_asked(number);
    }
    grid.ok("queue answer 2.q1 yes");
    grid.wait_in(2, "verify");
    assert_eq!(grid.repo.git("-C ../origin.git ls-tree --name-only main"), "2.new\na.txt");
}
