//! Context packs and adapters.

use super::{names, offline, write_skills};
use crate::support::*;

#[test]
fn a_cards_pack_has_its_skills_memory_documents_and_files_with_reasons() {
    let grid = Grid::shop();
    write_skills(&grid.repo);
    grid.repo.write("api/refund.rs", "fn refund() {}\n").write("docs/refunds.md", "A refund takes a day.\n");
    grid.repo.write("web/theme.css", "body {}\n");
    grid.ok("memory write decisions 'Refunds go to the first card.'");
    grid.ok("card new 'Add a refund endpoint'");
    let pack = grid.data("context build --id 1");
    let [rest, ledger] = ["api/.grid/isos/rest/SKILL.md", "core/.grid/ledger/SKILL.md"];
    assert_eq!(names(&pack["items"]), [rest, ledger, "decisions", "api/refund.rs", "docs/refunds.md"]);
    assert_eq!([&pack["items"][1]["why"], &pack["items"][3]["why"]], ["linked from rest", "matches refund"]);
    assert_eq!(read(pack["path"].as_str().unwrap()).trim_end(), grid.ok("context export 1"));
    assert_has(grid.ok("context export 1"), "## api/refund.rs\n\n```\nfn refund() {}\n```");
}

#[test]
fn a_pack_keeps_to_its_budget() {
    let grid = offline();
    for number in 1..40 {
        grid.repo.write(&format!("src/{number}.rs"), "// refund\n".repeat(number * 7));
    }
    for budget in [0, 500, 1000, 5000] {
        let exported = grid.ok(&format!("context export --text refund --budget {budget}"));
        assert!((budget * 3..=budget * 4).contains(&exported.len()), "{} bytes for {budget}", exported.len());
    }
}

#[test]
fn ignored_and_secret_files_never_enter_a_pack_even_when_named() {
    let grid = offline();
    let key = format!("token = 'ghp_{}'", "a".repeat(36));
    let files = [
        (".env", "token"),
        ("id.pem", "token"),
        ("local.txt", "token"),
        ("conf.py", &key),
        ("secrets/db.txt", "token"),
        ("secrets.prod.yaml", "token"),
        ("me.asc", "token\n-----BEGIN PGP PRIVATE KEY BLOCK-----\n"),
        ("src/build/token.rs", "token"),
    ];
    files.iter().for_each(|(name, text)| _ = grid.repo.write(name, text));
    grid.repo.write(".gitignore", "local.txt\n");
    std::os::unix::fs::symlink(grid.repo.join("local.txt"), grid.repo.join("link.txt")).unwrap();
    let pack = grid.data("context show --text 'token .env id.pem local.txt conf.py link.txt src/build/token.rs'");
    assert_eq!(
        names(&pack["items"]).into_iter().filter(|name| *name != "a.txt").collect::<Vec<_>>(),
        ["src/build/token.rs"]
    );
}

#[test]
fn an_adapter_tunes_the_choice_and_a_project_extends_it() {
    let grid = offline();
    assert_eq!(grid.data("adapter list")["adapters"].as_array().unwrap().len(), 8);
    for name in ["cart.rs", "cart.sql", "cart.tsx"] {
        grid.repo.write(name, "cart\n");
    }
    let chosen = |more: &str| names(&grid.data(&format!("context show --text {more}"))["items"]).join(" ");
    assert_eq!(chosen("'cart migration'"), "cart.sql cart.rs cart.tsx");
    assert_eq!(chosen("cart --adapter frontend"), "cart.tsx cart.rs cart.sql");
    grid.repo.write(".grid/adapters.toml", "[frontend]\nignore = ['*.sql']\n[game]\nreview_focus = ['Frame time.']\n");
    assert_eq!(chosen("cart --adapter frontend"), "cart.tsx cart.rs");
    assert_has(grid.ok("adapter show --id game_adapter"), "Frame time.");
    let profiles = "## 5. Adapter Profiles\n### shop_adapter\n- `relevant_file_patterns`:\n  - `*.sql`\n";
    grid.repo.write("docs/runtime/adapter_profiles.md", profiles);
    assert_eq!(grid.data("adapter show shop")["adapter"]["files"], json!(["*.sql"]));
    grid.run("adapter show nothing").refused(3, "no adapter nothing");
}
