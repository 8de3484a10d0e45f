//! Edits to Word and Excel files, and the proposals that carry them to a file outside git.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ObjectId, Snapshot, words::words};

words! {
    Format, "office format" { Xlsx, Docx }
}

impl Format {
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()?.to_lowercase().as_str() {
            "xlsx" | "xlsm" => Some(Format::Xlsx),
            "docx" | "docm" => Some(Format::Docx),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// `cell` is such as `Sheet1!B2`.
    Cell {
        cell: String,
        content: Content,
    },
    Replace {
        old: String,
        new: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Empty,
    Number(String),
    Boolean(bool),
    Text(String),
    Formula(String),
}

impl Content {
    /// What was typed is a number only if a spreadsheet would keep every digit of it. It is never a formula.
    pub fn of(typed: &str) -> Self {
        const DIGITS_KEPT: usize = 15;
        let unsigned = typed.strip_prefix('-').unwrap_or(typed);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let is_number = is_digits(whole)
            && is_digits(fraction)
            && (whole == "0" || !whole.starts_with('0'))
            && whole.trim_start_matches('0').len() + fraction.trim_end_matches('0').len() <= DIGITS_KEPT;
        match typed {
            "" => Content::Empty,
            "TRUE" | "true" => Content::Boolean(true),
            "FALSE" | "false" => Content::Boolean(false),
            _ if is_number => Content::Number(typed.into()),
            _ => Content::Text(typed.into()),
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Content::Empty => out.write_str("empty"),
            Content::Number(number) => out.write_str(number),
            Content::Boolean(is_true) => out.write_str(if *is_true { "TRUE" } else { "FALSE" }),
            Content::Text(text) => write!(out, "{text:?}"),
            Content::Formula(formula) => write!(out, "={}", formula.trim_start_matches('=')),
        }
    }
}

/// New content for a file that is in no worktree. Each version is named by its SHA-256.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub source: PathBuf,
    pub before: ObjectId,
    pub after: ObjectId,
    pub is_applied: bool,
}

impl Proposal {
    /// What an approval names it by.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            repo: self.source.parent().unwrap_or(&self.source).into(),
            commit: self.after.clone(),
            tree: self.after.clone(),
        }
    }
}

words! {
    Category, "validator" { Structure, Reference, Policy }
}

words! {
    ValidatorState, "validator's state" { Passed, Partial, Failed }
}

words! {
    Mode, "mode" { Propose, ExportAsNewFile }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ValidatorResult {
    pub validator_id: String,
    pub category: Category,
    pub state: ValidatorState,
    pub summary: String,
    pub findings: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_number_is_one() {
        for number in ["14", "-0.5", "0", "1.50", "123456789012345"] {
            assert_eq!(Content::of(number), Content::Number(number.into()));
        }
        for text in ["007", "=1+1", "+1", "1e5", "1,234", "NaN", "1.", "4111111111111111", "-", " 1"] {
            assert_eq!(Content::of(text), Content::Text(text.into()));
        }
    }
}
