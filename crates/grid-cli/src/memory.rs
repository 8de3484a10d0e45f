//! `grid memory …`

use grid_api::{ListMemory, Remember};
use grid_core::memory::Tab;

use crate::{
    context::Context,
    output::{BOLD, Done},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Add a line that later agents are given
    Write {
        /// facts, decisions, runbook or environment
        tab: Tab,
        /// The line itself
        heading: String,
        /// The detail
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        body: Option<String>,
        /// [default: shared, which every project is given]
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// List what a project remembers
    #[command(alias = "list")]
    Ls {
        /// Only this tab
        #[arg(long)]
        tab: Option<Tab>,
        /// [default: shared]
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Write { tab, heading, body, project } => {
                let written = cx.call(&Remember { project, tab, heading, body: body.unwrap_or_default() })?;
                let number = written.entries.first().map_or(0, |entry| entry.number);
                cx.answer(&written, |text| _ = text.line(format!("remembered · {} · {tab} {number}", written.project)))
            }
            Verb::Ls { tab, project } => {
                let list = cx.read(&ListMemory { project, tab })?;
                cx.answer(&list, |text| {
                    for entry in &list.reply.entries {
                        if entry.number == 1 {
                            text.add(BOLD, entry.tab.as_str()).line("");
                        }
                        text.line(format!("  {}. {}", entry.number, entry.text()));
                    }
                    if list.reply.entries.is_empty() {
                        text.line(format!("nothing is remembered for {}", list.reply.project));
                    }
                })
            }
        }
    }
}
