//! The Agent tab: the transcript as it grows, and a box to steer with.

use grid_api::{InterruptAgent, MessageAgent, RestartAgent};
use grid_core::{Runtime, SessionStatus, TurnEnd};
use maud::html;

use super::{Open, stream};
use crate::{
    Api, Drawn,
    action::post,
    address::Params,
    parts::{agent, empty, icon, options},
};

pub(super) async fn tab(api: &impl Api, open @ Open { page, view, slug, prose, params }: Open<'_>) -> Drawn {
    if page.sessions == 0 {
        return Ok(empty(
            "agent",
            "No agent has worked on this card",
            "With a runtime chosen in Settings, one starts when the card enters Prepare or Doing.",
        ));
    }
    let number = params.session.unwrap_or(page.sessions);
    let transcript = stream::whole(api, slug, Params { session: Some(number), ..Params::default() }).await?;
    let is_live = view.session.as_ref().is_some_and(|session| {
        !matches!(session.status, SessionStatus::Idle | SessionStatus::Stopped | SessionStatus::Failed)
    });
    let steering = html! {
        textarea name="text" rows="2" required aria-label="Message to the agent" placeholder="Steer the agent. Paste images here." data-images data-key="r" data-enter-sends {}
        button.button.primary { "Send" }
    };
    Ok(html! {
        #agent-bar.agent-bar {
            @if let Some(session) = &view.session {
                (agent(session)) span.muted { (session.runtime) }
                @if let Some(end) = session.last_turn.as_ref().filter(|end| !is_live && **end != TurnEnd::Completed) { span.muted.line { "It " (prose.output(&end.to_string())) } }
            } @else { span.muted { "No agent is on the card now." } }
            .spacer {}
            @if page.sessions > 1 {
                form #sessions data-filter { select name="session" aria-label="Session" {
                    option value="" { "Latest session" }
                    @for one in 1..=page.sessions { option value=(one) selected[params.session == Some(one)] { "Session " (one) } }
                } }
            }
            @if is_live { (post(InterruptAgent { card: open.card() }).button("interrupt", "button", html! { (icon("stop")) "Interrupt" })) }
            @if view.session.is_some() || view.stage.role().is_some() {
                (post(RestartAgent { card: open.card(), agent: None }).form("restart-as", "inline", html! {
                    select name="agent" data-as="optional" aria-label="Agent to restart with" { option value="" { "Same agent" } (options(Runtime::ALL, None)) }
                    button #restart.button { (icon("again")) "Restart" }
                }))
            }
        }
        (transcript)
        @if view.session.is_some() { (post(MessageAgent { card: open.card(), text: String::new() }).form(&format!("steer-{}", slug.number), "inline steer", steering)) }
    })
}
