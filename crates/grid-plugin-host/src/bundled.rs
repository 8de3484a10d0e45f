//! The plugins that ship inside the binary. `scripts/build-sdlc` makes the files.

use grid_core::Refusal;

use crate::Package;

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
