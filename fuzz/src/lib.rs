//! What must hold of Grid's parsers for any input. Each target takes text, and panics if that does not hold.

mod body;
mod card_file;
mod configuration;
mod merge;
mod names;
mod output;
mod permission;
mod plan;
mod repetition;

// These are private to crates that take minutes to build with instrumentation, so their files are compiled here too.
#[allow(dead_code)]
#[path = "../../crates/grid-plugin-host/src/manifest.rs"]
mod manifest;
#[path = "../../crates/grid-web/src/card/patch.rs"]
mod patch;
#[allow(dead_code)]
#[path = "../../crates/grid-agents/src/claude/tools.rs"]
mod tools;
#[allow(dead_code)]
#[path = "../../crates/grid-agents/src/claude/wire.rs"]
mod wire;

use grid_core::{Actor, Command, Facts, NewCard, Project, Refusal, Settings, State, settle};

pub type Target = fn(&str);

/// Each has a folder of that name in `seeds`.
pub const TARGETS: [(&str, Target); 14] = [
    ("card-file", card_file::takes_new_fields_and_keeps_the_rest),
    ("merge", merge::keeps_what_each_side_added),
    ("sections", body::takes_a_note_and_an_item),
    ("points", body::takes_a_point),
    ("memory", body::memory_reads_back),
    ("plan", plan::is_accepted_only_if_it_can_be_finished),
    ("toml", configuration::stays_inside_its_folder),
    ("autoconfigure", configuration::proposal_reads_back),
    ("settings", configuration::setting_reads_back),
    ("permission", permission::allows_only_one_command),
    ("names", names::read_back),
    ("patch", output::patch_keeps_its_lines),
    ("claude", output::claude_line_is_read_or_skipped),
    ("repetition", repetition::takes_no_longer_than_its_length),
];

pub fn target(name: &str) -> Option<Target> {
    TARGETS.iter().find(|(own, _)| *own == name).map(|(_, target)| *target)
}

/// An input that stands for several texts has `§` between them.
fn parts<const N: usize>(input: &str) -> [&str; N] {
    let mut parts = input.splitn(N, '§');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn card_with(body: &str) -> State {
    let mut state = State::unfiled(Project::named("shop").unwrap(), Settings::default(), 1);
    ask(&mut state, Command::File(NewCard::titled("Work"))).unwrap();
    state.file.body = body.into();
    state.render(None);
    state
}

fn ask(state: &mut State, command: Command) -> Result<(), Refusal> {
    let decision = settle(state, &command, &Facts::new(Actor::Owner, 0), &[]).expect("the project has no repository");
    decision.refusal.map_or(Ok(()), Err)
}
