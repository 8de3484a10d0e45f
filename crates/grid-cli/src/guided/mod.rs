//! The verbs for people who stay in their own agent. They drive the same cards and gates as all the others.

pub mod card;
mod check;
pub mod docs;
pub mod guard;
pub mod onboard;
pub mod orchestrate;
mod packet;
mod reconcile;
pub mod review;
pub mod suggest;
pub mod workflow;

/// An id that the same proposal always gets.
fn id_of(prefix: &str, content: &str) -> String {
    format!("{prefix}-{}", grid_system::digest(content.as_bytes()).0[..8].to_uppercase())
}
