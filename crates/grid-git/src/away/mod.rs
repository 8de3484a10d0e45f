//! A card's work on a runner. It travels by git: to a store there that only Grid writes, and back from the folder that it is in.

mod checks;
mod session;

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use grid_agents::{Environment, Launch, Link, Sandbox, Site};
use grid_core::{ObjectId, Refusal, Slug};
use serde::{Deserialize, Serialize};

use crate::{Repositories, checks::name_for, config, mirror::merging, program::Git, tree::whole_tree};
pub(crate) use checks::Errand;
pub use session::Visit;

const MAKE_STORE: &str = r#"set -e; mkdir -p "$2"; [ -d "$1" ] || { mkdir -p "$1.$$"; cd "$1.$$"; git init -q --bare
git config gc.auto 0; git config receive.shallowUpdate true; [ -d "$1" ] || mv "$1.$$" "$1"; }"#;
/// Tracking every file first is what has `read-tree` remove those that should not be there. Ignored ones stay.
const PLACE: &str = r#"set -e; [ -d .git ] || git init -q; rm -f .git/index.lock; echo "$1/objects" >.git/objects/info/alternates
[ ! -f "$1/shallow" ] || cp "$1/shallow" .git; git config user.name "$7"; git config user.email "$8"
mkdir -p .git/info; cat >.git/info/exclude; git fetch -q --no-recurse-submodules "$1" "+refs/tags/*:refs/tags/*" || :
git add --all; git read-tree --reset -u "$2"; git update-ref "refs/heads/$5" "$6"; git symbolic-ref HEAD "refs/heads/$4"
git update-ref HEAD "$3"; git reset -q; [ -z "$9" ] || echo "$9" >.git/MERGE_HEAD"#;

/// All that a worktree holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Content {
    head: ObjectId,
    tree: ObjectId,
    merging: Option<ObjectId>,
}

impl Content {
    async fn of(git: &Git, git_dir: &Path) -> Result<Self, Refusal> {
        let (head, tree) = tokio::try_join!(git.read(["rev-parse", "HEAD"]), whole_tree(git, git_dir))?;
        Ok(Self { head: ObjectId(head), tree, merging: merging(git_dir) })
    }
}

/// A folder on a runner, which stands for a worktree of `repo`.
struct Folder {
    card: Slug,
    repo: PathBuf,
    path: PathBuf,
    link: Arc<Link>,
}

impl Folder {
    fn store(&self) -> PathBuf {
        self.link.root.join(format!("stores/{}.git", name_for(&self.repo)))
    }

    fn git(&self) -> Git {
        let git = Git::at(&self.repo).configured("core.hooksPath=/dev/null").configured("fetch.fsckObjects=true");
        git.with("GIT_SSH_COMMAND", self.link.ssh_command()).with("GIT_SSH_VARIANT", "ssh")
    }

    /// The runner's own PATH may be its login shell's alone.
    fn program(&self, name: &str) -> String {
        format!("--{name}=PATH={} git {name}", shlex::try_quote(self.link.path()).unwrap_or_default())
    }
}

impl Repositories {
    fn site_among(&self, card: &Slug, link: &Arc<Link>, folders: &[&Folder]) -> Result<Site, Refusal> {
        let mut sandbox =
            Sandbox { hidden: vec![link.root.clone()], read: vec![link.root.join("bin")], ..Sandbox::default() };
        for folder in folders {
            let paths = config(&folder.repo)?.sandbox;
            sandbox.read.extend(paths.read.into_iter().chain([folder.store()]));
            sandbox.write.extend(paths.write.into_iter().chain([folder.path.clone()]));
        }
        let is_used = Sandbox::is_used((self.surroundings)(card).settings.sandbox, link.sandbox_fault.as_deref())?;
        let lock = folders.first().map(|folder| folder.path.with_added_extension("lock"));
        Ok(Site { sandbox: is_used.then_some(sandbox), link: Some(link.clone()), job: None, lock })
    }

