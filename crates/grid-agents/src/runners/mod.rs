//! The runners in use, and sharing work among them by their capacity.

mod link;

use std::{
    collections::{BTreeMap, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex},
};

use grid_core::{Refusal, place::Runner};
use grid_system::locked;

use crate::{Launcher, Slot, Slots};
pub use link::Link;

pub struct Runners {
    launcher: Arc<Launcher>,
    /// The daemon's.
    port: u16,
    known: Mutex<HashMap<String, Arc<Known>>>,
}

struct Known {
    slots: Slots,
    link: tokio::sync::Mutex<Option<Arc<Link>>>,
    running: Mutex<BTreeMap<usize, String>>,
}

/// One of a runner's places, until it is dropped.
pub struct Lease {
    pub link: Arc<Link>,
    /// The lowest that no other lease on this runner has.
    pub number: usize,
    known: Arc<Known>,
    _slot: Slot,
}

impl Drop for Lease {
    fn drop(&mut self) {
        locked(&self.known.running).remove(&self.number);
    }
}

impl Runners {
    pub fn new(launcher: Arc<Launcher>, port: u16) -> Self {
        Self { launcher, port, known: Mutex::default() }
    }

    fn known(&self, runner: &Runner) -> Arc<Known> {
        let new = || Arc::new(Known { slots: Slots::new(0), link: Default::default(), running: Mutex::default() });
        let known = locked(&self.known).entry(runner.name.clone()).or_insert_with(new).clone();
        known.slots.set_capacity(runner.capacity as usize);
        known
    }

    pub fn running_on(&self, runner: &Runner) -> Vec<String> {
        locked(&self.known(runner).running).values().cloned().collect()
    }

    /// Its connection closes once the work that it has is over.
    pub fn forget(&self, name: &str) {
        locked(&self.known).remove(name);
    }

    pub fn open_links(&self) -> Vec<Arc<Link>> {
        locked(&self.known)
            .values()
            .filter_map(|known| known.link.try_lock().ok()?.clone())
            .filter(|link| link.is_open())
            .collect()
    }

    /// Connects if need be.
    pub async fn link(&self, runner: &Runner) -> Result<Arc<Link>, Refusal> {
        let known = self.known(runner);
        let mut kept = known.link.lock().await;
        kept.take_if(|link| !link.is_open());
        if let Some(link) = &*kept {
            return Ok(link.clone());
        }
        let mut id = DefaultHasher::new();
        (&self.launcher.folder, rustix::system::uname().nodename()).hash(&mut id);
        let link = Link::open(&self.launcher, runner, &format!("{:08x}", id.finish() as u32), self.port).await?;
        Ok(kept.insert(link.into()).clone())
    }

    /// Waits for room on the `usual` one, or else on the least busy. One that cannot be reached is passed over.
    pub async fn lease(
        &self,
        candidates: &[&Runner],
        usual: Option<&str>,
        what: String,
    ) -> Result<Option<Lease>, Refusal> {
        let (mut rest, mut failure) = (candidates.to_vec(), None);
        let load = |runner: &Runner| self.known(runner).slots.demand() * 1000 / runner.capacity.max(1) as usize;
        while let Some(at) = (0..rest.len()).min_by_key(|at| (Some(&*rest[*at].name) != usual, load(rest[*at]))) {
            let runner = rest.remove(at);
            let known = self.known(runner);
            let slot = known.slots.take(0).await;
            match self.link(runner).await {
                Err(refusal) => failure = Some(refusal),
                Ok(link) => {
                    let mut running = locked(&known.running);
                    let number = (0..).find(|number| !running.contains_key(number)).unwrap_or_default();
                    running.insert(number, what);
                    return Ok(Some(Lease { link, number, known: known.clone(), _slot: slot }));
                }
            }
        }
        failure.map_or(Ok(None), Err)
    }
}
