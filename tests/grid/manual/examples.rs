//! The pages' `sh` blocks, typed in order as a reader would.

use std::process::Command;

use super::{blocks, commands, pages};
use crate::{support::*, wasm::toolchain};

/// The starts of the lines that reach past a scratch folder: to the checkout, a host, a forge, a desktop or a model.
#[rustfmt::skip]
const NOT_TYPED: [&str; 14] = [
    "cargo ", "scripts/", "cd your-", "ssh ", "systemctl ", "loginctl ", "git fetch origin", "grid receipt verify \"$", "grid open  ",
    "grid card new --from", "grid mcp install", "grid agent launch", "grid agent send", "grid import backlog",
];

/// Those with a test of their own, or that need real agents or hosts throughout.
const APART: [&str; 6] = ["README", "plugins", "writing-gates", "office", "runtimes", "runners"];

/// `ready` sets up what a line takes for granted, and fills in what its reader would.
fn follow(grid: &Grid, page: &str, run: fn(&mut Command) -> Run, ready: impl Fn(&str) -> String) {
    toolchain::lend(grid, "grid", env!("CARGO_BIN_EXE_grid"));
    let (mut folder, noted) = (grid.repo.path.clone(), grid.root.join("folder"));
    for line in commands(page).iter().filter(|line| !NOT_TYPED.iter().any(|start| line.starts_with(start))) {
        let script = format!("{} \n[ $? = 0 ] && printf %s \"$PWD\" >\"$0\"", ready(line));
        let typed = run(grid.program("sh").args(["-c", &script]).arg(&noted).current_dir(&folder));
        assert_eq!(typed.status, 0, "{page}: {line}\n{}{}", typed.stdout, typed.stderr);
        folder = read(&noted).into();
    }
}

/// Card 41 is in Doing with some work, if the page names it.
fn shop_for(page: &str) -> Grid {
    let grid = Grid::shop().checked();
    if commands(page).iter().any(|line| line.contains("41")) {
        (1..41).for_each(|_| drop(grid.ok("card new Earlier")));
        grid.ok("card new Work --difficulty hard --stage doing");
        grid.worktree(41).write("b.txt", "two\n");
    }
    grid
}

fn ready(grid: &Grid, line: &str) -> String {
    let starts = |start: &str| line.starts_with(start);
    let checkout = env!("CARGO_MANIFEST_DIR");
    if starts("curl") {
        return line.replace("http://127.0.0.1:6724", &grid.url()).replace("~/.grid", "$GRID_HOME") + " --fail";
    } else if starts("grid project delivery shop pr") {
        grid.repo.git("remote add origin https://github.com/example/shop.git");
    } else if starts("grid project delivery shop local") {
        grid.ok("project delivery shop local");
        return line.replace("~/code/shop-docs", "\"$PWD\"");
    } else if starts("grid receipt verify HEAD") {
        grid.repo.git("tag v1.2");
        grid.begin("Work").write("b.txt", "two\n");
        grid.approve(1);
        grid.wait_in(1, "verify");
    } else if starts("grid completions") {
        std::fs::create_dir_all(grid.repo.home.join(".local/share/bash-completion/completions")).unwrap();
    } else if line.contains("--project notes") {
        grid.repository("notes", "main").commit("a.txt", "one\n");
        grid.ok("init ../notes");
    } else if starts("grid skills new") {
        grid.repo.write("api/routes.rs", "");
    } else if starts("grid recipe next") {
        let run = grid.repo.join("docs/recipes/runs").read_dir().unwrap().next().unwrap().unwrap().path();
        write(run.join("01-outline.md"), "An outline.");
    } else if starts("grid card attention") || starts("grid review") {
        if starts("grid review finding") {
            grid.finish(41);
        }
        return format!("GRID_CARD_PATH=41 {line}");
    } else if starts("grid restore") {
        return line.replace("<file>", "\"$GRID_HOME\"/backups/*");
    } else if starts("grid verify ingest") {
        grid.repo.write("result.json", &blocks("docs/workflow.md", "json")[0]);
    } else if starts("grid verify submit") {
        grid.finish(41);
    }
    line.replace("examples/team", &format!("'{checkout}/examples/team'"))
}

#[test]
fn each_pages_commands_run() {
    let is_apart = |page: &str| APART.iter().any(|name| page.ends_with(&format!("{name}.md")));
    for page in pages().iter().filter(|page| !is_apart(page) && !commands(page).is_empty()) {
        let grid = shop_for(page);
        follow(&grid, page, Run::of, |line| ready(&grid, line));
    }
}

mod peers {
    use super::*;

    #[test]
    fn the_office_pages_commands_run() {
        let grid = Grid::shop();
        let make = "import docx, openpyxl\n\
            book = openpyxl.Workbook(); book.active.title = 'Sheet1'; book.save('data/report.xlsx')\n\
            brief = docx.Document(); brief.add_paragraph('Acme Ltd'); brief.save('docs/brief.docx')";
        grid.repo.write("data/.keep", "").write("docs/.keep", "");
        Run::of(grid.program(format!("{}/bin/python", tool("GRID_TEST_PEERS"))).args(["-c", make])).ok();
        grid.repo.git("add .");
        grid.repo.git("commit -qm Files");
        grid.begin("Edit");
        grid.ok("card use 1");
        follow(&grid, "docs/office.md", Run::of, |line| line.replace(" 41", " 1"));
        assert_has(grid.ok("card diff 1"), "Zenith");
    }
}

mod wasm {
    use super::*;

    #[test]
    fn the_readme_lands_a_card_and_makes_a_gate() {
        let grid =
            Grid::with_agent("[ $GRID_STAGE = doing ] || exit 0\necho two >b.txt\ngrid execution finish --note $NOTE");
        follow(&grid, "README.md", toolchain::run, |line| {
            if line.starts_with("grid review step") {
                grid.wait_in(1, "review");
                return format!("echo q | {line}");
            } else if line.starts_with("grid plan approve") {
                grid.wait_asked(1);
            } else if line.starts_with("grid plugin new") {
                grid.wait_in(1, "close");
            }
            line.into()
        });
        assert_eq!(grid.repo.read("b.txt"), "two\n");
        assert_has(grid.ok("plugin ls"), "my-gate");
    }

    #[test]
    fn the_plugins_pages_commands_run() {
        let grid = Grid::shop();
        let prepared = |line: &str| toolchain::run(&mut grid.command(line)).ok();
        std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/plugins"), grid.repo.join("plugins")).unwrap();
        let key = grid.data("plugin keygen");
        grid.repo.write("key.pem", key["private_key"].as_str().unwrap());
        prepared("plugin new repro");
        for folder in ["repro", "plugins/diff-budget", "plugins/no-secrets", "plugins/protected-paths"] {
            prepared(&format!("plugin build {folder}"));
        }
        prepared("plugin pack repro --key key.pem --out repro-0.1.0.gridplugin");
        prepared("plugin pack plugins/diff-budget --key key.pem --out diff-budget-0.1.0.gridplugin");
        prepared("plugin install plugins/no-secrets");
        prepared("plugin install plugins/protected-paths");
        follow(&grid, "docs/plugins.md", toolchain::run, |line| {
            ready(&grid, line).replace("<fingerprint>", key["fingerprint"].as_str().unwrap())
        });
    }
}
