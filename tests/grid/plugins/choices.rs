//! Where a gate runs, with which settings, and who may pass it.

use super::gate::*;
use crate::support::*;

const BLOG: &str = "Post --project blog";

fn shop_and_blog() -> Grid {
    let grid = Grid::shop();
    let blog = grid.repository("blog", "main");
    Run::of(grid.command("init").current_dir(&blog.commit("a.txt", "one\n").path)).ok();
    grid
}

#[test]
fn a_plugin_is_enabled_project_by_project() {
    let grid = shop_and_blog();
    grid.run(&format!("plugin install {} --project nowhere", MINE.folder(&grid))).refused(3, "nowhere");
    for (line, shop_and_blog, listed) in [
        ("install ../mine --project blog", [0, 4], "only for blog"),
        ("install ../mine", [0, 4], "only for blog"),
        ("enable mine --project shop", [4, 4], "only for blog, shop"),
        ("disable mine", [0, 0], "disabled"),
        ("enable mine", [4, 4], "mine"),
        ("disable mine --project blog", [4, 0], "disabled for blog"),
    ] {
        grid.ok(&format!("plugin {line}"));
        assert_eq!(["Work", BLOG].map(|card| move_card(&grid, card).status), shop_and_blog, "{line}");
        assert_has(grid.ok("plugin ls"), listed);
    }
}

#[test]
fn grid_toml_requires_a_gate_by_name_and_signer() {
    let grid = Grid::shop();
    let (ann, _) = (trusted_key(&grid, "ann"), trusted_key(&grid, "bob"));
    grid.repo.commit("grid.toml", &format!("[gates]\nmine = {{ signer = '{ann}' }}\n"));
    assert_blocks(&grid, &format!("grid.toml requires the plugin mine signed by {ann}, and it is not installed"));
    for key in [Some("bob"), None] {
        grid.ok(&format!("plugin install {} --yes", Gate { code: "", ..MINE }.pack(&grid, key)));
        assert_blocks(&grid, "and the installed one is not");
        grid.ok("plugin rm mine");
    }
    grid.ok(&format!("plugin install {}", Gate { code: &if_titled('X', BLOCK), ..MINE }.pack(&grid, Some("ann"))));
    assert_passes(&grid);
    grid.ok("plugin disable mine");
    move_card(&grid, "X").refused(4, "not today");
    grid.repo.commit("grid.toml", "[gates]\nmine = { signer = 'ann' }\n");
    assert_blocks(&grid, "grid.toml, line 2: that is not a key's fingerprint");
}

#[test]
fn a_cards_own_grid_toml_neither_drops_nor_adds_a_gate() {
    let grid = Grid::shop();
    Gate { arrows: "{ to = 'review' }", code: &if_titled('X', BLOCK), ..MINE }.pin(&grid);
    grid.ok("plugin disable mine");
    grid.repo.commit("grid.toml", "gates.mine = {}\n");
    grid.begin("X").commit("grid.toml", "");
    grid.finish_with(1, NOTE).refused(4, "the mine gate refused doing → review");
    grid.begin("Work").commit("grid.toml", "gates.absent = {}\n");
    grid.finish(2);
    assert_eq!(grid.card(2)["stage"], "review");
}

#[test]
fn settings_fit_the_schema_and_differ_by_project() {
    let grid = shop_and_blog();
    let more = "[settings]\nrequired = ['team']\n[settings.properties]\nteam.type = 'string'
        most = { type = 'integer', minimum = 1, default = 3 }
        paths = { type = 'array', items.type = 'string' }";
    assert_has(Gate { code: ECHO_SETTINGS, more, ..MINE }.pin(&grid), r#""team" is a required property"#);
    assert_has(assert_blocks(&grid, r#""team" is a required property"#), "grid plugin set mine");
    for (typed, words) in [("most 0", "most: 0"), ("most many", "integer"), ("least 1", "team, most, paths")] {
        grid.run(&format!("plugin set mine {typed}")).refused(2, words);
    }
    grid.ok("plugin set mine team 42");
    assert_blocks(&grid, r#"{"team":"42","most":3}"#);
    grid.ok("plugin set mine most 5");
    grid.ok("plugin set mine most 9 --project blog");
    grid.ok("plugin set mine paths 'a b' c --project blog");
    grid.ok("restart");
    assert_blocks(&grid, r#"{"team":"42","most":5}"#);
    move_card(&grid, BLOG).refused(4, r#"{"team":"42","most":9,"paths":["a b","c"]}"#);
    assert_eq!(grid.ok("plugin set mine most --project blog"), "mine · most = 5");
    assert_eq!(grid.ok("plugin set mine most"), "mine · most = 3");

    // An upgrade that narrows the schema blocks until the setting is mended, and hides those that it dropped.
    Gate { code: ECHO_SETTINGS, more: "settings.properties.team.enum = ['red']", ..MINE }.pin(&grid);
    assert_blocks(&grid, "do not fit its schema: team");
    grid.ok("plugin set mine team red");
    move_card(&grid, BLOG).refused(4, r#"{"team":"red"}"#);
}

#[test]
fn an_override_passes_one_gate_on_one_move() {
    let grid = Grid::shop();
    MINE.pin(&grid);
    Gate { name: "broken", code: "unreachable", ..MINE }.pin(&grid);
    grid.ok("card new Work");
    let line = "card move 1 prepare --reason urgent --override mine";
    grid.run(line).refused(4, "--override broken");
    grid.ok("plugin disable broken");
    Run::of(grid.command(line).env("CLAUDECODE", "1")).refused(4, "only the owner can override a gate");
    grid.ok(line);
    assert_has(grid.history(1), "gate mine overridden: urgent");
    assert_blocks(&grid, "not today");
}

#[test]
fn a_warning_is_recorded_and_the_card_moves() {
    let grid = Grid::shop();
    let code = "(drop (call $block (global.get $text) (global.get $length))) (i32.store (i32.const 0) (i32.const 1))";
    Gate { code, text: "mind the step", ..MINE }.pin(&grid);
    assert_passes(&grid);
    assert_has(grid.history(1), "mind the step");
}
