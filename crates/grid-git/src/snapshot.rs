//! Reading a card's work as a commit, without touching its index, branch or files.

use std::{collections::BTreeSet, fs, path::Path};

use futures_util::future::OptionFuture;
use grid_core::{Card, Checkout, ObjectId, Refusal, Reviewed, Slug, Snapshot, Work};

use crate::{
    Repositories, changes, config,
    program::{Git, split_nul},
    tree::whole_tree,
    worktree,
};

/// Such a commit's author and date stand for nobody.
pub(crate) const SNAPSHOT_MESSAGE: &str = "Snapshot";

impl Repositories {
    /// The work in each of the card's checkouts.
    pub async fn work(&self, card: &Card) -> Result<Vec<Work>, Refusal> {
        let mut all = Vec::new();
        for checkout in &card.checkouts {
            all.push(read_work(card, checkout).await?);
        }
        Ok(all)
    }

    /// What each of the card's worktrees holds now.
    pub async fn trees(&self, card: &Card) -> Result<Vec<ObjectId>, Refusal> {
        let mut trees = Vec::new();
        for checkout in &card.checkouts {
            trees.push(match worktree::open(&checkout.repo, &checkout.path).await? {
                Some((git, git_dir)) => whole_tree(&git, &git_dir).await?,
                None => read_work(card, checkout).await?.snapshot.tree,
            });
        }
        Ok(trees)
    }
}

/// The ref that work starts from and is merged with: the base, or its upstream when the base is only behind that.
pub(crate) async fn base_ref(checkout: &Checkout) -> String {
    let local = format!("refs/heads/{}", checkout.base);
    let Some(upstream) = checkout.remote_in_use().map(|remote| format!("refs/remotes/{remote}/{}", checkout.base))
    else {
        return local;
    };
    if Git::at(&checkout.repo).is_ancestor(&local, &upstream).await.unwrap_or(false) { upstream } else { local }
}

/// The local base's tip, and that of [`base_ref`].
pub(crate) async fn base_tips(checkout: &Checkout) -> Result<(ObjectId, ObjectId), Refusal> {
    let tips = Git::at(&checkout.repo)
        .read(["rev-parse", &format!("refs/heads/{}", checkout.base), &base_ref(checkout).await, "--"])
        .await?;
    let mut tips = tips.lines().map(|id| ObjectId(id.into()));
    Ok(tips.next().zip(tips.next()).expect("rev-parse prints a line for each name"))
}

pub(crate) async fn read_work(card: &Card, checkout: &Checkout) -> Result<Work, Refusal> {
    let (repo, base) = (Git::at(&checkout.repo), base_ref(checkout).await);
    let worktree = worktree::open(&checkout.repo, &checkout.path).await?;
    let head = match &worktree {
        Some(_) => "HEAD".into(),
        None if checkout.ready && checkout.path.exists() => return Err(disowned(checkout)),
        None => repo.branch_tip(&checkout.branch).await?.map_or(base.clone(), |tip| tip.0),
    };
    let git = worktree.as_ref().map_or(&repo, |(git, _)| git);
    let names = [head.clone(), format!("{head}^{{tree}}"), base.clone(), format!("{base}^{{tree}}")];
    let ids = git.read(["rev-parse"].into_iter().chain(names.iter().map(String::as_str)).chain(["--"]));
    let files = OptionFuture::from(worktree.as_ref().map(|(git, git_dir)| whole_tree(git, git_dir)));
    let (ids, whole) = tokio::join!(ids, files);
    let ids = ids?;
    let mut ids = ids.lines().map(|id| ObjectId(id.into()));
    let [commit, tree, base_tip, base_tree] =
        [(); 4].map(|()| ids.next().expect("rev-parse prints a line for each name"));

    let committed = Snapshot { repo: checkout.repo.clone(), commit, tree };
    let snapshot = match worktree.as_ref().zip(whole.transpose()?) {
        Some(((git, git_dir), tree)) => with_uncommitted(git, git_dir, &committed, tree).await?,
        None => committed.clone(),
    };
    let handed_in = card.handed_in.iter().find(|handed_in| handed_in.repo == checkout.repo);
    let is_new = snapshot.commit != base_tip && handed_in != Some(&snapshot);
    let merging = async {
        let (merged, conflicts) = match snapshot.commit == base_tip {
            true => (Some(base_tree.clone()), Vec::new()),
            false => merge(&repo, &base_tip, &snapshot.commit).await?,
        };
        let reviewed = handed_in.map(|handed_in| compare(&repo, handed_in, &snapshot, &merged, &base_tip));
        let reviewed = OptionFuture::from(reviewed).await.transpose()?;
        let uncommitted = changed_between(&repo, &committed.tree, &snapshot.tree).await?;
        OptionFuture::from(is_new.then(|| keep(&card.slug, &repo, &snapshot.commit))).await.transpose()?;
        Ok::<_, Refusal>((merged, conflicts, reviewed, uncommitted))
    };
    let diffing = async {
        let fork = merge_base(&repo, &base_tip, &snapshot.commit).await?;
        let changes =
            if fork == snapshot.commit { Vec::new() } else { changes::raw(&repo, &fork, &snapshot.tree).await? };
        let has_checks = || config(&checkout.repo).is_ok_and(|config| !config.checks.is_empty());
        let concerns = is_new.then(|| changes::concerns(&repo, [&fork, &snapshot.commit], &changes, has_checks()));
        let concerns = OptionFuture::from(concerns).await.transpose()?;
        Ok((changes, concerns))
    };
    let ((merged, conflicts, reviewed, uncommitted), (changes, concerns)) = tokio::try_join!(merging, diffing)?;
    let names = changes.iter().flat_map(|change| change.old_path.iter().chain([&change.path]));
    let files = BTreeSet::from_iter(names).into_iter().map(|name| checkout.path.join(name)).collect();
    let contents = changes.iter().map(|change| (change.path.clone(), change.content())).collect();
    let is_delivered =
        card.landed.iter().any(|landed| (&landed.repo, &landed.work) == (&checkout.repo, &snapshot.tree));
    let head = committed.commit;
    Ok(Work {
        snapshot,
        head,
        base_tip,
        base_tree,
        merged,
        conflicts,
        files,
        contents,
        concerns,
        is_delivered,
        uncommitted,
        reviewed,
    })
}

