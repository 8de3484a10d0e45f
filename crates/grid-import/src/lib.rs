//! Other trackers' boards, read as cards. Nothing here writes, and nothing that a file names is run.

mod backlog;
mod beads;
mod github;
mod grain;
mod item;
mod linking;
mod table;
mod vocabulary;

use std::path::{Path, PathBuf};

use grid_core::{Refusal, import::Imported, text::clean};
use serde::Serialize;

use item::Item;

const EXPORT_CAP_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_fn = unknown, parse_err_ty = Refusal)]
pub enum Source {
    Backlog,
    Beads,
    Grain,
    Github,
    Csv,
}

fn unknown(word: &str) -> Refusal {
    Refusal::usage(format!("Grid does not import from `{word}`"), "use one of: backlog, beads, grain, github, csv")
}

/// Something that could not be read, or could not be kept as it was.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub path: PathBuf,
    pub line: usize,
    pub message: String,
}

pub struct Board {
    /// Each comes after its parent and its blockers, with its place for any problem that it meets.
    pub cards: Vec<(Imported, Problem)>,
    pub problems: Vec<Problem>,
    /// How many records were not work, such as those marked as deleted.
    pub passed_over: usize,
}

#[derive(Default)]
struct Reading {
    items: Vec<Item>,
    problems: Vec<Problem>,
    passed_over: usize,
}

impl Reading {
    fn problem(&mut self, path: &Path, line: usize, message: impl ToString) {
        self.problems.push(Problem { path: path.into(), line, message: message.to_string() });
    }

    /// One file among many, which must not sink the others.
    fn text(&mut self, path: &Path) -> Option<String> {
        // A link in a stranger's repository could name any file of yours.
        if path.is_symlink() {
            self.problem(path, 1, "it is a link, which is not followed");
            return None;
        }
        grid_system::read_text(path).map(|text| clean(&text)).inspect_err(|error| self.problem(path, 1, error)).ok()
    }
}

/// `path` is the repository, the tool's folder or its export.
pub fn read(source: Source, path: &Path) -> Result<Board, Refusal> {
    let mut reading = Reading::default();
    match source {
        Source::Backlog => backlog::read(path, &mut reading),
        Source::Beads => beads::read(path, &mut reading),
        Source::Grain => grain::read(path, &mut reading),
        Source::Github => github::read(path, &mut reading),
        Source::Csv => table::read(path, &mut reading),
    }?;
    let cards = linking::cards(source, &reading.items, &mut reading.problems);
    Ok(Board { cards, problems: reading.problems, passed_over: reading.passed_over })
}

fn read_export(path: &Path, fix: &str) -> Result<String, Refusal> {
    let unread =
        |cause: &dyn std::fmt::Display| Refusal::usage(format!("cannot read {}: {cause}", path.display()), fix);
    if path.metadata().is_ok_and(|file| file.len() > EXPORT_CAP_BYTES) {
        return Err(unread(&"it is over the limit of 1 GiB"));
    }
    std::fs::read_to_string(path).map(|text| clean(&text)).map_err(|error| unread(&error))
}
