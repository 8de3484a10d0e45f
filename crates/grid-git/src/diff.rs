//! A card's diff. git writes it to a file once, and it is served from there by range, so its size costs no memory.

use std::{
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, BufRead, BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use grid_core::{
    Card, Checkout, ObjectId, Refusal, Slug, Snapshot,
    gate::Change,
    review::{ChangeKind, ChangedFile, Comment, FileKey},
};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{
    Repositories,
    changes::{self, DIFF, RawChange},
    office::{Proposed, spelled_out},
    program::Git,
    snapshot::{base_tips, merge, merge_base},
};

const DIFFS_KEPT: usize = 4;

/// One repository's part of a diff.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Range {
    pub from: ObjectId,
    pub to: Snapshot,
}

#[derive(Serialize, Deserialize)]
pub struct Diff {
    /// Names this exact comparison, so that its pages agree however the work moves on.
    pub id: String,
    pub ranges: Vec<Range>,
    pub files: Vec<ChangedFile>,
    /// The card's proposals, whose files come last.
    #[serde(default)]
    pub proposed: Vec<Snapshot>,
}

impl Repositories {
    /// What a snapshot adds to its base, or with `since` to that earlier snapshot. Merges of the base do not show.
    pub async fn range(&self, to: Snapshot, checkout: &Checkout, since: Option<&Snapshot>) -> Result<Range, Refusal> {
        let git = Git::at(&to.repo);
        let fork = merge_base(&git, &base_tips(checkout).await?.1, &to.commit).await?;
        let from = match since {
            Some(since) => merge(&git, &fork, &since.commit).await?.0.unwrap_or_else(|| since.commit.clone()),
            None => fork,
        };
        Ok(Range { from, to })
    }

    fn diffs(&self, card: &Slug) -> PathBuf {
        self.logs_of(card).join("diffs")
    }

    pub fn patch(&self, card: &Slug, id: &str) -> Result<PathBuf, Refusal> {
        let path = self.diffs(card).join(format!("{id}.patch"));
        let is_known = id.bytes().all(|byte| byte.is_ascii_hexdigit()) && path.exists();
        is_known
            .then_some(path)
            .ok_or_else(|| Refusal::not_found(format!("{card} has no diff {id} now"), "list its changes again"))
    }

    pub fn known_diff(&self, card: &Slug, id: &str) -> Result<Diff, Refusal> {
        let path = self.patch(card, id)?.with_extension("json");
        let index = fs::read(&path).map_err(|error| Refusal::file(&path, error))?;
        serde_json::from_slice(&index).map_err(|error| Refusal::file(&path, error))
    }

    pub async fn diff(&self, card: &Slug, ranges: Vec<Range>, proposals: &[Proposed]) -> Result<Diff, Refusal> {
        let mut hasher = DefaultHasher::new();
        ranges.hash(&mut hasher);
        proposals.iter().for_each(|(one, _)| (&one.source, &one.before, &one.after).hash(&mut hasher));
        let (id, folder) = (format!("{:016x}", hasher.finish()), self.diffs(card));
        let _turn = self.diff_folders.take(&folder).await;
        if let Ok(diff) = self.known_diff(card, &id) {
            return Ok(diff);
        }
        let failed = |error: io::Error| Refusal::file(&folder, error);
        fs::create_dir_all(&folder).map_err(failed)?;
        let (patch, mut files) = write_patch(
            &folder,
            &Vec::from_iter(ranges.iter().map(|Range { from, to }| (&*to.repo, from, &to.commit))),
        )
        .await?;
        let patch = spelled_out(patch, &mut files, &ranges, proposals).await?;
        let diff = Diff { id, ranges, files, proposed: proposals.iter().map(|(one, _)| one.snapshot()).collect() };
        let stored = fs::write(folder.join(format!("{}.json", diff.id)), serde_json::to_vec(&diff).unwrap_or_default());
        stored.and_then(|()| Ok(patch.persist(folder.join(format!("{}.patch", diff.id)))?)).map_err(failed)?;
        forget_older(&folder);
        Ok(diff)
    }

    /// The size of a file after its change, or before its deletion.
    pub async fn size(&self, file: &ChangedFile) -> Option<u64> {
        Git::at(&file.key.repo).read(["cat-file", "-s", &file.blob.0]).await.ok()?.parse().ok()
    }

    /// How many lines a file has in a snapshot.
    pub async fn lines_in(&self, snapshot: &Snapshot, path: &str) -> Result<u32, Refusal> {
        let mut lines = 0;
        Git::at(&snapshot.repo)
            .lines(["cat-file", "blob", &format!("{}:{path}", snapshot.commit.0)], |_| lines += 1)
            .await?;
        Ok(lines)
    }

    /// The comments, each moved to where its line is in these snapshots.
    pub async fn followed(&self, mut comments: Vec<Comment>, snapshots: &[Snapshot]) -> Result<Vec<Comment>, Refusal> {
        for Snapshot { repo, commit, .. } in snapshots {
            while let Some(from) =
                comments.iter().find(|c| c.repo == *repo && c.commit != *commit).map(|c| c.commit.clone())
            {
                let mut behind: Vec<_> = comments.iter_mut().filter(|c| c.repo == *repo && c.commit == from).collect();
                let changes =
                    changes::with_hunks(&Git::at(repo), [&from, commit], |path| behind.iter().any(|c| c.path == path))
                        .await?;
                for comment in &mut behind {
                    comment.commit = commit.clone();
                    if let Some((change, hunks)) = changes
                        .iter()
                        .find(|(change, _)| *change.old_path.as_ref().unwrap_or(&change.path) == comment.path)
                    {
                        comment.path.clone_from(&change.path);
                        comment.follow(hunks);
                    }
                }
            }
        }
        Ok(comments)
    }

