//! The SDLC gate: a card enters Review only with its Review sections filled in.

use grid_sdk::{Gate, Move, Section, Verdict, subsections};

/// Each required section, by every name that it goes by.
const REQUIRED: [&[&str]; 4] =
    [&["Needs your eyes"], &["Assumptions"], &["What changed", "What was done"], &["How to test"]];

/// Grid fills these in from git, so they say nothing for the section above them.
const FROM_GIT: [&str; 2] = ["Files touched", "Branch"];

struct Sdlc;

impl Gate for Sdlc {
    fn check(mv: &Move) -> Verdict {
        let review = review_of(&mv.card.sections);
        let (mut missing, mut empty) = (Vec::new(), Vec::new());
        for names in REQUIRED {
            match review.iter().rposition(|section| is_any(section, names)) {
                None => missing.push(names[0]),
                Some(position) if !has_content(review, position) => empty.push(names[0]),
                Some(_) => {}
            }
        }
        let faults = [("missing", &missing), ("empty", &empty)].into_iter().filter(|(_, names)| !names.is_empty());
        let faults: Vec<_> = faults.map(|(fault, names)| format!("{fault}: {}", names.join(", "))).collect();
        if faults.is_empty() {
            return Verdict::Allow;
        }
        Verdict::block(
            format!("Review sections {}", faults.join("; ")),
            format!(
                "write {} as headings with text (`none` will do) in the note for grid execution finish, \
                 or under ## Review on the card",
                [missing, empty].concat().join(", ")
            ),
        )
    }
}

/// The sections of the last Review block, so that neither an earlier handover nor the plan can stand in for it.
fn review_of(sections: &[Section]) -> &[Section] {
    match sections.iter().rposition(|section| section.level <= 2 && section.is_named("Review")) {
        None => sections,
        Some(position) => match subsections(sections, position) {
            [] => &sections[position + 1..],
            nested => nested,
        },
    }
}

fn is_any(section: &Section, names: &[&str]) -> bool {
    names.iter().any(|name| section.is_named(name))
}

fn has_content(sections: &[Section], position: usize) -> bool {
    let is_its_own = |section: &&Section| !is_any(section, &REQUIRED.concat()) && !is_any(section, &FROM_GIT);
    let mut parts =
        [&sections[position]].into_iter().chain(subsections(sections, position).iter().take_while(is_its_own));
    parts.any(|section| shows_text(&section.text))
}

/// Whether anything is left once HTML comments, rules and empty bullets are gone.
fn shows_text(markdown: &str) -> bool {
    let mut pieces = markdown.split("<!--");
    let before = pieces.next();
    let after_each = pieces.filter_map(|piece| Some(piece.split_once("-->")?.1));
    before.into_iter().chain(after_each).any(|text| text.contains(|c: char| !c.is_whitespace() && !"-*_+>".contains(c)))
}

grid_sdk::export_gate!(Sdlc);
