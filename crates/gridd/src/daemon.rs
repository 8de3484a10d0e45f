//! The parts of a running daemon, and waiting on the store from async code.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use grid_agents::Launcher;
use grid_api::Home;
use grid_core::{Card, CardRef, Refusal, SessionId, Settings, Slug, State};
use grid_gates::Gates;
use grid_git::{Repositories, Visit};
use grid_store::{Store, Txn};
use grid_system::locked;
use tokio::sync::{Notify, oneshot, watch};

use crate::{
    browsers::Browsers, forecast::Forecasts, network::Network, runs::Runs, sessions::Sessions, tokens::Tokens,
};

pub struct Daemon {
    pub home: Home,
    pub store: Store,
    pub gates: Gates,
    pub launcher: Arc<Launcher>,
    pub repositories: Repositories,
    pub sessions: Sessions,
    pub runs: Runs,
    pub forecasts: Forecasts,
    pub port: u16,
    /// The turns that are running on a runner.
    pub visits: Mutex<HashMap<SessionId, Arc<Visit>>>,
    pub office_edits: tokio::sync::Mutex<()>,
    pub tokens: Tokens,
    pub browsers: Browsers,
    pub changes: Arc<Changes>,
    pub network: Arc<Network>,
    pub stopping: watch::Sender<bool>,
}

/// No lock here guards anything that a panic could leave half changed.
/// Wakes whoever waits on the board, or on one card, after a commit.
#[derive(Default)]
pub struct Changes {
    pub any: watch::Sender<()>,
    /// For what has no event: projects, settings, memory and browsers.
    pub workspace: watch::Sender<()>,
    /// A card has closed, or been removed.
    pub ended: Notify,
    cards: Mutex<HashMap<u32, watch::Sender<()>>>,
}

impl Changes {
    pub fn announce(&self, cards: &[Slug]) {
        self.any.send_replace(());
        let mut watched = locked(&self.cards);
        // Dropping a sender wakes its receivers, and keeps the map to the cards being waited on.
        cards.iter().for_each(|card| drop(watched.remove(&card.number)));
    }

    /// Resolves at the card's next change after this call.
    pub fn next(&self, card: &Slug) -> impl Future<Output = ()> + use<> {
        let mut watched = locked(&self.cards);
        // A card that never changes again would keep the entry of a wait that is over.
        watched.retain(|_, sender| !sender.is_closed());
        let mut receiver = watched.entry(card.number).or_default().subscribe();
        async move { drop(receiver.changed().await) }
    }
}

impl Daemon {
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Txn) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, receiver) = oneshot::channel();
        self.store.write(work, move |answer| drop(sender.send(answer)));
        receiver.await.unwrap_or_else(|_| Err(Store::closed()))
    }

    pub fn card(&self, wanted: impl Into<CardRef>) -> Result<Card, Refusal> {
        self.store.read(|reader| reader.card(&wanted.into()))
    }

    pub fn state(&self, card: &Slug) -> Result<State, Refusal> {
        self.store.read(|reader| reader.state(card, &self.store.projects))
    }

    pub fn settings(&self, card: &Slug) -> Settings {
        self.store.projects.settings(self.store.projects.get().project(&card.project).ok())
    }

    pub fn set_capacities(&self) {
        let settings = self.store.projects.settings(None);
        self.sessions.slots.set_capacity(settings.most_sessions.0 as usize);
        self.repositories.heavy_checks.set_capacity(settings.most_heavy_checks.0 as usize);
    }

    /// The card, as soon as `is_ready` holds of it.
    pub async fn card_when(&self, slug: &Slug, is_ready: impl Fn(&Card) -> bool) -> Result<Card, Refusal> {
        loop {
            let changed = self.changes.next(slug);
            let card = self.card(slug)?;
            if is_ready(&card) {
                return Ok(card);
            }
            changed.await;
        }
    }
}
