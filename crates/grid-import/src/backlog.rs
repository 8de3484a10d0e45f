//! Backlog.md: a Markdown file for each task, in a folder that says how far it has got.

use std::path::{Path, PathBuf};

use grid_core::{
    Refusal, Stage,
    text::{CardFile, Flaw, read_yaml},
};
use serde::Deserialize;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::{
    Item, Reading,
    item::{list, plain},
};

/// Live tasks come first, so that an id which the archive has too means the live one.
const FOLDERS: [(&str, Option<Stage>); 5] = [
    ("tasks", None),
    ("drafts", Some(Stage::Inbox)),
    ("completed", Some(Stage::Close)),
    ("archive/tasks", Some(Stage::Close)),
    ("archive/drafts", Some(Stage::Close)),
];

/// Read as text, or `7.10` would be the number 7.1.
#[derive(Deserialize)]
struct Names {
    id: Option<String>,
    title: Option<String>,
    parent_task_id: Option<String>,
}

#[derive(Deserialize)]
struct Needs {
    dependencies: Vec<String>,
}

fn board_folder(path: &Path) -> Option<PathBuf> {
    let settings = grid_system::read_text(&path.join("backlog.config.yml")).unwrap_or_default();
    let chosen = read_yaml::<Value>(&settings)
        .ok()
        .and_then(|settings| Some(settings["backlog_directory"].as_str()?.to_owned()));
    let mut folders = chosen.iter().map(String::as_str).chain(["backlog", ".backlog", ""]).map(|name| path.join(name));
    folders.find(|folder| FOLDERS.iter().any(|(name, _)| folder.join(name).is_dir()))
}

pub fn read(path: &Path, reading: &mut Reading) -> Result<(), Refusal> {
    let board = board_folder(path).ok_or_else(|| {
        Refusal::not_found(
            format!("{} has no Backlog.md board", path.display()),
            "name the repository, or its backlog folder",
        )
    })?;
    for (folder, stage) in FOLDERS {
        let first = reading.items.len();
        for entry in WalkDir::new(board.join(folder)).sort_by_file_name().into_iter().flatten() {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            let is_task = name.ends_with(".md") && name != "readme.md" && !name.starts_with('.');
            match is_task.then(|| reading.text(entry.path())).flatten().map(|text| task(entry.path(), &text)) {
                Some(Ok(item)) => reading.items.push(Item { stage: stage.unwrap_or(item.stage), ..item }),
                Some(Err(flaw)) => reading.problem(entry.path(), flaw.line, flaw.cause),
                None => {}
            }
        }
        let numbers = |item: &Item| Vec::from_iter(number(&item.id).split('.').map(|part| part.parse::<u64>().ok()));
        reading.items[first..].sort_by_cached_key(numbers);
    }
    Ok(())
}

/// A task's prefix can change, and older files go on using the earlier one.
fn number(id: &str) -> &str {
    if is_draft(id) { id } else { id.rsplit('-').next().unwrap_or(id) }
}

fn is_draft(id: &str) -> bool {
    id.to_lowercase().starts_with("draft-")
}

/// Lower-cases keys, and quotes what the tool leaves bare though YAML cannot read it so: `@mira`, and a title with a colon.
fn as_meant(head: &str) -> String {
    let quoted =
        |value: &str| if value.trim().starts_with('@') { json!(value.trim()).to_string() } else { value.trim().into() };
    let line = |line: &str| match line
        .split_once(':')
        .filter(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || c == '_'))
    {
        Some((key, value)) => match (key.to_lowercase(), value.trim()) {
            (key, value) if key == "title" && value.starts_with(|c| !"\"'|>".contains(c)) => {
                format!("title: {}", json!(value))
            }
            (key, value) if value.starts_with("[@") => {
                format!("{key}: [{}]", Vec::from_iter(value.trim_matches(['[', ']']).split(',').map(quoted)).join(", "))
            }
            (key, value) => format!("{key}: {}", quoted(value)),
        },
        None => line
            .split_once("- @")
            .filter(|(indent, _)| indent.trim().is_empty())
            .map_or(line.into(), |(indent, name)| format!("{indent}- {}", quoted(&format!("@{name}")))),
    };
    Vec::from_iter(head.lines().map(line)).join("\n")
}

fn task(path: &Path, text: &str) -> Result<Item, Flaw> {
    let file = CardFile::split(text)?;
    let (written, above) = file.front_matter();
    let meant = as_meant(written);
    // A plain title that wraps is YAML as it stands.
    let head = if read_yaml::<Value>(&meant).is_ok() { &meant } else { written };
    let placed = |flaw: Flaw| Flaw { line: flaw.line + above, ..flaw };
    let (fields, names) = (read_yaml::<Value>(head).map_err(placed)?, read_yaml::<Names>(head).map_err(placed)?);
    let id =
        names.id.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().split(' ').take(1).collect());
    let mut item = Item::at(path, 1, &id, &names.title.unwrap_or_default());
    item.classify(&plain(&fields["status"]), list(&fields["type"]).into_iter().chain(list(&fields["labels"])));
    (item.mark, item.aliases) = (plain(&fields["created_date"]), vec![number(&id).into()]);
    item.parent = names.parent_task_id.filter(|id| !id.is_empty()).map(|id| number(&id).into());
    let needs = read_yaml::<Needs>(head).map_or_else(|_| list(&fields["dependencies"]), |needs| needs.dependencies);
    item.blocked_by = needs.iter().map(|id| number(id).into()).collect();
    let is_marker = |line: &&str| {
        line.starts_with("<!-- ") && [":BEGIN -->", ":END -->"].iter().any(|end| line.trim_end().ends_with(end))
    };
    item.body = String::from_iter(file.body.split_inclusive('\n').filter(|line| !is_marker(line))).trim().into();
    item.facts_of(&fields, &["id", "title", "ordinal"]);
    Ok(item)
}
