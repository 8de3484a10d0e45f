//! The tools. Each is a route of the API, whose request type gives its name, description and schema.

use grid_api::*;
use grid_core::{CardRef, Refusal};
use gridd::Places;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::context::{current_folder, running_client};

#[derive(Clone, Copy)]
pub struct Tool {
    path: &'static str,
    method: Method,
    schema: fn() -> Value,
    send: fn(&Client, JsonObject) -> Result<Value, Refusal>,
}

/// Fields that an agent has no use for. The server fills in `cwd`.
const LEFT_OUT: [&str; 8] = ["cwd", "new_project", "overrides", "agents", "attempts", "since", "shown", "full"];

macro_rules! tools {
    ($($request:ident),+ $(,)?) => { vec![$(Tool::of::<$request>()),+] };
}

pub fn offered(_: &Places) -> Vec<Tool> {
    #[rustfmt::skip]
    let tools = tools![
        FileCard, ShowBoard, SearchCards, ShowCard, MoveCard, AddAttention, SavePlan, ShowExecution, StartNode, ReportNode,
        RetryNode, SaveBrief, Wait, Finish, ShowReview, RecordFinding, RecordVerdict, Approve, AskOwner, ListMemory, Remember,
    ];
    tools
}

impl Tool {
    fn of<R: Route>() -> Self {
        let schema = || {
            let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
            R::json_schema(&mut settings.into_generator()).to_value()
        };
        let send = |client: &Client, arguments: JsonObject| {
            let request: R = serde_json::from_value(arguments.into()).map_err(|error| {
                Refusal::usage(format!("the arguments are not valid: {error}"), "follow the tool's schema")
            })?;
            client.call_as(&request)
        };
        Self { path: R::PATH, method: R::METHOD, schema, send }
    }

    pub fn name(&self) -> String {
        self.path.trim_start_matches("/api/").replace(['/', '-'], "_")
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let schema = (self.schema)();
        let fields = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !LEFT_OUT.contains(&name.as_str()));
        let mut input = JsonObject::from_iter([("type".into(), "object".into())]);
        input.insert("properties".into(), fields.map(|(name, field)| (name.clone(), brief(field))).collect());
        input.extend(schema.get("required").map(|required| ("required".into(), required.clone())));
        let tool = rmcp::model::Tool::new(
            self.name(),
            schema["description"].as_str().unwrap_or_default().replace('\n', " "),
            input,
        );
        if self.method == Method::Get { tool.annotate(ToolAnnotations::new().read_only(true)) } else { tool }
    }

    pub fn call(&self, places: &Places, mut arguments: JsonObject) -> Result<Value, Refusal> {
        if self.path == FileCard::PATH {
            arguments.insert("cwd".into(), json!(current_folder()));
        }
        // Models give a card's number as a number.
        if let Some(card) = arguments.get_mut("card").filter(|card| card.is_u64()) {
            *card = card.to_string().into();
        }
        // Whoever calls a tool is an agent, whatever its environment says.
        let mut reply = (self.send)(&running_client(places)?.for_assistant(true), arguments)?;
        drop_empty(&mut reply);
        Ok(reply)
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
