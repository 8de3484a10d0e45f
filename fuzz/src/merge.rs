//! Two people saving one card, each from the same earlier version.

use std::collections::HashSet;

use grid_core::{Command, text::CardFile};

use crate::{ask, card_with, parts};

pub fn keeps_what_each_side_added(input: &str) {
    let [base, ours, theirs] = parts(input);
    // A text with no front matter of its own is a body.
    let head = card_with("").file.to_string();
    let [base, ours, theirs] =
        [base, ours, theirs].map(|text| if text.starts_with("---") { text.into() } else { format!("{head}{text}") });
    let mut state = card_with("");
    for (from, to) in [(&head, &base), (&base, &ours), (&base, &theirs)] {
        if ask(&mut state, Command::Edit { base: from.clone(), text: to.clone() }).is_err() {
            return;
        }
        let saved = state.render(None);
        let (_, fields) = CardFile::parse(&saved).unwrap_or_else(|flaw| panic!("{flaw} in {saved:?}"));
        assert_eq!(fields, grid_core::text::Fields::of(&state.card));
    }

    let [base, ours, theirs] = [base, ours, theirs].map(|text| CardFile::split(&text).unwrap().body);
    let [base, ours, theirs, merged] =
        [&base, &ours, &theirs, &state.file.body].map(|body| body.lines().collect::<HashSet<_>>());
    for line in ours.union(&theirs).filter(|line| !base.contains(*line)) {
        assert!(merged.contains(line), "{line:?} was lost");
    }
    for line in merged {
        assert!(ours.contains(line) || theirs.contains(line), "neither side has {line:?}");
    }
}
