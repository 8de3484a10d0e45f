//! What leaves the machine and what comes back: fetching, pushing, requests, and merging the base into a worktree.

use std::{path::Path, time::Duration};

use grid_core::{
    Checkout, DeliveryMode, Landed, ObjectId, Outcome, Refusal, Slug, State, Step,
    delivery::{Part, Pipeline, receipt::NOTES_REF},
    text::name_some,
};

use crate::{
    Making, Repositories,
    forge::{Forge, Opening},
    landing::{follows_convention, timeout},
    program::Git,
    receipts::Witness,
    snapshot::{base_tips, changed, merge, read_work},
    worktree,
};

const TEMPLATES: [&str; 6] = [
    ".github/pull_request_template.md",
    ".github/PULL_REQUEST_TEMPLATE.md",
    "pull_request_template.md",
    "PULL_REQUEST_TEMPLATE.md",
    "docs/pull_request_template.md",
    ".gitlab/merge_request_templates/Default.md",
];

/// When to ask the forge to merge a request whose checks are not red.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    Never,
    IfGreen,
    /// A pipeline takes a moment to appear, so having none counts only after a while.
    EvenWithNoPipeline,
}

/// What a forge's merge added to the base's first parents, oldest first. A rebase or a fast-forward adds several.
async fn merged_commits(part: &Part, merged: &ObjectId) -> Result<Vec<ObjectId>, Refusal> {
    let (git, head) = (Git::at(part.repo()), &part.head.commit);
    let own: Vec<_> = match part.checked.as_ref().filter(|_| merged == head) {
        Some(checked) => {
            let listing =
                git.read(["rev-list", "--first-parent", &format!("{}^..{}", checked.commit.0, head.0)]).await?;
            listing.lines().map(|id| ObjectId(id.into())).collect()
        }
        None => {
            let range = format!("{}...{}", head.0, merged.0);
            let listing = git.read(["rev-list", "--first-parent", "--cherry-mark", "--right-only", &range]).await?;
            listing.lines().map_while(|line| Some(ObjectId(line.strip_prefix('=')?.into()))).collect()
        }
    };
    Ok(if own.is_empty() { vec![merged.clone()] } else { own.into_iter().rev().collect() })
}

impl Repositories {
    async fn exchange(&self, card: &Slug, checkout: &Checkout, args: &[&str], timeout: Duration) -> Result<(), String> {
        let _turn = self.remotes.take(&checkout.repo).await;
        Git::at(&checkout.repo)
            .with_credentials()
            .within(timeout)
            .run_supervised(&self.launcher, args, &self.log(card, "remote"))
            .await
    }

