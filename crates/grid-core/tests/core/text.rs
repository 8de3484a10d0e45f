//! Card files: any text is read or refused without a panic, and nobody's lines are lost.

use grid_core::{text::*, *};
use proptest::{prelude::*, sample::select};

use crate::seeded;

fn lines(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let line = prop_oneof![4 => select(pieces).prop_map(String::from), 1 => "\\PC{0,12}"];
    prop::collection::vec(line, 0..12).prop_map(|lines| lines.iter().map(|line| format!("{line}\n")).collect())
}

const YAML: &[&str] = &[
    "title: a",
    "stage: doing",
    "Stage: 'inbox' # why",
    "blocked_by:",
    "  - a-1",
    "- b-2",
    "x: |",
    "  y",
    "",
    "# c",
    "rev: 3",
    "a: &a [*a]",
    "{",
    "---",
];
const MARKDOWN: &[&str] = &[
    "## Review",
    "### Assumptions",
    "# Plan",
    "```",
    "~~~",
    "<!--",
    "<pre>",
    "> # quoted",
    "- item",
    "===",
    "",
    "    code",
    "text",
];

fn fields(title: &str) -> Fields {
    Fields::of(&Card { title: title.into(), ..Card::blank("shop-1".parse().unwrap()) })
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_file_that_parses_is_kept_whole_and_takes_new_fields(head in lines(YAML), body in lines(MARKDOWN)) {
        let text = format!("---\ntitle: t\nstage: inbox\n{head}---\n{body}");
        let Ok((mut file, before)) = CardFile::parse(&text) else { return Ok(()) };
        prop_assert_eq!(file.to_string(), text);
        let wanted = Fields { stage: Stage::Review, blocked_by: Vec::new(), ..before };
        file.set_fields(&wanted, 9);
        prop_assert_eq!(CardFile::split(&file.to_string()).and_then(|file| file.fields()), Ok((wanted, Some(9))));
    }

    #[test]
    fn any_title_reads_back_even_as_windows_saves_it(title in "\\PC{1,60}") {
        let Ok(title) = checked_title(&title) else { return Ok(()) };
        let mut file = CardFile::default();
        file.set_fields(&fields(&title), 1);
        let saved = format!("\u{feff}\r\n{}", file.to_string().replace('\n', "\r\n"));
        prop_assert_eq!(CardFile::parse(&saved).map(|(_, fields)| fields.title), Ok(title));
    }

    #[test]
    fn a_merge_keeps_what_each_side_added(body in lines(MARKDOWN), ours in 0..13_usize, theirs in 0..13_usize) {
        let with = |line: &str, at: usize| {
            let (mut file, mut lines) = (CardFile::default(), body.split_inclusive('\n').collect::<Vec<_>>());
            lines.insert(at.min(lines.len()), line);
            file.body = lines.concat();
            file
        };
        let merged = merge(&with("", 0), &with("OURS\n", ours), &with("THEIRS\n", theirs), &fields("t")).body;
        prop_assert_eq!((merged.matches("OURS\n").count(), merged.matches("THEIRS\n").count()), (1, 1));
        prop_assert!(body.lines().all(|line| merged.lines().any(|kept| kept == line)));
    }

    #[test]
    fn no_note_hides_what_grid_read_from_git(body in lines(MARKDOWN), note in lines(MARKDOWN)) {
        let written = with_review_block(&body, &note, &[], &[]);
        let block = &written[last_block(&written, "Review").unwrap()];
        prop_assert!(sections(block).iter().any(|section| section.is_named("Files touched")), "{}", written);
    }
}

fn merged(base: &str, ours: &str, theirs: &str) -> String {
    let [base, ours, theirs] = [base, ours, theirs].map(|body| CardFile::split(&format!("---\n---\n{body}")).unwrap());
    merge(&base, &ours, &theirs, &fields("t")).body
}

#[test]
fn a_line_added_while_grid_wrote_the_review_outlives_that_review() {
    let reviewed = with_review_block("Do it.\n", "Done.", &[], &[]);
    for (ours, theirs) in [(&*reviewed, "Do it.\nMine.\n"), ("Do it.\nMine.\n", &*reviewed)] {
        assert!(with_review_block(&merged("Do it.\n", ours, theirs), "Again.", &[], &[]).contains("Mine.\n"));
    }
}

#[test]
fn a_merge_keeps_lines_that_look_like_conflict_marks() {
    let rules: String = (1..200).flat_map(|length| ["<", "=", ">"].map(|mark| mark.repeat(length) + " x\n")).collect();
    assert_eq!(merged("a\n", &rules, "b\n"), format!("{rules}b\n"));
}

#[test]
fn long_texts_merge_as_short_ones_do_and_rewritten_ones_are_both_kept() {
    let numbered = |word: &str| -> String { (0..20_000).map(|number| format!("{word} {number}\n")).collect() };
    let (base, one, other) = (numbered("a"), numbered("b"), numbered("c"));
    let ours = |text: &str| text.replace("a 5\n", "").replace("a 19000\n", "ours\n");
    let theirs = |text: &str| text.replace("a 900\n", "theirs\n") + "end\n";
    assert!(merged(&base, &ours(&base), &theirs(&base)) == ours(&theirs(&base)));
    assert!(merged(&base, &one, &other) == one + &other);
}

#[test]
fn every_kind_of_line_end_reads_as_one() {
    assert_eq!(clean("a\r\nb\rc\r\r\n"), "a\nb\nc\n\n");
}

#[test]
fn front_matter_that_grid_could_not_write_to_is_a_flaw() {
    for head in ["{\ntitle: a,\nstage: inbox\n}", "title: a\nstage: inbox\n...", "title: &t a\nstage: inbox\nx: *t"] {
        let flaw = CardFile::parse(&format!("---\n{head}\n---\n")).unwrap_err();
        assert!(flaw.cause.starts_with("Grid could not change its own keys"), "{head}: {flaw}");
    }
    assert!(CardFile::parse("---\ntitle: R&D\nstage: inbox\nx: &x [a]\ny: *x\n---\n").is_ok());
}

#[test]
fn a_key_that_only_starts_like_one_of_grids_is_kept() {
    let (mut file, read) = CardFile::parse("---\ntitle: a\nstage: inbox\ntype:script: yes\n---\n").unwrap();
    file.set_fields(&read, 1);
    assert!(file.to_string().contains("\ntype:script: yes\ntype: feature\n"), "{file}");
}
