//! `grid help` and `grid version`.

use grid_core::guidance::Topic;
use serde::Serialize;

use crate::{
    context::{Context, current_folder},
    output::Done,
    verbs::Cli,
};

#[derive(clap::Args)]
pub struct Args {
    topic: Option<Topic>,
    page: Option<usize>,
}

#[derive(Serialize)]
struct Contents {
    text: String,
    topics: &'static [Topic],
}

pub fn run(cx: &Context, args: &Args) -> Done {
    let Some(topic) = args.topic else {
        let topics: String = Topic::ALL.iter().map(|topic| format!("\n  {topic:16}  {}", topic.title())).collect();
        let text = format!("{}\n\nGuidance, with grid help <topic>:\n{topics}", table());
        return cx.answer(&Contents { text: text.clone(), topics: Topic::ALL }, |out| _ = out.line(text));
    };
    let (projects, card) = (cx.projects()?, cx.card(None).ok().and_then(|card| card.project()));
    let workspace = projects.get();
    let project =
        card.and_then(|name| workspace.project(&name).ok()).or_else(|| workspace.project_at(&current_folder()?));
    let page = topic.page(args.page.unwrap_or(1), &projects.settings(project))?;
    cx.answer(&page, |text| _ = text.line(&page.text))
}

/// One row for each verb.
pub fn table() -> String {
    fn add_rows(command: &clap::Command, above: &str, rows: &mut Vec<(String, String)>) {
        let mut usage = format!("{above}{}", command.get_name());
        if command.has_subcommands() {
            return command
                .get_subcommands()
                .filter(|verb| !verb.is_hide_set())
                .for_each(|verb| add_rows(verb, &format!("{usage} "), rows));
        }
        for arg in command.get_positionals().filter(|arg| !arg.is_hide_set()) {
            let name = arg.get_value_names().and_then(|names| names.first()).map_or("", |name| name.as_str());
            let name = name.to_lowercase().replace('_', "-");
            usage += &if arg.is_required_set() { format!(" <{name}>") } else { format!(" [{name}]") };
        }
        rows.push((usage, command.get_about().map(ToString::to_string).unwrap_or_default()));
    }
    let mut rows = Vec::new();
    add_rows(&Cli::whole(), "", &mut rows);
    let width = rows.iter().map(|(usage, _)| usage.len()).max().unwrap_or(0);
    let rows: String = rows.iter().map(|(usage, about)| format!("  {usage:width$}  {about}\n")).collect();
    format!(
        "Hand work to many coding agents, and trust what lands.\n\n{rows}\n\
         A <ref> is a card's slug, number or file. Add --help to a command for its flags, and --json for JSON."
    )
}

#[derive(Serialize)]
struct Version {
    version: &'static str,
    packaged: bool,
}

pub fn version(cx: &Context) -> Done {
    let build = Version { version: gridd::VERSION, packaged: option_env!("GRID_PACKAGED").is_some() };
    let kind = if build.packaged { "packaged build" } else { "built from source, not packaged" };
    cx.answer(&build, |text| _ = text.line(format!("grid {} · {kind}", build.version)))
}