    /// Its process could have changed anything there, so Grid's own scripts get the same sandbox.
    async fn run_in(
        &self,
        site: &Site,
        cwd: &Path,
        script: &str,
        args: &[&str],
        input: Stdio,
    ) -> Result<String, Refusal> {
        let launch =
            Launch::new([&["/bin/sh", "-c", script, "sh"], args].concat(), cwd, Environment::ordinary()).at(site);
        let link = site.link.as_ref().expect("it is a runner's site");
        self.launcher.output(&launch, input).await.map_err(|cause| link.fault(&cause))
    }

    /// Makes the folder hold this, with `base` at its tip here.
    async fn send(
        &self,
        folder: &Folder,
        site: &Site,
        content: &Content,
        [branch, base]: [&str; 2],
    ) -> Result<(), Refusal> {
        let (Folder { card, path, link, .. }, git, store) = (folder, folder.git().by_user().await?, folder.store());
        let (store_name, other) = (&*store.to_string_lossy(), content.merging.as_ref().map_or("", |other| &other.0));
        link.sh(
            &self.launcher,
            &format!("PATH=$3; {MAKE_STORE}"),
            &[store_name, &path.to_string_lossy(), link.path()],
            Stdio::null(),
        )
        .await?;
        let tip = git.branch_tip(base).await?.unwrap_or(content.head.clone());
        let parents = std::collections::BTreeSet::from([content.head.0.as_str(), &tip.0, other])
            .into_iter()
            .filter(|id| !id.is_empty());
        let parcel = ["commit-tree", "--no-gpg-sign", "-m", "Snapshot", &content.tree.0]
            .into_iter()
            .chain(parents.flat_map(|id| ["-p", id]));
        let sent = format!("+{}:refs/sent/{}", git.read(parcel).await?, name_for(path));
        let push = [
            "push",
            "--quiet",
            "--no-follow-tags",
            "--no-signed",
            "--no-recurse-submodules",
            &folder.program("receive-pack"),
            &link.url(&store),
            &sent,
            "+refs/tags/*:refs/tags/*",
        ];
        git.run_supervised(&self.launcher, push, &self.log(card, &format!("runner-{}", name_for(path))))
            .await
            .map_err(|said| link.fault(&said))?;
        let user = git.read(["var", "GIT_COMMITTER_IDENT"]).await?;
        let (name, email) = user.split_once('>').and_then(|(user, _)| user.split_once(" <")).unwrap_or_default();
        let args = [store_name, &content.tree.0, &content.head.0, branch, base, &tip.0, name, email, other];
        let excludes = git.read(["rev-parse", "--path-format=absolute", "--git-path", "info/exclude"]).await?;
        self.run_in(site, path, PLACE, &args, std::fs::File::open(excludes).map_or(Stdio::null(), Stdio::from))
            .await
            .map(drop)
    }

    /// The files that each worktree is given a copy of.
    async fn send_copies(&self, folder: &Folder, site: &Site) -> Result<(), Refusal> {
        let names = config(&folder.repo)?
            .worktree
            .copy
            .into_iter()
            .map(|name| name.0)
            .filter(|name| folder.repo.join(name).exists());
        let names: Vec<_> = names.map(|name| Path::new(".").join(name)).collect();
        if names.is_empty() {
            return Ok(());
        }
        let failed = |error: std::io::Error| Refusal::file(&folder.repo, error);
        let archive = tempfile::NamedTempFile::new_in(self.logs_of(&folder.card)).map_err(failed)?;
        let argv = ["tar".into(), "-chf".into(), archive.path().to_owned()].into_iter().chain(names);
        let packed =
            self.launcher.output(&Launch::new(argv, &folder.repo, Environment::ordinary()), Stdio::null()).await;
        packed.map_err(|cause| Refusal::file(&folder.repo, cause))?;
        self.run_in(site, &folder.path, "tar -xof -", &[], archive.reopen().map_err(failed)?.into()).await.map(drop)
    }
}
