//! Gates written in WAT, so that a test needs no toolchain, and the moves that meet them.

use crate::support::*;

/// Ends `check` with the gate's `text` as the reason. Code that runs to its end allows.
pub const BLOCK: &str = "(return (call $block (global.get $text) (global.get $length)))";
pub const ECHO_SETTINGS: &str = "(call $settings (i32.const 32)) (return (call $block_with (i32.const 32)))";
/// These two take the card's title as the path. With no such file, the reason is the gate's `text`.
pub const ECHO_DIFF: &str = "(call $diff (i32.load offset=20 (local.get $move)) (i32.load offset=24 (local.get $move))
    (i32.const 32)) (return (call $block_with (i32.const 36)))";
pub const ECHO_FILE: &str = "(call $read (i32.load offset=20 (local.get $move)) (i32.load offset=24 (local.get $move))
    (i32.const 32))
    (if (i32.load8_u (i32.const 32)) (then (return (call $block_with (i32.const 36)))))
    (if (i32.load8_u (i32.const 36)) (then (return (call $block_with (i32.const 40)))))
    (return (call $block (global.get $text) (global.get $length)))";
pub const LOG: &str = "(call $log (global.get $text) (global.get $length))";

/// Runs `code` only for a card whose title starts with this letter.
pub fn if_titled(letter: char, code: &str) -> String {
    let first = "(i32.load8_u (i32.load offset=20 (local.get $move)))";
    format!("(if (i32.eq {first} (i32.const {})) (then {code}))", letter as u8)
}

/// What the code may call. A gate imports only those that it names.
const IMPORTS: [(&str, &str, &str, &str); 10] = [
    ("$log", "$root", "log", "(param i32 i32)"),
    ("$settings", "grid:gate/context@0.1.1", "settings", "(param i32)"),
    ("$diff", "grid:gate/work@0.1.1", "diff", "(param i32 i32 i32)"),
    ("$read", "grid:gate/work@0.1.1", "read-file", "(param i32 i32 i32)"),
    ("$timer", "wasi:clocks/monotonic-clock@0.2.0", "subscribe-duration", "(param i64) (result i32)"),
    ("$wait", "wasi:io/poll@0.2.0", "[method]pollable.block", "(param i32)"),
    ("$folders", "wasi:filesystem/preopens@0.2.0", "get-directories", "(param i32)"),
    ("$environment", "wasi:cli/environment@0.2.0", "get-environment", "(param i32)"),
    ("$tcp", "wasi:sockets/tcp-create-socket@0.2.0", "create-tcp-socket", "(param i32 i32)"),
    ("$udp", "wasi:sockets/udp-create-socket@0.2.0", "create-udp-socket", "(param i32 i32)"),
];

const WORLD: &str = "package test:gate;
    world test {
        include grid:gate/gate@API;
        import wasi:clocks/monotonic-clock@0.2.0;
        import wasi:filesystem/preopens@0.2.0;
        import wasi:cli/environment@0.2.0;
        import wasi:sockets/tcp-create-socket@0.2.0;
        import wasi:sockets/udp-create-socket@0.2.0;
    }
    package wasi:io@0.2.0 { interface poll { resource pollable { block: func(); } } }
    package wasi:clocks@0.2.0 {
        interface monotonic-clock { use wasi:io/poll@0.2.0.{pollable}; subscribe-duration: func(when: u64) -> pollable; }
    }
    package wasi:filesystem@0.2.0 {
        interface types { resource descriptor; }
        interface preopens { use types.{descriptor}; get-directories: func() -> list<tuple<descriptor, string>>; }
    }
    package wasi:cli@0.2.0 { interface environment { get-environment: func() -> list<tuple<string, string>>; } }
    package wasi:sockets@0.2.0 {
        interface network {
            enum ip-address-family { ipv4, ipv6 }
            enum error-code {
                unknown, access-denied, not-supported, invalid-argument, out-of-memory, timeout, concurrency-conflict,
                not-in-progress, would-block, invalid-state, new-socket-limit, address-not-bindable, address-in-use,
                remote-unreachable, connection-refused, connection-reset, connection-aborted, datagram-too-large,
                name-unresolvable, temporary-resolver-failure, permanent-resolver-failure,
            }
        }
        interface tcp { resource tcp-socket; }
        interface udp { resource udp-socket; }
        interface tcp-create-socket {
            use network.{error-code, ip-address-family};
            use tcp.{tcp-socket};
            create-tcp-socket: func(address-family: ip-address-family) -> result<tcp-socket, error-code>;
        }
        interface udp-create-socket {
            use network.{error-code, ip-address-family};
            use udp.{udp-socket};
            create-udp-socket: func(address-family: ip-address-family) -> result<udp-socket, error-code>;
        }
    }";

#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// What the manifest claims, and the WIT that it is really built against.
    pub api: &'a str,
    pub wit: &'a str,
    pub arrows: &'a str,
    /// The rest of the manifest.
    pub more: &'a str,
    /// The body of `check`. It may use the 32 bytes from address 32.
    pub code: &'a str,
    pub text: &'a str,
}

