//! `grid demo`

use std::path::PathBuf;

use grid_api::{DemoWritten, WriteDemo};
use grid_core::{Refusal, Settings};
use grid_store::{DEMO_PROJECT, Layout, Store};
use gridd::Places;

use crate::{context::Context, output::Done};

#[derive(clap::Args)]
pub struct Args {
    /// Replace the cards of an earlier demo
    #[arg(long)]
    force: bool,
    /// Write into this workspace
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

pub fn run(cx: &Context, Args { force, workspace }: Args) -> Done {
    let named = workspace.as_deref().map(Places::real).transpose()?;
    let written = match cx.daemon()? {
        Some(daemon) if named.as_ref().is_none_or(|named| *named == daemon.workspace) => {
            cx.call(&WriteDemo { force })?
        }
        _ => write_to_disk(named.unwrap_or_else(|| cx.places.workspace.root.clone()), force)?,
    };
    cx.answer(&written, |text| {
        text.line(format!("demo written · {} cards · {}", written.cards, written.workspace.display()));
        text.labelled("next", "grid open, or grid card ls --project demo");
    })
}

fn write_to_disk(workspace: PathBuf, force: bool) -> Result<DemoWritten, Refusal> {
    let store = Store::open(Layout { root: workspace.clone() }, Settings::default(), drop)?;
    let cards = store.write_blocking(move |txn| {
        // Reading cards back in needs git, and the demo must not take their numbers before that.
        if !txn.scan()?.is_empty() {
            return Err(Refusal::failure("the workspace's database must be rebuilt first", "grid start"));
        }
        txn.finish_rebuild()?;
        txn.write_demo(force)
    })?;
    Ok(DemoWritten { project: DEMO_PROJECT.into(), cards, workspace })
}
