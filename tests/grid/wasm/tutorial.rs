//! The tutorial in `docs/writing-gates.md`, followed as it is written.

use super::toolchain;
use crate::support::*;

const STEP_ENDS: &str = "== the step has ended ==";

/// Each `sh` block, with the lines of the `text` block after it, which are among those that it prints.
fn steps(page: &str) -> Vec<(&str, Vec<&str>)> {
    let tutorial = page.split_once("\n## Tutorial\n").unwrap().1;
    let tutorial = tutorial.split_once("\n## ").unwrap().0;
    let mut steps = Vec::new();
    for block in tutorial.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => steps.push((commands, Vec::new())),
            ("text", shown) => steps.last_mut().unwrap().1.extend(shown.lines()),
            (other, _) => panic!("a reader cannot run a block of {other}"),
        }
    }
    steps
}

/// `…` stands for anything.
fn fits(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == line };
    line.strip_prefix(start)
        .is_some_and(|line| (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| fits(rest, end)))
}

#[test]
fn each_step_prints_what_the_page_shows_and_the_gate_blocks_with_exit_4() {
    let (grid, page) = (Grid::stopped(), read("docs/writing-gates.md"));
    let (steps, folder) = (steps(&page), grid.root.join("empty"));
    std::fs::create_dir(&folder).unwrap();
    assert!(!folder.starts_with(env!("CARGO_MANIFEST_DIR")));
    toolchain::lend(&grid, "grid", env!("CARGO_BIN_EXE_grid"));

    // The tutorial starts a daemon in a home of its own, which a failed step must not leave running.
    let mut script = "exec 2>&1\ntrap '[ $? = 0 ] || grid stop --force' EXIT\n".to_owned();
    script.extend(steps.iter().map(|(commands, _)| format!("{commands}echo '{STEP_ENDS}'\n")));
    let printed = toolchain::run(grid.program("sh").args(["-ec", &script]).current_dir(&folder)).ok();

    assert_eq!(printed.matches(STEP_ENDS).count(), steps.len());
    for ((commands, shown), printed) in steps.iter().zip(printed.split(STEP_ENDS)) {
        let mut lines = printed.lines();
        for shown in shown {
            assert!(lines.any(|line| fits(shown, line)), "no {shown:?} from:\n{commands}\nwhich printed:\n{printed}");
        }
    }
    for verb in ["new", "build", "test", "keygen", "pack", "trust", "install"] {
        assert_has(&script, &format!("grid plugin {verb}"));
    }
    assert_has(&printed, "\nexit 4\n");
}
