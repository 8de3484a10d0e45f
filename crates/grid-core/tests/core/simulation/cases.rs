//! Stories that once broke a promise, told on purpose so that they do not depend on a seed.

use grid_core::{
    settings::ModeOrAsk,
    verification::{Row, RowKind, RowStatus},
    *,
};

use super::{dice::Dice, effects::failed, repository::Repository, world::World};

/// One card with work in each repository, which the owner has just approved.
fn approved(kind: CardType, repositories: usize) -> World {
    let mut world = World::with_repositories(Dice(0), repositories);
    world.has_faults = false;
    world.settings =
        Settings { delivery: ModeOrAsk(Some(DeliveryMode::Push)), asks_first: Switch::Off, ..Settings::default() };
    world.file(Actor::Owner, NewCard { kind, stage: Some(Stage::Doing), ..NewCard::titled("Work") });
    run_until(&mut world, |_| false);
    world.repositories.iter_mut().for_each(add_change);
    ask(&mut world, Command::Move { to: Stage::Review, overrides: Vec::new() });
    ask(&mut world, Command::Approve { shown: None });
    world
}

fn add_change(repository: &mut Repository) {
    let change = repository.new_change();
    repository.branches.entry(1).and_modify(|tree| *tree |= change);
}

fn ask(world: &mut World, command: Command) {
    world.ask(0, Actor::Owner, command);
}

fn run_until(world: &mut World, is_next: impl Fn(&Effect) -> bool) {
    while world.cards[0].effects.front().is_some_and(|effect| !is_next(effect)) {
        world.run_effect(0);
    }
}

fn fail_landing(world: &mut World, step: Step) {
    run_until(world, |effect| matches!(effect, Effect::Land { .. }));
    world.cards[0].effects.clear();
    world.cards[0].record.has_failed_check |= step == Step::Tests;
    world.report(0, failed(step, false));
}

#[test]
fn an_override_of_the_checks_does_not_cover_later_work() {
    let mut world = approved(CardType::Research, 1);
    fail_landing(&mut world, Step::Tests);
    ask(&mut world, Command::Ship { reason: "it is flaky".into() });
    fail_landing(&mut world, Step::Land);
    add_change(&mut world.repositories[0]);
    let shown = Some(world.trees(world.card(0)));
    ask(&mut world, Command::Approve { shown });
    run_until(&mut world, |effect| matches!(effect, Effect::Land { .. }));
    assert!(matches!(world.cards[0].effects[0], Effect::Land { skips_checks: false, .. }));
}

#[test]
fn a_close_that_was_held_does_not_skip_the_stages_of_a_new_type() {
    let mut world = approved(CardType::Research, 1);
    fail_landing(&mut world, Step::Land);
    ask(&mut world, Command::Describe(Changes { kind: Some(CardType::Bug), ..Changes::default() }));
    ask(&mut world, Command::Land);
    run_until(&mut world, |_| false);
    assert_eq!((world.card(0).stage, world.card(0).landed.len()), (Stage::Review, 1));
}

#[test]
fn one_repositorys_outcome_twice_does_not_start_the_next_ones_step_again() {
    let mut world = approved(CardType::Bug, 2);
    while !world.cards[0].effects.is_empty() {
        world.run_effect(0);
        let (before, last) = (world.cards[0].effects.clone(), world.cards[0].outcomes.last().cloned().unwrap());
        world.report(0, last);
        assert_eq!(world.cards[0].effects, before);
    }
    assert_eq!((world.card(0).stage, world.card(0).landed.len()), (Stage::Verify, 2));
}

#[test]
fn an_edited_stage_never_waits_for_a_landing_that_is_in_line_behind_it() {
    let mut world = approved(CardType::Bug, 1);
    fail_landing(&mut world, Step::Land);
    let base = world.cards[0].state.render(None);
    ask(&mut world, Command::Edit { text: base.replace("stage: deliver", "stage: close"), base });
    ask(&mut world, Command::Land);
    world.come_to_rest();
    assert_eq!(world.card(0).landed.len(), 1);
}

#[test]
fn a_row_that_turns_red_late_leaves_the_flight_alone() {
    let mut world = approved(CardType::Bug, 1);
    run_until(&mut world, |_| false);
    ask(&mut world, Command::Move { to: Stage::Close, overrides: Vec::new() });
    let row = Row::new("page", RowKind::ByHand, RowStatus::Fail, "seen");
    ask(&mut world, Command::ReportRow { row: row.clone(), has_browser: false });
    let card = world.card(0);
    assert!(card.rows.contains(&row) && card.hold.is_none());
    assert_eq!(card.flight, Some(Flight::Closing));
}
