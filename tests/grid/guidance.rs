//! Help topics and memory, and how both reach a prompt.

use crate::support::*;

#[test]
fn all_nine_topics_answer_without_the_daemon() {
    let grid = Grid::stopped();
    let topics = "check-failure, permissions, authorization, testing, recovery, deliver-recovery, plan-format, review-format, handoffs";
    grid.run("help nothing").refused(2, topics);
    for topic in topics.split(", ") {
        let page = grid.data(&format!("help {topic}"));
        assert_eq!(page.as_object().unwrap().keys().collect::<Vec<_>>(), ["topic", "title", "page", "pages", "text"]);
        assert_eq!((&page["topic"], &page["text"]), (&json!(topic), &json!(grid.ok(&format!("help {topic}")))));
        assert!((200..=3000).contains(&page["text"].as_str().unwrap().chars().count()));
    }
    grid.run("help testing 2").refused(2, "from 1 to 1");
}

#[test]
fn a_long_wording_of_the_workspaces_own_is_paged() {
    let grid = Grid::shop();
    let wording: Vec<_> = (0..500).map(|n| format!("Règle {n}.")).collect();
    grid.ok(&format!("settings set guidance.testing '{}'", wording.join("\n")));
    grid.ok("stop");
    let (first, second) = (grid.ok("help testing"), grid.ok("help testing 2"));
    assert!(first.chars().count() <= 3000);
    assert_eq!(
        format!("{}\n{second}", first.strip_suffix("\n\nmore: grid help testing 2").unwrap()),
        wording.join("\n")
    );
}

#[test]
fn prompts_carry_the_same_text_and_the_memory() {
    let grid =
        Grid::with_agent(r#"cat >"$ROOT/prompt"; grid memory write runbook 'Restart with make up' --project shop"#);
    grid.ok("card new Elsewhere --project blog --new-project");
    grid.ok("settings set guidance.testing 'Always run the smoke test.'");
    assert_eq!(grid.ok("memory write facts 'We use tabs' --body 'Even in YAML.'"), "remembered · shared · facts 1");
    grid.ok("memory write decisions 'No ORMs' --project shop");
    grid.ok("memory write facts 'Blog only' --project blog");
    grid.begin("Work");
    grid.wait_held(2);
    let prompt = read(grid.root.join("prompt"));
    assert_has(&prompt, "Always run the smoke test.");
    assert_has(&prompt, grid.ok("help permissions").lines().next().unwrap());
    assert_has(&prompt, "<memory>\ndecisions: No ORMs\nfacts: We use tabs: Even in YAML.\n</memory>");
    assert_eq!(grid.ok("memory ls --project shop"), "decisions\n  1. No ORMs\nrunbook\n  1. Restart with make up");
}

#[test]
fn memory_is_a_file_that_people_edit() {
    let grid = Grid::shop();
    write(
        grid.home.join("workspace/memory/shared/facts.md"),
        "\u{feff}# Facts\r\n\r\n* **One** first\r\n  and more\r\nTwo",
    );
    assert_eq!(grid.ok("memory write facts 'Three **bold**' --body 'a\n- b'"), "remembered · shared · facts 3");
    assert_eq!(grid.ok("memory write facts Two"), "remembered · shared · facts 2");
    grid.ok("memory write environment Linux");
    grid.run("memory write gossip x").refused(2, "facts, decisions, runbook, environment");
    grid.run("memory ls --project nowhere").refused(3, "nowhere");
    grid.ok("stop");
    assert_eq!(
        grid.ok("memory ls --tab facts"),
        "facts\n  1. One: first and more\n  2. Two\n  3. Three **bold**: a - b"
    );
}
