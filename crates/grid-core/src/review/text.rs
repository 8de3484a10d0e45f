//! Points as bullets in a card's text. Whatever else a section holds is left as it is.

use std::ops::Range;

use super::{Point, RoundVerdict, point::tagged};
use crate::text::{Section, last_block, sealed, sections};

pub const NEEDS_YOUR_EYES: &str = "Needs your eyes";
pub const ADVERSARIAL_REVIEW: &str = "Adversarial review";
pub const CHANGES_REQUESTED: &str = "Changes requested";
#[rustfmt::skip]
const HANDOVER: [&str; 8] = [
    NEEDS_YOUR_EYES, ADVERSARIAL_REVIEW, "What changed", "What was done", "How to test", "Assumptions", "Files touched",
    "Branch",
];

/// A section's text, as its top-level bullets and the lines that belong to none.
#[derive(Default)]
pub struct Listed {
    pub prose: Vec<String>,
    pub bullets: Vec<String>,
}

fn is_none(text: &str) -> bool {
    text.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("none")
}

fn bullet_text(line: &str) -> Option<&str> {
    let (mark, text) = line.split_once(char::is_whitespace)?;
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    (is_number || matches!(mark, "-" | "*" | "+")).then(|| text.trim_start())
}

impl Listed {
    /// A lone `none` counts as nothing.
    pub fn read(text: &str) -> Self {
        let (mut listed, mut in_fence, mut in_bullet, mut after_blank) = (Self::default(), false, false, false);
        for line in text.lines().filter(|_| !is_none(text)) {
            let is_fence = line.starts_with("```") || line.starts_with("~~~");
            in_fence ^= is_fence;
            let continues = line.starts_with([' ', '\t'])
                || line.is_empty()
                || !(after_blank || is_fence || verdict_in(line).is_some());
            match (bullet_text(line).filter(|_| !in_fence), listed.bullets.last_mut()) {
                (Some(text), _) => (_, in_bullet) = (listed.bullets.push(text.into()), true),
                (None, Some(bullet)) if in_bullet && continues => *bullet += &format!("\n{line}"),
                (None, _) => (_, in_bullet) = (listed.prose.push(line.into()), false),
            }
            after_blank = line.trim().is_empty();
        }
        listed
    }

    pub fn points(&self) -> Vec<Point> {
        self.bullets.iter().filter_map(|bullet| Point::read(bullet)).collect()
    }

    /// What is neither a point nor a verdict.
    pub fn rest(&self) -> Vec<String> {
        let prose: Vec<_> = self.prose.iter().filter(|line| verdict_in(line).is_none()).cloned().collect();
        let bullets = self.bullets.iter().filter(|bullet| Point::read(bullet).is_none()).cloned();
        let rest = [prose.join("\n")].into_iter().chain(bullets);
        rest.map(|note| note.trim().to_owned()).filter(|note| !note.is_empty()).collect()
    }

    pub fn verdict(&self) -> Option<RoundVerdict> {
        self.prose.iter().chain(&self.bullets).rev().find_map(|line| verdict_in(line))
    }

    pub fn remove(&mut self, point: &Point) {
        self.bullets.retain(|bullet| !point.is_written_as(bullet));
    }

    pub fn put(&mut self, point: &Point) {
        match self.bullets.iter_mut().find(|bullet| point.is_written_as(bullet)) {
            Some(bullet) => *bullet = point.to_string(),
            None => self.bullets.push(point.to_string()),
        }
    }

    pub fn set_verdict(&mut self, verdict: RoundVerdict) {
        self.prose.retain(|line| verdict_in(line).is_none());
        self.bullets.retain(|line| verdict_in(line).is_none());
        self.prose.insert(0, format!("Verdict: {verdict}"));
    }

    fn write(mut self) -> String {
        self.bullets.sort_by_key(|bullet| tagged(bullet).map_or(u8::MAX, |(severity, _)| severity as u8));
        let bullets: String = self.bullets.iter().map(|bullet| format!("- {}\n", bullet.trim_end())).collect();
        let text = sealed(self.prose.join("\n").trim_matches('\n')) + &bullets;
        format!("\n{}", sealed(if text.is_empty() { "none" } else { &text }))
    }
}

fn verdict_in(line: &str) -> Option<RoundVerdict> {
    let lowered = line.to_lowercase();
    let words: Vec<_> = lowered.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).take(3).collect();
    match words[..] {
        ["verdict", "no", "findings"] | ["no", "findings"] => Some(RoundVerdict::Clean),
        ["verdict", verdict, ..] | [verdict @ "clean"] => verdict.parse().ok(),
        _ => None,
    }
}

/// The text of the last section of that name in the last Review block.
fn find(body: &str, name: &str) -> Option<Range<usize>> {
    let from = last_block(body, "Review").map_or(0, |block| block.start);
    sections(body).into_iter().rfind(|section| section.start >= from && section.is_named(name)).map(|found| found.text)
}

pub fn listed(body: &str, name: &str) -> Listed {
    find(body, name).map(|text| Listed::read(&body[text])).unwrap_or_default()
}

/// Every section of that name in the last Review block, and the sub-headings of each.
pub fn family(body: &str, name: &str) -> Vec<Section> {
    let (from, mut level) = (last_block(body, "Review").map_or(0, |block| block.start), None);
    let belongs = |section: &Section| {
        let is_below = |level: &u8| section.level > *level && !HANDOVER.iter().any(|name| section.is_named(name));
        level = if section.is_named(name) { Some(section.level) } else { level.filter(is_below) };
        level.is_some()
    };
    sections(body).into_iter().filter(|section| section.start >= from).filter(belongs).collect()
}

/// All that a [`family`] says. A sub-heading counts as prose.
pub fn gathered(body: &str, name: &str) -> Listed {
    let mut all = Listed::default();
    for section in family(body, name) {
        let Listed { prose, bullets } = Listed::read(&body[section.text.clone()]);
        all.prose.extend((!section.is_named(name)).then_some(section.heading).into_iter().chain(prose));
        all.bullets.extend(bullets);
    }
    all
}

/// `body` with a section of its last Review block changed. The section and the block are added if need be.
pub fn with_listed(body: &str, name: &str, change: impl FnOnce(&mut Listed)) -> String {
    let mut section = listed(body, name);
    change(&mut section);
    let (before, after) = match (find(body, name), last_block(body, "Review")) {
        (Some(text), _) => (format!("{}\n", body[..text.start].trim_end()), &body[text.end..]),
        (None, Some(block)) => (format!("{}### {name}\n", sealed(&body[..block.end])), &body[block.end..]),
        // Sections written with no Review heading above them are still the handover, so none is put in front of them.
        (None, None) if find(body, "What changed").is_some() => (format!("{}### {name}\n", sealed(body)), ""),
        (None, None) => (format!("{}## Review\n\n### {name}\n", sealed(body)), ""),
    };
    format!("{}\n", format!("{before}{}{after}", section.write()).trim_end())
}

/// `body` without such sections in its handovers. What stands above the first is the user's own.
pub fn without(body: &str, name: &str) -> String {
    let (mut kept, all) = (body.to_owned(), sections(body));
    let first = all.iter().position(|section| section.is_named("Review") || section.is_named("What changed"));
    for section in all[first.unwrap_or(all.len())..].iter().rev().filter(|section| section.is_named(name)) {
        kept.replace_range(section.start..section.text.end, "");
    }
    if kept == body { kept } else { format!("{}\n", kept.trim_end()) }
}
