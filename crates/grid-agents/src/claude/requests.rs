//! Answering what Claude Code asks: whether a tool call may run, and its questions for the owner.

use std::path::Path;

use grid_core::{
    Inquiry,
    permission::{Call, Ruling},
    question::{Consent, Topic},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    tools::ToolUse,
    wire::{self, Hook, Request},
};
use crate::{Report, Reports};

const ASKING_TOOL: &str = "AskUserQuestion";

pub async fn answer(id: &str, request: Request, cwd: &Path, reports: &Reports) -> Value {
    let response = match request {
        Request::HookCallback { input, .. } if input.tool_name == ASKING_TOOL => json!({}),
        Request::HookCallback { callback_id: Hook::Before, input } => {
            wire::hook_decision(&reports.rule(input.call(cwd)).await)
        }
        Request::HookCallback { callback_id: Hook::Refused, input } => {
            let retry = permit(input.call(cwd), "Claude Code's own check refused it", false, reports).await.is_ok();
            json!({ "hookSpecificOutput": { "hookEventName": "PermissionDenied", "retry": retry } })
        }
        Request::HookCallback { callback_id: Hook::Wrote, input } => {
            if let Call::Write(file) = input.call(cwd) {
                reports.send(Report::Wrote(file));
            }
            json!({})
        }
        Request::CanUseTool(tool) => {
            let input = match tool.tool_name.as_str() {
                ASKING_TOOL => with_answers(tool, reports).await,
                _ => permit(tool.call(cwd), "Claude Code asks first", true, reports).await.map(|()| tool.tool_input),
            };
            match input {
                Ok(input) => json!({ "behavior": "allow", "updatedInput": input }),
                Err(message) => json!({ "behavior": "deny", "message": message }),
            }
        }
        Request::Other => return wire::unsupported(id),
    };
    wire::answer(id, &response)
}

async fn permit(call: Call, why: &str, is_relayed: bool, reports: &Reports) -> Result<(), String> {
    let topic = match reports.rule(call.clone()).await {
        Ruling::Allow | Ruling::AllowOnce => return Ok(()),
        Ruling::Deny(reason) => return Err(reason),
        Ruling::Ask(topic) => topic,
        Ruling::Defer => Topic::Permission { call, why: why.into() },
    };
    match reports.ask(vec![topic], is_relayed).await?.concat().parse() {
        Ok(Consent::Once | Consent::Card | Consent::Project) => Ok(()),
        _ => Err("The owner denied this. Do not work around it.".into()),
    }
}

#[derive(Deserialize)]
struct Question {
    question: String,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
    #[serde(default)]
    description: String,
}

async fn with_answers(ToolUse { tool_input: mut input, .. }: ToolUse, reports: &Reports) -> Result<Value, String> {
    let questions = Vec::<Question>::deserialize(&input["questions"]).map_err(|error| error.to_string())?;
    let topic = |asked: &Question| {
        let described = asked.options.iter().filter(|option| !option.description.is_empty());
        let notes: String = described.map(|option| format!("\n{}: {}", option.label, option.description)).collect();
        let options = asked.options.iter().map(|option| option.label.clone()).collect();
        Topic::Inquiry(Inquiry { question: format!("{}{notes}", asked.question), options })
    };
    let answers = reports.ask(questions.iter().map(topic).collect(), true).await?;
    input["answers"] =
        Map::from_iter(questions.into_iter().map(|asked| asked.question).zip(answers.into_iter().map(Value::from)))
            .into();
    Ok(input)
}
