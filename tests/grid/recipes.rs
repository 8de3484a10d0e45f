//! Recipes, which need no daemon.

use crate::support::{
    model::{Model, write_file},
    *,
};

const GATED: &str = "apiVersion: grain.recipe/v2\nid: memo\nname: Memo\nparams: [{id: topic, required: true}]\nfinal: out/b.md\nsteps:\n\
    - {id: notes, prompt: notes.md, inputs: [params], output: a.md, gate: review}\n\
    - {id: sum, prompt: 'inline:Shorten {{ steps.notes }}', inputs: [notes], output: out/b.md}\n";

fn with_memo(grid: Grid) -> Grid {
    grid.repo
        .write("docs/recipes/memo/recipe.yaml", GATED.replace('\n', "\r\n"))
        .write("docs/recipes/memo/notes.md", "Notes on {{topic}}");
    grid
}

#[test]
fn an_operator_run_pauses_for_each_output_and_at_its_gate() {
    let grid = with_memo(Grid::stopped());
    let output = |name: &str| format!("docs/recipes/runs/memo-0001/{name}");
    assert_eq!(grid.data("recipe list")["recipes"].as_array().unwrap().len(), 3);
    grid.run("recipe run memo").refused(2, "--param topic=");
    assert_eq!(grid.data("recipe run memo --param 'topic={{steps.sum}}=x'")["prompt"], "Notes on {{steps.sum}}=x");
    let paused = grid.data("recipe next")["run"].take();
    assert_eq!((&paused["status"], &paused["steps"][0]["attempts"]), (&json!("awaiting_input"), &json!(1)));
    for (text, decision) in [("poor", "reject"), ("good", "approve")] {
        grid.repo.write(&output("a.md"), text);
        assert_eq!(
            ["next", "resume"].map(|verb| grid.data(&format!("recipe {verb}"))["run"]["status"].take()),
            ["awaiting_gate"; 2]
        );
        Run::of(grid.command("recipe gate approve").env("CLAUDECODE", "1")).refused(4, "only the owner");
        grid.ok(&format!("recipe gate {decision}"));
    }
    assert_eq!(grid.repo.read(&output("a.md.set-aside-1")), "poor");
    grid.ok("recipe run explainer --param topic=hats");
    grid.run("recipe status").refused(5, "several runs are open");
    assert_eq!(grid.data("recipe next --run memo-0001")["prompt"], "Shorten good");
    grid.repo.write(&output("out/b.md"), "short");
    assert_has(grid.ok("recipe resume memo-0001"), "memo-0001 · done");
    let stored: Value = serde_json::from_str(&grid.repo.read(&output("run.json"))).unwrap();
    assert_eq!(
        [&stored["apiVersion"], &stored["cursor"], &stored["steps"][1]["artifact"]],
        ["grain.recipe-run/v1", "sum", "out/b.md"]
    );
    assert!(!grid.home.join("daemon.json").exists());
}

#[test]
fn a_run_keeps_its_gate_and_its_parameters_and_a_refused_one_never_starts() {
    let grid = with_memo(Grid::stopped());
    grid.repo.write("docs/recipes/memo/notes.md", "Take notes.");
    grid.run("recipe run memo --param topic=hats --mode auto").refused(4, "no agent is set");
    assert_eq!(grid.data("recipe run memo --param topic=hats")["prompt"], "Take notes.\n\n<topic>\nhats\n</topic>");
    grid.repo.write("docs/recipes/memo/recipe.yaml", GATED.replace(", gate: review", ""));
    grid.repo.write("docs/recipes/runs/memo-0001/a.md", "Notes");
    assert_eq!(grid.data("recipe next")["run"]["status"], "awaiting_gate");
}

#[test]
fn an_autonomous_run_resumes_at_the_step_that_failed() {
    let grid = Grid::with_agent(
        r#"case $GRID_RECIPE_OUTPUT in *draft*) [ -e "$HOME/mended" ] || exit 3;; esac; cat >"$GRID_RECIPE_OUTPUT""#,
    );
    grid.ok(&format!("settings set agent.command {}", grid.root.join("agent").display()));
    let failed = grid.run("recipe run research-brief --param topic=hats");
    assert_has(&failed.stdout, "exited with status 3");
    failed.refused(1, "step draft of research-brief-0001 failed");
    write(grid.root.join("user/mended"), "");
    let done = grid.data("recipe resume research-brief-0001");
    assert_eq!(
        Vec::from_iter(done["run"]["steps"].as_array().unwrap().iter().map(|step| &step["attempts"])),
        [1, 1, 2, 1]
    );
    assert_has(read(done["output"].as_str().unwrap()), "decide about hats");
    assert_eq!(grid.data("card ls")["cards"], json!([]));
}

#[test]
fn a_later_step_cannot_change_what_passed_a_gate() {
    let grid = with_memo(Grid::shop());
    grid.ok(
        r#"settings set agent.command 'mkdir -p out; echo "$GRID_RECIPE_OUTPUT" | tee a.md >"$GRID_RECIPE_OUTPUT"'"#,
    );
    grid.ok("settings set runtime command");
    let notes = grid.data("recipe run memo --param topic=hats --mode auto")["output"].take();
    let approved = read(notes.as_str().unwrap());
    grid.ok("recipe gate approve");
    let failed = grid.run("recipe resume");
    assert_has(&failed.stdout, "the agent changed a.md, which is put back");
    assert_eq!((failed.status, read(notes.as_str().unwrap())), (1, approved));
}

mod claude {
    use super::*;

    #[test]
    fn claude_code_writes_a_step_and_nothing_outside_its_run() {
        let (model, grid) = Model::with_shop();
        let (grid, output) = (with_memo(grid), "docs/recipes/runs/memo-0001/a.md");
        model
            .script("writer", [write_file(grid.repo.join("b.txt"), "no"), write_file(grid.repo.join(output), "Felt.")]);
        assert_eq!(grid.data("recipe run memo --param topic=hats --mode auto")["run"]["status"], "awaiting_gate");
        assert_has(model.heard("writer"), "Notes on hats");
        assert!(grid.repo.read(output) == "Felt." && !grid.repo.join("b.txt").exists());
        grid.ok("recipe gate approve");
        assert_eq!(grid.data("recipe resume")["run"]["status"], "awaiting_input");
    }
}

mod peers {
    use super::*;

    #[test]
    fn grains_own_recipes_run_unchanged_and_each_tool_goes_on_with_the_others_run() {
        let (grid, tools) = (Grid::with_agent(r#"cat >"$GRAIN_RECIPE_OUTPUT""#), tool("GRID_TEST_PEERS"));
        grid.ok(&format!("settings set agent.command {}", grid.root.join("agent").display()));
        let copy = format!("mkdir docs && cp -R {tools}/lib/python*/site-packages/grain/data/recipes docs/");
        Run::of(grid.program("sh").args(["-c", &copy])).ok();
        let grain = |line: &str| Run::of(grid.program(format!("{tools}/bin/grain")).args(line.split(' '))).ok();
        let done = grid.data("recipe run research-brief --param topic=hats");
        assert_eq!((&done["run"]["status"], done["run"]["steps"].as_array().unwrap().len()), (&json!("done"), 6));
        assert_has(read(done["output"].as_str().unwrap()), "hats");

        grain("init");
        grain("recipe run explainer --param topic=hats");
        grid.repo.write("docs/recipes/runs/explainer-0001/01-outline.md", "Brims first.");
        assert_has(grid.data("recipe next")["prompt"].as_str().unwrap(), "Brims first.");
        assert_has(grain("recipe status --run explainer-0001"), "draft");
    }
}
