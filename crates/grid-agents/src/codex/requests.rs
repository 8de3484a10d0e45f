//! Answering what Codex asks: whether a command or an edit may go ahead, and its questions for the owner.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use grid_core::{
    permission::{Call, Ruling},
    question::Topic,
};
use grid_system::locked;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::wire::{Request, shell_call};
use crate::{
    Reports,
    claude::tools::{ToolUse, resolved},
    hooks::hook_decision,
};

const WHY: &str = "Codex asks first";

#[derive(Default)]
pub struct Seen {
    /// The commands that the hook has let through, which need no second ruling.
    cleared: Vec<Call>,
    /// The files of each edit under way, which its request does not repeat.
    pub edits: HashMap<String, Vec<PathBuf>>,
}

#[derive(Clone)]
pub struct Answerer {
    pub reports: Reports,
    /// The first is where Codex starts.
    pub folders: Vec<PathBuf>,
    pub seen: Arc<Mutex<Seen>>,
}

impl Answerer {
    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        locked(&self.seen)
    }

    /// What no rule covers is left for Codex, which asks unless the user's own rules allow it.
    pub async fn hook(&self, input: Value) -> Value {
        let Ok(call @ Call::Shell(_)) = ToolUse::deserialize(input).map(|tool| tool.call(&self.folders[0])) else {
            return json!({});
        };
        let ruling = self.reports.rule(call.clone()).await;
        if ruling != Ruling::Defer {
            if let Err(reason) =
                self.reports.follow(ruling, Topic::Permission { call: call.clone(), why: WHY.into() }, true).await
            {
                return hook_decision(&Ruling::Deny(reason));
            }
            self.seen().cleared.push(call);
        }
        json!({})
    }

    /// The result, and the reason for a refusal, which a result has no room for.
    pub async fn answer(&self, request: Request) -> (Value, Option<String>) {
        let decided = |key: &str, permitted: Result<(), String>| {
            (json!({ key: if permitted.is_ok() { "accept" } else { "decline" } }), permitted.err())
        };
        match request {
            Request::Command { command, cwd } => decided("decision", self.command(shell_call(&command), cwd).await),
            Request::Files { item_id } => decided("decision", self.edit(&item_id).await),
            Request::Questions { questions } => {
                let answers = self.reports.inquire(&questions).await;
                let given = answers.iter().flatten().map(|answer| json!({ "answers": [answer] }));
                (
                    json!({ "answers": Map::from_iter(questions.into_iter().map(|asked| asked.id).zip(given)) }),
                    answers.err(),
                )
            }
            Request::Elicitation { server_name, ref meta } if let Some(tool) = meta["tool_name"].as_str() => {
                let call =
                    Call::Other { tool: format!("mcp__{server_name}__{tool}"), input: meta["tool_params"].to_string() };
                decided("action", self.reports.permit(call, WHY, None).await)
            }
            Request::Elicitation { .. } => (json!({ "action": "decline" }), None),
            Request::Permissions {} => (json!({ "permissions": {} }), None),
        }
    }

    async fn command(&self, call: Call, cwd: PathBuf) -> Result<(), String> {
        if self.seen().cleared.extract_if(.., |cleared| *cleared == call).next().is_some() {
            return Ok(());
        }
        let is_inside = self.folders.iter().any(|folder| resolved(&cwd).starts_with(folder));
        self.reports.permit(call, WHY, is_inside.then_some(&self.folders)).await
    }

    async fn edit(&self, item: &str) -> Result<(), String> {
        let files = self.seen().edits.remove(item).ok_or("Grid was not told which files this changes.")?;
        for file in files {
            self.reports.permit(Call::Write(file), WHY, None).await?;
        }
        Ok(())
    }
}
