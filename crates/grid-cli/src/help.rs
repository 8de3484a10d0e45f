//! `grid help` and `grid version`.

use grid_core::guidance::Topic;
use serde::Serialize;

use crate::{
    context::{Context, current_folder},
    output::Done,
    overview,
};

#[derive(clap::Args)]
pub struct Args {
    /// One of those that grid help lists
    topic: Option<Topic>,
    /// The page of a long topic [default: 1]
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
        let text = format!("{}\n\nGuidance, with grid help <topic>:\n{topics}", overview::text());
        return cx.answer(&Contents { text: text.clone(), topics: Topic::ALL }, |out| _ = out.line(text));
    };
    let (projects, card) = (cx.projects()?, cx.card(None).ok().and_then(|card| card.project()));
    let workspace = projects.get();
    let project =
        card.and_then(|name| workspace.project(&name).ok()).or_else(|| workspace.project_at(&current_folder()?));
    let page = topic.page(args.page.unwrap_or(1), &projects.settings(project))?;
    cx.answer(&page, |text| _ = text.line(&page.text))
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
