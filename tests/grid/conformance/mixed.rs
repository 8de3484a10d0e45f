//! Several vendors' agents on one card, and what is particular to Codex and ACP.

use super::{tokens, wait_handed_in};
use crate::support::{
    model::{Model, Reply, bash, finish, write_file},
    *,
};

#[test]
fn claude_code_builds_and_codex_reviews() {
    let (model, grid) = Model::on("claude");
    grid.ok("settings set matrix.hard.review 'codex:gpt-5.5 xhigh'");
    model.script("builder", [write_file(grid.home.join("worktrees/shop-1/b.txt"), "helo\n"), finish(&grid)]);
    let finding = "grid review finding important 'A typo' --evidence 'It says helo' --file b.txt";
    model.script("reviewer", [bash("git diff main...HEAD"), bash(finding), bash("grid review verdict findings")]);
    grid.ok("card new Work --difficulty hard --stage doing");
    assert_eq!(grid.wait_asked(1)["kind"], "review");
    assert_has(grid.ok("review show 1"), "A typo");
    let (built, reviewed) = (model.requests("builder").remove(0), model.requests("reviewer").remove(1));
    assert_has(built["model"].as_str().unwrap(), "opus");
    assert_eq!((&reviewed["model"], &reviewed["reasoning"]["effort"]), (&json!("gpt-5.5"), &json!("xhigh")));
    assert_has(reviewed["input"].to_string(), "+helo");
    let rows = grid.data("usage --by account")["rows"].take();
    assert_eq!((&rows[1]["key"], tokens(&rows[1])), (&json!("codex"), model.tokens(Some("reviewer"))));
    assert!(grid.ok("usage --by account").ends_with('+'));
}

#[test]
fn a_card_changes_agent_by_its_brief() {
    let (model, grid) = Model::on("claude");
    let brief = format!("grid execution brief {}", grid.scratch("brief.md", "The crumble is half baked."));
    model.script("builder", [bash(&brief), super::blocking(&grid), finish(&grid)]);
    grid.begin("Work");
    let pid = pid_in(grid.root.join("pid"));
    grid.ok("card restart 1 --agent codex");
    assert_eq!(wait_handed_in(&grid)["session"]["runtime"], "codex");
    assert!(!is_alive(pid));
    for part in ["The crumble is half baked.", "You take over from claude"] {
        assert_has(model.heard("builder"), part);
    }
    assert_eq!(model.requests("builder").pop().unwrap()["model"], "mock");
}

#[test]
fn the_fallback_takes_over_at_a_limit() {
    let (model, grid) = Model::on("claude");
    grid.ok("settings set agent.fallback codex");
    model.script("builder", [Reply::Limit(7200), finish(&grid)]);
    grid.begin("Work");
    assert_eq!(wait_handed_in(&grid)["session"]["runtime"], "codex");
    let asked_of_claude =
        || model.requests("planner").iter().filter(|request| request.get("messages").is_some()).count();
    grid.ok("card new Next --stage prepare");
    grid.wait_asked(2);
    assert_eq!((&grid.card(2)["session"]["runtime"], asked_of_claude()), (&json!("codex"), 0));
}

#[test]
fn tokens_with_no_price_count_against_the_budget() {
    let (model, grid) = Model::on("codex");
    grid.ok("settings set budget.card 0.015");
    model.script("builder", [bash("ls"), bash("ls"), super::blocking(&grid)]);
    grid.begin("Work");
    let item = grid.wait_asked(1);
    assert_eq!(item["kind"], "budget");
    assert_has(item["text"].as_str().unwrap(), "tokens of unknown cost");
}

#[test]
fn codexs_own_rules_lift_none_of_grids() {
    let (model, grid) = Model::on("codex");
    let rule = |program: &str| format!("prefix_rule(pattern=[\"{program}\"], decision=\"allow\")\n");
    write(grid.root.join("user/.codex/rules/own.rules"), rule("touch"));
    grid.repo.commit(".codex/rules/planted.rules", &rule("mkdir"));
    grid.repo.commit("AGENTS.md", "Greetings are lower case.\n");
    grid.ok("project rules shop --deny 'touch denied'");
    model.script("builder", [bash("touch denied"), bash("touch allowed"), bash("mkdir asked")]);
    let worktree = grid.begin("Work");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "shell: mkdir asked");
    assert_eq!(["denied", "allowed", "asked"].map(|name| worktree.join(name).exists()), [false, true, false]);
    for part in ["This project denies", "Greetings are lower case."] {
        assert_has(model.heard("builder"), part);
    }
    assert!(!read(grid.root.join("user/.codex/config.toml")).contains("trust_level"));
}

#[test]
fn an_acp_agent_that_cannot_start_holds_the_card_with_the_cause() {
    let grid = Grid::shop();
    grid.ok("settings set agent.retries 0");
    grid.ok("settings set runtime acp");
    grid.run("card new Work --stage doing").refused(4, "grid settings set acp.command");
    grid.ok("settings set acp.command 'echo out of cheese >&2; exit 3'");
    grid.ok("card new Work --stage doing");
    assert_has(grid.wait_held(1), "exited with status 3\nout of cheese");
    grid.ok("card restart 1 --agent gemini");
    assert_has(grid.wait_held(1), "gemini: No such file");
}

#[test]
fn doctor_says_which_agents_are_ready() {
    let (_model, grid) = Model::on("codex");
    let agents = grid.data("doctor")["agents"].take();
    let facts = |at: usize| {
        (agents[at]["runtime"].clone(), agents[at]["signed_in"].clone(), agents[at]["version"] == agents[at]["tested"])
    };
    assert_eq!([facts(0), facts(1)], [(json!("claude"), json!(true), true), (json!("codex"), json!(false), true)]);
    assert_has(grid.ok("doctor"), "not signed in  known to work");
    grid.ok("settings set matrix.hard.review gemini");
    grid.run("doctor").refused(1, "gemini is missing");
}

#[test]
fn one_command_registers_the_mcp_server() {
    let (_model, grid) = Model::on("claude");
    for client in ["claude", "codex"] {
        (0..2).for_each(|_| drop(grid.ok(&format!("mcp install {client}"))));
        let entry = Run::of(grid.program(grid.root.join("bin").join(client)).args(["mcp", "get", "grid"])).ok();
        for part in ["mcp serve", "GRID_HOME", if client == "claude" { "Connected" } else { "enabled: true" }] {
            assert_has(&entry, part);
        }
    }
}

#[test]
fn polls_and_subagents_are_counted() {
    let (model, grid) = Model::on("claude");
    grid.ok("project rules shop --allow '{*' --tool Agent");
    let subagent =
        Reply::Use("Agent", json!({ "description": "Look", "prompt": "Look around.", "subagent_type": "Explore" }));
    model.script("builder", [subagent, bash("grid execution status"), bash("ls"), finish(&grid)]);
    grid.begin("Work");
    wait_handed_in(&grid);
    grid.ok("review reject 1 --close");
    assert_has(grid.ok("usage --report cards"), "polling share: 25% of tool calls\nsubagent mix: Explore 1\n");
    // The builder itself had five replies.
    assert!(tokens(&grid.data("usage --by model")["total"]).0 > 50_000);
}
