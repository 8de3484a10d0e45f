//! `grid plugin build`: runs the language's own toolchain, or says which is missing.

use std::{
    env, fs,
    io::stderr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use grid_core::Refusal;
use grid_plugin_host::Package;
use gridd::Places;
use serde::{Deserialize, Serialize};

use crate::{context::Context, output::Done, output::Text};

const OUT: &str = "plugin.wasm";
const RUST_TARGET: &str = "wasm32-unknown-unknown";

#[derive(Serialize)]
struct Built {
    path: PathBuf,
    digest: String,
}

pub fn run(cx: &Context, folder: &Path) -> Done {
    let folder = &Places::real(folder)?;
    match ["Cargo.toml", "gate.js", "gate.py"].map(|source| folder.join(source).exists()) {
        [true, ..] => rust(folder)?,
        [_, true, _] => javascript(folder)?,
        [.., true] => python(folder)?,
        _ => {
            let message = format!("{} has no Cargo.toml, gate.js or gate.py", folder.display());
            return Err(Refusal::not_found(message, "name a plugin's folder, or make one with grid plugin new <dir>"));
        }
    }
    let built = Built { path: folder.join(OUT), digest: Package::from_folder(folder)?.digest().into() };
    cx.answer(&built, |text| _ = text.line(format!("built {}", built.path.display())))
}

fn tool(folder: &Path, program: &str, install: &str) -> Result<Command, Refusal> {
    let found = which::which(program).map_err(|_| Refusal::failure(format!("{program} is not installed"), install))?;
    let mut command = Command::new(found);
    // Standard output is for Grid's own answer.
    command.current_dir(folder).stdin(Stdio::null()).stdout(stderr()).stderr(stderr());
    Ok(command)
}

/// What it printed, if that was piped.
fn finish(command: &mut Command) -> Result<String, Refusal> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(|error| Refusal::file(&program, error))?;
    if !output.status.success() {
        let name = program.file_name().unwrap_or_default().display();
        return Err(Refusal::failure(format!("{name} failed, with {}", output.status), "mend what it printed above"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// One line of `cargo build --message-format json`.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

fn rust(folder: &Path) -> Done {
    const INSTALL: &str = "install Rust from https://rustup.rs";
    let (mut cargo, rustc) = (tool(folder, "cargo", INSTALL)?, env::var("RUSTC").unwrap_or("rustc".into()));
    let library = finish(
        tool(folder, &rustc, INSTALL)?
            .args(["--print", "target-libdir", "--target", RUST_TARGET])
            .stdout(Stdio::piped()),
    )?;
    if !Path::new(library.trim_end()).is_dir() {
        let fix = format!("rustup target add {RUST_TARGET}, or set RUSTC to a compiler that has it");
        return Err(Refusal::failure(format!("Rust has no {RUST_TARGET} target here"), fix));
    }
    // A panic's message names its file, which must not give away the author's home folder.
    let hidden = env::home_dir().map(|home| format!("--remap-path-prefix={}=~", home.display()));
    cargo.args([
        "rustc",
        "--lib",
        "--release",
        "--target",
        RUST_TARGET,
        "--message-format",
        "json-render-diagnostics",
        "--config",
    ]);
    cargo.arg(format!("target.{RUST_TARGET}.rustflags={}", serde_json::json!(hidden.as_slice())));
    // In a shared target folder, cargo tells two projects of one name apart only by their flags.
    cargo.arg("--").arg(format!("--cfg=grid_folder={folder:?}"));
    let printed = finish(cargo.stdout(Stdio::piped()))?;
    let artifacts = printed.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let mut files = artifacts.filter(|one| one.manifest_path.parent() == Some(folder)).flat_map(|one| one.filenames);
    let wasm = files.find(|file| file.extension().is_some_and(|end| end == "wasm")).ok_or_else(|| {
        Refusal::contract(
            "cargo built no WebAssembly module",
            "put crate-type = [\"cdylib\"] under [lib] in Cargo.toml",
        )
    })?;
    // Whole or not at all, since a daemon may be running this folder.
    grid_system::write_durably(&folder.join(OUT), fs::read(&wasm).map_err(|error| Refusal::file(&wasm, error))?)
}

fn javascript(folder: &Path) -> Done {
    const INSTALL: &str = "install Node.js 26 or newer, with npm";
    if !folder.join("node_modules").exists() {
        finish(tool(folder, "npm", INSTALL)?.args(["install", "--no-audit", "--no-fund"]))?;
    }
    finish(tool(folder, "node", INSTALL)?.arg("build.js")).map(drop)
}

fn python(folder: &Path) -> Done {
    let mut componentize = tool(folder, "componentize-py", "pip install 'componentize-py==0.26.*'")?;
    finish(componentize.args(["--wit-path", "wit", "--world", "gate", "componentize", "gate", "--output", OUT]))
        .map(drop)
}

pub fn say_if_stale(folder: &Path) {
    let changed = |path: PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    let sources = fs::read_dir(folder.join("src")).into_iter().flatten().flatten().map(|entry| entry.path());
    let latest = sources.chain(["gate.js", "gate.py"].map(|name| folder.join(name))).filter_map(changed).max();
    if changed(folder.join(OUT)).is_some_and(|built| latest > Some(built)) {
        Text::default()
            .labelled("note", format!("its source is newer than {OUT}; run grid plugin build"))
            .print_aside();
    }
}
