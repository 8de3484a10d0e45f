//! Requests to a test's own daemon.

use ureq::{Body, http};

use super::{Grid, Value};

pub fn send(grid: &Grid, line: &str, headers: &[(&str, &str)], body: &str) -> http::Response<Body> {
    let (method, path) = line.split_once(' ').unwrap();
    let request = http::Request::builder().method(method).uri(format!("{}{path}", grid.url()));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build());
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
