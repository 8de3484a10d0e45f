//! `grid tui`, in real tmux.

use crate::support::*;

struct Terminal<'a>(&'a Grid);

impl Terminal<'_> {
    fn tmux(&self, line: &str) -> Run {
        Run::of(
            self.0.program("tmux").args(["-u", "-S"]).arg(self.0.root.join("tmux")).args(shlex::split(line).unwrap()),
        )
    }

    #[track_caller]
    fn press(&self, keys: &str, expected: &str) -> String {
        let mut screen = String::new();
        self.tmux(&format!("send-keys {keys}")).ok();
        eventually(expected, || {
            screen = self.tmux("capture-pane -p").stdout;
            screen.contains(expected)
        });
        screen
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        eprintln!("{}", self.tmux("capture-pane -p").stdout);
        let _ = self.tmux("kill-server");
    }
}

#[test]
fn a_card_is_started_reviewed_and_closed_at_80_by_24_and_after_a_resize() {
    let grid = Grid::shop().checked();
    grid.ok("card new 'Fix the cart' --body 'Trim it. \u{1b}[2J'");
    let terminal = Terminal(&grid);
    terminal
        .tmux(&format!(
            "-f /dev/null new-session -d -x 80 -y 24 '{} tui; echo left with $?; sleep 600'",
            env!("CARGO_BIN_EXE_grid")
        ))
        .ok();
    let board = terminal.press("", "1 Fix the cart");
    assert!(board.contains("CLOSE (0)") && board.contains("q quit"), "{board}");
    terminal.press("x", "PREPARE (1)");
    terminal.press("Enter", r"Trim it. \u{1b}[2J");
    terminal.press("Tab", "You are the planner");
    terminal.press("Tab", "of 20000 tokens");
    terminal.press("Tab", "route: inbox → [prepare]");

    grid.save_plan(1, json!([task("a", &[])]));
    terminal.press("Escape", "Queue (1)");
    terminal.press("Tab", "[1] approve");
    terminal.press("1 y", "Nothing waits on you");
    grid.worktree(1).write("b.txt", "two\n");
    for line in ["execution start a --card 1", "execution report a passed done --card 1"] {
        grid.ok(line);
    }
    grid.finish(1);
    terminal.press("Tab", "REVIEW (1)");
    terminal.press("c y", "its work is not approved");

    terminal.tmux("resize-window -x 160 -y 40").ok();
    eventually("the stages stand side by side", || {
        terminal.press("", "").lines().any(|line| line.contains("INBOX") && line.contains("CLOSE"))
    });
    terminal.press("a", "+two");
    let long = format!("three {} tail\n", "x".repeat(2400));
    grid.worktree(1).write("b.txt", &long);
    terminal.press("a y", "not the snapshot that you read");
    terminal.tmux("resize-window -x 5 -y 2").ok();
    terminal.tmux("resize-window -x 80 -y 24").ok();
    terminal.press("Left", "NEEDS YOUR EYES");
    terminal.press("a", "+three");
    terminal.press(&"j ".repeat(30), "tail");
    terminal.press("a y", "approved");
    grid.wait_in(1, "verify");
    terminal.press("c y", "moved to close");
    terminal.press("q", "left with 0");
    assert_eq!(grid.repo.read("b.txt"), long);
}
