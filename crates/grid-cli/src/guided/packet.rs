//! A card as a packet folder.

use std::{fs, path::PathBuf};

use grid_api::{CardPage, ListVerifications, ShowExecution, ShowOfficeReview, ShowSections};
use grid_core::{CardRef, Refusal, Stage, text::last_block};
use serde_json::json;

use super::review::handoff;
use crate::{context::Context, output::Done, parse::captured};

fn task(CardPage { summary, body, adapter, .. }: &CardPage) -> String {
    let card = &summary.card;
    let status = match card.stage {
        Stage::Inbox => "draft",
        Stage::Prepare => "ready",
        Stage::Doing => "in_progress",
        Stage::Review | Stage::Deliver | Stage::Verify => "review",
        Stage::Close => "done",
    };
    let blockers = Vec::from_iter(card.blocked_by.iter().map(|slug| format!("TASK-{:04}", slug.number))).join(", ");
    let fields = [
        ("ID", format!("TASK-{:04}", card.number)),
        ("Status", status.into()),
        ("Phase", card.parent.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("Dependencies", blockers),
        ("Primary Adapter", adapter.clone().unwrap_or_default()),
    ];
    let bullets = fields
        .map(|(name, value)| format!("- **{name}:** {}\n", if value.is_empty() { "none" } else { &value }))
        .concat();
    format!("# Task: {}\n\n## Metadata\n{bullets}\n## Objective\n\n{body}", card.title)
}

pub fn export(cx: &Context, page: &CardPage, to: Option<PathBuf>) -> Done {
    let (slug, body) = (&page.summary.card.slug, &page.body);
    let (card, folder) = (|| CardRef::from(slug), gridd::Places::real(&to.unwrap_or(slug.to_string().into()))?);
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Refusal::decision(format!("{} is not empty", folder.display()), "name another with --to"));
    }
    let block =
        |names: &[&str]| String::from_iter(names.iter().filter_map(|name| Some(&body[last_block(body, name)?])));
    let plan = cx.call(&ShowExecution { card: card(), full: false })?;
    let steps = plan.plan.iter().flat_map(|plan| &plan.nodes).map(|node| format!("- {}: {}\n", node.kind, node.title));
    let pretty = |value: serde_json::Value| if value.is_null() { String::new() } else { format!("{value:#}\n") };
    let verification = cx.call(&ListVerifications { card: card() })?.verifications.pop();
    let has_repository = !cx.projects()?.get().project(&slug.project)?.repos.is_empty();
    let context = has_repository.then(|| captured(&cx.places, &["grid", "context", "show", &card().0])).transpose()?;
    let files = [
        ("task.md", task(page)),
        ("context.md", context.map(|list| format!("```\n{list}```\n")).unwrap_or_default()),
        ("plan.md", block(&["Plan"]) + &String::from_iter(steps)),
        (
            "deliverable_spec.md",
            block(&["Acceptance criteria", "Done when", "Definition of Done"])
                + &cx.call(&ShowSections { card: card() })?.how_to_test,
        ),
        ("results.md", block(&["Review", "Verification"])),
        ("handoff.md", handoff(cx, &card())?),
        ("office_review.json", pretty(json!(cx.call(&ShowOfficeReview { card: card() }).ok()))),
        ("verification_result.json", pretty(json!(verification.as_ref().and_then(|one| one.result.as_ref())))),
        ("verification_request.json", pretty(json!(verification))),
    ];
    let files: Vec<_> =
        files.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (folder.join(name), text)).collect();
    files.iter().try_for_each(|(path, text)| grid_system::write_shared(path, text))?;
    let paths: Vec<_> = files.iter().map(|(path, _)| path).collect();
    cx.answer(&json!({ "folder": folder, "files": paths }), |text| {
        paths.iter().for_each(|path| _ = text.line(path.to_string_lossy()))
    })
}
