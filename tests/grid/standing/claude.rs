//! Standing agents on the real Claude Code, against a scripted model.

use super::*;
use crate::support::model::{Model, Reply, bash, which_database, write_file};

/// The example team, on a tmux server of the test's own.
struct Team<'a>(&'a Grid);

impl Team<'_> {
    fn launch(&self, flags: &str) -> Run {
        Run::of(self.0.command(&format!("agent launch {flags}")).current_dir(self.0.root.join("team")))
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        let _ = self.launch("--stop");
    }
}

fn processes_in(grid: &Grid) -> String {
    Run::of(grid.program("pgrep").args(["-af", &format!("claude .*{}", grid.root.display())])).stdout
}

#[test]
fn a_launched_team_passes_a_task_files_a_card_and_remembers() {
    let (model, mut grid) = Model::with_shop();
    grid.set_env("TMUX_TMPDIR", grid.root.display().to_string());
    Run::of(
        grid.program("cp")
            .arg("-R")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/team"))
            .arg(grid.root.join("team")),
    )
    .ok();
    let project = grid.root.join("team/grid-project.yaml");
    write(&project, read(&project).replace("idle_timeout_s: 120", "idle_timeout_s: 1"));
    let team = Team(&grid);
    model.script(
        "triager",
        [
            Reply::Use("mcp__grid__grid_search", json!({ "text": "research" })),
            Reply::Use("mcp__grid__grid_task_send", json!({ "agent": "researcher", "text": "Is 2027 a leap year?" })),
            Reply::Say("I have asked."),
            Reply::Use(
                "mcp__grid__card_new",
                json!({ "title": "Drop 29 February 2027", "type": "bug", "project": "shop" }),
            ),
            Reply::Say("Filed shop-1."),
        ],
    );
    model.script("researcher", [Reply::Say("No, it has 365 days.")]);
    model.script(
        "memory",
        [Reply::Say("- Dates are in the shop project"), Reply::Say("- Dates are in the shop project")],
    );

    assert_eq!(
        team.launch("--team triage").ok(),
        "researcher  running\ntriager     running\nattach: tmux attach -t 'triage'"
    );
    assert_eq!(
        Run::of(grid.program("tmux").args(["list-windows", "-t", "triage", "-F", "#W"])).ok(),
        "triager\nresearcher"
    );
    assert_eq!(grid.ok("agent send triager The calendar shows 29 February 2027 --wait"), "Filed shop-1.");
    for part in ["Checks a claim", "Your task 2 to researcher is answered", "No, it has 365 days."] {
        assert_has(model.heard("triager"), part);
    }
    let request = model.requests("triager").remove(0);
    for part in ["You turn reports into cards", "A good card", "inbox, projects.md"] {
        assert_has(request["system"].to_string(), part);
    }
    let tools = Vec::from_iter(request["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()));
    assert!(
        tools.iter().filter(|name| name.starts_with("mcp__grid__")).count() >= 25 && !tools.contains(&"Bash"),
        "{tools:?}"
    );
    assert_has(grid.history(1), "standing agent triager  filed");

    let workspace = grid.root.join("team/agents/triager/workspace");
    eventually("it remembers", || workspace.join("memory/memory.md").exists());
    assert_has(model.requests("memory")[0]["model"].as_str().unwrap(), "haiku");
    eventually("no idle agent has a model process", || processes_in(&grid).is_empty());
    assert_has(team.launch("--stop").ok(), "triager     stopped\nno tmux session is open");
    team.launch("--all --headless").ok();
    grid.ok("agent send triager Anything else? --wait");
    assert_has(model.requests("triager").pop().unwrap()["system"].to_string(), "Dates are in the shop project");
    assert!(!model.heard("triager").contains("29 February"));
    grid.ok("agent reply 1 Thanks");
    eventually("its first session is resumed", || model.heard("triager").contains("Thanks"));
    assert_has(model.heard("triager"), "I have asked.");
    assert_has(grid.ok("usage --by session"), "triager");
}

#[test]
fn with_no_permission_mode_it_asks_in_the_queue() {
    let (model, grid) = Model::with_shop();
    let (folder, outside) = (define(&grid, "triager", ""), grid.root.join("outside"));
    let key = format!("cat {}/workspace/identity.key", folder.display());
    model.script(
        "triager",
        [write_file(folder.join("workspace/files/own"), "a"), write_file(&outside, "b"), bash(&key), which_database()],
    );
    let _agent = run(&grid, "triager");
    grid.ok("agent send triager Go");
    eventually("it asks", || grid.ok("queue ls").contains("a1  permission  agent triager"));
    assert!(folder.join("workspace/files/own").exists() && !outside.exists());
    grid.kill();
    grid.ok("start");
    grid.ok("queue answer a1 once");
    eventually("it asks again", || grid.ok("queue ls").contains("Which db?"));
    grid.ok("queue answer a2 Flat files");
    eventually("it answers", || grid.data("agent task 1")["task"]["status"] == "answered");
    assert!(outside.exists());
    for part in ["That file holds secrets", "Flat files"] {
        assert_has(model.heard("triager"), part);
    }
}

#[test]
fn custom_tools_and_servers_run_and_get_the_secrets_that_the_shell_does_not() {
    let (model, grid) = Model::with_shop();
    let team = grid.root.join("team");
    write(team.join("grid-project.yaml"), "defaults: { permission_mode: bypassPermissions, max_turns: 7 }");
    write(team.join(".env"), "SHOP_KEY=sk-very-secret\n");
    std::os::unix::fs::symlink(std::env::var("GRID_TEST_AGENT_SDK").unwrap(), team.join(".venv")).unwrap();
    write(
        team.join("tools/sums.py"),
        "from claude_agent_sdk import tool\n@tool('add', 'Adds', {'a': int, 'b': int})\nasync def add(args):\n    \
         return {'content': [{'type': 'text', 'text': f\"sum {args['a'] + args['b']}\"}]}\n",
    );
    let server = format!(
        "mcp_servers:\n  board:\n    command: {}\n    args: [mcp, serve]\n    env: {{ GRID_HOME: '${{GRID_HOME}}', GRID_TOKEN: '${{SHOP_KEY}}' }}",
        env!("CARGO_BIN_EXE_grid")
    );
    let folder = define(&grid, "triager", &format!("tools: [sums]\ndisallowed_tools: [grid_room_new]\n{server}"));
    write_script(folder.join("tools/stock.sh"), "echo \"$(cat) with $SHOP_KEY\"");
    write(
        folder.join("tools/stock.yaml"),
        "description: Counts stock\ninput_schema: { properties: { item: { type: string } } }",
    );
    model.script(
        "triager",
        [
            Reply::Use("mcp__tools__add", json!({ "a": 40, "b": 2 })),
            Reply::Use("mcp__programs__stock", json!({ "item": "rhubarb" })),
            Reply::Use("mcp__board__card_show", json!({ "card": "1" })),
            Reply::Use("mcp__grid__grid_room_new", json!({ "room": "den" })),
            Reply::Use("mcp__grid__card_new", json!({ "title": "Leak", "body": "It is sk-very-secret" })),
            bash("echo \"shell has [$SHOP_KEY]\""),
            Reply::Say("It is sk-very-secret."),
        ],
    );
    let agent = run(&grid, "triager");
    assert_eq!(grid.ok("agent send triager Go --wait"), "It is [secret].");
    for part in [
        "sum 42",
        r#"rhubarb\"} with sk-very-secret"#,
        "does not know this token",
        "does not have that tool",
        "shell has []",
    ] {
        assert_has(model.heard("triager"), part);
    }
    assert_eq!(Run::of(grid.program("grep").args(["-r", "very-secret"]).arg(folder.join("workspace"))).stdout, "");
    assert_has(read(grid.file(1)), "It is [secret]");
    model.script("triager", (0..9).map(|_| bash("true")));
    grid.run("agent send triager Loop --wait").refused(1, "maximum number of turns (7)");

    drop(agent);
    write(team.join("tools/sums.py"), "import nothing_at_all\n");
    grid.run(&format!("agent run {}", folder.display())).refused(4, "No module named 'nothing_at_all'");
}
