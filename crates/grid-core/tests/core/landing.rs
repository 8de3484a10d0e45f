//! No sequence of commands, edits, failures and repeats lands work that the owner did not approve.

use std::cell::Cell;

use grid_core::*;
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::TestRunner,
};

use crate::{
    seeded,
    world::{Tree, World, tree},
};

#[derive(Clone, Debug)]
enum Act {
    Ask(Who, Box<Command>),
    /// What a diligent owner would do next, so that sequences get as far as landing.
    Proceed,
    SaveStage(Stage),
    Edit,
    CommitToBase,
    FlipGate,
    RunEffect {
        fails: bool,
        crash: bool,
    },
    EndTurn,
    RepeatOutcome(Index),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    Owner,
    Assistant,
    Agent,
    File,
}

fn act() -> impl Strategy<Value = Act> {
    let overrides = select(vec![vec![], vec![], vec![Override { gate: "gate".into(), reason: "why".into() }]]);
    let command = prop_oneof![
        (select(Stage::ALL), overrides).prop_map(|(to, overrides)| Command::Move { to, overrides }),
        select(vec![
            Command::ApprovePlan { revision: None },
            Command::Finish { note: "Done.".into() },
            Command::Approve { shown: None },
            Command::Undo { entry: None },
            Command::RequestChanges { note: "More.".into() },
            Command::Reject { close: false, undo: None },
            Command::Reject { close: true, undo: None },
            Command::Land,
            Command::Advance { from: Stage::Review },
        ]),
    ];
    let who = select(vec![Who::Owner, Who::Assistant, Who::Agent, Who::File]);
    prop_oneof![
        6 => (who, command).prop_map(|(who, command)| Act::Ask(who, Box::new(command))),
        5 => Just(Act::Proceed),
        1 => select(Stage::ALL).prop_map(Act::SaveStage),
        3 => Just(Act::Edit),
        1 => select(vec![Act::CommitToBase, Act::CommitToBase, Act::FlipGate]),
        12 => (0..10, 0..10).prop_map(|(fails, crash)| Act::RunEffect { fails: fails == 0, crash: crash == 0 }),
        1 => Just(Act::EndTurn),
        2 => any::<Index>().prop_map(Act::RepeatOutcome),
    ]
}

/// Returns who asked for what, if anybody did.
fn perform(world: &mut World, act: Act) -> Option<(Who, Command)> {
    match act {
        Act::Ask(who, command) => {
            let actor = match who {
                Who::Owner => Actor::Owner,
                Who::Assistant => Actor::Assistant,
                Who::Agent => world.agent()?,
                Who::File => Actor::File,
            };
            return world.ask(&actor, &command).refusal.is_none().then_some((who, *command));
        }
        Act::Proceed => {
            let to = world.state.route().next(world.state.card.stage);
            return perform(world, Act::Ask(Who::Owner, Box::new(Command::Move { to, overrides: Vec::new() })));
        }
        Act::SaveStage(stage) => {
            let base = world.state.file.to_string();
            let text = base.replace(&format!("stage: {}", world.state.card.stage), &format!("stage: {stage}"));
            world.ask(&Actor::File, &Command::Edit { base, text });
        }
        Act::Edit => world.edit(),
        Act::CommitToBase => world.commit_to_base(),
        Act::FlipGate => world.gate_blocks ^= true,
        Act::RunEffect { fails, crash } => world.run_effect(fails, crash),
        Act::EndTurn => {
            let session = world.state.card.session.clone()?.id;
            world.ask(&Actor::Grid, &Command::Report(Outcome::TurnEnded { session, end: TurnEnd::Completed }));
        }
        Act::RepeatOutcome(index) if !world.outcomes.is_empty() => {
            world.ask(&Actor::Grid, &Command::Report(index.get(&world.outcomes).clone()));
        }
        Act::RepeatOutcome(_) => {}
    }
    None
}

#[test]
fn no_sequence_lands_unapproved_or_unchecked_work() {
    let cases = (select(DeliverAfter::ALL), select(CardType::ALL), prop::collection::vec(act(), 1..160));
    let landings = Cell::new(0);
    let run = TestRunner::new(seeded(1000)).run(&cases, |(deliver_after, kind, acts)| {
        let settings = Settings { runtime: Runtime::Claude, deliver_after, ..Settings::default() };
        let mut world = World::new(settings, NewCard { kind, ..NewCard::titled("Work") });
        // Kept apart from the core's own record: what the owner had in front of them each time they approved.
        let mut approved: Vec<Tree> = Vec::new();
        for act in acts {
            let (before, card, route) = (world.base.clone(), world.state.card.clone(), world.state.route());
            let is_by_others = matches!(act, Act::CommitToBase);
            let approves = match perform(&mut world, act) {
                Some((Who::Owner, Command::Approve { .. })) => true,
                Some((Who::Owner, Command::Move { to, .. })) => to == route.next(Stage::Review),
                _ => false,
            };
            if approves && card.stage == Stage::Review {
                approved.extend(card.handed_in.iter().map(|snapshot| tree(&snapshot.tree)));
            }
            if world.base != before && !is_by_others {
                landings.set(landings.get() + 1);
                prop_assert!(approved.iter().any(|approved| (approved | &before) == world.base), "unapproved");
                prop_assert!(world.checked.contains(&world.base), "unchecked");
            }
        }
        Ok(())
    });
    run.unwrap();
    assert!(landings.get() > 200, "only {} landings were tried", landings.get());
}
