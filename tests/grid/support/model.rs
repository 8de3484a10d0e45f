//! A scripted model on loopback, for real agents to talk to.

use std::{
    collections::{HashMap, VecDeque},
    os::unix::fs::symlink,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};

use super::{Grid, NOTE, Value, json, tool, write};

pub enum Reply {
    /// Ends the turn.
    Say(&'static str),
    Use(&'static str, Value),
    /// An HTTP error.
    Fail(u16),
    /// A usage limit that resets in this many seconds.
    Limit(u64),
    /// The same reply, with so many tokens that Claude Code then compacts its history.
    Crowded(Box<Reply>),
}

pub fn bash(command: &str) -> Reply {
    Reply::Use("Bash", json!({ "command": command }))
}

pub fn write_file(path: impl AsRef<std::path::Path>, content: &str) -> Reply {
    Reply::Use("Write", json!({ "file_path": path.as_ref(), "content": content }))
}

pub fn finish(grid: &Grid) -> Reply {
    bash(&format!("grid execution finish --note {}", grid.scratch("note.md", NOTE)))
}

pub fn which_database() -> Reply {
    let options = ["SQLite", "Postgres"].map(|label| json!({ "label": label, "description": format!("Use {label}") }));
    let question = json!({ "question": "Which db?", "header": "DB", "multiSelect": false, "options": options });
    Reply::Use("AskUserQuestion", json!({ "questions": [question] }))
}

#[derive(Default)]
struct Script {
    replies: HashMap<&'static str, VecDeque<Reply>>,
    requests: Vec<(&'static str, Value)>,
    /// The role of each reply that it has given. All have the same usage.
    served: Vec<&'static str>,
}

const INPUT_TOKENS: u64 = 10_000;
const OUTPUT_TOKENS: u64 = 20;

impl Script {
    fn next(&mut self, request: &Value) -> (Reply, usize) {
        let has_tools = request["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let (roles, messages) =
            (["planner", "builder", "reviewer", "verifier", "writer"].into_iter(), conversation(request));
        let role = roles.filter(|_| has_tools).find(|role| messages.contains(&format!("You are the {role} for")));
        let standing = [
            ("triager", "Your name is triager"),
            ("researcher", "Your name is researcher"),
            ("memory", "You keep an agent"),
        ];
        let system = request["system"].to_string();
        let role = role
            .or(standing.iter().find(|(_, words)| system.contains(words)).map(|(name, _)| *name))
            .unwrap_or("other");
        let is_compacting = messages.contains("Respond with TEXT ONLY");
        let reply = self
            .replies
            .get_mut(role)
            .filter(|_| !is_compacting)
            .and_then(VecDeque::pop_front)
            .unwrap_or(Reply::Say("Done."));
        self.requests.push((role, request.clone()));
        self.served.extend(matches!(reply, Reply::Say(_) | Reply::Use(..)).then_some(role));
        (reply, self.requests.len())
    }
}

fn conversation(request: &Value) -> String {
    // In tmux the opening is at the end of the system prompt.
    let system = request["system"].to_string();
    let opening =
        system.find(" for Grid card ").and_then(|at| system[..at].rfind("You are the ")).map_or("", |at| &system[at..]);
    format!("{opening}{}", request.get("messages").unwrap_or(&request["input"]))
}

fn stream(events: &[Value]) -> ([(&'static str, &'static str); 1], String) {
    let line = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    ([("content-type", "text/event-stream")], events.iter().map(line).collect())
}

fn in_seconds(seconds: u64) -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds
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

    /// The same, on this runtime, with every agent installed.
    pub fn on(runtime: &str) -> (Self, Grid) {
        Self::on_in(Grid::stopped(), runtime)
    }

    pub fn on_in(grid: Grid, runtime: &str) -> (Self, Grid) {
        let (model, grid) = Self::beside(grid, "CLAUDE_CODE_OAUTH_TOKEN");
        let grid = grid.with_shop("main");
        symlink(tool("GRID_TEST_CODEX"), grid.root.join("bin/codex")).unwrap();
        let url = &grid.env.iter().find(|(name, _)| name == "ANTHROPIC_BASE_URL").unwrap().1;
        let provider = format!(
            "{{ name = 'mock', base_url = '{url}/v1', wire_api = 'responses', request_max_retries = 0, stream_max_retries = 0 }}"
        );
        let codex = format!(
            "model = 'mock'\nmodel_provider = 'mock'\nfeatures.plugins = false\nmodel_providers.mock = {provider}\n"
        );
        write(grid.repo.home.join(".codex/config.toml"), codex);
        let trusted = json!({ grid.repo.path.to_str().unwrap(): { "hasTrustDialogAccepted": true } });
        write(
            grid.repo.home.join(".claude.json"),
            json!({ "hasCompletedOnboarding": true, "projects": trusted }).to_string(),
        );
        if runtime == "acp" {
            grid.repo.commit("grid.toml", "env.pass = ['ANTHROPIC_*', 'CLAUDE_CODE_*']\n");
            grid.ok(&format!(
                "settings set acp.command 'exec {} {}'",
                which::which("node").unwrap().display(),
                tool("GRID_TEST_ACP")
            ));
        }
        grid.ok(&format!("settings set runtime {runtime}"));
        (model, grid)
    }

    pub fn signed_in_with(variable: &str) -> (Self, Grid) {
        let (model, grid) = Self::beside(Grid::stopped(), variable);
        (model, grid.with_shop("main"))
    }

    pub fn beside(mut grid: Grid, variable: &str) -> (Self, Grid) {
        let server = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let script = Arc::default();
        std::fs::create_dir_all(grid.root.join("bin")).unwrap();
        symlink(tool("GRID_TEST_CLAUDE"), grid.root.join("bin/claude")).unwrap();
        grid.set_env("ANTHROPIC_BASE_URL", format!("http://{}", listener.local_addr().unwrap()));
        // Whatever else an agent asks of the network is refused here.
        grid.set_env("HTTPS_PROXY", format!("http://{}", listener.local_addr().unwrap()));
        grid.set_env("NO_PROXY", "127.0.0.1");
        grid.set_env(variable, "dummy");
        grid.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
        grid.set_env("CLAUDE_CODE_MAX_RETRIES", 0);
        grid.set_env("DISABLE_AUTOUPDATER", 1);
        let routes = Router::new()
            .route("/v1/messages", post(answer))
            .route("/v1/responses", post(answer_codex))
            .layer(DefaultBodyLimit::disable());
        server.spawn(axum::serve(listener, routes.with_state(Arc::clone(&script))).into_future());
        (Self { script, _server: server }, grid)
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
        self.requests(role).last().map(conversation).unwrap_or_default()
    }

    /// The tokens in and out of every reply so far, or of those to one role.
    pub fn tokens(&self, role: Option<&str>) -> (u64, u64) {
        let served =
            self.script.lock().unwrap().served.iter().filter(|own| role.is_none_or(|role| role == **own)).count()
                as u64;
        (served * INPUT_TOKENS, served * OUTPUT_TOKENS)
    }
}

async fn answer(State(script): State<Arc<Mutex<Script>>>, Json(request): Json<Value>) -> Response {
    let (reply, id) = script.lock().unwrap().next(&request);
    let (reply, tokens) = if let Reply::Crowded(reply) = reply { (*reply, 990_000) } else { (reply, INPUT_TOKENS) };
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
        Reply::Crowded(_) => unreachable!(),
        Reply::Fail(status) => return (StatusCode::from_u16(status).unwrap(), error("api_error")).into_response(),
        Reply::Limit(seconds) => {
            let headers = [
                ("status", "rejected".into()),
                ("reset", in_seconds(seconds).to_string()),
                ("5h-reset", in_seconds(seconds).to_string()),
                ("5h-utilization", "1".into()),
                ("representative-claim", "five_hour".into()),
            ];
            let headers = headers.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value));
            return (StatusCode::TOO_MANY_REQUESTS, headers, error("rate_limit_error")).into_response();
        }
    };
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request["model"], "content": [],
        "stop_reason": null, "usage": { "input_tokens": tokens, "output_tokens": 1 },
    });
    let events = [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": OUTPUT_TOKENS } }),
        json!({ "type": "message_stop" }),
    ];
    let used =
        [("status", "allowed".into()), ("5h-utilization", "0.42".into()), ("5h-reset", in_seconds(3600).to_string())];
    (used.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value)), stream(&events)).into_response()
}

