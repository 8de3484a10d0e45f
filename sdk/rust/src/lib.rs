//! Write a Grid gate in Rust: implement [`Gate`], export it, and build for `wasm32-unknown-unknown`.
//!
//! ```
//! use grid_sdk::{Gate, Move, Verdict};
//!
//! struct NeedsRollback;
//!
//! impl Gate for NeedsRollback {
//!     fn check(mv: &Move) -> Verdict {
//!         match mv.card.section("Rollback") {
//!             Some(_) => Verdict::Allow,
//!             None => Verdict::block("the card has no Rollback section", "add ## Rollback, with the steps"),
//!         }
//!     }
//! }
//!
//! grid_sdk::export_gate!(NeedsRollback);
//! ```

#[doc(hidden)]
#[allow(unsafe_code)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../wit/0.1.0",
        world: "gate",
        pub_export_macro: true,
        default_bindings_module: "grid_sdk::bindings",
        additional_derives: [PartialEq, Eq],
    });
}

pub use bindings::grid::gate::types::{Actor, Card, Objection, Section, Stage, Transition as Move, Verdict};

pub trait Gate {
    /// Judges one arrow. Grid calls it only for the arrows that the manifest names.
    fn check(mv: &Move) -> Verdict;
}

impl Verdict {
    pub fn block(reason: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Block(Objection { reason: reason.into(), fix: fix.into() })
    }

    /// Lets the move through, and records the objection in the card's history.
    pub fn warn(reason: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Warn(Objection { reason: reason.into(), fix: fix.into() })
    }
}

impl Section {
    /// Compares the heading, ignoring letter case and a closing colon.
    pub fn is_named(&self, name: &str) -> bool {
        self.heading.trim_end_matches(':').trim_end().eq_ignore_ascii_case(name)
    }
}

impl Card {
    /// The last section of that name.
    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().rfind(|section| section.is_named(name))
    }
}

/// The sections nested under `sections[position]`.
pub fn subsections(sections: &[Section], position: usize) -> &[Section] {
    let later = &sections[position + 1..];
    &later[..later.iter().take_while(|section| section.level > sections[position].level).count()]
}

/// Records a line for the gate's author.
pub fn log(line: &str) {
    if cfg!(target_arch = "wasm32") { bindings::log(line) } else { eprintln!("{line}") }
}

#[doc(hidden)]
pub fn run<G: Gate>(mv: &Move) -> Verdict {
    // A panic becomes a bare trap, so its message must leave through the log first.
    std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
    G::check(mv)
}

/// Makes a [`Gate`] the one that this plugin exports.
#[macro_export]
macro_rules! export_gate {
    ($gate:ty) => {
        // On any other target the gate is only type-checked, so that its own unit tests can run.
        #[cfg(not(target_arch = "wasm32"))]
        const _: fn(&$crate::Move) -> $crate::Verdict = $crate::run::<$gate>;

        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code)]
        const _: () = {
            struct Exported;

            impl $crate::bindings::Guest for Exported {
                fn check(mv: $crate::Move) -> $crate::Verdict {
                    $crate::run::<$gate>(&mv)
                }
            }

            $crate::bindings::export!(Exported);
        };
    };
}
