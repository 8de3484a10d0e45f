//! A scratch git repository, or a card's worktree of one.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use super::{Run, read, write};

#[derive(Clone)]
pub struct Repo {
    pub path: PathBuf,
    /// Holds the git identity.
    pub home: PathBuf,
}

impl Repo {
    pub fn try_git(&self, line: &str) -> Run {
        let mut git = Command::new("git");
        git.args(shlex::split(line).unwrap()).current_dir(&self.path).env_clear();
        Run::of(git.env("PATH", super::grid::tools()).env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1"))
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.try_git(line).ok()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        write(self.join(name), text);
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        read(self.join(name))
    }

    pub fn commit(&self, name: &str, text: &str) -> &Self {
        self.write(name, text).git(&format!("add -- '{name}'"));
        self.git(&format!("commit -q -m 'Write {name}' -- '{name}'"));
        self
    }

    pub fn tip(&self) -> String {
        self.git("rev-parse HEAD")
    }
}
