//! A card as Markdown with YAML front matter: reading it, changing only what is Grid's, and merging edits.

mod fields;
mod file;
mod merge;
mod review;
mod sections;
mod yaml;

pub use fields::Fields;
pub use file::{CardFile, FILE_CAP_BYTES, Flaw, Note, too_large};
pub use merge::merge;
pub(crate) use merge::union;
pub use review::{REVIEW_HEADINGS, with_review_block};
pub use sections::{Section, last_block, sealed, sections, with_item};
pub use yaml::read_yaml;

/// How deep a plan or a card's front matter may go.
pub const NESTING_CAP: usize = 64;

/// Drops a byte-order mark, and turns CRLF and CR into LF.
pub fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// What to add to a parser's complaint about a line, counted from 1, whose fault nobody could see.
pub(crate) fn unseen_fault(text: &str, line: usize) -> &'static str {
    match text.lines().nth(line.saturating_sub(1)) {
        Some(line) if line.contains('\u{a0}') => "; the line has a no-break space, which does not count as a space",
        _ => "",
    }
}

/// Up to ten names, and how many were left out.
pub fn name_some(names: &[String]) -> String {
    const MOST: usize = 10;
    match names.len().saturating_sub(MOST) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..MOST].join(", ")),
    }
}

/// A count with its noun: `1 file`, `3 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The text with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `cap` bytes, with `…` for what was left out.
pub fn cut(text: &str, cap: usize) -> String {
    if text.len() <= cap {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(cap.saturating_sub('…'.len_utf8()))])
}

pub fn folder_name(path: &std::path::Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
