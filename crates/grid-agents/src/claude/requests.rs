//! Answering what Claude Code asks: whether a tool call may run, and its questions for the owner.

use std::{io, path::Path};

use grid_core::{permission::Call, question::Topic};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    tools::ToolUse,
    wire::{self, Hook, Request},
};
use crate::{Report, Reports, Turn, reports::Question, transcript::Transcript};

pub const ASKING_TOOL: &str = "AskUserQuestion";

pub async fn answer(id: &str, request: Request, cwd: &Path, reports: &Reports) -> Value {
    let response = match request {
        Request::HookCallback { callback_id: Hook::Before, input } => before(&input, cwd, reports).await,
        Request::HookCallback { input, .. } if input.tool_name == ASKING_TOOL => json!({}),
        Request::HookCallback { callback_id: Hook::Refused, input } => {
            let (call, why) = (input.call(cwd), "Claude Code's own check refused it".into());
            let retry =
                reports.follow(reports.rule(call.clone()).await, Topic::Permission { call, why }, false).await.is_ok();
            json!({ "hookSpecificOutput": { "hookEventName": "PermissionDenied", "retry": retry } })
        }
        Request::HookCallback { callback_id: Hook::Wrote, input } => {
            after(&input, cwd, reports);
            json!({})
        }
        Request::CanUseTool(tool) => decide(tool, cwd, reports).await,
        Request::Other => return wire::unsupported(id),
    };
    wire::answer(id, &response)
}

pub async fn before(tool: &ToolUse, cwd: &Path, reports: &Reports) -> Value {
    if tool.tool_name == ASKING_TOOL { json!({}) } else { wire::hook_decision(&reports.rule(tool.call(cwd)).await) }
}

pub fn after(tool: &ToolUse, cwd: &Path, reports: &Reports) {
    if let Call::Write(file) = tool.call(cwd) {
        reports.send(Report::Wrote(file));
    }
}

/// Answers what Claude Code would otherwise ask its user.
pub async fn decide(tool: ToolUse, cwd: &Path, reports: &Reports) -> Value {
    let input = match tool.tool_name.as_str() {
        ASKING_TOOL => with_answers(tool.tool_input, reports).await,
        _ => reports.permit(tool.call(cwd), "Claude Code asks first", None).await.map(|()| tool.tool_input),
    };
    input.map_or_else(denial, |input| json!({ "behavior": "allow", "updatedInput": input }))
}

pub fn denial(message: String) -> Value {
    json!({ "behavior": "deny", "message": message })
}

async fn with_answers(mut input: Value, reports: &Reports) -> Result<Value, String> {
    let questions = Vec::<Question>::deserialize(&input["questions"]).map_err(|error| error.to_string())?;
    let answers = reports.inquire(&questions).await?.into_iter().map(Value::from);
    input["answers"] = Map::from_iter(questions.into_iter().map(|asked| asked.question).zip(answers)).into();
    Ok(input)
}

pub fn record(tool: &ToolUse, turn: &Turn, transcript: &mut Transcript) -> io::Result<()> {
    let text = |key: &str| tool.tool_input[key].as_str();
    if matches!(tool.tool_name.as_str(), "Agent" | "Task") {
        transcript.started_subagent(text("subagent_type").unwrap_or("general-purpose"));
    }
    let call = match (tool.call(&turn.worktrees[0]), text("file_path").or(text("pattern"))) {
        (Call::Other { tool, .. }, Some(main)) => Call::Other { tool, input: main.into() },
        (call, _) => call,
    };
    transcript.called(&tool.tool_name, &call)
}
