//! HTTP to a forge: the user's credentials, paging, and rate limits.

use std::{
    cell::RefCell,
    collections::HashMap,
    env,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{LazyLock, Mutex},
    time::Duration,
};

use grid_core::{Code, ForgeKind, Refusal, text::cut};
use grid_system::locked;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use ureq::{
    Agent, Body,
    config::RedirectAuthHeaders,
    http::{Method, Request, Response},
    tls::{RootCerts, TlsConfig},
};

const LONGEST_WAIT_SECONDS: u64 = 60;
const ATTEMPTS: usize = 3;
const PAGE_SIZE: usize = 100;
const MOST_PAGES: usize = 50;
const SEEN_CAP_BYTES: usize = 16 << 20;
const LOG_TAIL_BYTES: usize = 3000;

/// The last answer at each address. A forge does not count a request against the limit if that has not changed.
static SEEN: LazyLock<Mutex<HashMap<String, Page>>> = LazyLock::new(Mutex::default);

#[derive(Clone)]
struct Page {
    etag: String,
    text: String,
    has_more: bool,
}

pub struct Api {
    agent: Agent,
    kind: ForgeKind,
    root: String,
    site: String,
    /// Whether the forge's everyday token variables are meant for this host.
    takes_usual_token: bool,
    repo: PathBuf,
    token: RefCell<Option<String>>,
    needs_token: bool,
}

pub fn escaped(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

/// For a server that the user has named. It trusts the system's certificates, and uses their proxy except on loopback.
pub fn web_agent(url: &str) -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_secs(60)))
        // A repository that was renamed answers with its new address.
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .tls_config(tls);
    let is_loopback = ["http://127.0.0.1", "http://localhost"].iter().any(|start| url.starts_with(start));
    if is_loopback { config.proxy(None) } else { config }.user_agent("grid").build().into()
}

impl Api {
    pub fn new(kind: ForgeKind, site: &str, chosen_root: &str, repo: &Path) -> Self {
        let root = match (kind, site) {
            _ if !chosen_root.is_empty() => chosen_root.trim_end_matches('/').into(),
            (ForgeKind::Github, "https://github.com") => "https://api.github.com".into(),
            (ForgeKind::Github, _) => format!("{site}/api/v3"),
            _ => format!("{site}/api/v4"),
        };
        let agent = web_agent(&root);
        let takes_usual_token = !chosen_root.is_empty() || matches!(site, "https://github.com" | "https://gitlab.com");
        Self {
            agent,
            kind,
            root,
            site: site.into(),
            takes_usual_token,
            repo: repo.into(),
            token: RefCell::default(),
            needs_token: true,
        }
    }

    /// For what may be public.
    pub fn or_anonymous(self) -> Self {
        Self { needs_token: false, ..self }
    }

    /// From the environment, the forge's own command, or git's credential helper, in that order.
    fn find_token(&self) -> Option<String> {
        let host = self.site.split_once("://").map_or("", |(_, host)| host);
        let is_gitlab_host =
            env::var("GITLAB_HOST").is_ok_and(|named| named.trim_end_matches('/').rsplit('/').next() == Some(host));
        let (variables, command): (&[&str], &[&str]) = match self.kind {
            ForgeKind::Github if self.takes_usual_token => {
                (&["GH_TOKEN", "GITHUB_TOKEN"], &["gh", "auth", "token", "--hostname", host])
            }
            ForgeKind::Github => (&["GH_ENTERPRISE_TOKEN"], &["gh", "auth", "token", "--hostname", host]),
            _ if self.takes_usual_token || is_gitlab_host => {
                (&["GITLAB_TOKEN"], &["glab", "config", "get", "token", "--host", host])
            }
            _ => (&[], &["glab", "config", "get", "token", "--host", host]),
        };
        let printed = |argv: &[&str], input: &str| {
            let mut command = Command::new(argv[0]);
            command
                .args(&argv[1..])
                .current_dir(&self.repo)
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never")
                .env_remove("GITLAB_TOKEN");
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
            let _ = child.stdin.take()?.write_all(input.as_bytes());
            String::from_utf8(child.wait_with_output().ok().filter(|output| output.status.success())?.stdout).ok()
        };
        let given = |token: String| Some(token.trim().to_owned()).filter(|token| !token.is_empty());
        let from_helper = || {
            Some(
                printed(&["git", "credential", "fill"], &format!("url={}\n\n", self.site))?
                    .lines()
                    .find_map(|line| line.strip_prefix("password="))?
                    .to_owned(),
            )
        };
        variables
            .iter()
            .find_map(|name| given(env::var(name).ok()?))
            .or_else(|| given(printed(command, "")?))
            .or_else(from_helper)
    }

