//! The one error type that reaches people: what happened, and how to fix it.

use std::{fmt, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Step, gate::Block, plan::Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Failure = 1,
    Usage = 2,
    NotFound = 3,
    ContractNotSatisfied = 4,
    NeedsYourDecision = 5,
    NotBuiltYet = 6,
    Timeout = 7,
}

impl Code {
    pub fn exit_status(self) -> u8 {
        self as u8
    }

    pub fn http_status(self) -> u16 {
        match self {
            Code::Failure => 500,
            Code::Usage => 400,
            Code::NotFound => 404,
            Code::ContractNotSatisfied => 422,
            Code::NeedsYourDecision => 409,
            Code::NotBuiltYet => 501,
            Code::Timeout => 504,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub fix: String,
    #[serde(default)]
    pub detail: Option<Box<Detail>>,
}

/// The facts behind a refusal, for programs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Detail {
    Gate(Block),
    Plan { problems: Vec<Problem> },
    Candidates { candidates: Vec<String> },
    Step { step: Step, log: Option<PathBuf> },
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, message: message.into(), fix: fix.into(), detail: None }
    }

    pub fn failure(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Code::Failure, message, fix)
    }

    pub fn usage(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Code::Usage, message, fix)
    }

    pub fn not_found(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message, fix)
    }

    pub fn contract(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Code::ContractNotSatisfied, message, fix)
    }

    pub fn decision(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Code::NeedsYourDecision, message, fix)
    }

    /// A file or folder that could not be read or written.
    pub fn file(path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::failure(
            format!("cannot use {}: {cause}", path.display()),
            "check the path, its permissions and the free disk space, then try again",
        )
    }

    pub fn with(mut self, detail: Detail) -> Self {
        self.detail = Some(Box::new(detail));
        self
    }

    pub fn of_step(step: Step, cause: &str, fix: String, log: Option<&std::path::Path>) -> Self {
        Self::contract(format!("the {step} step failed: {}", cause.trim_end()), fix)
            .with(Detail::Step { step, log: log.map(PathBuf::from) })
    }

    pub fn log(&self) -> Option<&PathBuf> {
        match self.detail.as_deref() {
            Some(Detail::Step { log, .. }) => log.as_ref(),
            _ => None,
        }
    }

    /// The landing step that failed, if that is what this reports.
    pub fn step(&self) -> Option<Step> {
        match self.detail.as_deref() {
            Some(Detail::Step { step, .. }) => Some(*step),
            _ => None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} (fix: {})", self.message, self.fix)
    }
}

impl std::error::Error for Refusal {}
