//! A small tool with Grid's pipeline inside it: a gate in plain Rust, an event log, and no daemon.
//!
//! `cargo run -p grid-core --example to_do`

use std::{collections::VecDeque, error::Error};

use grid_core::{
    Actor, Answer, Command, Event, Facts, Millis, NewCard, Project, Refusal, Settings, Stage, State, apply,
    gate::{Gate, Transition, Verdict},
    settle, text,
};

struct NeedsRollback;

impl Gate for NeedsRollback {
    fn name(&self) -> &str {
        "rollback"
    }

    fn check(&self, transition: &Transition, (_, to): (Stage, Stage), _: Millis) -> Option<Verdict> {
        let has_one = text::sections(&transition.body).iter().any(|section| section.is_named("Rollback"));
        let verdict = if has_one { Verdict::Allow } else { Verdict::block("it has no way back", "add ## Rollback") };
        (to == Stage::Review).then_some(verdict)
    }
}

/// Runs a command and those that follow from it. Each event goes into `log` as JSON.
fn ask(state: &mut State, log: &mut Vec<String>, command: Command) -> Result<(), Refusal> {
    let mut waiting = VecDeque::from([(Actor::Owner, command)]);
    while let Some((actor, command)) = waiting.pop_front() {
        let decision = settle(state, &command, &Facts::new(actor, 0), &[&NeedsRollback])
            .expect("a project with no repository needs no fact about git");
        log.extend(decision.events.iter().map(|event| serde_json::to_string(event).expect("events serialise")));
        for effect in &decision.effects {
            // With a repository, this is where worktrees are made and `Answer::Report` is followed.
            if let Answer::Submit { actor, command, .. } = effect.answer() {
                waiting.push_back((actor, *command));
            }
        }
        decision.refusal.map_or(Ok(()), Err)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let blank = State::unfiled(Project::named("shop")?, Settings::default(), 1);
    let (mut state, mut log) = (blank.clone(), Vec::new());
    let to = |to| Command::Move { to, overrides: Vec::new() };

    ask(&mut state, &mut log, Command::File(NewCard::titled("Raise the prices")))?;
    ask(&mut state, &mut log, to(Stage::Doing))?;
    if let Err(refusal) = ask(&mut state, &mut log, to(Stage::Review)) {
        println!("refused: {refusal}");
    }
    let body = "## Rollback\n\nLower them again.\n".into();
    ask(&mut state, &mut log, Command::Rewrite { base: String::new(), body })?;
    ask(&mut state, &mut log, to(Stage::Review))?;
    ask(&mut state, &mut log, Command::Approve { shown: None })?;
    ask(&mut state, &mut log, to(Stage::Close))?;

    let mut replayed = blank;
    for line in &log {
        apply(&mut replayed, &serde_json::from_str::<Event>(line)?);
    }
    assert_eq!(replayed, state);
    print!("{}", replayed.render(None));
    Ok(())
}
