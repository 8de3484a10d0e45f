//! `grid --help`: the everyday verbs, then every verb by group.

use clap::Command;

use crate::verbs::Cli;

const WIDTH: usize = 100;

/// In the order that a newcomer meets them.
const EVERYDAY: [&str; 12] = [
    "tour",
    "init",
    "open",
    "card new",
    "card ls",
    "card show",
    "card move",
    "card message",
    "queue ls",
    "plan approve",
    "review step",
    "review approve",
];

/// Each heading, with the verbs under it.
pub const GROUPS: [(&str, &[&str]); 9] = [
    ("Cards", &["card", "queue", "plan", "review", "verify", "app", "receipt", "tui", "usage"]),
    ("Projects", &["init", "projects", "project", "settings", "worktree", "plugin", "import"]),
    ("Inside a card's session", &["execution", "wait", "recover"]),
    ("From your own agent", &["workflow", "prompt", "suggest", "orchestrate", "onboard", "mcp", "hooks"]),
    ("Knowledge", &["skills", "memory", "context", "adapter", "triggers", "docs"]),
    ("Documents", &["recipe", "office"]),
    ("Teams and other machines", &["agent", "runner", "service"]),
    ("The daemon", &["open", "start", "stop", "restart", "status", "logs", "doctor", "backup", "restore"]),
    ("About Grid", &["tour", "demo", "help", "version", "update", "completions", "man"]),
];

pub fn text() -> String {
    let table = Cli::whole();
    let find = |words: &str| words.split(' ').try_fold(&table, Command::find_subcommand);
    let mut text = format!("{}.\n\nEveryday:\n", about(&table));
    for (words, verb) in EVERYDAY.into_iter().filter_map(|words| Some((words, find(words)?))) {
        text += &row(&format!("grid {words}{}", positionals(verb)), 30, &about(verb));
    }
    for (heading, names) in GROUPS {
        text += &format!("\n{heading}:\n");
        for verb in names.iter().filter_map(|name| find(name)) {
            let below: Vec<_> =
                verb.get_subcommands().filter(|one| !one.is_hide_set()).map(Command::get_name).collect();
            let listed = if below.is_empty() { String::new() } else { format!(": {}", below.join(", ")) };
            text += &row(verb.get_name(), 11, &(about(verb) + &listed));
        }
    }
    text + "\nA <ref> is a card's slug, number or file. Add --help to a verb for its flags, and --json for JSON."
}

fn about(verb: &Command) -> String {
    verb.get_about().map(ToString::to_string).unwrap_or_default()
}

fn positionals(verb: &Command) -> String {
    verb.get_positionals().map(|arg| format!(" {arg}").to_lowercase().replace("...", "")).collect()
}

fn row(name: &str, width: usize, about: &str) -> String {
    let (first, rest) = (format!("  {name:width$}  "), " ".repeat(width + 4));
    let options = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&rest);
    textwrap::fill(about, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}
