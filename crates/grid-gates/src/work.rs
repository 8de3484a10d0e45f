//! A transition's work, read from git the first time that a gate asks. It is of commits, so it cannot change under one.

use std::{collections::HashMap, fs::File, ops::Range, os::unix::fs::FileExt, path::Path, sync::Arc};

use grid_core::gate::{Change, Transition};
use grid_git::Blob;
use grid_plugin_host::{ChangedFile, Pending, Work};
use tokio::sync::OnceCell;

const DIFF_CAP_BYTES: u64 = 16 << 20;

struct InGit {
    changes: Vec<Change>,
    patch: OnceCell<Patch>,
}

struct Patch {
    file: File,
    changed: Vec<ChangedFile>,
    /// A path has a part for each repository that changes it.
    parts: HashMap<String, Vec<Range<u64>>>,
}

pub fn work_of(transition: &Transition) -> Arc<dyn Work> {
    Arc::new(InGit { changes: transition.work.clone(), patch: OnceCell::new() })
}

impl InGit {
    async fn patch(&self) -> Result<&Patch, String> {
        let read = || async {
            let (file, files) = grid_git::patch_of(&self.changes).await.map_err(|refusal| refusal.message)?;
            let mut patch = Patch { file, changed: Vec::new(), parts: HashMap::new() };
            for grid_core::review::ChangedFile { key, kind, old_path, added, removed, is_binary, start, end, .. } in
                files
            {
                patch.parts.entry(key.path.clone()).or_default().push(start..end);
                let repo = key.repo.file_name().unwrap_or_default().display().to_string();
                patch.changed.push(ChangedFile { repo, path: key.path, old_path, kind, added, removed, is_binary });
            }
            Ok(patch)
        };
        self.patch.get_or_try_init(read).await
    }
}

impl Work for InGit {
    fn changed_files(&self) -> Pending<'_, &[ChangedFile]> {
        Box::pin(async { Ok(&self.patch().await?.changed[..]) })
    }

    fn diff<'a>(&'a self, path: &'a str) -> Pending<'a, String> {
        Box::pin(async move {
            let (patch, mut bytes) = (self.patch().await?, Vec::new());
            for part in patch.parts.get(path).into_iter().flatten() {
                let (at, length) = (bytes.len(), part.end - part.start);
                if at as u64 + length > DIFF_CAP_BYTES {
                    return Err(format!("the diff of {path} is over 16 MiB"));
                }
                bytes.resize(at + length as usize, 0);
                patch.file.read_exact_at(&mut bytes[at..], part.start).map_err(|error| error.to_string())?;
            }
            Ok(String::from_utf8_lossy_owned(bytes))
        })
    }

    fn read_file<'a>(&'a self, path: &'a str) -> Pending<'a, Option<String>> {
        Box::pin(async move {
            for Change { repo, head, .. } in &self.changes {
                match grid_git::look_up(repo, &head.0, Path::new(path)).await.map_err(|refusal| refusal.message)? {
                    Some(Blob::Text(text)) => return Ok(Some(text)),
                    Some(Blob::Opaque(_)) => return Err(format!("{path} is binary, or over 2 MiB")),
                    Some(Blob::Folder(_)) | None => {}
                }
            }
            Ok(None)
        })
    }
}
