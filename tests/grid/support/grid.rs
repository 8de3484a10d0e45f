//! A Grid of the test's own: its home, daemon and environment. The daemon is stopped when it is dropped.

use std::{
    env, fs,
    os::unix::fs::{DirBuilderExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
};

use rustix::process::Signal;
use tempfile::TempDir;

use super::{Repo, Run, Value, eventually, is_alive, json, read, signal, write, write_script};

pub const NOTE: &str =
    "## Needs your eyes\nnone\n## Assumptions\nnone\n## What changed\nA file.\n## How to test\nRead it.\n";

/// Most scripted agents keep files outside their worktree, so a test asks for the sandbox with [`Grid::sandboxed`].
const LEFT_OUT: [&str; 10] =
    ["bwrap", "claude", "codex", "gemini", "copilot", "opencode", "qwen", "git-lfs", "notify-send", "osascript"];

/// A folder of the system's programs, less any agent: a test must never reach the developer's own.
pub(super) fn tools() -> &'static Path {
    static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools");
        fs::create_dir_all(&folder).unwrap();
        let system = ["/usr/bin", "/bin"].iter().flat_map(|bin| fs::read_dir(bin).unwrap()).map(|e| e.unwrap().path());
        for program in [which::which("git").unwrap()].into_iter().chain(system) {
            let name = program.file_name().unwrap();
            let _ = match LEFT_OUT.iter().any(|left_out| name == *left_out) {
                true => fs::remove_file(folder.join(name)),
                false => symlink(&program, folder.join(name)),
            };
        }
        folder
    });
    &TOOLS
}

pub struct Grid {
    pub root: PathBuf,
    pub home: PathBuf,
    /// The project `shop`, once [`Grid::with_shop`] has made it.
    pub repo: Repo,
    pub env: Vec<(String, String)>,
    _folder: TempDir,
}

impl Grid {
    pub fn stopped() -> Self {
        Self::under("scratch")
    }

