//! The tools that are routes of the API. A request's type gives its tool's name, description and schema.

use std::{env, sync::Arc};

use grid_api::*;
use grid_core::{CardRef, Refusal, network::definition::Secrets};
use grid_standing::{Address, CAUSE_VARIABLE, KEY_VARIABLE, Link, SECRETS_VARIABLE};
use gridd::Places;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::server::Tool;
use crate::context::{current_folder, running_client};

/// Fields that an agent has no use for. The server fills in `cwd` and `cause`.
#[rustfmt::skip]
/// Codex gives up on a tool after 300.
const LONGEST_CALL_SECONDS: u64 = 280;
const LEFT_OUT: [&str; 12] = [
    "adapter",
    "cwd",
    "cause",
    "new_project",
    "overrides",
    "agents",
    "attempts",
    "since",
    "shown",
    "full",
    "key",
    "wait",
];

const FOR_CARDS: &str = "Grid's board. A card goes inbox, prepare, doing, review, and on. Move one to doing, work in its \
    worktree, then execution_finish with a note headed Needs your eyes, Assumptions, What changed, How to test. The owner \
    approves. `card` is a slug or number.";
const FOR_THE_NETWORK: &str =
    "Grid's network of agents, and its board. Cards that you file wait in Inbox for the owner.";

type Connect = Arc<dyn Fn() -> Result<Arc<Client>, Refusal> + Send + Sync>;

macro_rules! tools {
    ($connect:ident: $($request:ident)+) => { vec![$(of::<$request>($connect.clone())),+] };
}

/// The server's instructions and tools: a standing agent's if it was given a key, and otherwise those for working on cards.
pub fn offered(places: &Places) -> Result<(&'static str, Vec<Tool>), Refusal> {
    let Some(key) = env::var_os(KEY_VARIABLE) else {
        // Whoever calls a tool is an agent, whatever its environment says.
        let places = places.clone();
        let connect: Connect = Arc::new(move || Ok(running_client(&places)?.for_assistant(true).into()));
        let tools = tools![connect:
            FileCard ShowBoard SearchCards ShowCard MoveCard AddAttention SavePlan ShowExecution StartNode ReportNode RetryNode
            SaveBrief Wait Finish ShowReview RecordFinding RecordVerdict Approve AskOwner ListMemory Remember
        ];
        return Ok((FOR_CARDS, tools));
    };
    let link = Link::open(Address::new(places.home.clone(), env::var("GRID_URL").ok())?, key.as_ref())?;
    let connect: Connect = Arc::new(move || link.client());
    let tools = tools![connect:
        ShowSelf SearchAgents ShowAgent SendTask ListTasks ShowTask ReplyToTask CancelTask OpenRoom ListRooms ShowRoom JoinRoom
        AddToRoom LeaveRoom PostToRoom AddSchedule ListSchedules PauseSchedule RemoveSchedule FileCard SearchCards ShowCard
        ShowBoard ListProjects ListMemory
    ];
    Ok((FOR_THE_NETWORK, tools))
}

fn of<R: Route>(connect: Connect) -> Tool {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let schema = R::json_schema(&mut settings.into_generator()).to_value();
    let fields =
        schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| !LEFT_OUT.contains(&name.as_str()));
    let mut input = JsonObject::from_iter([("type".into(), "object".into())]);
    input.insert("properties".into(), fields.map(|(name, field)| (name.clone(), brief(field))).collect());
    input.extend(schema.get("required").map(|required| ("required".into(), required.clone())));
    let name = R::PATH.replace("/api/agent/", "grid_").trim_start_matches("/api/").replace(['/', '-'], "_");
    let about =
        rmcp::model::Tool::new(name, schema["description"].as_str().unwrap_or_default().replace('\n', " "), input);

    let cause = env::var(CAUSE_VARIABLE).ok().and_then(|id| id.parse::<i64>().ok());
    let mut filled = JsonObject::from_iter([("cwd".into(), json!(current_folder())), ("cause".into(), json!(cause))]);
    filled.retain(|name, _| schema["properties"].get(name).is_some());
    let secrets: Secrets =
        env::var(SECRETS_VARIABLE).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
    let call = move |mut arguments: JsonObject| {
        arguments.values_mut().for_each(|argument| secrets.hide_in(argument));
        arguments.extend(filled.clone());
        if let Some(seconds) =
            arguments.get_mut("timeout").filter(|seconds| seconds.as_u64() > Some(LONGEST_CALL_SECONDS))
        {
            *seconds = LONGEST_CALL_SECONDS.into();
        }
        // Models give a card's number as a number.
        if let Some(card) = arguments.get_mut("card").filter(|card| card.is_u64()) {
            *card = card.to_string().into();
        }
        let request: R = serde_json::from_value(arguments.into()).map_err(|error| {
            Refusal::usage(format!("the arguments are not valid: {error}"), "follow the tool's schema")
        })?;
        let mut reply = connect()?.call_as(&request)?;
        drop_empty(&mut reply);
        Ok(reply.to_string())
    };
    Tool {
        about: if R::METHOD == Method::Get { about.annotate(ToolAnnotations::new().read_only(true)) } else { about },
        call: Arc::new(call),
    }
}

/// A field's schema in few tokens: its type or its choices, and what its own comment says.
fn brief(field: &Value) -> Value {
    let is_set = |kind: &&Value| **kind != "null" && kind["type"] != "null" && !kind.is_null();
    let shape = field["anyOf"].as_array().and_then(|kinds| kinds.iter().find(is_set)).unwrap_or(field);
    let kinds = shape["oneOf"].as_array().map_or(std::slice::from_ref(shape), Vec::as_slice);
    let choices = kinds.iter().flat_map(|kind| kind["enum"].as_array().into_iter().flatten().chain(kind.get("const")));
    let choices: Vec<_> = choices.filter(is_set).collect();
    let kind = shape["type"].as_array().and_then(|kinds| kinds.iter().find(is_set)).unwrap_or(&shape["type"]);
    let mut brief =
        if choices.is_empty() { json!({ "type": kind }) } else { json!({ "type": "string", "enum": choices }) };
    if let Some(items) = shape.get("items") {
        brief["items"] = self::brief(items);
    }
    // The server's instructions say once what a card's ref is.
    let of_ref = schemars::schema_for!(CardRef);
    if let Some(comment) =
        field.get("description").filter(|own| choices.is_empty() && Some(*own) != of_ref.get("description"))
    {
        brief["description"] = comment.clone();
    }
    brief
}

/// Nulls, empty lists and empty text cost tokens, and say nothing that their absence does not.
fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(fields) => {
            fields.values_mut().for_each(drop_empty);
            fields.retain(|_, field| ![Value::Null, json!([]), json!({}), json!("")].contains(field));
        }
        _ => {}
    }
}
