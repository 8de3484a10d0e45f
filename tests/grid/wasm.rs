//! What needs a toolchain that builds WebAssembly.

mod languages;
pub mod toolchain;
mod tutorial;

use crate::support::*;

#[track_caller]
fn build(grid: &Grid, folder: &str) {
    let built = toolchain::run(&mut grid.command(&format!("plugin build {folder}"))).ok();
    assert!(built.starts_with("built ") && built.ends_with("/plugin.wasm"), "{built}");
}

/// Builds one of `plugins/` where it is, requires every move of its `tests.toml` to pass, and gives its quoted path.
fn tested_example(grid: &Grid, name: &str) -> String {
    let folder = format!("{}/plugins/{name}", env!("CARGO_MANIFEST_DIR"));
    let moves = read(format!("{folder}/tests.toml")).matches("[[moves]]").count();
    let folder = shlex::try_quote(&folder).unwrap().into_owned();
    build(grid, &folder);
    assert_has(grid.ok(&format!("plugin test {folder}")), &format!("\n{moves} moves passed"));
    folder
}

/// Installs a gate whose `check` has this body, with these lines in its manifest.
fn install_rust(grid: &Grid, name: &str, manifest: &str, body: &str) {
    grid.ok(&format!("plugin new ../{name}"));
    grid.scratch(&format!("{name}/plugin.toml"), format!("name = '{name}'\nversion = '1'\napi = '0.1.1'\n{manifest}"));
    let source = format!("impl Gate for Mine {{ fn check(mv: &Move) -> Verdict {{ {body} }} }}");
    grid.scratch(&format!("{name}/src/lib.rs"), format!("use grid_sdk::*; struct Mine; {source} export_gate!(Mine);"));
    build(grid, &format!("../{name}"));
    grid.ok(&format!("plugin install ../{name}"));
}

#[test]
fn protected_paths_passes_its_own_moves() {
    tested_example(&Grid::stopped(), "protected-paths");
}

#[test]
fn diff_budget_passes_its_own_moves() {
    tested_example(&Grid::stopped(), "diff-budget");
}

#[test]
fn no_secrets_passes_its_own_moves_and_blocks_an_uncommitted_secret() {
    let grid = Grid::shop();
    let folder = tested_example(&grid, "no-secrets");
    assert_has(grid.ok(&format!("plugin install {folder}")), "reads the diff");

    // Made up, and in two parts so that no scanner stops at this file.
    let (worktree, secret) = (grid.begin("Work"), ["AKIA", "AAAABBBBCCCCDDDD"].concat());
    worktree.write("src/keys.js", format!("// Keys\nconst key = '{secret}';\n"));
    let refusal = grid
        .finish_with(1, NOTE)
        .refused(4, "no-secrets gate refused doing → review: it adds an AWS key at src/keys.js:2");
    assert_eq!(worktree.git("status --porcelain"), "?? src/");
    assert!(![refusal, grid.history(1), grid.ok("plugin logs no-secrets")].concat().contains(&secret));

    worktree.write("src/keys.js", "const key = process.env.KEY;\n");
    grid.finish(1);
    assert_eq!(grid.card(1)["stage"], "review");
}

