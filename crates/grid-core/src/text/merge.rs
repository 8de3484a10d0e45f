//! Three-way merge of two edits to one card.

use std::collections::{HashMap, HashSet};

use diffy::{ConflictStyle, MergeOptions};

use super::{CardFile, Fields, sections};

/// Comparing lines takes time by the square of their number, so longer texts are merged a stretch at a time.
const MOST_LINES_COMPARED: usize = 3000;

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
        if merged.checked_fields().is_err() {
            merged.head = theirs;
        }
    }
    merged.body = union(&base.body, &ours.body, &theirs.body);
    merged
}

pub(crate) fn union(base: &str, ours: &str, theirs: &str) -> String {
    if let Some(merged) = one_sided([base, ours, theirs]) {
        return merged.into();
    }
    let texts = [base, ours, theirs].map(|text| match text {
        _ if text.is_empty() || text.ends_with('\n') => text.to_owned(),
        _ => format!("{text}\n"),
    });
    let texts = texts.each_ref().map(String::as_str);
    if is_short(texts) { merge_stretch(texts) } else { stretches(texts).into_iter().map(merge_stretch).collect() }
}

/// The merge, where there is only one change to take.
fn one_sided([base, ours, theirs]: [&str; 3]) -> Option<&str> {
    if ours == base || ours == theirs { Some(theirs) } else { (theirs == base).then_some(ours) }
}

fn is_short(texts: [&str; 3]) -> bool {
    texts.iter().flat_map(|text| text.lines()).nth(MOST_LINES_COMPARED).is_none()
}

/// Cuts the three texts around each line that all of them have once, and in the same order.
fn stretches(texts: [&str; 3]) -> Vec<[&str; 3]> {
    let places = texts.map(|text| {
        let (mut places, mut offset) = (HashMap::new(), 0);
        for line in text.split_inclusive('\n') {
            places.entry(line).and_modify(|place| *place = None).or_insert(Some(offset));
            offset += line.len();
        }
        places
    });
    let (mut cut, mut starts) = (Vec::new(), [0; 3]);
    for line in texts[0].split_inclusive('\n') {
        let found = [0, 1, 2].map(|side| places[side].get(line).copied().flatten().filter(|at| *at >= starts[side]));
        if let [Some(base), Some(ours), Some(theirs)] = found {
            let ends = [base, ours, theirs];
            cut.extend([[0, 1, 2].map(|side| &texts[side][starts[side]..ends[side]]), [line; 3]]);
            starts = ends.map(|end| end + line.len());
        }
    }
    cut.push([0, 1, 2].map(|side| &texts[side][starts[side]..]));
    cut
}

fn merge_stretch(texts @ [base, ours, theirs]: [&str; 3]) -> String {
    if let Some(merged) = one_sided(texts) {
        return merged.into();
    }
    if !is_short(texts) {
        return both(ours, theirs);
    }
    let marks = |line: &str| line.len() - line.trim_start_matches(['<', '=', '>']).len();
    // No line of the card can then be taken for a marker.
    let taken: HashSet<_> = texts.iter().flat_map(|text| text.lines()).map(marks).collect();
    let length = (1..).find(|length| !taken.contains(length)).unwrap_or_default();
    let mut options = MergeOptions::new();
    options.set_conflict_marker_length(length).set_conflict_style(ConflictStyle::Merge);
    options.merge(base, ours, theirs).unwrap_or_else(|marked| {
        let (mut merged, mut parts) = (String::new(), vec![String::new()]);
        for line in marked.split_inclusive('\n') {
            match parts.last_mut() {
                Some(part) if marks(line) != length => *part += line,
                _ => parts.push(String::new()),
            }
        }
        // What merged cleanly, then the two sides of a conflict, and so on.
        for run in parts.chunks(3) {
            merged += &run[0];
            if let [_, ours, theirs] = run {
                merged += &both(ours, theirs);
            }
        }
        merged
    })
}

/// Their lines stay above a heading that we added. Under it, they would go when Grid next replaced that section.
fn both(ours: &str, theirs: &str) -> String {
    let [(our_lines, our_sections), (their_lines, their_sections)] =
        [ours, theirs].map(|text| text.split_at(sections(text).first().map_or(text.len(), |first| first.start)));
    [our_lines, their_lines, our_sections, their_sections].concat()
}
