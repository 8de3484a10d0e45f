//! Running `git`.

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, LazyLock},
    time::Duration,
};

use grid_agents::{Environment, Launch, Launcher, Site, tail};
use grid_core::{ObjectId, Refusal};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Child,
};

use crate::recent;

/// By its whole path a program is started without first copying the daemon's memory map.
pub(crate) static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| which::which("git").unwrap_or_else(|_| "git".into()));

/// For a step that may run the user's hooks or signing program.
const HOOK_TIMEOUT: Duration = Duration::from_secs(600);
/// A checkout that is cut off half way is worse than one that finishes after the daemon has gone.
const PATIENCE: Duration = Duration::from_secs(3);
const SIGNING: &[&str] = &["SSH_AUTH_SOCK", "GNUPGHOME", "GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*"];

#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    "GIT_SSH*", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_SSL_*", "GCM_*", "GH_*", "GITHUB_TOKEN", "GITLAB_*", "GLAB_*",
];

/// `git`, aimed at one checkout.
#[derive(Clone)]
pub struct Git {
    cwd: PathBuf,
    options: Vec<OsString>,
    env: Environment,
    timeout: Duration,
    site: Site,
}

pub struct Output {
    pub status: i32,
    pub stdout: String,
    stderr: String,
}

impl Git {
    /// The user's own checkout.
    pub fn at(repo: &Path) -> Self {
        // Housekeeping detaches itself, and would be ended half way with the step that set it off.
        let options = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"].map(Into::into).into();
        let env = Environment::ordinary().passing(SIGNING).with("GIT_TERMINAL_PROMPT", "0");
        // Any worktree can write `refs/replace/`, which would show one object and land another.
        let env = env.with("GIT_NO_REPLACE_OBJECTS", "1");
        Self { cwd: repo.into(), options, env, timeout: HOOK_TIMEOUT, site: Site::default() }
    }

    /// A worktree that an agent can write. Its `.git` file could point anywhere, so it is never consulted.
    pub fn in_worktree(worktree: &Path, git_dir: &Path) -> Self {
        let mut git = Self::at(worktree);
        git.options.extend(["--git-dir".into(), git_dir.into(), "--work-tree".into(), worktree.into()]);
        git
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env = self.env.with(name, value);
        self
    }

    /// For a fetch or a push. Its messages are read, so they are in English.
    pub fn with_credentials(mut self) -> Self {
        self.env = self.env.passing(CREDENTIALS).with("LANGUAGE", "en");
        self
    }

    /// How long a supervised command may take.
    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Where a supervised command runs.
    pub fn confined(self, site: Site) -> Self {
        Self { site, ..self }
    }

    pub fn configured(mut self, setting: &str) -> Self {
        self.options.extend(["-c".into(), setting.into()]);
        self
    }

    pub fn by_grid(self) -> Self {
        ["AUTHOR", "COMMITTER"].iter().fold(self, |git, who| {
            git.with(&format!("GIT_{who}_NAME"), "Grid").with(&format!("GIT_{who}_EMAIL"), "grid@localhost")
        })
    }

    /// Commits as the user, or as Grid where git has not been told who the user is.
    pub async fn by_user(self) -> Result<Self, Refusal> {
        Ok(if self.output(["var", "GIT_COMMITTER_IDENT"]).await?.status == 0 { self } else { self.by_grid() })
    }

