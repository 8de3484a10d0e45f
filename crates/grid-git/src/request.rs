//! A pull or merge request: opening it, following it, and recording its merge.

use grid_core::{
    Checkout, Landed, ObjectId, Outcome, Refusal, State, Step,
    delivery::{Part, Pipeline},
};

use crate::{
    Repositories,
    forge::{Forge, Opening},
    landing::{follows_convention, timeout},
    program::Git,
    receipts::Witness,
    snapshot::merge,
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
