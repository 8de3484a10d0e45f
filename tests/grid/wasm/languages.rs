//! Gates in JavaScript and Python. Each holds its interpreter, which takes long to compile.

use std::{io::ErrorKind, net::TcpListener};

use super::{build, toolchain};
use crate::support::*;

fn template_blocks_a_move(grid: &Grid, language: &str) {
    let name = format!("in-{language}");
    grid.ok(&format!("plugin new ../{name} --lang {language}"));
    build(grid, &format!("../{name}"));
    assert!(grid.ok(&format!("plugin test ../{name}")).ends_with("\n3 moves passed"));
    assert_has(grid.ok(&format!("plugin install ../{name}")), &format!("{name} 0.1.0 installed · pinned"));

    grid.begin("Work").write("b.txt", "two\n");
    grid.finish_with(1, NOTE)
        .refused(4, &format!("the {name} gate refused doing → review: the card has no Rollback section"));
    assert_has(grid.ok(&format!("plugin logs {name}")), "\n  changed files: 1");
    grid.finish_with(1, &format!("{NOTE}## Rollback\nDelete it.\n")).ok();
    assert_eq!(grid.card(1)["stage"], "review");
}

fn with_python() -> Grid {
    let grid = Grid::shop();
    toolchain::lend(&grid, "componentize-py", toolchain::named_by("GRID_TEST_COMPONENTIZE_PY"));
    grid
}

#[test]
#[ignore = "slow"]
fn the_javascript_template_blocks_a_move() {
    let grid = Grid::shop();
    ["node", "npm"].iter().for_each(|name| toolchain::lend(&grid, name, which::which(name).unwrap()));
    template_blocks_a_move(&grid, "js");
}

#[test]
#[ignore = "slow"]
fn the_python_template_blocks_a_move() {
    template_blocks_a_move(&with_python(), "python");
}

/// It blocks with what came of each attempt.
const REACHING: &str = r#"
import encodings.idna
import socket

import wit
from wit.imports.grid.gate_v0_1.types import Objection, Verdict_Block


def attempt(act):
    try:
        return f"got {act()}"
    except OSError as error:
        return f"refused with {type(error).__name__}"


@wit.guest
class Gate(wit.WorldExports):
    def check(self, transition):
        port, path = transition.card.body.strip().split(" ", 1)
        file = attempt(lambda: open(path, "rb").read())
        connection = attempt(lambda: socket.socket().connect(("127.0.0.1", int(port))))
        return Verdict_Block(Objection(f"file {file}; socket {connection}", "none"))
"#;

#[test]
#[ignore = "slow"]
fn a_python_gate_gets_no_file_and_no_socket() {
    let (grid, listener) = (with_python(), TcpListener::bind("127.0.0.1:0").unwrap());
    listener.set_nonblocking(true).unwrap();
    grid.scratch("private.txt", "for the owner alone");
    grid.ok("plugin new ../reaching --lang python");
    grid.scratch("reaching/gate.py", REACHING);
    let manifest = "name = 'reaching'\nversion = '1'\napi = '0.1.1'\narrows = [{ from = 'inbox' }]\n";
    grid.scratch("reaching/plugin.toml", format!("{manifest}capabilities = ['diff', 'files']\n"));
    build(&grid, "../reaching");
    grid.ok("plugin install ../reaching");

    let body = format!("{} {}", listener.local_addr().unwrap().port(), grid.root.join("private.txt").display());
    grid.ok(&format!("card new Work --body-file {}", grid.scratch("body.md", body)));
    grid.run("card move 1 prepare")
        .refused(4, "file refused with FileNotFoundError; socket refused with PermissionError\n");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(grid.card(1)["stage"], "inbox");
}
