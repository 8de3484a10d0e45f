//! Installing, trusting and containing plugins.

mod authors;
mod choices;
mod gate;
mod packages;
mod sandbox;
mod trust;
