//! From arguments to a verb, and from its result to an exit status.

use std::{ffi::OsString, process::ExitCode, rc::Rc};

use clap::{FromArgMatches, Parser, error::ErrorKind};
use grid_core::{Refusal, text::one_line};
use gridd::Places;

use crate::{
    context::Context,
    output::{Done, Output, Text},
    overview,
    verbs::{Cli, Verb},
};

pub fn run(args: &[OsString]) -> ExitCode {
    let mut table = Cli::narrowed_to(args.get(1));
    let parsed = table.try_get_matches_from_mut(args).and_then(|mut found| Cli::from_arg_matches_mut(&mut found));
    let words = verb_words(&table, args);
    let flags = args.split(|arg| arg == "--").next().unwrap_or_default();
    let is_json = |pair: &[OsString]| pair[1] == "--json" || pair[1] == "--format=json" || pair == ["--format", "json"];
    let mut output = Rc::new(Output::new(words.join("."), flags.windows(2).any(is_json)));
    let done = match parsed {
        Ok(cli) => {
            let (verb, name) = if cli.version { (Verb::Version, "version") } else { (Verb::Status, "status") };
            output =
                Rc::new(Output::new(if words.is_empty() { name.into() } else { words.join(".") }, cli.wants_json()));
            run_verb(cli.verb.unwrap_or(verb), &output)
        }
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            let page = if words.is_empty() { overview::text() } else { error.to_string() };
            Text::from(page.trim_end()).print();
            Ok(())
        }
        Err(error) => Err(usage(&error, &words)),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            output.refuse(&refusal);
            refusal.code.exit_status().into()
        }
    }
}

fn run_verb(verb: Verb, output: &Rc<Output>) -> Done {
    if output.json && !verb.takes_json() {
        return Err(Refusal::usage(format!("grid {} has no --json", output.command), "use grid status --json"));
    }
    verb.run(&Context::new(output.clone())?)
}

/// Runs another verb in this process, and returns what it would have printed.
pub fn captured(places: &Places, words: &[impl AsRef<str>]) -> Result<String, Refusal> {
    let cli = Cli::try_parse_from(words.iter().map(AsRef::as_ref)).map_err(|error| usage(&error, &[]))?;
    let cx = Context { places: places.clone(), output: Rc::new(Output::capturing()) };
    cli.verb.unwrap_or(Verb::Status).run(&cx).map(|()| cx.output.captured())
}

/// The leading words that name a verb, which are known even when the rest does not parse.
fn verb_words(table: &clap::Command, args: &[OsString]) -> Vec<String> {
    let is_format = |word: &str| matches!(word, "--json" | "json" | "text") || word.starts_with("--format");
    let mut level = table;
    let words = args.iter().skip(1).filter(|arg| !arg.to_str().is_some_and(is_format)).map_while(|word| {
        level = level.find_subcommand(word)?;
        Some(level.get_name().to_owned())
    });
    words.collect()
}

fn usage(error: &clap::Error, words: &[String]) -> Refusal {
    if let Some(refusal) = std::error::Error::source(error).and_then(|source| source.downcast_ref::<Refusal>()) {
        return refusal.clone();
    }
    let verb: Vec<_> = ["grid"].into_iter().chain(words.iter().map(String::as_str)).collect();
    let (verb, text) = (verb.join(" "), error.to_string());
    let mut paragraphs = text.split("\n\n").map(one_line);
    let message = match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => format!("{verb} needs a sub-command"),
        _ => paragraphs.next().unwrap_or_default().trim_start_matches("error: ").to_owned(),
    };
    let tip = paragraphs.find_map(|text| Some(format!("{}; ", text.strip_prefix("tip: ")?)));
    Refusal::usage(message, format!("{}see {verb} --help", tip.unwrap_or_default()))
}
