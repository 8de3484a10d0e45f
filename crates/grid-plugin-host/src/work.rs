//! Where a gate's changed files, diffs and file contents come from.

use std::pin::Pin;

use grid_core::review::ChangeKind;

/// An answer that may take a while, or why there is none.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send + 'a>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    /// The name of its repository's folder.
    pub repo: String,
    pub path: String,
    pub old_path: Option<String>,
    pub kind: ChangeKind,
    pub added: u64,
    pub removed: u64,
    pub is_binary: bool,
}

/// A card's work. The host checks a gate's capabilities before it asks.
pub trait Work: Send + Sync {
    /// It is called once before a gate's time starts, so this is the place for anything slow.
    fn changed_files(&self) -> Pending<'_, &[ChangedFile]>;

    /// Empty for a file that has not changed.
    fn diff<'a>(&'a self, path: &'a str) -> Pending<'a, String>;

    fn read_file<'a>(&'a self, path: &'a str) -> Pending<'a, Option<String>>;
}
