//! A plugin's settings, held to the JSON Schema in its manifest.

use grid_core::{Refusal, text::cut};
use jsonschema::{PatternOptions, Validator, error::ValidationErrorKind};
use serde_json::{Map, Value};

use crate::Manifest;

const SCHEMA_CAP_BYTES: usize = 32 << 10;
/// Far below what serde_json will read back, since the schema is stored in the roster and sent in answers.
const MOST_DEPTH: usize = 16;
const MOST_PATTERNS: usize = 32;
const PATTERN_CAP_BYTES: usize = 1 << 20;
/// A reference could also fetch. The last two double the work at each level that they are nested.
const MULTIPLYING: [&str; 5] = ["$ref", "$dynamicRef", "$recursiveRef", "unevaluatedProperties", "unevaluatedItems"];

/// A schema that has been checked. A plugin with none takes no settings.
#[derive(Clone, Debug)]
pub struct Schema {
    plugin: String,
    properties: Map<String, Value>,
    validator: Option<Validator>,
}

/// Adds up its patterns, or says what it has that could cost more than its size suggests.
fn count_patterns(schema: &Value, depth: usize) -> Result<usize, String> {
    if depth > MOST_DEPTH {
        return Err(format!("is nested over {MOST_DEPTH} deep"));
    }
    let of_key = |(key, inner): (&String, &Value)| {
        let own = match (key.as_str(), inner) {
            _ if MULTIPLYING.contains(&key.as_str()) => return Err(format!("may not use {key}")),
            ("pattern", Value::String(_)) => 1,
            ("patternProperties", Value::Object(patterns)) => patterns.len(),
            _ => 0,
        };
        Ok(own + count_patterns(inner, depth + 1)?)
    };
    match schema {
        Value::Object(keys) => keys.iter().map(of_key).sum(),
        Value::Array(items) => items.iter().map(|item| count_patterns(item, depth + 1)).sum(),
        _ => Ok(0),
    }
}

impl Schema {
    /// The schema is a stranger's and is run outside the sandbox. So it has nothing that could fetch or multiply,
    /// and its patterns are few, small and take linear time.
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
        if schema.to_string().len() > SCHEMA_CAP_BYTES {
            return Err(wrong("is over 32 KiB".into()));
        }
        if count_patterns(schema, 0).map_err(wrong)? > MOST_PATTERNS {
            return Err(wrong(format!("has over {MOST_PATTERNS} patterns")));
        }
        let properties = schema["properties"].as_object().cloned().ok_or_else(|| wrong("has no properties".into()))?;
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(key) = required.find(|key| !properties.contains_key(*key)) {
            return Err(wrong(format!("requires {key}, which is not among its properties")));
        }
        let patterns = PatternOptions::regex().size_limit(PATTERN_CAP_BYTES);
        let built = jsonschema::options().with_pattern_options(patterns).build(schema);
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
                format!("grid plugin set {plugin} <key> <value>, with --project <name> if that project has its own"),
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
        _ if property["enum"].as_array().is_some_and(|all| all.contains(&typed.into())) => typed.into(),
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
