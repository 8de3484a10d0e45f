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

pub(crate) async fn whole_tree(git: &Git, git_dir: &Path) -> Result<ObjectId, Refusal> {
    let own = git_dir.join("index");
    // It is good for as long as the worktree's own index is the one that it was copied from.
    let stamp =
        own.metadata().map(|file| format!("{}-{}-{}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
    let kept = git_dir.join(format!("{KEPT_PREFIX}{}", stamp.unwrap_or_default()));
    if let Ok(Some((tree, true))) = through(git, &kept, &kept).await {
        return Ok(tree);
    }
    let earlier = fs::read_dir(git_dir).into_iter().flatten().flatten();
    earlier
        .filter(|file| file.file_name().to_string_lossy().starts_with(KEPT_PREFIX))
        .for_each(|file| drop(fs::remove_file(file.path())));
    let made = through(git, &own, &kept).await?;
    Ok(made.expect("only a kept index may be missing").0)
}

/// The tree, and whether its index is kept. One with an ignored file is not: it cannot say if that file is tracked, or
/// was only added here before it came to be ignored.
async fn through(git: &Git, from: &Path, kept: &Path) -> Result<Option<(ObjectId, bool)>, Refusal> {
    let folder = kept.with_file_name("");
    let scratch = tempfile::tempdir_in(&folder).map_err(|error| Refusal::file(&folder, error))?;
    let index = scratch.path().join("index");
    if !copy_index(from, &index).map_err(|error| Refusal::file(from, error))? && from == kept {
        return Ok(None);
    }
    let git = git.clone().with("GIT_INDEX_FILE", &index);
    let ignored = git.read(["ls-files", "--cached", "--ignored", "--exclude-standard"]);
    let (ignored, _) = tokio::try_join!(ignored, git.read(["add", "--all"]))?;
    let tree = ObjectId(git.read(["write-tree"]).await?);
    if ignored.is_empty() {
        let _ = fs::rename(index, kept);
    }
    Ok(Some((tree, ignored.is_empty())))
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
