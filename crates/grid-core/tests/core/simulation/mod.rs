//! A seeded simulation: cards on a moving base, asked for anything by anyone, under a daemon that is slow and crashes.
//!
//! A run is a series of episodes, each with a fresh board and the next seed. `GRID_SIM_SEED` gives the first seed, and
//! `GRID_SIM_STEPS` the length of the run.

mod actors;
mod cases;
mod crash;
mod dice;
mod effects;
mod gates;
mod promises;
mod repository;
mod world;

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
};

use strum::IntoEnumIterator;
use world::World;

const EPISODE_STEPS: u64 = 500;
const LINES_TOLD: usize = 60;

/// What a run must come across, or it has shown nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
enum Seen {
    Landing,
    LandingPastFailedCheck,
    LandingCutOff,
    Push,
    FailedCheck,
    BaseMovedUnderCheck,
    Conflict,
    ReturnToReview,
    ApprovalByRule,
    ApprovalRefusedToOthers,
    BlockByGate,
    BlockByTrap,
    GateOverride,
    MoveByFileEdit,
    FreeClose,
    Discard,
    Undo,
    SlowFact,
    RepeatedOutcome,
    Crash,
    TurnResumed,
}

#[test]
fn the_promises_hold() {
    simulate(30_000);
}

#[test]
#[ignore = "takes a minute or two"]
fn the_promises_hold_for_a_million_steps() {
    simulate(1_000_000);
}

fn simulate(usual_steps: u64) {
    let given = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().expect(name));
    let (first, steps) = (given("GRID_SIM_SEED").unwrap_or(6724), given("GRID_SIM_STEPS").unwrap_or(usual_steps));
    let mut counts: BTreeMap<_, u64> = Seen::iter().map(|seen| (seen, 0)).collect();
    for seed in (0..steps.div_ceil(EPISODE_STEPS)).map(|episode| first.wrapping_add(episode)) {
        let mut world = World::new(seed);
        if !world.survives_episode() {
            retell(seed);
        }
        world.seen.iter().for_each(|seen| *counts.entry(*seen).or_default() += 1);
    }
    println!("{steps} steps from seed {first}: {counts:#?}");
    if steps >= usual_steps {
        assert!(counts.values().all(|count| *count > 0), "something never happened: {counts:#?}");
        assert!(counts[&Seen::Landing] > steps / 200, "too few landings: {counts:#?}");
    }
}

/// Plays a failed episode again, this time keeping its story.
fn retell(seed: u64) -> ! {
    let mut world = World { story: Some(Vec::new()), ..World::new(seed) };
    world.survives_episode();
    let story = world.story.unwrap_or_default();
    let last = story[story.len().saturating_sub(LINES_TOLD)..].join("\n");
    panic!("{last}\nplay it again with GRID_SIM_SEED={seed} GRID_SIM_STEPS={EPISODE_STEPS}");
}

impl World {
    fn survives_episode(&mut self) -> bool {
        let play = || {
            (0..EPISODE_STEPS).for_each(|_| self.step());
            self.come_to_rest();
        };
        catch_unwind(AssertUnwindSafe(play)).is_ok()
    }

    fn step(&mut self) {
        self.now += 1000;
        let open = self.cards.iter().filter(|card| card.state.card.stage != grid_core::Stage::Close).count();
        if open == 0 || (open < 3 && self.dice.one_in(10)) {
            return self.file_any_card();
        }
        let card = self.pick_card();
        match self.dice.below(200) {
            0..=84 if let Some(busy) = self.pick_busy_card() => self.run_effect(busy),
            0..=124 => self.do_the_next_thing(card),
            125..=136 => self.resume_request(),
            137..=160 => self.ask_anything(card),
            161..=164 => self.edit_text(card),
            165..=173 => self.edit_work(card),
            174..=178 => self.commit_to_base(),
            179..=183 => self.end_turn_or_run(card),
            184..=193 => self.repeat_outcome(card),
            194..=198 => self.change_policy(),
            _ => self.crash(),
        }
    }
}
