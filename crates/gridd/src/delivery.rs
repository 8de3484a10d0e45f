//! Carrying out a delivery's steps, and watching the requests that wait to be merged.

use std::{path::Path, time::Duration};

use grid_core::{
    Checkout, Outcome, Refusal, Slug, Stage, Step, Switch,
    delivery::{Part, Trouble},
};
use grid_git::{Landing, Making, Merging, Witness};
use grid_store::Filter;

use crate::daemon::Daemon;

/// A forge that cannot be read this often in a row is worth the owner's attention.
const FAILURES_BEFORE_SAYING: u32 = 3;
const LOOKS_BEFORE_NO_PIPELINE_COUNTS: u32 = 3;

impl Daemon {
    pub fn witness(&self, card: &Slug, repo: &Path) -> Result<(Witness, Checkout), Refusal> {
        let (state, history) = (self.state(card)?, self.store.read(|reader| reader.history(card))?);
        let checkout = state.card.checkouts.iter().find(|checkout| checkout.repo == repo).cloned();
        let checkout = checkout.ok_or_else(|| {
            Refusal::contract(format!("{card} has no branch in {}", repo.display()), "grid card show")
        })?;
        Ok((Witness { state, history: history.into_iter().map(|logged| logged.event).collect() }, checkout))
    }

    pub async fn land(
        &self,
        card: &Slug,
        part: &Part,
        moves_base: bool,
        skips_checks: bool,
    ) -> Result<Outcome, Refusal> {
        let (witness, checkout) = self.witness(card, part.repo())?;
        let mut expects_company = false;
        if moves_base && !grid_git::config(&checkout.repo)?.checks.is_empty() {
            for stage in [Stage::Review, Stage::Deliver] {
                let cards =
                    self.store.read(|reader| reader.cards(&Filter { stage: Some(stage), ..Filter::default() }))?;
                expects_company |= cards.iter().any(|other| {
                    other.slug != *card
                        && other.hold.is_none()
                        && other.checkouts.iter().any(|own| own.repo == checkout.repo)
                });
            }
        }
        let (making, part) = (Making::of_landing(&witness.state, &checkout).await?, part.clone());
        Ok(self
            .repositories
            .land(Landing { checkout, part, making, moves_base, skips_checks, expects_company, witness })
            .await)
    }

    /// Looks at a card's request until it is merged. Only `stop` ends it sooner, and never half way through a look.
    pub async fn watch(&self, card: &Slug, repo: &Path, stop: impl Future<Output = ()>) -> Result<(), Refusal> {
        tokio::pin!(stop);
        let (mut looks, mut failures, mut head) = (0, 0, None);
        loop {
            tokio::select! {
                () = tokio::time::sleep(Duration::from_secs(self.settings(card).forge_poll.0.into())) => {}
                () = &mut stop => return Ok(()),
            }
            let (witness, checkout) = self.witness(card, repo)?;
            let (now, settings) = (&witness.state.card, &witness.state.settings);
            let part = now
                .delivery
                .iter()
                .flat_map(|delivery| &delivery.parts)
                .find(|part| part.repo() == repo && now.flight.is_none());
            let Some((part, request)) = part.and_then(|part| Some((part, part.awaited()?))) else { continue };
            looks = if head.replace(part.head.commit.clone()) == head { looks + 1 } else { 1 };
            let merging = match settings.merges_requests == Switch::On && now.approval.is_some() && now.hold.is_none() {
                false => Merging::Never,
                true if looks > LOOKS_BEFORE_NO_PIPELINE_COUNTS => Merging::EvenWithNoPipeline,
                true => Merging::IfGreen,
            };
            let seen = self.repositories.request(&witness, &checkout, part, merging).await;
            failures = if seen.is_ok() { 0 } else { failures + 1 };
            let outcome = seen.unwrap_or_else(|refusal| {
                let text = format!(
                    "{} cannot be read: {}",
                    request.url,
                    refusal.to_string().trim_start_matches("the request step failed: ")
                );
                let troubles =
                    vec![Trouble { key: format!("unread:{}", grid_system::now()), step: Step::Request, text }];
                Outcome::RequestSeen { repo: repo.into(), request: request.clone(), troubles, landed: None }
            });
            if failures == 0 || failures == FAILURES_BEFORE_SAYING {
                self.report_surely(card, outcome).await;
            }
        }
    }
}
