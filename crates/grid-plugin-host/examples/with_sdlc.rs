//! Grid's pipeline with the real SDLC gate, run in wasmtime, and no daemon or database.
//!
//! `cargo run -p grid-plugin-host --example with_sdlc`

use grid_core::{Actor, Command, Facts, NewCard, Project, Refusal, Settings, Stage, State, settle};
use grid_plugin_host::{Host, sdlc};

const THIN_NOTE: &str = "## What changed\nThe form.\n## How to test\nSign in.\n";

fn main() -> Result<(), Refusal> {
    let gate = Host::default().load(sdlc()?);
    let mut state = State::unfiled(Project::named("shop")?, Settings::default(), 1);
    for command in [
        Command::File(NewCard { stage: Some(Stage::Doing), ..NewCard::titled("Fix the login form") }),
        Command::Finish { note: THIN_NOTE.into() },
        Command::Finish { note: format!("## Needs your eyes\nnone\n## Assumptions\nnone\n{THIN_NOTE}") },
    ] {
        let decision = settle(&mut state, &command, &Facts::new(Actor::Owner, 0), &[&gate])
            .expect("a project with no repository needs no fact about git");
        match decision.refusal {
            Some(refusal) => println!("refused: {}", refusal.message),
            None => println!("{} is in {}", state.card.slug, state.card.stage),
        }
    }
    Ok(())
}
