//! `grid hooks …`

use std::{env, io::Read};

use grid_agents::hooks::{ToolUse, hook_decision, unreachable};
use grid_api::{CallRuling, Failure, InstallHooks, PassHook, REQUEST_CAP_BYTES, RuleOnCall};
use grid_core::{Refusal, permission::Ruling};
use serde::de::DeserializeOwned;

use crate::{
    context::{Context, current_folder},
    git_hooks,
    output::{Done, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Register Grid's Claude Code hook in the workspace and every project
    Install {
        /// Add Grid to this repository's git hooks instead, beside your own
        #[arg(long)]
        git: bool,
    },
    /// Say whether this repository's git hooks call Grid
    Status,
    /// What those hooks run
    #[command(hide = true)]
    Git { hook: git_hooks::Hook },
    /// What the hook runs
    #[command(hide = true)]
    Run,
    /// What the hooks of an agent that Grid started run
    #[command(hide = true)]
    Turn,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Install { git: false } => install(cx),
            Verb::Install { git: true } => git_hooks::install(cx),
            Verb::Status => git_hooks::status(cx),
            Verb::Git { hook } => hook.run(cx),
            Verb::Run => rule(cx),
            Verb::Turn => pass_on(cx),
        }
    }
}

fn install(cx: &Context) -> Done {
    let installed = cx.call(&InstallHooks {})?;
    cx.answer(&installed, |text| {
        for file in &installed.files {
            match &file.problem {
                None => text.line(file.path.to_string_lossy()),
                Some(problem) => text.labelled("skipped", format!("{}: {problem}", file.path.display())),
            };
        }
        text.labelled("runs", &installed.command);
    })
}

fn rule(cx: &Context) -> Done {
    if env::var_os("GRID_CARD_PATH").is_none() {
        return Ok(());
    }
    let tool: ToolUse = input()?;
    let ruling = match cx.call(&RuleOnCall { call: tool.call(&current_folder().unwrap_or_default()) })? {
        CallRuling::Allow => Ruling::Allow,
        CallRuling::Deny { reason } => Ruling::Deny(reason),
        CallRuling::Defer => Ruling::Defer,
    };
    Text::from(hook_decision(&ruling).to_string()).print();
    Ok(())
}

fn input<T: DeserializeOwned>() -> Result<T, Refusal> {
    let unread = |error| Refusal::usage(format!("the hook's input is not a tool call: {error}"), "grid hooks install");
    let mut input = std::io::stdin().lock().take(REQUEST_CAP_BYTES as u64);
    serde_json::from_reader(&mut input)
        .map_err(|error| if input.limit() == 0 { Failure::too_large() } else { unread(error) })
}

fn pass_on(cx: &Context) -> Done {
    let request = PassHook { input: input()? };
    let answer = cx.call(&request);
    // With no event it is the status line, which is shown as it is.
    let output = match (request.input["hook_event_name"].is_null(), answer) {
        (true, Ok(_)) => format!("Grid · {}", env::var("GRID_ROLE").unwrap_or_default()),
        (true, Err(refusal)) => format!("Grid · {}", refusal.message),
        (false, Ok(answer)) => answer.output.to_string(),
        (false, Err(refusal)) => unreachable(&request.input, &refusal.message).to_string(),
    };
    // Escaping it for a terminal would break its JSON.
    println!("{output}");
    Ok(())
}
