//! The one place that starts an agent, a check or anything else that runs a card's code.

use std::{
    ffi::OsString,
    fmt,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use grid_core::Refusal;
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
};

use crate::{
    Environment, Site,
    logs::{self, append_to},
    sandbox::DENIAL,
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
    pub site: Site,
}

impl Launch {
    pub fn new(argv: impl IntoIterator<Item = impl Into<OsString>>, cwd: &Path, env: Environment) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            cwd: cwd.into(),
            env,
            patience: Duration::ZERO,
            site: Site::default(),
        }
    }

    /// The command that runs this in a terminal, under `grid` as its supervisor. It reads what to run from a file beside
    /// `errors`, so that no secret is among its arguments.
    pub fn in_terminal(self, grid: &Path, errors: &Path) -> io::Result<[OsString; 3]> {
        let Launch { argv, cwd, env, .. } = self.wrapped();
        let order = supervisor::Order {
            errors: errors.into(),
            ..supervisor::Order::new(argv, cwd, env.with("TERM", "tmux-256color"))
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
    pub(crate) folder: PathBuf,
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
        let (mut command, launch) = (Command::new(&self.program), launch.wrapped());
        command.arg0(supervisor::NAME).arg(&self.folder).arg(std::process::id().to_string());
        command.arg(launch.patience.as_millis().to_string()).args(&launch.argv);
        command.current_dir(&launch.cwd).env_clear().envs(&launch.env.0);
        let child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn();
        child.map(Process).map_err(|error| io::Error::other(format!("{error}, in {}", launch.cwd.display())))
    }

    /// What a short command prints, or else how it failed.
    pub async fn output(&self, launch: &Launch, input: Stdio) -> Result<String, String> {
        const LONGEST: Duration = Duration::from_secs(600);
        const MOST_BYTES: u64 = 8 << 20;
        let run = async {
            let mut process = self.spawn(launch, [input, Stdio::piped(), Stdio::piped()])?;
            let (stdout, stderr) = process.0.stdout.take().zip(process.0.stderr.take()).expect("both were piped");
            let (mut stdout, mut stderr) = (stdout.take(MOST_BYTES), stderr.take(MOST_BYTES));
            let [mut printed, mut complaint] = [Vec::new(), Vec::new()];
            let read = async { tokio::try_join!(stdout.read_to_end(&mut printed), stderr.read_to_end(&mut complaint)) };
            let ended = match tokio::time::timeout(LONGEST, read).await {
                Ok(read) => read.map(|_| process.wait())?.await,
                Err(_) => (process.stop().await, Ended::TimedOut(LONGEST)).1,
            };
            io::Result::Ok((ended, [printed, complaint].map(String::from_utf8_lossy_owned)))
        };
        match run.await.map_err(|error| error.to_string())? {
            (ended, [printed, _]) if ended.is_success() => Ok(printed),
            (ended, [_, complaint]) => Err(format!("it {ended}: {}", grid_core::text::cut(complaint.trim(), 1000))),
        }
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
            ended = process.wait() => {
                explain_denial(&launch.site, &ended, log);
                return Some(ended);
            }
            () = tokio::time::sleep(timeout) => Some(Ended::TimedOut(timeout)),
            () = stop => None,
            never = logs::keep_short(log) => match never {},
        };
        process.stop().await;
        ended
    }
}

/// The kernel's own words do not say who refused.
pub(crate) fn explain_denial(site: &Site, ended: &Ended, log: &Path) {
    let is_denied = || {
        let said = logs::tail(log, 40).to_lowercase();
        let is_missing = |line: &str| {
            line.contains('/') && ["no such file", "enoent", ": not found"].iter().any(|words| line.contains(words))
        };
        ["read-only file system", "erofs"].iter().any(|words| said.contains(words)) || said.lines().any(is_missing)
    };
    if site.sandbox.is_some() && !ended.is_success() && is_denied() {
        let _ = append_to(log).and_then(|mut log| writeln!(log, "{DENIAL}"));
    }
}

/// A running supervisor. It exits only after all of its descendants have.
#[derive(Debug)]
pub(crate) struct Process(pub Child);

impl Process {
    pub async fn wait(&mut self) -> Ended {
        self.0.wait().await.into()
    }

    pub async fn stop(&mut self) -> Ended {
        self.terminate();
        self.wait().await
    }

    pub fn terminate(&self) {
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}
