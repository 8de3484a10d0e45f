//! The `tmux` runtime: the interactive Claude Code, in a window that lasts as long as its session. Hooks say what it
//! does, and Grid types its messages.

mod events;
mod pane;
mod server;
mod tokens;

use std::{fs, io};

use grid_core::TurnEnd;
use serde_json::{Map, json};

use crate::{
    Launch, Launcher, Line, Runtime, Turn,
    claude::{self, NAME, must_begin_again},
    hooks::TURN_COMMAND,
    runtime::failed,
};
use pane::Pane;
pub use server::{Server, Window};

impl Runtime for Window {
    async fn run(&self, launcher: &Launcher, mut turn: Turn, mut line: Line) -> TurnEnd {
        let mut ended = self.take_turn(launcher, &turn, &mut line).await;
        if must_begin_again(&ended, &mut turn, &line) {
            ended = self.take_turn(launcher, &turn, &mut line).await;
        }
        ended.map_or_else(|error| failed(format!("{NAME} could not run in tmux: {error}")), |(end, _)| end)
    }
}

impl Window {
    /// Also says whether the conversation began.
    async fn take_turn(&self, launcher: &Launcher, turn: &Turn, line: &mut Line) -> io::Result<(TurnEnd, bool)> {
        let mut pane = Pane::new(self, turn, line)?;
        let end = match self.pid().await {
            Some(pid) => pane.adopt(pid).await?,
            None => pane.start(self.open(launcher, &launch(turn)?.at(&turn.site), &turn.errors()).await?).await?,
        };
        // The next try then starts clean, and no limit's reset has it go on by itself.
        if matches!(end, TurnEnd::Failed { .. } | TurnEnd::Limited { .. }) {
            self.close().await;
        }
        Ok((end, pane.has_begun))
    }
}

fn launch(turn: &Turn) -> io::Result<Launch> {
    let hook = |event: &&str| {
        let mut hook = json!({ "type": "command", "command": TURN_COMMAND, "timeout": 60 });
        match *event {
            "PreToolUse" => hook["onFailure"] = json!("block"),
            // It waits on a person.
            "PermissionRequest" => hook["timeout"] = json!(604_800),
            _ => {}
        }
        (event.to_string(), json!([{ "hooks": [hook] }]))
    };
    let settings = json!({
        "hooks": Map::from_iter(events::HOOKED.iter().map(hook)),
        "disableAllHooks": false,
        "statusLine": { "type": "command", "command": TURN_COMMAND },
        "permissions": { "additionalDirectories": turn.folders() },
    });
    #[rustfmt::skip]
    let mut launch = claude::launch(turn, [
        "--settings", &settings.to_string(), "--permission-mode", "default", "--disallowedTools", "EnterPlanMode,EnterWorktree,ExitWorktree",
    ]);
    // Named as an added folder, the worktree still gives its CLAUDE.md.
    launch.argv.extend(["--add-dir".into(), turn.worktrees[0].clone().into()]);
    // As a message, the brief would be lost to an early Esc, or to /clear.
    let brief = turn.transcript.with_file_name("brief.md");
    fs::write(&brief, &turn.opening)?;
    launch.argv.extend(["--append-system-prompt-file".into(), brief.into()]);
    // Its transcript leaves out the tokens that a title or a suggestion costs.
    // In a sandbox it cannot tell which repository this is, or save an answer, so it would ask about trust in every window.
    if turn.site.sandbox.is_some() {
        launch.env = launch.env.with("CLAUDE_CODE_SANDBOXED", "1");
    }
    launch.env = launch
        .env
        .with("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1")
        .with("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false");
    Ok(launch)
}
