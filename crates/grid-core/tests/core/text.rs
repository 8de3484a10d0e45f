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
