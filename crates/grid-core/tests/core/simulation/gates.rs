//! Two pretend gates: one reads the card, and the other is as its plugin happens to be.

use grid_core::{
    Refusal, Stage,
    gate::{GateRun, Transition, Verdict},
};

pub const WORDING: &str = "wording";
pub const POLICY: &str = "policy";
/// A card that has this line cannot leave Doing.
pub const UNFINISHED: &str = "UNFINISHED\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    Allows,
    /// The arrow that leaves this stage.
    Blocks(Stage),
    Traps(Stage),
    /// Not even the list of gates can be had.
    Unreadable,
}

impl Policy {
    /// Whether a gate is against a card with this body leaving this stage.
    pub fn objects(self, gate: &str, body: &str, from: Stage) -> bool {
        match (gate, self) {
            (WORDING, _) => from == Stage::Doing && body.contains(UNFINISHED),
            (_, Policy::Allows) => false,
            (_, Policy::Blocks(stage) | Policy::Traps(stage)) => stage == from,
            (_, Policy::Unreadable) => true,
        }
    }

    pub fn run(self, transition: &Transition) -> Result<Vec<GateRun>, Refusal> {
        if self == Policy::Unreadable {
            return Err(Refusal::contract("grid.toml does not parse", "mend it"));
        }
        let run = |gate: &str, (from, to)| {
            let objects = self.objects(gate, &transition.body, from);
            let verdict = if objects { Verdict::block(format!("{self:?}"), "mend it") } else { Verdict::Allow };
            GateRun { gate: gate.into(), digest: String::new(), from, to, verdict }
        };
        Ok(transition.arrows.iter().flat_map(|arrow| [run(WORDING, *arrow), run(POLICY, *arrow)]).collect())
    }
}
