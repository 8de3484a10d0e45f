//! GitHub and GitLab, as far as a request needs them. These calls block.

pub(crate) mod api;
mod github;
mod gitlab;
pub(crate) mod issue;

use grid_core::{
    Checkout, ForgeKind, ObjectId, Refusal, Settings, Step,
    delivery::{Pipeline, Request, RequestState, Style, Trouble},
    text::cut,
};

use crate::program::Git;
use api::Api;

const COMMENT_CAP_BYTES: usize = 4000;

pub struct Opening {
    pub branch: String,
    pub base: String,
    pub head: ObjectId,
    pub title: String,
    pub body: String,
    pub is_draft: bool,
    pub reviewers: Vec<String>,
}

/// A request, as either forge describes it.
struct Described {
    request: Request,
    merged: Option<ObjectId>,
    has_conflicts: bool,
    /// GitLab's name for the head's pipeline.
    pipeline_id: Option<u64>,
}

struct Remark {
    id: String,
    /// What the forge looks a person's rights up by.
    author: String,
    name: String,
    place: Option<String>,
    text: String,
}

/// What differs between forges.
trait Dialect: Send {
    /// This branch's requests, the newest first.
    fn list(&self, branch: &str) -> Result<Vec<Described>, Refusal>;
    fn open(&self, opening: &Opening) -> Result<u64, Refusal>;
    /// Asks for the reviews that opening a request could not. It is safe to repeat.
    fn invite(&self, _number: u64, _reviewers: &[String]) -> Result<(), Refusal> {
        Ok(())
    }
    fn read(&self, number: u64) -> Result<Described, Refusal>;
    /// The names of the failed jobs, each with the end of its log.
    fn failures(&self, described: &Described) -> Result<String, Refusal>;
    fn remarks(&self, number: u64) -> Result<Vec<Remark>, Refusal>;
    fn can_write(&self, author: &str) -> Result<bool, Refusal>;
    /// False if the forge will not yet, as for a protected branch that wants a review.
    fn merge(&self, number: u64, head: &ObjectId, style: Style) -> Result<bool, Refusal>;
}

pub struct Forge(Box<dyn Dialect>);

pub struct Seen {
    pub request: Request,
    pub merged: Option<ObjectId>,
    pub troubles: Vec<Trouble>,
}

/// The scheme and host that a remote's web pages have, and the repository's path there.
fn locate(url: &str) -> Option<(String, String)> {
    let (site, path) = match url.split_once("://") {
        Some((scheme, rest)) => {
            let (authority, path) = rest.split_once('/')?;
            let host = authority.rsplit('@').next().filter(|host| !host.is_empty())?;
            (
                if scheme.starts_with("http") {
                    format!("{scheme}://{host}")
                } else {
                    format!("https://{}", host.split(':').next()?)
                },
                path,
            )
        }
        None => url
            .split_once(':')
            .filter(|(host, _)| !host.contains('/'))
            .and_then(|(host, path)| Some((format!("https://{}", host.rsplit('@').next()?), path)))?,
    };
    // These take SSH on port 443, and have no API.
    let site = site.replace("//ssh.github.com", "//github.com").replace("//altssh.gitlab.com", "//gitlab.com");
    Some((site, path.trim_matches('/').trim_end_matches(".git").into()))
}

/// A remote's URL may start with a shorthand of git's, such as `gh:`, or a name from the SSH config, such as `github-work`.
async fn whereabouts(git: &Git, remote: &str) -> Result<Option<(String, String)>, Refusal> {
    let is_alias = |site: &str| site.rsplit_once('.').is_none_or(|(_, last)| last.contains(['-', '_']));
    let written = git.ask(["config", &format!("remote.{remote}.url")]).await?.stdout;
    let found = locate(written.trim());
    if written.starts_with("http") || !found.as_ref().is_some_and(|(site, _)| is_alias(site)) {
        return Ok(found);
    }
    let Some((site, path)) = locate(&git.read(["remote", "get-url", "--", remote]).await?) else { return Ok(found) };
    let mut ssh = tokio::process::Command::new("ssh");
    let config = ssh.args(["-G", "--", site.trim_start_matches("https://")]).output().await.map(|said| said.stdout);
    let config = String::from_utf8_lossy_owned(config.unwrap_or_default());
    let host = config.lines().find_map(|line| line.strip_prefix("hostname ")).filter(|_| is_alias(&site));
    Ok(host.map_or(Some((site, path.clone())), |host| locate(&format!("{host}:{path}"))))
}

