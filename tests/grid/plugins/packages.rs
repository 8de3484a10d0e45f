//! Packages that are damaged, tampered with or built for another Grid. Not even `--yes` installs one.

use std::{
    fs,
    io::{Cursor, Read, Write},
};

use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::gate::*;
use crate::support::*;

type Files = Vec<(String, Vec<u8>)>;

/// A daemon that trusts the signer, and the bytes of the signed package.
fn signed() -> (Grid, Vec<u8>) {
    let grid = Grid::shop();
    trusted_key(&grid, "ann");
    let bytes = fs::read(grid.repo.join(MINE.pack(&grid, Some("ann")))).unwrap();
    (grid, bytes)
}

fn repacked(bytes: &[u8], change: impl FnOnce(&mut Files)) -> Vec<u8> {
    let (mut archive, mut files) = (ZipArchive::new(Cursor::new(bytes)).unwrap(), Files::new());
    for index in 0..archive.len() {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        files.push((entry.name().unwrap().into_owned(), bytes));
    }
    change(&mut files);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_refused(grid: &Grid, path: &str, words: &str) -> String {
    let pid = grid.pid();
    let said = grid.run(&format!("plugin install {path} --yes")).refused(4, words);
    assert_eq!((installed(grid), grid.pid()), (vec!["sdlc".into()], pid));
    said
}

#[track_caller]
fn assert_bytes_refused(grid: &Grid, bytes: &[u8], words: &str) {
    assert_has(assert_refused(grid, &grid.scratch("bad.gridplugin", bytes), words), "bad.gridplugin");
}

#[test]
fn a_flipped_byte_or_an_added_entry_is_refused() {
    let (grid, bytes) = signed();
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 1;
    for damaged in [&flipped, &bytes[..bytes.len() / 2], b""] {
        assert_bytes_refused(&grid, damaged, "is not sound");
    }
    let changes: [fn(&mut Files); 3] = [
        |files| files[0].1.push(b'\n'),
        |files| files[1].1[100] ^= 1,
        |files| files.push(("extra.txt".into(), Vec::new())),
    ];
    for change in changes {
        assert_bytes_refused(&grid, &repacked(&bytes, change), "the signature of mine does not match its files");
    }
    let stripped = grid.scratch("stripped.gridplugin", repacked(&bytes, |files| files.truncate(2)));
    grid.run(&format!("plugin install {stripped}")).refused(5, "plugin mine is unsigned");
    grid.ok(&format!("plugin install {}", grid.scratch("sound.gridplugin", repacked(&bytes, |_| {}))));
}

#[test]
fn a_duplicate_entry_is_refused_whichever_comes_first() {
    let (grid, bytes) = signed();
    for position in [0, 3] {
        // No zip writer will repeat a name, so it is put in afterwards.
        let mut bytes = repacked(&bytes, |files| files.insert(position, ("plugin.twin".into(), b"other".into())));
        while let Some(at) = bytes.windows(11).position(|name| name == b"plugin.twin") {
            bytes[at..at + 11].copy_from_slice(b"plugin.wasm");
        }
        assert_bytes_refused(&grid, &bytes, "two entries with one name");
    }
}

#[test]
fn a_path_that_escapes_is_refused() {
    let (grid, bytes) = signed();
    let outside = grid.root.join("escaped");
    for name in ["../../../escaped", "a/../../escaped", outside.to_str().unwrap()] {
        assert_bytes_refused(&grid, &repacked(&bytes, |files| files[2] = (name.into(), Vec::new())), name);
    }
    assert!(!outside.exists());
    assert_refused(&grid, &Gate { more: "files = ['../ann.pem']", ..MINE }.folder(&grid), "../ann.pem");
    grid.scratch("mine/plugin.toml", "name = '../mine'\nversion = '1'\napi = '0.1.1'\narrows = []");
    assert_refused(&grid, "../mine", "`../mine` cannot name a plugin");
}

#[test]
fn a_zip_bomb_is_refused() {
    let (grid, bytes) = signed();
    let with_zeros = repacked(&bytes, |files| files.push(("zeros".into(), vec![0; 1 << 20])));
    let mut zip = ZipWriter::new_append(Cursor::new(with_zeros)).unwrap();
    (0..900).for_each(|number| zip.deep_copy_file("zeros", &format!("zeros-{number}")).unwrap());
    assert_bytes_refused(&grid, zip.finish().unwrap().get_ref(), "limited to 128 MiB unpacked");
    let many = repacked(&bytes, |files| files.extend((0..1000).map(|number| (number.to_string(), Vec::new()))));
    assert_bytes_refused(&grid, &many, "limited to 1,000 files");
}

#[test]
fn a_wrong_wit_version_is_refused_in_the_manifest_and_in_the_component() {
    let grid = Grid::shop();
    assert_refused(&grid, &Gate { api: "0.2.0", ..MINE }.folder(&grid), "plugin mine is built for gate API 0.2.0");
    for wit in ["0.2.0", "0.1.9"] {
        let said = assert_refused(&grid, &Gate { wit, ..MINE }.pack(&grid, None), "plugin mine does not load");
        assert_has(said, &format!("@{wit}, and this Grid runs gate API 0.1.1"));
    }
    grid.scratch("mine/plugin.wasm", b"\0asm\x0d\0\x01\0");
    assert_has(assert_refused(&grid, "../mine", "plugin mine does not load"), "check");
}

#[test]
fn a_schema_that_refers_multiplies_or_is_unsound_is_refused() {
    let grid = Grid::shop();
    for (property, words) in [
        ("{ '$ref' = '#' }", "$ref"),
        ("{ anyOf = [{ '$dynamicRef' = '#' }] }", "$dynamicRef"),
        ("{ unevaluatedProperties = false }", "unevaluatedProperties"),
        (&format!("{{ {}type = 'string' }}", "items.".repeat(60)), "nested over 16 deep"),
        (&format!("{{ anyOf = [{}] }}", "{ pattern = 'a' },".repeat(33)), "over 32 patterns"),
        ("{ pattern = '\\p{L}{150}' }", "is not valid"),
        ("{ type = 'colour' }", "is not valid"),
        ("{ pattern = '(a+)+\\1' }", "is not valid"),
        ("{ type = 'integer', default = 'ten' }", "refuses its own default"),
    ] {
        let folder = Gate { more: &format!("settings.properties.it = {property}"), ..MINE }.folder(&grid);
        assert_has(assert_refused(&grid, &folder, "the settings schema of plugin mine"), words);
    }
}
