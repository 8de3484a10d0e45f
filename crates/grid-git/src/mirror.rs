//! The git directory that a sandboxed process has in place of the repository's, which it can only read.
//!
//! It borrows the repository's objects and settings. Grid takes commits from it by fetching, and runs nothing else in it. Its
//! process can put a link anywhere in it but at a mount, so Grid writes there only by renaming into a folder that is one.

use std::{
    fs, io,
    os::unix::fs::{MetadataExt, OpenOptionsExt, symlink},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use grid_agents::Sandbox;
use grid_core::{ObjectId, Refusal};
use serde::{Deserialize, Serialize};

use crate::{
    Turns,
    program::{Git, PROGRAM},
};

/// In a worktree's own git directory, once something confined has been given that worktree.
const FOLDER: &str = "grid-confined";
const TO_REPOSITORY: &str = "../../../..";
const FETCHED: &str = "refs/worktree/grid-fetched";
/// What the file `HEAD` says in a repository whose refs are in tables.
const REFTABLE_HEAD: &str = "refs/heads/.invalid";
const MERGE_FILES: [&str; 3] = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"];
static TURNS: LazyLock<Turns> = LazyLock::new(Turns::default);

/// From now on, Grid's own git runs nothing that the worktree holds.
pub(crate) fn distrust(git_dir: &Path) -> Result<(), Refusal> {
    // To see whether a nested repository is dirty, git runs `git status` there, under that one's own settings.
    let script = format!(
        "#!/bin/sh\n[ \"$1\" != status ] || exit 0\nunset GIT_EXEC_PATH\nexec {} \"$@\"\n",
        shlex::try_quote(&PROGRAM.to_string_lossy()).unwrap_or_default()
    );
    let (folder, write) = (git_dir.join(FOLDER).join("exec"), |path| {
        fs::File::options().write(true).create_new(true).mode(0o755).open(path)
    });
    match fs::create_dir_all(&folder).and_then(|()| write(folder.join("git"))) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        made => made
            .and_then(|mut file| io::Write::write_all(&mut file, script.as_bytes()))
            .map_err(|error| Refusal::file(&folder, error)),
    }
}

pub(crate) fn wary(git: Git, git_dir: &Path) -> Git {
    let exec = git_dir.join(FOLDER).join("exec");
    if exec.exists() {
        git.configured("core.hooksPath=/dev/null").configured("core.fsmonitor=false").with("GIT_EXEC_PATH", exec)
    } else {
        git
    }
}

pub(crate) struct Mirror {
    /// The worktree's real git directory.
    real: PathBuf,
    own: PathBuf,
}

/// How the two stood when they last agreed.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Agreed {
    real: String,
    own: String,
}

fn plain_text(path: &Path) -> String {
    let is_plain = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() < 4096);
    is_plain.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}

/// The commit that a merge under way brings in.
pub(crate) fn merging(git_dir: &Path) -> Option<ObjectId> {
    plain_text(&git_dir.join("MERGE_HEAD"))
        .lines()
        .next()
        .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map(|id| ObjectId(id.into()))
}

/// Puts the worktree's branch and index at a commit, and leaves its files.
pub(crate) async fn settle_at(
    git: &Git,
    git_dir: &Path,
    head: &ObjectId,
    merging: Option<&ObjectId>,
) -> Result<(), Refusal> {
    git.read(["reset", "--quiet", &head.0, "--"]).await?;
    match merging {
        Some(other) if git.tree_of(other).await.is_ok() => {
            grid_system::write_durably(&git_dir.join("MERGE_HEAD"), format!("{}\n", other.0).as_bytes())
        }
        _ => Ok(()),
    }
}

/// For when the owner and the agent have both committed. The files already hold both sides, so a conflict loses nothing.
pub(crate) async fn joined(git: &Git, ours: &ObjectId, theirs: &ObjectId) -> Result<ObjectId, Refusal> {
    if git.is_ancestor(&ours.0, &theirs.0).await? {
        return Ok(theirs.clone());
    }
    let tree = crate::snapshot::merge(git, ours, theirs).await?.0.unwrap_or(git.tree_of(theirs).await?);
    let args =
        ["commit-tree", "--no-gpg-sign", "-m", "Merge the agent's commits", &tree.0, "-p", &ours.0, "-p", &theirs.0];
    git.clone().by_user().await?.read(args).await.map(ObjectId)
}

