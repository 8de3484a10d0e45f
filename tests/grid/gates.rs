//! The SDLC gate, overrides, and packing plugins.

use crate::support::*;

#[test]
fn the_gate_says_which_sections_are_missing_or_empty() {
    let grid = Grid::shop();
    grid.begin("Work");
    let note =
        "# Needs your eyes\n\n#### ASSUMPTIONS:\nnone\n```\n## What changed\nfenced\n```\n## How to test\nRun it.";
    grid.finish_with(1, note).refused(4, "Review sections missing: What changed; empty: Needs your eyes");
    assert_has(read(grid.file(1)), "Run it.");
    grid.finish_with(1, " \n").refused(2, "the note is empty");
    grid.run("execution finish --card 1 --note nowhere.md").refused(2, "nowhere.md");
    grid.finish_with(1, &format!("\u{feff}{}", NOTE.replace('\n', "\r\n"))).ok();
    assert_eq!(read(grid.file(1)).matches("## Review\n").count(), 1);
}

#[test]
fn every_way_in_meets_the_same_gate() {
    let grid = Grid::shop();
    grid.ok("card new Work");
    let error = &grid.run("card move 1 review --json").envelope()["error"];
    assert_eq!((&error["code"], &error["detail"]["gate"]), (&json!("contract_not_satisfied"), &json!("sdlc")));
    grid.run("card new Jump --stage review").refused(4, "the sdlc gate refused");
    write(grid.file(1), read(grid.file(1)).replace("stage: inbox", "stage: review"));
    eventually("the edit is refused", || grid.history(1).contains("file edit  move to review refused: the sdlc gate"));
    eventually("the stage is put back", || read(grid.file(1)).contains("stage: inbox"));
}

#[test]
fn only_the_owner_overrides_and_the_reason_is_recorded() {
    let grid = Grid::shop();
    grid.begin("Work");
    grid.run("card move 1 review --override sdlc").refused(2, "--reason");
    grid.run("card move 1 review --override other --reason x").refused(3, "no gate named other");
    let line = "card move 1 review --override sdlc --reason 'a typo fix'";
    Run::of(grid.command(line).env("CLAUDECODE", "1")).refused(4, "only the owner can override a gate");
    grid.ok(line);
    assert_has(grid.history(1), "gate sdlc overridden: a typo fix");
}

#[test]
fn the_bundled_gate_is_listed_with_its_signer() {
    let signer = include_str!("../../crates/grid-plugin-host/bundled/sdlc.signer").trim();
    let listed = Grid::shop().ok("plugin ls --trust");
    assert_eq!(listed, format!("sdlc  0.1.0  doing → review  bundled · signed by {signer} · signature holds"));
}

#[test]
fn keygen_and_pack_need_no_daemon_and_pack_is_reproducible() {
    let grid = Grid::stopped();
    let manifest = "name = 'mine'\nversion = '1.0.0'\napi = '0.1.0'\narrows = []\n";
    grid.scratch("mine/plugin.toml", manifest);
    grid.scratch("mine/plugin.wasm", b"\0asm\x0d\0\x01\0");
    let keys = grid.ok("plugin keygen");
    grid.scratch("key.pem", &keys);
    let packed = grid.data("plugin pack mine --key key.pem");
    assert_has(&keys, &format!("fingerprint: {}", packed["fingerprint"].as_str().unwrap()));
    grid.ok("plugin pack mine --key key.pem --out again");
    let bytes = |name| std::fs::read(grid.root.join(name)).unwrap();
    assert_eq!(bytes("mine-1.0.0.gridplugin"), bytes("again"));
    grid.run("plugin pack nowhere").refused(3, "plugin.toml");
    grid.run("plugin ls").refused(1, "grid start");
}
