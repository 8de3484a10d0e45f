//! Starting processes. Every agent, check and set-up command goes through one [`Launcher`], under a supervisor that
//! ends all of its descendants; each agent [`Runtime`] runs a turn on top of that.

mod claude;
mod command;
mod environment;
mod launcher;
mod logs;
mod runtime;
mod slots;
pub mod supervisor;

pub use claude::{Claude, hooks};
pub use command::ShellCommand;
pub use environment::{Environment, TOKEN_VARIABLE};
pub use launcher::{Ended, Launch, Launcher};
pub use logs::{rotate, tail};
pub use runtime::{Asking, Line, Report, Reports, Runtime, Turn};
pub use slots::{Slot, Slots};
