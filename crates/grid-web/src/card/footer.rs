//! The bar under a card, with the decision that its stage calls for.

use grid_api::{Approve, MoveCard};
use grid_core::{ObjectId, Refusal, SessionStatus, Stage, Step, question::ItemKind, text::counted};
use maud::{Html, html};

use super::Open;
use crate::{
    action::{opens, post},
    address,
    parts::label,
    queue::approve_plan,
};

/// `shown` is the content on the page, which is all that Approve may cover.
pub(super) fn bar(open @ Open { page, view, slug, .. }: Open, shown: Vec<ObjectId>) -> Html {
    let asks = |kind| view.queue.iter().any(|item| item.kind == kind);
    let (has_questions, is_held) = (asks(ItemKind::Question), view.hold.is_some());
    let is_at_work = view
        .session
        .as_ref()
        .is_some_and(|session| matches!(session.status, SessionStatus::Running | SessionStatus::Queued));
    let next = page.route.iter().copied().skip_while(|stage| *stage != view.stage).nth(1).unwrap_or(Stage::Close);
    let move_to = |stage, class: &str, text: &str| {
        let action = post(MoveCard { card: open.card(), stage, overrides: Vec::new() }).then(address::card(slug));
        action.button(&format!("go-{stage}"), class, text)
    };
    let class = if is_at_work || is_held { "button" } else { "button primary" };
    let (said, buttons) = match view.stage {
        Stage::Close => return html! {},
        Stage::Inbox if !view.waiting_on.is_empty() => {
            ("It waits for its blockers to close.".into(), move_to(Stage::Prepare, "button", "Start anyway"))
        }
        Stage::Inbox => (
            "No agent works on a card in Inbox.".into(),
            html! { (move_to(Stage::Doing, "button", "Build without a plan")) (move_to(Stage::Prepare, class, "Start planning")) },
        ),
        Stage::Prepare => (
            match () {
                () if has_questions => "Approval waits for your answers.",
                () if is_at_work => "The planner is at work.",
                () => "Approving the plan starts the build.",
            }
            .into(),
            approve_plan(view).key("A").off_if(has_questions).then(address::card(slug)).button(
                "approve-plan",
                class,
                "Approve plan",
            ),
        ),
        Stage::Doing => (
            if view.session.is_some() {
                "The builder hands the card in when it is done."
            } else {
                "Do the work in its worktree, and write the Review sections on the card."
            }
            .into(),
            move_to(next, if view.session.is_some() { "button" } else { class }, "Move to Review"),
        ),
        Stage::Review if view.parent.is_some() => (
            "It is approved with its masterplan.".into(),
            opens(&address::dialog("request-changes", slug), "button", "Request changes", Some("R")),
        ),
        Stage::Review => {
            let (to_fix, send_back) = (view.review.to_fix, address::dialog("request-changes", slug));
            let approve = post(Approve { card: open.card(), shown: Some(shown).filter(|shown| !shown.is_empty()) });
            let said = match () {
                () if to_fix > 0 => format!("{} on FIX.", counted(to_fix, "finding")),
                () if has_questions => "Approval waits for your answers.".into(),
                () if is_at_work => "An agent is still at work.".into(),
                () => format!("Approving covers exactly this content, and moves it to {}.", label(next)),
            };
            let buttons = html! {
                (opens(&address::dialog("reject", slug), "button", "Reject", Some("X")))
                @if to_fix > 0 { (opens(&send_back, "button primary", &format!("Send back {}", counted(to_fix, "finding")), Some("R"))) }
                @else {
                    (opens(&send_back, "button", "Request changes", Some("R")))
                    (approve.key("A").off_if(has_questions).then(address::card(slug)).button("approve", "button primary", "Approve"))
                }
            };
            (said, buttons)
        }
        Stage::Deliver | Stage::Verify => (
            match () {
                () if is_held => "It is held until you decide.",
                () if view.awaiting.is_some() => "It waits for its request to be merged.",
                () if view.stage == Stage::Verify && view.session.is_none() => "Try the change, then move the card on.",
                () => "It moves on by itself once this stage is green.",
            }
            .into(),
            html! {
                @if is_held {
                    (move_to(Stage::Doing, "button", "Back to Doing"))
                    // Nothing can be waived about a landing, and what stops one is most often a conflict.
                    @if view.hold.as_ref().and_then(Refusal::step) == Some(Step::Land) {
                        (post(grid_api::SyncCard { card: open.card() }).button("footer-sync", "button primary", "Merge base in"))
                    } @else {
                        (opens(&address::dialog("ship", slug), "button danger", "Ship it anyway", None))
                    }
                } @else {
                    (move_to(next, if view.stage == Stage::Verify { class } else { "button" }, &format!("Move to {}", label(next))))
                }
            },
        ),
    };
    let said: String = said;
    html! { footer #card-footer.card-footer { p.muted { (said) } .spacer {} (buttons) } }
}
