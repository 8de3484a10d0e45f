//! A tmux server of Grid's own, so that the user's sessions and configuration are left alone.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use rustix::process::{Pid, test_kill_process};
use tokio::{io::AsyncWriteExt, process::Command};

use crate::{Environment, Launch, Launcher};

pub const PROGRAM: &str = "tmux";
const TIME_TO_CLOSE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Server {
    pub socket: PathBuf,
}

/// One of its sessions, which has one window.
pub struct Window {
    server: Server,
    name: String,
}

impl Server {
    /// tmux would change a dot or a colon itself.
    pub fn window(&self, name: &str) -> Window {
        Window { server: self.clone(), name: name.replace(['.', ':'], "_") }
    }

    pub async fn windows(&self) -> Vec<Window> {
        let listed = if self.socket.exists() { self.run(["list-sessions", "-F", "#S"], "").await.ok() } else { None };
        listed.unwrap_or_default().lines().map(|name| self.window(name)).collect()
    }

    async fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &str) -> io::Result<String> {
        let mut command = Command::new(PROGRAM);
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket).args(args).current_dir("/");
        command
            .env_clear()
            .envs(Environment::ordinary().0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child =
            command.spawn().map_err(|error| io::Error::other(format!("{PROGRAM} is needed on PATH: {error}")))?;
        let _ = child.stdin.take().expect("it was piped").write_all(input.as_bytes()).await;
        let output = child.wait_with_output().await?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(io::Error::other(format!("{PROGRAM}: {}", String::from_utf8_lossy(&output.stderr).trim()))),
        }
    }
}

impl PartialEq for Window {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Window {
    fn target(&self) -> String {
        format!("={}:", self.name)
    }

    pub fn attach_command(&self) -> Vec<String> {
        [PROGRAM, "-S", &self.server.socket.to_string_lossy(), "attach", "-t", &self.target()].map(Into::into).into()
    }

    /// Its supervisor, while it is open.
    pub async fn pid(&self) -> Option<Pid> {
        let panes = self.server.run(["list-panes", "-s", "-t", &self.target(), "-F", "#{pane_pid}"], "").await.ok()?;
        Pid::from_raw(panes.lines().next()?.parse().ok()?)
    }

    pub(super) async fn open(&self, launcher: &Launcher, launch: &Launch, errors: &Path) -> io::Result<Pid> {
        let mut args =
            ["new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", "120", "-y", "40", "-s", &self.name, "--"]
                .map(Into::into)
                .to_vec();
        args.extend(launch.clone().in_terminal(&launcher.program, errors)?);
        // The server may be exiting with its last window just as this one is asked for.
        let pid = match self.server.run(&args, "").await {
            Ok(pid) => pid,
            Err(_) => self.server.run(&args, "").await?,
        };
        pid.trim().parse().ok().and_then(Pid::from_raw).ok_or_else(|| io::Error::other("tmux named no process"))
    }

    /// As if they were typed, even while the user scrolls back.
    pub(super) async fn press(&self, keys: &str) -> io::Result<()> {
        let (name, target) = (self.name.as_str(), self.target());
        self.server
            .run(["load-buffer", "-b", name, "-", ";", "paste-buffer", "-b", name, "-r", "-d", "-t", &target], keys)
            .await
            .map(drop)
    }

    pub(super) async fn screen(&self) -> String {
        let screen = self.server.run(["capture-pane", "-p", "-t", &self.target()], "").await.unwrap_or_default();
        Vec::from_iter(screen.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric))).join("\n")
    }

    /// Returns once it has no process.
    pub async fn close(&self) {
        let Some(pid) = self.pid().await else { return };
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
        let _ = tokio::time::timeout(TIME_TO_CLOSE, gone(pid)).await;
        let _ = self.server.run(["kill-session", "-t", &self.target()], "").await;
    }
}

/// The process is tmux's child, so it can only be looked for.
pub(super) async fn gone(pid: Pid) {
    while test_kill_process(pid).is_ok() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
