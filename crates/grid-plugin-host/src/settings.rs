//! A plugin's settings, held to the JSON Schema in its manifest.

use grid_core::{Refusal, text::cut};
use jsonschema::{PatternOptions, Validator, error::ValidationErrorKind};
use serde_json::{Map, Value};

use crate::Manifest;

const SCHEMA_CAP_BYTES: usize = 32 << 10;

/// A schema that has been checked. A plugin with none takes no settings.
#[derive(Clone, Debug)]
pub struct Schema {
    plugin: String,
    properties: Map<String, Value>,
    validator: Option<Validator>,
}

fn has_reference(schema: &Value) -> bool {
    match schema {
        Value::Object(keys) => keys.iter().any(|(key, inner)| {
            ["$ref", "$dynamicRef", "$recursiveRef"].contains(&key.as_str()) || has_reference(inner)
        }),
        Value::Array(items) => items.iter().any(has_reference),
        _ => false,
    }
}

impl Schema {
    /// The schema is a stranger's and is run outside the sandbox. So it has no references, which could fetch or
    /// multiply, and its patterns take linear time.
    pub fn of(Manifest { name, settings, .. }: &Manifest) -> Result<Self, Refusal> {
        let wrong = |cause: String| {
            Refusal::contract(
                format!("the settings schema of plugin {name} {cause}"),
                "correct [settings] in its plugin.toml",
            )
        };
        let Some(schema) = settings else {
            return Ok(Self { plugin: name.clone(), properties: Map::new(), validator: None });
        };
        if schema.to_string().len() > SCHEMA_CAP_BYTES || has_reference(schema) {
            return Err(wrong("is over 32 KiB, or has a $ref".into()));
        }
        let properties = schema["properties"].as_object().cloned().ok_or_else(|| wrong("has no properties".into()))?;
        let built = jsonschema::options().with_pattern_options(PatternOptions::regex()).build(schema);
        let validator = built.map_err(|error| wrong(format!("is not valid: {}", cut(&error.to_string(), 300))))?;
        let schema = Self { plugin: name.clone(), properties, validator: Some(validator) };
        schema
            .check(&Map::new(), true)
            .map_err(|refusal| wrong(format!("refuses its own default: {}", refusal.message)))?;
        Ok(schema)
    }

    /// What a gate is given: these settings over the defaults. One that an upgrade has dropped is left out.
    pub fn filled(&self, chosen: &Map<String, Value>) -> Value {
        let value = |(key, property): (&String, &Value)| {
            Some((key.clone(), chosen.get(key).or(property.get("default"))?.clone()))
        };
        Value::Object(self.properties.iter().filter_map(value).collect())
    }

    /// With `may_lack`, a required setting need not be there yet.
    pub fn check(&self, chosen: &Map<String, Value>, may_lack: bool) -> Result<Value, Refusal> {
        let (settings, plugin) = (self.filled(chosen), &self.plugin);
        let errors = self.validator.iter().flat_map(|validator| validator.iter_errors(&settings));
        let mut errors = errors.filter(|error| {
            !may_lack
                || !matches!(error.kind(), ValidationErrorKind::Required { .. })
                || !error.instance_path().as_str().is_empty()
        });
        let fault = errors.next().map(|error| {
            let place = error.instance_path().as_str().trim_start_matches('/');
            cut(&format!("{place}{}{error}", if place.is_empty() { "" } else { ": " }), 300)
        });
        drop(errors);
        fault.map_or(Ok(settings), |fault| {
            Err(Refusal::usage(
                format!("the settings of plugin {plugin} do not fit its schema: {fault}"),
                format!("grid plugin set {plugin} <key> <value>"),
            ))
        })
    }

    pub fn property(&self, key: &str) -> Result<&Value, Refusal> {
        self.properties.get(key).ok_or_else(|| {
            let keys = Vec::from_iter(self.properties.keys().map(String::as_str)).join(", ");
            let fix = if keys.is_empty() { "it takes none".into() } else { format!("use one of: {keys}") };
            Refusal::usage(format!("plugin {} has no setting {key}", self.plugin), fix)
        })
    }

    /// Reads a value as it is typed: text as it is, a list as JSON or one item to a line, and anything else as JSON.
    pub fn read(&self, key: &str, typed: &str) -> Result<Value, Refusal> {
        Ok(typed_as(self.property(key)?, typed))
    }
}

fn typed_as(property: &Value, typed: &str) -> Value {
    let json = serde_json::from_str::<Value>(typed).ok();
    match (property["type"].as_str(), json) {
        (Some("string"), _) => typed.into(),
        (Some("array"), Some(list @ Value::Array(_))) => list,
        (Some("array"), _) => typed
            .lines()
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(|item| typed_as(&property["items"], item))
            .collect(),
        (Some("boolean"), None) if matches!(typed, "on" | "off") => (typed == "on").into(),
        (_, json) => json.unwrap_or_else(|| typed.into()),
    }
}
