//! `grid app …`

use grid_api::{AppList, AppView, ListApps, StartApps, StopApps};
use grid_core::{CardRef, Refusal};

use crate::{
    context::Context,
    daemon,
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Args)]
pub struct Which {
    /// The card, if this is not its session or worktree
    #[arg(value_name = "REF")]
    card: Option<CardRef>,
    /// One of the project's apps [default: all of them]
    name: Option<String>,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List the project's apps, and where a card's are running
    Ls {
        #[arg(value_name = "REF")]
        card: Option<CardRef>,
    },
    /// Start or restart a card's apps, each on a free port
    Start(Which),
    /// Stop a card's apps
    Stop(Which),
    /// Print the end of an app's output
    Logs {
        #[command(flatten)]
        which: Which,
        /// Keep printing
        #[arg(long, conflicts_with = "json")]
        follow: bool,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Ls { card } => answer(cx, &cx.call(&ListApps { card: cx.card(card)? })?),
            Verb::Start(Which { card, name }) => answer(cx, &cx.call(&StartApps { card: cx.card(card)?, name })?),
            Verb::Stop(Which { card, name }) => answer(cx, &cx.call(&StopApps { card: cx.card(card)?, name })?),
            Verb::Logs { which: Which { card, name }, follow } => {
                let list = cx.call(&ListApps { card: cx.card(card)? })?;
                let app = list
                    .apps
                    .iter()
                    .find(|app| app.started.is_some() && name.as_ref().is_none_or(|name| *name == app.name));
                let app = app.ok_or_else(|| {
                    Refusal::not_found("no such app has been started", format!("grid app start {}", list.card))
                })?;
                let tail = grid_agents::tail(&app.log, 40);
                if follow {
                    daemon::follow(&app.log)
                } else {
                    cx.answer(&serde_json::json!({ "app": app, "tail": tail }), |text| _ = text.line(&tail))
                }
            }
        }
    }
}

fn answer(cx: &Context, list: &AppList) -> Done {
    let row = |app: &AppView| {
        let state = app
            .started
            .as_ref()
            .map_or("not started".into(), |run| run.ended.clone().unwrap_or(format!("http://127.0.0.1:{}", run.port)));
        [(BOLD, app.name.clone()), (PLAIN, state), (PLAIN, app.command.clone())]
    };
    cx.answer(list, |text| {
        text.table(&list.apps.iter().map(row).collect::<Vec<_>>());
        if list.apps.is_empty() {
            text.line(format!("{} has no apps; declare them under [apps] in grid.toml", list.card));
        }
    })
}
