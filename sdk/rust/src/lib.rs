//! Write a Grid gate in Rust: implement [`Gate`], export it, and run `grid plugin build`. It needs Rust 1.100.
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
        path: "wit",
        world: "gate",
        pub_export_macro: true,
        default_bindings_module: "grid_sdk::bindings",
        additional_derives: [PartialEq, Eq],
    });
}

use bindings::grid::gate::{context, work};
pub use bindings::grid::gate::{
    context::{CheckResult, Decision, Finding, NodeKind, PlanNode, Severity, Status},
    types::{Actor, Card, Objection, Section, Stage, Transition as Move, Verdict},
    work::{Change, ChangedFile},
};

pub trait Gate {
    /// Judges one arrow. Grid calls it only for the arrows that the manifest names.
    fn check(mv: &Move) -> Verdict;
}

/// These ask Grid, so they work under `grid plugin test` and not under `cargo test`.
impl Move {
    pub fn plan(&self) -> Vec<PlanNode> {
        context::plan()
    }

    /// The plan's checks, then Verify's rows.
    pub fn checks(&self) -> Vec<CheckResult> {
        context::checks()
    }

    /// Those of the latest independent review.
    pub fn findings(&self) -> Vec<Finding> {
        context::findings()
    }

    /// One setting, or its default. It panics, which blocks the move, if `T` is not what the manifest's schema says.
    pub fn setting<T: serde::de::DeserializeOwned>(&self, key: &str) -> T {
        let mut all: serde_json::Value = serde_json::from_str(&context::settings()).unwrap_or_default();
        let hint = if all[key].is_null() { "; it has no value, or is not in plugin.toml" } else { "" };
        serde_json::from_value(all[key].take()).unwrap_or_else(|error| panic!("the setting {key}: {error}{hint}"))
    }

    /// There are none until a move ends in Review or beyond.
    pub fn changed_files(&self) -> Vec<ChangedFile> {
        work::changed_files()
    }

    /// One file's unified diff. It needs `capabilities = ["diff"]`.
    pub fn diff(&self, path: &str) -> Result<String, String> {
        work::diff(path)
    }

    /// A text file as the work leaves it. It needs `capabilities = ["files"]`.
    pub fn read_file(&self, path: &str) -> Result<Option<String>, String> {
        work::read_file(path)
    }
}

/// Whether a path fits a pattern as it would in `.gitignore`. `*` stays inside a name and `**` does not, a pattern
/// with no slash inside it fits at any depth, and one that fits a folder fits all that is in it. A `!` does not negate.
///
/// ```
/// use grid_sdk::fits;
///
/// assert!(fits("*.lock", "web/yarn.lock") && fits(".github/", ".github/workflows/ci.yml") && fits("db/**/*.sql", "db/a.sql"));
/// assert!(!fits("/LICENSE", "web/LICENSE") && !fits("db/*.sql", "db/old/a.sql") && !fits("lock", "yarn.lock"));
/// assert!(!fits("!src/keep.rs", "other.rs"));
/// ```
pub fn fits(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let pattern = if pattern.contains('/') { pattern.trim_start_matches('/').into() } else { format!("**/{pattern}") };
    let pattern = if pattern.starts_with('!') { format!("\\{pattern}") } else { pattern };
    let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.any(|end| fast_glob::glob_match(&pattern, &path[..end]))
}

/// The lines that a unified diff adds, each with its number in the new file.
///
/// ```
/// let diff = "--- a/a\n+++ b/a\n@@ -7,2 +7,2 @@\n kept\n-old\n+++new\n";
/// assert_eq!(Vec::from_iter(grid_sdk::added_lines(diff)), [(8, "++new")]);
/// ```
pub fn added_lines(diff: &str) -> impl Iterator<Item = (u32, &str)> {
    let mut next: Option<u32> = None;
    diff.lines().filter_map(move |line| {
        if line.starts_with(['@', 'd']) {
            next = line
                .split_once(" +")
                .filter(|_| line.starts_with('@'))
                .and_then(|(_, range)| range.split([',', ' ']).next()?.parse().ok());
            return None;
        }
        let number = next.filter(|_| !line.starts_with(['-', '\\']))?;
        next = Some(number + 1);
        Some((number, line.strip_prefix('+')?))
    })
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
        self.heading.trim_end_matches(':').trim_end().to_lowercase() == name.to_lowercase()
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

/// Records a line, which `grid plugin test` and `grid plugin logs` show.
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
