//! The one place that starts an agent, a check or anything else that runs a card's code.

use std::{
    ffi::OsString,
    fmt,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use grid_core::Refusal;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};

use crate::{
    Environment,
    logs::{self, append_to},
    supervisor,
};

/// A program to run.
#[derive(Clone, Debug)]
pub struct Launch {
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Environment,
    /// How long it may run on after the daemon has gone, for a step that is worse cut off than finished.
    pub patience: Duration,
}

impl Launch {
    pub fn new(argv: impl IntoIterator<Item = impl Into<OsString>>, cwd: &Path, env: Environment) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), cwd: cwd.into(), env, patience: Duration::ZERO }
    }

    /// The command that runs this in a terminal, under `grid` as its supervisor. It reads what to run from a file beside
    /// `errors`, so that no secret is among its arguments.
    pub fn in_terminal(self, grid: &Path, errors: &Path) -> io::Result<[OsString; 3]> {
        let Launch { argv, cwd, env, .. } = self;
        let order = supervisor::Order {
            argv,
            cwd,
            env: env.with("TERM", "tmux-256color").0.into_iter().collect(),
            errors: errors.into(),
        };
        let mut file = tempfile::NamedTempFile::new_in(errors.with_file_name(""))?;
        serde_json::to_writer(&mut file, &order)?;
        Ok([grid.into(), supervisor::IN_TERMINAL.into(), file.keep()?.1.into()])
    }

    pub fn shell(command: &str, cwd: &Path, env: Environment) -> Self {
        Self::new(["/bin/sh", "-c", command], cwd, env)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ended {
    Exited(i32),
    TimedOut(Duration),
    NotStarted(String),
}

impl Ended {
    pub fn is_success(&self) -> bool {
        *self == Ended::Exited(0)
    }
}

impl From<io::Result<ExitStatus>> for Ended {
    fn from(status: io::Result<ExitStatus>) -> Self {
        status.map_or_else(
            |error| Ended::NotStarted(error.to_string()),
            |status| Ended::Exited(status.code().unwrap_or(-1)),
        )
    }
}

impl fmt::Display for Ended {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ended::Exited(status) => write!(out, "exited with status {status}"),
            Ended::TimedOut(limit) => write!(out, "timed out after {} s", limit.as_secs()),
            Ended::NotStarted(cause) => write!(out, "could not start: {cause}"),
        }
    }
}

pub struct Launcher {
    /// This program, which is also the supervisor.
    pub program: PathBuf,
    folder: PathBuf,
    lifeline: File,
}

impl Launcher {
    /// Waits until every process of the last daemon has gone. `folder` holds the locks that show it.
    pub fn open(program: PathBuf, folder: PathBuf) -> Result<Self, Refusal> {
        let take = || {
            fs::create_dir_all(&folder)?;
            let children = File::create(folder.join(supervisor::CHILDREN_LOCK))?;
            children.lock()?;
            let lifeline = File::create(folder.join(supervisor::LIFELINE_LOCK))?;
            lifeline.lock().map(|()| lifeline)
        };
        Ok(Self { lifeline: take().map_err(|error| Refusal::file(&folder, error))?, program, folder })
    }

    /// Has every supervisor end its processes, and waits until they have.
    pub fn close(&self) {
        let _ = self.lifeline.unlock();
        let _ = File::open(self.folder.join(supervisor::CHILDREN_LOCK)).and_then(|children| children.lock());
    }

    pub(crate) fn spawn(&self, launch: &Launch, [stdin, stdout, stderr]: [Stdio; 3]) -> io::Result<Process> {
        let mut command = Command::new(&self.program);
        command.arg0(supervisor::NAME).arg(&self.folder).arg(std::process::id().to_string());
        command.arg(launch.patience.as_millis().to_string()).args(&launch.argv);
        command.current_dir(&launch.cwd).env_clear().envs(&launch.env.0);
        let child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn();
        child.map(Process).map_err(|error| io::Error::other(format!("{error}, in {}", launch.cwd.display())))
    }

    /// Runs to the end or the timeout, with its output in a new file at `log`.
    pub async fn run(&self, launch: &Launch, log: &Path, timeout: Duration) -> Ended {
        self.run_until(launch, log, timeout, std::future::pending()).await.expect("nothing stops it")
    }

    /// Like [`run`](Self::run), but returns none if `stop` comes first.
    pub async fn run_until(
        &self,
        launch: &Launch,
        log: &Path,
        timeout: Duration,
        stop: impl Future<Output = ()>,
    ) -> Option<Ended> {
        logs::remove(log);
        let started =
            append_to(log).and_then(|log| self.spawn(launch, [Stdio::null(), log.try_clone()?.into(), log.into()]));
        let mut process = match started {
            Ok(process) => process,
            Err(error) => return Some(Ended::NotStarted(error.to_string())),
        };
        let ended = tokio::select! {
            ended = process.wait() => return Some(ended),
            () = tokio::time::sleep(timeout) => Some(Ended::TimedOut(timeout)),
            () = stop => None,
            never = logs::keep_short(log) => match never {},
        };
        process.stop().await;
        ended
    }
}

/// A running supervisor. It exits only after all of its descendants have.
pub(crate) struct Process(pub Child);

impl Process {
    pub async fn wait(&mut self) -> Ended {
        self.0.wait().await.into()
    }

    pub async fn stop(&mut self) -> Ended {
        self.terminate();
        self.wait().await
    }

    fn terminate(&self) {
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}
