//! An author's keys, files, logs and trial runs.

use super::gate::*;
use crate::support::*;

#[test]
fn openssl_reads_grids_keys_and_grid_reads_openssls() {
    let grid = Grid::stopped();
    let shell = |line: &str| Run::of(grid.program("sh").args(["-ec", line])).ok();
    let ours = keygen(&grid, "ours");
    assert_has(read(grid.root.join("ours.pem")), &shell("openssl pkey -in ours.pem -pubout"));
    shell("openssl pkey -in ours.pem -out rewritten.pem; openssl genpkey -algorithm ed25519 -out theirs.pem");
    let theirs = shell("openssl pkey -in theirs.pem -pubout -outform DER | tail -c 32 | openssl dgst -sha256 -r");
    MINE.folder(&grid);
    assert_eq!(grid.data("plugin pack mine --key rewritten.pem")["fingerprint"], ours);
    assert_eq!(grid.data("plugin pack mine --key theirs.pem")["fingerprint"], theirs[..64]);
    for other in
        ["pkey -in ours.pem -pubout", "pkey -in ours.pem -aes256 -passout pass:word", "genpkey -algorithm x25519"]
    {
        shell(&format!("openssl {other} -out other.pem"));
        grid.run("plugin pack mine --key other.pem").refused(2, "not an unencrypted Ed25519 private key");
    }
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let grid = Grid::stopped();
    let key = keygen(&grid, "key");
    let more = "settings.properties.note = { type = 'string', default = '''\none\ntwo''' }";
    Gate { code: ECHO_SETTINGS, more, ..MINE }.folder(&grid);
    grid.scratch("mine/tests.toml", "[[moves]]\nname = 'echo'\nexpect = 'block'\nreason = '''\n\"one\\ntwo\"'''\n");
    for name in ["key.pem", "mine/plugin.toml", "mine/tests.toml"] {
        grid.scratch(name, format!("\u{feff}{}", read(grid.root.join(name)).replace('\n', "\r\n")));
    }
    assert_eq!(grid.ok("plugin test mine"), "ok     echo\n1 move passed");
    grid.ok("plugin pack mine --key key.pem");
    assert_eq!(grid.data("plugin inspect mine-1.0.0.gridplugin")["signer"], key);
}

#[test]
fn a_gate_built_for_the_earlier_wit_still_runs_and_logs() {
    let grid = Grid::shop();
    let code = format!("{LOG} {}", if_titled('X', BLOCK));
    Gate { api: "0.1.0", wit: "0.1.0", code: &code, ..MINE }.pin(&grid);
    assert_eq!(grid.ok("plugin logs mine"), "mine has not been called");
    assert_passes(&grid);
    move_card(&grid, "X").refused(4, "not today");
    let log = grid.ok("plugin logs mine");
    assert_has(&log, "shop-1 inbox → prepare allow\n  not today\n");
    assert_has(&log, "shop-2 inbox → prepare block: not today\n  not today");
    grid.run("plugin logs other").refused(3, "no plugin is named other");
}

#[test]
fn replay_names_the_past_moves_that_it_would_block_and_changes_nothing() {
    let grid = Grid::shop();
    for title in ["Xylophone", "Work", "Xenon"] {
        move_card(&grid, title).ok();
    }
    grid.ok("card new 'X that never moved'");
    let history = grid.history(1);
    let line = format!("plugin replay {}", Gate { code: &if_titled('X', BLOCK), ..MINE }.pack(&grid, None));
    let replayed = grid.data(&line);
    let blocked = Vec::from_iter(replayed["objections"].as_array().unwrap().iter().map(|one| one["card"].clone()));
    assert_eq!(blocked, ["shop-1", "shop-3"]);
    assert_has(grid.ok(&line), "block: not today\nmine would have blocked 2 of 3 past moves, and warned on 0");
    assert_eq!((installed(&grid), grid.history(1)), (vec!["sdlc".into()], history));
    move_card(&grid, "X").ok();
}

#[test]
fn replay_shows_a_gate_the_work_as_it_was() {
    let grid = Grid::shop().checked();
    let worktree = grid.begin("a.txt");
    worktree.write("a.txt", "as handed in\n");
    grid.finish(1);
    worktree.commit("a.txt", "changed since\n");
    let gate = Gate { arrows: "{ to = 'review' }", more: "capabilities = ['files']", code: ECHO_FILE, ..MINE };
    assert_has(grid.ok(&format!("plugin replay {}", gate.folder(&grid))), "doing → review  block: as handed in");
}

#[test]
fn pack_neither_publishes_nor_replaces_the_key() {
    let grid = Grid::shop();
    let (key, folder) = (grid.ok("plugin keygen"), MINE.folder(&grid));
    grid.repo.write("key.pem", &key);
    grid.run(&format!("plugin pack {folder} --key key.pem --out key.pem")).refused(2, "is no .gridplugin");
    let manifest = grid.repo.join(&folder).join("plugin.toml");
    write(manifest.with_file_name("key.pem"), &key);
    write(&manifest, format!("files = ['key.pem']\n{}", read(&manifest)));
    grid.run(&format!("plugin pack {folder}")).refused(2, "key.pem is a private key");
}

/// A pinned folder's digest is stored, so it must be the same in every later version.
#[test]
fn a_core_module_keeps_its_digest() {
    let grid = Grid::stopped();
    grid.scratch("own/plugin.toml", "name = 'own'\nversion = '1'\napi = '0.1.1'\narrows = []\n");
    grid.scratch("own/plugin.wasm", b"\0asm\x01\0\0\0");
    assert_eq!(
        grid.data("plugin pack own")["digest"],
        "1399f1c8fd7335056c1ed048a2d5c3204f3eb2827a30479911711725eada6f1f"
    );
}
