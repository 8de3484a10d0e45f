//! Jira's and Linear's CSV exports, and any table with a title column.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use grid_core::{Refusal, Stage};

use crate::{Item, Reading, read_export, vocabulary::letters};

const TITLE: &[&str] = &["summary", "title", "name"];
const ID: &[&str] = &["issuekey", "key", "id", "identifier", "issueid"];
const BODY: &[&str] = &["description", "body"];
const STATUS: &[&str] = &["status", "state"];
const KIND: &[&str] = &["issuetype", "type", "labels"];
const PARENT: &[&str] = &["parentkey", "parent", "parentid", "parentissue", "customfieldepiclink", "epiclink"];
const BLOCKED_BY: &[&str] = &["inwardissuelinkblocks", "blockedby", "dependson", "dependencies"];
const BLOCKS: &[&str] = &["outwardissuelinkblocks", "blocks", "blocking"];
/// Filled in once the work is over, whatever its status is called.
const ENDED: &[&str] = &["resolved", "completed", "canceled"];
const FIX: &str = "export it as UTF-8 CSV, with a header row that has Summary or Title";
/// A spreadsheet may have put a title and empty rows above the header.
const ROWS_BEFORE_HEADER: usize = 20;

/// Jira repeats a column for each value.
struct Row<'a> {
    keys: &'a [String],
    record: &'a StringRecord,
}

impl Row<'_> {
    fn all(&self, names: &[&str]) -> Vec<String> {
        let under = |name| self.keys.iter().zip(self.record).filter(move |(key, _)| *key == name);
        names.iter().flat_map(under).map(|(_, cell)| cell.trim().to_owned()).filter(|cell| !cell.is_empty()).collect()
    }

    fn first(&self, names: &[&str]) -> String {
        self.all(names).into_iter().next().unwrap_or_default()
    }

    fn words(&self, names: &[&str]) -> Vec<String> {
        let cells = self.all(names).join(",");
        cells.split([',', ';']).map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()).collect()
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// In any order, and with the month in figures or letters. A percentage or a count is none.
fn is_date(cell: &str) -> bool {
    let numbers = cell.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.trim_matches('0').is_empty()).count();
    let has_month = cell.split(|c: char| !c.is_alphabetic()).any(|word| word.len() >= 3);
    numbers + usize::from(has_month) >= 3 && !cell.contains('%')
}

/// The line of the row in which a quote opens and never closes, taking every later row with it.
fn open_quote(text: &str, delimiter: u8) -> Option<u64> {
    const PROBE: &str = "end";
    records(&format!("{text}\n{PROBE}"), delimiter)
        .last()
        .filter(|last| *last != vec![PROBE])?
        .position()
        .map(csv::Position::line)
}

pub fn read(path: &Path, reading: &mut Reading) -> Result<(), Refusal> {
    let text = read_export(path, FIX)?;
    let is_header = |record: &StringRecord| record.iter().any(|cell| TITLE.contains(&letters(cell).as_str()));
    let headers = b",;\t|".iter().flat_map(|delimiter| {
        let first = records(&text, *delimiter).take(ROWS_BEFORE_HEADER).enumerate();
        first.filter(|(_, record)| is_header(record)).map(|(at, record)| (*delimiter, at, record))
    });
    let width = |header: &StringRecord| header.iter().filter(|cell| !cell.is_empty()).count();
    let (delimiter, at, header) = headers
        .min_by_key(|(_, at, header)| (width(header) == 1, *at, std::cmp::Reverse(width(header))))
        .ok_or_else(|| Refusal::usage(format!("{} has no column of titles", path.display()), FIX))?;
    if let Some(line) = open_quote(&text, delimiter) {
        return Err(Refusal::usage(
            format!("{}:{line}: a quote is never closed", path.display()),
            "close it, or double it",
        ));
    }
    let keys: Vec<_> = header.iter().map(letters).collect();
    for record in
        records(&text, delimiter).skip(at + 1).filter(|record| record.iter().any(|cell| !cell.trim().is_empty()))
    {
        let (row, line) = (Row { keys: &keys, record: &record }, record.position().map_or(1, |at| at.line() as usize));
        let (title, id) = (row.first(TITLE), row.first(ID));
        if record == header {
            continue;
        }
        if title.is_empty() && id.is_empty() {
            reading.problem(path, line, "the row has no title or id");
            continue;
        }
        if record.len() != header.len() && record.iter().next_back() != Some("") {
            reading.problem(path, line, format!("the row has {} cells, and the header {}", record.len(), header.len()));
        }
        let mut item = Item::at(path, line, if id.is_empty() { &title } else { &id }, &title);
        item.classify(&row.first(STATUS), row.words(KIND));
        let by_category = crate::vocabulary::stage(&row.first(&["statuscategory"]));
        let has_ended = row.all(ENDED).iter().any(|cell| is_date(cell));
        item.stage = if has_ended { Stage::Close } else { item.stage.max(by_category) };
        (item.aliases, item.mark, item.body) = (row.all(ID), row.first(&["uuid", "issueid"]), row.first(BODY));
        (item.parent, item.blocked_by, item.blocks) =
            (row.all(PARENT).into_iter().next(), row.words(BLOCKED_BY), row.words(BLOCKS));
        for (name, cell) in header.iter().chain(std::iter::repeat("more")).zip(&record) {
            if ![&title, &id, &item.body].iter().any(|shown| *shown == cell.trim()) {
                item.fact(name, cell);
            }
        }
        reading.items.push(item);
    }
    Ok(())
}
