//! The tour's throwaway home, repository and daemon.

use std::{
    env, fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use grid_api::{CardPage, CardView, History, Home};
use grid_core::{Event, Refusal};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, de::DeserializeOwned};
use tempfile::TempDir;

use crate::{
    daemon::wait_for,
    output::{DIM, Done, Text},
};

const PATIENCE: Duration = Duration::from_secs(120);

const FILES: [(&str, &str); 4] = [
    ("home/agent.sh", include_str!("agent.sh")),
    ("greeter/greet.sh", "echo \"Hello, world\"\n"),
    ("greeter/test.sh", "set -e\ntest \"$(sh greet.sh)\" = \"Hello, world\"\n"),
    ("greeter/grid.toml", "[checks]\ntest = \"sh test.sh\"\n"),
];

pub struct Scratch {
    folder: TempDir,
    program: PathBuf,
    daemon: Option<Child>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    data: T,
}

fn broken(cause: impl std::fmt::Display) -> Refusal {
    Refusal::failure(format!("the tour stopped: {cause}"), "run grid doctor; the tour needs only git and a shell")
}

impl Scratch {
    pub fn new() -> Result<Self, Refusal> {
        let folder = tempfile::Builder::new().prefix("grid-tour-").tempdir().map_err(broken)?;
        for (name, text) in FILES {
            let path = folder.path().join(name);
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, text)).map_err(broken)?;
        }
        let mut scratch = Self { folder, program: env::current_exe().map_err(broken)?, daemon: None };
        for args in [&["init", "-b", "main"][..], &["add", "."], &["commit", "-m", "Greet the world"]] {
            scratch.capture(Path::new("git"), args)?;
        }
        // A child in this process group, so that Ctrl-C stops it too.
        let mut daemon = scratch.command(&scratch.program);
        scratch.daemon = Some(daemon.arg0(gridd::NAME).stderr(Stdio::null()).spawn().map_err(broken)?);
        let home = Home { root: scratch.folder.path().join("home") };
        wait_for(PATIENCE, || home.daemon()).ok_or_else(|| broken("its daemon did not start"))?;
        Ok(scratch)
    }

    /// Nothing of the user's own set-up reaches it: not their home, git settings or tokens.
    fn command(&self, program: &Path) -> Command {
        let (mut command, root) = (Command::new(program), self.folder.path());
        command.current_dir(root.join("greeter")).stdin(Stdio::null()).env_clear();
        command.env("PATH", env::var_os("PATH").unwrap_or_default()).env("HOME", root).env("GIT_CONFIG_NOSYSTEM", "1");
        for who in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{who}_NAME"), "Grid tour").env(format!("GIT_{who}_EMAIL"), "tour@localhost");
        }
        command.env("GRID_HOME", root.join("home")).env("GRID_PORT", "0");
        command
    }

    fn capture(&self, program: &Path, args: &[&str]) -> Result<String, Refusal> {
        let output = self
            .command(program)
            .args(args)
            .output()
            .map_err(|error| broken(format!("{}: {error}", program.display())))?;
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
        if output.status.success() { Ok(stdout) } else { Err(broken(format!("{stdout}{stderr}"))) }
    }

    fn show(&self, name: &str, program: &Path, args: &[&str]) -> Done {
        let quoted: Vec<_> =
            args.iter().map(|arg| if arg.contains(' ') { format!("'{arg}'") } else { (*arg).into() }).collect();
        Text::default().line("").add(DIM, &format!("$ {name} {}", quoted.join(" "))).line("").print();
        Text::from(self.capture(program, args)?.trim_end()).print();
        Ok(())
    }

    pub fn grid(&self, args: &[&str]) -> Done {
        self.show("grid", &self.program, args)
    }

    pub fn git(&self, args: &[&str]) -> Done {
        self.show("git", Path::new("git"), args)
    }

    fn data<T: DeserializeOwned>(&self, verb: &str, card: &str) -> Result<T, Refusal> {
        let printed = self.capture(&self.program, &["card", verb, card, "--json"])?;
        Ok(serde_json::from_str::<Envelope<T>>(&printed).map_err(broken)?.data)
    }

    pub fn wait(&self, card: &str, is_ready: impl Fn(&CardView) -> bool) -> Result<CardPage, Refusal> {
        let found = wait_for(PATIENCE, || match self.data::<CardPage>("show", card) {
            Ok(page) => match &page.summary.card.hold {
                Some(hold) => Some(Err(broken(&hold.message))),
                None => is_ready(&page.summary.card).then_some(Ok(page)),
            },
            Err(refusal) => Some(Err(refusal)),
        });
        found.unwrap_or_else(|| Err(broken("the card did not move")))
    }

    /// Prints the chosen lines of the card's history.
    pub fn tell(&self, card: &str, is_chosen: impl Fn(&Event) -> bool) -> Done {
        let mut text = Text::default();
        for entry in self.data::<History>("history", card)?.events.iter().filter(|entry| is_chosen(&entry.detail)) {
            text.line(format!("  {}: {}", entry.actor, entry.summary));
        }
        text.print();
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(daemon) = &mut self.daemon {
            let _ = kill_process(Pid::from_child(daemon), Signal::TERM);
            let _ = daemon.wait();
        }
    }
}