#[test]
fn a_gate_reads_the_plan_checks_findings_and_files_of_a_real_card() {
    let grid = Grid::shop().checked();
    let reads = r#"
        for node in mv.plan() {
            log(&format!("{} {:?} {:?} {:?} {:?}", node.id, node.title, node.needs, node.command, node.status));
        }
        for check in mv.checks() {
            log(&format!("check {} {:?}", check.name, check.status));
        }
        for one in mv.findings() {
            log(&format!("{:?} {} {} {:?} {:?} {:?}", one.severity, one.headline, one.evidence, one.file, one.line, one.decision));
        }
        for path in ["a.txt", "b.txt", ".env", "nowhere.txt"] {
            log(&format!("{path} {:?}", mv.read_file(path)));
        }
        Verdict::block("it has read enough", "none")"#;
    install_rust(&grid, "reader", "arrows = [{ from = 'review' }]\ncapabilities = ['files']\n", reads);

    grid.ok("card new Work --difficulty hard --stage doing");
    grid.worktree(1).write("b.txt", "two\n").write(".gitignore", ".env\n").write(".env", "ignored\n");
    grid.save_plan(1, json!([task("write", &[]), check("unit", &["write"], "test -f b.txt")]));
    grid.ok("execution start write --card 1");
    grid.ok("execution report --card 1 write passed done");
    grid.wait_node(1, "unit", "passed");
    grid.finish(1);
    grid.ok("review finding important Slow --evidence Seen. --file b.txt --line 1 1");
    grid.run("review approve 1").refused(4, "the reader gate refused review → deliver: it has read enough");

    assert_eq!(
        Vec::from_iter(grid.ok("plugin logs reader").lines().skip(1).map(str::trim)),
        [
            r#"write "Do write" [] None Status::Passed"#,
            r#"unit "Check unit" ["write"] Some("test -f b.txt") Status::Passed"#,
            "check unit Status::Passed",
            r#"Severity::Important Slow Seen. Some("b.txt") Some(1) Decision::Drop"#,
            r#"a.txt Ok(Some("one\n"))"#,
            r#"b.txt Ok(Some("two\n"))"#,
            ".env Ok(None)",
            "nowhere.txt Ok(None)",
        ]
    );
}

#[test]
fn a_gate_that_panics_blocks_with_its_message() {
    let grid = Grid::shop();
    install_rust(&grid, "fragile", "arrows = [{ from = 'inbox' }]\n", r#"panic!("cannot judge {}", mv.card.title)"#);
    grid.ok("card new Work");
    let refusal = grid.run("card move 1 prepare").refused(4, "plugin fragile failed");
    for part in ["panicked at src/lib.rs:1", "cannot judge Work", "--override fragile"] {
        assert_has(&refusal, part);
    }
    grid.ok("card move 1 prepare --override fragile --reason 'it is broken'");
    assert_eq!(grid.card(1)["stage"], "prepare");
}

#[test]
fn build_names_the_missing_toolchain_and_how_to_install_it() {
    let grid = Grid::stopped();
    let build = |folder| Run::of(grid.command(&format!("plugin build {folder}")).env("PATH", grid.root.join("bin")));
    for (language, program, fix) in
        [("rust", "cargo", "rustup.rs"), ("js", "npm", "Node.js"), ("python", "componentize-py", "pip install")]
    {
        grid.ok(&format!("plugin new {language} --lang {language}"));
        assert_has(build(language).refused(1, &format!("{program} is not installed")), fix);
    }
    toolchain::lend(&grid, "cargo", env!("CARGO"));
    build("rust").refused(1, "rustc is not installed");
    // Without the target, rustc still prints the folder that it would be in.
    write_script(grid.root.join("bin/rustc"), "echo \"$HOME/no-such-target\"");
    let refusal = build("rust").refused(1, "Rust has no wasm32-unknown-unknown target");
    assert_has(refusal, "rustup target add wasm32-unknown-unknown");
}

#[test]
fn the_core_builds_for_wasm32() {
    let grid = Grid::stopped();
    let mut cargo = grid.program(env!("CARGO"));
    cargo.args(["check", "--locked", "-p", "grid-core", "--target", "wasm32-unknown-unknown"]);
    toolchain::run(cargo.current_dir(env!("CARGO_MANIFEST_DIR"))).ok();
}

#[test]
fn two_gates_of_one_name_that_share_a_target_folder_each_get_their_own_code() {
    let grid = Grid::stopped();
    ["one/twin", "two/twin"].iter().for_each(|folder| drop(grid.ok(&format!("plugin new {folder}"))));
    let source = grid.root.join("two/twin/src/lib.rs");
    write(&source, read(&source).replace("the card has no", "the second gate finds no"));
    ["one/twin", "two/twin"].iter().for_each(|folder| build(&grid, folder));
    let reason = |folder: &str| grid.data(&format!("plugin test {folder}"))["moves"][0]["reason"].take();
    assert_eq!(reason("one/twin"), "the card has no Rollback section");
    assert_eq!(reason("two/twin"), "the second gate finds no Rollback section");
}