/// Keeps a commit for good, under `refs/grid/`.
pub(crate) async fn keep(card: &Slug, repo: &Git, commit: &ObjectId) -> Result<(), Refusal> {
    repo.point(&format!("refs/grid/{card}/{}", commit.short()), commit).await
}

pub(crate) async fn merge_base(repo: &Git, base: &ObjectId, commit: &ObjectId) -> Result<ObjectId, Refusal> {
    if base == commit { Ok(base.clone()) } else { repo.id(["merge-base", &base.0, &commit.0]).await }
}

fn disowned(checkout: &Checkout) -> Refusal {
    Refusal::contract(
        format!("{} is no longer a worktree of {}", checkout.path.display(), checkout.repo.display()),
        "save what you need from that folder, then move it away",
    )
}

async fn with_uncommitted(git: &Git, git_dir: &Path, head: &Snapshot, tree: ObjectId) -> Result<Snapshot, Refusal> {
    // A fixed author and date give the same content the same commit, so snapshots do not pile up.
    let dated = |git: Git, who| git.with(&format!("GIT_{who}_DATE"), "2000-01-01T00:00:00Z");
    let git = ["AUTHOR", "COMMITTER"].iter().fold(git.clone().by_grid(), dated);
    let merging = fs::read_to_string(git_dir.join("MERGE_HEAD")).unwrap_or_default();
    if tree == head.tree && merging.is_empty() {
        return Ok(head.clone());
    }
    let parents = [head.commit.0.as_str()].into_iter().chain(merging.lines()).flat_map(|parent| ["-p", parent]);
    let args: Vec<_> =
        ["commit-tree", "--no-gpg-sign", "-m", SNAPSHOT_MESSAGE, &tree.0].into_iter().chain(parents).collect();
    Ok(Snapshot { repo: head.repo.clone(), commit: git.id(args).await?, tree })
}

/// The merged tree, or the files that conflict.
pub(crate) async fn merge(
    repo: &Git,
    base: &ObjectId,
    commit: &ObjectId,
) -> Result<(Option<ObjectId>, Vec<String>), Refusal> {
    let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", &base.0, &commit.0];
    let output = repo.about_objects(args, &[0, 1]).await?;
    let mut items = split_nul(&output.stdout).map(String::from);
    let tree = items.next().map(ObjectId);
    Ok((tree.filter(|_| output.status == 0), items.collect()))
}

const NAMES: [&str; 6] = ["diff", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none"];

pub(crate) async fn changed(repo: &Git, what: &[&str]) -> Result<Vec<String>, Refusal> {
    Ok(split_nul(&repo.read(NAMES.iter().chain(what)).await?).map(String::from).collect())
}

pub(crate) async fn changed_between(repo: &Git, from: &ObjectId, to: &ObjectId) -> Result<Vec<String>, Refusal> {
    if from == to {
        return Ok(Vec::new());
    }
    let listed = repo.about_objects(NAMES.into_iter().chain([from.0.as_str(), &to.0]), &[0]).await?;
    Ok(split_nul(&listed.stdout).map(String::from).collect())
}

async fn compare(
    repo: &Git,
    handed_in: &Snapshot,
    now: &Snapshot,
    merged_now: &Option<ObjectId>,
    base_tip: &ObjectId,
) -> Result<Reviewed, Refusal> {
    let merged = if handed_in == now { merged_now.clone() } else { merge(repo, base_tip, &handed_in.commit).await?.0 };
    let (before, after) = merged.as_ref().zip(merged_now.as_ref()).unwrap_or((&handed_in.tree, &now.tree));
    let changed_since = changed_between(repo, before, after).await?;
    Ok(Reviewed { snapshot: handed_in.clone(), merged, changed_since })
}
