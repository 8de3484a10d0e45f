//! `grid agent run`

use std::{io::IsTerminal, path::PathBuf};

use grid_api::Invite;
use grid_core::{Refusal, text::cut};
use grid_standing::{Address, Agent, Note, Options};

use crate::{
    context::{Context, block_on, this_program},
    daemon::ensure_running,
    output::{BOLD, DIM, Done, PLAIN, Text, timestamp},
};

const SHOWN_BYTES: usize = 1200;

#[derive(clap::Args)]
pub struct Args {
    /// It has agent.yaml and prompt.md
    #[arg(value_name = "AGENT-DIR")]
    folder: PathBuf,
    /// Print one line for each event, and not what is said
    #[arg(long)]
    headless: bool,
    /// Register as autonomous, so that nobody has to claim it
    #[arg(long)]
    autonomous: bool,
    /// End a session after this long without a message [default: 300]
    #[arg(long, value_name = "SECONDS")]
    idle_timeout: Option<u32>,
    /// Log each tool call's ruling too
    #[arg(long)]
    debug: bool,
}

/// The agent with its daemon's address. Your own daemon is started if need be.
pub fn prepare(cx: &Context, folder: &std::path::Path) -> Result<(Agent, Address), Refusal> {
    let agent = Agent::load(folder, gridd::next_time)?;
    let address = Address::new(cx.places.home.clone(), agent.variable("GRID_URL"))?;
    if address.url.is_none() {
        ensure_running(cx)?;
    }
    Ok((agent, address))
}

pub fn run(cx: &Context, args: Args) -> Done {
    let (agent, address) = prepare(cx, &args.folder)?;
    let is_own_daemon = address.current().ok() == cx.places.home.daemon().map(|daemon| daemon.url);
    let invitation = if is_own_daemon { Some(cx.call(&Invite {})?.code) } else { agent.variable("GRID_INVITE") };
    let is_viewed = !args.headless && std::io::stdout().is_terminal();
    if is_viewed {
        let mut heading = Text::default();
        heading.add(BOLD, &agent.profile.name).line(format!("  {}", agent.profile.description));
        heading
            .add(DIM, &format!("grid agent send '{}' <text> gives it a task, and Ctrl-C stops it", agent.profile.name))
            .line("")
            .print();
    }
    let show = move |Note { line, detail }| {
        let mut text = Text::default();
        text.add(DIM, &timestamp(grid_system::now())).add(PLAIN, " ").line(line.replace('\n', "\n  "));
        cut(&detail, SHOWN_BYTES).lines().filter(|_| is_viewed).for_each(|line| _ = text.add(DIM, "  │ ").line(line));
        text.print();
    };
    let (is_autonomous, idle_seconds, is_debugging) = (args.autonomous, args.idle_timeout, args.debug);
    let is_confined =
        grid_agents::Sandbox::is_used(cx.projects()?.settings(None).sandbox, grid_agents::Sandbox::fault())?;
    let hidden = is_confined.then(|| cx.own_folders());
    let options =
        Options { hidden, address, invitation, is_autonomous, idle_seconds, is_debugging, grid: this_program()? };
    block_on(grid_standing::run(agent, options, show))?
}
