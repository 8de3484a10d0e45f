//! The closed vocabularies. Each reads in any letter case and names its choices when it cannot.

use crate::Refusal;

macro_rules! words {
    ($(#[$meta:meta])* $name:ident, $noun:literal { $($(#[$doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, schemars::JsonSchema,
            strum::Display, strum::IntoStaticStr,
        )]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($(#[$doc])* $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }

        impl $crate::settings::Typed for $name {
            fn choices() -> Vec<&'static str> {
                Self::ALL.iter().map(|word| word.as_str()).collect()
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Refusal;

            fn from_str(word: &str) -> Result<Self, $crate::Refusal> {
                $crate::words::choose(word, $noun, Self::ALL, Self::as_str)
            }
        }
    };
}
pub(crate) use words;

pub(crate) fn choose<T: Copy>(word: &str, noun: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T, Refusal> {
    all.iter().copied().find(|choice| name(*choice).eq_ignore_ascii_case(word.trim())).ok_or_else(|| {
        let choices: Vec<_> = all.iter().copied().map(name).collect();
        Refusal::usage(format!("`{word}` is not a {noun}"), format!("use one of: {}", choices.join(", ")))
    })
}

words! {
    /// A column of the board. A card's [`Route`](crate::Route) orders the ones after Review.
    Stage, "stage" { Inbox, Prepare, Doing, Review, Deliver, Verify, Close }
}

words! {
    #[derive(Default)]
    CardType, "card type" { #[default] Feature, Bug, Chore, Research, Masterplan }
}

words! {
    /// How hard a card is.
    #[derive(Default)]
    Rung, "difficulty" { Trivial, Easy, #[default] Medium, Hard, VeryHard }
}

words! {
    /// What an agent session is there to do, and so what its token allows.
    Role, "role" { Planner, Builder, Reviewer, Repairer, Verifier }
}

words! {
    /// How a project's work lands.
    #[derive(Default)]
    DeliveryMode, "delivery mode" { Branch, Pr, #[default] Local, Push }
}

words! {
    /// The stage that Deliver follows.
    DeliverAfter, "place for Deliver" { Review, Verify, Off }
}

words! {
    /// One step of a landing.
    Step, "delivery step" { Commit, Tests, Land, Push, Request, Ci, Merged, Deploy, Cleanup }
}

words! {
    SessionStatus, "session status" {
        /// In line for a turn.
        Queued,
        Running,
        /// It has a question in the Queue.
        Waiting,
        /// At a usage limit, until that resets.
        Paused,
        /// Its last turn ended well, and it has no process.
        Idle,
        /// Its last turn was cut short by the owner or a budget.
        Stopped,
        Failed,
    }
}

words! {
    ForgeKind, "forge" { Auto, Github, Gitlab }
}

words! {
    Switch, "switch position" { On, Off }
}

impl Stage {
    /// The role whose agent always works in this stage. Only some cards get a reviewer.
    pub fn role(self) -> Option<Role> {
        match self {
            Stage::Prepare => Some(Role::Planner),
            Stage::Doing => Some(Role::Builder),
            Stage::Verify => Some(Role::Verifier),
            Stage::Inbox | Stage::Review | Stage::Deliver | Stage::Close => None,
        }
    }
}

impl Role {
    pub fn changes_code(self) -> bool {
        matches!(self, Role::Builder | Role::Repairer)
    }

    /// The stage this role works in.
    pub fn stage(self) -> Stage {
        match self {
            Role::Planner => Stage::Prepare,
            Role::Builder => Stage::Doing,
            Role::Reviewer => Stage::Review,
            Role::Repairer => Stage::Deliver,
            Role::Verifier => Stage::Verify,
        }
    }
}
