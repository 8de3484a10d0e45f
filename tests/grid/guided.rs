//! The guided loop, and the verbs around it.

mod outside;
mod project;

use crate::support::*;

fn as_agent(grid: &Grid, words: &[&str]) -> Run {
    Run::of(grid.command("").args(words).env("CLAUDECODE", "1"))
}

/// Does only what `workflow next` says. The owner, in another shell, answers what is theirs.
fn follow(grid: &Grid, card: &str) -> Vec<String> {
    let plan = json!({ "nodes": [task("write", &[]), check("there", &["write"], "test -f b.txt")] }).to_string();
    let blanks =
        [("<plan>", plan.as_str()), ("<note>", NOTE)].map(|(blank, text)| (blank, grid.scratch(&blank[1..5], text)));
    let mut done = Vec::new();
    eventually("the card is closed", || {
        let next =
            as_agent(grid, &["--format", "json", "workflow", "next", "--id", card]).envelope()["data"]["next"].take();
        let words = next["command"].as_array().unwrap().iter().skip(1).map(|word| word.as_str().unwrap());
        let words: Vec<_> =
            words.map(|word| blanks.iter().find(|(blank, _)| *blank == word).map_or(word, |(_, file)| file)).collect();
        match next["action"].as_str().unwrap() {
            "wait" | "done" => return next["action"] == "done",
            "decide" => {
                as_agent(grid, &words).refused(4, "only the owner");
                Run::of(grid.command("").args(&words)).ok();
            }
            action => {
                if action == "work" && next["stage"] == "doing" {
                    grid.worktree(1).write("b.txt", "two\n");
                }
                as_agent(grid, &words).ok();
            }
        }
        done.push(words[..2].join(" "));
        false
    });
    done
}

#[test]
fn a_script_that_only_follows_next_takes_a_card_to_close() {
    let grid = Grid::shop().checked();
    as_agent(&grid, &["card", "new", "Add b"]).ok();
    let steps = "card move, plan save, queue answer, execution start, execution report, execution finish, queue answer, card move";
    assert_eq!(follow(&grid, "1").join(", "), steps);
    assert_eq!(grid.repo.git("show main:b.txt"), "two");
    grid.ok("receipt verify main");
}

#[test]
fn a_proposal_becomes_a_masterplan_whose_subcards_next_walks_through() {
    let grid = Grid::shop().checked();
    grid.repo.commit("web/login.tsx", "login form\n").commit("db/migrations/1.sql", "create table login\n");
    let areas = grid.data("orchestrate scope --scope 'Add a login'")["areas"].take();
    assert_eq!([&areas[0]["folder"], &areas[1]["adapter"]], ["db/migrations", "frontend_adapter"]);
    let id = grid.data("orchestrate plan --scope 'Add a login'")["id"].as_str().unwrap().to_owned();
    assert_eq!(grid.data("card ls")["cards"], json!([]));
    for _ in 0..2 {
        assert_has(grid.ok(&format!("orchestrate accept --plan {id}")), "shop-1 is the masterplan, with 3 subcards");
    }
    assert_eq!((&grid.card(1)["type"], &grid.card(3)["blocked_by"]), (&json!("masterplan"), &json!(["shop-2"])));
    assert_eq!(follow(&grid, "1").iter().filter(|step| *step == "execution finish").count(), 4);
    (1..=4).for_each(|number| _ = grid.wait_in(number, "close"));
}

#[test]
fn the_card_is_the_worktrees_or_the_one_in_use_and_otherwise_a_decision() {
    let grid = Grid::shop();
    grid.ok("card new First");
    let worktree = grid.begin("Second");
    grid.run("workflow next").refused(5, "shop-2 (Second, doing), shop-1 (First, inbox)");
    assert_eq!(
        grid.run("prompt show --format json").envelope()["error"]["detail"]["candidates"],
        json!(["shop-2", "shop-1"])
    );
    grid.ok("card use 1");
    assert_eq!(
        grid.ok("workflow next"),
        "shop-1 · inbox\nrun: it has not started\nnext: grid card move shop-1 prepare"
    );
    assert_has(
        Run::of(grid.command("prompt show").current_dir(&worktree.path)).ok(),
        "You are the builder for Grid card shop-2",
    );
    assert_has(
        grid.ok("status"),
        "project: shop · 1 inbox · 1 doing · 0 waiting on you\nhealth: fine\nactive: shop-1 · inbox",
    );
    assert_has(grid.ok("workflow explain --task-id 2"), "in the way: the sdlc gate refused doing → review");
    grid.run("card validate 2").refused(4, "Review sections missing");
    assert!(!grid.history(2).contains("refused"));
    grid.repo.write("grid.toml", "bogus = 1\n");
    assert_has(grid.ok("status"), "grid.toml, line 1");
}

