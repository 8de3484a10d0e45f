#![doc = include_str!("../README.md")]

mod bundled;
pub mod fixtures;
mod guest;
mod host;
mod keys;
mod manifest;
mod package;
pub mod settings;
mod wire;
mod work;

pub use bundled::{check_sdlc, sdlc};
pub use grid_core::plugin::{Capability, Fingerprint, Summary};
pub use host::{Answer, Call, Host, Limits, Plugin};
pub use keys::Keypair;
pub use manifest::{API_VERSION, Arrow, Manifest};
pub use package::Package;
pub use work::{ChangedFile, Pending, Work};

/// The WIT world that a gate implements.
pub const WIT: &str = include_str!("../wit/gate.wit");
