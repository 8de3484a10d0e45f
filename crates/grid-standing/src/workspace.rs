//! An agent's `workspace/`: its key, logs, memory and sessions.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use grid_api::signing::Identity;
use grid_core::{Refusal, network::KEY_FILE};

pub struct Workspace(pub PathBuf);

impl Workspace {
    pub fn of(agent: &Path) -> Self {
        Self(agent.join("workspace"))
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.0.join(KEY_FILE)
    }

    /// Where its sessions work.
    pub(crate) fn files(&self) -> PathBuf {
        self.0.join("files")
    }

    pub(crate) fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    pub(crate) fn memory(&self) -> PathBuf {
        self.0.join("memory/memory.md")
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    /// Holds locks.
    pub(crate) fn run(&self) -> PathBuf {
        self.0.join("run")
    }

    /// For its owner's eyes only, and never for git's.
    pub fn create(&self) -> Result<(), Refusal> {
        let make = || {
            let folders = [self.files(), self.sessions(), self.memory().with_file_name(""), self.logs(), self.run()];
            folders.iter().try_for_each(|folder| fs::DirBuilder::new().recursive(true).mode(0o700).create(folder))?;
            fs::write(self.0.join(".gitignore"), "*\n")
        };
        make().map_err(|error| Refusal::file(&self.0, error))
    }

    /// The lock is held for as long as the agent runs.
    pub(crate) fn hold(&self) -> Result<File, Refusal> {
        let path = self.run().join("agent.lock");
        let lock = File::create(&path).map_err(|error| Refusal::file(&path, error))?;
        let running = |_| {
            Refusal::contract(
                format!("the agent in {} is already running", self.0.with_file_name("").display()),
                "stop that one first",
            )
        };
        lock.try_lock().map(|()| lock).map_err(running)
    }

    /// The lock is held from when it has registered.
    pub(crate) fn announce(&self) -> io::Result<File> {
        File::create(self.run().join("ready.lock")).and_then(|lock| lock.lock().map(|()| lock))
    }

    pub fn is_running(&self) -> bool {
        grid_system::is_locked(&self.run().join("ready.lock"))
    }

    /// A copy of another agent's folder must not speak as that agent, so it gets a key of its own. A moved one keeps its key.
    pub(crate) fn make_key_once(&self) -> Result<(), Refusal> {
        let (mark, here) =
            (self.run().join("place"), self.0.canonicalize().map_err(|error| Refusal::file(&self.0, error))?);
        let original = fs::read_to_string(&mark).ok().and_then(|place| Path::new(&place).canonicalize().ok());
        let shared = original.filter(|place| *place != here).and_then(|place| fs::read(Self(place).key()).ok());
        if shared.is_some() && shared == fs::read(self.key()).ok() {
            fs::remove_file(self.key()).map_err(|error| Refusal::file(&self.key(), error))?;
        }
        grid_system::write_durably(&mark, here.as_os_str().as_encoded_bytes())?;
        let make = || {
            // A temporary file is its owner's alone.
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            writeln!(file, "{}", Identity::generate())?;
            file.as_file().sync_all()?;
            file.persist_noclobber(self.key())?;
            File::open(&self.0)?.sync_all()
        };
        if self.key().exists() { Ok(()) } else { make().map_err(|error| Refusal::file(&self.key(), error)) }
    }
}
