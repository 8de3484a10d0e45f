//! The `command` runtime: any shell command, with the prompt on its standard input. Its exit ends the turn.

use std::io::{self, Seek, Write};

use grid_core::TurnEnd;

use crate::{
    Launch, Launcher, Line, Runtime, Turn,
    launcher::{Process, append_to},
    runtime::failed,
    tail,
};

pub struct ShellCommand(pub String);

impl ShellCommand {
    fn start(&self, launcher: &Launcher, turn: &Turn) -> io::Result<Process> {
        // A file, so that a command which never reads its input cannot block the daemon.
        let mut prompt = tempfile::tempfile_in(&turn.bounds.folder)?;
        writeln!(prompt, "{}", turn.prompt(false))?;
        prompt.rewind()?;
        let log = append_to(&turn.transcript)?;
        let launch = Launch::shell(&self.0, &turn.cwd, turn.env.clone());
        launcher.spawn(&launch, [prompt.into(), log.try_clone()?.into(), log.into()])
    }
}

impl Runtime for ShellCommand {
    async fn run(&self, launcher: &Launcher, turn: Turn, mut line: Line) -> TurnEnd {
        let mut process = match self.start(launcher, &turn) {
            Ok(process) => process,
            Err(error) => return failed(format!("its command could not start: {error}")),
        };
        let stopped = async { while line.inputs.recv().await.is_some() {} };
        let ended = tokio::select! {
            ended = process.wait() => ended,
            () = stopped => process.stop().await,
        };
        if ended.is_success() {
            return TurnEnd::Completed;
        }
        failed(format!("its command {ended}\n{}", tail(&turn.transcript, 5)).trim_end())
    }
}
