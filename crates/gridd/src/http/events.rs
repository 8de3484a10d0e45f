//! The event stream. It reads from the database, so a slow or returning client misses nothing.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, Uri},
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::{StreamExt, stream};
use grid_api::FollowEvents;
use grid_core::Refusal;
use grid_store::Logged;

use super::{query, refused};
use crate::{daemon::Daemon, reads::history_entry};

const EVENTS_PER_READ: u32 = 256;

pub async fn follow(State(daemon): State<Arc<Daemon>>, uri: Uri, headers: HeaderMap) -> Response {
    let since = match start(&daemon, &uri, &headers) {
        Ok(since) => since,
        Err(refusal) => return refused(refusal),
    };
    let batches = stream::unfold((daemon, since), |(daemon, since)| async move {
        let batch = next_batch(&daemon, since).await?;
        let last = batch.last()?.seq;
        Some((stream::iter(batch), (daemon, last)))
    });
    let event = |logged: Logged| Event::default().id(logged.seq.to_string()).json_data(history_entry(logged));
    Sse::new(batches.flatten().map(event)).keep_alive(KeepAlive::default()).into_response()
}

fn start(daemon: &Daemon, uri: &Uri, headers: &HeaderMap) -> Result<i64, Refusal> {
    let resumed = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    resumed.or(query::<FollowEvents>(uri)?.since).map_or_else(|| daemon.store.read(|reader| reader.last_seq()), Ok)
}

async fn next_batch(daemon: &Daemon, since: i64) -> Option<Vec<Logged>> {
    let (mut changes, mut stopping) = (daemon.changes.any.subscribe(), daemon.stopping.subscribe());
    loop {
        let batch = daemon.store.read(|reader| reader.events_after(since, EVENTS_PER_READ)).ok()?;
        if !batch.is_empty() {
            return Some(batch);
        }
        tokio::select! {
            changed = changes.changed() => changed.ok()?,
            _ = stopping.wait_for(|stopping| *stopping) => return None,
        }
    }
}
