//! Whose plugins run, and what stops them.

use std::{fs, path::PathBuf};

use super::gate::*;
use crate::support::*;

fn copy_of_mine(grid: &Grid) -> PathBuf {
    grid.data("plugin inspect mine")["path"].as_str().unwrap().into()
}

#[test]
fn an_unsigned_file_or_an_unknown_signer_waits_for_the_owner() {
    let grid = Grid::shop();
    let (key, unsigned) = (keygen(&grid, "ann"), Gate { name: "bare", ..MINE }.pack(&grid, None));
    let signed = MINE.pack(&grid, Some("ann"));
    assert_has(grid.run(&format!("plugin install {unsigned}")).refused(5, "plugin bare is unsigned"), "--yes");
    grid.run(&format!("plugin add {signed}")).refused(5, &format!("grid plugin trust {key}"));
    assert_eq!(installed(&grid), ["sdlc"]);
    assert_passes(&grid);

    assert_has(grid.ok(&format!("plugin install {unsigned} --yes")), "bare 1.0.0 installed · accepted");
    assert_has(grid.ok(&format!("plugin install {signed} --yes")), "mine 1.0.0 installed · accepted");
    assert_blocks(&grid, "the bare gate refused");
    assert_has(grid.ok("plugin ls --trust"), "accepted · unsigned");
    assert_eq!(grid.ok("plugin trust"), "no publisher's key is trusted");
    // The yes was for that file alone.
    grid.run(&format!("plugin install {}", Gate { version: "2", ..MINE }.pack(&grid, Some("ann")))).refused(5, &key);
    grid.run("plugin trust abc").refused(2, "fingerprint");
}

#[test]
fn a_trusted_file_blocks_a_move_until_it_is_removed() {
    let grid = Grid::shop();
    let key = trusted_key(&grid, "ann");
    let file = Gate { more: "description = 'Says no'\ncapabilities = ['diff']", ..MINE }.pack(&grid, Some("ann"));
    let (seen, said) = (grid.ok(&format!("plugin inspect {file}")), grid.ok(&format!("plugin install {file}")));
    for part in ["mine 1.0.0", "Says no", "inbox → prepare", "reads the diff", &key] {
        [&seen, &said, &grid.ok("plugin inspect mine")].iter().for_each(|shown| assert_has(shown, part));
    }
    assert_has(grid.ok("plugin ls --trust"), &format!("trusted · signed by {key} · signature holds"));
    assert_has(assert_blocks(&grid, "the mine gate refused inbox → prepare: not today"), "fix: ask nicely");

    fs::remove_file(grid.repo.join(file)).unwrap();
    grid.ok("restart");
    grid.run("card move 1 prepare").refused(4, "not today");
    assert_eq!((grid.card(1)["stage"].as_str(), grid.ok("plugin trust")), (Some("inbox"), key));

    let copy = copy_of_mine(&grid);
    assert!(copy.exists());
    grid.ok("plugin rm mine");
    grid.ok("card move 1 prepare");
    assert!(!copy.exists());
    grid.run("plugin rm mine").refused(3, "no plugin is named mine");
}

#[test]
fn a_revoked_key_stops_its_plugins_whether_trusted_or_accepted() {
    let grid = Grid::shop();
    let key = keygen(&grid, "ann");
    let file = Gate { code: "", ..MINE }.pack(&grid, Some("ann"));
    grid.ok(&format!("plugin install {file} --yes"));
    for trust in ["accepted", "trusted"] {
        assert_eq!(grid.data("plugin inspect mine")["trust"], trust);
        assert_passes(&grid);
        grid.ok(&format!("plugin trust --revoke {key}"));
        assert_blocks(&grid, "plugin mine is signed by a revoked key");
        assert_has(grid.ok("plugin ls"), "revoked key");
        grid.run(&format!("plugin install {file} --yes")).refused(4, "revoked key");
        grid.ok("restart");
        assert_blocks(&grid, "revoked key");
        grid.ok(&format!("plugin trust {}", key.to_uppercase()));
    }
    assert_passes(&grid);
}

