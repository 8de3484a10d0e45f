//! `grid workflow guard`

use std::path::PathBuf;

use grid_api::ShowCard;
use grid_context::{Catalog, SKILL_FILE};
use grid_core::{
    Refusal,
    guard::{CANONICAL, Changed},
};
use grid_git::knowledge::{changed_files, committed};
use serde_json::json;

use crate::{
    context::{Context, block_on},
    knowledge::root,
    output::Done,
    receipt, which,
};

#[derive(clap::Args)]
pub struct Args {
    /// Only what the next commit would change
    #[arg(long)]
    staged: bool,
    /// Also require a receipt for each commit after this one, as in CI
    #[arg(long, value_name = "COMMIT")]
    since: Option<String>,
    /// A public key to believe, in PEM [default: this home's]
    #[arg(long = "key", value_name = "FILE", requires = "since")]
    keys: Vec<PathBuf>,
}

fn violations(cx: &Context, staged: bool) -> Result<Vec<String>, Refusal> {
    let (root, is_project) = (root(), cx.project_here().is_some());
    let (files, canon) = block_on(async { tokio::join!(changed_files(&root, staged), committed(&root, CANONICAL)) })?;
    let card = which::active(cx).and_then(|card| cx.read(&ShowCard { card }).ok()).map(|page| page.reply.summary.card);
    // A clone that is no project here has no cards to ask for.
    let files: Vec<_> = files?.into_iter().filter(|file| is_project || file.starts_with(CANONICAL)).collect();
    let skills = Vec::from_iter(files.iter().map(|file| root.join(file)).filter(|file| file.ends_with(SKILL_FILE)));
    let faults = if skills.is_empty() { Vec::new() } else { Catalog::scan(&root).lint() };
    let faults = faults.into_iter().filter(|fault| fault.is_error && skills.contains(&fault.path));
    let violations = grid_core::guard::violations(Changed {
        files: &files,
        has_canon: !canon.is_empty(),
        card: card.map(|card| (card.slug, card.stage)),
        is_worktree: cx.card_working_in(&root).is_some(),
    });
    Ok(faults.map(|fault| format!("{}: {}", fault.path.display(), fault.message)).chain(violations).collect())
}

fn refusal(violations: &[String]) -> Option<Refusal> {
    let fix = "mend that, or do the work on a card: grid card use <ref>, or grid card new \"<title>\" --stage doing";
    (!violations.is_empty()).then(|| Refusal::failure(violations.join("\n"), fix))
}

pub fn before_commit(cx: &Context) -> Done {
    refusal(&violations(cx, true)?).map_or(Ok(()), Err)
}

pub fn run(cx: &Context, args: &Args) -> Done {
    let mut violations = violations(cx, args.staged)?;
    if let Some(since) = &args.since {
        violations.extend(receipt::sorted(cx, &format!("{since}..HEAD"), &args.keys)?.1);
    }
    let word = |text: &mut crate::output::Text| _ = violations.is_empty().then(|| text.line("clean"));
    cx.output.conclude(&json!({ "violations": violations }), word, refusal(&violations))
}
