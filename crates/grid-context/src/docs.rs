//! A project's canonical and working docs: their scaffold, a first draft, and what has gone wrong in them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use grid_core::{
    guard::{CANONICAL, WORKING},
    text::{clean, cut, name_some, sections},
};
use pulldown_cmark::{Event, Parser, Tag};
use walkdir::WalkDir;

use crate::{Finding, Mentions, PastCommit};

pub const QUESTIONS: &str = "docs/working/open_questions.md";
const UNWRITTEN: &str = "TODO";
/// A doc is called stale after this many commits to the files that it names.
const COMMITS_TO_STALE: usize = 5;
const MOST_FOLDERS: usize = 40;

/// What is known of a repository without reading its code.
#[derive(Default)]
pub struct Survey {
    pub readme: String,
    pub files: Vec<String>,
    /// A `grid.toml` for it.
    pub commands: String,
}

/// Each file's path and text. What the survey does not give is marked to be written.
pub fn drafts(Survey { readme, files, commands }: &Survey) -> Vec<(String, String)> {
    let or_ask = |text: String, ask: &str| {
        if text.trim().is_empty() { format!("{UNWRITTEN}: {ask}") } else { text.trim().into() }
    };
    let is_prose = |paragraph: &&str| paragraph.trim_start().starts_with(char::is_alphanumeric);
    let purpose = or_ask(
        cut(clean(readme).split("\n\n").find(is_prose).unwrap_or_default(), 1000),
        "what it does, and for whom.",
    );
    let mut folders = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for (folder, file) in files.iter().filter_map(|file| file.split_once('/')) {
        *folders
            .entry(folder)
            .or_default()
            .entry(Path::new(file).extension().unwrap_or_default().to_string_lossy())
            .or_default() += 1;
    }
    let row = |(folder, kinds): (&&str, &BTreeMap<_, usize>)| {
        let usual = kinds
            .iter()
            .max_by_key(|(_, count)| **count)
            .map(|(kind, _)| format!(", mostly .{kind}"))
            .filter(|text| !text.ends_with('.'));
        format!(
            "- `{folder}/`: {}{}\n",
            grid_core::text::counted(kinds.values().sum(), "file"),
            usual.unwrap_or_default()
        )
    };
    let layout = or_ask(folders.iter().take(MOST_FOLDERS).map(row).collect(), "each part, and its job.");
    let commands = or_ask(
        if commands.is_empty() { String::new() } else { format!("```toml\n{}\n```", commands.trim()) },
        "how it is built and tested.",
    );
    let docs = [
        (
            format!("{CANONICAL}product_scope.md"),
            format!(
                "# Product scope\n\n## Purpose\n\n{purpose}\n\n## Out of scope\n\n{UNWRITTEN}: what it will not do.\n"
            ),
        ),
        (
            format!("{CANONICAL}architecture.md"),
            format!("# Architecture\n\n## Layout\n\n{layout}\n\n## Commands\n\n{commands}\n"),
        ),
        (
            format!("{CANONICAL}decisions.md"),
            format!("# Decisions\n\n{UNWRITTEN}: each lasting choice, with its reason.\n"),
        ),
        (
            QUESTIONS.into(),
            "# Open questions\n\nWrite each as a bullet. `grid suggest` offers it as a research card.\n".into(),
        ),
    ];
    docs.into()
}

/// The docs, and the project's own additions to each agent's prompt.
pub fn scaffold() -> Vec<(String, String)> {
    let prompts = [
        ("planner", "Read docs/canonical/ first, and say in the plan where the card would change it.\n"),
        ("builder", "Keep to docs/canonical/. If the work makes any of it untrue, change that in this card.\n"),
        ("reviewer", "Check the work against docs/canonical/.\n"),
    ];
    let prompts = prompts.map(|(role, text)| (format!("prompts/grid.{role}.md"), text.into()));
    drafts(&Survey::default()).into_iter().chain(prompts).collect()
}

pub fn in_folder(root: &Path, folder: &str) -> Vec<PathBuf> {
    let all = WalkDir::new(root.join(folder))
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    all.map(walkdir::DirEntry::into_path).filter(|path| path.extension().is_some_and(|kind| kind == "md")).collect()
}

/// `history` has the newest first.
pub fn audit(root: &Path, history: &[PastCommit]) -> Vec<Finding> {
    let (canonical, mut findings) = (in_folder(root, CANONICAL), Vec::new());
    let message = "there are none; grid onboard drafts them".into();
    findings.extend(canonical.is_empty().then(|| Finding { path: root.join(CANONICAL), is_error: false, message }));
    for path in canonical.into_iter().chain(in_folder(root, WORKING)) {
        let found = match grid_system::read_text(&path) {
            Ok(text) => faults(root, &path, &clean(&text), history),
            Err(error) => vec![(true, error.to_string())],
        };
        findings.extend(found.into_iter().map(|(is_error, message)| Finding { path: path.clone(), is_error, message }));
    }
    findings
}

fn faults(root: &Path, path: &Path, text: &str, history: &[PastCommit]) -> Vec<(bool, String)> {
    let mut faults = Vec::new();
    let mut add = |is_error, what: &str, names: Vec<String>| {
        faults.extend((!names.is_empty()).then(|| (is_error, format!("{what}: {}", name_some(&names)))))
    };
    let is_there = |name: &str| {
        [&path.with_file_name(""), root].iter().any(|folder| folder.join(name.trim_start_matches('/')).exists())
    };
    let links = Parser::new(text).filter_map(|event| match event {
        Event::Start(Tag::Link { link_type: pulldown_cmark::LinkType::Email, .. }) => None,
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !dest_url.contains(':') => Some(
            percent_encoding::percent_decode_str(dest_url.split(['#', '?']).next()?).decode_utf8_lossy().into_owned(),
        ),
        _ => None,
    });
    let broken: Vec<_> = links.filter(|link| !is_there(link)).collect();
    let (named, gone): (Vec<_>, Vec<_>) =
        Mentions::in_text(text).paths.into_iter().filter(|name| name.contains('/')).partition(|name| is_there(name));
    // "and/or" is no path, so one counts only if its first folder is there.
    let is_path =
        |name: &String| name.split('/').next().is_some_and(|first| !first.is_empty() && root.join(first).is_dir());
    add(
        true,
        "it names what is gone",
        gone.into_iter().filter(|name| is_path(name) && !broken.contains(name)).collect(),
    );
    add(true, "it links to what is not there", broken);
    let parts = sections(text);
    let is_leaf = |at: usize| parts.get(at + 1).is_none_or(|next| next.level <= parts[at].level);
    let is_unwritten =
        |body: &str| body.is_empty() || body.starts_with(UNWRITTEN) || (body.starts_with('[') && body.ends_with(']'));
    let unwritten =
        parts.iter().enumerate().filter(|(at, part)| is_leaf(*at) && is_unwritten(text[part.text.clone()].trim()));
    add(false, "these are still to be written", unwritten.map(|(_, part)| part.heading.clone()).collect());
    let own = path.strip_prefix(root).unwrap_or(path);
    let since = history.iter().take_while(|commit| !commit.files.iter().any(|file| own == Path::new(file)));
    let changes = |name: &String| since.clone().filter(|commit| commit.files.contains(name)).count();
    add(
        false,
        "it may be stale, as these have changed often since",
        named.into_iter().filter(|name| changes(name) >= COMMITS_TO_STALE).collect(),
    );
    faults
}
