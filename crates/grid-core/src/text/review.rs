//! Writes a builder's note into the card as its `## Review` block. Whether the block is enough is for a gate to say.

use std::fmt::Write;

use super::{clean, last_block, sections, sections::sealed};
use crate::{Checkout, Work};

/// The headings that Grid asks a builder for, and sets at one level.
pub const REVIEW_HEADINGS: [&str; 4] = ["Needs your eyes", "Assumptions", "What changed", "How to test"];
const FILES_TOUCHED: &str = "Files touched";
const BRANCH: &str = "Branch";

/// `body` with its last Review block replaced by one made from the note and from git.
pub fn with_review_block(body: &str, note: &str, checkouts: &[Checkout], work: &[Work]) -> String {
    let mut block = sealed(&format!("## Review\n\n{}", nested(&clean(note)).trim_start_matches('\n')));
    let files = work.iter().flat_map(|work| &work.files).map(|file| escaped(&file.to_string_lossy()));
    list(&mut block, FILES_TOUCHED, files);
    list(&mut block, BRANCH, checkouts.iter().map(|checkout| checkout.branch.clone()));

    let span = last_block(body, "Review").unwrap_or(body.len()..body.len());
    let text = format!("{}{block}{}", sealed(&body[..span.start]), &body[span.end..]);
    format!("{}\n", text.trim_end())
}

/// The note with its headings moved under `## Review`. None can pose as a section that Grid reads from git.
fn nested(note: &str) -> String {
    // Pasted text has no-break spaces after its marks. Two spaces are as many bytes, so the spans fit the note.
    let sections = sections(&note.replace("#\u{a0}", "#  "));
    let mut out = note[..sections.first().map_or(note.len(), |first| first.start)].to_owned();
    let mut outer_level = None;
    for section in &sections {
        if !section.is_named("Review") {
            let known = REVIEW_HEADINGS.into_iter().find(|name| section.is_named(name));
            let depth = outer_level.filter(|_| known.is_none()).map_or(0, |outer| section.level.saturating_sub(outer));
            if depth == 0 {
                outer_level = Some(section.level);
            }
            let marks = "#".repeat(usize::from(3 + depth).min(6));
            // Written out again without its escapes, it may read as another name.
            let reread = self::sections(&format!("# {}", section.heading));
            let poses = reread.iter().chain([section]).any(|one| one.is_named(FILES_TOUCHED) || one.is_named(BRANCH));
            let aside = if poses { ", as the note has it" } else { "" };
            let _ = writeln!(out, "{marks} {}{aside}", known.unwrap_or(&section.heading));
        } else if !out.is_empty() && !out.ends_with("\n\n") {
            // The lines on either side of it must not join into a heading.
            out.push('\n');
        }
        out += &note[section.text.clone()];
    }
    out
}

fn list(block: &mut String, heading: &str, items: impl Iterator<Item = String>) {
    let bullets: String = items.map(|item| format!("- {item}\n")).collect();
    let _ = writeln!(block, "### {heading}\n\n{}", if bullets.is_empty() { "none\n" } else { &bullets });
}

/// A file's name must not be able to start a line, where it could pose as a heading.
fn escaped(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}
