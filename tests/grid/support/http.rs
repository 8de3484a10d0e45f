//! Requests to a test's own daemon.

use ureq::{Body, RequestBuilder, http};

use super::{Grid, Value};

/// One run of the daemon, for a test that sends it many requests and expects some to fail.
pub struct Api {
    pub url: String,
    pub token: String,
    agent: ureq::Agent,
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
}

impl Api {
    pub fn of(grid: &Grid) -> Self {
        Self { url: grid.announced()["url"].as_str().unwrap().into(), token: grid.token(), agent: agent() }
    }

    pub fn get(&self, route: &str) -> Option<Value> {
        reply(self.signed(self.agent.get(format!("{}/api/{route}", self.url))).call())
    }

    pub fn post(&self, route: &str, body: Value) -> Option<Value> {
        reply(self.signed(self.agent.post(format!("{}/api/{route}", self.url))).send(body.to_string()))
    }

    fn signed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        request.header("authorization", format!("Bearer {}", self.token))
    }
}

/// The reply or the refusal, or none if the daemon did not answer.
fn reply(response: Result<http::Response<Body>, ureq::Error>) -> Option<Value> {
    serde_json::from_slice(&response.ok()?.body_mut().read_to_vec().ok()?).ok()
}

pub fn send(grid: &Grid, line: &str, headers: &[(&str, &str)], body: &str) -> http::Response<Body> {
    let (method, path) = line.split_once(' ').unwrap();
    let request = http::Request::builder().method(method).uri(format!("{}{path}", grid.url()));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let agent = agent();
    if method == "GET" { agent.run(request.body(()).unwrap()) } else { agent.run(request.body(body).unwrap()) }.unwrap()
}

/// The markup of one of the board's views.
#[track_caller]
pub fn view(grid: &Grid, address: &str) -> String {
    let token = format!("Bearer {}", grid.token());
    let mut response = send(grid, &format!("GET /view{address}"), &[("authorization", &token)], "");
    assert_eq!(response.status(), 200, "{address}");
    std::io::read_to_string(response.body_mut().as_reader()).unwrap()
}

pub fn as_owner(grid: &Grid, line: &str, body: &str) -> (u16, Value) {
    let mut response = send(grid, line, &[("authorization", &format!("Bearer {}", grid.token()))], body);
    (response.status().as_u16(), serde_json::from_reader(response.body_mut().as_reader()).unwrap())
}
