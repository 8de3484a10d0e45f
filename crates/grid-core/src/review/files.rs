//! What the owner says about single files and lines.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ObjectId, words::words};

words! {
    /// How Grid learned that a file was written.
    Source, "source" { Tool, Git }
}

words! {
    FileDecision, "verdict on a file" {
        Approve,
        /// Sent back with a note.
        Revise,
        /// Its change is not wanted. The builder takes it back; Grid does not.
        RolledBack,
        Skip,
    }
}

words! {
    ChangeKind, "kind of change" {
        Added,
        Modified,
        Deleted,
        Renamed,
        /// A file, a link or a submodule became one of the others.
        Retyped,
    }
}

/// One file in a diff.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    #[serde(flatten)]
    pub key: FileKey,
    pub kind: ChangeKind,
    pub old_path: Option<String>,
    /// After the change, or before a deletion.
    pub blob: ObjectId,
    pub added: u64,
    pub removed: u64,
    pub is_binary: bool,
    /// Its part of the patch, in bytes.
    pub start: u64,
    pub end: u64,
}

/// A file as one change leaves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct FileKey {
    pub repo: PathBuf,
    pub path: String,
    /// Its mode, blob and earlier name, which change whenever it does.
    pub content: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileVerdict {
    #[serde(flatten)]
    pub file: FileKey,
    pub decision: FileDecision,
    pub note: String,
    /// Whether it has gone back to Doing with the card.
    pub is_sent: bool,
}

impl FileVerdict {
    pub fn objects(&self) -> bool {
        matches!(self.decision, FileDecision::Revise | FileDecision::RolledBack)
    }

    pub fn sends_back(&self) -> bool {
        self.objects() && !self.is_sent
    }

    /// `path` is the file as the builder should find it.
    pub(crate) fn request(&self, path: &str) -> String {
        let asked =
            if self.decision == FileDecision::Revise { "Revise" } else { "ROLLED BACK: take back the change to" };
        format!("{asked} {path}{}{}", if self.note.is_empty() { "" } else { ": " }, self.note)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Comment {
    pub repo: PathBuf,
    /// The snapshot in which `path` and `line` hold.
    pub commit: ObjectId,
    pub path: String,
    pub line: u32,
    pub text: String,
    /// Whether its own line has been changed or removed. It then stands where that line was.
    pub is_outdated: bool,
    pub is_sent: bool,
}

/// One change to a file: `removed` lines from `start` became `added` lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hunk {
    start: u32,
    removed: u32,
    added: u32,
}

impl Hunk {
    /// Reads `@@ -3,2 +3,0 @@` from a diff that has no context lines.
    pub fn read(header: &str) -> Option<Self> {
        let range = |text: &str| {
            let (start, count) = text.split_once(',').unwrap_or((text, "1"));
            start.parse::<u32>().ok().zip(count.parse::<u32>().ok())
        };
        let (old, rest) = header.strip_prefix("@@ -")?.split_once(" +")?;
        let ((start, removed), (_, added)) = (range(old)?, range(rest.split(' ').next()?)?);
        // A hunk that removes nothing names the line before it.
        Some(Self { start: start.checked_add(u32::from(removed == 0))?, removed, added })
    }
}

impl Comment {
    /// Moves the comment with its line, through a file's hunks in order.
    pub fn follow(&mut self, hunks: &[Hunk]) {
        let (was, mut line) = (self.line, i64::from(self.line));
        for hunk in hunks.iter().take_while(|hunk| hunk.start <= was) {
            let within = was - hunk.start;
            if within < hunk.removed {
                self.is_outdated = true;
                line -= i64::from(within.saturating_sub(hunk.added.saturating_sub(1)));
            } else {
                line += i64::from(hunk.added) - i64::from(hunk.removed);
            }
        }
        self.line = u32::try_from(line.max(1)).unwrap_or(u32::MAX);
    }
}
