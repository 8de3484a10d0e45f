//! `grid plugin install` and `grid plugin dev`

use std::{io::IsTerminal, path::PathBuf};

use grid_api::{InspectPlugin, InstallPlugin};
use grid_core::Code;
use gridd::Places;

use super::{Scope, show};
use crate::{
    context::Context,
    output::{BOLD, Done, Text},
};

#[derive(clap::Args)]
pub struct Args {
    /// A .gridplugin file, or a plugin's folder
    pub path: PathBuf,
    /// Accept a file that no trusted key has signed, or an upgrade that asks for more
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub scope: Scope,
}

/// With nobody at a terminal, the answer is no.
fn agrees(question: &str) -> bool {
    std::io::stdin().is_terminal() && {
        Text::default().add(BOLD, &format!("{question}. Install it? [y/N] ")).print();
        let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }
}

pub fn run(cx: &Context, Args { path, yes, scope }: Args, dev: bool) -> Done {
    let path = Places::real(&path)?;
    let seen = cx.call(&InspectPlugin { path: path.clone() })?;
    let question =
        seen.objection.filter(|objection| objection.code == Code::NeedsYourDecision && !dev && !yes && !cx.output.json);
    let is_accepted = yes
        || question.as_ref().is_some_and(|question| {
            let mut text = Text::from(format!("{} {}", seen.package.name, seen.package.version));
            show::describe(&mut text, &seen.package);
            text.print();
            agrees(&question.message)
        });
    let accept = is_accepted.then_some(seen.package.digest);
    let reply = cx.call(&InstallPlugin { path, dev, accept, project: scope.project })?;
    let (plugin, package) = (&reply.plugin, &reply.plugin.package);
    cx.answer(&reply, |text| {
        text.line(format!("{} {} installed · {}", package.name, package.version, plugin.trust));
        if question.is_none() {
            show::describe(text, package);
        }
        show::add_fault(text, plugin);
    })
}
