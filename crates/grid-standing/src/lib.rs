//! One standing agent: its folder, its link to a daemon, and a session for each of its conversations.

mod agent;
mod confinement;
mod folders;
mod link;
mod listener;
mod memory;
mod runner;
mod session;
mod tools;
mod turn;
mod variables;
mod workspace;

pub use agent::Agent;
pub use folders::{AGENT_FILE, Definition, PROJECT_FILE, Project};
pub use link::{Address, Link};
pub use runner::{Note, Options, run};
pub use tools::{CAUSE_VARIABLE, Executable, KEY_VARIABLE, SECRETS_VARIABLE};
pub use workspace::Workspace;
