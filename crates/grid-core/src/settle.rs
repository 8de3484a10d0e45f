//! Deciding a command and applying it in one call, with gates that are plain Rust.

use crate::{
    Command, Decision, Facts, Need, State, apply, decide,
    gate::{Gate, GateRun},
};

/// Decides a command, asks `gates` about any move that it makes, and folds its events into `state`.
///
/// A [`Need`] is a fact about git that the caller must add to `facts` before it calls again. A project with no
/// repository never has one.
pub fn settle(state: &mut State, command: &Command, facts: &Facts, gates: &[&dyn Gate]) -> Result<Decision, Need> {
    let mut facts = facts.clone();
    loop {
        match decide(state, command, &facts) {
            Ok(decision) => {
                decision.events.iter().for_each(|event| apply(state, event));
                return Ok(decision);
            }
            Err(Need::Gates(transition)) => {
                let calls = transition.arrows.iter().flat_map(|arrow| gates.iter().map(move |gate| (gate, *arrow)));
                let run = |(gate, arrow @ (from, to)): (&&dyn Gate, _)| {
                    let verdict = gate.check(&transition, arrow, facts.now)?;
                    Some(GateRun { gate: gate.name().into(), digest: String::new(), from, to, verdict })
                };
                let runs = calls.filter_map(run).collect();
                facts.gates = Some((*transition, runs));
            }
            Err(need) => return Err(need),
        }
    }
}
