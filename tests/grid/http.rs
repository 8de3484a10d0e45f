//! The HTTP API, and who may use it.

use std::{
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
};

use crate::support::{
    http::{as_owner, send},
    *,
};

const NEW: &str = r#"{"title": "Over HTTP", "type": "bug"}"#;

#[test]
fn every_route_but_health_needs_the_token() {
    let grid = Grid::shop();
    let pid = grid.pid();
    assert!(grid.url().starts_with("http://127.0.0.1:"));
    assert_eq!(send(&grid, "GET /_health", &[], "").status(), 200);
    for (path, methods) in as_owner(&grid, "GET /api/openapi.json", "").1["paths"].as_object().unwrap() {
        let line = format!("{} {path}", methods.as_object().unwrap().keys().next().unwrap().to_uppercase());
        for headers in [&[][..], &[("authorization", "Bearer wrong")]].into_iter().filter(|_| path != "/_health") {
            assert_eq!(send(&grid, &line, headers, NEW).status(), 401, "{line}");
        }
    }
    assert_eq!((&grid.data("card ls")["cards"], grid.pid()), (&json!([]), pid));
    assert_eq!(grid.home.join("active-token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[cfg(target_os = "linux")]
fn the_daemon_listens_on_loopback_and_nowhere_else() {
    const LISTENING: &str = "0A";
    let grid = Grid::shop();
    let process = std::path::PathBuf::from(format!("/proc/{}", grid.pid()));
    let descriptors = process.join("fd").read_dir().unwrap().filter_map(|entry| entry.ok()?.path().read_link().ok());
    let own = Vec::from_iter(descriptors.map(|target| target.display().to_string()));
    let tables = ["net/tcp", "net/tcp6"].map(|name| std::fs::read_to_string(process.join(name)).unwrap_or_default());
    let rows = tables.iter().flat_map(|table| table.lines()).map(|row| Vec::from_iter(row.split_whitespace()));
    let listening = rows.filter(|row| row[3] == LISTENING && own.contains(&format!("socket:[{}]", row[9])));
    let port: u16 = grid.url().rsplit(':').next().unwrap().parse().unwrap();
    let loopback = format!("{:08X}:{port:04X}", u32::from_ne_bytes([127, 0, 0, 1]));
    assert_eq!(Vec::from_iter(listening.map(|row| row[1])), [loopback]);
}

#[test]
fn another_origin_or_host_is_refused_even_with_the_token() {
    let grid = Grid::shop();
    let token = format!("Bearer {}", grid.token());
    for header in [("origin", "https://other.example"), ("origin", "http://127.0.0.1:1"), ("host", "other.example")] {
        for line in ["POST /api/card/new", "GET /api/events"] {
            let response = send(&grid, line, &[("authorization", &token), header], NEW);
            assert_eq!(response.status(), 403, "{line} {header:?}");
            assert!(!response.headers().contains_key("access-control-allow-origin"));
        }
    }
    assert_eq!(grid.data("card ls")["cards"], json!([]));
}

#[test]
fn refusals_have_a_status_a_code_and_a_fix() {
    let grid = Grid::shop();
    assert_eq!(as_owner(&grid, "POST /api/card/new", NEW).1["card"]["type"], "bug");
    for (line, body, status, code) in [
        ("POST /api/card/new", "{", 400, "usage"),
        ("POST /api/card/new", r#"{"title": "x", "colour": 1}"#, 400, "usage"),
        ("GET /api/card/show?card=9", "", 404, "not_found"),
        ("GET /api/nothing", "", 404, "not_found"),
        ("POST /api/card/move", r#"{"card": "1", "stage": "review"}"#, 422, "contract_not_satisfied"),
    ] {
        let (found, reply) = as_owner(&grid, line, body);
        assert_eq!((found, reply["error"]["code"].as_str()), (status, Some(code)), "{line} {body}");
        assert_ne!(reply["error"]["fix"], "");
    }
}

#[test]
fn the_event_stream_replays_and_then_follows() {
    let grid = Grid::shop();
    grid.ok("card new Before");
    let stream = send(&grid, "GET /api/events?since=0", &[("authorization", &format!("Bearer {}", grid.token()))], "");
    let lines = BufReader::new(stream.into_body().into_reader()).lines().map(Result::unwrap);
    let mut events = lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    assert_eq!(events.next().unwrap()["card"], "shop-1");
    grid.ok("card new After");
    let event = events.next().unwrap();
    assert_eq!((&event["card"], &event["summary"]), (&json!("shop-2"), &json!("filed")));
}

#[test]
fn every_route_and_type_is_described() {
    let (_, document) = as_owner(&Grid::shop(), "GET /api/openapi.json", "");
    let mut routes = String::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            routes += &format!("{method} {path}: {}\n", operation["summary"].as_str().unwrap_or_default());
        }
    }
    insta::assert_snapshot!(routes);
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference}");
    }
}
