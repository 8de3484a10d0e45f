//! What each agent is told when its session opens.

use std::path::{Path, PathBuf};

use crate::{CardType, Role, State, Switch, guidance::Topic, memory::Entry, summary::fitted};

/// A longer body is left in the card's file for the agent to read.
const BODY_CAP_BYTES: usize = 16_000;
const MEMORY_CAP_BYTES: usize = 4000;
/// Ends the first message of a session that is in one.
pub const SANDBOXED: &str = "\n\nYou are in a sandbox. If a file is missing or read-only, see `grid help recovery`.";

/// What a prompt says beside the card's own state.
pub struct Setting<'a> {
    pub role: Role,
    /// The session's own copy of the card.
    pub copy: &'a Path,
    /// Where it works. It starts in the first.
    pub worktrees: &'a [PathBuf],
    /// The project's first, then what is shared.
    pub memory: &'a [Entry],
    /// The commands of the project's own checks.
    pub checks: &'a [String],
    /// The skills that suit the card.
    pub knowledge: &'a str,
}

/// The first message of a session.
pub fn opening(state: &State, Setting { role, copy, worktrees, memory, checks, knowledge }: Setting) -> String {
    let (card, execution) = (&state.card, &state.execution);
    let mut parts = vec![format!(
        "You are the {role} for Grid card {}: {}\nThe card is {} ($GRID_CARD_PATH). Edits to it are kept.",
        card.slug,
        card.title,
        copy.display()
    )];
    parts.push(duty(state, role));
    let topics: &[_] = match role {
        Role::Planner => &[Topic::PlanFormat, Topic::Permissions],
        Role::Builder => {
            &[Topic::ReviewFormat, Topic::Testing, Topic::Authorization, Topic::Permissions, Topic::Handoffs]
        }
        Role::Repairer => &[Topic::DeliverRecovery, Topic::Permissions],
        Role::Reviewer | Role::Verifier => &[Topic::Permissions],
    };
    parts.extend(topics.iter().map(|topic| topic.brief(&state.settings)));
    parts.push("`grid help` lists more guidance.".into());
    let mut quote = |tag: &str, text: &str| {
        parts.extend((!text.trim().is_empty()).then(|| format!("<{tag}>\n{}\n</{tag}>", text.trim())));
    };
    let remembered: Vec<_> = memory.iter().map(|entry| format!("{}: {}", entry.tab, entry.text())).collect();
    quote("memory", &fitted(&remembered, "\n", MEMORY_CAP_BYTES));
    quote("project-knowledge", knowledge);
    quote(
        "other-repositories",
        &Vec::from_iter(worktrees.iter().skip(1).map(|path| path.to_string_lossy())).join("\n"),
    );
    // Those who judge the work get the card, and nothing else from the making of it.
    if matches!(role, Role::Planner | Role::Builder) {
        quote("project-checks", &checks.join("\n"));
        let subcards: Vec<_> = state.subcards.iter().map(|link| format!("{} {}", link.slug, link.stage)).collect();
        quote("subcards", &fitted(&subcards, ", ", MEMORY_CAP_BYTES));
        quote("plan", &execution.summary(""));
        quote("handoff", execution.brief.as_deref().unwrap_or_default());
    }
    let body = &state.file.body;
    quote("card", if body.len() > BODY_CAP_BYTES { "It is long: read its file first." } else { body });
    parts.join("\n\n")
}

fn duty(state: &State, role: Role) -> String {
    let (card, slug) = (&state.card, &state.card.slug);
    let mut sentences: Vec<String> = Vec::new();
    let mut say = |applies: bool, sentence: &str| sentences.extend(applies.then(|| sentence.into()));
    match role {
        Role::Planner => {
            say(
                true,
                "Read the code you need and change none. Add a short `## Plan` section to the card, giving the approach, and save the plan.",
            );
            say(
                card.kind == CardType::Masterplan,
                &format!(
                    "Split the work into subcards with `grid card new \"<title>\" --parent {slug} --body \"<text>\" [--blocked-by <ref>]`; one builder will do them all."
                ),
            );
            say(true, "Then end your turn; the owner approves the plan.");
        }
        Role::Builder => {
            say(
                true,
                "Do what the card asks, in this worktree. Do not push or switch branches; committing is optional.",
            );
            say(card.kind == CardType::Research, "This is research: write your findings on the card.");
            say(card.kind == CardType::Bug, "Reproduce the bug first, and leave a test that would have caught it.");
            say(
                state.execution.rev > 0,
                "Take each ready node with `grid execution start <id>`, and settle it with `grid execution report <id> passed|failed|skipped \"<evidence>\"`.",
            );
            say(
                !state.subcards.is_empty(),
                "Build each subcard here: `grid card show <ref>`, `grid card move <ref> doing`, the work, then `grid execution finish --card <ref> --note <file>`.",
            );
            say(
                true,
                match state.settings.finish_gate {
                    Switch::On => "Then write a note under $TMPDIR, and run `grid execution finish --note <file>`.",
                    Switch::Off => {
                        "Then write the note on the card, under `## Review`, and run `grid card move \"$GRID_CARD_PATH\" review`."
                    }
                },
            );
            say(true, "If that is refused, follow its fix and run it again. Once it passes, end your turn.");
        }
        Role::Reviewer => {
            let base = card.checkouts.first().map_or("", |checkout| &checkout.base);
            let reading = match card.session.as_ref().is_some_and(|session| session.role == role) {
                true => format!("Read `git diff {base}...HEAD` cold, in this scratch copy"),
                false => format!("Read `grid card diff {slug}` cold, change none of its files"),
            };
            say(true, &format!("Someone else built this. {reading}, and try to break it. Trust no claim on the card."));
            say(
                true,
                "Record each real fault with `grid review finding critical|important|minor \"<headline>\" --evidence \"<text>\" [--file <path> --line <n>] [--proof '<command>']`.",
            );
            say(
                true,
                "A proof exits non-zero because of the fault, and with 0 once it is fixed. It runs in a fresh copy, so keep its script under $TMPDIR.",
            );
            say(true, "Then run `grid review verdict clean|findings`, and end your turn.");
        }
        Role::Repairer => {
            let base = card.checkouts.first().map_or("", |checkout| &checkout.base);
            say(
                true,
                "This work is approved and on its way to landing. If a failure follows below, mend it in this worktree with the smallest change; if none does, only make sure that nothing is left unfinished.",
            );
            say(
                true,
                &format!(
                    "`grid card sync {slug}` merges {base} in, and leaves any conflict for you to resolve and commit. Do not push. Then end your turn."
                ),
            );
        }
        Role::Verifier => {
            say(
                true,
                "This work is approved. Restart whatever must pick it up (`grid app start` runs the project's apps), and use the changed feature end to end, for real. Change no files here, and do not rerun the project's checks.",
            );
            say(
                true,
                "Record each thing you try with `grid verify report <id> pass|fail|skipped|todo \"<what you did and saw>\" [--kind browser]`; skipped is for what this machine cannot run, and todo for what only the owner can.",
            );
            say(true, "Add a short `## Verification` section to the card, and end your turn.");
        }
    }
    sentences.join(" ")
}
