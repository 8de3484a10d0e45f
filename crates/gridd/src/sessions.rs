//! Which sessions have a turn, and the line that they wait in for one.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use grid_agents::{HookCall, Slot, Slots};
use grid_core::{
    Card, Effect, Millis, Outcome, Refusal, Runtime, Session, SessionId, SessionStatus, Slug, TurnEnd, permission::Call,
};
use grid_system::locked;
use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
};

use crate::daemon::Daemon;

/// A timer does not run while a laptop sleeps, so a long wait looks at the clock this often.
pub const LOOK_AT_CLOCK: Duration = Duration::from_secs(30);

pub struct Sessions {
    pub slots: Slots,
    turns: Mutex<HashMap<SessionId, Running>>,
    copies: Mutex<HashMap<SessionId, Arc<tokio::sync::Mutex<()>>>>,
    hooks: Mutex<HashMap<SessionId, Hooks>>,
    /// When each runtime's usage limit resets. No turn starts on it before then.
    limits: watch::Sender<HashMap<Runtime, Millis>>,
}

/// Carries the calls of a session's hooks. A turn holds the receiver for as long as it runs.
#[derive(Clone)]
pub struct Hooks {
    pub sender: mpsc::UnboundedSender<HookCall>,
    pub receiver: Arc<tokio::sync::Mutex<mpsc::UnboundedReceiver<HookCall>>>,
}

struct Running {
    /// Tells the turn to look for new mail. Dropping it stops the turn.
    wake: mpsc::UnboundedSender<()>,
    task: JoinHandle<()>,
    last_request: Option<Instant>,
    /// The calls that a trigger has stopped once.
    stopped: Vec<Call>,
}

impl Sessions {
    pub fn new() -> Self {
        Self {
            slots: Slots::new(0),
            turns: Mutex::default(),
            copies: Mutex::default(),
            hooks: Mutex::default(),
            limits: Default::default(),
        }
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

    pub fn hooks(&self, id: &SessionId) -> Hooks {
        let new = || {
            let (sender, receiver) = mpsc::unbounded_channel();
            Hooks { sender, receiver: Arc::new(receiver.into()) }
        };
        locked(&self.hooks).entry(id.clone()).or_insert_with(new).clone()
    }

    pub fn forget_hooks(&self, id: &SessionId) {
        locked(&self.hooks).remove(id);
    }

    pub async fn copy_turn(&self, id: &SessionId) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = locked(&self.copies).entry(id.clone()).or_default().clone();
        turn.lock_owned().await
    }

    /// A request from a session is a sign of life.
    pub fn heard_from(&self, id: &SessionId) {
        locked(&self.turns).get_mut(id).into_iter().for_each(|running| running.last_request = Some(Instant::now()));
    }

    /// Whether the turn makes this call for the first time.
    pub fn is_first_try(&self, id: &SessionId, call: &Call) -> bool {
        let mut turns = locked(&self.turns);
        turns
            .get_mut(id)
            .filter(|running| !running.stopped.contains(call))
            .map(|running| running.stopped.push(call.clone()))
            .is_some()
    }

    pub fn last_request(&self, id: &SessionId) -> Option<Instant> {
        locked(&self.turns).get(id)?.last_request
    }

    pub fn limit(&self, runtime: Runtime, until: Millis) {
        self.limits.send_modify(|limits| _ = limits.insert(runtime.account(), until));
    }

    fn heed_limit(&self, session: &Session) {
        if let (SessionStatus::Paused, Some(until)) = (session.status, session.not_before) {
            self.limit(session.runtime, until);
        }
    }

    fn limited_until(&self, runtime: Runtime) -> Option<Millis> {
        self.limits.borrow().get(&runtime.account()).copied().filter(|until| *until > grid_system::now())
    }
}

