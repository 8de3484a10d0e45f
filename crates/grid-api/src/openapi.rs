//! The API's description, generated from the route table and the types.

use grid_core::network::Delivery;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{EVENTS_PATH, Failure, FollowEvents, HEALTH_PATH, Health, HistoryEntry, LISTEN_PATH, Method, Route};

const JSON: &str = "application/json";

/// An OpenAPI 3.1 document.
pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|s| s.definitions_path = "/components/schemas".into());
    let (mut types, mut paths) = (settings.into_generator(), Map::new());
    macro_rules! describe {
        ($($method:ident $path:literal $request:ident => $reply:ident;)+) => {
            $(paths.insert($path.into(), operation::<crate::$request, crate::$reply>(&mut types, crate::$request::METHOD, JSON));)+
        };
    }
    crate::routes!(describe);
    let events = operation::<FollowEvents, HistoryEntry>(&mut types, Method::Get, "text/event-stream");
    paths.insert(EVENTS_PATH.into(), events);
    paths
        .insert(LISTEN_PATH.into(), operation::<crate::Listen, Delivery>(&mut types, Method::Get, "text/event-stream"));
    let alive = json!({ "200": body::<Health>(&mut types, "The daemon is up", JSON) });
    paths.insert(HEALTH_PATH.into(), json!({ "get": { "security": [], "responses": alive } }));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Grid", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": types.take_definitions(true),
        },
    })
}

fn body<T: JsonSchema>(types: &mut SchemaGenerator, description: &str, media: &str) -> Value {
    json!({ "description": description, "content": { media: { "schema": types.subschema_for::<T>() } } })
}

fn operation<Request: JsonSchema, Reply: JsonSchema>(
    types: &mut SchemaGenerator,
    method: Method,
    media: &str,
) -> Value {
    let request = Request::json_schema(types).to_value();
    let responses =
        json!({ "200": body::<Reply>(types, "Done", media), "default": body::<Failure>(types, "Refused", JSON) });
    let mut operation =
        json!({ "operationId": Request::schema_name(), "summary": request["description"], "responses": responses });
    if method == Method::Post {
        operation["requestBody"] = json!({ "required": true, "content": { JSON: { "schema": request } } });
        return json!({ "post": operation });
    }
    let is_required = |name: &str| request["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let parameter = |(name, schema): (&String, &Value)| json!({ "name": name, "in": "query", "required": is_required(name), "schema": schema });
    operation["parameters"] = request["properties"].as_object().into_iter().flatten().map(parameter).collect();
    json!({ "get": operation })
}
