//! One turn's exchange with Codex's app-server.

use std::{io, time::Duration};

use grid_core::{Millis, Runtime, TurnEnd, permission::Call};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::{
    process::{ChildStdin, ChildStdout},
    task::JoinSet,
};

use super::{
    requests::Answerer,
    wire::{self, Asked, Incoming, Item, Notice, Request, TurnOver},
};
use crate::{
    HookCall, Line, Report, Turn,
    claude::tools::resolved,
    hooks::TURN_COMMAND,
    meter::Meter,
    pipes::{self, Outgoing, json_lines},
    runtime::{failed, limited},
    transcript::Transcript,
};

const TIME_TO_INTERRUPT: Duration = Duration::from_secs(1);

pub struct Thread<'a> {
    turn: &'a Turn,
    line: &'a mut Line,
    incoming: pipes::Incoming,
    outgoing: Outgoing,
    transcript: Transcript,
    meter: Meter,
    answerer: Answerer,
    answering: JoinSet<()>,
    /// What the thread is started or resumed with.
    options: Value,
    id: String,
    model: Option<String>,
    /// The id of Codex's own turn, once it runs. Messages wait until then.
    running: Option<String>,
    early: Vec<String>,
    limit_resets: Option<Millis>,
}

fn is_limit(error: &Value) -> bool {
    matches!(error.as_str(), Some("usageLimitExceeded" | "rateLimitExceeded"))
        || error["responseTooManyFailedAttempts"]["httpStatusCode"] == 429
}

fn options(turn: &Turn) -> Value {
    let cwd = &turn.worktrees[0];
    // Trusted, the worktree's own .codex/ could grant anything. Untrusted, its AGENTS.md is not read, so Grid passes that on.
    let projects = Map::from_iter(
        turn.worktrees.iter().map(|path| (path.display().to_string(), json!({ "trust_level": "untrusted" }))),
    );
    let mut config =
        json!({ "projects": projects, "features.default_mode_request_user_input": true, "agents.enabled": false });
    turn.choice.effort.inspect(|effort| config["model_reasoning_effort"] = json!(effort));
    json!({
        "cwd": cwd, "model": turn.choice.model, "approvalPolicy": "untrusted", "approvalsReviewer": "user", "sandbox": "danger-full-access",
        "developerInstructions": crate::instructions::read(cwd, "AGENTS.md"), "config": config,
    })
}

