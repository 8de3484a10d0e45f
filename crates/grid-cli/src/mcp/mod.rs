//! `grid mcp …`

mod programs;
mod server;
mod tools;

use std::process::{Command, Stdio};

use grid_core::Refusal;
use serde::Serialize;

use crate::{
    context::{Context, this_program},
    output::{BOLD, Done, PLAIN},
};

const NAME: &str = "grid";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Serve the tools on standard input and output
    Serve,
    /// List the tools; with --json, their schemas too
    Manifest,
    /// Register the server with an agent, for all your projects
    Install {
        /// The agent to register with
        client: Client,
    },
    /// Serve a standing agent's executables as tools
    #[command(hide = true)]
    Programs { paths: Vec<std::path::PathBuf> },
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Client {
    Claude,
    Codex,
}

#[derive(Serialize)]
struct Manifest {
    name: &'static str,
    version: &'static str,
    instructions: &'static str,
    tools: Vec<rmcp::model::Tool>,
}

#[derive(Serialize)]
struct Installed {
    client: Client,
    name: &'static str,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Serve => {
                tools::offered(&cx.places).and_then(|(instructions, tools)| server::serve(instructions, tools))
            }
            Verb::Programs { paths } => server::serve("", programs::tools(&paths)?),
            Verb::Manifest => manifest(cx),
            Verb::Install { client } => install(cx, client),
        }
    }
}

fn manifest(cx: &Context) -> Done {
    let (instructions, tools) = tools::offered(&cx.places)?;
    let tools = tools.into_iter().map(|tool| tool.about).collect();
    let manifest = Manifest { name: NAME, version: gridd::VERSION, instructions, tools };
    cx.answer(&manifest, |text| {
        let rows = manifest
            .tools
            .iter()
            .map(|tool| [(BOLD, &*tool.name), (PLAIN, tool.description.as_deref().unwrap_or_default())]);
        text.table(&Vec::from_iter(rows));
    })
}

/// Through the client's own command, which knows where its settings are.
fn install(cx: &Context, client: Client) -> Done {
    let grid = this_program()?;
    let (program, scope): (_, &[_]) = match client {
        Client::Claude => ("claude", &["--scope", "user"]),
        Client::Codex => ("codex", &[]),
    };
    let run = |verb: &str, rest: &[&std::ffi::OsStr]| {
        let output =
            Command::new(program).args(["mcp", verb, NAME]).args(scope).args(rest).stdin(Stdio::null()).output();
        output.map_err(|error| Refusal::failure(format!("{program} could not start: {error}"), "grid doctor"))
    };
    // Claude Code will not replace an entry.
    run("remove", &[])?;
    // Codex passes a server almost none of its own environment.
    let home = format!("GRID_HOME={}", cx.places.home.root.display());
    let added =
        run("add", &["--env".as_ref(), home.as_ref(), "--".as_ref(), grid.as_ref(), "mcp".as_ref(), "serve".as_ref()])?;
    if !added.status.success() {
        let message = format!("{program} mcp add failed: {}", String::from_utf8_lossy(&added.stderr).trim());
        return Err(Refusal::failure(message, "mend that, or add `grid mcp serve` to its settings by hand"));
    }
    cx.answer(&Installed { client, name: NAME }, |text| {
        text.line(format!("registered with {program} as {NAME} · its next session has the tools"));
    })
}
