//! Starting processes. Every agent, check and set-up command goes through one [`Launcher`], under a supervisor that
//! ends all of its descendants; each agent [`Runtime`] runs a turn on top of that.

mod acp;
mod claude;
mod codex;
mod command;
mod environment;
pub mod instructions;
mod launcher;
mod logs;
mod meter;
mod pipes;
mod program;
mod reports;
mod runners;
mod runtime;
mod sandbox;
mod site;
mod slots;
pub mod supervisor;
mod tmux;
mod transcript;

pub use acp::Acp;
pub use claude::{Claude, hooks};
pub use codex::Codex;
pub use command::ShellCommand;
pub use environment::{Environment, TOKEN_VARIABLE};
pub use launcher::{Ended, Launch, Launcher};
pub use logs::{rotate, tail};
pub use program::{Program, SignIn};
pub use reports::{Asking, Report, Reports};
pub use runners::{Lease, Link, Runners};
pub use runtime::{HookCall, Line, Runtime, Turn};
pub use sandbox::Sandbox;
pub use site::Site;
pub use slots::{Slot, Slots};
pub use tmux::{Server, Window};