    fn signed_out(&self, cause: &str) -> Refusal {
        let fix = if self.kind == ForgeKind::Github {
            "run gh auth login, or set GH_TOKEN"
        } else {
            "run glab auth login, or set GITLAB_TOKEN"
        };
        Refusal::contract(format!("{cause} for {}", self.site), format!("{fix} and grid restart"))
    }

    /// Any reply but one that asks for a wait or for other credentials.
    fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        etag: Option<&str>,
    ) -> Result<Response<Body>, Refusal> {
        let unreachable = |error: &dyn std::error::Error| {
            Refusal::failure(format!("{} did not answer: {error}", self.root), "check the network")
        };
        for attempt in 1..=ATTEMPTS {
            let token = self.token.take().or_else(|| self.find_token());
            let request = Request::builder().method(&method).uri(format!("{}{path}", self.root));
            let request = etag.into_iter().fold(request, |request, etag| request.header("if-none-match", etag));
            let request = match &token {
                Some(token) => request.header("authorization", format!("Bearer {token}")),
                None if self.needs_token => return Err(self.signed_out("there are no credentials")),
                None => request,
            };
            let sent = match body {
                Some(body) => request
                    .header("content-type", "application/json")
                    .body(body.to_string())
                    .map(|request| self.agent.run(request)),
                None => request.body(()).map(|request| self.agent.run(request)),
            };
            let response = sent.map_err(|error| unreachable(&error))?.map_err(|error| unreachable(&error))?;
            match (response.status().as_u16(), wait_asked(&response)) {
                // The token is looked up afresh, in case it has been renewed.
                (401, _) if attempt == 1 => continue,
                (401, _) if method != Method::PUT => {
                    return Err(self.signed_out("the token has expired or been revoked"));
                }
                (403 | 429, Some(seconds)) if seconds <= LONGEST_WAIT_SECONDS && attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_secs(seconds))
                }
                (403 | 429, Some(seconds)) => {
                    return Err(Refusal::contract(
                        format!("{} is limiting requests", self.site),
                        format!("wait {seconds} s"),
                    ));
                }
                _ => return Ok(response).inspect(|_| *self.token.borrow_mut() = token),
            }
        }
        Err(self.signed_out("no request was accepted"))
    }

    /// What is not there, or not for this user to know, is refused as not found.
    fn text(&self, path: &str, mut response: Response<Body>) -> Result<String, Refusal> {
        let (status, text) = (response.status(), response.body_mut().read_to_string().unwrap_or_default());
        let code = match status.as_u16() {
            _ if status.is_success() => return Ok(text),
            403 | 404 if !text.contains("rate limit") => Code::NotFound,
            _ => Code::ContractNotSatisfied,
        };
        Err(Refusal::new(
            code,
            format!("{}{path} answered {status}: {}", self.root, cut(&text, 500)),
            "mend what the forge names",
        ))
    }

    fn parse<T: DeserializeOwned>(&self, path: &str, text: &str) -> Result<T, Refusal> {
        let unread = |error| {
            Refusal::contract(format!("{}{path} cannot be read: {error}", self.root), "check the setting forge.url")
        };
        serde_json::from_str(text).map_err(unread)
    }

    fn page(&self, path: &str) -> Result<Page, Refusal> {
        let address = format!("{}{path}", self.root);
        let seen = locked(&SEEN).get(&address).cloned();
        let response = self.send(Method::GET, path, None, seen.as_ref().map(|seen| &*seen.etag))?;
        if let Some(seen) = seen.filter(|_| response.status() == 304) {
            return Ok(seen);
        }
        let has_more =
            header(&response, "link").contains("rel=\"next\"") || !header(&response, "x-next-page").is_empty();
        let page = Page { etag: header(&response, "etag").into(), has_more, text: self.text(path, response)? };
        let mut all = locked(&SEEN);
        if all.values().map(|page| page.text.len()).sum::<usize>() > SEEN_CAP_BYTES {
            all.clear();
        }
        // A full page can stay the same while another is added after it.
        let may_grow = !has_more
            && serde_json::from_str::<Vec<IgnoredAny>>(&page.text).is_ok_and(|items| items.len() >= PAGE_SIZE);
        all.extend((!page.etag.is_empty() && !may_grow).then(|| (address, page.clone())));
        Ok(page)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Refusal> {
        self.parse(path, &self.page(path)?.text)
    }

    pub fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Refusal> {
        self.get(path).map(Some).or_else(|refusal| if refusal.code == Code::NotFound { Ok(None) } else { Err(refusal) })
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T, Refusal> {
        self.parse(path, &self.text(path, self.send(Method::POST, path, Some(body), None)?)?)
    }

    /// Whether it was done. The statuses that mean "not now" or "not you" are no error, unless it never can be.
    pub fn put(&self, path: &str, body: &Value) -> Result<bool, Refusal> {
        let response = self.send(Method::PUT, path, Some(body), None)?;
        let may_wait = matches!(response.status().as_u16(), 401 | 403 | 405 | 406 | 409 | 422);
        match self.text(path, response) {
            Err(refusal) if refusal.message.contains("are not allowed") => {
                Err(Refusal { fix: "set deliver.style to one that the repository allows".into(), ..refusal })
            }
            Err(_) if may_wait => Ok(false),
            done => done.map(|_| true),
        }
    }

    /// Every page. They are asked for by number, so that a link in a reply cannot draw the token elsewhere.
    pub fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Refusal> {
        let (mut pages, joint) = (Vec::new(), if path.contains('?') { '&' } else { '?' });
        for number in 1..=MOST_PAGES {
            let page = self.page(&format!("{path}{joint}per_page={PAGE_SIZE}&page={number}"))?;
            pages.push(self.parse(path, &page.text)?);
            if !page.has_more {
                break;
            }
        }
        Ok(pages)
    }

    pub fn all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Refusal> {
        Ok(self.pages::<Vec<T>>(path)?.into_iter().flatten().collect())
    }

    /// The end of a job's log, however long that is.
    pub fn log_tail(&self, path: &str) -> Option<String> {
        let mut log = self
            .send(Method::GET, path, None, None)
            .ok()
            .filter(|response| response.status().is_success())?
            .into_body()
            .into_reader();
        let mut tail = Vec::new();
        while (&mut log).take(1 << 16).read_to_end(&mut tail).ok()? > 0 {
            tail.drain(..tail.len().saturating_sub(LOG_TAIL_BYTES));
        }
        Some(String::from_utf8_lossy_owned(tail))
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// The seconds that a rate limit asks for.
fn wait_asked(response: &Response<Body>) -> Option<u64> {
    let now = grid_system::now().unsigned_abs() / 1000;
    let reset = header(response, "x-ratelimit-reset")
        .parse::<u64>()
        .ok()
        .filter(|_| header(response, "x-ratelimit-remaining") == "0");
    let unsaid = (response.status() == 429).then_some(LONGEST_WAIT_SECONDS);
    header(response, "retry-after").parse().ok().or(reset.map(|reset| reset.saturating_sub(now) + 1)).or(unsaid)
}
