//! `.env` files, and filling `${VAR}` in.

use std::{collections::BTreeMap, env};

use grid_core::{
    Refusal,
    network::definition::{AgentFile, Secrets, expand},
};
use serde_json::Value;

use crate::{Definition, folders::Source};

#[derive(Clone, Default)]
pub struct Variables {
    /// What the project's `.env` and the agent's own set. The environment wins over both.
    pub dotenv: BTreeMap<String, String>,
    pub secrets: Secrets,
}

/// Only `${NAME}` is filled in. A bare `$` is as likely to be part of a password.
fn with_plain_dollars(text: &str) -> String {
    let line = |line: &str| match line.split_once('=') {
        Some((_, value)) if value.trim_start().starts_with('\'') => line.into(),
        _ => line.replace("\\$", "$\0").replace('$', "\\$").replace("\\${", "${").replace('\0', ""),
    };
    text.split_inclusive('\n').map(line).collect()
}

impl Variables {
    pub fn read(definition: &Definition) -> Result<Self, Refusal> {
        let mut variables = Self::default();
        let folders = definition.project.iter().map(|project| &project.folder).chain([&definition.folder]);
        for path in folders.map(|folder| folder.join(".env")).filter(|path| path.is_file()) {
            let source = Source::read(path)?;
            for entry in dotenvy::from_read_iter(with_plain_dollars(&source.text).as_bytes()) {
                // The error quotes the line, which may be a secret.
                let (name, value) = entry.map_err(|error| {
                    let wrong =
                        if let dotenvy::Error::LineParse(text, _) = &error { text.lines().next() } else { None };
                    let line = source.text.lines().position(|line| wrong.is_some_and(|wrong| line.contains(wrong)));
                    source
                        .at(line.unwrap_or(0) + 1, "write it as NAME=value, with quotes around a value that has spaces")
                })?;
                variables.dotenv.insert(name.clone(), env::var(name).unwrap_or(value));
            }
        }
        let inherited =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (_, value) in
            inherited.chain(variables.dotenv.clone()).filter(|(name, value)| Secrets::looks_secret(name, value))
        {
            variables.secrets.add(&value);
        }
        Ok(variables)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.dotenv.get(name).cloned().or_else(|| env::var(name).ok())
    }

    /// A `command` is left for its shell to fill in. What goes into a server's address or headers counts as a secret.
    pub fn fill(&mut self, definition: &Definition) -> Result<AgentFile, Refusal> {
        let mut fields = serde_json::to_value(&definition.file).unwrap_or_default();
        for (field, value) in fields.as_object_mut().into_iter().flatten().filter(|(field, _)| *field != "command") {
            self.fill_value(value, false).map_err(|name| {
                definition.mistake(
                    field,
                    &format!("${{{name}"),
                    &format!("{name} is not set, in the environment or in .env"),
                )
            })?;
        }
        Ok(serde_json::from_value(fields).expect("only its text has changed"))
    }

    fn fill_value(&mut self, value: &mut Value, is_secret: bool) -> Result<(), String> {
        match value {
            Value::String(text) => {
                *text = expand(text, &mut |name| {
                    self.get(name).inspect(|value| self.secrets.add(if is_secret { value } else { "" }))
                })?;
                Ok(())
            }
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill_value(item, is_secret)),
            Value::Object(fields) => fields
                .iter_mut()
                .try_for_each(|(key, field)| self.fill_value(field, is_secret || key == "url" || key == "headers")),
            _ => Ok(()),
        }
    }
}
