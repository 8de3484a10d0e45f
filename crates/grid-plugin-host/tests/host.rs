//! Packages are what their signer made, and a gate that misbehaves blocks.

use std::{
    fs,
    io::{Cursor, Read, Write},
    path::Path,
    time::Duration,
};

use grid_core::{
    Stage,
    gate::{Transition, Verdict},
};
use grid_plugin_host::{Call, Host, Keypair, Limits, Package, Plugin, sdlc};
use sha2::{Digest, Sha256};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Why the gate blocks a card with this body, or nothing if it does not.
async fn objection(plugin: &Plugin, body: &str) -> String {
    let arrow = (Stage::Doing, Stage::Review);
    match plugin.call(&Call::new(Transition::of_body(body, arrow).into(), arrow, 0)).await.verdict {
        Verdict::Block(objection) => objection.reason,
        _ => String::new(),
    }
}

/// A gate whose `check` is these instructions.
fn gate(instructions: &str) -> Package {
    let module = format!(
        r#"(module (memory (export "memory") 1)
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
            (func (export "check") (param i32) (result i32) {instructions} i32.const 0))"#
    );
    let (mut wasm, mut wit) = (wat::parse_str(module).unwrap(), wit_parser::Resolve::new());
    let (package, _) = wit.push_dir(format!("{ROOT}/sdk/wit/0.1.0")).unwrap();
    let world = wit.select_world(&[package], None).unwrap();
    wit_component::embed_component_metadata(&mut wasm, &wit, world, wit_component::StringEncoding::UTF8).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("plugin.wasm"), wasm).unwrap();
    fs::write(folder.path().join("plugin.toml"), "name = 'mine'\nversion = '1'\napi = '0.1.0'\narrows = []").unwrap();
    Package::from_folder(folder.path()).unwrap()
}

fn repacked(bytes: &[u8], change: impl FnOnce(&mut Vec<(String, Vec<u8>)>)) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        files.push((entry.name().unwrap().into_owned(), bytes));
    }
    change(&mut files);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn the_bundled_gate_was_built_from_this_source() {
    let package = sdlc().unwrap();
    let recorded = std::str::from_utf8(package.file("source.sha256").unwrap()).unwrap();
    assert!(recorded.contains("plugins/sdlc/src/lib.rs"));
    for (digest, name) in recorded.lines().map(|line| line.split_once("  ").unwrap()) {
        let now = hex::encode(Sha256::digest(fs::read(Path::new(ROOT).join(name)).unwrap()));
        assert_eq!(digest, now, "{name} has changed; run scripts/build-sdlc");
    }
}

#[test]
fn the_signature_covers_every_name_and_byte() {
    let key = Keypair::from_pem(&Keypair::generate().unwrap().private_pem()).unwrap();
    let bytes = gate("").signed_by(&key).to_bytes();
    assert_eq!(Package::open(&repacked(&bytes, |_| {})).unwrap().signer(), Some(key.fingerprint()));
    let refusal =
        |change: fn(&mut Vec<(String, Vec<u8>)>)| Package::open(&repacked(&bytes, change)).unwrap_err().message;
    assert!(refusal(|files| files[0].1.push(b'\n')).contains("does not match"));
    assert!(refusal(|files| files[1].1[20] ^= 1).contains("does not match"));
    assert!(refusal(|files| files.push(("extra".into(), Vec::new()))).contains("does not match"));
    assert!(refusal(|files| files.push(("../out".into(), Vec::new()))).contains("../out"));
    assert!(Package::open(&bytes[..bytes.len() / 2]).is_err());
}

#[tokio::test]
async fn a_gate_that_traps_hangs_or_grows_blocks_by_name() {
    let host = Host { limits: Limits { time: Duration::from_secs(2), memory_bytes: 4 << 20 }, cache: None };
    for (instructions, cause) in [
        ("unreachable", "plugin mine failed: wasm trap: wasm `unreachable` instruction executed"),
        ("(loop br 0)", "plugin mine gave no answer within 2s"),
        ("(loop (drop (memory.grow (i32.const 16))) br 0)", "plugin mine failed: it went over its 4 MiB of memory"),
        ("", ""),
    ] {
        assert_eq!(objection(&host.load(gate(instructions)), "").await, cause);
    }
}

#[tokio::test]
async fn the_sdlc_gate_reads_the_last_review_block() {
    let plugin = Host::default().load(sdlc().unwrap());
    let three = "### Needs your eyes\nnone\n### Assumptions\nnone\n### What changed\nIt.\n";
    for (rest, fault) in [
        ("### How to test\nRun it.", ""),
        ("How to test\n---\nRun it.", "missing: How to test"),
        ("###### **how to test:**\n```\nmake\n```", ""),
        ("### How to test\n#### Locally\nRun it.", ""),
        ("", "missing: How to test"),
        ("```\n### How to test\nRun it.\n```", "missing: How to test"),
        ("~~~~\n```\n### How to test\nRun it.", "missing: How to test"),
        ("> ### How to test\n> Run it.", "missing: How to test"),
        ("### How to test\n- \n<!-- later -->", "empty: How to test"),
        ("### How to test\n### Branch\n- grid/shop-1", "empty: How to test"),
        (
            "### How to test\nRun it.\n## Review\n### Assumptions\nnone",
            "missing: Needs your eyes, What changed, How to test",
        ),
    ] {
        let found = objection(&plugin, &format!("## Review\n{three}\n{rest}")).await;
        assert_eq!(found.trim_start_matches("Review sections "), fault, "{rest}");
    }
}