impl Forge {
    pub async fn of(checkout: &Checkout, settings: &Settings) -> Result<Self, Refusal> {
        let remote = checkout.remote.as_deref().unwrap_or("origin");
        let unknown = |cause: &str| {
            let fix = "grid settings set forge github|gitlab, and forge.url if its API is elsewhere; or use another delivery mode";
            Refusal::of_step(Step::Request, &format!("the remote {remote} {cause}"), fix.into(), None)
        };
        let (site, path) =
            whereabouts(&Git::at(&checkout.repo), remote).await?.ok_or_else(|| unknown("is not on a forge"))?;
        let kind = match settings.forge {
            ForgeKind::Auto if site.contains("github") => ForgeKind::Github,
            ForgeKind::Auto if site.contains("gitlab") => ForgeKind::Gitlab,
            ForgeKind::Auto => return Err(unknown("does not say which forge it is on")),
            kind => kind,
        };
        let api = Api::new(kind, &site, settings.forge_url.0.trim(), &checkout.repo);
        Ok(Self(if kind == ForgeKind::Github {
            Box::new(github::GitHub { api, path })
        } else {
            Box::new(gitlab::GitLab::new(api, &path))
        }))
    }

    /// Looking first is what keeps a retry from opening a second request.
    pub fn find_or_open(&self, opening: &Opening) -> Result<u64, Refusal> {
        let is_ours =
            |found: &&Described| found.request.state == RequestState::Open || found.request.head == opening.head;
        let listed = self.0.list(&opening.branch)?;
        let number = match listed.iter().filter(is_ours).min_by_key(|found| found.request.state) {
            Some(found) if found.request.state != RequestState::Open => return Ok(found.request.number),
            Some(found) => found.request.number,
            None => self.0.open(opening)?,
        };
        // The attempt that opened it may have got no further.
        self.0.invite(number, &opening.reviewers).map(|()| number)
    }

    /// `answered` are the troubles that need not be read in full again.
    pub fn look(&self, number: u64, answered: &[String]) -> Result<Seen, Refusal> {
        let described = self.0.read(number)?;
        let (request, mut troubles) = (&described.request, Vec::new());
        if request.state == RequestState::Open {
            if request.pipeline == Pipeline::Failed {
                let key = format!("pipeline:{}", request.head.0);
                let jobs = if answered.contains(&key) { String::new() } else { self.0.failures(&described)? };
                troubles.push(Trouble {
                    key,
                    step: Step::Ci,
                    text: format!("the pipeline of {} is red\n{jobs}", request.url),
                });
            }
            if described.has_conflicts {
                troubles.push(Trouble {
                    key: format!("conflict:{}", request.head.0),
                    step: Step::Merged,
                    text: format!("{} conflicts with its base", request.url),
                });
            }
            let mut rights = std::collections::HashMap::new();
            for Remark { id, author, name, place, text } in self.0.remarks(number)? {
                if answered.contains(&id) || text.trim().is_empty() {
                    continue;
                }
                // Anybody can comment on a public request, and an agent must not take orders from them.
                let can_write = rights.get(&author).copied().map_or_else(|| self.0.can_write(&author), Ok)?;
                rights.insert(author, can_write);
                let place = place.map(|place| format!(" on {place}")).unwrap_or_default();
                troubles.extend(can_write.then(|| Trouble {
                    key: id,
                    step: Step::Merged,
                    text: format!("{name} commented{place}: {}", cut(&text, COMMENT_CAP_BYTES)),
                }));
            }
        }
        Ok(Seen { request: described.request, merged: described.merged, troubles })
    }

    pub fn merge(&self, number: u64, head: &ObjectId, style: Style) -> Result<bool, Refusal> {
        self.0.merge(number, head, style)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_gives_its_site_and_path_and_never_its_password() {
        for (url, site, path) in [
            ("git@github.com:acme/shop.git", "https://github.com", "acme/shop"),
            ("ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com", "acme/shop"),
            ("https://me:secret@git.example:8443/a/b/shop/", "https://git.example:8443", "a/b/shop"),
            ("ssh://git@gitlab.example:2222/a/shop.git", "https://gitlab.example", "a/shop"),
        ] {
            assert_eq!(super::locate(url), Some((site.into(), path.into())));
        }
        assert_eq!([super::locate("/srv/a:b/shop.git"), super::locate("file:///srv/shop.git")], [None, None]);
    }
}
