//! A standing agent's stream of deliveries. It reads from the database, so one that returns misses nothing.

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    http::Uri,
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::{StreamExt, stream};
use grid_api::ReadInbox;
use grid_core::{Actor, network::Delivery};
use tokio::sync::watch;

use super::{query, refused};
use crate::daemon::Daemon;

struct Listener {
    daemon: Arc<Daemon>,
    actor: Actor,
    woken: watch::Receiver<()>,
    after: i64,
}

pub async fn follow(State(daemon): State<Arc<Daemon>>, Extension(actor): Extension<Actor>, uri: Uri) -> Response {
    let listener = match daemon.member(&actor).and_then(|member| Ok((member.id, query::<ReadInbox>(&uri)?.after))) {
        Ok((agent, after)) => Listener { woken: daemon.network.listen(agent), daemon, actor, after },
        Err(refusal) => return refused(refusal),
    };
    let batches =
        stream::unfold(listener, |mut listener| async move { Some((stream::iter(listener.next().await?), listener)) });
    let events = batches.flatten().map(|delivery| Event::default().id(delivery.id.to_string()).json_data(delivery));
    // The first line shows the agent that nothing between them holds the stream back.
    Sse::new(stream::iter([Ok(Event::default().comment("ready"))]).chain(events))
        .keep_alive(KeepAlive::default())
        .into_response()
}

impl Listener {
    async fn next(&mut self) -> Option<Vec<Delivery>> {
        let mut stopping = self.daemon.stopping.subscribe();
        loop {
            let agent = self.daemon.member(&self.actor).ok()?.id;
            let batch = self.daemon.store.read(|reader| reader.deliveries(agent, self.after)).ok()?;
            if let Some(last) = batch.last() {
                self.after = last.id;
                return Some(batch);
            }
            tokio::select! {
                woken = self.woken.changed() => woken.ok()?,
                _ = stopping.wait_for(|stopping| *stopping) => return None,
            }
        }
    }
}
