//! `grid hooks …`

use std::{env, io::Read};

use grid_agents::hooks::{ToolUse, hook_decision};
use grid_api::{CallRuling, Failure, InstallHooks, REQUEST_CAP_BYTES, RuleOnCall};
use grid_core::{Refusal, permission::Ruling};

use crate::{
    context::{Context, current_folder},
    output::{Done, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Register Grid's Claude Code hook in the workspace and every project
    Install,
    /// What the hook runs
    #[command(hide = true)]
    Run,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Install => install(cx),
            Verb::Run => rule(cx),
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
    let unread = |error| Refusal::usage(format!("the hook's input is not a tool call: {error}"), "grid hooks install");
    let mut input = std::io::stdin().lock().take(REQUEST_CAP_BYTES as u64);
    let tool: ToolUse = serde_json::from_reader(&mut input)
        .map_err(|error| if input.limit() == 0 { Failure::too_large() } else { unread(error) })?;
    let ruling = match cx.call(&RuleOnCall { call: tool.call(&current_folder().unwrap_or_default()) })? {
        CallRuling::Allow => Ruling::Allow,
        CallRuling::Deny { reason } => Ruling::Deny(reason),
        CallRuling::Defer => Ruling::Defer,
    };
    Text::from(hook_decision(&ruling).to_string()).print();
    Ok(())
}