    fn spawn(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, stdout: Stdio) -> Result<Child, Refusal> {
        let mut command = tokio::process::Command::new(&*PROGRAM);
        command.args(&self.options).args(args).current_dir(&self.cwd).env_clear().envs(&self.env.0);
        command
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| self.cannot_run(&error))
    }

    fn cannot_run(&self, error: &io::Error) -> Refusal {
        if self.cwd.is_dir() {
            Refusal::failure(format!("cannot run git: {error}"), "install git 2.38 or newer, then grid restart")
        } else {
            Refusal::contract(format!("{} is gone", self.cwd.display()), "put the repository back at that path")
        }
    }

    async fn finish(&self, child: Child) -> Result<Output, Refusal> {
        let output = child.wait_with_output().await.map_err(|error| self.cannot_run(&error))?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Output {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        })
    }

    pub async fn tree_of(&self, commit: &ObjectId) -> Result<ObjectId, Refusal> {
        self.id(["rev-parse", &format!("{}^{{tree}}", commit.0)]).await
    }

    /// For a command that names objects only by their ids, and so has the same answer every time.
    pub async fn about_objects(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        statuses: &[i32],
    ) -> Result<Arc<Output>, Refusal> {
        let question: Vec<_> = [self.cwd.clone().into()].into_iter().chain(args.into_iter().map(Into::into)).collect();
        if let Some(answer) = recent::answer_to(&question) {
            return Ok(answer);
        }
        let answer = Arc::new(self.accept(self.output(&question[1..]).await?, statuses)?);
        recent::note(question, &answer);
        Ok(answer)
    }

    /// The one id that such a command prints.
    pub async fn id(&self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<ObjectId, Refusal> {
        Ok(ObjectId(self.about_objects(args, &[0]).await?.stdout.trim_end().into()))
    }

    /// Points a ref at a commit. git is not started if the ref's own file shows that it does.
    pub async fn point(&self, name: &str, commit: &ObjectId) -> Result<(), Refusal> {
        if fs::read_to_string(self.cwd.join(".git").join(name)).is_ok_and(|text| text.trim_end() == commit.0) {
            return Ok(());
        }
        self.read(["update-ref", name, &commit.0]).await.map(drop)
    }

    pub async fn output(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output, Refusal> {
        self.finish(self.spawn(args, Stdio::piped())?).await
    }

    pub async fn print_to(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        file: fs::File,
    ) -> Result<(), Refusal> {
        self.accept(self.finish(self.spawn(args, file.into())?).await?, &[0]).map(drop)
    }

    /// Hands over the start of each line that a command prints, and holds no more than that.
    pub async fn lines(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        mut take: impl FnMut(&[u8]),
    ) -> Result<(), Refusal> {
        const KEPT_BYTES: u64 = 4096;
        let mut child = self.spawn(args, Stdio::piped())?;
        let (mut printed, mut line, mut is_start) =
            (BufReader::new(child.stdout.take().expect("it was piped")), Vec::new(), true);
        while (&mut printed)
            .take(KEPT_BYTES)
            .read_until(b'\n', &mut line)
            .await
            .map_err(|error| self.cannot_run(&error))?
            > 0
        {
            if is_start {
                take(&line);
            }
            is_start = line.ends_with(b"\n");
            line.clear();
        }
        self.accept(self.finish(child).await?, &[0]).map(drop)
    }

    /// What a command that must succeed prints, less the last line end.
    pub async fn read(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String, Refusal> {
        self.accept(self.output(args).await?, &[0]).map(|output| output.stdout.trim_end_matches('\n').to_owned())
    }

    /// For commands that answer no by exiting with 1.
    pub async fn ask(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output, Refusal> {
        self.accept(self.output(args).await?, &[0, 1])
    }

    fn accept(&self, output: Output, statuses: &[i32]) -> Result<Output, Refusal> {
        if statuses.contains(&output.status) {
            return Ok(output);
        }
        let message = format!("git failed in {}: {}", self.cwd.display(), output.stderr.trim());
        Err(Refusal::contract(message, "mend what git names"))
    }

    /// Runs a command that may start hooks. On failure, returns how it ended and the end of what it printed.
    pub async fn run_supervised(
        &self,
        launcher: &Launcher,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        log: &Path,
    ) -> Result<(), String> {
        let argv = [PROGRAM.as_os_str().into()]
            .into_iter()
            .chain(self.options.iter().cloned())
            .chain(args.into_iter().map(Into::into));
        let launch = Launch { patience: PATIENCE, ..Launch::new(argv, &self.cwd, self.env.clone()).at(&self.site) };
        match launcher.run(&launch, log, self.timeout).await {
            ended if ended.is_success() => Ok(()),
            ended => Err(format!("git {ended}\n{}", tail(log, 20))),
        }
    }

    pub async fn branch_tip(&self, branch: &str) -> Result<Option<ObjectId>, Refusal> {
        self.tip(&format!("refs/heads/{branch}")).await
    }

    pub async fn tip(&self, name: &str) -> Result<Option<ObjectId>, Refusal> {
        let output = self.ask(["rev-parse", "--quiet", "--verify", name]).await?;
        Ok((output.status == 0).then(|| ObjectId(output.stdout.trim().into())))
    }

    pub async fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool, Refusal> {
        Ok(self.ask(["merge-base", "--is-ancestor", earlier, later]).await?.status == 0)
    }

    /// The folder in which the repository keeps what it knows of the worktree at `path`.
    pub async fn git_dir_of(&self, path: &Path) -> Result<Option<PathBuf>, Refusal> {
        let mut common = self.cwd.join(".git");
        if !common.is_dir() {
            common = self.read(["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?.into();
        }
        let wanted = path.join(".git");
        let points_here = |folder: &PathBuf| {
            fs::read_to_string(folder.join("gitdir")).is_ok_and(|target| {
                let target = folder.join(target.trim_end_matches('\n'));
                target == wanted
                    || target.parent().and_then(|parent| parent.canonicalize().ok()).as_deref() == Some(path)
            })
        };
        Ok(fs::read_dir(common.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .find(points_here))
    }
}

pub fn split_nul(text: &str) -> impl Iterator<Item = &str> {
    text.split('\0').filter(|item| !item.is_empty())
}
