//! An agent's process that is spoken to on its standard input and output.

use std::{fs::File, io, path::PathBuf, process::Stdio, time::Duration};

use grid_core::TurnEnd;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout},
    sync::mpsc,
};

use crate::{Launch, Launcher, Turn, launcher::Process, logs::append_to, runtime::failed, tail};

const TIME_TO_EXIT: Duration = Duration::from_secs(5);

pub struct Piped {
    process: Process,
    errors: PathBuf,
}

impl Piped {
    pub fn start(launcher: &Launcher, launch: &Launch, turn: &Turn) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let errors = append_to(&turn.transcript).map(|_| turn.errors())?;
        let mut process = launcher
            .spawn(&launch.clone().at(&turn.site), [Stdio::piped(), Stdio::piped(), File::create(&errors)?.into()])?;
        let (stdin, stdout) = process.0.stdin.take().zip(process.0.stdout.take()).expect("both were piped");
        Ok((Self { process, errors }, stdin, stdout))
    }

    /// With its input closed after a turn, an agent saves the conversation and exits. One that gave no `end` is stopped.
    pub async fn finish(mut self, name: &str, end: io::Result<Option<TurnEnd>>) -> io::Result<TurnEnd> {
        if matches!(end, Ok(Some(_))) {
            let _ = tokio::time::timeout(TIME_TO_EXIT, self.process.wait()).await;
        }
        let ended = self.process.stop().await;
        Ok(end?.unwrap_or_else(|| failed(format!("{name} {ended}\n{}", tail(&self.errors, 5)).trim_end())))
    }
}

pub type Incoming = Lines<BufReader<ChildStdout>>;

/// Writes one JSON value on each line.
#[derive(Clone)]
pub struct Outgoing(mpsc::UnboundedSender<Value>);

impl Outgoing {
    pub fn send(&self, message: Value) {
        let _ = self.0.send(message);
    }
}

/// One writer, apart from the reader, so that neither side can fill a pipe and wait on the other.
pub fn json_lines(mut stdin: ChildStdin, stdout: ChildStdout) -> (Outgoing, Incoming) {
    let (sender, mut messages) = mpsc::unbounded_channel::<Value>();
    tokio::spawn(async move {
        while let Some(message) = messages.recv().await {
            let _ = stdin.write_all(format!("{message}\n").as_bytes()).await;
        }
    });
    (Outgoing(sender), BufReader::new(stdout).lines())
}
