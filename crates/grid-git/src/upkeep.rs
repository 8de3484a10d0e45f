//! Looking over worktrees: how a branch stands, which cards will conflict, and which folders no card owns.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use grid_core::{Card, Checkout, Refusal, Slug, Work, autoconfigure};

use crate::{
    Repositories,
    program::{Git, split_nul},
    project::read_hint,
    snapshot::{base_tips, keep, merge, read_work},
    worktree,
};

/// A branch against its base, and against its copy on the remote if it has one.
pub struct Standing {
    pub ahead: u32,
    pub behind: u32,
    pub of_upstream: Option<(u32, u32)>,
    pub uncommitted: usize,
}

impl Repositories {
    pub async fn standing(&self, card: &Card, checkout: &Checkout) -> Result<Standing, Refusal> {
        let (git, work) = (Git::at(&checkout.repo), read_work(card, checkout).await?);
        let apart = async |other: &str| {
            let counts =
                git.read(["rev-list", "--left-right", "--count", &format!("{}...{other}", work.head.0)]).await.ok()?;
            counts.split_once('\t').and_then(|(ahead, behind)| ahead.parse().ok().zip(behind.parse().ok()))
        };
        let (ahead, behind) = apart(&base_tips(checkout).await?.1.0).await.unwrap_or_default();
        let of_upstream =
            apart(&format!("refs/remotes/{}/{}", checkout.remote.as_deref().unwrap_or("origin"), checkout.branch))
                .await;
        Ok(Standing { ahead, behind, of_upstream, uncommitted: work.uncommitted.len() })
    }

    /// The files in which two cards' work conflicts. Only those that both change can, so most pairs cost nothing.
    pub async fn conflicts(&self, ours: &[Work], theirs: &[Work]) -> Result<Vec<String>, Refusal> {
        let mut files = Vec::new();
        for ours in ours {
            let Some(theirs) = theirs.iter().find(|theirs| theirs.snapshot.repo == ours.snapshot.repo) else {
                continue;
            };
            let is_shared = |path: &String| ours.contents.contains_key(path) && theirs.contents.contains_key(path);
            if ours.is_unlanded() && theirs.is_unlanded() && ours.contents.keys().any(is_shared) {
                files.extend(
                    merge(&Git::at(&ours.snapshot.repo), &ours.snapshot.commit, &theirs.snapshot.commit)
                        .await?
                        .1
                        .into_iter()
                        .filter(is_shared),
                );
            }
        }
        Ok(files)
    }

    /// Removes a worktree that no card has, after keeping a snapshot of it. Returns the uncommitted files that stop that.
    pub async fn remove_orphan(&self, card: &Slug, checkout: &Checkout, force: bool) -> Result<Vec<String>, Refusal> {
        let work = read_work(&Card::blank(card.clone()), checkout).await?;
        if !force && !work.uncommitted.is_empty() {
            return Ok(work.uncommitted);
        }
        self.require_no_nested_work(card, checkout, &work).await?;
        keep(card, &Git::at(&checkout.repo), &work.snapshot.commit).await?;
        self.remove_worktree(&checkout.repo, &checkout.path).await.map(|()| Vec::new())
    }
}

/// The repository's worktrees, each with its branch.
pub async fn worktrees_of(repo: &Path) -> Result<Vec<(PathBuf, Option<String>)>, Refusal> {
    let short =
        |(path, branch): (_, Option<String>)| (path, branch.map(|name| name.trim_start_matches("refs/heads/").into()));
    Ok(worktree::list(repo).await?.into_iter().map(short).collect())
}

/// Mends the links between a repository that has moved and its worktrees.
pub async fn repair(repo: &Path) -> Result<(), Refusal> {
    Git::at(repo).read(["worktree", "repair"]).await.map(drop)
}

/// The bytes in a folder, not following links.
pub fn size_of(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| {
        entry.metadata().map_or(0, |found| if found.is_dir() { size_of(&entry.path()) } else { found.len() })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
}

/// A `grid.toml` for this repository, or nothing if its files suggest none.
pub async fn propose(repo: &Path) -> Result<String, Refusal> {
    let names = fs::read_dir(repo)
        .map_err(|error| Refusal::file(repo, error))?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let read = |name: String| {
        let text = autoconfigure::READ.contains(&name.as_str()).then(|| read_hint(&repo.join(&name))).flatten();
        (name, text.unwrap_or_default())
    };
    let ignored = Git::at(repo)
        .read(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", ".env*"])
        .await?;
    let ignored: Vec<_> = split_nul(&ignored).filter(|name| !name.contains('/')).map(String::from).collect();
    Ok(autoconfigure::propose(&names.map(read).collect::<BTreeMap<_, _>>(), &ignored))
}
