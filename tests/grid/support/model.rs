//! A scripted model on loopback, for the real Claude Code to talk to.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};

use super::{Grid, Value, json};

pub enum Reply {
    /// Ends the turn.
    Say(&'static str),
    Use(&'static str, Value),
    /// An HTTP error.
    Fail(u16),
    /// A usage limit that resets in this many seconds.
    Limit(u64),
}

pub fn bash(command: &str) -> Reply {
    Reply::Use("Bash", json!({ "command": command }))
}

pub fn write_file(path: impl AsRef<std::path::Path>, content: &str) -> Reply {
    Reply::Use("Write", json!({ "file_path": path.as_ref(), "content": content }))
}

#[derive(Default)]
struct Script {
    replies: HashMap<&'static str, VecDeque<Reply>>,
    requests: Vec<(&'static str, Value)>,
}

pub struct Model {
    script: Arc<Mutex<Script>>,
    _server: tokio::runtime::Runtime,
}

impl Model {
    /// A Grid with one project, whose agent is Claude Code talking to a new model.
    pub fn with_shop() -> (Self, Grid) {
        Self::signed_in_with("ANTHROPIC_API_KEY")
    }

    pub fn signed_in_with(variable: &str) -> (Self, Grid) {
        let claude = std::env::var("GRID_TEST_CLAUDE").expect("scripts/test installs Claude Code and names it");
        let server = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (mut grid, script) = (Grid::stopped(), Arc::default());
        std::fs::create_dir_all(grid.root.join("bin")).unwrap();
        std::os::unix::fs::symlink(claude, grid.root.join("bin/claude")).unwrap();
        grid.set_env("ANTHROPIC_BASE_URL", format!("http://{}", listener.local_addr().unwrap()));
        grid.set_env(variable, "dummy");
        grid.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
        grid.set_env("CLAUDE_CODE_MAX_RETRIES", 0);
        grid.set_env("DISABLE_AUTOUPDATER", 1);
        let routes = Router::new().route("/v1/messages", post(answer)).layer(DefaultBodyLimit::disable());
        server.spawn(axum::serve(listener, routes.with_state(Arc::clone(&script))).into_future());
        (Self { script, _server: server }, grid.with_shop("main"))
    }

    /// Adds to what the agent in this role does. With nothing left, it ends its turn.
    pub fn script(&self, role: &'static str, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().replies.entry(role).or_default().extend(replies);
    }

    pub fn replace(&self, role: &'static str, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().replies.insert(role, replies.into_iter().collect());
    }

    /// Every request from the agents in this role.
    pub fn requests(&self, role: &str) -> Vec<Value> {
        let script = self.script.lock().unwrap();
        script.requests.iter().filter(|(from, _)| *from == role).map(|(_, request)| request.clone()).collect()
    }

    /// The whole conversation that the agent in this role last sent, as JSON.
    pub fn heard(&self, role: &str) -> String {
        self.requests(role).last().map(|request| request["messages"].to_string()).unwrap_or_default()
    }
}

async fn answer(State(script): State<Arc<Mutex<Script>>>, Json(request): Json<Value>) -> Response {
    let (mut script, messages) = (script.lock().unwrap(), request["messages"].to_string());
    let has_tools = request["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let roles = ["planner", "builder", "reviewer", "verifier"].into_iter();
    let role = roles.filter(|_| has_tools).find(|role| messages.contains(&format!("You are the {role} for")));
    let role = role.unwrap_or("other");
    let reply = script.replies.get_mut(role).and_then(VecDeque::pop_front).unwrap_or(Reply::Say("Done."));
    script.requests.push((role, request.clone()));
    let id = script.requests.len();
    let error = |kind| Json(json!({ "type": "error", "error": { "type": kind, "message": "scripted failure" } }));
    let (block, delta, stop) = match reply {
        Reply::Say(text) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }), "end_turn")
        }
        Reply::Use(name, input) => (
            json!({ "type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        Reply::Fail(status) => return (StatusCode::from_u16(status).unwrap(), error("api_error")).into_response(),
        Reply::Limit(seconds) => {
            let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds;
            let headers = [
                ("status", "rejected".into()),
                ("reset", reset.to_string()),
                ("representative-claim", "five_hour".into()),
            ];
            let headers = headers.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value));
            return (StatusCode::TOO_MANY_REQUESTS, headers, error("rate_limit_error")).into_response();
        }
    };
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request["model"], "content": [],
        "stop_reason": null, "usage": { "input_tokens": 10_000, "output_tokens": 1 },
    });
    let events = [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 20 } }),
        json!({ "type": "message_stop" }),
    ];
    let stream = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat();
    ([("content-type", "text/event-stream")], stream).into_response()
}
