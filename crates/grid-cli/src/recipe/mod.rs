//! `grid recipe …`. A run is files in the project, and has no card.

mod agent;
pub mod files;

use grid_core::{
    Detail, Refusal, TurnEnd,
    recipe::{Mode, Run, Status, Supervision},
    text::name_some,
};
use serde_json::json;

use crate::{
    context::Context,
    knowledge::root,
    output::{BOLD, DIM, Done, PLAIN, Text},
};
use agent::Agent;
use files::{Open, Shelf, now};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List the bundled recipes, and those in docs/recipes
    #[command(alias = "ls")]
    List,
    /// Start a run, and go as far as its first pause
    Run {
        /// Its id, from grid recipe list
        recipe: String,
        /// Repeat it for each
        #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
        params: Vec<(String, String)>,
        /// operator or auto [default: auto for an autonomous recipe, if an agent is set]
        #[arg(long)]
        mode: Option<Mode>,
    },
    /// Show each step of a run
    Status(WhichRun),
    /// Move on one step, if its output is there
    Next(WhichRun),
    /// Go on with a run that paused or failed
    Resume(WhichRun),
    /// Decide the review gate that a run waits at
    Gate {
        /// approve or reject
        #[arg(value_parser = ["approve", "reject"], hide_possible_values = true)]
        decision: String,
        #[command(flatten)]
        which: WhichRun,
    },
}

#[derive(clap::Args)]
pub struct WhichRun {
    /// [default: the only one that is open]
    #[arg(value_name = "RUN")]
    named: Option<String>,
    /// The same, as a flag
    #[arg(long, conflicts_with = "named")]
    run: Option<String>,
}

fn parameter(typed: &str) -> Result<(String, String), &'static str> {
    typed.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("it has no =")
}

impl WhichRun {
    fn id(self, shelf: &Shelf) -> Result<String, Refusal> {
        if let Some(id) = self.named.or(self.run) {
            return Ok(id);
        }
        let runs = shelf.runs();
        let open: Vec<_> = runs.iter().filter(|run| run.status != Status::Done).map(|run| run.run_id.clone()).collect();
        match (&open[..], runs.last()) {
            ([only], _) => Ok(only.clone()),
            ([], Some(last)) => Ok(last.run_id.clone()),
            ([], None) => Err(Refusal::not_found("there is no run", "grid recipe run <recipe>")),
            _ => Err(Refusal::decision(format!("several runs are open: {}", name_some(&open)), "pass --run <id>")
                .with(Detail::Candidates { candidates: open })),
        }
    }
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let shelf = &Shelf(root());
        match self {
            Verb::List => list(cx, shelf),
            Verb::Run { recipe, params, mode } => {
                let recipe = shelf.recipe(&recipe)?;
                let is_auto = recipe.supervision() == Supervision::Autonomous && Agent::configured(cx)?.is_some();
                let mode = mode.unwrap_or(if is_auto { Mode::Auto } else { Mode::Operator });
                (mode == Mode::Auto).then(|| Agent::required(cx)).transpose()?;
                let id = shelf.start(Run::new(&recipe, params.into_iter().collect(), mode, &now())?)?;
                advance(cx, shelf, shelf.open(&id)?, usize::MAX)
            }
            Verb::Status(which) => {
                let run = shelf.run(&which.id(shelf)?)?;
                cx.answer(&json!({ "run": run, "folder": shelf.folder_of(&run.run_id) }), |text| word(&run, text))
            }
            Verb::Next(which) => advance(cx, shelf, shelf.open(&which.id(shelf)?)?, 1),
            Verb::Resume(which) => advance(cx, shelf, shelf.open(&which.id(shelf)?)?, usize::MAX),
            Verb::Gate { decision, which } => {
                cx.must_decide("decide a recipe's gate")?;
                let mut open = shelf.open(&which.id(shelf)?)?;
                let step = open.run.step(&open.recipe)?.clone();
                open.run.decide_gate(decision == "approve")?;
                if decision != "approve" {
                    open.set_aside(&step)?;
                }
                advance(cx, shelf, open, 0)
            }
        }
    }
}

