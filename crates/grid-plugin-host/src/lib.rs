//! Grid's gate plugins: the `.gridplugin` format, its signatures, and the wasmtime sandbox that runs them.

mod bundled;
mod host;
mod keys;
mod manifest;
mod package;
mod wire;

pub use bundled::sdlc;
pub use host::{Host, Limits, Plugin};
pub use keys::{Fingerprint, Keypair};
pub use manifest::{API_VERSION, Arrow, Manifest};
pub use package::Package;
