//! `grid workflow check`

use std::path::Path;

use grid_core::{
    Detail, Refusal, config,
    plan::{Plan, PlanFormat},
    text::counted,
};
use serde_json::json;

use crate::{
    context::{Context, read_named},
    output::{Done, Text},
    recipe::files::read_recipe,
};

pub fn run(cx: &Context, file: &Path) -> Done {
    let text = read_named(file)?;
    let (kind, problems) = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("yaml" | "yml") => ("recipe", read_recipe(file).err().unwrap_or_default()),
        Some("toml") => ("grid.toml", config::problems(&text)),
        Some("json") => ("plan", Plan::read(&text, PlanFormat::Validated).err().map(of_plan).unwrap_or_default()),
        _ => {
            return Err(Refusal::usage(
                format!("{} is not named as any of them", file.display()),
                "name a recipe's .yaml, a plan's .json or a .toml",
            ));
        }
    };
    let word = |text: &mut Text| match &problems[..] {
        [] => _ = text.line(format!("{} is a sound {kind}", file.display())),
        _ => problems.iter().for_each(|problem| _ = text.line(problem)),
    };
    let message = format!("{} has {}", file.display(), counted(problems.len(), "problem"));
    cx.output.conclude(
        &json!({ "kind": kind, "problems": problems }),
        word,
        (!problems.is_empty()).then(|| Refusal::contract(message, "correct each")),
    )
}

fn of_plan(refusal: Refusal) -> Vec<String> {
    match refusal.detail.as_deref() {
        Some(Detail::Plan { problems }) => {
            problems.iter().map(|one| format!("{}: {}; {}", one.field, one.message, one.fix)).collect()
        }
        _ => vec![refusal.message],
    }
}
