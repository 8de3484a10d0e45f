//! The merge queue. Whichever waiting card gets its repository's turn lands all that wait, as one batch.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use grid_core::{
    Checkout, Landed, ObjectId, Outcome, Refusal,
    delivery::{Checked, Part, batch::Bisection},
};
use grid_system::locked;
use tokio::sync::oneshot;

use crate::{
    Making, Repositories,
    checks::{Red, name_for},
    program::Git,
    receipts::Witness,
    snapshot::{base_tips, merge},
};

/// Cards approved one after another are worth a moment's wait, because a batch is checked once.
const LULL: Duration = Duration::from_millis(400);
const LONGEST_GATHERING: Duration = Duration::from_secs(5);

pub struct Landing {
    pub checkout: Checkout,
    pub part: Part,
    pub making: Making,
    pub moves_base: bool,
    pub skips_checks: bool,
    /// Whether other cards are in Review or Deliver, and so may be about to join it.
    pub expects_company: bool,
    pub witness: Witness,
}

pub(crate) struct Waiting {
    landing: Landing,
    /// Set once it has been in a batch that could not move the base, to find whose files are in the way.
    goes_alone: bool,
    reply: oneshot::Sender<Outcome>,
}

/// A card merged on top of those before it.
struct Link {
    waiting: Waiting,
    from: ObjectId,
    commits: Vec<ObjectId>,
    tree: ObjectId,
}

impl Link {
    fn tip(&self) -> &ObjectId {
        self.commits.last().unwrap_or(&self.from)
    }
}

impl Waiting {
    fn answer(self, outcome: Outcome) {
        let _ = self.reply.send(outcome);
    }

    fn fail(self, red: impl Into<Red>) {
        let Red { refusal, is_a_check } = red.into();
        self.answer(Outcome::StepFailed { refusal, needs_judgement: is_a_check });
    }

    /// Cards with the same key, if they have one, can share a batch.
    fn batch_key(&self) -> Option<(&str, Option<&str>)> {
        let Landing { checkout, moves_base, skips_checks, .. } = &self.landing;
        (*moves_base && !skips_checks && !self.goes_alone).then(|| (checkout.base.as_str(), checkout.remote_in_use()))
    }
}

impl Repositories {
    pub async fn land(&self, landing: Landing) -> Outcome {
        if let Some(outcome) = self.landed_before(&landing).await {
            return outcome;
        }
        let (repo, (reply, mut answer)) = (landing.checkout.repo.clone(), oneshot::channel());
        self.put_back(&repo, vec![Waiting { landing, goes_alone: false, reply }], false);
        loop {
            tokio::select! {
                biased;
                outcome = &mut answer => return outcome.unwrap_or(Outcome::Overtaken),
                _turn = self.landings.take(&repo) => {
                    self.gather(&repo).await;
                    self.land_batch(&repo, self.next_batch(&repo)).await;
                }
            }
        }
    }

    fn record(&self, landing: &Landing) -> PathBuf {
        self.log(&landing.making.card, &format!("landing-{}", name_for(&landing.checkout.repo))).with_extension("json")
    }

    /// The outcome of a landing that moved the base and was then cut off.
    async fn landed_before(&self, landing: &Landing) -> Option<Outcome> {
        let outcome = serde_json::from_slice(&fs::read(self.record(landing)).ok()?).ok()?;
        let Outcome::Checked { head, landed: Some(landed), .. } = &outcome else { return None };
        let is_on_base =
            Git::at(&landed.repo).is_ancestor(&landed.commit.0, &format!("refs/heads/{}", landed.base)).await.ok()?;
        (landing.moves_base && *head == landing.part.head.commit && is_on_base).then_some(outcome)
    }

    fn put_back(&self, repo: &Path, waiting: Vec<Waiting>, in_front: bool) {
        let mut queues = locked(&self.queues);
        let queue = queues.entry(repo.into()).or_default();
        let at = if in_front { 0 } else { queue.len() };
        queue.splice(at..at, waiting);
    }

    async fn gather(&self, repo: &Path) {
        let size = || {
            locked(&self.queues)
                .get(repo)
                .filter(|queue| queue.iter().any(|one| one.landing.expects_company))
                .map_or(0, Vec::len)
        };
        let (start, mut known) = (Instant::now(), 0);
        while size() > known && start.elapsed() < LONGEST_GATHERING {
            known = size();
            tokio::time::sleep(LULL).await;
        }
    }

    fn next_batch(&self, repo: &Path) -> Vec<Waiting> {
        let mut queues = locked(&self.queues);
        let Some(queue) = queues.get_mut(repo).filter(|queue| !queue.is_empty()) else { return Vec::new() };
        let first = queue.remove(0);
        let mut batch: Vec<_> = queue
            .extract_if(.., |other| first.batch_key().is_some() && other.batch_key() == first.batch_key())
            .collect();
        batch.insert(0, first);
        batch
    }

