//! One runner that is ready for use: an SSH connection that every command shares, and Grid's own program at its other end.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs::File,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Mutex,
    time::{Duration, Instant},
};

use grid_core::{
    Refusal, Runtime,
    place::{Runner, RunnerKind},
};
use grid_system::locked;

use crate::{Environment, Launch, Launcher, Program, launcher::Process, logs::append_to, supervisor::ON_RUNNER, tail};

const TIME_TO_CONNECT: Duration = Duration::from_secs(40);
const PROGRAMS_VERSION: &str = env!("CARGO_PKG_VERSION");
/// Nobody is there to answer a prompt, and no key of the user's may be lent to the host.
#[rustfmt::skip]
const OPTIONS: [&str; 9] = [
    "-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=15", "-oForwardAgent=no", "-oForwardX11=no", "-oControlPersist=no",
    "-oRemoteCommand=none", "-oLogLevel=ERROR", "-oClearAllForwardings=yes",
];
/// Prints its folder, platform and login PATH, and then what of `$3` is missing.
const SURVEY: &str = r#"set -e; umask 077; root=${1:-$HOME/.grid-runner}/$2; mkdir -p "$root/bin"; cd "$root"; rm -f daemon.sock
PATH=$("${SHELL:-sh}" -lc 'printf "\n%s\n" "$PATH"' 2>/dev/null </dev/null | tail -n 1):$PATH
echo; pwd -P; uname -sm; echo "$PATH"; for tool in $3; do command -v "$tool" >/dev/null || printf '%s ' "$tool"; done; echo ."#;
const RECEIVE: &str = r#"set -e; cd "$1"; cat >grid.new; chmod +x grid.new; ./grid.new version >/dev/null; mv -f grid.new grid; echo "$2" >build"#;

#[derive(Debug)]
pub struct Link {
    pub runner: Runner,
    /// This daemon's own folder there.
    pub root: PathBuf,
    /// Why it can have no sandbox.
    pub sandbox_fault: Option<String>,
    pub(crate) path: String,
    /// On this machine. It holds the connection's socket, whose whole path could be too long for one.
    folder: PathBuf,
    master: Mutex<Option<Process>>,
}

fn quoted(words: &[impl AsRef<str>]) -> String {
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}

