//! The plugins that ship inside the binary. `scripts/build-sdlc` makes the files.

use std::sync::LazyLock;

use grid_core::{
    Refusal, Stage,
    gate::{Gate, Transition, Verdict},
};

use crate::{Host, Package, Plugin};

const SDLC: &[u8] = include_bytes!("../bundled/sdlc.gridplugin");
const SDLC_SIGNER: &str = include_str!("../bundled/sdlc.signer");

/// The SDLC gate, verified like any other package and held to its one signer.
pub fn sdlc() -> Result<Package, Refusal> {
    let package = Package::open(SDLC)?;
    match package.signer() {
        Some(signer) if signer.0 == SDLC_SIGNER.trim() => Ok(package),
        _ => Err(Refusal::contract("the bundled sdlc plugin is not signed by its own key", "install Grid again")),
    }
}

/// The SDLC gate's verdict on a card with this body entering Review. The first call compiles the gate.
pub fn check_sdlc(body: &str) -> Verdict {
    static GATE: LazyLock<Result<Plugin, Refusal>> = LazyLock::new(|| Ok(Host::default().load(sdlc()?)));
    let arrow = (Stage::Doing, Stage::Review);
    match &*GATE {
        Ok(gate) => gate.check(&Transition::of_body(body, arrow), arrow, 0).expect("it guards that arrow"),
        Err(refusal) => Verdict::block(&refusal.message, &refusal.fix),
    }
}
