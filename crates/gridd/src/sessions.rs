//! Which sessions have a turn, and the line that they wait in for one.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use grid_agents::{Slot, Slots};
use grid_core::{Card, Effect, Millis, Outcome, Refusal, Runtime, Session, SessionId, SessionStatus, Slug, TurnEnd};
use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
};

use crate::daemon::{Daemon, locked};

/// A timer does not run while a laptop sleeps, so a long wait looks at the clock this often.
const LOOK_AT_CLOCK: Duration = Duration::from_secs(30);

pub struct Sessions {
    pub slots: Slots,
    turns: Mutex<HashMap<SessionId, Running>>,
    copies: Mutex<HashMap<SessionId, Arc<tokio::sync::Mutex<()>>>>,
    /// When each runtime's usage limit resets. No turn starts on it before then.
    limits: watch::Sender<HashMap<Runtime, Millis>>,
}

struct Running {
    /// Tells the turn to look for new mail. Dropping it stops the turn.
    wake: mpsc::UnboundedSender<()>,
    task: JoinHandle<()>,
    last_request: Option<Instant>,
}

impl Sessions {
    pub fn new() -> Self {
        Self { slots: Slots::new(0), turns: Mutex::default(), copies: Mutex::default(), limits: Default::default() }
    }

    /// Returns once the session has no process.
    pub async fn stop(&self, id: &SessionId) {
        let running = locked(&self.turns).remove(id);
        if let Some(Running { wake, task, .. }) = running {
            drop(wake);
            let _ = task.await;
        }
        locked(&self.copies).remove(id);
    }

    pub async fn copy_turn(&self, id: &SessionId) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = locked(&self.copies).entry(id.clone()).or_default().clone();
        turn.lock_owned().await
    }

    /// A request from a session is a sign of life.
    pub fn heard_from(&self, id: &SessionId) {
        locked(&self.turns).get_mut(id).into_iter().for_each(|running| running.last_request = Some(Instant::now()));
    }

    pub fn last_request(&self, id: &SessionId) -> Option<Instant> {
        locked(&self.turns).get(id)?.last_request
    }

    pub fn limit(&self, runtime: Runtime, until: Millis) {
        self.limits.send_modify(|limits| _ = limits.insert(runtime, until));
    }

    /// A session that may start now takes its place in the line before this returns.
    fn wait_in_line(&self, session: &Session) -> impl Future<Output = Slot> + use<> {
        let (slots, limits, mut changes) = (self.slots.clone(), self.limits.subscribe(), self.limits.subscribe());
        let Session { runtime, not_before, queued_at, .. } = *session;
        let time_left = move || {
            let opens = limits.borrow().get(&runtime).copied().max(not_before)?;
            u64::try_from(opens - grid_store::now()).ok().filter(|left| *left > 0).map(Duration::from_millis)
        };
        let mut place = time_left().is_none().then(|| slots.take(queued_at));
        async move {
            loop {
                while let Some(left) = time_left() {
                    place = None;
                    let _ = tokio::time::timeout(left.min(LOOK_AT_CLOCK), changes.changed()).await;
                }
                let slot = place.take().unwrap_or_else(|| slots.take(queued_at)).await;
                // The turn that gave up this slot may have met a limit.
                if time_left().is_none() {
                    return slot;
                }
            }
        }
    }
}

impl Daemon {
    pub async fn wake_agent(self: &Arc<Self>, card: &Slug, id: &SessionId) {
        if locked(&self.sessions.turns).get(id).is_some_and(|running| running.wake.send(()).is_ok()) {
            return;
        }
        self.sessions.stop(id).await;
        let Ok(Some((session, _))) = self.session(card, id) else { return };
        if !matches!(session.status, SessionStatus::Queued | SessionStatus::Paused) {
            return;
        }
        let ((wake, woken), daemon, card) = (mpsc::unbounded_channel(), self.clone(), card.clone());
        let slot = self.sessions.wait_in_line(&session);
        let task = tokio::spawn(async move {
            let ran = daemon.run_in_turn(&card, session, slot, woken).await;
            let _ = ran.inspect_err(|refusal| tracing::error!("{card}: {refusal}"));
        });
        locked(&self.sessions.turns).insert(id.clone(), Running { wake, task, last_request: None });
    }

    async fn run_in_turn(
        &self,
        card: &Slug,
        session: Session,
        slot: impl Future<Output = Slot>,
        mut woken: mpsc::UnboundedReceiver<()>,
    ) -> Result<(), Refusal> {
        // Held until the end is stored, so that the board never shows more running than the cap.
        let _slot = tokio::select! {
            slot = slot => slot,
            () = async { while woken.recv().await.is_some() {} } => return Ok(()),
        };
        let end = self.take_turn(card, &session.id, woken).await;
        let Some(end) = end.unwrap_or_else(|refusal| Some(TurnEnd::Failed { cause: refusal.to_string() })) else {
            return Ok(());
        };
        tracing::info!("{} {end}", session.id);
        if let TurnEnd::Limited { until } = end {
            self.sessions.limit(session.runtime, until);
        }
        self.report(card, Outcome::TurnEnded { session: session.id, end }).await.map(drop)
    }

    pub fn session(&self, card: &Slug, id: &SessionId) -> Result<Option<(Session, Card)>, Refusal> {
        let card = self.card(card)?;
        Ok(card.session.clone().filter(|session| session.id == *id).map(|session| (session, card)))
    }

    /// Takes up the turns and checks that the last daemon left. All are in line before any starts, to keep their order.
    pub async fn resume(self: &Arc<Self>) -> Result<(), Refusal> {
        let (busy, pending) = self.store.read(|reader| Ok((reader.busy()?, reader.pending_effects()?)))?;
        for card in busy {
            self.match_checks(&card).await?;
            let Some(Session { id, status, runtime, not_before, .. }) = card.session else { continue };
            if let (SessionStatus::Paused, Some(until)) = (status, not_before) {
                self.sessions.limit(runtime, until);
            }
            self.report(&card.slug, Outcome::TurnEnded { session: id.clone(), end: TurnEnd::DaemonStopped }).await?;
            if !pending.iter().any(|queued| queued.card == card.slug && queued.effect == Effect::MakeWorktrees) {
                self.wake_agent(&card.slug, &id).await;
            }
        }
        Ok(())
    }
}