impl Mirror {
    /// The one that agents share, turn after turn.
    pub fn of_agents(git_dir: &Path) -> Self {
        Self { real: git_dir.into(), own: git_dir.join(FOLDER).join("git") }
    }

    /// For the set-up command. Nothing is ever taken from it, and it stays because submodules keep their own git directories there.
    pub fn of_setup(git_dir: &Path) -> Self {
        Self { real: git_dir.into(), own: git_dir.join(FOLDER).join("setup") }
    }

    /// A new one, which nothing is taken from unasked.
    pub fn scratch(git_dir: &Path) -> Self {
        let mirror = Self { real: git_dir.into(), own: git_dir.join(FOLDER).join("scratch") };
        let _ = (fs::remove_dir_all(&mirror.own), fs::remove_file(mirror.record()));
        mirror
    }

    fn record(&self) -> PathBuf {
        self.own.with_extension("json")
    }

    pub fn exists(&self) -> bool {
        self.record().exists()
    }

    fn agreed(&self) -> Agreed {
        serde_json::from_str(&plain_text(&self.record())).unwrap_or_default()
    }

    fn agree(&self, head: &ObjectId, own: String) -> Result<(), Refusal> {
        grid_system::write_durably(
            &self.record(),
            serde_json::to_vec(&Agreed { real: self.real_state(head), own }).unwrap_or_default(),
        )
    }

    fn real_state(&self, head: &ObjectId) -> String {
        format!("{} {:?}", head.0, merging(&self.real))
    }

    /// The ref that holds the card's commits, whatever the agent has checked out.
    fn branch(&self) -> String {
        match plain_text(&self.real.join("HEAD")).trim().strip_prefix("ref: ") {
            Some(REFTABLE_HEAD) => plain_text(&self.own.with_extension("branch")),
            name => name.unwrap_or("HEAD").into(),
        }
    }

    /// Changes whenever that ref does, and takes no git to read.
    fn own_state(&self) -> String {
        let loose = plain_text(&self.own.join(self.branch()));
        let packed = self.own.join("packed-refs").symlink_metadata().map(|file| (file.ino(), file.ctime_nsec())).ok();
        format!("{loose:.100} {packed:?} {:?}", merging(&self.own))
    }

