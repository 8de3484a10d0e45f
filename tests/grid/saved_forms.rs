//! Cards, `grid.toml`, plans and notes read the same however an editor saved them, or the refusal names the cause.

use crate::support::*;

const CARD: &str = "---\ntitle: Café prices\nstage: inbox\ntype: bug\n---\nFirst.\n\n## Notes\n\n- Second\n";
const CONFIG: &str =
    "[worktree]\nsetup = '''\necho café >made\necho two >>made\n'''\n\n[apps.web]\ncommand = 'serve'\n";
const PLAN: &str = "{\n  \"nodes\": [\n    {\"id\": \"a\", \"kind\": \"task\", \"title\": \"Café\"}\n  ]\n}\n";
const HANDOVER: &str = "## Needs your eyes\n- [minor] The café is shut. Until May.\n- Prices\n\n## Assumptions\nnone\n\n\
    ## What changed\n```sh\n# a comment\n```\n\n## How to test\nRead it.\n";

/// The text as it is, then as other editors save it.
fn forms(text: &str) -> [String; 5] {
    [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replacen('\n', "\r\n", 2),
        text.trim_end().into(),
    ]
}

/// Windows-1252, and the UTF-16 that PowerShell writes.
fn other_encodings(text: &str) -> [Vec<u8>; 2] {
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.chars().map(|c| c as u8).collect(), wide]
}

#[test]
fn a_card_reads_the_same_and_keeps_its_line_ends() {
    let grid = Grid::shop();
    grid.ok("card new First");
    for (saved, number) in forms(CARD).into_iter().zip(2..) {
        write(grid.file(number), &saved);
        eventually("it is on the board", || grid.run(&format!("card show {number}")).status == 0);
        grid.ok(&format!("card edit {number} --difficulty hard"));
        let page = grid.data(&format!("card show {number}"));
        assert_eq!([&page["card"]["title"], &page["card"]["type"]], ["Café prices", "bug"], "{saved:?}");
        assert_eq!(page["body"].as_str().unwrap().trim_end(), "First.\n\n## Notes\n\n- Second", "{saved:?}");
        let written = read(grid.file(number));
        assert_eq!(['\r', '\n'].map(|end| written.contains(end)), ['\r', '\n'].map(|end| saved.contains(end)));
    }
}

#[test]
fn grid_toml_reads_the_same() {
    let grid = Grid::shop();
    for (saved, number) in forms(CONFIG).into_iter().zip(1..) {
        grid.repo.write("grid.toml", &saved);
        assert_eq!(grid.begin("Work").read("made"), "café\ntwo\n", "{saved:?}");
        assert_eq!(grid.data(&format!("app ls {number}"))["apps"][0]["command"], "serve");
    }
}

#[test]
fn a_plan_reads_the_same() {
    let grid = Grid::shop();
    grid.ok("card new Work");
    for saved in forms(PLAN) {
        grid.ok(&format!("plan save {} --card 1 --reason again", grid.scratch("plan.json", &saved)));
        assert_eq!(grid.data("execution status --card 1")["plan"]["nodes"][0]["title"], "Café", "{saved:?}");
    }
}

#[test]
fn a_note_reads_the_same_even_when_pasted_from_a_page() {
    let grid = Grid::shop().checked();
    let pasted = HANDOVER.replace("## ", "##\u{a0}").replace("your ", "your\u{a0}").replace("- ", "-\u{a0}");
    let mut shown = Vec::new();
    for (saved, number) in forms(HANDOVER).into_iter().chain([pasted, HANDOVER.replace("- ", "-\t")]).zip(1..) {
        grid.begin("Work");
        grid.finish_with(number, &saved).ok();
        let page = grid.ok(&format!("review show {number}"));
        shown.push(page[page.find("NEEDS").unwrap()..page.find("next: ").unwrap()].to_owned());
        assert_eq!(shown.last(), shown.first(), "{saved:?}");
    }
    assert_has(&shown[0], "HOW TO TEST\n  Read it.");
}

#[test]
fn a_file_in_another_encoding_is_refused_as_such() {
    let grid = Grid::shop();
    grid.begin("Work");
    grid.ok("card new Edited");
    for which in 0..2 {
        let saved = |text| other_encodings(text)[which].clone();
        for (verb, text) in [
            ("card new Work --body-file", CARD),
            ("plan save --card 1", PLAN),
            ("execution finish --card 1 --note", HANDOVER),
        ] {
            grid.run(&format!("{verb} {}", grid.scratch("saved", saved(text)))).refused(2, "is not UTF-8 text");
            let piped = std::fs::File::open(grid.root.join("saved")).unwrap();
            Run::of(grid.command(&format!("{verb} -")).stdin(piped)).refused(2, "is not UTF-8 text");
        }
        grid.scratch("gate/plugin.toml", saved("name = 'gate'\ndescription = 'Café'\n"));
        grid.run("plugin inspect ../gate").refused(4, "plugin.toml is not UTF-8 text");
        grid.repo.write("grid.toml", saved(CONFIG));
        grid.run("app ls 1").refused(4, "grid.toml is not UTF-8 text");
        std::fs::remove_file(grid.repo.join("grid.toml")).unwrap();
        write(grid.file(2), saved(CARD));
        grid.run("card edit 2 --type chore").refused(4, "is not UTF-8 text");
        assert_eq!(std::fs::read(grid.file(2)).unwrap(), saved(CARD));
    }
}

#[test]
fn a_no_break_space_that_breaks_the_syntax_is_named() {
    let grid = Grid::shop();
    grid.begin("Work");
    let plan = grid.scratch("plan.json", PLAN.replace("  ", "\u{a0} "));
    grid.run(&format!("plan save {plan} --card 1")).refused(2, "no-break space");
    for key in ["title:", "stage:", "type:"] {
        write(grid.file(1), CARD.replace(&format!("{key} "), &format!("{key}\u{a0}")));
        grid.run("card edit 1 --title Other").refused(4, "no-break space");
    }
    grid.repo.write("grid.toml", CONFIG.replace("command = ", "command =\u{a0}"));
    assert_has(grid.run("app ls 1").refused(4, "no-break space"), "line 8");
}

#[test]
fn a_repeated_key_is_named_in_plain_words() {
    let grid = Grid::shop();
    grid.ok("card new Work");
    write(grid.file(1), CARD.replace("type: bug", "type: bug\ntype: chore"));
    grid.run("card edit 1 --title Other").refused(4, "line 5: duplicate mapping key `type` is not allowed here\n");
}
