//! `grid app …`

use grid_api::{AppList, AppView, ListApps, StartApps, StopApps};
use grid_core::{CardRef, Refusal};

use crate::{
    context::Context,
    daemon,
    output::{BOLD, Done, PLAIN},
    which::Which,
};

#[derive(clap::Args)]
pub struct Apps {
    #[command(flatten)]
    which: Which,
    /// One of the project's apps [default: all of them]
    name: Option<String>,
}

impl Apps {
    /// Every ref has a card's number in it, so a lone word with no digit is an app.
    fn named(self, cx: &Context) -> Result<(CardRef, Option<String>), Refusal> {
        match (self.which.typed(), self.name) {
            (Some(CardRef(word)), None) if !word.contains(|c: char| c.is_ascii_digit()) => {
                Ok((cx.card(None)?, Some(word)))
            }
            (card, name) => Ok((cx.card(card)?, name)),
        }
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List the project's apps, and where a card's are running
    #[command(alias = "list")]
    Ls {
        #[command(flatten)]
        which: Which,
    },
    /// Start or restart a card's apps, each on a free port
    Start(Apps),
    /// Stop a card's apps
    Stop(Apps),
    /// Print the end of an app's output
    Logs {
        #[command(flatten)]
        apps: Apps,
        /// Keep printing
        #[arg(long, conflicts_with = "json")]
        follow: bool,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Ls { which } => answer(cx, &cx.call(&ListApps { card: cx.card(which.typed())? })?),
            Verb::Start(apps) => answer(cx, &cx.call(&apps.named(cx).map(|(card, name)| StartApps { card, name })?)?),
            Verb::Stop(apps) => answer(cx, &cx.call(&apps.named(cx).map(|(card, name)| StopApps { card, name })?)?),
            Verb::Logs { apps, follow } => {
                let (card, name) = apps.named(cx)?;
                let list = cx.call(&ListApps { card })?;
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
