//! What the daemon knows of standing agents only while it runs: who listens, and which signatures have been used.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
    time::{Duration, Instant},
};

use grid_api::signing::Signed;
use grid_core::{Millis, Refusal};
use grid_system::locked;
use tokio::sync::{Notify, watch};

use crate::tokens::secret;

/// How far a signer's clock may be from the daemon's.
const LEEWAY: Millis = 300_000;
/// How long after its last poll an agent counts as online.
const POLL_LASTS: Duration = Duration::from_secs(10);

pub struct Network {
    /// Every signature covers this, so none holds after a restart, or on another daemon.
    pub run: String,
    pub schedules_changed: Notify,
    used: Mutex<BTreeSet<(Millis, [u8; 16])>>,
    listeners: Mutex<HashMap<i64, watch::Sender<()>>>,
    polled: Mutex<HashMap<i64, Instant>>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            run: secret(),
            schedules_changed: Notify::new(),
            used: Mutex::default(),
            listeners: Mutex::default(),
            polled: Mutex::default(),
        }
    }
}

impl Network {
    /// Refuses a signature that is stale, or has been seen.
    pub fn use_up(&self, signed: &Signed) -> Result<(), Refusal> {
        let (now, mut used) = (grid_system::now(), locked(&self.used));
        if now.abs_diff(signed.at) > LEEWAY.unsigned_abs() {
            return Err(Refusal::failure(
                "the request was signed over five minutes from the daemon's time",
                "set this machine's clock",
            ));
        }
        while used.first().is_some_and(|(at, _)| *at < now - LEEWAY) {
            used.pop_first();
        }
        let is_new = used.insert((signed.at, signed.nonce));
        is_new.ok_or_else(|| Refusal::failure("this request has been made before", "sign each afresh"))
    }

    /// For a stranger's request that came to nothing, so that strangers cannot fill the memory.
    pub fn forget(&self, signed: &Signed) {
        locked(&self.used).remove(&(signed.at, signed.nonce));
    }

    pub fn listen(&self, agent: i64) -> watch::Receiver<()> {
        locked(&self.listeners).entry(agent).or_default().subscribe()
    }

    pub fn wake(&self, agents: &[i64]) {
        let listeners = locked(&self.listeners);
        agents.iter().filter_map(|agent| listeners.get(agent)).for_each(|listener| listener.send_replace(()));
    }

    pub fn has_polled(&self, agent: i64) {
        locked(&self.polled).insert(agent, Instant::now());
    }

    pub fn is_online(&self, agent: i64) -> bool {
        locked(&self.listeners).get(&agent).is_some_and(|listener| !listener.is_closed())
            || locked(&self.polled).get(&agent).is_some_and(|at| at.elapsed() < POLL_LASTS)
    }
}
