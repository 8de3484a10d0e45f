//! Reading a plan's file. It is walked by hand, because a deserializer stops at the first problem.

use std::{collections::HashMap, str::FromStr};

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::{NODE_CAP, Node, NodeKind, Plan, PlanFormat, Problem, extent::Extent};
use crate::{
    Detail, Inquiry, Refusal,
    text::{NESTING_CAP, clean, counted, name_some, unseen_fault},
};

const VALUE_CAP: usize = 250_000;
const MOST_LISTED: usize = 1000;
const ID_CAP: usize = 64;
const CHECK_FIELDS: [&str; 3] = ["command", "weight", "timeout"];

impl Plan {
    /// Reads a plan, or refuses it with every problem that it has.
    pub fn read(json: &str, format: PlanFormat) -> Result<Self, Refusal> {
        let json = clean(json);
        let mut reading = Reading { is_strict: format == PlanFormat::Validated, problems: Vec::new(), found: 0 };
        let plan = if reading.fits(&json) { reading.plan(&parse(&json)?) } else { Plan::default() };
        let Reading { problems, found, .. } = reading;
        if problems.is_empty() {
            return Ok(plan);
        }
        let lines: String =
            problems.iter().map(|problem| format!("\n{}: {}", problem.field, problem.message)).collect();
        let fixes: IndexSet<_> = problems.iter().map(|problem| problem.fix.as_str()).collect();
        let listed =
            if found > problems.len() { format!(", of which the first {MOST_LISTED} are") } else { String::new() };
        let message = format!("the plan has {}{listed}:{lines}", counted(found, "problem"));
        Err(Refusal::contract(message, Vec::from_iter(fixes).join("; ")).with(Detail::Plan { problems }))
    }
}

fn parse(json: &str) -> Result<Value, Refusal> {
    serde_json::from_str(json).map_err(|error| {
        let message = format!("the plan is not JSON: {error}{}", unseen_fault(json, error.line()));
        Refusal::usage(message, "correct it; see grid help plan-format")
    })
}

struct Reading {
    is_strict: bool,
    problems: Vec<Problem>,
    /// How many problems there are, listed or not.
    found: usize,
}

/// An object, and the prefix that names its fields.
struct Object<'a> {
    at: String,
    fields: &'a Map<String, Value>,
}

impl<'a> Object<'a> {
    fn get(&self, key: &str) -> Option<&'a Value> {
        self.fields.get(key).filter(|value| !value.is_null())
    }

    fn name(&self, key: &str) -> String {
        format!("{}{key}", self.at)
    }
}

impl Reading {
    fn problem(&mut self, field: impl Into<String>, message: impl Into<String>, fix: impl Into<String>) {
        self.found += 1;
        if self.found <= MOST_LISTED {
            self.problems.push(Problem { field: field.into(), message: message.into(), fix: fix.into() });
        }
    }

    fn fits(&mut self, json: &str) -> bool {
        let Extent { depth, values } = Extent::of(json);
        if depth > NESTING_CAP {
            self.problem("plan", format!("is nested over the limit of {NESTING_CAP} levels"), "flatten it");
        } else if values > VALUE_CAP {
            let message =
                format!("has {values} values, and the limit is {NODE_CAP} nodes and {VALUE_CAP} values in all");
            self.problem("plan", message, "split the work into several cards");
        }
        self.found == 0
    }