#[test]
fn a_changed_copy_blocks_until_it_is_installed_again() {
    let grid = Grid::shop();
    trusted_key(&grid, "ann");
    let install = format!("plugin install {}", Gate { code: "", ..MINE }.pack(&grid, Some("ann")));
    grid.ok(&install);
    let copy = copy_of_mine(&grid);
    // Grid stops reading a file once it has been still for a while, and must notice a change even then.
    eventually("the copy has settled", || {
        copy.metadata().unwrap().modified().unwrap().elapsed().unwrap().as_secs() > 2
    });
    assert_passes(&grid);
    let (mut bytes, modified) = (fs::read(&copy).unwrap(), copy.metadata().unwrap().modified().unwrap());
    // In a zip's timestamp, which no signature covers.
    bytes[10] ^= 1;
    write(&copy, bytes);
    fs::File::open(&copy).unwrap().set_modified(modified).unwrap();
    assert_blocks(&grid, "plugin mine has changed on disk");
    assert_has(grid.ok("plugin ls --trust"), "signature does not hold");
    fs::remove_file(&copy).unwrap();
    assert_blocks(&grid, "plugin mine has changed on disk");
    grid.ok(&install);
    assert_passes(&grid);
}

#[test]
fn a_pinned_folder_must_stay_as_it_was() {
    let grid = Grid::shop();
    grid.scratch("mine/rules.txt", "none");
    assert_has(Gate { code: "", more: "files = ['rules.txt']", ..MINE }.pin(&grid), "installed · pinned");
    grid.scratch("mine/unlisted.txt", "no part of it");
    for name in ["plugin.toml", "plugin.wasm", "rules.txt"] {
        assert_passes(&grid);
        let path = grid.root.join("mine").join(name);
        let bytes = fs::read(&path).unwrap();
        write(&path, [&bytes[..], b"\n"].concat());
        assert_blocks(&grid, "plugin mine has changed on disk");
        fs::remove_file(&path).unwrap();
        assert_has(assert_blocks(&grid, "plugin mine has changed on disk"), name);
        write(&path, bytes);
    }
    // Giving up its arrows does not take it off them.
    Gate { arrows: "", ..MINE }.folder(&grid);
    assert_blocks(&grid, "if you meant that, grid plugin install");
    grid.ok("plugin install ../mine");
    assert_passes(&grid);
    grid.ok("plugin rm mine");
    assert!(grid.root.join("mine/plugin.wasm").exists());
}

#[test]
fn a_dev_folder_is_reloaded_and_blocks_while_it_is_broken() {
    let grid = Grid::shop();
    assert_has(grid.ok(&format!("plugin dev {}", Gate { arrows: "", ..MINE }.folder(&grid))), "installed · dev");
    assert_passes(&grid);
    for text in ["first", "again"] {
        Gate { text, ..MINE }.folder(&grid);
        assert_blocks(&grid, text);
    }
    grid.scratch("mine/plugin.wasm", "half written");
    assert_blocks(&grid, "plugin mine does not load");
    grid.ok("restart");
    assert_blocks(&grid, "plugin mine does not load");
    Gate { code: "", ..MINE }.folder(&grid);
    assert_passes(&grid);
    grid.run(&format!("plugin dev {}", MINE.pack(&grid, None))).refused(2, "is not a folder");
}

