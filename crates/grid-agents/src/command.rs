//! The `command` runtime: any shell command, with the prompt on its standard input. Its exit ends the turn.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::Path,
    process::Stdio,
};

use grid_core::{
    TurnEnd,
    spend::{Money, Usage},
    text::clean,
};
use serde::Deserialize;

use crate::{
    Launch, Launcher, Line, Runtime, Site, Turn,
    launcher::{Process, explain_denial},
    logs::append_to,
    meter::Meter,
    runtime::failed,
    tail,
};

const REPORT_CAP_BYTES: u64 = 64 << 10;

pub struct ShellCommand(pub String);

/// What a command may write to the file `$GRID_REPORT` before it exits.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TurnReport {
    cost_usd: Option<f64>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    model: Option<String>,
    /// When its usage limit resets, in seconds since the Unix epoch.
    limited_until: Option<i64>,
}

impl TurnReport {
    /// The command may have left a link there, to a file that only the daemon can read.
    async fn take(launcher: &Launcher, site: &Site, path: &Path) -> io::Result<Self> {
        let text = match &site.link {
            Some(link) => {
                let script = r#"[ -L "$1" ] || [ ! -f "$1" ] || cat "$1"; rm -f "$1""#;
                link.sh(launcher, script, &[&path.to_string_lossy()], Stdio::null()).await.unwrap_or_default()
            }
            None if !path.symlink_metadata().is_ok_and(|file| file.is_file()) => return Ok(Self::default()),
            None => {
                let text = io::read_to_string(File::open(path)?.take(REPORT_CAP_BYTES));
                fs::remove_file(path).and(text)?
            }
        };
        Ok(if text.is_empty() && site.link.is_some() { Self::default() } else { serde_json::from_str(&clean(&text))? })
    }
}

impl ShellCommand {
    fn start(&self, launcher: &Launcher, turn: &Turn, report: &Path) -> io::Result<Process> {
        // A file, so that a command which never reads its input cannot block the daemon.
        let mut prompt = tempfile::tempfile_in(turn.transcript.with_file_name(""))?;
        writeln!(prompt, "{}", turn.prompt(false))?;
        prompt.rewind()?;
        let log = append_to(&turn.transcript)?;
        let env = turn.env.clone().with("GRID_REPORT", report);
        let env = env.with("GRID_MODEL", turn.choice.model.as_deref().unwrap_or_default());
        let env = env.with("GRID_EFFORT", turn.choice.effort.map_or("", |effort| effort.as_str()));
        launcher.spawn(
            &Launch::shell(&self.0, &turn.worktrees[0], env).at(&turn.site),
            [prompt.into(), log.try_clone()?.into(), log.into()],
        )
    }
}

impl Runtime for ShellCommand {
    async fn run(&self, launcher: &Launcher, turn: Turn, mut line: Line) -> TurnEnd {
        let report = turn.folder.join("report.json");
        let mut process = match self.start(launcher, &turn, &report) {
            Ok(process) => process,
            Err(error) => return failed(format!("its command could not start: {error}")),
        };
        let stopped = async { while line.messages.recv().await.is_some() {} };
        let ended = tokio::select! {
            ended = process.wait() => ended,
            () = stopped => process.stop().await,
        };
        explain_denial(&turn.site, &ended, &turn.transcript);
        let TurnReport { cost_usd, input_tokens, output_tokens, model, limited_until } =
            match TurnReport::take(launcher, &turn.site, &report).await {
                Ok(report) => report,
                Err(error) => return failed(format!("its $GRID_REPORT cannot be read: {error}")),
            };
        let tokens = input_tokens.or(output_tokens).map(|_| (input_tokens.unwrap_or(0), output_tokens.unwrap_or(0)));
        let usage = Usage::reported(tokens, cost_usd.map(Money::from_dollars));
        Meter::new(&turn, &line.reports, grid_core::Runtime::Command).add(model.as_deref(), usage, true);
        match limited_until {
            Some(seconds) => TurnEnd::Limited { until: seconds.saturating_mul(1000) },
            None if ended.is_success() => TurnEnd::Completed,
            None => failed(format!("its command {ended}\n{}", tail(&turn.transcript, 5)).trim_end()),
        }
    }
}
