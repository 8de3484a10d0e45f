//! Standing agents' directory, tasks, rooms and schedules. Every query is made for one party, and shows only what is theirs.

mod asks;
mod directory;
mod messages;
mod rooms;
mod schedules;
mod tasks;

pub use asks::Asked;
pub use directory::Member;
pub use messages::Post;
pub use schedules::NextTime;
pub use tasks::{Ending, TaskFilter};

type Answer<T> = Result<T, grid_core::Refusal>;
