//! One conversation. It takes its deliveries in order, has a process only during a turn, and ends when it is idle.

use std::{collections::BTreeMap, fs, path::PathBuf, sync::Arc, time::Duration};

use grid_api::{Settle, ShowRoom, ShowTask, Spend};
use grid_core::{
    Refusal, TurnEnd,
    network::{About, Delivery, Go, quoted},
    spend::Usage,
    text::cut,
};
use grid_system::locked;
use serde::{Deserialize, Serialize};
use tokio::{sync::mpsc, time::sleep};

use crate::runner::Runner;

const RETRIES: u32 = 2;
const LOOK_AT_BUDGET: Duration = Duration::from_secs(60);
/// With room to spare under the limit on a message.
const ANSWER_CAP_BYTES: usize = 60 << 10;
const HISTORY_ITEM_BYTES: usize = 2000;

/// What a later process needs in order to resume it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub conversation: Option<String>,
    pub counted: BTreeMap<String, Usage>,
}

pub struct Session {
    pub runner: Arc<Runner>,
    pub folder: PathBuf,
    pub saved: Saved,
}

impl Session {
    pub fn named(runner: Arc<Runner>, name: &str) -> Self {
        let folder = runner.agent.workspace.sessions().join(name);
        let saved = fs::read(folder.join("session.json")).ok().and_then(|saved| serde_json::from_slice(&saved).ok());
        Self { runner, folder, saved: saved.unwrap_or_default() }
    }

    pub fn save(&self) -> Result<(), Refusal> {
        grid_system::write_durably(&self.folder.join("session.json"), serde_json::json!(self.saved).to_string())
    }

    pub fn transcript(&self) -> PathBuf {
        self.folder.join("transcript.log")
    }

    pub async fn serve(mut self, mut deliveries: mpsc::UnboundedReceiver<Delivery>) {
        // The runner has one thread, so nothing can be sent between the wait's end and the channel's.
        while let Ok(Some(delivery)) = tokio::time::timeout(self.runner.idle, deliveries.recv()).await {
            if let Err(refusal) = self.take(&delivery).await {
                self.runner.note(format!("#{}: {}", delivery.thread, refusal.message), "");
            }
            locked(&self.runner.in_hand).remove(&delivery.id);
        }
        drop(deliveries);
        self.runner.debug(|| format!("session {} is idle", self.folder.display()));
        self.runner.remember(&self.folder).await;
    }

    async fn take(&mut self, delivery: &Delivery) -> Result<(), Refusal> {
        let (runner, mut tries) = (self.runner.clone(), 0);
        let _slot = runner.slots.acquire().await;
        let (text, failed) = loop {
            let check = Spend { delivery: Some(delivery.id), usage: Usage::default(), source: Default::default() };
            match runner.link.surely(check).await?.go {
                Go::Yes => {}
                Go::Gone => return Ok(()),
                Go::OverChainBudget => {
                    break ("The work that this is part of has spent its budget (budget.chain).".into(), true);
                }
                Go::OverDayBudget => {
                    runner.note(format!("#{} waits: today's budget is spent (budget.day)", delivery.thread), "");
                    sleep(LOOK_AT_BUDGET).await;
                    continue;
                }
            }
            runner.note(
                delivery.prompt().lines().next().unwrap_or_default().trim_end_matches(':'),
                &delivery.message.text,
            );
            match self
                .take_turn(delivery)
                .await
                .unwrap_or_else(|refusal| (TurnEnd::Failed { cause: refusal.message }, String::new()))
            {
                (TurnEnd::Completed, answer) if answer.trim().is_empty() => break ("Done.".into(), false),
                (TurnEnd::Completed, answer) => break (answer, false),
                (TurnEnd::Failed { cause }, _) if tries >= RETRIES || cause.contains("maximum number of turns") => {
                    break (cause, true);
                }
                (end @ TurnEnd::Failed { .. }, _) => {
                    runner.note(format!("#{} {end}", delivery.thread), "");
                    sleep(Duration::from_millis(500 << (2 * tries))).await;
                    tries += 1;
                }
                (TurnEnd::Limited { until }, _) => {
                    runner.note(format!("#{} waits for a usage limit to reset", delivery.thread), "");
                    sleep(Duration::from_millis((until - grid_system::now()).max(1000).unsigned_abs())).await;
                }
                // It was stopped, and the next look says why.
                _ => {}
            }
        };
        let text = cut(&runner.agent.hide(text.trim()), ANSWER_CAP_BYTES);
        match runner.link.surely(Settle { delivery: delivery.id, text: text.clone(), failed }).await?.task {
            Some(task) => runner.note(format!("Task {} is {}", task.id, task.status), &text),
            None => runner.note(format!("#{} ended its turn", delivery.thread), &text),
        }
        Ok(())
    }

    /// What was said before, for an agent that does not remember it.
    pub async fn history(&self, delivery: &Delivery) -> String {
        let (link, before) = (&self.runner.link, Some(delivery.message.id));
        let task = ShowTask { task: delivery.thread, before, wait: None };
        let messages = match &delivery.about {
            About::Room { name } => {
                link.surely(ShowRoom { room: name.clone(), before }).await.map(|page| page.messages)
            }
            _ => link.surely(task).await.map(|page| page.messages),
        };
        let said = |message: &grid_core::network::Message| {
            format!("Earlier, {} said:\n{}", message.from, quoted(&cut(&message.text, HISTORY_ITEM_BYTES)))
        };
        Vec::from_iter(messages.iter().flatten().map(said)).join("\n")
    }
}
