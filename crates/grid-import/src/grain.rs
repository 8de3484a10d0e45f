//! Grain: a folder for each task packet, and a backlog of those that have none yet. Each phase becomes a masterplan.

use std::{collections::HashSet, path::Path};

use grid_core::{Refusal, Stage, text::sections};
use indexmap::IndexMap;
use walkdir::WalkDir;

use crate::{Item, Reading};

const TASK_FILE: &str = "task.md";
const LONGEST_RANGE: u32 = 1000;
const DENIALS: [&str; 5] = ["no", "not", "none", "independent", "without"];

pub fn read(path: &Path, reading: &mut Reading) -> Result<(), Refusal> {
    let tasks = if path.ends_with("tasks") && !path.join("tasks").is_dir() { path.into() } else { path.join("tasks") };
    if !tasks.is_dir() {
        return Err(Refusal::not_found(
            format!("{} has no tasks folder", path.display()),
            "name the repository, or that folder",
        ));
    }
    let found =
        WalkDir::new(&tasks).sort_by_file_name().into_iter().flatten().filter(|entry| entry.file_name() == TASK_FILE);
    let mut files: Vec<_> = found.map(walkdir::DirEntry::into_path).collect();
    files.sort_by_key(|file| file.starts_with(tasks.join("archive")));
    for file in &files {
        let item = reading.text(file).map(|text| packet(file, &text, reading));
        reading.items.extend(item);
    }
    let backlog = tasks.with_file_name("docs/working/backlog.md");
    let text = backlog.is_file().then(|| reading.text(&backlog)).flatten().unwrap_or_default();
    add_unstarted(&backlog, &text, reading);
    add_phases(&backlog, &text, reading);
    Ok(())
}

/// The bullets of one block, without those that are still the template's.
fn field<'a>(block: &'a str, name: &str) -> &'a str {
    let mut bullets = block.lines().filter_map(|line| line.trim().trim_start_matches(['-', '*', ' ']).split_once(':'));
    let found = bullets.find(|(key, _)| key.trim_matches('*').eq_ignore_ascii_case(name));
    found
        .map(|(_, value)| value.trim_matches(['*', '`', ' ']))
        .filter(|value| !value.starts_with('['))
        .unwrap_or_default()
}

/// The `P2-T03` that a name starts with, and its phase.
fn slot(name: &str) -> Option<(String, u32)> {
    let mut parts = name.split(['-', ' ']);
    let (phase, task) = (parts.next()?.strip_prefix('P')?.parse().ok()?, parts.next()?.strip_prefix('T')?);
    task.starts_with(|c: char| c.is_ascii_digit()).then(|| (format!("P{phase}-T{task}"), phase))
}

fn phase_id(phase: u32) -> String {
    format!("Phase {phase}")
}

fn describe(item: &mut Item, block: &str, name: &str) {
    item.classify(field(block, "Status"), []);
    item.blocked_by = dependencies(field(block, "Dependencies"));
    item.parent = slot(name).map(|(_, phase)| phase_id(phase));
    item.aliases.extend(slot(name).map(|(slot, _)| slot));
    item.adapter = Some(field(block, "Primary Adapter")).filter(|id| !matches!(*id, "" | "none")).map(String::from);
}

fn packet(file: &Path, text: &str, reading: &mut Reading) -> Item {
    let (folder, parts) = (file.with_file_name(""), sections(text));
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let block = parts.iter().find(|part| part.is_named("Metadata")).map_or("", |part| &text[part.text.clone()]);
    let heading = parts.first().filter(|part| part.level == 1);
    let title = heading.map_or("", |part| part.heading.trim_start_matches("Task:"));
    let id = Some(field(block, "ID")).filter(|id| !id.is_empty() && !id.contains('#')).unwrap_or(&name);
    let mut item = Item::at(file, 1, id, title);
    describe(&mut item, block, &name);
    (item.mark, item.body) = (name.to_string(), text[heading.map_or(0, |part| part.text.start)..].trim().into());
    let others = WalkDir::new(&folder).max_depth(1).sort_by_file_name().into_iter().flatten();
    for other in others.filter(|other| other.file_type().is_file() && other.file_name() != TASK_FILE) {
        let name = other.file_name().to_string_lossy();
        match name.ends_with(".md") {
            true => item.section(&name, &reading.text(other.path()).unwrap_or_default()),
            false => item.fact("also in the packet", &name),
        }
    }
    item
}

