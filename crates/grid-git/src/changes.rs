//! Which files differ between two trees, and what Grid should raise about that.

use grid_core::{
    ObjectId, Refusal,
    review::{ChangeKind, Hunk, concerns::Concerns},
};

use crate::program::{Git, split_nul};

/// Plumbing, so that no setting of the user's changes what is shown, and no filter hides any of it.
pub(crate) const DIFF: [&str; 7] =
    ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--no-color"];
/// Enough of a line to classify it, however long it is.
const LINE_START_BYTES: usize = 200;

pub(crate) struct RawChange {
    pub kind: ChangeKind,
    pub path: String,
    /// Where it was, if it was renamed.
    pub old_path: Option<String>,
    pub modes: [String; 2],
    pub blobs: [String; 2],
}

impl RawChange {
    pub fn content(&self) -> String {
        let origin = self.old_path.as_ref().map(|path| format!(" from {path}")).unwrap_or_default();
        format!("{} {}{origin}", self.modes[1], self.blobs[1])
    }

    /// A file that becomes a link is printed as a deletion and an addition.
    pub fn sections_in_patch(&self) -> usize {
        if self.kind == ChangeKind::Retyped { 2 } else { 1 }
    }
}

pub(crate) async fn raw(git: &Git, from: &ObjectId, to: &ObjectId) -> Result<Vec<RawChange>, Refusal> {
    let listing =
        git.about_objects(DIFF.into_iter().chain(["--raw", "-z", "--no-abbrev", &from.0, &to.0]), &[0]).await?;
    let (mut items, mut changes) = (split_nul(&listing.stdout).map(String::from), Vec::new());
    while let Some(header) = items.next() {
        let [old_mode, mode, old_blob, blob, status] =
            header.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        else {
            break;
        };
        let kind = match status.as_bytes()[0] {
            b'A' => ChangeKind::Added,
            b'D' => ChangeKind::Deleted,
            b'R' => ChangeKind::Renamed,
            b'T' => ChangeKind::Retyped,
            _ => ChangeKind::Modified,
        };
        let old_path = (kind == ChangeKind::Renamed).then(|| items.next()).flatten();
        let (modes, blobs) = ([old_mode.into(), mode.into()], [old_blob.into(), blob.into()]);
        changes.push(RawChange { kind, path: items.next().unwrap_or_default(), old_path, modes, blobs });
    }
    Ok(changes)
}

/// Gives each line of a patch with no context, with the position of its file among `changes`.
async fn each_line(
    git: &Git,
    [from, to]: [&ObjectId; 2],
    changes: &[RawChange],
    mut take: impl FnMut(usize, &str),
) -> Result<(), Refusal> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut files =
        changes.iter().enumerate().flat_map(|(at, change)| std::iter::repeat_n(at, change.sections_in_patch()));
    let (mut file, mut in_hunks) = (None, false);
    let git = git.clone().configured("core.bigFileThreshold=8m");
    let read = |line: &[u8]| {
        if line.starts_with(b"diff --git ") {
            (file, in_hunks) = (files.next(), false);
        }
        in_hunks |= line.starts_with(b"@@ ");
        if let Some(file) = file.filter(|_| in_hunks) {
            take(file, &String::from_utf8_lossy(&line[..line.len().min(LINE_START_BYTES)]));
        }
    };
    git.lines(DIFF.into_iter().chain(["-p", "-U0", &from.0, &to.0]), read).await
}

pub(crate) async fn concerns(
    git: &Git,
    range: [&ObjectId; 2],
    changes: &[RawChange],
    has_checks: bool,
) -> Result<Concerns, Refusal> {
    let mut concerns = Concerns { has_checks, ..Concerns::default() };
    for change in changes {
        match change.kind {
            ChangeKind::Deleted => concerns.file(Some(&change.path), None),
            _ => concerns.file(change.old_path.as_deref(), Some(&change.path)),
        }
    }
    let take = |file: usize, line: &str| {
        if let Some((mark @ ("+" | "-"), text)) = line.split_at_checked(1) {
            concerns.line(&changes[file].path, mark == "+", text);
        }
    };
    each_line(git, range, changes, take).await.map(|()| concerns)
}

/// Each change, with its hunks if `is_wanted` holds of its old path.
pub(crate) async fn with_hunks(
    git: &Git,
    range: [&ObjectId; 2],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(RawChange, Vec<Hunk>)>, Refusal> {
    let changes = raw(git, range[0], range[1]).await?;
    let wanted: Vec<_> =
        changes.iter().map(|change| is_wanted(change.old_path.as_ref().unwrap_or(&change.path))).collect();
    let mut hunks = vec![Vec::new(); changes.len()];
    each_line(git, range, &changes, |file, line| hunks[file].extend(Hunk::read(line).filter(|_| wanted[file]))).await?;
    Ok(changes.into_iter().zip(hunks).collect())
}
