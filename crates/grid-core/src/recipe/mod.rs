//! A recipe: steps in order, each of which makes one file from the earlier ones that it names.

mod run;

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use crate::{
    config::InsidePath,
    text::{Flaw, read_yaml},
    words::words,
};
pub use run::{Mode, Record, Run, Status};

pub const API_VERSION: &str = "grain.recipe/v2";
pub const RUN_FILE: &str = "run.json";
const PARAMS: &str = "params";

words! {
    /// Only an autonomous recipe goes to an agent unasked.
    #[derive(Default)]
    Supervision, "supervision" { Supervised, #[default] Gated, Autonomous }
}

/// Every field is optional here, so that all of a file's problems can be named at once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    #[serde(rename = "apiVersion")]
    pub api_version: String,
    pub id: String,
    pub name: String,
    pub description: String,
    category: String,
    workspace_kind: String,
    supervision: Option<String>,
    pub params: Vec<Param>,
    pub steps: Vec<Step>,
    #[serde(rename = "final")]
    pub last_output: String,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

type Unknown = BTreeMap<String, serde::de::IgnoredAny>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Param {
    pub id: String,
    pub label: String,
    pub required: bool,
    #[serde(rename = "type")]
    kind: String,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub id: String,
    pub name: String,
    /// Once the recipe has been read, the text itself.
    pub prompt: String,
    pub inputs: Vec<String>,
    pub output: String,
    gate: Option<String>,
    adapter: Option<String>,
    pub model: Option<String>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

pub fn is_id(id: &str) -> bool {
    !id.is_empty() && !id.starts_with('.') && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn is_inside(path: &str) -> bool {
    InsidePath::try_from(Path::new(path).to_owned()).is_ok_and(|inside| inside.0.file_name().is_some())
}

/// Replaces each `{{name}}`. What is put in is not looked at again.
fn filled(template: &str, mut value_of: impl FnMut(&str) -> String) -> String {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, (name, after))) =
        rest.split_once("{{").and_then(|(before, open)| Some((before, open.split_once("}}")?)))
    {
        text.extend([before, &value_of(name.trim())]);
        rest = after;
    }
    text + rest
}

impl Step {
    pub fn is_gated(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.eq_ignore_ascii_case("review"))
    }

    /// `outputs` holds those of the steps that it names as inputs. One that its prompt does not place comes after it.
    pub fn rendered(&self, params: &BTreeMap<String, String>, outputs: &BTreeMap<&str, String>) -> String {
        let (mut unplaced, mut unplaced_params) = (outputs.clone(), params.clone());
        let text = filled(&self.prompt, |name| match name.strip_prefix("steps.") {
            Some(step) => unplaced.remove(step).or_else(|| outputs.get(step).cloned()).unwrap_or_default(),
            None => unplaced_params.remove(name).or_else(|| params.get(name).cloned()).unwrap_or_default(),
        });
        unplaced_params.retain(|_, value| !value.is_empty() && self.inputs.iter().any(|input| input == PARAMS));
        let rest = unplaced_params
            .iter()
            .map(|(name, value)| (name.as_str(), value))
            .chain(unplaced.iter().map(|(step, output)| (*step, output)));
        rest.fold(text.trim_end().into(), |text, (name, value)| {
            format!("{text}\n\n<{name}>\n{}\n</{name}>", value.trim())
        })
    }
}

impl Recipe {
    /// `prompt_at` reads a file in the recipe's folder. Returns every problem that it has.
    pub fn read(text: &str, prompt_at: impl Fn(&str) -> Result<String, String>) -> Result<Self, Vec<String>> {
        let mut recipe: Self = read_yaml(text).map_err(|flaw: Flaw| vec![flaw.to_string()])?;
        let mut problems = Vec::new();
        for step in &mut recipe.steps {
            let read = match step.prompt.strip_prefix("inline:") {
                Some(text) => Ok(text.into()),
                None if is_inside(&step.prompt) => {
                    prompt_at(&step.prompt).map_err(|cause| format!("{}: {cause}", step.prompt))
                }
                None => Err("it must be inline:<text>, or a path inside the recipe's folder".into()),
            };
            step.prompt = read
                .inspect_err(|cause| problems.push(format!("step {}: prompt: {cause}", step.id)))
                .unwrap_or_default();
        }
        problems.splice(0..0, recipe.problems());
        if problems.is_empty() { Ok(recipe) } else { Err(problems) }
    }

    pub fn supervision(&self) -> Supervision {
        self.supervision.as_ref().and_then(|word| word.parse().ok()).unwrap_or_default()
    }

    fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        let mut need =
            |holds: bool, place: &str, message: &str| problems.extend((!holds).then(|| format!("{place}: {message}")));
        const ID: &str = "it must be letters, digits, dots, hyphens and underscores";
        need(self.api_version == API_VERSION, "apiVersion", &format!("it must be {API_VERSION}"));
        need(is_id(&self.id), "id", ID);
        need(!self.name.is_empty(), "name", "it is missing");
        let is_known = self.supervision.as_ref().is_none_or(|word| word.parse::<Supervision>().is_ok());
        need(is_known, "supervision", "it must be supervised, gated or autonomous");
        need(!self.steps.is_empty(), "steps", "there are none");
        need(self.steps.iter().any(|step| step.output == self.last_output), "final", "it must be the output of a step");
        let of_params = self.params.iter().flat_map(|param| param.unknown.keys());
        self.unknown.keys().chain(of_params).for_each(|key| need(false, key, "there is no such key"));
        self.params.iter().for_each(|param| need(is_id(&param.id), "params: id", ID));
        for (at, step) in self.steps.iter().enumerate() {
            let (earlier, place) = (&self.steps[..at], |field: &str| format!("step {}: {field}", step.id));
            need(is_id(&step.id) && step.id != PARAMS, &place("id"), ID);
            need(earlier.iter().all(|other| other.id != step.id), &place("id"), "another step has it");
            let output = Path::new(step.output.trim_start_matches("./"));
            need(
                is_inside(&step.output) && output != Path::new(RUN_FILE),
                &place("output"),
                "it must be a file of its own in the run's folder",
            );
            need(
                earlier.iter().all(|other| Path::new(other.output.trim_start_matches("./")) != output),
                &place("output"),
                "another step has it",
            );
            need(
                step.is_gated() || step.gate.as_ref().is_none_or(|gate| gate == "none"),
                &place("gate"),
                "it must be review or none",
            );
            step.unknown.keys().for_each(|key| need(false, &place(key), "there is no such key"));
            for input in step.inputs.iter().filter(|input| *input != PARAMS) {
                need(
                    earlier.iter().any(|other| other.id == *input),
                    &place("inputs"),
                    &format!("{input} is not an earlier step"),
                );
            }
            filled(&step.prompt, |name| {
                let (input, is_there) = match name.strip_prefix("steps.") {
                    Some(other) => (other, other != PARAMS),
                    None => (PARAMS, self.params.iter().any(|param| param.id == name)),
                };
                need(
                    is_there && step.inputs.iter().any(|own| own == input),
                    &place("prompt"),
                    &format!("its inputs do not give {{{{{name}}}}}"),
                );
                String::new()
            });
        }
        problems
    }
}
