//! A blocking client, so that a plain verb starts no async runtime.

use std::time::Duration;

use grid_core::Refusal;
use serde::de::DeserializeOwned;
use ureq::{Agent, Body, RequestBuilder, http::Response};

use crate::{ASSISTANT_HEADER, Failure, HEALTH_PATH, Health, Method, REQUEST_CAP_BYTES, Route};

/// Each page of a larger buffer would cost every command a page fault.
const BUFFER_BYTES: usize = 16 << 10;

pub struct Client {
    agent: Agent,
    url: String,
    token: String,
    is_assistant: bool,
    timeout: Option<Duration>,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        // The daemon is on loopback, so a proxy could only leak the token.
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let config = config.input_buffer_size(BUFFER_BYTES).output_buffer_size(BUFFER_BYTES).build();
        Self { agent: config.into(), url: url.into(), token: token.into(), is_assistant: false, timeout: None }
    }

    /// Marks requests as coming from the owner's own agent, which may not approve.
    pub fn for_assistant(self, is_assistant: bool) -> Self {
        Self { is_assistant, ..self }
    }

    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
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
        let url = format!("{}{}", self.url, R::PATH);
        self.reply(match R::METHOD {
            Method::Get => {
                let query = serde_urlencoded::to_string(request).map_err(|error| unsendable(&error))?;
                let request = self.agent.get(format!("{url}?{query}")).config();
                self.signed(request.output_buffer_size(BUFFER_BYTES + query.len()).build()).call()
            }
            Method::Post => {
                let body = serde_json::to_vec(request).map_err(|error| unsendable(&error))?;
                if body.len() > REQUEST_CAP_BYTES {
                    return Err(Failure::too_large());
                }
                self.signed(self.agent.post(url)).content_type("application/json").send(&body)
            }
        })
    }

    fn signed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        let request = request.config().timeout_global(self.timeout).build();
        let request = request.header("authorization", format!("Bearer {}", self.token));
        if self.is_assistant { request.header(ASSISTANT_HEADER, "1") } else { request }
    }

    fn reply<T: DeserializeOwned>(&self, sent: Result<Response<Body>, ureq::Error>) -> Result<T, Refusal> {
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