#[test]
fn the_loop_waits_for_agents_and_stops_at_each_decision_of_the_owners() {
    let grid = Grid::with_agent(
        r#"[ "$GRID_ROLE" != builder ] || { echo two >b.txt; grid execution finish --note "$NOTE"; }"#,
    );
    grid.ok("card new Work");
    let stop = || grid.data("workflow loop --card 1 --steps 5")["next"].take();
    for (stage, answer) in [("prepare", "plan approve 1"), ("review", "review approve 1")] {
        for _ in 0..2 {
            assert_eq!([&stop()["stage"], &stop()["action"]], [stage, "decide"]);
        }
        assert_eq!(grid.data("workflow run 1")["taken"], json!([]));
        grid.ok(answer);
    }
    assert_eq!(stop()["action"], "done");
}

#[test]
fn reconcile_remakes_a_worktree_that_has_gone_and_forgets_a_closed_card() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    worktree.commit("b.txt", "two\n");
    assert_eq!(grid.ok("workflow reconcile 1"), "nothing has drifted");
    std::fs::remove_dir_all(&worktree.path).unwrap();
    assert_has(grid.ok("workflow reconcile 1 --dry-run"), "would run: grid worktree rm shop-1");
    assert!(!worktree.path.exists());
    grid.ok("workflow reconcile 1");
    assert_eq!(grid.worktree(1).read("b.txt"), "two\n");
    for line in ["card new Other", "card use 2", "card close"] {
        grid.ok(line);
    }
    assert_has(grid.ok("workflow reconcile"), "ran: grid card use none");
    grid.run("workflow next").refused(5, "no card is chosen");
}

#[test]
fn a_quick_close_is_still_gated() {
    let grid = Grid::shop().checked();
    grid.begin("Fix a typo").write("a.txt", "One\n");
    let quick = "card close 1 --quick --summary 'Gave it a capital.'";
    grid.run(quick).refused(5, "its work is not approved");
    assert_eq!(grid.repo.read("a.txt"), "one\n");
    assert_has(grid.ok("review check 1"), "nothing keeps shop-1 from deliver");
    assert_has(grid.ok("review summary --id 1"), "modified a.txt · +1 -1");
    assert_has(grid.ok("review handoff 1"), "## What was done\n\n> Gave it a capital.");
    grid.worktree(1).write("a.txt", "Two\n");
    grid.run("review check 1").refused(4, "changed after it was handed in");
    grid.worktree(1).write("a.txt", "One\n");
    grid.ok("review approve 1");
    grid.ok(quick);
    assert_eq!((grid.repo.read("a.txt").as_str(), &grid.card(1)["stage"]), ("One\n", &json!("close")));
}

#[test]
fn a_card_keeps_its_adapter_and_exports_as_a_packet_that_imports_again() {
    let grid = Grid::shop();
    grid.run("card new Cart --adapter nothing").refused(3, "no adapter nothing");
    grid.ok("card new Cart --adapter docs --body 'Trim it.'");
    grid.ok("card edit 1 --adapter frontend");
    assert_has(read(grid.file(1)), "\nadapter: \"frontend_adapter\"\n");
    assert_has(grid.ok("card prepare 1"), "tokens · frontend_adapter");
    grid.ok("plan approve 1");
    grid.finish(1);
    assert_has(grid.ok("prompt show 1"), "Look hardest at: Loading, empty and error states");
    grid.ok("card export 1 --out tasks/TASK-0001");
    assert_has(grid.repo.read("tasks/TASK-0001/results.md"), "A file.");
    grid.run("card export 1 --out tasks/TASK-0001").refused(5, "not empty");
    grid.ok("import grain . --project copy");
    let copy = grid.data("card show 2");
    assert_eq!(
        [&copy["card"]["title"], &copy["card"]["stage"], &copy["adapter"]],
        ["Cart", "review", "frontend_adapter"]
    );
}

#[test]
fn check_reports_every_problem_of_each_kind_of_file() {
    let grid = Grid::stopped();
    let problems = |name: &str, text: &str| {
        let run = grid.run(&format!("workflow check {} --json", grid.scratch(name, text)));
        let problems = run.envelope()["data"]["problems"].take();
        assert_eq!(run.status, if problems == json!([]) { 0 } else { 4 });
        Vec::from_iter(problems.as_array().unwrap().iter().map(|one| one.as_str().unwrap().split(':').next().unwrap()))
            .join(", ")
    };
    assert_eq!(
        problems("grid.toml", "base = 1\n[checks]\na = 2\nb = 'ok'\nc = { comand = 'x' }\n[nope]\nx = 1\n"),
        "line 1, line 3, line 5, line 6"
    );
    assert_eq!(problems("grid.toml", "\u{feff}[checks]\r\nb = 'ok'\r\n[deploy]\r\ncommand = 'x'\r\n"), "");
    assert_eq!(
        problems("plan.json", &json!({ "nodes": [task("a", &["z"]), { "id": "b", "kind": "task" }] }).to_string())
            .split(", ")
            .count(),
        2
    );
    let recipe = "apiVersion: v1\nid: a\nname: A\ncolour: red\nfinal: z\nsteps:\n- {id: s, prompt: 'inline:{{topic}}', output: ../up, inputs: [t]}\n";
    assert_eq!(problems("recipe.yaml", recipe), "apiVersion, final, colour, step s, step s, step s");
}
