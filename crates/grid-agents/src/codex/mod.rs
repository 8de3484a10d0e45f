//! The `codex` runtime: Codex's app-server. The process lives for one turn, and the next turn resumes its thread.

mod requests;
mod thread;
mod wire;

use grid_core::TurnEnd;

use crate::{Launch, Launcher, Line, Program, Runtime, Turn, hooks::TURN_COMMAND, pipes::Piped, runtime::failed};

const NAME: &str = "Codex";

pub struct Codex;

impl Runtime for Codex {
    async fn run(&self, launcher: &Launcher, turn: Turn, mut line: Line) -> TurnEnd {
        let run = async {
            let (process, stdin, stdout) = Piped::start(launcher, &launch(&turn), &turn)?;
            let end = async { thread::Thread::new(&turn, &mut line, stdin, stdout)?.hold().await };
            process.finish(NAME, end.await).await
        };
        run.await.unwrap_or_else(|error| failed(format!("{NAME} could not run: {error}")))
    }
}

fn launch(turn: &Turn) -> Launch {
    // The user's own Codex rules skip its approvals, but not this hook, which may wait on a person.
    let hook =
        format!("hooks.PreToolUse=[{{hooks=[{{type='command',command='{TURN_COMMAND} || exit 2',timeout=604800}}]}}]");
    let settings = [
        hook.as_str(),
        // A login shell would lose this `grid` from PATH.
        "allow_login_shell=false",
        // What is typed into an approved terminal is never put for approval.
        "features.unified_exec_tty=false",
        "shell_environment_policy.ignore_default_excludes=true",
    ];
    let argv =
        Program::CODEX.argv().into_iter().chain(settings.into_iter().flat_map(|setting| ["-c".into(), setting.into()]));
    Launch::new(argv, &turn.worktrees[0], Program::CODEX.env(turn.env.clone()))
}
