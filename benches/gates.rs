//! What gates cost, as ratios from one run: `cargo bench --bench gates`. It needs Node.js, as the thing compared with.

mod timing;

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, SystemTime},
};

use grid_core::{
    Stage,
    gate::{Transition, Verdict},
};
use grid_plugin_host::{Call, Host, sdlc};
use timing::{median, report, timed};

const ROUNDS: usize = 41;
const REVIEW: &str =
    "## Review\n### Needs your eyes\nnone\n### Assumptions\nnone\n### What changed\nIt.\n### How to test\nRun it.\n";
/// The least that a hook can do: read the move, and look for one heading.
const HOOK: &str = "process.exit(require('fs').readFileSync(0, 'utf8').includes('## Review') ? 0 : 2)";

fn grid(home: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_grid"));
    command
        .args(shlex::split(line).unwrap())
        .current_dir(home)
        .env_clear()
        .env("GRID_HOME", home)
        .env("GRID_PORT", "0");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn ok(home: &Path, line: &str) {
    assert!(grid(home, line).status().unwrap().success(), "{line}");
}

fn one_call(folder: &Path, body: &str) {
    let (runtime, arrow) = (tokio::runtime::Runtime::new().unwrap(), (Stage::Doing, Stage::Review));
    let (plugin, call) =
        (Host::default().load(sdlc().unwrap()), Call::new(Transition::of_body(body, arrow).into(), arrow, 0));
    runtime.block_on(plugin.prepare()).unwrap();
    fs::write(folder.join("hook.js"), HOOK).unwrap();
    fs::write(folder.join("move"), body).unwrap();
    let round = |_| {
        let mut node = Command::new("node");
        node.arg(folder.join("hook.js")).stdin(fs::File::open(folder.join("move")).unwrap());
        let gate = timed(|| assert_eq!(runtime.block_on(plugin.call(&call)).verdict, Verdict::Allow));
        (gate, timed(|| assert!(node.status().unwrap().success())))
    };
    let (gate, hook) = (0..ROUNDS).map(round).unzip();
    report(&format!("a call of the SDLC gate on {} kB", body.len() / 1000), median(gate), "a Node hook", median(hook));
}

/// A plugin that never answers, on the arrow out of Inbox.
fn write_endless_gate(folder: &Path) {
    let module = r#"(module (memory (export "memory") 1)
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
        (func (export "check") (param i32) (result i32) (loop br 0) i32.const 0))"#;
    let (mut wasm, mut wit) = (wat::parse_str(module).unwrap(), wit_parser::Resolve::new());
    let package = wit.push_str("gate.wit", grid_plugin_host::WIT).unwrap();
    let world = wit.select_world(&[package], None).unwrap();
    wit_component::embed_component_metadata(&mut wasm, &wit, world, wit_component::StringEncoding::UTF8).unwrap();
    fs::create_dir(folder).unwrap();
    fs::write(folder.join("plugin.wasm"), wasm).unwrap();
    fs::write(
        folder.join("plugin.toml"),
        "name = 'endless'\nversion = '1'\napi = '0.1.1'\narrows = [{ from = 'inbox' }]",
    )
    .unwrap();
}

fn compiled_at(home: &Path) -> Vec<SystemTime> {
    let files =
        fs::read_dir(home.join("compiled")).unwrap().flat_map(|plugin| fs::read_dir(plugin.unwrap().path()).unwrap());
    files.map(|file| file.unwrap().metadata().unwrap().modified().unwrap()).collect()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let (home, body) = (folder.path(), "Words of a body. ".repeat(60) + "\n" + REVIEW);
    one_call(home, &body);
    one_call(home, &("## Notes\nWords of a body.\n".repeat(4000) + REVIEW));

    write_endless_gate(&home.join("endless"));
    let filing = format!("card new Quick --project quick --new-project --stage review --body '{body}'");
    let gated_move = || timed(|| ok(home, &filing));
    ["start", "card new Stuck --project stuck --new-project", "plugin install endless --project stuck"]
        .iter()
        .for_each(|line| ok(home, line));
    let (compiling, before) = (gated_move(), compiled_at(home));
    let after_start = |_| {
        ok(home, "restart");
        gated_move()
    };
    report(
        "the first gated move after a start",
        median((0..11).map(after_start).collect()),
        "the one that compiled",
        compiling,
    );
    println!(
        "compiled again over 11 starts: {} of {}",
        compiled_at(home).iter().filter(|at| !before.contains(at)).count(),
        before.len()
    );

    let alone = median((0..ROUNDS).map(|_| gated_move()).collect());
    let mut hung = grid(home, "card move 1 prepare").spawn().unwrap();
    std::thread::sleep(Duration::from_millis(200));
    let beside = median((0..ROUNDS).map(|_| gated_move()).collect());
    assert!(hung.try_wait().unwrap().is_none() && hung.wait().unwrap().code() == Some(4));
    report("a gated move while another card's gate hangs", beside, "one alone", alone);
    ok(home, "stop --force");
}
