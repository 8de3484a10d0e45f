//! Reading agents' folders.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn list(grid: &Grid) -> Run {
    Run::of(grid.command("agent list").current_dir(grid.root.join("team")))
}

#[test]
fn a_project_is_listed_with_no_daemon_however_its_files_were_saved() {
    let grid = Grid::stopped();
    let project = "name: My Company\ntools: ./tools\nskills: ./skills\nagents: ./agents\nkb: ./kb\n\nteams:\n  research: [analyst]\n\n\
        defaults:\n  autonomous: true\n  description: Shared words\n";
    let agent = "skills:\n  - id: sums\n    name: Sums\ntools:\nmcp_servers:\n  exa:\n    type: http\n    url: \"https://example.com/?key=${UNSET}\"\n\
        model: claude-sonnet-4-6 # optional\nidle_timeout_s: 300\ninitial_prompt: |\n  Hello.\npermission_mode: bypassPermissions\n";
    for (start, line_end) in [("", "\n"), ("\u{feff}\n", "\r\n")] {
        write(grid.root.join("team/grid-project.yaml"), format!("{start}{project}").replace('\n', line_end));
        write(
            grid.root.join("team/agents/analyst/agent.yaml"),
            format!("{start}name: Chief Analyst\n{agent}").replace('\n', line_end),
        );
        assert_eq!(list(&grid).ok(), "My Company\nChief Analyst  stopped  Shared words\nteam research: analyst");
    }
}

#[test]
fn a_mistake_is_named_by_file_line_and_field() {
    let grid = Grid::stopped();
    write(grid.root.join("team/grid-project.yaml"), "teams:\n  all:\n    - ann\n    - bob\n");
    for (yaml, said) in [
        ("\nidle_timeout_s: soon", "agent.yaml:3: idle_timeout_s: "),
        ("modle: opus", "agent.yaml:2: modle: "),
        ("permission_mode: anything", "agent.yaml:2: permission_mode: "),
        ("tools:\n  - missing", "agent.yaml:3: tools: the project has no tool missing"),
        ("skill_files: [missing]", "agent.yaml:2: skill_files: the project has no skill missing"),
        ("mcp_servers:\n  a:\n    url: https://${NOWHERE}/", "agent.yaml:4: mcp_servers: NOWHERE is not set"),
        ("mcp_servers:\n  a: { type: http }", "agent.yaml:3: mcp_servers: a: it needs a command"),
        ("schedules:\n  - cron: often\n    task: x", "agent.yaml:3: schedules: `often` is not a schedule"),
    ] {
        grid.run(&format!("agent run {}", define(&grid, "ann", yaml).display())).refused(4, said);
    }
    define(&grid, "ann", "");
    write(grid.root.join("team/agents/cat/agent.yaml"), "description: Nameless");
    let listed = list(&grid);
    assert_has(&listed.stdout, "ann  stopped");
    assert_has(&listed.stdout, "grid-project.yaml:4: all: there is no agent bob");
    listed.refused(4, "cat/agent.yaml:1: name: it is required");
    write(grid.root.join("team/.env"), "A=1\nAPI_KEY=hunter two\n");
    assert!(
        !grid
            .run(&format!("agent run {}/team/agents/ann", grid.root.display()))
            .refused(4, ".env:2: ")
            .contains("hunter")
    );
}

#[test]
fn secrets_stay_out_of_the_workspace_the_directory_and_answers() {
    let grid = Grid::shop();
    write(grid.root.join("team/grid-project.yaml"), "");
    write(grid.root.join("team/.env"), "\u{feff}API_TOKEN=sk-very-secret\r\nTOWN=Springfield\r\n");
    let folder =
        define(&grid, "leaky", "description: In ${TOWN} with ${API_TOKEN}\ncommand: echo \"$API_TOKEN\" in \"$TOWN\"");
    drop(run(&grid, "leaky"));
    let key = read(folder.join("workspace/identity.key"));
    let _agent = run(&grid, "leaky");
    assert_eq!(grid.ok("agent send leaky tell --wait"), "[secret] in Springfield");
    assert_has(grid.ok("agent search"), "In Springfield with [secret]");
    let found = Run::of(
        grid.program("grep").args(["-rl", "very-secret"]).args([folder.join("workspace"), grid.home.join("workspace")]),
    );
    assert_eq!((found.status, found.stdout), (1, String::new()));
    assert_eq!(read(folder.join("workspace/identity.key")), key);
    assert_eq!(folder.join("workspace/identity.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
