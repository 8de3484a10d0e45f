#![doc = include_str!("../README.md")]

mod actor;
mod apply;
#[doc(hidden)]
pub mod autoconfigure;
mod card;
mod command;
pub mod config;
mod decide;
pub mod delivery;
mod effect;
mod event;
pub mod execution;
mod facts;
mod folds;
pub mod gate;
#[doc(hidden)]
pub mod guard;
#[doc(hidden)]
pub mod guidance;
#[doc(hidden)]
pub mod guide;
mod history;
#[doc(hidden)]
pub mod import;
pub mod lead;
pub mod ledger;
pub mod matrix;
#[doc(hidden)]
pub mod memory;
mod name;
#[doc(hidden)]
pub mod network;
mod next_step;
pub mod office;
mod outcome;
pub mod outside;
pub mod permission;
pub mod place;
pub mod plan;
#[doc(hidden)]
pub mod plugin;
#[doc(hidden)]
pub mod prompt;
pub mod question;
#[doc(hidden)]
pub mod recipe;
mod refusal;
pub mod review;
mod route;
pub mod runs;
mod runtime;
#[doc(hidden)]
pub mod search;
mod session;
pub mod settings;
mod settle;
pub mod spend;
mod state;
#[doc(hidden)]
pub mod summary;
pub mod text;
#[doc(hidden)]
pub mod trigger;
pub mod verification;
mod words;
mod work;
mod workspace;

pub use actor::Actor;
pub use apply::apply;
pub use card::{Approval, Card, Checkout, Flight};
pub use command::{Attempt, Changes, Command, NewCard, Override};
pub use decide::{Decision, decide};
pub use effect::{Answer, Effect};
pub use event::Event;
pub use facts::{Facts, Need};
pub use folds::Fold;
pub use name::{CardRef, Slug, TITLE_CAP, checked_title, project_name};
pub use outcome::{Outcome, OutcomeKind};
pub use question::Inquiry;
pub use refusal::{Code, Detail, Refusal};
pub use route::Route;
pub use runtime::Runtime;
pub use session::{Mail, Session, SessionId, TurnEnd, Wake};
pub use settings::{Overrides, Settings};
pub use settle::settle;
pub use state::{Link, Rival, State};
pub use words::{CardType, DeliverAfter, DeliveryMode, ForgeKind, Role, Rung, SessionStatus, Stage, Step, Switch};
pub use work::{CheckRun, Landed, ObjectId, Reviewed, Snapshot, Work};
pub use workspace::{Project, Repo, Workspace};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const DAY: Millis = 86_400_000;