    fn object<'a>(&mut self, value: &'a Value, at: String, known: &[&str]) -> Option<Object<'a>> {
        let fix = format!("use an object with only the fields {}", known.join(", "));
        let Some(fields) = value.as_object() else {
            self.problem(at.strip_suffix('.').unwrap_or("plan"), "is not an object", fix);
            return None;
        };
        let object = Object { at, fields };
        for key in fields.keys().filter(|key| !known.contains(&key.as_str())) {
            // Even a free plan must not lose a field to its letter case.
            if self.is_strict || known.contains(&key.to_lowercase().as_str()) {
                self.problem(object.name(key), "is not a field", &fix);
            }
        }
        Some(object)
    }

    fn list<'a>(&mut self, object: &Object<'a>, key: &str) -> &'a [Value] {
        match object.get(key) {
            Some(Value::Array(items)) => return items,
            Some(_) => self.problem(object.name(key), "is not a list", format!("write {key} as [ … ]")),
            None => {}
        }
        &[]
    }

    fn text(&mut self, value: &Value, field: String) -> Option<String> {
        let text = value.as_str().map(str::trim).filter(|text| !text.is_empty());
        if text.is_none() {
            self.problem(field, "is empty or not a string", "write text in double quotes");
        }
        text.map(String::from)
    }

    fn texts(&mut self, object: &Object, key: &str) -> Vec<String> {
        let items = self.list(object, key).iter().enumerate();
        items.filter_map(|(index, item)| self.text(item, format!("{}[{index}]", object.name(key)))).collect()
    }

    fn field(&mut self, object: &Object, key: &str, is_required: bool) -> Option<String> {
        if is_required && object.get(key).is_none() {
            self.problem(object.name(key), "is missing", format!("add \"{key}\""));
        }
        self.text(object.get(key)?, object.name(key))
    }

    fn word<T: FromStr<Err = Refusal>>(&mut self, object: &Object, key: &str, is_required: bool) -> Option<T> {
        let word = self.field(object, key, is_required)?.parse();
        word.map_err(|wrong: Refusal| {
            self.problem(object.name(key), wrong.message, format!("for {key}, {}", wrong.fix))
        })
        .ok()
    }

    fn plan(&mut self, value: &Value) -> Plan {
        let Some(plan) = self.object(value, String::new(), &["nodes", "questions"]) else { return Plan::default() };
        let mut written = self.list(&plan, "nodes");
        if written.len() > NODE_CAP {
            let message = format!("has {} nodes, over the limit of {NODE_CAP}", written.len());
            self.problem("nodes", message, "split the work into several cards");
            written = &[];
        } else if written.is_empty() && plan.get("nodes").is_none_or(Value::is_array) {
            self.problem("nodes", "is missing or empty", "list at least one node under \"nodes\"");
        }
        let nodes: Vec<_> =
            written.iter().enumerate().filter_map(|(at, node)| Some((at, self.node(at, node)?))).collect();
        self.graph(&nodes);
        let questions = self.list(&plan, "questions").iter().enumerate();
        let questions = questions.filter_map(|(index, question)| self.question(index, question)).collect();
        Plan { nodes: nodes.into_iter().map(|(_, node)| node).collect(), questions }
    }

    fn node(&mut self, index: usize, value: &Value) -> Option<Node> {
        let known = [&["id", "kind", "title", "needs"][..], &CHECK_FIELDS].concat();
        let node = self.object(value, format!("nodes[{index}]."), &known)?;
        let id = self.field(&node, "id", true);
        let is_word = |id: &str| !id.starts_with('-') && !id.contains(|c: char| c.is_whitespace() || c == ',');
        if id.as_deref().is_some_and(|id| !is_word(id) || id.chars().count() > ID_CAP) {
            let fix = format!("make each id one word of at most {ID_CAP} characters, with no comma or leading hyphen");
            self.problem(node.name("id"), "cannot be typed as an argument", fix);
        }
        let implied = if node.get("command").is_some() { NodeKind::Check } else { NodeKind::Task };
        let kind = self.word(&node, "kind", self.is_strict).unwrap_or(implied);
        let title = self.field(&node, "title", self.is_strict);
        let needs = self.texts(&node, "needs");
        let (mut command, mut weight, mut timeout) = (None, None, None);
        if kind == NodeKind::Check {
            command = self.field(&node, "command", true);
            weight = self.word(&node, "weight", false);
            timeout = node
                .get("timeout")
                .and_then(Value::as_f64)
                .filter(|seconds| *seconds >= 1.0)
                .map(|seconds| seconds as u64);
            if timeout.is_none() && node.get("timeout").is_some() {
                self.problem(node.name("timeout"), "is not a number of seconds", "give timeout a whole number above 0");
            }
        } else if self.is_strict {
            for key in CHECK_FIELDS.into_iter().filter(|key| node.get(key).is_some()) {
                self.problem(node.name(key), format!("is not for a {kind}"), format!("give {key} only to checks"));
            }
        }
        let id = id.unwrap_or_default();
        Some(Node { title: title.unwrap_or_else(|| id.clone()), id, kind, needs, command, weight, timeout })
    }

    fn question(&mut self, index: usize, value: &Value) -> Option<Inquiry> {
        let asked = self.object(value, format!("questions[{index}]."), &["question", "options"])?;
        let options = self.texts(&asked, "options");
        Some(Inquiry { question: self.field(&asked, "question", true)?, options })
    }

    /// Each node comes with its place in the file.
    fn graph(&mut self, nodes: &[(usize, Node)]) {
        let mut places = HashMap::new();
        for (place, (index, node)) in nodes.iter().enumerate().filter(|(_, (_, node))| !node.id.is_empty()) {
            if *places.entry(node.id.as_str()).or_insert(place) != place {
                self.problem(format!("nodes[{index}].id"), format!("repeats `{}`", node.id), "make each id unique");
            }
        }
        let mut needs = vec![Vec::new(); nodes.len()];
        for (place, (index, node)) in nodes.iter().enumerate() {
            for (position, need) in node.needs.iter().enumerate() {
                match places.get(need.as_str()) {
                    Some(needed) => needs[place].push(*needed),
                    None => self.problem(
                        format!("nodes[{index}].needs[{position}]"),
                        format!("`{need}` is no node's id"),
                        "name only this plan's ids in needs",
                    ),
                }
            }
        }
        for cycle in cycles(&needs) {
            let ids: Vec<_> = cycle.iter().map(|place| nodes[*place].1.id.clone()).collect();
            let message = format!("is in a cycle of {}", name_some(&ids));
            self.problem(format!("nodes[{}].needs", nodes[cycle[0]].0), message, "drop a need from each cycle");
        }
    }
}

/// One cycle from each knot in the graph.
fn cycles(needs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let (mut found, mut seen, mut on_path) = (Vec::new(), vec![false; needs.len()], vec![false; needs.len()]);
    for root in 0..needs.len() {
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            match next {
                Some(node) if !seen[node] => {
                    (seen[node], on_path[node]) = (true, true);
                    path.push((node, needs[node].iter()));
                }
                Some(node) if on_path[node] => {
                    let cycle: Vec<_> = path.iter().map(|(at, _)| *at).skip_while(|at| *at != node).collect();
                    cycle.iter().for_each(|at| on_path[*at] = false);
                    found.push(cycle);
                }
                Some(_) => {}
                None => path.pop().into_iter().for_each(|(node, _)| on_path[node] = false),
            }
            let Some((_, rest)) = path.last_mut() else { break };
            next = rest.next().copied();
        }
    }
    found
}
