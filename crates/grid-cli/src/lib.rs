//! Grid's command line. Each verb makes one request and words its answer.

mod agent;
mod app;
mod backup;
mod card;
mod context;
mod daemon;
mod demo;
mod execution;
mod git_hooks;
mod guided;
mod help;
mod hooks;
mod import;
mod knowledge;
mod manuals;
mod mcp;
mod memory;
mod office;
mod output;
mod overview;
mod parse;
mod plan;
mod plugin;
mod project;
mod queue;
mod receipt;
mod recipe;
mod review;
mod runner;
mod settings;
mod tour;
mod tui;
mod update;
mod usage;
mod verbs;
mod verify;
mod wait;
mod which;
mod worktree;

use std::{ffi::OsString, path::Path, process::ExitCode};

use grid_agents::supervisor;
pub use overview::GROUPS;
pub use verbs::Cli;

/// One file is a whole install: the name it is started under makes it the CLI, the daemon or a supervisor.
pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    match args.first().and_then(|program| Path::new(program).file_name()?.to_str()) {
        _ if args.get(1).is_some_and(|first| first == supervisor::IN_TERMINAL || first == supervisor::ON_RUNNER) => {
            supervisor::main(&args[1..])
        }
        Some(gridd::NAME) => gridd::main(&args[1..]),
        Some(supervisor::NAME) => supervisor::main(&args[1..]),
        _ => parse::run(&args),
    }
}
