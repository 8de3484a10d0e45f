//! Word and Excel files in a diff, by paragraph and by cell.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use grid_core::{
    ObjectId, Refusal,
    office::{Format, Proposal},
    review::{ChangeKind, ChangedFile, FileKey},
};
use tempfile::NamedTempFile;

use crate::{Range, program::Git};

/// A proposal, with its file before and after.
pub type Proposed = (Proposal, [Vec<u8>; 2]);

/// Empty for a file that is not there. None for one that is too large.
async fn content(repo: &Path, name: &str) -> Option<Vec<u8>> {
    let git = Git::at(repo);
    let Ok(size) = git.read(["cat-file", "-s", name]).await else { return Some(Vec::new()) };
    size.parse().ok().filter(|size: &u64| *size <= grid_office::FILE_CAP_BYTES)?;
    let (mut file, mut bytes) = (tempfile::tempfile().ok()?, Vec::new());
    git.print_to(["cat-file", "blob", name], file.try_clone().ok()?).await.ok()?;
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).ok().map(|_| bytes)
}

/// A file that cannot be read as its name says stays binary.
fn add_hunks(file: &mut ChangedFile, [before, after]: &[Vec<u8>; 2], patch: &mut File) -> io::Result<()> {
    let compare = |format| tokio::task::block_in_place(|| grid_office::differences(format, [before, after]).ok());
    let hunks = Format::of(&file.key.path).and_then(compare).unwrap_or_default();
    let count = |mark| hunks.lines().filter(|line| line.starts_with(mark)).count() as u64;
    (file.added, file.removed, file.is_binary) = (count('+'), count('-'), hunks.is_empty());
    patch.write_all(hunks.as_bytes())
}

/// The patch, with hunks after each office file's heading, and then the proposals.
pub(crate) async fn spelled_out(
    patch: NamedTempFile,
    files: &mut Vec<ChangedFile>,
    ranges: &[Range],
    proposals: &[Proposed],
) -> Result<NamedTempFile, Refusal> {
    let is_office = |file: &ChangedFile| file.is_binary && Format::of(&file.key.path).is_some();
    if proposals.is_empty() && !files.iter().any(is_office) {
        return Ok(patch);
    }
    let write = async {
        let (mut old, mut new) = (patch.reopen()?, NamedTempFile::new_in(patch.path().with_file_name(""))?);
        for file in files.iter_mut() {
            old.seek(SeekFrom::Start(file.start))?;
            let start = new.stream_position()?;
            io::copy(&mut (&mut old).take(file.end - file.start), &mut new)?;
            if let Some(Range { from, to }) =
                ranges.iter().find(|range| is_office(file) && range.to.repo == file.key.repo)
            {
                let name = |tree: &ObjectId, path: &str| format!("{}:{path}", tree.0);
                let before = content(&to.repo, &name(from, file.old_path.as_ref().unwrap_or(&file.key.path))).await;
                if let Some(both) = before.zip(content(&to.repo, &name(&to.commit, &file.key.path)).await) {
                    add_hunks(file, &both.into(), new.as_file_mut())?;
                }
            }
            (file.start, file.end) = (start, new.stream_position()?);
        }
        for (proposal, both) in proposals {
            let (start, path) =
                (new.stream_position()?, proposal.source.file_name().unwrap_or_default().display().to_string());
            writeln!(new, "diff --proposed {:?}", proposal.source)?;
            let key = FileKey { repo: proposal.snapshot().repo, path, content: proposal.after.0.clone() };
            let (kind, blob) = (ChangeKind::Modified, proposal.after.clone());
            let mut file =
                ChangedFile { key, kind, old_path: None, blob, added: 0, removed: 0, is_binary: true, start, end: 0 };
            add_hunks(&mut file, both, new.as_file_mut())?;
            files.push(ChangedFile { end: new.stream_position()?, ..file });
        }
        Ok(new)
    };
    write.await.map_err(|error: io::Error| Refusal::file(patch.path(), error))
}
