//! Requests about Deliver, Verify and apps.

use std::{env, fs, net::TcpListener, sync::Arc};

use grid_api::*;
use grid_core::{
    Actor, Card, Command, Refusal, autoconfigure, config,
    verification::{Row, RowKind, RowStatus},
};
use grid_git::receipts::{KEY_FILE, Verified, verify};

use super::Handle;
use crate::{daemon::Daemon, runs::WAIT_FOR_RUNS};

/// What Claude Code leaves, under the user's home, when it is paired with a browser.
const PAIRING_FILE: &str = "NativeMessagingHosts/com.anthropic.claude_code_browser_extension.json";
const BROWSER_FOLDERS: [&str; 5] = [
    ".config/google-chrome",
    ".config/chromium",
    ".config/microsoft-edge",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Microsoft Edge",
];

fn has_browser() -> bool {
    env::home_dir()
        .is_some_and(|home| BROWSER_FOLDERS.iter().any(|folder| home.join(folder).join(PAIRING_FILE).exists()))
}

impl Handle for ShowDelivery {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<DeliveryPage, Refusal> {
        let (card, mut branches) = (daemon.card(self.card)?, Vec::new());
        for checkout in &card.checkouts {
            let grid_git::Standing { ahead, behind, of_upstream, uncommitted } =
                daemon.repositories.standing(&card, checkout).await?;
            let (repo, branch, base, mode) =
                (checkout.repo.clone(), checkout.branch.clone(), checkout.base.clone(), checkout.mode);
            branches.push(BranchView { repo, branch, base, mode, ahead, behind, of_upstream, uncommitted });
        }
        let parts = card.delivery.iter().flat_map(|delivery| &delivery.parts);
        let logs = parts.flat_map(|part| &part.checked).flat_map(|checked| checked.runs.clone()).collect();
        Ok(DeliveryPage { logs, steps: card.steps(), branches, summary: daemon.board(|board| board.summary(card))? })
    }
}

impl Handle for ListReceipts {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<ReceiptList, Refusal> {
        let (keys, mut receipts) = (Vec::from_iter(fs::read_to_string(daemon.home.root.join(KEY_FILE))), Vec::new());
        for landed in daemon.card(self.card)?.landed {
            for Verified { statement, .. } in verify(&landed.repo, &landed.commit.0, &keys).await? {
                let fault = statement.as_ref().err().map(ToString::to_string);
                receipts.push(ReceiptView { landed: landed.clone(), statement: statement.ok(), fault });
            }
        }
        Ok(ReceiptList { receipts })
    }
}

impl Handle for ForecastConflicts {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<ConflictList, Refusal> {
        Ok(ConflictList { conflicts: daemon.forecast(None).await? })
    }
}

fn rows(card: Card) -> RowList {
    RowList { card: card.slug, rows: card.rows, has_browser: has_browser() }
}

impl Handle for ListRows {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<RowList, Refusal> {
        daemon.card(self.card).map(rows)
    }
}

impl Handle for ReportRow {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RowList, Refusal> {
        let known = daemon.card(self.card.clone())?.rows.iter().find(|row| row.id == self.id).map(|row| row.kind);
        let row = Row::new(&self.id, self.kind.or(known).unwrap_or(RowKind::ByHand), self.status, self.evidence);
        Ok(rows(daemon.command(self.card, actor, Command::ReportRow { row, has_browser: has_browser() }).await?.card))
    }
}

impl Handle for RunRow {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RowList, Refusal> {
        let (card, id) = (daemon.card(self.card.clone())?, self.id);
        let checks =
            card.places().first().map(|place| grid_git::config(&place.repo)).transpose()?.unwrap_or_default().checks;
        let check = checks.get(&id).cloned().ok_or_else(|| {
            Refusal::not_found(
                format!("the project has no check {id}"),
                format!("name one of [checks] in {}", config::FILE_NAME),
            )
        })?;
        daemon.command(self.card, actor, Command::RunRow { id: id.clone(), check }).await?;
        let has_ended = |card: &Card| card.rows.iter().all(|row| row.id != id || row.status != RowStatus::Running);
        let _ = tokio::time::timeout(WAIT_FOR_RUNS, daemon.card_when(&card.slug, has_ended)).await;
        daemon.card(&card.slug).map(rows)
    }
}

impl Daemon {
    /// With `name`, only that one. A Makefile is read only while the project has no `grid.toml`.
    fn apps(&self, card: &Card, name: Option<&str>) -> Result<AppList, Refusal> {
        let declared: Vec<_> = match card.places().first().map(|place| &place.repo) {
            Some(repo) if repo.join(config::FILE_NAME).exists() => {
                grid_git::config(repo)?.apps.into_iter().map(|(name, app)| (name, app.command)).collect()
            }
            Some(repo) => autoconfigure::make_apps(&grid_system::read_text(&repo.join("Makefile")).unwrap_or_default()),
            None => Vec::new(),
        };
        let view = |(name, command): (String, String)| {
            let started = card.apps.iter().find(|app| app.name == name).cloned();
            AppView { log: self.repositories.app_log(&card.slug, &name), started, name, command }
        };
        let apps: Vec<_> =
            declared.into_iter().filter(|(own, _)| name.is_none_or(|name| name == own)).map(view).collect();
        if let Some(name) = name.filter(|_| apps.is_empty()) {
            return Err(Refusal::not_found(
                format!("{} has no app {name}", card.slug),
                format!("grid app ls {}", card.slug),
            ));
        }
        Ok(AppList { card: card.slug.clone(), apps })
    }
}

impl Handle for ListApps {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<AppList, Refusal> {
        daemon.apps(&daemon.card(self.card)?, None)
    }
}

impl Handle for StartApps {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AppList, Refusal> {
        let mut card = daemon.card(self.card.clone())?;
        let apps = daemon.apps(&card, self.name.as_deref())?.apps;
        if apps.is_empty() {
            let fix = "start the card, and add [apps.web] with a command to grid.toml";
            return Err(Refusal::not_found(format!("{} has no app to start", card.slug), fix));
        }
        // All are held at once, so that no two apps are given the same port.
        let listeners: Result<Vec<_>, _> = apps.iter().map(|_| TcpListener::bind("127.0.0.1:0")).collect();
        let ports = listeners
            .and_then(|held| held.iter().map(|one| Ok(one.local_addr()?.port())).collect::<Result<Vec<_>, _>>());
        let ports = ports.map_err(|error| Refusal::failure(format!("no port is free: {error}"), "stop some apps"))?;
        for (AppView { name, command, .. }, port) in apps.into_iter().zip(ports) {
            card = daemon.command(self.card.clone(), actor, Command::StartApp { name, command, port }).await?.card;
        }
        daemon.apps(&card, self.name.as_deref())
    }
}

impl Handle for StopApps {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AppList, Refusal> {
        let card = daemon.command(self.card, actor, Command::StopApp { name: self.name.clone() }).await?.card;
        daemon.apps(&card, self.name.as_deref())
    }
}
