//! Installing, trusting and containing plugins.

mod authors;
mod choices;
pub mod gate;
mod packages;
mod sandbox;
mod trust;