/// Blocks every move out of Inbox.
pub const MINE: Gate = Gate {
    name: "mine",
    version: "1.0.0",
    api: "0.1.1",
    wit: "0.1.1",
    arrows: "{ from = 'inbox' }",
    more: "",
    code: BLOCK,
    text: "not today",
};

impl Gate<'_> {
    fn wasm(&self) -> Vec<u8> {
        let Self { code, text, wit: version, .. } = *self;
        let imports = IMPORTS.iter().filter(|(id, ..)| code.contains(id));
        let imports =
            imports.map(|(id, from, name, shape)| format!(r#"(import "{from}" "{name}" (func {id} {shape}))"#));
        let (imports, length) = (Vec::from_iter(imports).concat(), text.len());
        let module = format!(
            r#"(module {imports} (memory (export "memory") 32)
            (data (i32.const 64) "ask nicely") (data (i32.const 128) "{text}")
            (global $text i32 (i32.const 128)) (global $length i32 (i32.const {length}))
            (global $free (mut i32) (i32.const 0x110000))
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (global.get $free)
                (global.set $free (i32.and (i32.add (global.get $free) (i32.add (local.get 3) (i32.const 7))) (i32.const -8))))
            (func $block (param i32 i32) (result i32) (i32.store (i32.const 0) (i32.const 2))
                (i32.store (i32.const 4) (local.get 0)) (i32.store (i32.const 8) (local.get 1))
                (i32.store (i32.const 12) (i32.const 64)) (i32.store (i32.const 16) (i32.const 10)) (i32.const 0))
            (func $block_with (param i32) (result i32) (call $block (i32.load (local.get 0)) (i32.load offset=4 (local.get 0))))
            (func $check (export "check") (param $move i32) (result i32) (local $count i32) {code} (i32.const 0)))"#
        );
        let source = match version {
            "0.1.0" => include_str!("../../../sdk/wit/0.1.0/gate.wit").into(),
            _ => include_str!("../../../sdk/wit/0.1.1/gate.wit").replace("@0.1.1", &format!("@{version}")),
        };
        let (mut wasm, mut wit) = (wat::parse_str(module).unwrap(), wit_parser::Resolve::new());
        wit.push_str("gate.wit", &source).unwrap();
        let package = wit.push_str("test.wit", &WORLD.replace("API", version)).unwrap();
        let world = wit.select_world(&[package], None).unwrap();
        wit_component::embed_component_metadata(&mut wasm, &wit, world, wit_component::StringEncoding::UTF8).unwrap();
        wasm
    }

    /// Writes its folder beside the repository, and gives the path from there.
    pub fn folder(&self, grid: &Grid) -> String {
        let Self { name, version, api, arrows, more, .. } = self;
        let manifest = format!("name = '{name}'\nversion = '{version}'\napi = '{api}'\narrows = [{arrows}]\n{more}\n");
        grid.scratch(&format!("{name}/plugin.toml"), manifest);
        grid.scratch(&format!("{name}/plugin.wasm"), self.wasm());
        format!("../{name}")
    }

    /// Packs it, signed with the key of this name, and gives the file's path from the repository.
    #[track_caller]
    pub fn pack(&self, grid: &Grid, key: Option<&str>) -> String {
        let (file, key) = (format!("../{}.gridplugin", self.name), key.map(|key| format!("--key ../{key}.pem")));
        grid.ok(&format!("plugin pack {} --out {file} {}", self.folder(grid), key.unwrap_or_default()));
        file
    }

    /// Installs its folder, pinned.
    #[track_caller]
    pub fn pin(&self, grid: &Grid) -> String {
        grid.ok(&format!("plugin install {}", self.folder(grid)))
    }
}

/// Makes `<name>.pem`, and gives its fingerprint.
pub fn keygen(grid: &Grid, name: &str) -> String {
    let printed = grid.ok("plugin keygen");
    grid.scratch(&format!("{name}.pem"), &printed);
    printed.split_once("fingerprint: ").unwrap().1.into()
}

pub fn trusted_key(grid: &Grid, name: &str) -> String {
    let key = keygen(grid, name);
    grid.ok(&format!("plugin trust {key}"));
    key
}

/// Files a card with these arguments, and moves it out of Inbox.
pub fn move_card(grid: &Grid, arguments: &str) -> Run {
    let slug = grid.data(&format!("card new {arguments}"))["card"]["slug"].take();
    grid.run(&format!("card move {} prepare", slug.as_str().unwrap()))
}

#[track_caller]
pub fn assert_blocks(grid: &Grid, words: &str) -> String {
    move_card(grid, "Work").refused(4, words)
}

#[track_caller]
pub fn assert_passes(grid: &Grid) {
    move_card(grid, "Work").ok();
}

/// Every plugin's name, in the order that they run.
pub fn installed(grid: &Grid) -> Vec<String> {
    let listed = grid.data("plugin ls");
    listed["plugins"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap().into()).collect()
}
