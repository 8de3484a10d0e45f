//! What `grid-core` costs as a library, as ratios from one run: `cargo bench --bench core`.

mod timing;

use std::{hint::black_box, time::Duration};

use grid_core::{Actor, Command, Facts, NewCard, Project, Settings, Stage, State, settle, text::CardFile};
use timing::{median, report, timed};

const ROUNDS: usize = 201;

fn time<T>(mut work: impl FnMut() -> T) -> Duration {
    median((0..ROUNDS).map(|_| timed(|| drop(black_box(work())))).collect())
}

/// The card's text, once it has been through these commands.
fn after(commands: &[Command]) -> String {
    let mut state = State::unfiled(Project::named("shop").unwrap(), Settings::default(), 1);
    for command in commands {
        assert_eq!(settle(&mut state, command, &Facts::new(Actor::Owner, 0), &[]).unwrap().refusal, None);
    }
    state.render(None)
}

fn main() {
    let start = time(|| std::process::Command::new("true").status().unwrap());
    for (size, lines) in [("1 kB", 25), ("100 kB", 2500)] {
        let body = (0..lines).map(|line| format!("Line {line:04} says what the card is for, fully.\n")).collect();
        let file = Command::File(NewCard { body, ..NewCard::titled("Raise the prices") });
        let to = |to| Command::Move { to, overrides: Vec::new() };
        let life = [file, to(Stage::Doing), to(Stage::Review), Command::Approve { shown: None }, to(Stage::Close)];
        let text = after(&life);
        let rows = [
            ("filing a card", time(|| after(&life[..1]))),
            ("Inbox to Close", time(|| after(&life))),
            ("parsing its file", time(|| CardFile::parse(&text).unwrap())),
        ];
        rows.into_iter()
            .for_each(|(what, taken)| report(&format!("{what}, {size}"), taken, "starting a process", start));
    }
}
