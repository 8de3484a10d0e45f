//! A blocking client, so that a plain verb starts no async runtime.

use std::{
    io::{BufRead, BufReader},
    sync::{Arc, Mutex},
    time::Duration,
};

use grid_core::{Refusal, network::Delivery};
use grid_system::locked;
use serde::de::DeserializeOwned;
use ureq::{
    Agent, Body, RequestBuilder,
    http::Response,
    tls::{RootCerts, TlsConfig},
    unversioned::resolver::DefaultResolver,
};

use crate::{
    ASSISTANT_HEADER, Failure, HEALTH_PATH, Health, LISTEN_PATH, Method, REQUEST_CAP_BYTES, Route,
    signing::{Covered, Identity, RUN_HEADER, SIGNATURE_HEADER},
    socket::Socket,
};

/// Each page of a larger buffer would cost every command a page fault.
const BUFFER_BYTES: usize = 16 << 10;

pub struct Client {
    agent: Agent,
    url: String,
    credential: Credential,
    is_assistant: bool,
    timeout: Option<Duration>,
    /// How long a reply may take to begin.
    patience: Option<Duration>,
}

enum Credential {
    Token(String),
    /// With the daemon's run, as last learnt.
    Key(Arc<Identity>, Mutex<String>),
}

type Sent = Result<Response<Body>, ureq::Error>;

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        Self::with(url, Credential::Token(token.into()))
    }

    /// For a standing agent.
    pub fn signing(url: &str, identity: Arc<Identity>) -> Self {
        Self::with(url, Credential::Key(identity, Mutex::default()))
    }

    fn with(url: &str, credential: Credential) -> Self {
        // The daemon is on loopback, so a proxy could only leak the token.
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let config = config.input_buffer_size(BUFFER_BYTES).output_buffer_size(BUFFER_BYTES);
        let config = config.tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build()).build();
        let (agent, url) = match url.strip_prefix("unix:") {
            Some(path) => {
                (Agent::with_parts(config, Socket(path.into()), DefaultResolver::default()), "http://127.0.0.1")
            }
            None => (config.into(), url),
        };
        Self { agent, url: url.into(), credential, is_assistant: false, timeout: None, patience: None }
    }

    /// Marks requests as coming from the owner's own agent, which may not approve.
    pub fn for_assistant(self, is_assistant: bool) -> Self {
        Self { is_assistant, ..self }
    }

    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// For a request that waits on nothing, so that a daemon which has frozen is noticed.
    pub fn prompt(self) -> Self {
        Self { patience: Some(Duration::from_secs(20)), ..self }
    }

    pub fn health(&self) -> Result<Health, Refusal> {
        let request = self.agent.get(format!("{}{HEALTH_PATH}", self.url));
        self.reply(request.config().timeout_global(self.timeout).build().call())
    }

    pub fn call<R: Route>(&self, request: &R) -> Result<R::Reply, Refusal> {
        self.call_as(request)
    }

    /// Reads the reply as a type of the caller's choosing.
    pub fn call_as<R: Route, T: DeserializeOwned>(&self, request: &R) -> Result<T, Refusal> {
        let unsendable = |error: &dyn std::error::Error| {
            Refusal::usage(format!("the request cannot be sent: {error}"), "use paths and text that are valid UTF-8")
        };
        self.reply(match R::METHOD {
            Method::Get => {
                let query = serde_urlencoded::to_string(request).map_err(|error| unsendable(&error))?;
                self.send(&format!("{}{}{query}", R::PATH, if query.is_empty() { "" } else { "?" }), None)
            }
            Method::Post => {
                let body = serde_json::to_vec(request).map_err(|error| unsendable(&error))?;
                if body.len() > REQUEST_CAP_BYTES {
                    return Err(Failure::too_large());
                }
                self.send(R::PATH, Some(&body))
            }
        })
    }

    /// Calls `take` with each delivery after this one, and with none at each sign of life, until the stream ends.
    pub fn listen(&self, after: i64, mut take: impl FnMut(Option<Delivery>)) -> Result<(), Refusal> {
        match self.send(&format!("{LISTEN_PATH}?after={after}"), None) {
            Ok(response) if response.status().is_success() => {
                let lines = BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok);
                lines
                    .for_each(|line| take(line.strip_prefix("data:").and_then(|data| serde_json::from_str(data).ok())));
                Ok(())
            }
            refused => self.reply(refused),
        }
    }

    /// A signed request is sent again if the daemon has started since the last.
    fn send(&self, target: &str, body: Option<&[u8]>) -> Sent {
        let response = self.send_once(target, body)?;
        let (Credential::Key(_, run), Some(named)) = (&self.credential, response.headers().get(RUN_HEADER)) else {
            return Ok(response);
        };
        *locked(run) = named.to_str().unwrap_or_default().into();
        self.send_once(target, body)
    }

    fn send_once(&self, target: &str, body: Option<&[u8]>) -> Sent {
        let url = format!("{}{target}", self.url);
        match body {
            Some(body) => {
                self.signed(self.agent.post(url), "POST", target, body).content_type("application/json").send(body)
            }
            None => {
                let request = self.agent.get(url).config().output_buffer_size(BUFFER_BYTES + target.len()).build();
                self.signed(request, "GET", target, &[]).call()
            }
        }
    }

    fn signed<B>(&self, request: RequestBuilder<B>, method: &str, target: &str, body: &[u8]) -> RequestBuilder<B> {
        let request = request.config().timeout_global(self.timeout).timeout_recv_response(self.patience).build();
        let request = if self.is_assistant { request.header(ASSISTANT_HEADER, "1") } else { request };
        match &self.credential {
            Credential::Token(token) => request.header("authorization", format!("Bearer {token}")),
            Credential::Key(identity, run) => {
                let run = &locked(run).clone();
                let now = grid_system::now();
                request.header(SIGNATURE_HEADER, identity.sign(&Covered { run, method, target, body }, now))
            }
        }
    }

    fn reply<T: DeserializeOwned>(&self, sent: Sent) -> Result<T, Refusal> {
        let mut response = sent.map_err(|error| self.unreachable(&error))?;
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_vec();
        let body = body.map_err(|error| self.unreachable(&error))?;
        let read = if response.status().is_success() {
            serde_json::from_slice(&body).map(Ok)
        } else {
            serde_json::from_slice(&body).map(|failure: Failure| Err(failure.error))
        };
        read.unwrap_or_else(|error| {
            let message = format!("the daemon at {} gave an answer that this grid cannot read: {error}", self.url);
            Err(Refusal::failure(message, "grid restart, so that both are the same version"))
        })
    }

    fn unreachable(&self, error: &ureq::Error) -> Refusal {
        use std::io::ErrorKind::{ConnectionRefused, NetworkUnreachable, PermissionDenied};
        let fix = match error {
            ureq::Error::Io(io) if matches!(io.kind(), PermissionDenied | NetworkUnreachable | ConnectionRefused) => {
                "if this shell is sandboxed, allow it to connect to loopback; see grid help recovery"
            }
            _ => "see grid status and grid logs, then grid restart",
        };
        Refusal::failure(format!("the daemon at {} did not answer: {error}", self.url), fix)
    }
}

impl Failure {
    pub fn too_large() -> Refusal {
        Refusal::usage("a request is limited to 16 MiB", "send less at once")
    }
}
