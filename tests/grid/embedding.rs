//! The crates as an embedder uses them.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::*;

const TO_DO: &str = "crates/grid-core/examples/to_do.rs";

/// What an example prints. `cargo test --workspace` builds them, so wasmtime need not be compiled again here.
fn example(name: &str) -> String {
    let program = Path::new(env!("CARGO_BIN_EXE_grid")).with_file_name("examples").join(name);
    assert!(program.exists(), "{} is not built; run cargo build --workspace --examples", program.display());
    let folder = tempfile::tempdir().unwrap();
    let printed = Run::of(Command::new(program).env_clear().env("HOME", folder.path()).current_dir(&folder)).ok();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "it needs no home, daemon or database");
    printed
}

/// Not the one that the running cargo holds.
fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("embedding")
}

fn cargo(line: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(line.split(' ')).env("CARGO_TARGET_DIR", target()).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

#[track_caller]
fn assert_refused_then_closed(printed: &str) {
    assert!(printed.starts_with("refused: the rollback gate refused doing → review: it has no way back"), "{printed}");
    for part in ["Raise the prices", "\nstage: close\n", "## Rollback\n\nLower them again."] {
        assert_has(printed, part);
    }
}

#[test]
fn a_tool_of_under_100_lines_takes_a_card_past_its_own_gate_to_close() {
    assert_refused_then_closed(&example("to_do"));
    assert!(read(TO_DO).lines().count() < 100);
}

#[test]
fn the_sdlc_gate_runs_with_no_daemon() {
    assert_eq!(
        example("with_sdlc"),
        "shop-1 is in doing\n\
         refused: the sdlc gate refused doing → review: Review sections missing: Needs your eyes, Assumptions\n\
         shop-1 is in review"
    );
}

#[test]
#[ignore = "slow"]
fn a_crate_outside_the_workspace_runs_on_the_core_by_git_url() {
    let git = |words: &[&str]| Run::of(Command::new("git").args(words)).ok();
    let (folder, head) = (tempfile::tempdir().unwrap(), git(&["rev-parse", "HEAD"]));
    let url = format!("file://{}", env!("CARGO_MANIFEST_DIR"));
    let package = "[package]\nname = 'outside'\nedition = '2024'\n[workspace]\n";
    let dependencies = format!("[dependencies]\ngrid-core = {{ git = '{url}', rev = '{head}' }}\nserde_json = '1'\n");
    write(folder.path().join("Cargo.toml"), format!("{package}{dependencies}"));
    write(folder.path().join("src/main.rs"), git(&["show", &format!("{head}:{TO_DO}")]));
    assert_refused_then_closed(&Run::of(cargo("run").current_dir(&folder)).ok());
    assert_has(read(folder.path().join("Cargo.lock")), &format!("?rev={head}#{head}"));
}

#[test]
#[ignore = "slow"]
fn the_core_the_host_and_the_sdk_pass_cargo_package() {
    let run = Run::of(&mut cargo("package --locked --allow-dirty -p grid-core -p grid-plugin-host -p grid-sdk"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    for name in ["grid-core", "grid-plugin-host", "grid-sdk"] {
        assert_has(&run.stderr, &format!("Verifying {name} v"));
        let unpacked = target().join(format!("package/{name}-{}", env!("CARGO_PKG_VERSION")));
        assert_has(
            read(unpacked.join("Cargo.toml")),
            &format!("rust-version = \"{}\"", env!("CARGO_PKG_RUST_VERSION")),
        );
        assert_has(read(unpacked.join("LICENSE-MIT")), "Permission is hereby granted");
    }
}
