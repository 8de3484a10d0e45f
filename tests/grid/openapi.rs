//! The published description of the API.

use std::{env, process::Command};

use crate::support::{http::as_owner, *};

const PUBLISHED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json");

#[test]
fn the_published_description_is_the_one_that_is_served() {
    let served = as_owner(&Grid::shop(), "GET /api/openapi.json", "").1;
    assert_generated(PUBLISHED, &format!("{served:#}\n"));
}

/// Has each request name a card and a project that exist, so that it gets past "not found". Those that remove them do not.
fn aimed_at_the_demo(mut description: Value) -> Value {
    let known = [("card", json!(["1", "2", "3", "4", "5", "6", "7", "8", "9"])), ("project", json!(["demo"]))];
    for (_, path) in description["paths"].as_object_mut().unwrap().iter_mut().filter(|(path, _)| !path.ends_with("/rm"))
    {
        for (name, values) in &known {
            let in_query = path
                .pointer("/get/parameters")
                .and_then(|all| all.as_array()?.iter().position(|one| one["name"] == *name));
            let in_body = format!("/post/requestBody/content/application~1json/schema/properties/{name}");
            let schema = path.pointer_mut(&in_query.map_or(in_body, |at| format!("/get/parameters/{at}/schema")));
            schema.into_iter().for_each(|schema| schema["enum"] = values.clone());
        }
    }
    description
}

/// The demo's project has no repository, so nothing that is generated can be run as a command.
#[test]
#[ignore = "slow"]
fn schemathesis_finds_no_answer_that_the_description_does_not_allow() {
    let grid = Grid::stopped();
    ["start", "demo", "settings set notify off"].iter().for_each(|line| drop(grid.ok(line)));
    grid.scratch("api.json", aimed_at_the_demo(serde_json::from_str(&read(PUBLISHED)).unwrap()).to_string());
    let mut command = Command::new(env::var("GRID_TEST_SCHEMATHESIS").expect("scripts/test --slow sets it"));
    command.current_dir(&grid.root).env_clear().args(["run", "api.json", "--url", &grid.url()]);
    command.args(["--header", &format!("Authorization: Bearer {}", grid.token())]);
    // These stop the daemon, replace the cards, wait, or take a path on this machine.
    command.args([
        "--exclude-path-regex",
        "^/api/(shutdown|demo|events|wait|init|agent/(listen|ask)|runner/add|plugin/(inspect|install))$",
    ]);
    let checks =
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth";
    command.args([
        "--checks",
        checks,
        "--seed",
        "1",
        "--max-examples",
        "20",
        "--phases",
        "coverage,fuzzing",
        "--no-color",
        "--warnings",
        "off",
    ]);
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(grid.data("status")["running"], true);
}