/// A script is written with Claude Code's tools, so here each becomes Codex's own.
async fn answer_codex(State(script): State<Arc<Mutex<Script>>>, Json(request): Json<Value>) -> Response {
    let (reply, id) = script.lock().unwrap().next(&request);
    let call = |name, input: Value| json!({ "type": "function_call", "name": name, "call_id": format!("c{id}"), "arguments": input.to_string() });
    let shell = |command: &str| call("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 }));
    let used = |percent: u64, reset: u64| {
        [("used-percent", percent), ("window-minutes", 300), ("reset-at", reset)]
            .map(|(name, value)| (format!("x-codex-primary-{name}"), value.to_string()))
    };
    let item = match reply {
        Reply::Say(text) => {
            json!({ "type": "message", "role": "assistant", "id": format!("m{id}"), "content": [{ "type": "output_text", "text": text }] })
        }
        Reply::Use("Bash", input) => shell(input["command"].as_str().unwrap()),
        Reply::Use("Write", input) => {
            let lines: String = input["content"].as_str().unwrap().lines().map(|line| format!("+{line}\n")).collect();
            shell(&format!(
                "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\nEOF",
                input["file_path"].as_str().unwrap()
            ))
        }
        Reply::Use("AskUserQuestion", mut input) => {
            input["questions"][0]["id"] = json!("first");
            call("request_user_input", input)
        }
        Reply::Use(name, input) => call(name, input),
        Reply::Crowded(_) => panic!("only Claude Code is scripted to compact"),
        Reply::Fail(status) => return StatusCode::from_u16(status).unwrap().into_response(),
        Reply::Limit(seconds) => {
            let error = json!({ "error": { "type": "usage_limit_reached", "resets_at": in_seconds(seconds) } });
            return (StatusCode::TOO_MANY_REQUESTS, used(100, in_seconds(seconds)), Json(error)).into_response();
        }
    };
    let usage = json!({ "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS });
    let events = [
        json!({ "type": "response.created", "response": { "id": format!("r{id}") } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": format!("r{id}"), "usage": usage } }),
    ];
    (used(42, in_seconds(3600)), stream(&events)).into_response()
}