fn input(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

impl<'a> Thread<'a> {
    pub fn new(turn: &'a Turn, line: &'a mut Line, stdin: ChildStdin, stdout: ChildStdout) -> io::Result<Self> {
        let (outgoing, incoming) = json_lines(stdin, stdout);
        Ok(Self {
            transcript: Transcript::open(turn, &line.reports)?,
            meter: Meter::new(turn, &line.reports, Runtime::Codex),
            answerer: Answerer { reports: line.reports.clone(), folders: turn.folders(), seen: Default::default() },
            options: options(turn),
            turn,
            line,
            incoming,
            outgoing,
            answering: JoinSet::new(),
            id: String::new(),
            model: None,
            running: None,
            early: Vec::new(),
            limit_resets: None,
        })
    }

    /// Returns none if the process went quiet, or the turn was stopped, before its end.
    pub async fn hold(&mut self) -> io::Result<Option<TurnEnd>> {
        self.ask(Asked::Initialize, json!({ "clientInfo": { "name": "grid", "version": env!("CARGO_PKG_VERSION") } }));
        loop {
            tokio::select! {
                // A request follows the notice that it is about.
                biased;
                text = self.incoming.next_line() => {
                    let Some(text) = text? else { return Ok(None) };
                    if let Some(end) = self.hear(&text)? {
                        return Ok(Some(end));
                    }
                }
                message = self.line.messages.recv() => match message {
                    Some(text) => self.pass_on(text)?,
                    None => return tokio::time::timeout(TIME_TO_INTERRUPT, self.interrupt()).await.unwrap_or(Ok(None)),
                },
                Some(HookCall { input, reply }) = self.line.hooks.recv() => {
                    let answerer = self.answerer.clone();
                    self.answering.spawn(async move { drop(reply.send(answerer.hook(input).await)) });
                }
                Some(_) = self.answering.join_next() => {}
            }
        }
    }

    /// Its last usage comes before the turn's end.
    async fn interrupt(&mut self) -> io::Result<Option<TurnEnd>> {
        let Some(turn) = &self.running else { return Ok(None) };
        self.ask(Asked::Interrupt, json!({ "threadId": self.id, "turnId": turn }));
        while let Some(text) = self.incoming.next_line().await?
            && self.hear(&text)?.is_none()
        {}
        Ok(None)
    }

    fn ask(&self, asked: Asked, params: Value) {
        self.outgoing.send(wire::request(asked, params));
    }

    fn steering(&self) -> Value {
        json!({ "threadId": self.id, "expectedTurnId": self.running })
    }

    fn pass_on(&mut self, text: String) -> io::Result<()> {
        if self.running.is_none() {
            self.early.push(text);
            return Ok(());
        }
        let mut steering = self.steering();
        steering["input"] = input(&text);
        self.ask(Asked::Mail, steering);
        self.transcript.told(&text)
    }

    fn hear(&mut self, text: &str) -> io::Result<Option<TurnEnd>> {
        match serde_json::from_str(text) {
            Ok(Incoming::Answered { id, result }) => return self.answered(id, &result),
            // A thread that was cut off before it was saved cannot be resumed, so another is begun.
            Ok(Incoming::Refused { id: Asked::Resume, .. }) => self.ask(Asked::Start, self.options.clone()),
            Ok(Incoming::Refused { id: Asked::Mail | Asked::Reason | Asked::Interrupt, .. }) | Err(_) => {}
            Ok(Incoming::Refused { error, .. }) => {
                return Ok(Some(failed(format!("Codex refused: {}", error.message))));
            }
            Ok(Incoming::Request { id, method, params }) => {
                self.take_request(id, json!({ "method": method, "params": params }))
            }
            Ok(Incoming::Notice(notice)) => return self.notice(notice),
        }
        Ok(None)
    }

    fn answered(&mut self, asked: Asked, result: &Value) -> io::Result<Option<TurnEnd>> {
        let text = |value: &Value| value.as_str().map(String::from);
        match asked {
            Asked::Initialize => {
                self.outgoing.send(json!({ "method": "initialized" }));
                self.ask(Asked::Hooks, json!({ "cwds": [self.turn.worktrees[0]] }));
            }
            Asked::Hooks => {
                let is_grids =
                    |hook: &&Value| hook["command"].as_str().is_some_and(|command| command.starts_with(TURN_COMMAND));
                let mut hooks = result["data"][0]["hooks"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(|hook| hook["source"] == "sessionFlags");
                let Some(hook) = hooks.find(is_grids) else {
                    return Ok(Some(failed(
                        "this Codex cannot enforce Grid's rules; update it, and leave its hooks switched on",
                    )));
                };
                self.options["config"]["hooks.state"] =
                    json!({ text(&hook["key"]).unwrap_or_default(): { "trusted_hash": hook["currentHash"] } });
                self.ask(Asked::Account, json!({}));
            }
            Asked::Account if result["account"].is_null() && result["requiresOpenaiAuth"] == true => {
                return Ok(Some(failed("Codex is not signed in; run `codex login`")));
            }
            Asked::Account => {
                self.meter.account.extend(text(&result["account"]["email"]).map(|email| format!(" {email}")));
                let mut options = self.options.clone();
                if let Some(thread) = &self.turn.conversation {
                    (options["threadId"], options["excludeTurns"]) = (json!(thread), json!(true));
                }
                self.ask(if self.turn.conversation.is_some() { Asked::Resume } else { Asked::Start }, options);
            }
            Asked::Start | Asked::Resume => {
                (self.id, self.model) = (text(&result["thread"]["id"]).unwrap_or_default(), text(&result["model"]));
                self.line.reports.send(Report::Conversation(self.id.clone()));
                let prompt = self.turn.prompt(matches!(asked, Asked::Resume));
                self.transcript.told(&prompt)?;
                self.ask(Asked::Turn, json!({ "threadId": self.id, "input": input(&prompt) }));
            }
            Asked::Turn => {
                self.running = text(&result["turn"]["id"]);
                std::mem::take(&mut self.early).into_iter().try_for_each(|text| self.pass_on(text))?;
            }
            Asked::Mail => self.line.reports.send(Report::Read),
            Asked::Reason | Asked::Interrupt => {}
        }
        Ok(None)
    }

    fn take_request(&mut self, id: Value, request: Value) {
        let Ok(request) = Request::deserialize(request) else {
            return self.outgoing.send(
                json!({ "id": id, "error": { "code": -32601, "message": "Grid does not handle this request" } }),
            );
        };
        let (answerer, outgoing, mut steering) = (self.answerer.clone(), self.outgoing.clone(), self.steering());
        self.answering.spawn(async move {
            let (result, reason) = answerer.answer(request).await;
            if let Some(reason) = reason {
                steering["input"] = input(&reason);
                outgoing.send(wire::request(Asked::Reason, steering));
            }
            outgoing.send(json!({ "id": id, "result": result }));
        });
    }

    fn notice(&mut self, notice: Notice) -> io::Result<Option<TurnEnd>> {
        match notice {
            Notice::Started { item } => self.started(item)?,
            Notice::Completed { item } => self.completed(item)?,
            Notice::Used { thread_id, token_usage } => {
                self.meter.read(&thread_id, self.model.as_deref(), token_usage.total(), false)
            }
            Notice::Limits { rate_limits } => {
                let windows = rate_limits.windows();
                self.limit_resets = windows
                    .iter()
                    .filter(|window| window.used_percent >= 100.0)
                    .filter_map(|window| window.resets_at)
                    .max();
                self.meter.allow(windows);
            }
            Notice::TurnOver { thread_id, .. } if thread_id != self.id => {}
            Notice::TurnOver { turn: TurnOver { status, error }, .. } => {
                return Ok(Some(match error {
                    Some(error) if is_limit(&error.codex_error_info) => limited(self.limit_resets),
                    Some(error) => failed(error.message),
                    None if status == "completed" => TurnEnd::Completed,
                    None => failed(format!("Codex's turn was {status}")),
                }));
            }
        }
        Ok(None)
    }

    fn files(&self, changes: &[wire::Change]) -> Vec<std::path::PathBuf> {
        wire::paths(changes).map(|path| resolved(&self.turn.worktrees[0].join(path))).collect()
    }

    fn started(&mut self, item: Item) -> io::Result<()> {
        match item {
            Item::CommandExecution { command, .. } => self.transcript.called("Shell", &wire::shell_call(&command)),
            Item::FileChange { id, changes, .. } => {
                let files = self.files(&changes);
                self.answerer.seen().edits.insert(id, files.clone());
                files.into_iter().try_for_each(|file| self.transcript.called("Edit", &Call::Write(file)))
            }
            Item::McpToolCall { server, tool, arguments } => {
                self.transcript.called(&format!("{server} {tool}"), &Call::Other { tool, input: arguments.to_string() })
            }
            Item::AgentMessage { .. } | Item::WebSearch { .. } | Item::ContextCompaction {} => Ok(()),
        }
    }

    fn completed(&mut self, item: Item) -> io::Result<()> {
        match item {
            Item::AgentMessage { text } => self.transcript.said(&text),
            Item::CommandExecution { aggregated_output, .. } => {
                self.transcript.returned(&aggregated_output.unwrap_or_default())
            }
            Item::WebSearch { query } => self.transcript.called("WebSearch", &Call::Web(query)),
            Item::FileChange { status, changes, .. } if status == "completed" => {
                self.files(&changes).into_iter().for_each(|file| self.line.reports.send(Report::Wrote(file)));
                Ok(())
            }
            Item::ContextCompaction {} => {
                self.line.reports.send(Report::Compacted);
                Ok(())
            }
            Item::FileChange { .. } | Item::McpToolCall { .. } => Ok(()),
        }
    }
}
