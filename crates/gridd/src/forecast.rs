//! Which open cards will conflict with which.

use std::collections::HashMap;

use grid_api::Conflict;
use grid_core::{Outcome, Refusal, Slug, Work};
use grid_store::Filter;
use tokio::sync::Mutex;

use crate::daemon::Daemon;

/// Each open card's work as it was last read, and the files in which pairs of them conflict.
#[derive(Default)]
pub struct Forecasts(Mutex<Known>);

#[derive(Default)]
struct Known {
    work: HashMap<Slug, Vec<Work>>,
    pairs: Vec<Conflict>,
}

impl Daemon {
    /// Reads `changed` again, or with none every card, and any that has not been read yet.
    pub async fn forecast(&self, changed: Option<&Slug>) -> Result<Vec<Conflict>, Refusal> {
        let Known { work, pairs } = &mut *self.forecasts.0.lock().await;
        let cards = self.store.read(|reader| reader.cards(&Filter { started: true, ..Filter::default() }))?;
        work.retain(|slug, _| {
            changed.is_some_and(|changed| changed != slug) && cards.iter().any(|card| card.slug == *slug)
        });
        pairs.retain(|pair| pair.cards.iter().all(|slug| work.contains_key(slug)));
        for card in if cards.len() > 1 { cards.as_slice() } else { &[] } {
            // One that has yet to change anything is cheap to read, and may have been worked on by hand since.
            if work.get(&card.slug).is_some_and(|known| known.iter().any(Work::is_unlanded)) || card.flight.is_some() {
                continue;
            }
            let Ok(own) = self.repositories.work(card).await else { continue };
            for (other, theirs) in &*work {
                let files = self.repositories.conflicts(&own, theirs).await?;
                let cards = [other.min(&card.slug).clone(), other.max(&card.slug).clone()];
                pairs.extend((!files.is_empty()).then_some(Conflict { cards, files }));
            }
            work.insert(card.slug.clone(), own);
        }
        pairs.sort_by(|a, b| a.cards.cmp(&b.cards));
        for card in &cards {
            let others = pairs.iter().filter(|pair| pair.cards.contains(&card.slug)).flat_map(|pair| &pair.cards);
            let conflicts_with: Vec<_> = others.filter(|other| **other != card.slug).cloned().collect();
            if conflicts_with != card.conflicts_with {
                self.report(&card.slug, Outcome::Forecast { conflicts_with }).await?;
            }
        }
        Ok(pairs.clone())
    }
}
