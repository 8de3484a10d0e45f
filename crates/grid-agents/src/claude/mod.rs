//! The `claude` runtime: Claude Code over stream-json. The process lives for one turn, and the next turn resumes it.

mod conversation;
pub mod hooks;
pub(crate) mod requests;
pub(crate) mod tools;
pub(crate) mod wire;

use std::{ffi::OsString, io};

use grid_core::{TurnEnd, network::definition::PermissionMode};

use crate::{Launch, Launcher, Line, Program, Runtime, Turn, pipes::Piped, runtime::failed};
use conversation::Conversation;

pub(crate) const NAME: &str = "Claude Code";

#[derive(Default)]
pub struct Claude {
    /// Auto mode unless given.
    pub mode: Option<PermissionMode>,
    pub args: Vec<OsString>,
}

impl Runtime for Claude {
    async fn run(&self, launcher: &Launcher, mut turn: Turn, mut line: Line) -> TurnEnd {
        let mut ended = run(self, launcher, &turn, &mut line).await;
        if must_begin_again(&ended, &mut turn, &line) {
            ended = run(self, launcher, &turn, &mut line).await;
        }
        ended.map_or_else(|error| failed(format!("{NAME} could not run: {error}")), |(end, _)| end)
    }
}

/// A conversation that was cut off before it was saved cannot be resumed, so it is forgotten. `ended` says whether it began.
pub(crate) fn must_begin_again(ended: &io::Result<(TurnEnd, bool)>, turn: &mut Turn, line: &Line) -> bool {
    matches!(ended, Ok((TurnEnd::Failed { .. }, false)))
        && turn.conversation.take().is_some()
        && !line.messages.is_closed()
}

/// Claude Code with these arguments, and those that the turn calls for.
pub(crate) fn launch(turn: &Turn, args: impl IntoIterator<Item = impl Into<OsString>>) -> Launch {
    let mut argv = Program::CLAUDE.argv();
    // The worktree's own settings are the agent's to rewrite, so they must not grant it anything.
    argv.extend(["--setting-sources", "user"].map(Into::into));
    argv.extend(turn.choice.model.iter().map(|model| format!("--model={model}").into()));
    argv.extend(turn.choice.effort.map(|effort| format!("--effort={effort}").into()));
    argv.extend(turn.conversation.iter().map(|conversation| format!("--resume={conversation}").into()));
    argv.extend(args.into_iter().map(Into::into));
    Launch::new(argv, &turn.worktrees[0], Program::CLAUDE.env(turn.env.clone()))
}

/// Also says whether the conversation began.
async fn run(claude: &Claude, launcher: &Launcher, turn: &Turn, line: &mut Line) -> io::Result<(TurnEnd, bool)> {
    #[rustfmt::skip]
    let mut launch = launch(turn, [
        "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
        "--permission-prompt-tool", "stdio", "--permission-mode", &claude.mode.unwrap_or(PermissionMode::Auto).to_string(),
        "--disallowedTools", "EnterPlanMode,ExitPlanMode,EnterWorktree,ExitWorktree",
    ]);
    // Named as an added folder, the worktree still gives its CLAUDE.md.
    launch.argv.extend(turn.folders().into_iter().flat_map(|folder| ["--add-dir".into(), folder.into()]));
    launch.argv.extend(claude.args.iter().cloned());
    let (process, stdin, stdout) = Piped::start(launcher, &launch, turn)?;
    let mut has_begun = false;
    let end = async {
        let mut conversation = Conversation::new(turn, line, stdin, stdout)?;
        let end = conversation.hold().await;
        has_begun = conversation.has_begun;
        end
    };
    Ok((process.finish(NAME, end.await).await?, has_begun))
}
