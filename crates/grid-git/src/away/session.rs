//! One turn of an agent on a runner. The card's own worktree stays the one that counts, and follows the runner's.

use std::{
    fs,
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::Stdio,
};

use grid_agents::{Environment, Launch, Lease, Site};
use grid_core::{Card, Checkout, ObjectId, Refusal, Runtime, SessionId};
use serde::{Deserialize, Serialize};

use super::{Content, Folder};
use crate::{
    Repositories, config,
    mirror::{distrust, joined, merging, settle_at},
    program::Git,
    snapshot::{merge, read_work},
    worktree,
};

const RECORD: &str = "grid-runner.json";
const SNAPSHOT: &str = r#"set -e; export GIT_INDEX_FILE="$PWD/.git/grid-index"; rm -f "$GIT_INDEX_FILE.lock"; cp -p .git/index "$GIT_INDEX_FILE"
git add --all; tree=$(git write-tree); head=$(git rev-parse --verify "refs/heads/$1")
git update-ref refs/grid/out "$(git commit-tree --no-gpg-sign -m Snapshot -p "$head" "$tree")"
echo; echo "$head $tree $(head -n 1 .git/MERGE_HEAD 2>/dev/null)""#;

/// What the runner's folder held when it was last seen. It is there only while a turn's work has yet to come back.
#[derive(Serialize, Deserialize)]
struct Record {
    runner: String,
    content: Content,
}

pub struct Visit {
    pub site: Site,
    /// The session's own folder there.
    pub own: PathBuf,
    card: Card,
    folders: Vec<Folder>,
    /// The card's text as that folder last had it. Holding it is the turn to exchange anything.
    text: tokio::sync::Mutex<String>,
    _lease: Lease,
}

impl Visit {
    pub fn worktrees(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|folder| folder.path.clone()).collect()
    }

    pub fn copy(&self) -> PathBuf {
        self.own.join(format!("{}.md", self.card.slug))
    }

    /// A path there, as it is here.
    pub fn path_here(&self, path: PathBuf) -> PathBuf {
        self.pairs()
            .find_map(|(folder, checkout)| Some(checkout.path.join(path.strip_prefix(&folder.path).ok()?)))
            .unwrap_or(path)
    }

    fn pairs(&self) -> impl Iterator<Item = (&Folder, &Checkout)> {
        self.folders.iter().zip(&self.card.checkouts)
    }

    /// For what runs beside the agent.
    fn beside(&self) -> Site {
        Site { lock: None, ..self.site.clone() }
    }
}

struct Here {
    git: Git,
    git_dir: PathBuf,
}

impl Here {
    async fn of(Checkout { repo, path, .. }: &Checkout) -> Result<Self, Refusal> {
        let gone = || Refusal::contract(format!("{} is gone", path.display()), "grid workflow reconcile");
        distrust(&Git::at(repo).git_dir_of(path).await?.ok_or_else(gone)?)?;
        worktree::open(repo, path).await?.map(|(git, git_dir)| Self { git, git_dir }).ok_or_else(gone)
    }

    async fn content(&self) -> Result<Content, Refusal> {
        Content::of(&self.git, &self.git_dir).await
    }

    fn recorded(&self, folder: &Folder) -> Option<Content> {
        let record: Record = serde_json::from_slice(&fs::read(self.git_dir.join(RECORD)).ok()?).ok()?;
        (record.runner == folder.link.runner.name).then_some(record.content)
    }

    fn record(&self, folder: &Folder, content: Content) -> Result<(), Refusal> {
        let record = Record { runner: folder.link.runner.name.clone(), content };
        grid_system::write_durably(&self.git_dir.join(RECORD), serde_json::to_vec(&record).unwrap_or_default())
    }

    /// What was edited here meanwhile is merged in. Where both changed the same lines the runner's stands, and a snapshot has the other.
    async fn merged(&self, before: &ObjectId, ours: &ObjectId, theirs: &ObjectId) -> Result<ObjectId, Refusal> {
        if ours == before {
            return Ok(theirs.clone());
        }
        let git = self.git.clone().by_grid();
        let commit = async |args: &[&str]| {
            git.read([&["commit-tree", "--no-gpg-sign", "-m", "Snapshot"], args].concat()).await.map(ObjectId)
        };
        let start = commit(&[&before.0]).await?;
        let sides = [commit(&[&ours.0, "-p", &start.0]).await?, commit(&[&theirs.0, "-p", &start.0]).await?];
        Ok(merge(&git, &sides[0], &sides[1]).await?.0.unwrap_or(theirs.clone()))
    }
}

