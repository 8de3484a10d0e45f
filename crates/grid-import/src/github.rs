//! What `gh issue list --json` prints.

use std::path::Path;

use grid_core::Refusal;
use serde_json::{Value, value::RawValue};

use crate::{
    Item, Reading,
    item::{list, plain},
    read_export,
};

const FIX: &str =
    "write it as UTF-8 with gh issue list --state all --limit 10000 --json number,title,body,state,labels,url,comments";

pub fn read(path: &Path, reading: &mut Reading) -> Result<(), Refusal> {
    let text = read_export(path, FIX)?;
    let records: Vec<&RawValue> = serde_json::from_str(&text)
        .map_err(|error| Refusal::usage(format!("{} is not a list of issues: {error}", path.display()), FIX))?;
    let (mut line, mut counted) = (1, 0);
    for record in records {
        let start = record.get().as_ptr().addr() - text.as_ptr().addr();
        (line, counted) = (line + text[counted..start].matches('\n').count(), start);
        match serde_json::from_str::<Value>(record.get()) {
            Ok(record) if record.get("pull_request").is_some() => reading.passed_over += 1,
            Ok(record) if record["title"].is_string() => reading.items.push(issue(path, line, &record)),
            Ok(_) => reading.problem(path, line, "it has no title"),
            Err(error) => reading.problem(path, line, error),
        }
    }
    Ok(())
}

/// Its address, since a number is unique only within a repository.
fn name(issue: &Value) -> Option<String> {
    let address = issue["html_url"].as_str().or(issue["url"].as_str()).map(String::from);
    address.or_else(|| Some(format!("#{}", issue["number"].as_u64()?)))
}

fn issue(path: &Path, line: usize, record: &Value) -> Item {
    let title = plain(&record["title"]);
    let mut item = Item::at(path, line, &name(record).unwrap_or_else(|| title.clone()), &title);
    item.classify(&plain(&record["state"]), list(&record["issueType"]).into_iter().chain(list(&record["labels"])));
    (item.aliases, item.body, item.parent) = (list(&record["number"]), plain(&record["body"]), name(&record["parent"]));
    let blockers = record["blockedBy"].as_array().or(record["blockedBy"]["nodes"].as_array());
    item.blocked_by = blockers.into_iter().flatten().filter_map(name).collect();
    item.comments(&record["comments"], ["author", "createdAt", "body"]);
    item.facts_of(record, &["id", "url", "title", "body", "comments", "reactionGroups"]);
    item
}