fn list(cx: &Context, shelf: &Shelf) -> Done {
    let (mut recipes, mut problems) = (Vec::new(), Vec::new());
    shelf.ids().iter().for_each(|id| match shelf.recipe(id) {
        Ok(recipe) => recipes.push(recipe),
        Err(refusal) => problems.push(refusal.message),
    });
    cx.answer(&json!({ "recipes": recipes, "problems": problems }), |text| {
        let row = |recipe: &grid_core::recipe::Recipe| {
            [(BOLD, recipe.id.clone()), (DIM, recipe.supervision().to_string()), (PLAIN, recipe.description.clone())]
        };
        text.table(&Vec::from_iter(recipes.iter().map(row)));
        problems.iter().for_each(|problem| _ = text.labelled("unreadable", problem));
    })
}

fn word(run: &Run, text: &mut Text) {
    text.add(BOLD, &run.run_id).line(format!(" · {} · {}", run.status, run.mode));
    let row = |step: &grid_core::recipe::Record| {
        let note = step.error.clone().or(step.artifact.clone()).unwrap_or_default();
        [
            (if step.id == run.cursor { BOLD } else { PLAIN }, step.id.clone()),
            (PLAIN, step.status.to_string()),
            (DIM, note),
        ]
    };
    text.table(&Vec::from_iter(run.steps.iter().map(row)));
}

/// Completes up to `most` steps, and then says what the run waits for.
fn advance(cx: &Context, shelf: &Shelf, mut open: Open, most: usize) -> Done {
    for _ in 0..most {
        let step = &open.run.step(&open.recipe)?.clone();
        match (open.run.status, open.run.mode) {
            (Status::Done | Status::AwaitingGate, _) => break,
            (_, Mode::Auto) => have_agent_take(cx, shelf, &mut open, step)?,
            (_, Mode::Operator) if open.output(step)?.is_some() => open.run.complete(step, &now()),
            (_, Mode::Operator) => break,
        }
        if matches!(open.run.status, Status::Failed | Status::AwaitingInput) {
            break;
        }
    }
    let step = &open.run.step(&open.recipe)?.clone();
    let is_operators =
        open.run.mode == Mode::Operator && !matches!(open.run.status, Status::Done | Status::AwaitingGate);
    let prompt = is_operators.then(|| open.prompt(step)).transpose()?;
    if is_operators {
        open.run.begin(&now());
    }
    open.save()?;
    let (run, id) = (&open.run, &open.run.run_id);
    let output = open.folder.join(if run.status == Status::Done { &open.recipe.last_output } else { &step.output });
    let failure = (run.status == Status::Failed)
        .then(|| Refusal::failure(format!("step {} of {id} failed", step.id), format!("grid recipe resume {id}")));
    let word = |text: &mut Text| {
        word(run, text);
        prompt.iter().for_each(|prompt| _ = text.line(format!("\n{prompt}\n")));
        match run.status {
            Status::Done => text.labelled("file", output.to_string_lossy()),
            Status::AwaitingGate => text.labelled(
                "next",
                format!("the owner reads {}, then runs grid recipe gate approve|reject {id}", output.display()),
            ),
            Status::AwaitingInput => {
                text.labelled("next", format!("write {}, then grid recipe next --run {id}", output.display()))
            }
            Status::Failed => text,
            Status::Pending | Status::Running => text.labelled("next", format!("grid recipe resume {id}")),
        };
    };
    cx.output.conclude(&json!({ "run": run, "prompt": prompt, "output": output }), word, failure)
}

fn have_agent_take(cx: &Context, shelf: &Shelf, open: &mut Open, step: &grid_core::recipe::Step) -> Done {
    let agent = Agent::required(cx)?;
    // A step that was paused for lack of its output has since been written by hand.
    if open.run.status == Status::AwaitingInput && open.output(step)?.is_some() {
        open.run.complete(step, &now());
        return open.save();
    }
    let prompt = open.prompt(step)?;
    open.set_aside(step)?;
    open.run.begin(&now());
    open.save()?;
    let earlier = open.earlier_outputs(step)?;
    let end = agent.take(&shelf.0, &open.folder, step, &prompt)?;
    match (end, open.output(step)?) {
        _ if let Some(name) = open.put_back(earlier)? => {
            open.run.fail(format!("the agent changed {name}, which is put back"))
        }
        (TurnEnd::Completed, Some(_)) => open.run.complete(step, &now()),
        (TurnEnd::Completed, None) => open.run.pause(),
        (end, _) => open.run.fail(format!("the agent {end}")),
    }
    open.save()
}