    /// The commit that landed, against the base as it was.
    pub async fn landed_ranges(&self, card: &Card) -> Result<Vec<Range>, Refusal> {
        let mut ranges = Vec::new();
        for landed in &card.landed {
            let (git, commit) = (Git::at(&landed.repo), landed.commit.clone());
            let tree = git.tree_of(&commit).await?;
            let from = merge_base(&git, &landed.from, &commit).await?;
            ranges.push(Range { from, to: Snapshot { repo: landed.repo.clone(), commit, tree } });
        }
        Ok(ranges)
    }
}

/// Writes what each repository has between two commits to one new file in `folder`.
async fn write_patch(
    folder: &Path,
    parts: &[(&Path, &ObjectId, &ObjectId)],
) -> Result<(NamedTempFile, Vec<ChangedFile>), Refusal> {
    let failed = |error: io::Error| Refusal::file(folder, error);
    let (mut patch, mut files) = (NamedTempFile::new_in(folder).map_err(failed)?, Vec::new());
    for (repo, from, to) in parts {
        let git = Git::at(repo).configured("core.quotePath=false").configured("core.bigFileThreshold=128m");
        let changes = changes::raw(&git, from, to).await?;
        let name =
            repo.file_name().filter(|_| parts.len() > 1).map(|name| format!("{}/", name.display())).unwrap_or_default();
        let prefixes = [format!("--src-prefix=a/{name}"), format!("--dst-prefix=b/{name}")];
        let (args, start) =
            (["-p", &prefixes[0], &prefixes[1], &from.0, &to.0], patch.stream_position().map_err(failed)?);
        git.print_to(DIFF.into_iter().chain(args), patch.as_file().try_clone().map_err(failed)?).await?;
        files.extend(tokio::task::block_in_place(|| index(patch.path(), start, repo, &changes)).map_err(failed)?);
    }
    Ok((patch, files))
}

/// The patch of these changes, in a file that has no name, with where each changed file's part of it is.
pub async fn patch_of(changes: &[Change]) -> Result<(File, Vec<ChangedFile>), Refusal> {
    let mut forks = Vec::new();
    for Change { repo, base, head } in changes {
        forks.push(merge_base(&Git::at(repo), base, head).await?);
    }
    let parts: Vec<_> = changes.iter().zip(&forks).map(|(change, fork)| (&*change.repo, fork, &change.head)).collect();
    write_patch(&std::env::temp_dir(), &parts).await.map(|(patch, files)| (patch.into_file(), files))
}

/// Finds each file's part of the patch, which has them in the order of `changes`.
fn index(patch: &Path, start: u64, repo: &Path, changes: &[RawChange]) -> io::Result<Vec<ChangedFile>> {
    let file = |change: &RawChange| ChangedFile {
        key: FileKey { repo: repo.into(), path: change.path.clone(), content: change.content() },
        kind: change.kind,
        old_path: change.old_path.clone(),
        blob: ObjectId(change.blobs[usize::from(change.kind != ChangeKind::Deleted)].clone()),
        added: 0,
        removed: 0,
        is_binary: false,
        start: 0,
        end: 0,
    };
    let mut files: Vec<_> = changes.iter().map(file).collect();
    let mut sections =
        changes.iter().enumerate().flat_map(|(at, change)| (0..change.sections_in_patch()).map(move |nth| (at, nth)));
    let (mut patch, mut offset, mut line) = (BufReader::new(File::open(patch)?), start, Vec::new());
    patch.seek(io::SeekFrom::Start(start))?;
    let (mut current, mut in_hunks) = (0, false);
    while let length @ 1.. = (&mut patch).take(16).read_until(b'\n', &mut line)? {
        let length = length + if line.ends_with(b"\n") { 0 } else { patch.skip_until(b'\n')? };
        if let Some((at, nth)) = line.starts_with(b"diff --git ").then(|| sections.next()).flatten() {
            (current, in_hunks) = (at, false);
            files[at].start = if nth == 0 { offset } else { files[at].start };
        }
        offset += length as u64;
        let file = &mut files[current];
        in_hunks |= line.starts_with(b"@@ ");
        file.added += u64::from(in_hunks && line[0] == b'+');
        file.removed += u64::from(in_hunks && line[0] == b'-');
        file.is_binary |= line.starts_with(b"Binary files ");
        file.end = offset;
        line.clear();
    }
    Ok(files)
}

fn forget_older(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let patches = entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "patch"));
    let mut patches: Vec<_> =
        patches.map(|entry| (entry.metadata().and_then(|file| file.modified()).ok(), entry.path())).collect();
    patches.sort();
    for (_, patch) in patches.iter().rev().skip(DIFFS_KEPT) {
        let _ = fs::remove_file(patch).and_then(|()| fs::remove_file(patch.with_extension("json")));
    }
}
