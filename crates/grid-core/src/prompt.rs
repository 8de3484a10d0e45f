//! What each agent is told when its session opens, and what a person is told to do next.

use std::{fmt::Write, path::Path};

use crate::{Card, Flight, Role, SessionStatus, Stage, text::REVIEW_HEADINGS};

/// A longer body is left in the card's file for the agent to read.
const BODY_CAP_BYTES: usize = 16_000;

/// The first message of a session. `copy` is the session's own copy of the card.
pub fn opening(card: &Card, body: &str, role: Role, copy: &Path) -> String {
    let mut text = format!("You are the {role} for Grid card {}: {}\n", card.slug, card.title);
    let _ = writeln!(text, "The card is {} ($GRID_CARD_PATH). Edits to it are kept.", copy.display());
    text += &match role {
        Role::Planner => "Read the code you need and change none. Add a short `## Plan` section to the card: the \
                          steps, and how to tell they worked. Then end your turn; the owner approves the plan."
            .into(),
        Role::Builder => format!(
            "Do what the card asks, in this worktree, following its plan if it has one. Test your work. Do not push \
             or switch branches; committing is optional. Then write a note under $TMPDIR with the Markdown headings \
             {} (write `none` where there is nothing to say), and run `grid execution finish --note <file>`. If that \
             is refused, follow its fix and run it again. Once it passes, end your turn.",
            REVIEW_HEADINGS.join(", ")
        ),
        Role::Verifier => "This work is approved. Restart whatever must pick it up, and use the changed feature for \
                           real, from this worktree. Change no files here, and do not rerun the project's checks. Add \
                           a `## Verification` section to the card saying what you did and saw. If it does not work, \
                           also run `grid card new \"<title>\" --type bug --body <details>`. Then end your turn."
            .into(),
    };
    match body.trim() {
        "" => {}
        body if body.len() > BODY_CAP_BYTES => text += "\n\nThe card is long: read its file first.",
        body => text += &format!("\n\n<card>\n{body}\n</card>"),
    }
    text
}

/// What happens next to a card, or what it waits for its owner to do.
pub fn next_step(card: &Card) -> Option<String> {
    let slug = &card.slug;
    if let Some(hold) = &card.hold {
        return Some(hold.fix.clone());
    }
    match &card.flight {
        Some(Flight::Landing(landing)) => return Some(format!("Grid is landing it (step: {})", landing.step)),
        Some(Flight::Closing) => return Some("Grid is removing its worktree".into()),
        None => {}
    }
    let works_here = card.stage.role().is_some();
    if works_here && card.checkouts.iter().any(|checkout| !checkout.ready) {
        return Some(format!("Grid is setting up its worktree; see grid card show {slug}"));
    }
    match &card.session {
        Some(session) if works_here && session.status != SessionStatus::Idle => {
            return Some(format!("the {} is working", session.role));
        }
        _ => {}
    }
    Some(match card.stage {
        Stage::Inbox => format!("grid card move {slug} prepare"),
        Stage::Prepare if card.session.is_some() => format!("read the plan, then grid plan approve {slug}"),
        Stage::Prepare => format!("write a plan on the card if it needs one, then grid plan approve {slug}"),
        Stage::Doing => format!(
            "do the work, write a note headed {}, then grid execution finish --card {slug} --note <file>",
            REVIEW_HEADINGS.join(", ")
        ),
        Stage::Review => format!("read the change, then grid review approve {slug}"),
        Stage::Deliver | Stage::Verify => format!("try the change, then grid card move {slug} close"),
        Stage::Close => return None,
    })
}