    pub async fn fetch(&self, git: &Git) -> Result<ObjectId, Refusal> {
        let git = git.clone().configured("fetch.fsckObjects=true").configured("protocol.file.allow=always");
        let args = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            &self.own.to_string_lossy(),
            &format!("+{}:{FETCHED}", self.branch()),
        ];
        git.read(args).await?;
        git.read(["rev-parse", FETCHED]).await.map(ObjectId)
    }

    /// Brings what has been committed there onto the card's branch.
    pub async fn take_in(&self, git: &Git) -> Result<(), Refusal> {
        if !self.exists() {
            return Ok(());
        }
        let _turn = TURNS.take(&self.own).await;
        let (own, agreed) = (self.own_state(), self.agreed());
        if own == agreed.own {
            return Ok(());
        }
        let (head, ours) = (self.fetch(git).await?, ObjectId(git.read(["rev-parse", "HEAD"]).await?));
        let tip = if agreed.real.starts_with(&ours.0) { head.clone() } else { joined(git, &ours, &head).await? };
        settle_at(git, &self.real, &tip, merging(&self.own).as_ref()).await?;
        self.agree(&head, own)
    }

    /// Gives it the repository's refs, and the worktree's HEAD and index if those have moved.
    pub async fn hand_out(&self, git: &Git) -> Result<(), Refusal> {
        let _turn = TURNS.take(&self.own).await;
        let listed =
            git.read(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"]);
        let (refs, heads) = tokio::try_join!(listed, git.read(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]))?;
        let (head, name) = heads.split_once('\n').unwrap_or((&heads, "HEAD"));
        if self.branch() != name {
            grid_system::write_durably(&self.own.with_extension("branch"), name)?;
        }
        let (head, agreed) = (ObjectId(head.into()), self.agreed());
        let (has_moved, has_news) = (self.real_state(&head) != agreed.real, self.own_state() != agreed.own);
        let write = || {
            if !self.exists() {
                self.create(head.0.len() > 40)?;
            }
            self.put("packed-refs", format!("{refs}\n").trim_start().as_bytes())?;
            if has_moved {
                let loose = name.strip_prefix("refs/heads/").and_then(|branch| branch.split('/').next());
                let _ = loose
                    .map(|first| self.own.join("refs/heads").join(first))
                    .map(|path| fs::remove_dir_all(&path).or_else(|_| fs::remove_file(path)));
                self.put(
                    "HEAD",
                    if name == "HEAD" { format!("{}\n", head.0) } else { format!("ref: {name}\n") }.as_bytes(),
                )?;
                let names = fs::read_dir(&self.real)?.flatten().filter_map(|file| file.file_name().into_string().ok());
                let shared = Vec::from_iter(names.filter(|name| name.starts_with("sharedindex.")));
                for file in shared.iter().map(String::as_str).chain(["index"]).chain(MERGE_FILES) {
                    let _ = fs::remove_file(self.own.join(file));
                    fs::read(self.real.join(file)).map_or(Ok(()), |bytes| self.put(file, &bytes))?;
                }
            }
            io::Result::Ok(())
        };
        write().map_err(|error| Refusal::file(&self.own, error))?;
        self.agree(&head, if has_news && !has_moved { agreed.own } else { self.own_state() })
    }

    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let staged = self.own.with_extension("new");
        fs::write(&staged, bytes).and_then(|()| fs::rename(staged, self.own.join(name)))
    }

    fn create(&self, is_sha256: bool) -> io::Result<()> {
        let _ = fs::remove_dir_all(&self.own);
        ["refs/heads", "objects/info"].iter().try_for_each(|folder| fs::create_dir_all(self.own.join(folder)))?;
        let format = if is_sha256 {
            "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256"
        } else {
            "repositoryformatversion = 0"
        };
        // No key can be read there, so nothing can be signed.
        let config = format!(
            "[include]\npath = {TO_REPOSITORY}/config\n[core]\nbare = false\n{format}\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[commit]\ngpgsign = false\n"
        );
        fs::write(self.own.join("config"), config)?;
        fs::write(self.own.join("commondir"), ".\n")?;
        fs::write(self.own.join("objects/info/alternates"), format!("../{TO_REPOSITORY}/objects\n"))?;
        let shared = ["hooks", "info", "shallow"].map(|name| (format!("{TO_REPOSITORY}/{name}"), self.own.join(name)));
        shared
            .iter()
            .filter(|(target, _)| self.own.join(target).exists())
            .try_for_each(|(target, link)| symlink(target, link))
    }

    /// With settings and hooks of its own, which installers expect to write.
    pub fn mount_unlocked(&self, worktree: &Path, sandbox: &mut Sandbox) -> Result<(), Refusal> {
        let hooks = self.own.join("hooks");
        let _ = (fs::remove_file(&hooks), fs::create_dir(&hooks));
        self.mount(worktree, sandbox).map(|()| sandbox.read.retain(|path| *path != self.own.join("config")))
    }

    pub fn mount(&self, worktree: &Path, sandbox: &mut Sandbox) -> Result<(), Refusal> {
        let link = self.own.with_extension("link");
        fs::write(&link, format!("gitdir: {}\n", self.own.display())).map_err(|error| Refusal::file(&link, error))?;
        sandbox.overlays.push((link, worktree.join(".git")));
        sandbox.write.extend(["", "refs", "refs/heads", "objects"].map(|name| self.own.join(name)));
        sandbox.read.extend(["config", "commondir", "objects/info"].map(|name| self.own.join(name)));
        Ok(())
    }
}
