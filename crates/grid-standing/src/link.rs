//! An agent's link to its daemon, which outlasts that daemon's restarts.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use grid_api::{Client, Home, Route, signing::Identity};
use grid_core::{Code, Refusal};
use grid_system::locked;

/// Longer than the daemon holds any request. A stream is opened afresh this often, so that a dead one is noticed.
const LONGEST_CALL: Duration = Duration::from_secs(90);
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Address {
    pub home: Home,
    /// None for the daemon in that home.
    pub url: Option<String>,
}

impl Address {
    pub fn new(home: Home, url: Option<String>) -> Result<Self, Refusal> {
        let url = url.map(|url| url.trim().trim_end_matches('/').to_owned()).filter(|url| !url.is_empty());
        let is_usable = |url: &str| {
            let (scheme, place) = url.split_once("://").unwrap_or_default();
            let host =
                place.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(place, |(host, _)| host);
            !place.contains(['/', '@'])
                && (scheme == "https" || (scheme == "http" && ["127.0.0.1", "localhost", "[::1]"].contains(&host)))
        };
        if url.as_deref().is_some_and(|url| url == "https://api.usegrid.dev") {
            return Err(Refusal::usage(
                "GRID_URL names a hosted service that Grid does not connect to",
                "unset it, to use your own daemon",
            ));
        }
        if url.as_deref().is_some_and(|url| !is_usable(url)) {
            let fix = "give https://<host> for a TLS proxy, or http://127.0.0.1:<port> for an SSH tunnel; unset it for your own daemon";
            return Err(Refusal::usage("GRID_URL is not the address of a daemon that can be reached privately", fix));
        }
        Ok(Self { home, url })
    }

    pub(crate) fn variables(&self) -> [(&'static str, String); 2] {
        [("GRID_HOME", self.home.root.display().to_string()), ("GRID_URL", self.url.clone().unwrap_or_default())]
    }

    pub fn current(&self) -> Result<String, Refusal> {
        let local = || Some(self.home.daemon()?.url);
        self.url.clone().or_else(local).ok_or_else(|| Refusal::failure("the daemon is not running", "grid start"))
    }
}

pub struct Link {
    pub address: Address,
    identity: Arc<Identity>,
    client: Mutex<Option<(String, Arc<Client>)>>,
}

impl Link {
    pub fn open(address: Address, key: &Path) -> Result<Self, Refusal> {
        let text = grid_system::read_text(key).map_err(|error| Refusal::file(key, error))?;
        let identity = Identity::read(&text).ok_or_else(|| Refusal::file(key, "it is not an agent's key"))?;
        Ok(Self { address, identity: identity.into(), client: Mutex::default() })
    }

    pub fn client(&self) -> Result<Arc<Client>, Refusal> {
        let (url, mut known) = (self.address.current()?, locked(&self.client));
        known.take_if(|(earlier, _)| *earlier != url);
        let new = || (url.clone(), Client::signing(&url, self.identity.clone()).within(LONGEST_CALL).into());
        Ok(known.get_or_insert_with(new).1.clone())
    }

    pub async fn call<R: Route + Sync>(self: &Arc<Self>, request: R) -> Result<R::Reply, Refusal> {
        let link = self.clone();
        let called = tokio::task::spawn_blocking(move || link.client()?.call(&request)).await;
        called.unwrap_or_else(|error| Err(Refusal::failure(error.to_string(), "try again")))
    }

    /// Tries until the daemon answers, for a request that is safe to repeat.
    pub async fn surely<R: Route + Sync + Clone>(self: &Arc<Self>, request: R) -> Result<R::Reply, Refusal> {
        let mut pause = FIRST_RETRY;
        loop {
            match self.call(request.clone()).await {
                Err(refusal) if refusal.code == Code::Failure => tokio::time::sleep(pause).await,
                answer => return answer,
            }
            pause = (pause * 2).min(LONGEST_RETRY);
        }
    }
}
