//! Settings: one table gives each its key, type, default and meaning.

use serde::{Deserialize, Serialize};

use crate::{DeliverAfter, DeliveryMode, Refusal, Runtime, Switch};

/// A value as it is typed on the command line.
trait Value: Sized + ToString {
    fn read(text: &str) -> Result<Self, Refusal>;
}

impl Value for String {
    fn read(text: &str) -> Result<Self, Refusal> {
        Ok(text.into())
    }
}

macro_rules! word_values {
    ($($word:ty),+) => {
        $(impl Value for $word {
            fn read(text: &str) -> Result<Self, Refusal> {
                text.parse()
            }
        })+
    };
}
word_values!(Runtime, DeliverAfter, Switch);

impl Value for DeliveryMode {
    fn read(text: &str) -> Result<Self, Refusal> {
        match text.parse()? {
            DeliveryMode::Local => Ok(DeliveryMode::Local),
            mode => Err(Refusal::contract(
                format!("this version of Grid lands work only in your own checkout, so `{mode}` is not available"),
                "use `local`, and push the base branch yourself",
            )),
        }
    }
}

macro_rules! settings {
    ($($(#[doc = $doc:literal])+ $key:literal $field:ident: $kind:ty = $default:expr;)+) => {
        /// The settings in force for one project.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $kind,)+
        }

        /// The settings that a workspace or a project has chosen for itself.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Overrides {
            $(#[serde(rename = $key, default, skip_serializing_if = "Option::is_none")] pub $field: Option<$kind>,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl Settings {
            pub const KEYS: &[&str] = &[$($key),+];

            pub fn under(mut self, overrides: &Overrides) -> Self {
                $(if let Some(value) = &overrides.$field {
                    self.$field.clone_from(value);
                })+
                self
            }

            pub fn get(&self, key: &str) -> Result<String, Refusal> {
                match key {
                    $($key => Ok(self.$field.to_string()),)+
                    _ => Err(unknown(key)),
                }
            }
        }

        impl Overrides {
            /// Sets a key, or with no value returns it to what it inherits.
            pub fn set(&mut self, key: &str, value: Option<&str>) -> Result<(), Refusal> {
                match key {
                    $($key => self.$field = value.map(Value::read).transpose()?,)+
                    _ => return Err(unknown(key)),
                }
                Ok(())
            }
        }
    };
}

settings! {
    /// What does the work.
    "runtime" runtime: Runtime = Runtime::Manual;
    /// The shell command that the `command` runtime runs for each turn.
    "agent.command" agent_command: String = String::new();
    /// How work lands.
    "delivery" delivery: DeliveryMode = DeliveryMode::Local;
    /// The stage that Deliver follows.
    "deliverAfter" deliver_after: DeliverAfter = DeliverAfter::Review;
    /// Whether the owner's own agent may approve from its shell.
    "assistant.approve" assistant_approves: Switch = Switch::Off;
}

impl Settings {
    /// Whether a key widens what agents may do, so that no agent may set it.
    pub fn is_owners_alone(key: &str) -> bool {
        key == "assistant.approve"
    }
}

fn unknown(key: &str) -> Refusal {
    Refusal::usage(format!("`{key}` is not a setting"), format!("use one of: {}", Settings::KEYS.join(", ")))
}
