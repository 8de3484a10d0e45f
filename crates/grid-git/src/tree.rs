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
    let stamp =
        own.metadata().map(|file| format!("{}-{}-{}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
    // A kept index is good for as long as the worktree's own is the one it was copied from. Its name ends in its tree.
    let start = format!("{KEPT_PREFIX}{}-", stamp.unwrap_or_default());
    let names =
        fs::read_dir(git_dir).into_iter().flatten().flatten().filter_map(|file| file.file_name().into_string().ok());
    let kept: Vec<_> = names.filter(|name| name.starts_with(KEPT_PREFIX)).collect();
    let scratch = tempfile::tempdir_in(git_dir).map_err(|error| Refusal::file(git_dir, error))?;
    let index = scratch.path().join("index");

    let mut made = None;
    if let Some((name, tree)) = kept.iter().find_map(|name| Some((name, name.strip_prefix(&start)?)))
        && copy_index(&git_dir.join(name), &index).unwrap_or(false)
    {
        made = add_all(git, &index, Some(ObjectId(tree.into()))).await.ok().filter(|added| !added.has_ignored);
    }
    let Added { tree, has_ignored } = match made {
        Some(added) => added,
        None => {
            let _ = fs::remove_file(&index);
            copy_index(&own, &index).map_err(|error| Refusal::file(&own, error))?;
            add_all(git, &index, None).await?
        }
    };
    kept.iter().for_each(|name| drop(fs::remove_file(git_dir.join(name))));
    if !has_ignored {
        let _ = fs::rename(index, git_dir.join(start + &tree.0));
    }
    Ok(tree)
}

struct Added {
    tree: ObjectId,
    /// Such an index is not kept: it cannot say if that file is tracked, or was only added before it came to be ignored.
    has_ignored: bool,
}

/// `known` is the index's tree before this.
async fn add_all(git: &Git, index: &Path, known: Option<ObjectId>) -> Result<Added, Refusal> {
    // A tracked file that is gone for now counts too, so this looks at the index as it was, and at HEAD.
    let before = index.with_extension("before");
    copy_index(index, &before).map_err(|error| Refusal::file(index, error))?;
    let (earlier, git) = (git.clone().with("GIT_INDEX_FILE", before), git.clone().with("GIT_INDEX_FILE", index));
    let ignored = earlier.read(["ls-files", "--cached", "--with-tree=HEAD", "--ignored", "--exclude-standard"]);
    let (changes, ignored) = tokio::try_join!(git.read(["add", "--all", "--verbose"]), ignored)?;
    let tree = match known.filter(|_| changes.is_empty()) {
        Some(tree) => tree,
        None => ObjectId(git.read(["write-tree"]).await?),
    };
    Ok(Added { tree, has_ignored: !ignored.is_empty() })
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
