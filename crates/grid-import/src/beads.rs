//! beads: a JSON object on each line.

use std::path::Path;

use grid_core::Refusal;
use serde_json::Value;

use crate::{Item, Reading, item::plain, read_export};

const BLOCKING: [&str; 4] = ["blocks", "blocked-by", "conditional-blocks", "waits-for"];
const MACHINERY: [&str; 7] = ["message", "molecule", "gate", "event", "agent", "role", "rig"];
const SECTIONS: [(&str, &str); 3] =
    [("design", "Design"), ("acceptance_criteria", "Acceptance criteria"), ("notes", "Notes")];

pub fn read(path: &Path, reading: &mut Reading) -> Result<(), Refusal> {
    let file = [".beads/issues.jsonl", "issues.jsonl"].iter().map(|name| path.join(name)).find(|file| file.is_file());
    let file = &file.unwrap_or(path.into());
    let text = read_export(file, "write it as UTF-8 with bd export -o issues.jsonl, and name that file")?;
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        match serde_json::from_str::<Value>(line) {
            Ok(record) if !is_work(&record) => reading.passed_over += 1,
            Ok(record) if record["title"].is_null() && record["id"].is_null() => {
                reading.problem(file, number, "it has no title")
            }
            Ok(record) => {
                let item = issue(file, number, &record, reading);
                reading.items.push(item);
            }
            Err(error) => reading.problem(file, number, format!("it is not JSON, from column {}", error.column())),
        }
    }
    Ok(())
}

fn is_work(record: &Value) -> bool {
    record["status"] != "tombstone"
        && record["_type"].as_str().is_none_or(|kind| kind == "issue")
        && ["ephemeral", "wisp", "is_template"].iter().all(|flag| record[flag] != true)
        && !MACHINERY.iter().any(|kind| record["issue_type"] == *kind)
}

fn issue(file: &Path, line: usize, record: &Value, reading: &mut Reading) -> Item {
    let title = plain(&record["title"]);
    let mut item = Item::at(file, line, record["id"].as_str().unwrap_or(&title), &title);
    item.classify(&plain(&record["status"]), [plain(&record["issue_type"])]);
    (item.mark, item.body) = (plain(&record["created_at"]), plain(&record["description"]));
    SECTIONS.iter().for_each(|(field, heading)| item.section(heading, &plain(&record[field])));
    item.comments(&record["comments"], ["author", "created_at", "text"]);
    let shown = ["id", "title", "description", "comments", "dependencies", "_type"];
    item.facts_of(record, &[&shown[..], &SECTIONS.map(|(field, _)| field)].concat());
    for edge in record["dependencies"].as_array().into_iter().flatten() {
        let (kind, other) = (edge["type"].as_str().unwrap_or("blocks"), plain(&edge["depends_on_id"]));
        item.fact(kind, &other);
        match kind {
            "parent-child" if item.parent.is_some() => {
                reading.problem(file, line, format!("{} has a second parent, {other}; it keeps the first", item.id))
            }
            "parent-child" => item.parent = Some(other),
            _ if BLOCKING.contains(&kind) => item.blocked_by.push(other),
            _ => {}
        }
    }
    item
}