impl Link {
    /// `id` tells this daemon from others that use the host, and `port` is its own.
    pub(super) async fn open(launcher: &Launcher, runner: &Runner, id: &str, port: u16) -> Result<Self, Refusal> {
        let (root, path, folder) = (PathBuf::new(), String::new(), launcher.folder.clone());
        let mut link =
            Self { runner: runner.clone(), root, sandbox_fault: None, path, folder, master: Mutex::default() };
        let (chosen, tools) = (
            runner.folder.clone().unwrap_or_default(),
            if runner.kind == RunnerKind::Slurm { "git srun" } else { "git" },
        );
        let said = link
            .sh(launcher, SURVEY, &[&chosen.to_string_lossy(), &format!("{id}-{}", runner.name), tools], Stdio::null())
            .await?;
        let lines: Vec<_> = said.lines().collect();
        let [ref greeting @ .., root, platform, path, missing] = lines[..] else { return Err(link.fault(&said)) };
        if let Some(line) = greeting.iter().find(|line| !line.is_empty()) {
            let message = format!("the shell on {} prints `{line}` before each command, which breaks git", runner.name);
            return Err(Refusal::contract(message, "have its start-up files print only in an interactive shell"));
        }
        if missing != "." {
            return Err(Refusal::contract(
                format!("{} lacks {}", runner.name, missing.trim_end_matches([' ', '.'])),
                "install that there",
            ));
        }
        (link.root, link.path) = (root.into(), format!("{root}/bin:{path}"));
        link.connect(launcher, port).await?;
        link.provide_program(launcher, platform).await?;
        let tried =
            link.sh(launcher, r#"PATH=$1; exec grid "$2" --sandbox"#, &[&link.path, ON_RUNNER], Stdio::null()).await?;
        link.sandbox_fault = tried.lines().last().filter(|fault| !fault.is_empty()).map(String::from);
        Ok(link)
    }

    /// Where a session there reaches the daemon.
    pub fn socket(&self) -> PathBuf {
        self.root.join("daemon.sock")
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    fn control(&self) -> String {
        format!("ssh-{}", self.runner.name)
    }

    fn ssh(&self, master: &str) -> Vec<String> {
        let own = [format!("-oControlPath={}", self.control()), format!("-oControlMaster={master}")];
        ["ssh", "-T"].into_iter().chain(OPTIONS).map(String::from).chain(own).collect()
    }

    /// What git runs in place of `ssh`.
    pub fn ssh_command(&self) -> String {
        format!("cd {} && {}", quoted(&[self.folder.to_string_lossy()]), quoted(&self.ssh("no")))
    }

    /// A repository there, as git names it.
    pub fn url(&self, repo: &Path) -> String {
        let host = self.runner.host.as_ref().map(|host| format!("[{host}]:")).unwrap_or_default();
        format!("{host}{}", repo.display())
    }

    pub(crate) fn supervisor(&self) -> [String; 2] {
        [self.root.join("bin/grid").display().to_string(), ON_RUNNER.into()]
    }

    /// Those of this machine say nothing of another's cluster.
    pub(crate) fn slurm_variables(&self) -> Vec<&str> {
        Vec::from_iter(self.runner.host.is_none().then_some("SLURM_CONF"))
    }

    pub(crate) fn launch(&self, words: &[impl AsRef<str>]) -> Launch {
        let argv: Vec<OsString> = match &self.runner.host {
            Some(host) => self
                .ssh("no")
                .into_iter()
                .chain([host.clone(), format!("exec {}", quoted(words))])
                .map(Into::into)
                .collect(),
            None => words.iter().map(|word| word.as_ref().into()).collect(),
        };
        Launch::new(
            argv,
            &self.folder,
            Environment::ordinary().passing(&["SSH_AUTH_SOCK", "KRB5CCNAME"]).passing(&self.slurm_variables()),
        )
    }

    pub fn fault(&self, cause: &str) -> Refusal {
        let name = &self.runner.name;
        Refusal::contract(
            format!("the runner {name} failed: {}", cause.trim()),
            format!("mend that, and try it with grid runner test {name}"),
        )
    }

    /// A script of Grid's own, outside any sandbox.
    pub async fn sh(&self, launcher: &Launcher, script: &str, args: &[&str], input: Stdio) -> Result<String, Refusal> {
        let launch = self.launch(&[&["sh", "-c", script, "sh"], args].concat());
        launcher.output(&launch, input).await.map_err(|cause| self.fault(&cause))
    }

    /// Returns the agents that it has. On Slurm, the controller must answer.
    pub async fn try_out(&self, launcher: &Launcher) -> Result<Vec<String>, Refusal> {
        let names =
            BTreeSet::from_iter(Runtime::ALL.iter().filter_map(|runtime| Some(Program::of(runtime.account())?.name)));
        let first = if self.runner.kind == RunnerKind::Slurm { "sinfo >/dev/null" } else { ":" };
        let script = format!(
            r#"set -e; PATH=$1; shift; {first}; echo; for name; do ! command -v "$name" >/dev/null || printf '%s ' "$name"; done; echo"#
        );
        let said =
            self.sh(launcher, &script, &Vec::from_iter([&*self.path].into_iter().chain(names)), Stdio::null()).await?;
        Ok(said.lines().last().unwrap_or_default().split_whitespace().map(Into::into).collect())
    }

    /// The connection is a process of the daemon's, and ends with it.
    async fn connect(&self, launcher: &Launcher, port: u16) -> Result<(), Refusal> {
        let Some(host) = &self.runner.host else { return Ok(()) };
        let control = self.folder.join(self.control());
        let log = control.with_extension("log");
        let _ = [&control, &log].map(std::fs::remove_file);
        let rest = ["-N".into(), host.clone()];
        let launch =
            Launch { argv: self.ssh("yes").into_iter().chain(rest).map(Into::into).collect(), ..self.launch(&[""]) };
        let master =
            append_to(&log).and_then(|log| launcher.spawn(&launch, [Stdio::null(), Stdio::null(), log.into()]));
        *self.master() = Some(master.map_err(|error| self.fault(&error.to_string()))?);
        let started = Instant::now();
        while !control.exists() {
            if !self.is_open() || started.elapsed() > TIME_TO_CONNECT {
                return Err(self.fault(&format!("it could not be connected to: {}", tail(&log, 5))));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        // Asked for apart, so that the forwards in the user's own config are neither made nor needed.
        let (control, forward) =
            (format!("-oControlPath={}", self.control()), format!("-R{}:127.0.0.1:{port}", self.socket().display()));
        let argv = ["ssh", "-F", "/dev/null", &control, "-O", "forward", &forward, host].map(Into::into).into();
        launcher.output(&Launch { argv, ..launch }, Stdio::null()).await.map(drop).map_err(|cause| self.fault(&cause))
    }

    fn master(&self) -> std::sync::MutexGuard<'_, Option<Process>> {
        locked(&self.master)
    }

    pub(super) fn is_open(&self) -> bool {
        self.master().as_mut().is_none_or(|master| matches!(master.0.try_wait(), Ok(None)))
    }

    /// This very program where it can run there, and otherwise the host's own of the same version.
    async fn provide_program(&self, launcher: &Launcher, platform: &str) -> Result<(), Refusal> {
        let (bin, unread) =
            (&self.root.join("bin").display().to_string(), |error| Refusal::file(&launcher.program, error));
        let own = launcher.program.metadata().map_err(unread)?;
        let build = &format!("{PROGRAMS_VERSION} {} {:?}", own.len(), own.modified().ok());
        if self
            .sh(launcher, r#"[ -x "$1/grid" ] && grep -qxF "$2" "$1/build""#, &[bin, build], Stdio::null())
            .await
            .is_ok()
        {
            return Ok(());
        }
        let system = rustix::system::uname();
        let cause = match format!("{} {}", system.sysname().to_string_lossy(), system.machine().to_string_lossy()) {
            here if here != platform => format!("it is {platform}, and this machine is {here}"),
            _ => match self
                .sh(launcher, RECEIVE, &[bin, build], File::open(&launcher.program).map_err(unread)?.into())
                .await
            {
                Ok(_) => return Ok(()),
                Err(refusal) => refusal.message,
            },
        };
        let adopt = r#"PATH=${2#*:}; rm -f "$1/grid.new"; grid version | grep -qF "grid $3 " && ln -sf "$(command -v grid)" "$1/grid""#;
        self.sh(launcher, adopt, &[bin, &self.path, PROGRAMS_VERSION], Stdio::null()).await.map(drop).map_err(|_| {
            let message = format!("this Grid cannot run on {}: {cause}", self.runner.name);
            Refusal::contract(
                message,
                format!("install Grid {PROGRAMS_VERSION} there, with cargo install, so that grid is on its PATH"),
            )
        })
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.master().iter().for_each(Process::terminate);
    }
}
