//! Signing commits that were made where there is no key: in a sandbox, or on a runner.

use std::{collections::HashMap, time::Duration};

use grid_core::{Checkout, ObjectId, Refusal, Slug, Step};

use crate::{Repositories, landing::signs, program::Git, snapshot::SNAPSHOT_MESSAGE, worktree};

impl Repositories {
    /// The same tree, author and message, signed by the user. `copies` replace its parents. The inner error is what the
    /// signing program said.
    pub(crate) async fn signed_copy(
        &self,
        card: &Slug,
        git: &Git,
        timeout: Duration,
        commit: &ObjectId,
        copies: &HashMap<String, ObjectId>,
    ) -> Result<Result<ObjectId, String>, Refusal> {
        let format = "--format=%T%x00%P%x00%an%x00%ae%x00%aI%x00%B";
        let about = git.read(["log", "-1", "--no-show-signature", format, &commit.0, "--"]).await?;
        let mut fields = about.splitn(6, '\0');
        let [tree, parents, name, email, date, message] = [(); 6].map(|()| fields.next().unwrap_or_default());
        let mut git = git.clone();
        if message.trim() != SNAPSHOT_MESSAGE {
            git = git.with("GIT_AUTHOR_NAME", name).with("GIT_AUTHOR_EMAIL", email).with("GIT_AUTHOR_DATE", date);
        }
        let parents = parents.split_whitespace().map(|parent| copies.get(parent).map_or(parent, |copy| &copy.0));
        let args = ["commit-tree", "-m", message, tree].into_iter().chain(parents.flat_map(|parent| ["-p", parent]));
        Ok(self.commit_signed(card, &git, timeout, args.collect()).await)
    }

    /// In a repository that signs, signs the card's commits that are on neither the base nor a remote. Returns whether any needed it.
    pub(crate) async fn sign_branch(
        &self,
        card: &Slug,
        checkout: &Checkout,
        timeout: Duration,
    ) -> Result<bool, Refusal> {
        let Some((git, _)) = worktree::open(&checkout.repo, &checkout.path).await? else { return Ok(false) };
        if !signs(&git).await? {
            return Ok(false);
        }
        let (git, base) = (git.by_user().await?, format!("refs/heads/{}", checkout.base));
        let args = ["rev-list", "--reverse", "--topo-order", "--header", "HEAD", "--not", &base, "--remotes", "--"];
        let (listed, mut copies, mut tip) = (git.read(args).await?, HashMap::new(), None);
        for header in listed.split('\0').filter_map(|commit| commit.split("\n\n").next()) {
            let Some((id, fields)) = header.split_once('\n') else { continue };
            let has_new_parent =
                fields.lines().any(|line| line.strip_prefix("parent ").is_some_and(|id| copies.contains_key(id)));
            if has_new_parent || !fields.contains("\ngpgsig") {
                let copy =
                    self.signed_copy(card, &git, timeout, &ObjectId(id.into()), &copies).await?.map_err(|said| {
                        let fix = format!("make `git commit -S` work without a prompt, then grid card land {card}");
                        Refusal::of_step(Step::Commit, &format!("signing failed: {said}"), fix, None)
                    })?;
                copies.insert(id.to_owned(), copy.clone());
                tip = Some((copy, id));
            }
        }
        let Some((signed, unsigned)) = tip else { return Ok(false) };
        git.read(["update-ref", "-m", "grid: sign", "HEAD", &signed.0, unsigned]).await.map(|_| true)
    }
}