impl Repositories {
    /// Puts the card's work on the runner, ending whatever an earlier turn left running there.
    pub async fn visit(
        &self,
        card: &Card,
        session: &SessionId,
        runtime: Runtime,
        lease: Lease,
    ) -> Result<Visit, Refusal> {
        let (link, top) = (lease.link.clone(), lease.link.root.join(format!("cards/{}", card.slug)));
        let folder = |checkout: &Checkout| {
            let path = top.join(checkout.path.file_name().unwrap_or_default());
            Folder { card: card.slug.clone(), repo: checkout.repo.clone(), path, link: link.clone() }
        };
        let (folders, own) =
            (Vec::from_iter(card.checkouts.iter().map(folder)), top.join(format!("session-{}", session.0)));
        let mut site = self.site_among(&card.slug, &link, &Vec::from_iter(&folders))?;
        if let Some(sandbox) = &mut site.sandbox {
            sandbox.agent = Some(runtime);
            sandbox.write.extend([own.clone(), link.socket()]);
        }
        link.sh(&self.launcher, r#"mkdir -p "$1/tmp""#, &[&own.to_string_lossy()], Stdio::null()).await?;
        let visit = Visit { site, own, card: card.clone(), folders, text: Default::default(), _lease: lease };
        for (folder, checkout) in visit.pairs() {
            let here = Here::of(checkout).await?;
            // A turn that was cut off may have left work. It is wanted unless the card has moved on from where that began.
            if here.recorded(folder) == Some(here.content().await?)
                && let Err(refusal) = self.bring_back(&visit, &visit.site, folder, checkout).await
            {
                tracing::warn!("{}: {}", card.slug, refusal.message);
            }
            self.send_work(&visit.site, folder, checkout).await?;
            self.set_up_away(&visit.site, folder).await?;
        }
        Ok(visit)
    }

    async fn send_work(&self, site: &Site, folder: &Folder, checkout: &Checkout) -> Result<(), Refusal> {
        let here = Here::of(checkout).await?;
        let content = here.content().await?;
        // Half-placed files must never be taken for work.
        let _ = fs::remove_file(here.git_dir.join(RECORD));
        self.send(folder, site, &content, [&checkout.branch, &checkout.base]).await?;
        here.record(folder, content)
    }

    async fn set_up_away(&self, site: &Site, folder: &Folder) -> Result<(), Refusal> {
        let (config, mark) = (config(&folder.repo)?, "[ -e .git/grid-ready ]");
        if self.run_in(site, &folder.path, mark, &[], Stdio::null()).await.is_ok() {
            return Ok(());
        }
        self.send_copies(folder, site).await?;
        let command = config.worktree.setup.unwrap_or_default();
        let argv = ["/bin/sh", "-c", r#"/bin/sh -c "$1" && : >.git/grid-ready"#, "sh", &command];
        let launch = Launch::new(argv, &folder.path, Environment::ordinary().passing(&config.env.pass)).at(site);
        self.set_up_step(
            &format!("`{command}` on {}", folder.link.runner.name),
            &launch,
            &self.log(&folder.card, "runner-setup"),
        )
        .await
    }

    async fn bring_back(
        &self,
        visit: &Visit,
        site: &Site,
        folder: &Folder,
        checkout: &Checkout,
    ) -> Result<(), Refusal> {
        let (said, here) = (
            self.run_in(site, &folder.path, SNAPSHOT, &[&checkout.branch], Stdio::null()).await?,
            Here::of(checkout).await?,
        );
        let ids = said
            .lines()
            .last()
            .unwrap_or_default()
            .split_whitespace()
            .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let mut ids = ids.map(|id| ObjectId(id.into()));
        let (head, tree) = ids.next().zip(ids.next()).ok_or_else(|| folder.link.fault(&said))?;
        let theirs = Content { head, tree, merging: ids.next() };
        let Some(before) = here.recorded(folder).filter(|before| *before != theirs) else { return Ok(()) };
        let (url, wanted) = (folder.link.url(&folder.path), format!("+refs/grid/out:refs/grid/{}/runner", folder.card));
        let fetch = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            &folder.program("upload-pack"),
            &url,
            &wanted,
        ];
        folder
            .git()
            .run_supervised(&self.launcher, fetch, &self.log(&folder.card, "runner"))
            .await
            .map_err(|said| folder.link.fault(&said))?;

        // This also keeps a snapshot of what is about to be replaced.
        let ours = read_work(&visit.card, checkout).await?;
        let tree = here.merged(&before.tree, &ours.snapshot.tree, &theirs.tree).await?;
        worktree::fill(&here.git, &tree).await?;
        let head = match [&ours.head, &theirs.head].map(|head| *head == before.head) {
            [_, true] => ours.head,
            [true, _] => theirs.head.clone(),
            _ => joined(&here.git, &ours.head, &theirs.head).await?,
        };
        let other = if theirs.merging == before.merging { merging(&here.git_dir) } else { theirs.merging.clone() };
        settle_at(&here.git, &here.git_dir, &head, other.as_ref()).await?;
        here.record(folder, theirs)
    }

    /// Brings the session's copy of the card to `copy`, and with `with_work` the work too.
    pub async fn collect(&self, visit: &Visit, copy: &Path, with_work: bool) -> Result<(), Refusal> {
        let (mut known, site) = (visit.text.lock().await, visit.beside());
        // The mark sets it apart from anything that a login script prints.
        let said = self
            .run_in(
                &site,
                &visit.own,
                r#"printf '\0'; [ ! -f "$1" ] || cat "$1""#,
                &[&visit.copy().to_string_lossy()],
                Stdio::null(),
            )
            .await?;
        if let Some((_, text)) = said.split_once('\0').filter(|(_, text)| !text.is_empty() && *text != *known) {
            grid_system::write_durably(copy, text.as_bytes())?;
            *known = text.into();
        }
        for (folder, checkout) in visit.pairs().filter(|_| with_work) {
            self.bring_back(visit, &site, folder, checkout).await?;
        }
        Ok(())
    }

    /// Gives the runner the copy as it is now, and the work too if Grid has merged something into it.
    pub async fn supply(&self, visit: &Visit, copy: &Path) -> Result<(), Refusal> {
        let (mut known, site, failed) = (visit.text.lock().await, visit.beside(), |error| Refusal::file(copy, error));
        let text = fs::read_to_string(copy).map_err(failed)?;
        if text != *known {
            let input = tempfile::tempfile()
                .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.rewind()).map(|()| file));
            let script = r#"cat >"$1.new" && mv "$1.new" "$1""#;
            self.run_in(&site, &visit.own, script, &[&visit.copy().to_string_lossy()], input.map_err(failed)?.into())
                .await?;
            *known = text;
        }
        for (folder, checkout) in visit.pairs() {
            let here = Here::of(checkout).await?;
            let now = (ObjectId(here.git.read(["rev-parse", "HEAD"]).await?), merging(&here.git_dir));
            if here.recorded(folder).is_some_and(|before| (before.head, before.merging) != now) {
                self.bring_back(visit, &site, folder, checkout).await?;
                self.send_work(&site, folder, checkout).await?;
            }
        }
        Ok(())
    }

    /// After the last collection, the runner has nothing that is not here.
    pub async fn leave(&self, visit: &Visit, copy: &Path) -> Result<(), Refusal> {
        self.collect(visit, copy, true).await?;
        for checkout in &visit.card.checkouts {
            let _ = fs::remove_file(Here::of(checkout).await?.git_dir.join(RECORD));
        }
        Ok(())
    }

    /// Removes a card's folders from each runner that is connected.
    pub async fn clear_runners(&self, card: &grid_core::Slug) {
        for link in self.runners.open_links() {
            let folder = link.root.join(format!("cards/{card}"));
            let _ = link.sh(&self.launcher, r#"rm -rf "$1""#, &[&folder.to_string_lossy()], Stdio::null()).await;
        }
    }
}
