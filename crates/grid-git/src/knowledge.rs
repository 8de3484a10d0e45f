//! What skills and context packs need to know from git.

use std::path::{Path, PathBuf};

use grid_core::{Refusal, gate::Change};

use crate::program::{Git, split_nul};

const COMMITS_READ: &str = "--max-count=300";

fn git(repo: &Path) -> Git {
    Git::at(repo).with("GIT_LITERAL_PATHSPECS", "1")
}

/// The latest commits' subjects and files, the newest first. None outside a repository.
pub async fn recent_commits(repo: &Path) -> Vec<(String, Vec<String>)> {
    let args = [
        "log",
        COMMITS_READ,
        "--no-merges",
        "--no-renames",
        "--no-show-signature",
        "--name-only",
        "-z",
        "--format=%x01%s",
    ];
    let log = git(repo).read(args).await.unwrap_or_default();
    let commit = |entry: &str| {
        let mut fields = split_nul(entry).map(|field| field.trim_start_matches('\n').to_owned());
        Some((fields.next()?, fields.collect()))
    };
    log.split('\u{1}').filter_map(commit).collect()
}

pub async fn clone_latest(url: &str, into: &Path) -> Result<(), Refusal> {
    let args = ["clone", "--quiet", "--depth=1", "--", url, "."];
    Git::at(into).with_credentials().configured("protocol.ext.allow=never").read(args).await.map(drop)
}

pub async fn hooks_folder(repo: &Path) -> Result<PathBuf, Refusal> {
    Ok(git(repo).read(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).await?.into())
}

/// The files that differ from the last commit, or with `staged` those that the next would change.
pub async fn changed_files(repo: &Path, staged: bool) -> Result<Vec<String>, Refusal> {
    // A commit of named files is made from an index of its own, which only its hooks are told of.
    let index = std::env::var_os("GIT_INDEX_FILE").filter(|_| staged);
    let git = index.into_iter().fold(git(repo), |git, index| git.with("GIT_INDEX_FILE", index));
    let listed = git
        .read(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"])
        .await?;
    let wanted = split_nul(&listed).filter(|entry| !staged || !entry.starts_with([' ', '?']));
    Ok(wanted.filter_map(|entry| entry.get(3..)).map(String::from).collect())
}

/// The last commit's files at or under this path. None outside a repository.
pub async fn committed(repo: &Path, path: &str) -> Vec<String> {
    let listed = git(repo).read(["ls-tree", "-r", "--name-only", "-z", "HEAD", "--", path]).await.unwrap_or_default();
    split_nul(&listed).map(String::from).collect()
}

/// A card's work, as the gate on stale skills reads it.
pub struct Changed<'a>(pub &'a Change);

impl Changed<'_> {
    fn range(&self) -> String {
        format!("{}...{}", self.0.base.0, self.0.head.0)
    }

    /// Each file that it changes, and whether it is gone.
    pub async fn files(&self) -> Result<Vec<(PathBuf, bool)>, Refusal> {
        let listed = git(&self.0.repo).read(["diff", "--name-status", "--no-renames", "-z", &self.range()]).await?;
        Ok(Vec::from_iter(split_nul(&listed))
            .as_chunks()
            .0
            .iter()
            .map(|[change, path]| (path.into(), *change == "D"))
            .collect())
    }

    /// The files that it leaves at or under these paths.
    pub async fn kept_under(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Refusal> {
        const PATHS_PER_CALL: usize = 1000;
        let mut kept = Vec::new();
        for paths in paths.chunks(PATHS_PER_CALL) {
            let args = ["ls-tree", "-r", "--name-only", "-z", &self.0.head.0, "--"].map(PathBuf::from);
            kept.extend(split_nul(&git(&self.0.repo).read(args.iter().chain(paths)).await?).map(PathBuf::from));
        }
        Ok(kept)
    }

    /// Whether it takes this word out of the module's code, and leaves it nowhere there.
    pub async fn removes(&self, word: &str, module: &Path) -> Result<bool, Refusal> {
        let (git, within) =
            (Git::at(&self.0.repo).with("GIT_LITERAL_PATHSPECS", "0"), format!(":(literal)./{}", module.display()));
        let code = ["--", &within, ":(exclude)*.md"];
        let has = async |tree: &str| {
            git.ask(["grep", "-qIwF", "-e", word, tree].iter().chain(&code)).await.map(|found| found.status == 0)
        };
        if has(&self.0.head.0).await? {
            return Ok(false);
        }
        has(&git.read(["merge-base", &self.0.base.0, &self.0.head.0]).await?).await
    }
}
