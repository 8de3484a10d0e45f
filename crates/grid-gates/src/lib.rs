//! Which gates each arrow has, and running them in order.
//!
//! Every gate on a move runs, even after one has blocked, so that the owner's override of one hides no other.
//! `grid-core` turns the verdicts and overrides into the events that record them.

mod loading;
mod logs;
mod shelf;
mod work;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use grid_core::{
    Millis, Refusal,
    config::RequiredGate,
    gate::{GateRun, Transition, Verdict},
    plugin::{BUNDLED, Installed, Origin, Roster, Summary, unmet},
};
use grid_plugin_host::{Call, Host, Plugin};
use grid_system::locked;

use loading::Loaded;
pub use work::work_of;

pub struct Gates {
    host: Host,
    /// Holds the roster, and Grid's copy of each installed file.
    folder: PathBuf,
    logs: PathBuf,
    bundled: Arc<Plugin>,
    roster: Mutex<Arc<Roster>>,
    loaded: Mutex<HashMap<String, Loaded>>,
}

impl Gates {
    /// No installed plugin is read or compiled until a move needs it.
    pub fn open(host: Host, folder: PathBuf, logs: PathBuf) -> Result<Self, Refusal> {
        let (bundled, roster) = (Arc::new(host.load(grid_plugin_host::sdlc()?)), shelf::read(&folder)?);
        Ok(Self { host, folder, logs, bundled, roster: Mutex::new(Arc::new(roster)), loaded: Mutex::default() })
    }

    pub fn bundled(&self) -> Summary {
        self.bundled.package().summary()
    }

    pub fn roster(&self) -> Arc<Roster> {
        locked(&self.roster).clone()
    }

    /// Each gate's verdict on each arrow that it guards, arrow by arrow. `required` is what the project's `grid.toml`
    /// asks for, which runs even where the owner has disabled it.
    pub async fn run(
        &self,
        transition: &Transition,
        project: &str,
        required: &[(String, RequiredGate)],
        now: Millis,
    ) -> Vec<GateRun> {
        let (roster, shared, work) = (self.roster(), Arc::new(transition.clone()), work_of(transition));
        let applies = |plugin: &&Installed| {
            plugin.choices.is_enabled(Some(project)) || required.iter().any(|(name, _)| *name == plugin.package.name)
        };
        let lacking: Vec<_> = required
            .iter()
            .filter_map(|(name, RequiredGate { signer })| {
                let found = if name == BUNDLED {
                    Some(self.bundled())
                } else {
                    roster.named(name).ok().map(|plugin| plugin.package.clone())
                };
                Some((name, unmet(name, signer.as_ref(), found.as_ref())?))
            })
            .collect();
        let mut runs = Vec::new();
        for &arrow @ (from, to) in &transition.arrows {
            let run = |gate: &str, digest: &str, verdict| GateRun {
                gate: gate.into(),
                digest: digest.into(),
                from,
                to,
                verdict,
            };
            let blocks = |refusal: &Refusal| Verdict::block(&refusal.message, &refusal.fix);
            let call = Call { work: Some(work.clone()), ..Call::new(shared.clone(), arrow, now) };
            if self.bundled.package().manifest().guards(arrow) {
                runs.push(run(BUNDLED, self.bundled.package().digest(), self.bundled.call(&call).await.verdict));
            }
            // Which arrows a missing gate would guard is not known, so it blocks them all.
            runs.extend(lacking.iter().map(|(name, refusal)| run(name, "", blocks(refusal))));
            for installed in roster.plugins.iter().filter(applies) {
                let name = &installed.package.name;
                if lacking.iter().any(|(lacks, _)| *lacks == name)
                    || (installed.origin != Origin::Dev && !installed.package.arrows.contains(&arrow))
                {
                    continue;
                }
                match self.current(&roster, installed) {
                    Ok(plugin) if plugin.package().manifest().guards(arrow) => {
                        let answer = plugin
                            .call(&Call { settings: installed.choices.settings_for(Some(project)), ..call.clone() })
                            .await;
                        self.log(name, &call, &answer);
                        runs.push(run(name, plugin.package().digest(), answer.verdict));
                    }
                    // A folder that is being edited may guard any arrow by now, so while it is broken it blocks them all.
                    Err(refusal) => runs.push(run(name, &installed.package.digest, blocks(&refusal))),
                    Ok(_) => {}
                }
            }
        }
        runs
    }
}
