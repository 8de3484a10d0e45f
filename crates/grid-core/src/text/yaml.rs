//! Reading front matter within bounds, and saying in a person's words why it cannot be read.

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, UserMessageFormatter, budget::BudgetBreach};

use super::{FILE_CAP_BYTES, Flaw, NESTING_CAP, unseen_fault};

/// Each use of an alias counts in full, so a few lines cannot multiply into gigabytes.
const VALUE_CAP: usize = 50_000;

pub(crate) fn read<T: DeserializeOwned>(yaml: &str) -> Result<T, Flaw> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: NESTING_CAP,
            max_nodes: VALUE_CAP,
            max_total_scalar_bytes: FILE_CAP_BYTES,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line() as usize);
        Flaw { line, cause: cause(error.original_error()) + unseen_fault(yaml, line) }
    })
}

fn cause(error: &Error) -> String {
    let too_deep = || format!("the front matter is nested over the limit of {NESTING_CAP} levels");
    let said = error.render_with_formatter(&UserMessageFormatter);
    match error.budget_breach() {
        Some(BudgetBreach::Depth { .. }) => too_deep(),
        Some(_) => {
            format!("with its aliases written out, the front matter is over the limit of {VALUE_CAP} values or 4 MiB")
        }
        // The scanner looks ahead through brackets, and so can reach a limit of its own first.
        None if said.starts_with("recursion limit") => too_deep(),
        // The parser's position counts from the front matter, and not from the file.
        None => said.rsplit_once(" at line ").map_or(said.as_str(), |(cause, _)| cause).into(),
    }
}

/// Reads a whole file. A flaw names the field on its line.
pub fn read_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Flaw> {
    let text = super::clean(text);
    read(&text).map_err(|Flaw { line, cause }| {
        let keys =
            text.lines().take(line).filter_map(|line| Some(line.trim_start_matches([' ', '-']).split_once(':')?.0));
        let field = keys.filter(|key| key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))).last();
        let cause = cause.replace("the front matter", "the file");
        Flaw { line, cause: field.map_or(cause.clone(), |field| format!("{field}: {cause}")) }
    })
}