    async fn land_batch(&self, repo: &Path, batch: Vec<Waiting>) {
        let Some(checkout) = batch.first().map(|first| first.landing.checkout.clone()) else { return };
        let (local, tip) = match base_tips(&checkout).await {
            Ok(tips) => tips,
            Err(refusal) => return batch.into_iter().for_each(|waiting| waiting.fail(refusal.clone())),
        };
        let (mut chain, mut later) = (Vec::<Link>::new(), Vec::new());
        for waiting in batch {
            let from = chain.last().map_or(&tip, Link::tip).clone();
            match self.link(&waiting.landing, &from).await {
                Ok(Some((commits, tree))) => chain.push(Link { waiting, from, commits, tree }),
                Ok(None) if chain.is_empty() => waiting.answer(Outcome::Overtaken),
                // What it clashes with may yet fail its checks.
                Ok(None) => later.push(waiting),
                Err(refusal) => waiting.fail(refusal),
            }
        }

        let (mut search, mut runs, mut red) = (Bisection::of(chain.len()), Vec::new(), None);
        while let Some(count) = search.to_check() {
            let link = &chain[count - 1];
            let (landing, ids) = (&link.waiting.landing, [&tip, link.tip(), &link.tree]);
            let result = if landing.skips_checks {
                Ok(Vec::new())
            } else {
                self.check(&landing.making.card, repo, &checkout.base, ids).await
            };
            search.record(count, result.is_ok());
            match result {
                Ok(passed) => runs = passed,
                Err(failed) => red = Some(failed),
            }
        }
        let mut rest = chain.split_off(search.good).into_iter().map(|link| link.waiting);
        let culprit = rest.next().zip(red);
        later.splice(0..0, rest);
        let has_landed = chain.is_empty() || self.land_chain(&checkout, &local, chain, runs, &mut later).await;
        match culprit {
            Some((waiting, red)) if has_landed => waiting.fail(red),
            // It failed on top of work that did not land after all.
            Some((waiting, _)) => later.push(waiting),
            None => {}
        }
        self.put_back(repo, later, true);
    }

    /// The card's commits on top of `tip`, and their tree. None if that is not a clean merge of what was approved.
    async fn link(
        &self,
        Landing { part, making, .. }: &Landing,
        tip: &ObjectId,
    ) -> Result<Option<(Vec<ObjectId>, ObjectId)>, Refusal> {
        let git = Git::at(part.repo());
        let Some(tree) = merge(&git, tip, &part.approved.commit).await?.0 else { return Ok(None) };
        let is_as_approved =
            part.head == part.approved || merge(&git, tip, &part.head.commit).await?.0.as_ref() == Some(&tree);
        if !is_as_approved || git.tree_of(tip).await? == tree {
            return Ok(None);
        }
        Ok(Some((self.build(part.repo(), making, [tip, &part.head.commit, &tree]).await?, tree)))
    }

    /// Lands cards that have passed together, in one move of the base. Returns whether they have their outcomes.
    async fn land_chain(
        &self,
        checkout: &Checkout,
        local: &ObjectId,
        chain: Vec<Link>,
        runs: Vec<grid_core::CheckRun>,
        later: &mut Vec<Waiting>,
    ) -> bool {
        let last = &chain[chain.len() - 1];
        let checked = Checked { commit: last.tip().clone(), tree: last.tree.clone(), runs };
        let outcome = |link: &Link| {
            let Landing { part, moves_base, .. } = &link.waiting.landing;
            let (repo, base, commit, from) =
                (checkout.repo.clone(), checkout.base.clone(), link.tip().clone(), link.from.clone());
            let landed = moves_base.then(|| Landed { repo, base, commit, from, work: part.head.tree.clone() });
            Outcome::Checked { head: part.head.commit.clone(), checked: checked.clone(), landed }
        };
        let moved = async {
            if !last.waiting.landing.moves_base {
                return Ok(true);
            }
            // Receipts and records come first, so that no crash leaves a landing without them.
            for link in &chain {
                let landing = &link.waiting.landing;
                let part = Part { checked: Some(checked.clone()), ..landing.part.clone() };
                self.leave_receipt(&landing.witness, &part, &link.commits, None).await?;
                grid_system::write_durably(
                    &self.record(landing),
                    serde_json::to_vec(&outcome(link)).unwrap_or_default(),
                )?;
            }
            self.move_base(&last.waiting.landing.making.card, checkout, local, &checked.commit).await
        };
        let (moved, is_alone) = (moved.await, chain.len() == 1);
        for link in chain {
            match &moved {
                Ok(true) => {
                    let outcome = outcome(&link);
                    link.waiting.answer(outcome);
                }
                Ok(false) => link.waiting.answer(Outcome::Overtaken),
                Err(refusal) if is_alone => link.waiting.fail(refusal.clone()),
                Err(_) => later.push(Waiting { goes_alone: true, ..link.waiting }),
            }
        }
        moved == Ok(true)
    }
}