impl Daemon {
    /// A session that may start now takes its place in the line before this returns.
    fn wait_in_line(self: Arc<Self>, card: Slug, session: Session) -> impl Future<Output = Slot> + use<> {
        let Session { id, runtime, not_before, queued_at, status, .. } = session;
        // A pause is the runtime's, so that lifting it frees every session at once.
        let retry_at = not_before.filter(|_| status != SessionStatus::Paused);
        let opens = move |sessions: &Sessions| {
            sessions.limited_until(runtime).max(retry_at).filter(|at| *at > grid_system::now())
        };
        let (mut changes, mut place) = (
            self.sessions.limits.subscribe(),
            opens(&self.sessions).is_none().then(|| self.sessions.slots.take(queued_at)),
        );
        async move {
            loop {
                while let Some(at) = opens(&self.sessions) {
                    place = None;
                    if let Some(until) = self.sessions.limited_until(runtime) {
                        self.report_surely(&card, Outcome::Paused { session: id.clone(), until }).await;
                    }
                    let left = Duration::from_millis((at - grid_system::now()).max(0).unsigned_abs());
                    let _ = tokio::time::timeout(left.min(LOOK_AT_CLOCK), changes.changed()).await;
                }
                let slot = place.take().unwrap_or_else(|| self.sessions.slots.take(queued_at)).await;
                // The turn that gave up this slot may have met a limit.
                if opens(&self.sessions).is_none() {
                    return slot;
                }
            }
        }
    }

    pub async fn wake_agent(self: &Arc<Self>, card: &Slug, id: &SessionId) {
        if locked(&self.sessions.turns).get(id).is_some_and(|running| running.wake.send(()).is_ok()) {
            return;
        }
        self.sessions.stop(id).await;
        let Ok(Some((session, _))) = self.session(card, id) else { return };
        if session.status == SessionStatus::Running {
            // Its turn was stopped by an effect left over from before a restart.
            return self
                .report_surely(card, Outcome::TurnEnded { session: session.id, end: TurnEnd::DaemonStopped })
                .await;
        }
        if !matches!(session.status, SessionStatus::Queued | SessionStatus::Paused) {
            return;
        }
        let ((wake, woken), daemon, card) = (mpsc::unbounded_channel(), self.clone(), card.clone());
        let slot = self.clone().wait_in_line(card.clone(), session.clone());
        let task = tokio::spawn(async move { daemon.run_in_turn(&card, session, slot, woken).await });
        locked(&self.sessions.turns)
            .insert(id.clone(), Running { wake, task, last_request: None, stopped: Vec::new() });
    }

    async fn run_in_turn(
        &self,
        card: &Slug,
        session: Session,
        slot: impl Future<Output = Slot>,
        mut woken: mpsc::UnboundedReceiver<()>,
    ) {
        // Held until the end is stored, so that the board never shows more running than the cap.
        let _slot = tokio::select! {
            slot = slot => slot,
            () = async { while woken.recv().await.is_some() {} } => return,
        };
        let end = self.take_turn(card, &session.id, woken).await;
        let Some(end) = end.unwrap_or_else(|refusal| Some(TurnEnd::Failed { cause: refusal.to_string() })) else {
            return;
        };
        tracing::info!("{} {end}", session.id);
        if let TurnEnd::Limited { until } = end.clone().if_likely(grid_system::now()) {
            self.sessions.limit(session.runtime, until);
        }
        self.report_surely(card, Outcome::TurnEnded { session: session.id.clone(), end }).await;
    }

    pub fn session(&self, card: &Slug, id: &SessionId) -> Result<Option<(Session, Card)>, Refusal> {
        let card = self.card(card)?;
        Ok(card.session.clone().filter(|session| session.id == *id).map(|session| (session, card)))
    }

    /// Takes up the turns and checks that the last daemon left. All are in line before any starts, to keep their order.
    pub async fn resume(self: &Arc<Self>) -> Result<(), Refusal> {
        let (busy, pending) = self.store.read(|reader| Ok((reader.busy()?, reader.pending_effects()?)))?;
        busy.iter().flat_map(|card| &card.session).for_each(|session| self.sessions.heed_limit(session));
        for card in busy {
            self.match_runs(&card).await?;
            let Some(Session { id, .. }) = card.session else { continue };
            self.report(&card.slug, Outcome::TurnEnded { session: id.clone(), end: TurnEnd::DaemonStopped }).await?;
            if !pending
                .iter()
                .any(|queued| queued.card == card.slug && !matches!(queued.effect, Effect::WakeAgent { .. }))
            {
                self.wake_agent(&card.slug, &id).await;
            }
        }
        Ok(())
    }
}
