//! One issue on GitHub or GitLab, by its address.

use std::path::Path;

use grid_core::{ForgeKind, Refusal};
use serde::Deserialize;

use super::{
    api::{Api, escaped},
    locate,
};

#[derive(Deserialize)]
pub struct Issue {
    pub title: String,
    #[serde(alias = "description")]
    pub body: Option<String>,
    /// Its address, less any password.
    #[serde(skip)]
    pub address: String,
}

impl Issue {
    /// `root` is the forge's API, if the user has named one. It is used only for its own site.
    pub fn fetch(url: &str, root: &str) -> Result<Self, Refusal> {
        let wrong = || {
            Refusal::usage(
                "that is not the address of an issue",
                "give one like https://github.com/owner/repo/issues/12",
            )
        };
        let (site, path) = locate(url.split(['#', '?']).next().unwrap_or(url))
            .filter(|_| url.starts_with("http"))
            .ok_or_else(wrong)?;
        let (rest, number) = path
            .rsplit_once('/')
            .and_then(|(rest, number)| Some((rest, number.parse::<u64>().ok()?)))
            .ok_or_else(wrong)?;
        let (kind, route) = match (rest.split_once("/-/"), rest.strip_suffix("/issues")) {
            (Some((project, "issues" | "work_items")), _) => {
                (ForgeKind::Gitlab, format!("/projects/{}/issues/{number}", escaped(project)))
            }
            (None, Some(repo)) => (ForgeKind::Github, format!("/repos/{repo}/issues/{number}")),
            _ => return Err(wrong()),
        };
        let root = if format!("{root}/").starts_with(&format!("{site}/")) { root } else { "" };
        let (found, address) = (
            Api::new(kind, &site, root, Path::new(".")).or_anonymous().find::<Self>(&route)?,
            format!("{site}/{path}"),
        );
        let fix = "check the address, and for a private one sign in with gh auth login or glab auth login";
        found
            .map(|issue| Self { address: address.clone(), ..issue })
            .ok_or_else(|| Refusal::not_found(format!("{address} cannot be read"), fix))
    }
}
