//! The Markdown that Grid reads and adds to: sections, the Review block, points and memory.

use grid_core::{
    Command,
    memory::{self, Tab},
    plan::Plan,
    review::{Point, Severity},
    text::{clean, last_block, one_line, sections, with_item, with_review_block},
};

use crate::{ask, card_with, parts};

pub fn takes_a_note_and_an_item(input: &str) {
    let [body, note] = parts(input);
    let body = &clean(body);
    let mut end = 0;
    for section in sections(body) {
        assert!(end <= section.start && section.start < section.text.start && section.text.start <= section.text.end);
        assert!(body.get(section.start..section.text.end).is_some());
        end = section.text.end;
    }

    // Whatever the card and the note hold, what Grid read from git is there, once, and is the last word.
    let written = with_review_block(body, note, &[], &[]);
    let block = &written[last_block(&written, "Review").unwrap_or_else(|| panic!("no Review in {written:?}"))];
    for name in ["Files touched", "Branch"] {
        let named = sections(block).into_iter().filter(|section| section.is_named(name));
        assert_eq!(Vec::from_iter(named.map(|section| block[section.text].trim())), ["none"], "{written:?}");
    }

    let answered = with_item(body, "Answers", "the answer");
    let block = last_block(&answered, "Answers").unwrap_or_else(|| panic!("no Answers in {answered:?}"));
    assert!(answered[block].contains("- the answer"), "{answered:?}");

    let state = card_with(body);
    state.rows();
    state.steps_against(&Plan::default(), note);
}

pub fn takes_a_point(input: &str) {
    let [headline, detail, file, body] = parts(input);
    assert!(Point::read(headline).is_none_or(|point| !point.headline.is_empty()));

    let point =
        Point { file: (!file.is_empty()).then(|| file.into()), ..Point::new(Severity::Minor, headline, detail) };
    let mut state = card_with(&clean(body));
    if ask(&mut state, Command::Attend(point.clone())).is_err() {
        return;
    }
    let (once, checked) = (state.file.body.clone(), point.checked().unwrap());
    assert!(once.contains(checked.to_string().trim_end()), "{once:?}");
    let shown = state.rows().needs_your_eyes;
    assert_eq!(shown.iter().filter(|shown| shown.is(&checked)).count(), 1, "{once:?}");

    ask(&mut state, Command::Attend(point)).unwrap();
    assert_eq!(state.rows().needs_your_eyes, shown, "{once:?} became {:?}", state.file.body);
}

pub fn memory_reads_back(input: &str) {
    let [heading, body, file] = parts(input);
    let before = memory::entries(Tab::Facts, file);
    let Ok(line) = memory::line(heading, body) else { return };
    let mut after = memory::entries(Tab::Facts, &format!("{file}\n{line}\n"));
    let added = after.pop().unwrap();
    assert_eq!((added.heading, added.body), (one_line(heading), one_line(body)), "{line:?}");
    assert_eq!(after, before);
}
