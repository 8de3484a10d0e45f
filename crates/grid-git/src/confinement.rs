//! The sandbox for whatever runs a card's code on this machine, its hooks included.

use std::path::{Path, PathBuf};

use grid_agents::{Sandbox, Site};
use grid_core::{
    Checkout, Refusal, Runtime, Settings, Slug,
    place::{Paths, Runner},
};

use crate::{
    Making, Repositories, config,
    landing::signs,
    mirror::{self, Mirror},
    program::Git,
    worktree,
};

const COMMIT_HOOKS: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/// What the owner has chosen for a card, as it stands now.
pub struct Surroundings {
    pub settings: Settings,
    pub runners: Vec<Runner>,
    /// Grid's own folders.
    pub hidden: Vec<PathBuf>,
}

impl Repositories {
    /// For these worktrees, each with its repository. Git can be read there, and not written.
    pub(crate) async fn site(&self, card: &Slug, places: &[(&Path, &Path)]) -> Result<Site, Refusal> {
        let Surroundings { settings, hidden, .. } = (self.surroundings)(card);
        let is_shared = places.iter().any(|(repo, path)| repo == path);
        let fault = is_shared.then_some("the card works in your own checkout").or_else(Sandbox::fault);
        if !Sandbox::is_used(settings.sandbox, fault)? {
            return Ok(Site::default());
        }
        let mut sandbox = Sandbox { hidden, ..Sandbox::default() };
        for (repo, path) in places {
            let (Paths { read, write }, git_dir) = (config(repo)?.sandbox, Git::at(repo).git_dir_of(path).await?);
            git_dir.as_deref().map_or(Ok(()), mirror::distrust)?;
            let common = git_dir.and_then(|own| Some(own.parent()?.parent()?.to_owned()));
            sandbox.read.extend(read.into_iter().chain(common).chain([repo.into(), path.join(".git")]));
            sandbox.write.extend(write.into_iter().chain([path.into()]));
        }
        Ok(Site { sandbox: Some(sandbox), ..Site::default() })
    }

    /// An agent can commit too, in a git directory of its own.
    pub async fn site_of_agent(
        &self,
        card: &Slug,
        places: &[(&Path, &Path)],
        runtime: Runtime,
    ) -> Result<Site, Refusal> {
        let mut site = self.site(card, places).await?;
        let Some(sandbox) = &mut site.sandbox else { return Ok(site) };
        sandbox.agent = Some(runtime);
        for (repo, path) in places {
            let Some((git, git_dir)) = worktree::open(repo, path).await? else { continue };
            let mirror = Mirror::of_agents(&git_dir);
            mirror.hand_out(&git).await.and_then(|()| mirror.mount(path, sandbox))?;
        }
        Ok(site)
    }

    pub(crate) async fn site_of_setup(&self, card: &Slug, repo: &Path, path: &Path) -> Result<Site, Refusal> {
        let mut site = self.site(card, &[(repo, path)]).await?;
        if let Some(sandbox) = &mut site.sandbox
            && let Some((git, git_dir)) = worktree::open(repo, path).await?
        {
            let mirror = Mirror::of_setup(&git_dir);
            mirror.hand_out(&git).await.and_then(|()| mirror.mount_unlocked(path, sandbox))?;
        }
        Ok(site)
    }

    /// Commits what is staged. Hooks run a card's code, so they run in the sandbox, and the commit is signed afterwards.
    pub(crate) async fn commit_staged(
        &self,
        checkout: &Checkout,
        git: &Git,
        git_dir: &Path,
        making: &Making,
    ) -> Result<Result<(), String>, Refusal> {
        let (Making { card, message, timeout, .. }, Checkout { repo, path, .. }) = (making, checkout);
        let (args, log) = (["commit", "--quiet", "--cleanup=whitespace", "-m", message], self.log(card, "commit"));
        let mut site = self.site(card, &[(repo, path)]).await?;
        let Some(sandbox) = &mut site.sandbox else {
            let trusting = Git::in_worktree(path, git_dir).by_user().await?.within(*timeout);
            return Ok(trusting.run_supervised(&self.launcher, args, &log).await);
        };
        let git = &mirror::wary(git.clone(), git_dir).by_user().await?.within(*timeout);
        let has_own_path = Git::at(repo).ask(["config", "core.hooksPath"]).await?.status == 0;
        if !has_own_path && !COMMIT_HOOKS.iter().any(|hook| git_dir.join("../../hooks").join(hook).exists()) {
            return Ok(git.run_supervised(&self.launcher, args, &log).await);
        }
        let mirror = Mirror::scratch(git_dir);
        mirror.hand_out(git).await.and_then(|()| mirror.mount(path, sandbox))?;
        let hooks = Git::at(repo).read(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).await?;
        sandbox.read.push(hooks.into());
        if let Err(said) = Git::at(path)
            .by_user()
            .await?
            .within(*timeout)
            .confined(site)
            .run_supervised(&self.launcher, args, &log)
            .await
        {
            return Ok(Err(said));
        }
        let made = match (mirror.fetch(git).await?, signs(git).await?) {
            (made, false) => Ok(made),
            (made, true) => self.signed_copy(card, git, *timeout, &made, &Default::default()).await?,
        };
        Ok(match made {
            Ok(made) => Ok(mirror::settle_at(git, git_dir, &made, None).await?),
            Err(said) => Err(said),
        })
    }
}
