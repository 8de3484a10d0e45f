//! A worktree's files as a tree, made through an index of Grid's own so that the worktree's is never touched.
//!
//! That index is kept from one time to the next, because git then need not hash again the files that have not changed.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::Path,
};

use grid_core::{ObjectId, Refusal};

use crate::program::Git;

const KEPT_PREFIX: &str = "grid-index-";

/// What an index holds.
struct Added {
    tree: ObjectId,
    /// Whether anything has been added to it or removed since it was the worktree's own.
    differs: bool,
}

pub(crate) async fn whole_tree(git: &Git, git_dir: &Path) -> Result<ObjectId, Refusal> {
    let own = git_dir.join("index");
    let stamp =
        own.metadata().map(|file| format!("{}-{}-{}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
    // A kept index is good for as long as the worktree's own is the one it was copied from. Its name says what it holds.
    let start = format!("{KEPT_PREFIX}{}-", stamp.unwrap_or_default());
    let held_by = |name: &str| {
        let (tree, differs) = name.strip_prefix(&start)?.split_once('-')?;
        Some(Added { tree: ObjectId(tree.into()), differs: differs.parse().ok()? })
    };
    let names =
        fs::read_dir(git_dir).into_iter().flatten().flatten().filter_map(|file| file.file_name().into_string().ok());
    let kept: Vec<_> = names.filter(|name| name.starts_with(KEPT_PREFIX)).collect();
    let scratch = tempfile::tempdir_in(git_dir).map_err(|error| Refusal::file(git_dir, error))?;
    let index = scratch.path().join("index");

    let mut made = None;
    if let Some((name, held)) = kept.iter().find_map(|name| Some((name, held_by(name)?)))
        && copy_index(&git_dir.join(name), &index).unwrap_or(false)
    {
        made = add_all(git, &index, Some(held)).await.ok().filter(|(_, may_keep)| *may_keep);
    }
    let (Added { tree, differs }, may_keep) = match made {
        Some(made) => made,
        None => {
            let _ = fs::remove_file(&index);
            copy_index(&own, &index).map_err(|error| Refusal::file(&own, error))?;
            add_all(git, &index, None).await?
        }
    };
    kept.iter().for_each(|name| drop(fs::remove_file(git_dir.join(name))));
    if may_keep {
        let _ = fs::rename(index, git_dir.join(format!("{start}{}-{differs}", tree.0)));
    }
    Ok(tree)
}

/// Also returns whether the index may be kept. One that differs may not if it has had an ignored file: it cannot say if
/// that file is tracked, or was only added here before it came to be ignored.
async fn add_all(git: &Git, index: &Path, held: Option<Added>) -> Result<(Added, bool), Refusal> {
    let before = index.with_extension("before");
    copy_index(index, &before).map_err(|error| Refusal::file(index, error))?;
    let (earlier, git) = (git.clone().with("GIT_INDEX_FILE", before), git.clone().with("GIT_INDEX_FILE", index));
    let said = git.read(["add", "--all", "--sparse", "--verbose"]).await?;
    // Only a nested repository is added as a folder. Its entry would hide the files there if it stopped being one.
    let (has_changed, has_nested) = (!said.is_empty(), said.lines().any(|line| line.ends_with("/'")));
    let differs = has_changed || held.as_ref().is_some_and(|held| held.differs);
    let tree = async {
        match held.filter(|_| !has_changed) {
            Some(held) => Ok(held.tree),
            None => git.read(["write-tree"]).await.map(ObjectId),
        }
    };
    // A tracked file that is gone for now counts too, so this looks at the index as it was, and at HEAD.
    let ignored = ["ls-files", "--cached", "--with-tree=HEAD", "--ignored", "--exclude-standard"];
    let (tree, may_keep) = tokio::try_join!(tree, async { Ok(!differs || earlier.read(ignored).await?.is_empty()) })?;
    Ok((Added { tree, differs }, may_keep && !has_nested))
}

/// git trusts a file's size and time only if they are older than the index, so the copy keeps the index's own time.
/// Returns whether there was one.
fn copy_index(from: &Path, to: &Path) -> io::Result<bool> {
    let mut source = match File::open(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        opened => opened?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?).map(|()| true)
}
