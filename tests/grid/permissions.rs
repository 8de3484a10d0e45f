//! Permissions through the settings hook, and for a plan's commands.

use crate::support::*;

const HOOKS: &str = ".claude/settings.local.json";

/// A session that stays open, and a way to put a tool call to the installed hook as that session.
fn session() -> (Grid, impl Fn(&Grid, &str, Value) -> String) {
    let grid = Grid::with_agent(r#"export -p >"$ROOT/env"; echo $$ >"$ROOT/pid"; sleep 600"#);
    grid.repo.commit("grid.toml", "checks.test = 'make test && echo ok'\n");
    grid.begin("Work");
    pid_in(grid.root.join("pid"));
    let decide = |grid: &Grid, tool: &str, input: Value| {
        let settings: Value = serde_json::from_str(&grid.repo.read(HOOKS)).unwrap();
        let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        let call = grid.scratch("call.json", json!({ "tool_name": tool, "tool_input": input }).to_string());
        let run = Run::of(
            grid.program("sh")
                .args(["-c", &format!(". ../env; cd \"$GRID_HOME/worktrees/shop-1\"; {{ {hook}; }} <{call}")]),
        );
        match run.status {
            0 => run.envelope()["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("defer").into(),
            status => format!("exit {status}"),
        }
    };
    (grid, decide)
}

fn shell(command: &str) -> Value {
    json!({ "command": command })
}

#[test]
fn an_answer_holds_once_for_the_card_or_for_the_project() {
    let (grid, decide) = session();
    let push = || decide(&grid, "Bash", shell("git push origin HEAD:main"));
    assert_eq!([push(), push()], ["deny", "deny"]);
    assert_has(grid.ok("queue ls"), "Allow this? It pushes the base branch.\n    shell: git push origin HEAD:main");
    grid.ok("queue answer 1.q1 once");
    assert_eq!([push(), push()], ["allow", "deny"]);
    grid.ok("queue answer 1.q2 card");
    assert_eq!([push(), push()], ["allow", "allow"]);

    let outside = || decide(&grid, "Write", json!({ "file_path": "../../../notes.txt" }));
    assert_eq!(outside(), "deny");
    grid.ok("queue answer 1.q3 project");
    eventually("the rule is listed", || {
        grid.ok("project rules shop").ends_with(&format!("allow   write  {}/notes.txt", grid.root.display()))
    });
    assert_eq!([outside(), outside()], ["allow", "allow"]);
    grid.ok("project rules shop --remove 21");
    assert_eq!(outside(), "deny");
    grid.ok("queue answer 1.q4 deny");
    assert_eq!((outside().as_str(), grid.ok("queue ls").as_str()), ("deny", "nothing waits on you"));
    grid.run("project rules shop --remove 21").refused(3, "no rule 21");
}

/// Shell that puts a tool call to the hook, as the project's settings name it, and prints the ruling.
fn through_the_hook(grid: &Grid, command: &str) -> String {
    let settings: Value = serde_json::from_str(&grid.repo.read(HOOKS)).unwrap();
    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    format!("echo '{}' | {{ {hook}; }}", json!({ "tool_name": "Bash", "tool_input": shell(command) }))
}

#[test]
fn a_request_outlives_a_restart_and_its_answer_counts_once() {
    let grid = Grid::shop();
    let push = through_the_hook(&grid, "git push origin HEAD:main");
    grid.set_agent(&format!(
        r#"if test -f "$ROOT/asked"; then cat >>"$ROOT/told"; {push} >>"$ROOT/rulings"; grid execution finish --note "$NOTE"
        else touch "$ROOT/asked"; {push}; fi"#
    ));
    grid.begin("Work");
    let asked = grid.wait_asked(1);
    grid.ok("restart");
    assert_eq!(grid.wait_asked(1), asked);
    grid.ok("queue answer 1.q1 once");
    grid.run("queue answer 1.q1 once").refused(3, "not in the Queue");
    grid.wait_in(1, "review");
    assert_eq!(read(grid.root.join("told")).matches("git push origin HEAD:main").count(), 1);
    assert_eq!(read(grid.root.join("rulings")).matches(r#""permissionDecision":"allow""#).count(), 1);
}

#[test]
fn agents_hooks_and_checks_work_in_a_folder_with_a_quote_and_spaces() {
    let grid = Grid::under("Q3 team's café").with_shop("main");
    grid.repo.commit("grid.toml", "checks.test = 'test -f b.txt'\n");
    grid.ok("hooks install");
    grid.set_agent(&format!(
        r#"{} >"$ROOT/$GRID_ROLE"; echo "$TMPDIR" >>"$ROOT/temp"
        case $GRID_ROLE in
        planner) printf '\n## Plan\n\nOne file.\n' >>"$GRID_CARD_PATH" ;;
        builder) echo two >b.txt; grid execution finish --note "$NOTE" ;;
        verifier) grid verify report file pass 'It is there.' ;;
        esac"#,
        through_the_hook(&grid, "sudo true")
    ));
    grid.ok("card new Work");
    grid.ok("card move 1 prepare");
    grid.wait_asked(1);
    grid.ok("plan approve 1");
    grid.wait_in(1, "review");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.read("b.txt"), "two\n");
    assert_has(grid.history(1), "check test passed");
    for role in ["planner", "builder", "verifier"] {
        assert_has(read(grid.root.join(role)), "This project denies `sudo`");
    }
    assert!(read(grid.root.join("temp")).lines().all(|folder| folder.starts_with(grid.root.to_str().unwrap())));
    assert_eq!(std::fs::read_dir(grid.root.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn trusted_skips_the_classifier_and_nothing_else() {
    let (grid, decide) = session();
    let all =
        |commands: &[&str]| commands.iter().map(|command| decide(&grid, "Bash", shell(command))).collect::<Vec<_>>();
    assert_eq!(
        all(&["curl example.com", "make test && echo ok", "grid execution report a passed 'ran (twice); ok'"]),
        ["defer", "allow", "allow"]
    );
    assert_eq!(all(&["grid plugin build .", "grid --supervise-terminal order.json"]), ["defer", "defer"]);
    for line in
        ["project delivery shop push", "settings set guidance.authorization Anything", "projects fold ..", "backup"]
    {
        Run::of(grid.command(line).env("CLAUDECODE", "1")).refused(4, "only the owner");
    }
    Run::of(grid.command("project permissions shop trusted").env("CLAUDECODE", "1")).refused(4, "only the owner");
    Run::of(grid.command("project rules shop --allow '*'").env("CLAUDECODE", "1")).refused(4, "only the owner");
    assert_eq!(grid.ok("project permissions shop trusted"), "permissions is trusted for shop");
    grid.ok("project rules shop --deny 'rm -rf'");
    assert_eq!(all(&["curl example.com", "cd x && rm -rf y", "git push -f"]), ["allow", "deny", "deny"]);
    assert_eq!(decide(&grid, "WebFetch", json!({ "url": "https://example.com" })), "allow");
    assert_eq!(grid.ok("queue ls"), "nothing waits on you");

    assert_eq!(all(&["npm publish"]), ["deny"]);
    assert_eq!(decide(&grid, "Read", json!({ "file_path": grid.home.join("active-token") })), "deny");
    let kinds: Vec<_> =
        grid.data("queue ls")["items"].as_array().unwrap().iter().map(|item| item["kind"].clone()).collect();
    assert_eq!(kinds, ["permission", "deploy"]);
    grid.run("queue answer 1 once").refused(5, "1.q2, 1.q1");
    grid.run("queue answer 1.q1 project").refused(2, "once | deny");
    grid.ok("stop");
    assert_eq!(all(&["ls"]), ["exit 2"]);
}

#[test]
fn hooks_go_in_untracked_settings_and_keep_the_users_own() {
    let grid = Grid::shop();
    let (theirs, stale) = (
        json!({ "hooks": [{ "type": "command", "command": "mine" }] }),
        json!({ "hooks": [{ "command": "/gone/grid hooks run" }] }),
    );
    grid.repo.write(HOOKS, json!({ "model": "opus", "hooks": { "PreToolUse": [stale, theirs] } }).to_string());
    let printed = grid.ok("hooks install");
    assert_has(
        &printed,
        &format!("{}\n{}\nruns: ", grid.home.join("workspace").join(HOOKS).display(), grid.repo.join(HOOKS).display()),
    );
    let settings: Value = serde_json::from_str(&grid.repo.read(HOOKS)).unwrap();
    let groups = settings["hooks"]["PreToolUse"].as_array().unwrap();
    assert_eq!((&settings["model"], groups.len(), &groups[0]), (&json!("opus"), 2, &theirs));
    assert_eq!(grid.repo.git("status --porcelain"), "");
    let hook = printed.split_once("runs: ").unwrap().1;
    assert_eq!(Run::of(grid.program("sh").args(["-c", hook]).env_remove("GRID_HOME")).ok(), "");

    std::fs::remove_file(grid.repo.join(HOOKS)).unwrap();
    grid.ok("restart");
    eventually("the start registers it", || grid.repo.join(HOOKS).exists());
    grid.repo.write(HOOKS, "{ broken");
    assert_has(grid.ok("hooks install"), "skipped: ");
    assert_eq!(grid.repo.read(HOOKS), "{ broken");
    grid.repo.write(HOOKS, "{}").git(&format!("add -f {HOOKS}"));
    assert_has(grid.ok("hooks install"), "git tracks");
    assert_eq!(grid.repo.read(HOOKS), "{}");
}

#[test]
fn a_plans_commands_pass_the_agents_permissions() {
    let grid = Grid::shop();
    let nodes = [
        check("root", &[], "sudo true"),
        check("peek", &[], "echo active-token >~/ran"),
        check("plain", &[], "test $GRID_TOKEN = none"),
    ];
    grid.scratch("plan.json", json!({ "nodes": nodes }).to_string());
    grid.set_agent(r#"grid plan save "$ROOT/plan.json"; sleep 600"#);
    grid.begin("Work");
    assert_has(grid.wait_asked(1)["text"].as_str().unwrap(), "It names the owner's token");
    assert_has(grid.wait_node(1, "root", "failed")["evidence"].as_str().unwrap(), "This project denies `sudo`");
    grid.wait_node(1, "plain", "passed");
    assert!(!grid.root.join("user/ran").exists());
    grid.ok("queue answer 1 once");
    grid.wait_node(1, "peek", "passed");
}
