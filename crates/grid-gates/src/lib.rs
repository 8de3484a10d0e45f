//! Which gates each arrow has, and running them in order.
//!
//! Every gate on a move runs, even after one has blocked, so that the owner's override of one hides no other.
//! `grid-core` turns the verdicts and overrides into the events that record them.

use grid_core::{
    Millis, Refusal,
    gate::{GateRun, Transition},
};
use grid_plugin_host::{Arrow, Host, Package, Plugin};

pub struct Gates {
    /// In the order they run.
    plugins: Vec<Plugin>,
}

impl Gates {
    /// The gates that ship with Grid.
    pub fn bundled(host: &Host) -> Result<Self, Refusal> {
        Ok(Self { plugins: vec![host.load(grid_plugin_host::sdlc()?)] })
    }

    pub fn roster(&self) -> impl Iterator<Item = &Package> {
        self.plugins.iter().map(Plugin::package)
    }

    /// Each gate's verdict on each arrow that it guards, arrow by arrow.
    pub async fn run(&self, transition: &Transition, now: Millis) -> Vec<GateRun> {
        let mut runs = Vec::new();
        for &(from, to) in &transition.arrows {
            for plugin in &self.plugins {
                let (manifest, digest) = (plugin.package().manifest(), plugin.package().digest());
                if manifest.arrows.contains(&Arrow { from, to }) {
                    let verdict = plugin.check(transition, (from, to), now).await;
                    runs.push(GateRun { gate: manifest.name.clone(), digest: digest.into(), from, to, verdict });
                }
            }
        }
        runs
    }
}
