//! Skills, triggers, the registry and context packs.

mod claude;
mod packs;
mod registry;
mod stale;
mod triggers;

use crate::support::*;

/// A repository, with no daemon.
fn offline() -> Grid {
    let grid = Grid::stopped();
    grid.repository("shop", "main").commit("a.txt", "one\n");
    grid
}

fn skill(name: &str, description: &str, more: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n{more}---\n\nThe body of {name}.\n")
}

const REST: &str = "metadata:\n  suggests: \"new endpoint | api design\n             | route\"\n  links:\n    - skill: ledger\n      on: changing an amount\n";

fn write_skills(repo: &Repo) {
    repo.write("api/.grid/isos/rest/SKILL.md", skill("rest", "Load for request handling.", REST));
    repo.write("core/.grid/ledger/SKILL.md", skill("ledger", "Use when: an amount changes # or rounds", ""));
    repo.write(".claude/skills/deploy/SKILL.md", skill("deploy", "How to ship a docker image, by route.", ""));
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap()).collect()
}

#[test]
fn init_installs_ten_skills_that_pass_lint_and_changes_nothing_when_repeated() {
    let grid = offline();
    assert_eq!(grid.data("skills init")["installed"].as_array().unwrap().len(), 10);
    let all = "able anon clu dumont ram recognizer tron grid maintain-skills skill-index";
    assert_eq!(names(&grid.data("skills ls")["skills"]).join(" "), all);
    assert_eq!(grid.data("skills lint")["findings"], json!([]));
    assert!(!grid.repo.git("status --porcelain -uall").contains("assets/state"));
    grid.repo.write(".grid/programs/tron/SKILL.md", skill("tron", "Mine.", ""));
    assert_eq!(grid.data("skills init")["installed"], json!([]));
    assert_has(grid.ok("skills show tron"), "Mine.");
    assert!(!grid.home.join("daemon.json").exists());
}

#[test]
fn discovery_respects_ignore_files_and_one_bad_file_hides_no_other() {
    let grid = offline();
    write_skills(&grid.repo);
    grid.repo.write(".gitignore", "vendor/\n").write("bad/.grid/x/SKILL.md", "---\nname: x\n  y: [\n---\n");
    for hidden in ["vendor/.grid/v", "node_modules/p/.grid/n", "target/.grid/t", ".cache/c"] {
        grid.repo.write(&format!("{hidden}/SKILL.md"), skill("hidden", "Not ours.", ""));
    }
    let listed = Run::of(grid.command("skills ls --json").current_dir(grid.repo.join("api"))).envelope()["data"].take();
    assert_eq!(names(&listed["skills"]), ["deploy", "rest", "ledger"]);
    assert_eq!(listed["skills"][1]["path"], json!(grid.repo.join("api/.grid/isos/rest/SKILL.md")));
    assert_eq!(listed["skills"][1]["suggests"], json!(["new endpoint", "api design", "route"]));
    assert_eq!(listed["skills"][2]["description"], "Use when: an amount changes # or rounds");
    assert_has(grid.ok("skills ls"), "unreadable: bad/.grid/x/SKILL.md:3");
}

#[test]
fn a_skill_reads_the_same_however_it_was_saved() {
    let (grid, text) = (offline(), skill("rest", "Load for request handling.", REST));
    let read = |text: &str| {
        grid.repo.write(".grid/isos/rest/SKILL.md", text);
        grid.data("skills show rest")
    };
    let clean = read(&text);
    assert_eq!(clean["body"], "The body of rest.");
    for saved in [
        format!("\u{feff}{text}"),
        format!("\n\n{text}\n\n"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n"),
        text.replace("name:", "Name:").replace("description:", "DESCRIPTION:"),
        text.replace("Load for ", "Load for\n  "),
        text.replace("Load for ", "|-\n  Load for\n  "),
        text.replace("name: rest", "name: rest\nargument-hint: [file] [mode]"),
        text.replace("on: changing", "true: changing"),
    ] {
        assert_eq!(read(&saved), clean, "{saved:?}");
    }
}

#[test]
fn search_ranks_and_links_go_both_ways() {
    let grid = offline();
    write_skills(&grid.repo);
    assert_eq!(names(&grid.data("skills search routes")["skills"]), ["rest", "deploy"]);
    assert_eq!(grid.ok("skills search gardening"), "no skills");
    assert_eq!(grid.ok("skills links rest"), "links to: ledger, on changing an amount");
    assert_eq!(grid.ok("skills links core/.grid/ledger/SKILL.md"), "linked from: rest, on changing an amount");
}

#[test]
fn lint_finds_broken_links_and_duplicate_names() {
    let grid = offline();
    grid.ok("skills new rest");
    assert_eq!(grid.data("skills lint")["findings"], json!([]));
    grid.run("skills new rest").refused(5, "exists");
    grid.run("skills new ../up").refused(2, "not a skill's name");
    grid.repo.write("api/.grid/isos/web/SKILL.md", skill("rest", "Another.", REST));
    let lint = grid.run("skills lint");
    for part in [".grid/isos/rest is named rest too", "links to ledger, which is not here", "is not its folder's"] {
        assert_has(&lint.stdout, part);
    }
    lint.refused(4, "found 2 errors");
    grid.run("skills show rest").refused(5, "several skills are named rest");
}

#[test]
fn recover_prints_the_workflow_triggers_loaded_skills_and_tasks() {
    let grid = offline();
    assert_has(grid.ok("recover"), "Workflow: none\nTriggers: none\nLoaded skills: none\nActive tasks: none\n");
    grid.ok("skills init");
    grid.repo.write(".grid/programs/tron/user.md", "active: terse\n");
    assert_has(grid.ok("skills load tron"), "win where they differ\n\nactive: terse");
    for line in ["skills load clu", "skills unload clu"] {
        grid.ok(line);
    }
    assert_eq!(names(&grid.data("skills loaded")["skills"]), ["tron"]);
    let tasks =
        json!([{ "id": 1, "title": "Old", "status": "done" }, { "id": 2, "title": "New", "status": "pending" }]);
    grid.repo.write(".grid/programs/able/assets/state/tasks.json", tasks.to_string());
    let recovered = grid.ok("recover --done 3");
    for part in [
        "[x] 3 Plan it\n  [ ] 4 Get the plan approved (gate)",
        "pre-commit (Before a commit)",
        "Loaded skills:\n  .grid/programs/tron: Load before",
        "Active tasks:\n  2 New (pending)\nRead",
    ] {
        assert_has(&recovered, part);
    }
}