    pub fn under(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join(name);
        let (home, user) = (root.join("grid"), root.join("user"));
        write(user.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        fs::DirBuilder::new().mode(0o700).create(&home).unwrap();
        // Compiling the gate once for each test would take longer than the tests.
        let compiled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        fs::create_dir_all(&compiled).unwrap();
        symlink(compiled, home.join("compiled")).unwrap();
        Self { repo: Repo { path: root.join("shop"), home: user }, root, home, env: Vec::new(), _folder: folder }
    }

    /// Gives it bubblewrap, if the machine has that. Call it before the daemon starts.
    pub fn sandboxed(self) -> Self {
        fs::create_dir_all(self.root.join("bin")).unwrap();
        which::which("bwrap").iter().for_each(|bwrap| symlink(bwrap, self.root.join("bin/bwrap")).unwrap());
        self
    }

    /// Running, with one project, on the `manual` runtime.
    pub fn shop() -> Self {
        Self::stopped().with_shop("main")
    }

    pub fn with_shop(self, branch: &str) -> Self {
        self.repository("shop", branch).commit("a.txt", "one\n");
        self.ok("init");
        self
    }

    /// Like [`Grid::shop`], with this shell script as the agent. `$ROOT` in it is the scratch folder.
    pub fn with_agent(script: &str) -> Self {
        let grid = Self::shop();
        grid.set_agent(script);
        grid
    }

    pub fn set_agent(&self, script: &str) {
        write_script(self.root.join("agent"), &format!("ROOT=$GRID_HOME/..\nNOTE=$ROOT/note.md\n{script}"));
        write(self.root.join("note.md"), NOTE);
        self.ok(r#"settings set agent.command 'exec "$GRID_HOME/../agent"'"#);
        self.ok("settings set runtime command");
    }

    /// The same for an agent that can see only its worktree. `hand_in` in the script finishes the card.
    pub fn set_travelling_builder(&self, script: &str) {
        let start = "[ \"$GRID_ROLE\" = builder ] || exit 0\nhand_in() { grid execution finish --note note.md; }";
        self.repo
            .commit("note.md", NOTE)
            .commit(".gitignore", "*.tmp\n")
            .commit("agent.sh", &format!("{start}\n{script}\n"));
        self.ok("settings set agent.command 'exec sh agent.sh'");
        self.ok("settings set runtime command");
    }

    pub fn repository(&self, name: &str, branch: &str) -> Repo {
        let repo = Repo { path: self.root.join(name), ..self.repo.clone() };
        fs::create_dir_all(&repo.path).unwrap();
        repo.git(&format!("init -q -b {branch}"));
        repo
    }

    pub fn set_env(&mut self, name: &str, value: impl ToString) {
        self.env.push((name.into(), value.to_string()));
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = env::join_paths([&self.root.join("bin"), tools()]).unwrap();
        command.current_dir(if self.repo.path.exists() { &self.repo.path } else { &self.root }).stdin(Stdio::null());
        command.env_clear().env("PATH", path).env("HOME", &self.repo.home).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GRID_HOME", &self.home).env("GRID_PORT", "0").envs(self.env.iter().cloned());
        command
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_grid"));
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).ok()
    }

    #[track_caller]
    pub fn data(&self, line: &str) -> Value {
        serde_json::from_str::<Value>(&self.ok(&format!("{line} --json"))).unwrap()["data"].take()
    }

    #[track_caller]
    pub fn card(&self, number: u32) -> Value {
        self.data(&format!("card show {number}"))["card"].take()
    }

    pub fn file(&self, number: u32) -> PathBuf {
        self.home.join(format!("workspace/cards/shop/shop-{number}.md"))
    }

    pub fn history(&self, number: u32) -> String {
        self.ok(&format!("card history {number}"))
    }

    #[track_caller]
    pub fn wait(&self, number: u32, holds: impl Fn(&Value) -> bool) -> Value {
        let mut card = Value::Null;
        eventually("the card is as expected", || {
            card = self.card(number);
            holds(&card)
        });
        card
    }

    #[track_caller]
    pub fn wait_in(&self, number: u32, stage: &str) -> Value {
        let card = self.wait(number, |card| card["stage"] == stage || !card["hold"].is_null());
        assert_eq!(card["stage"], stage, "{}", self.history(number));
        card
    }

    /// Why the card is held, once it is.
    #[track_caller]
    pub fn wait_held(&self, number: u32) -> String {
        self.wait(number, |card| !card["hold"].is_null())["hold"]["message"].as_str().unwrap().into()
    }

    /// The card's first item in the Queue, once it has one.
    #[track_caller]
    pub fn wait_asked(&self, number: u32) -> Value {
        self.wait(number, |card| card["queue"] != json!([]))["queue"][0].take()
    }

    #[track_caller]
    pub fn save_plan(&self, number: u32, nodes: Value) {
        let file = self.scratch("saved.json", json!({ "nodes": nodes }).to_string());
        self.ok(&format!("plan save {file} --card {number} --reason because"));
    }

    #[track_caller]
    pub fn wait_node(&self, number: u32, id: &str, status: &str) -> Value {
        let mut result = Value::Null;
        eventually(&format!("{id} is {status}"), || {
            result = self.data(&format!("execution status --card {number}"))["results"][id].take();
            result["status"] == status
        });
        result
    }

    #[track_caller]
    pub fn worktree(&self, number: u32) -> Repo {
        let card = self.wait(number, |card| card["worktree"].is_string() || !card["hold"].is_null());
        Repo { path: card["worktree"].as_str().unwrap_or_else(|| panic!("{card}")).into(), ..self.repo.clone() }
    }

    /// Gives the project a check, so that Grid raises nothing about the lack of one.
    pub fn checked(self) -> Self {
        self.repo.commit("grid.toml", "checks.test = 'true'\n");
        self
    }

    /// Files a card straight into Doing, and returns its worktree.
    #[track_caller]
    pub fn begin(&self, title: &str) -> Repo {
        let number = self.data(&format!("card new '{title}' --stage doing"))["card"]["number"].as_u64().unwrap();
        self.worktree(number as u32)
    }

    /// Writes a file outside the repository, and returns its quoted path.
    pub fn scratch(&self, name: &str, text: impl AsRef<[u8]>) -> String {
        write(self.root.join(name), text);
        shlex::try_quote(self.root.join(name).to_str().unwrap()).unwrap().into()
    }

    pub fn finish_with(&self, number: u32, note: &str) -> Run {
        self.run(&format!("execution finish --card {number} --note {}", self.scratch("handed-in.md", note)))
    }

    #[track_caller]
    pub fn finish(&self, number: u32) -> String {
        self.finish_with(number, NOTE).ok()
    }

    /// Hands the card in and approves it, which starts its landing.
    #[track_caller]
    pub fn approve(&self, number: u32) {
        self.finish(number);
        self.ok(&format!("review approve {number}"));
    }

    pub fn pid(&self) -> i32 {
        self.data("status")["pid"].as_i64().unwrap() as i32
    }

    /// The most memory that the daemon has ever had, in KiB. Where the system does not say, what it has now.
    pub fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap_or_default();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak.unwrap_or_else(|| {
            Run::of(self.program("ps").args(["-o", "rss=", "-p", &self.pid().to_string()])).ok().trim().parse().unwrap()
        })
    }

    pub fn url(&self) -> String {
        self.data("status")["url"].as_str().unwrap().into()
    }

    /// What the last daemon to start wrote in `daemon.json`.
    pub fn announced(&self) -> Value {
        serde_json::from_str(&read(self.home.join("daemon.json"))).unwrap()
    }

    pub fn token(&self) -> String {
        read(self.home.join("active-token"))
    }

    pub fn kill(&self) {
        let pid = self.pid();
        signal(pid, Signal::KILL);
        eventually("the daemon is dead", || !is_alive(pid) && self.data("status")["running"] == false);
    }
}

impl Drop for Grid {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.run("card history 1").stdout);
            eprintln!("{}", self.run("card transcript 1").stdout);
            eprintln!("{}", fs::read_to_string(self.home.join("gridd.log")).unwrap_or_default());
        }
        self.env.clear();
        let _ = self.run("stop --force --windows");
    }
}