#[test]
fn an_upgrade_keeps_the_choices_and_the_signer_and_asks_before_it_reads_more() {
    let grid = Grid::shop();
    let (ann, bob) = (trusted_key(&grid, "ann"), trusted_key(&grid, "bob"));
    let schema = "settings.properties.most = { type = 'integer', default = 1 }";
    let install = |version, more: &str, key, flag: &str| {
        let gate = Gate { version, more: &format!("{more}\n{schema}"), code: ECHO_SETTINGS, ..MINE };
        grid.run(&format!("plugin install {} {flag}", gate.pack(&grid, key)))
    };
    install("1", "", Some("ann"), "").ok();
    grid.ok("plugin set mine most 7");
    grid.ok("plugin disable mine");
    let first = copy_of_mine(&grid);
    install("2", "", Some("ann"), "").ok();
    assert!(!first.exists());
    assert_passes(&grid);
    grid.ok("plugin enable mine");

    install("3", "capabilities = ['files']", Some("ann"), "").refused(5, "it now reads the card's files");
    assert_has(install("3", "", Some("bob"), "--yes").refused(4, &format!("another signer, {bob}")), &ann);
    install("3", "", None, "--yes").refused(4, "this one is unsigned");
    for verb in ["install", "dev"] {
        grid.run(&format!("plugin {verb} ../mine")).refused(4, "this one is unsigned");
    }
    assert_eq!(grid.data("plugin inspect mine")["version"], "2");
    install("3", "capabilities = ['files']", Some("ann"), "--yes").ok();
    assert_has(install("4", "", Some("ann"), "").ok(), "mine 4 installed · trusted");
    install("3.9", "", Some("ann"), "").refused(5, "3.9 is older than the installed 4");
    install("10", "", Some("ann"), "").ok();
    assert_blocks(&grid, r#"{"most":7}"#);
    assert_has(grid.ok("plugin logs mine"), "block");
    grid.ok("plugin rm mine");
    install("1", "", Some("ann"), "").ok();
    assert_eq!(grid.ok("plugin logs mine"), "mine has not been called");
}

#[test]
fn pack_follows_no_link_out_of_the_folder() {
    let grid = Grid::shop();
    let folder = Gate { more: "files = ['notes']", ..MINE }.folder(&grid);
    grid.scratch("private", "secret");
    std::os::unix::fs::symlink(grid.root.join("private"), grid.root.join("mine/notes")).unwrap();
    grid.run(&format!("plugin pack {folder}")).refused(4, "notes is a link to a file outside");
}

#[test]
fn grids_own_gates_cannot_be_replaced_removed_or_disabled() {
    let grid = Grid::shop();
    for name in ["sdlc", "plan", "proofs", "verify"] {
        let line = format!("plugin install {} --yes", Gate { name, ..MINE }.folder(&grid));
        grid.run(&line).refused(4, &format!("one of Grid's own gates is named {name}"));
    }
    for line in ["rm sdlc", "disable sdlc", "disable sdlc --project shop"] {
        grid.run(&format!("plugin {line}")).refused(4, "sdlc is part of Grid");
    }
    grid.run("card new Jump --stage review").refused(4, "the sdlc gate refused");
}

#[test]
fn no_agent_can_change_the_plugins_or_the_keys() {
    let grid = Grid::shop();
    let (key, stranger) = (trusted_key(&grid, "ann"), keygen(&grid, "bob"));
    Gate { code: "", more: "settings.properties.most.type = 'integer'", ..MINE }.pin(&grid);
    Gate { name: "other", ..MINE }.folder(&grid);
    let (other, roster) = (grid.root.join("other"), grid.home.join("workspace/plugins/roster.json"));
    let (other, before) = (other.display(), read(&roster));
    let lines = format!(
        "install {other} --yes\ndev {other}\nrm mine\ndisable mine\nenable mine\nset mine most 1\n\
         trust {stranger}\ntrust --revoke {key}\n"
    );
    for line in lines.lines() {
        Run::of(grid.command(&format!("plugin {line}")).env("CLAUDECODE", "1")).refused(4, "only the owner can");
    }
    grid.scratch("lines", &lines);
    grid.set_agent(
        r#"while read -r line; do grid plugin $line 2>&1; echo "exit $?"; done <"$ROOT/lines" >"$ROOT/said"
        echo $$ >"$ROOT/pid"; sleep 600"#,
    );
    grid.begin("Work");
    pid_in(grid.root.join("pid"));
    let said = read(grid.root.join("said"));
    assert_eq!(said.matches("leave that to the owner\nexit 4\n").count(), lines.lines().count(), "{said}");
    assert_eq!(read(roster), before);
}

#[test]
fn a_damaged_or_newer_roster_stops_the_start() {
    let grid = Grid::shop();
    MINE.pin(&grid);
    grid.ok("stop");
    let path = grid.home.join("workspace/plugins/roster.json");
    let sound = read(&path);
    let newer = sound.replacen(r#""version": 1"#, r#""version": 99"#, 1);
    for (text, words) in [
        (&sound[..sound.len() / 2], "roster.json is damaged"),
        ("", "roster.json is damaged"),
        (r#"{ "version": 1 }"#, "roster.json is damaged"),
        (&newer, "roster.json has format version 99"),
    ] {
        write(&path, text);
        grid.run("start").refused(1, words);
        assert_eq!(read(&path), text);
    }
    write(&path, sound);
    grid.ok("start");
    assert_blocks(&grid, "not today");
}