/// The ids in a line of prose, but for those in a clause that denies depending on them.
fn dependencies(prose: &str) -> Vec<String> {
    let number = |id: &str| id.strip_prefix("TASK-")?.parse::<u32>().ok();
    let mut ids: Vec<String> = Vec::new();
    for clause in prose.split([';', '.', '(', ')']) {
        let words = clause.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty());
        let words: Vec<_> = words.take_while(|word| !DENIALS.contains(&word.to_lowercase().as_str())).collect();
        for (at, word) in words.iter().enumerate() {
            match (&words[..at], number(word)) {
                ([.., first, "through" | "to"], Some(last)) if let Some(first) = number(first) => ids.extend(
                    (first.saturating_add(1)..=last).take(LONGEST_RANGE as usize).map(|one| format!("TASK-{one:04}")),
                ),
                (_, Some(_)) => ids.push((*word).into()),
                ([.., "Phase"], _) => ids.extend(word.parse().map(phase_id)),
                _ => ids.extend(slot(word).map(|(slot, _)| slot)),
            }
        }
        if prose.to_lowercase().starts_with("none") {
            return Vec::new();
        }
    }
    ids
}

fn add_unstarted(backlog: &Path, text: &str, reading: &mut Reading) {
    let started: HashSet<_> = reading.items.iter().flat_map(|item| item.aliases.clone()).collect();
    for part in sections(text) {
        let Some((id, _)) = slot(&part.heading).filter(|(id, _)| !started.contains(id)) else { continue };
        let (title, block) =
            (part.heading.split_once(' ').unwrap_or_default().1.trim_start_matches(['—', '-', ' ']), &text[part.text]);
        if !title.starts_with('[') {
            let mut item = Item::at(backlog, text[..part.start].lines().count() + 1, &id, title);
            describe(&mut item, block, &id);
            item.body = block.trim().into();
            reading.items.push(item);
        }
    }
}

/// A phase is closed when all of its tasks are, and under way once one has started.
fn add_phases(backlog: &Path, text: &str, reading: &mut Reading) {
    let (mut phases, headings) = (IndexMap::<_, Vec<_>>::new(), sections(text));
    for item in &reading.items {
        item.parent.iter().for_each(|phase| phases.entry(phase.clone()).or_default().push(item.stage));
    }
    for (id, stages) in phases {
        let named = headings.iter().find_map(|part| part.heading.split_once(&format!("{id} "))).map(|(_, name)| name);
        let title = named.filter(|name| !name.contains('[')).map_or(id.clone(), |name| format!("{id} {name}"));
        let stage = match stages.iter().min().zip(stages.iter().max()) {
            Some((Stage::Close, _)) => Stage::Close,
            Some((_, Stage::Inbox)) => Stage::Inbox,
            _ => Stage::Doing,
        };
        reading.items.push(Item { stage, ..Item::at(backlog, 1, &id, &title) });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn dependencies_are_read_from_prose() {
        for (prose, ids) in [
            ("TASK-0410 (done), P2-T01", "TASK-0410,P2-T01"),
            ("Phase 1 close", "Phase 1"),
            ("TASK-0401 through TASK-0403", "TASK-0401,TASK-0402,TASK-0403"),
            ("none (TASK-0009 is only related)", ""),
            ("TASK-0001; does not depend on TASK-0002", "TASK-0001"),
        ] {
            assert_eq!(super::dependencies(prose).join(","), ids);
        }
    }
}
