//! `grid triggers` and `grid recover`

use grid_agents::TOKEN_VARIABLE;
use grid_api::{ShowBoard, ShowCard};
use grid_context::State;
use grid_core::{
    Refusal, Stage,
    trigger::{Phase, instructions},
};
use serde_json::json;

use super::root;
use crate::{
    context::{Context, is_agents_shell},
    output::{BOLD, Done, PLAIN, Text},
};

#[derive(clap::Args)]
pub struct Triggers {
    /// Only those for this step, such as commit or "closing a task"
    #[arg(long, value_name = "WORDS")]
    phase: Option<String>,
}

/// A person is shown the instructions. Their own agent is stopped: once, or for good by a trigger that asks.
pub fn fire(phase: Phase, step: &str) -> Done {
    // The daemon fires them for the processes that it starts.
    if std::env::var_os(TOKEN_VARIABLE).is_some() {
        return Ok(());
    }
    let state = State::of(&root());
    let fired = state.fired(&[phase])?;
    match is_agents_shell() {
        _ if fired.is_empty() => Ok(()),
        true if fired.iter().any(|trigger| trigger.ask) => {
            Err(Refusal::decision(instructions(&fired), "ask the owner to run this in their own terminal"))
        }
        true if state.was_stopped(&format!("{phase} {step}"))? => Ok(()),
        true => Err(Refusal::contract(instructions(&fired), "do that, then run the same command again")),
        false => {
            Text::default().labelled("note", instructions(&fired)).print_aside();
            Ok(())
        }
    }
}

impl Triggers {
    pub fn run(self, cx: &Context) -> Done {
        let mut triggers = State::of(&root()).triggers()?;
        triggers.retain(|trigger| self.phase.as_ref().is_none_or(|phase| trigger.is_for(phase)));
        cx.answer(&json!({ "triggers": triggers }), |text| {
            text.table(&Vec::from_iter(
                triggers.iter().map(|one| [(BOLD, &one.id), (PLAIN, &one.phase), (PLAIN, &one.instruction)]),
            ));
            if triggers.is_empty() {
                text.line("no triggers");
            }
        })
    }
}

#[derive(clap::Args)]
pub struct Recover {
    /// First mark the workflow as done up to this step; 0 starts it again
    #[arg(long, value_name = "STEP")]
    done: Option<u32>,
}

impl Recover {
    pub fn run(self, cx: &Context) -> Done {
        let state = State::of(&root());
        self.done.map_or(Ok(()), |step| state.reach(step))?;
        let card =
            crate::which::active(cx).and_then(|card| cx.call(&ShowCard { card }).ok()).map(|page| page.summary.card);
        let building = || {
            let (project, stage) = (Some(cx.project_here()?), Some(Stage::Doing));
            Some(
                cx.call(&ShowBoard { project, stage, limit: Some(10), ..ShowBoard::default() })
                    .ok()?
                    .columns
                    .pop()?
                    .cards,
            )
        };
        let cards = card.clone().map(|card| vec![card]).or_else(building).unwrap_or_default();
        let recovery = state.recovery(state.triggers()?)?;
        let mut data = json!(recovery);
        data["card"] = json!(card);
        cx.answer(&data, |text| {
            _ = text
                .line(recovery.text(cards.iter().map(|card| format!("{} {} ({})", card.slug, card.title, card.stage))))
        })
    }
}
