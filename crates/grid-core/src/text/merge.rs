//! Three-way merge of two edits to one card.

use diffy::{ConflictStyle, MergeOptions};

use super::{CardFile, Fields};

/// Long enough that no line of a real card is taken for a marker.
const MARKER_LENGTH: usize = 97;

/// Adds the change from `base` to `theirs` to `ours`. The owned keys are left as `fields`, for the caller to settle.
///
/// Where both changed the same lines of the body, both versions stay: a card has nobody standing by to resolve it.
pub fn merge(base: &CardFile, ours: &CardFile, theirs: &CardFile, fields: &Fields) -> CardFile {
    let mut merged = theirs.clone();
    if ours.head != base.head {
        let [base, ours, theirs] = [base, ours, theirs].map(|file| {
            let mut file = file.clone();
            file.set_fields(fields, 0);
            file.head
        });
        merged.head = union(&base, &ours, &theirs);
        if merged.fields().is_err() {
            merged.head = theirs;
        }
    }
    merged.body = union(&base.body, &ours.body, &theirs.body);
    merged
}

pub(crate) fn union(base: &str, ours: &str, theirs: &str) -> String {
    if ours == base || ours == theirs {
        return theirs.into();
    }
    if theirs == base {
        return ours.into();
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|text| match text {
        _ if text.is_empty() || text.ends_with('\n') => text.to_owned(),
        _ => format!("{text}\n"),
    });
    let mut options = MergeOptions::new();
    options.set_conflict_marker_length(MARKER_LENGTH).set_conflict_style(ConflictStyle::Merge);
    options.merge(&base, &ours, &theirs).unwrap_or_else(|marked| {
        let markers = ["<", "=", ">"].map(|mark| mark.repeat(MARKER_LENGTH));
        marked.split_inclusive('\n').filter(|line| !markers.iter().any(|marker| line.starts_with(marker))).collect()
    })
}
