//! Grid's pipeline as pure functions: no I/O, clock, async or randomness.
//!
//! A caller loads a [`State`], hands [`decide`] a [`Command`] and the [`Facts`] it knows, and gets back events to
//! store and fold in with [`apply`], and effects to carry out. When a rule needs a fact that it was not given,
//! `decide` names it as a [`Need`]; the caller finds it out and asks again.
//!
//! ```
//! use grid_core::{Actor, Command, Facts, NewCard, Project, Settings, Stage, State, apply, decide};
//!
//! let mut state = State::unfiled(Project::named("shop")?, Settings::default(), 1);
//! let command = Command::File(NewCard::titled("Fix the login form"));
//! let decision = decide(&state, &command, &Facts::new(Actor::Owner, 0)).unwrap();
//! for event in &decision.events {
//!     apply(&mut state, event);
//! }
//! assert_eq!((state.card.slug.to_string(), state.card.stage), ("shop-1".into(), Stage::Inbox));
//! # Ok::<(), grid_core::Refusal>(())
//! ```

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
pub mod guidance;
pub mod ledger;
pub mod matrix;
pub mod memory;
mod name;
mod next_step;
pub mod permission;
pub mod plan;
pub mod prompt;
pub mod question;
mod refusal;
pub mod review;
mod route;
pub mod runs;
pub mod search;
mod session;
pub mod settings;
pub mod spend;
mod state;
pub mod summary;
pub mod text;
pub mod verification;
mod words;
mod work;
mod workspace;

pub use card::{Approval, Card, Checkout, Flight};
pub use command::{Actor, Changes, Command, NewCard, Outcome, Override};
pub use decide::{Decision, decide};
pub use effect::Effect;
pub use event::Event;
pub use facts::{Facts, Need};
pub use folds::Fold;
pub use name::{CardRef, Slug, TITLE_CAP, checked_title, project_name};
pub use question::Inquiry;
pub use refusal::{Code, Detail, Refusal};
pub use route::Route;
pub use session::{Mail, Session, SessionId, TurnEnd, Wake};
pub use settings::{Overrides, Settings};
pub use state::{Link, State, apply};
pub use words::{
    CardType, DeliverAfter, DeliveryMode, ForgeKind, Role, Rung, Runtime, SessionStatus, Stage, Step, Switch,
};
pub use work::{CheckRun, Landed, ObjectId, Reviewed, Snapshot, Work};
pub use workspace::{Project, Repo, Workspace};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