    async fn fetch_branch(
        &self,
        card: &Slug,
        checkout: &Checkout,
        branch: &str,
        timeout: Duration,
    ) -> Result<(), String> {
        let Some(remote) = checkout.remote_in_use() else { return Ok(()) };
        let spec = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        match self
            .exchange(
                card,
                checkout,
                &["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, &spec],
                timeout,
            )
            .await
        {
            Err(said) if said.contains("couldn't find remote ref") => Ok(()),
            fetched => fetched,
        }
    }

    /// Brings in the base, if the checkout's mode uses a remote.
    pub async fn fetch(&self, card: &Slug, checkout: &Checkout, timeout: Duration) -> Result<(), Refusal> {
        self.fetch_branch(card, checkout, &checkout.base, timeout).await.map_err(|said| {
            let fix = format!("make `git fetch` work in {} without a prompt", checkout.repo.display());
            Refusal::of_step(Step::Push, &format!("the remote could not be fetched: {said}"), fix, None)
        })
    }

    pub async fn push(&self, witness: &Witness, checkout: &Checkout, part: &Part) -> Result<Outcome, Refusal> {
        let (Checkout { repo, base, branch, .. }, card, timeout) =
            (checkout, &witness.state.card.slug, timeout(&witness.state));
        let (git, remote) = (Git::at(repo), checkout.remote.as_deref().unwrap_or("origin"));
        let (commit, target) = part.landed.as_ref().map_or((&part.head.commit, branch), |landed| (landed, base));
        let sent = part.released().unwrap_or(commit);
        let spec = format!("{}:refs/heads/{target}", sent.0);
        // Only what Grid itself last pushed may be replaced, as it must be after an amend.
        let lease = part
            .pushed
            .as_ref()
            .filter(|_| part.landed.is_none())
            .map(|last| format!("--force-with-lease=refs/heads/{target}:{}", last.0));
        let mut pushed = self.exchange(card, checkout, &["push", "--quiet", "--", remote, &spec], timeout).await;
        if let (Err(_), Some(lease)) = (&pushed, &lease) {
            pushed = self.exchange(card, checkout, &["push", "--quiet", lease, "--", remote, &spec], timeout).await;
        }
        if let Err(said) = pushed {
            let _ = self.fetch_branch(card, checkout, target, timeout).await;
            // Another card of the batch, or an attempt before a crash, may have pushed it and more.
            if part.landed.is_none()
                || !git.is_ancestor(&commit.0, &format!("refs/remotes/{remote}/{target}")).await.unwrap_or(false)
            {
                let fix = match part.landed {
                    Some(_) => format!(
                        "if {remote} has moved, pull and push {base} yourself; if {base} is protected, use the mode pr. Then grid card land {card}"
                    ),
                    None => format!(
                        "mend what the remote names, or take in others' commits with grid card sync {card}; then grid card land {card}"
                    ),
                };
                return Err(Refusal::of_step(Step::Push, &said, fix, Some(&self.log(card, "remote"))));
            }
        }
        let mut landed = None;
        if part.mode == DeliveryMode::Branch {
            self.leave_receipt(witness, part, std::slice::from_ref(commit), None).await?;
            let (base, from, work) =
                (format!("{remote}/{branch}"), base_tips(checkout).await?.1, part.head.tree.clone());
            landed = Some(Landed { repo: repo.clone(), base, commit: commit.clone(), from, work });
        }
        if part.mode != DeliveryMode::Pr {
            self.push_receipts(card, checkout, timeout).await.map_err(|said| {
                Refusal::of_step(
                    Step::Push,
                    &format!("the work is pushed, and its receipt is not: {said}"),
                    format!("let {remote} take {NOTES_REF}, then grid card land {card}"),
                    None,
                )
            })?;
        }
        Ok(Outcome::Pushed { repo: repo.clone(), commit: commit.clone(), landed })
    }

    async fn push_receipts(&self, card: &Slug, checkout: &Checkout, timeout: Duration) -> Result<(), String> {
        const THEIRS: &str = "refs/notes/grid-fetched";
        let (remote, _turn) =
            (checkout.remote.as_deref().unwrap_or("origin"), self.notes.take(Path::new(NOTES_REF)).await);
        let push = ["push", "--quiet", "--no-verify", "--", remote, NOTES_REF];
        if self.exchange(card, checkout, &push, timeout).await.is_ok() {
            return Ok(());
        }
        // Somebody else has pushed receipts.
        self.exchange(
            card,
            checkout,
            &["fetch", "--quiet", "--no-tags", "--", remote, &format!("+{NOTES_REF}:{THEIRS}")],
            timeout,
        )
        .await?;
        let git = Git::at(&checkout.repo).by_grid();
        git.read(["notes", "--ref", NOTES_REF, "merge", "--quiet", "--strategy=ours", THEIRS])
            .await
            .map_err(|refusal| refusal.message)?;
        self.exchange(card, checkout, &push, timeout).await
    }

    /// Reads the part's request, opening one if it has none.
    pub async fn request(
        &self,
        witness: &Witness,
        checkout: &Checkout,
        part: &Part,
        merging: Merging,
    ) -> Result<Outcome, Refusal> {
        let (state, card) = (&witness.state, &witness.state.card.slug);
        let forge = Forge::of(checkout, &state.settings).await?;
        let opening = if part.request.is_none() { Some(opening(state, checkout, part).await?) } else { None };
        let (known, answered, style, head) = (
            part.request.as_ref().map(|request| request.number),
            part.answered.clone(),
            state.settings.style,
            part.head.commit.clone(),
        );
        let look = move || {
            let number = opening.map_or(Ok(known.unwrap_or(0)), |opening| forge.find_or_open(&opening))?;
            let seen = forge.look(number, &answered)?;
            let is_green = seen.request.pipeline == Pipeline::Passed
                || (seen.request.pipeline == Pipeline::None && merging == Merging::EvenWithNoPipeline);
            let is_quiet = seen.troubles.iter().all(|trouble| answered.contains(&trouble.key));
            if merging != Merging::Never
                && is_green
                && is_quiet
                && seen.merged.is_none()
                && forge.merge(number, &head, style)?
            {
                return forge.look(number, &answered);
            }
            Ok(seen)
        };
        let seen = tokio::task::spawn_blocking(look)
            .await
            .map_err(|error| Refusal::failure(error.to_string(), "try again"))?;
        let seen = seen.map_err(|Refusal { message, fix, .. }| {
            Refusal::of_step(Step::Request, &message, format!("{fix}, then grid card land {card}"), None)
        })?;
        let (mut landed, mut merged) = (None, seen.merged);
        if let Some(commit) = &merged {
            self.fetch(card, checkout, timeout(state)).await?;
            if was_left_out(checkout, &part.head.commit, &seen.request.head, commit).await? {
                if part.request.is_some() && part.pushed.as_ref() == Some(&part.head.commit) {
                    let part = Part { request: None, ..part.clone() };
                    return Box::pin(self.request(witness, checkout, &part, Merging::Never)).await;
                }
                merged = None;
            }
        }
        if let Some(commit) = merged {
            let commits = merged_commits(part, &commit).await?;
            let ids = Git::at(&checkout.repo)
                .read(["rev-parse", &format!("{}^{{tree}}", commit.0), &format!("{}^", commits[0].0)])
                .await?;
            let (tree, from) = ids
                .split_once('\n')
                .map(|(tree, from)| (ObjectId(tree.into()), ObjectId(from.into())))
                .expect("a line for each name");
            let part = Part { request: Some(seen.request.clone()), ..part.clone() };
            self.leave_receipt(witness, &part, &commits, Some(&tree)).await?;
            // The forge has merged, whatever becomes of this. The next push of receipts takes it along.
            let _ = self
                .push_receipts(card, checkout, timeout(state))
                .await
                .inspect_err(|said| tracing::warn!("{card}: {said}"));
            let base = format!("{}/{}", checkout.remote.as_deref().unwrap_or_default(), checkout.base);
            landed = Some(Landed { repo: checkout.repo.clone(), base, commit, from, work: part.head.tree });
        }
        Ok(Outcome::RequestSeen { repo: checkout.repo.clone(), request: seen.request, troubles: seen.troubles, landed })
    }

    /// Merges the base, and others' commits on the pushed branch, into each worktree. A conflict is left to resolve.
    pub async fn sync(&self, state: &State) -> Result<Outcome, Refusal> {
        let merged = self.merge_in(state).await;
        // An agent that asked for this must see the merge, or its conflict.
        for checkout in &state.card.checkouts {
            let Some((git, git_dir)) = worktree::open(&checkout.repo, &checkout.path).await? else { continue };
            if let Some(mirror) = Some(crate::mirror::Mirror::of_agents(&git_dir)).filter(|mirror| mirror.exists()) {
                mirror.hand_out(&git).await?;
            }
        }
        merged
    }

    async fn merge_in(&self, state: &State) -> Result<Outcome, Refusal> {
        let card = &state.card;
        for checkout in &card.checkouts {
            let Some((git, _)) = worktree::open(&checkout.repo, &checkout.path).await? else { continue };
            self.fetch(&card.slug, checkout, timeout(state)).await?;
            let _ = self.fetch_branch(&card.slug, checkout, &checkout.branch, timeout(state)).await;
            let last_pushed = card
                .delivery
                .iter()
                .flat_map(|delivery| &delivery.parts)
                .find(|part| *part.repo() == checkout.repo)
                .and_then(|part| part.pushed.clone());
            let theirs = match checkout.remote_in_use() {
                Some(remote) => git.tip(&format!("refs/remotes/{remote}/{}", checkout.branch)).await?,
                None => None,
            };
            let sources = theirs.filter(|tip| Some(tip) != last_pushed.as_ref()).map(|tip| (tip, &checkout.branch));
            for (source, name) in sources.into_iter().chain([(base_tips(checkout).await?.1, &checkout.base)]) {
                if git.is_ancestor(&source.0, "HEAD").await? {
                    continue;
                }
                // Committing now would take an earlier merge's conflict markers for their resolution.
                let unresolved = changed(&git, &["--diff-filter=U"]).await?;
                if !unresolved.is_empty() {
                    return Err(Refusal::contract(
                        format!("an earlier merge still conflicts in {}", name_some(&unresolved)),
                        format!("resolve it in {}, and commit", checkout.path.display()),
                    ));
                }
                // This also keeps a snapshot of the work as it was.
                if !read_work(card, checkout).await?.uncommitted.is_empty() {
                    self.commit_all(checkout, &Making::of(state, checkout).await?).await?;
                }
                let (git, message) = (
                    git.clone().by_user().await?.within(timeout(state)),
                    format!("Merge {name} into {}", checkout.branch),
                );
                let args = ["merge", "--quiet", "--ff", "--no-overwrite-ignore", "-m", &message, &source.0];
                if let Err(said) = git.run_supervised(&self.launcher, args, &self.log(&card.slug, "sync")).await {
                    let conflicts = changed(&git, &["--diff-filter=U"]).await?;
                    let cause =
                        if conflicts.is_empty() { said } else { format!("it conflicts in {}", name_some(&conflicts)) };
                    return Err(Refusal::contract(
                        format!("{name} is not merged in yet: {cause}"),
                        format!("resolve it in {}, and commit", checkout.path.display()),
                    ));
                }
            }
        }
        Ok(Outcome::Synced)
    }
}

/// Whether a request was merged before `work` reached it. That work then needs a request of its own.
async fn was_left_out(
    checkout: &Checkout,
    work: &ObjectId,
    head: &ObjectId,
    merged: &ObjectId,
) -> Result<bool, Refusal> {
    let git = Git::at(&checkout.repo);
    // A head that is unknown here was made on the forge, from what Grid pushed.
    if git.is_ancestor(&work.0, &head.0).await.unwrap_or(true) {
        return Ok(false);
    }
    let tree = git.tree_of(merged).await?;
    Ok(merge(&git, merged, work).await?.0 != Some(tree))
}

async fn opening(state: &State, checkout: &Checkout, part: &Part) -> Result<Opening, Refusal> {
    let template =
        TEMPLATES.iter().find_map(|name| crate::project::read_hint(&checkout.repo.join(name))).unwrap_or_default();
    let names = state.settings.request_reviewers.0.split(',').map(|name| name.trim().trim_start_matches('@'));
    Ok(Opening {
        branch: checkout.branch.clone(),
        base: checkout.base.clone(),
        head: part.head.commit.clone(),
        title: state.request_title(follows_convention(checkout).await?),
        body: state.request_body(&grid_core::text::clean(&template)),
        is_draft: state.settings.request_draft == grid_core::Switch::On,
        reviewers: names.filter(|name| !name.is_empty()).map(String::from).collect(),
    })
}
