//! Tells an open board what to draw again. A burst of writes becomes one line of JSON.

use std::{collections::HashMap, convert::Infallible, sync::Arc, time::Duration};

use axum::{body::Body, extract::State, http::HeaderMap};
use futures_util::stream;
use grid_core::{Refusal, Slug, question::Item};
use grid_store::{Filter, Problem};
use serde::Serialize;
use tokio::sync::watch;

use super::guard;
use crate::daemon::Daemon;

const GAP: Duration = Duration::from_millis(100);

#[derive(Serialize)]
struct Pulse {
    /// Whether something other than `cards` may have changed.
    everything: bool,
    cards: Vec<Slug>,
    /// The Queue's size.
    waiting: u32,
    /// What has joined the Queue.
    arrived: Vec<Item>,
}

struct Follower {
    daemon: Arc<Daemon>,
    headers: HeaderMap,
    commits: watch::Receiver<()>,
    workspace: watch::Receiver<()>,
    /// None before the first pulse.
    seq: Option<i64>,
    problems: Vec<Problem>,
    queued: HashMap<Slug, Vec<String>>,
}

pub async fn follow(State(daemon): State<Arc<Daemon>>, headers: HeaderMap) -> Body {
    let (commits, workspace) = (daemon.changes.any.subscribe(), daemon.changes.workspace.subscribe());
    let follower =
        Follower { daemon, headers, commits, workspace, seq: None, problems: Vec::new(), queued: HashMap::new() };
    Body::from_stream(stream::unfold(follower, |mut follower| async move {
        let line = serde_json::to_string(&follower.next().await?).ok()? + "\n";
        Some((Ok::<_, Infallible>(line), follower))
    }))
}

impl Follower {
    async fn next(&mut self) -> Option<Pulse> {
        let mut stopping = self.daemon.stopping.subscribe();
        if self.seq.is_none() {
            return self.look(true).ok();
        }
        tokio::time::sleep(GAP).await;
        loop {
            let everything = tokio::select! {
                _ = self.commits.changed() => false,
                _ = self.workspace.changed() => true,
                _ = stopping.wait_for(|stopping| *stopping) => return None,
            };
            guard::actor(&self.daemon, &self.headers)?;
            let pulse = self.look(everything).ok()?;
            if pulse.everything || !pulse.cards.is_empty() {
                return Some(pulse);
            }
        }
    }

    fn look(&mut self, everything: bool) -> Result<Pulse, Refusal> {
        let Self { daemon, seq, problems, queued, .. } = self;
        let ids = |items: &[Item]| Vec::from_iter(items.iter().map(|item| item.id.clone()));
        let look = |reader: &grid_store::Reader| {
            let last = reader.last_seq()?;
            let (cards, mut arrived) = (reader.changed_between(seq.unwrap_or(last), last)?, Vec::new());
            if seq.replace(last).is_none() {
                let waiting = reader.cards(&Filter { needs_owner: true, ..Filter::default() })?;
                queued.extend(waiting.iter().map(|card| (card.slug.clone(), ids(&card.items()))));
            }
            for slug in &cards {
                let items = reader.card(&slug.into()).map(|card| card.items()).unwrap_or_default();
                let known = queued.remove(slug).unwrap_or_default();
                queued.extend((!items.is_empty()).then(|| (slug.clone(), ids(&items))));
                arrived.extend(items.into_iter().filter(|item| !known.contains(&item.id)));
            }
            let before = std::mem::replace(problems, reader.problems()?);
            Ok(Pulse { everything: everything || before != *problems, cards, waiting: reader.waiting()?, arrived })
        };
        tokio::task::block_in_place(|| daemon.store.read(look))
    }
}
