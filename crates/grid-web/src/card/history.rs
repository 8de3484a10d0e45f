//! The History tab: what has happened, the newest first, with a way back to each entry of the ledger.

use grid_api::{ShowHistory, Undo};
use grid_core::Event;
use maud::html;

use super::Open;
use crate::{
    Api, Drawn,
    action::post,
    parts::{Tone, icon, label, panel, stage_icon, time},
};

const EVENTS_AT_FIRST: u32 = 200;

pub(super) async fn tab(api: &impl Api, open @ Open { prose, params, .. }: Open<'_>) -> Drawn {
    let (events, limit) =
        (api.serve(ShowHistory { card: open.card() }).await?.events, params.limit.unwrap_or(EVENTS_AT_FIRST));
    Ok(panel(
        "History",
        html! {
            ol.timeline {
                @for entry in events.iter().rev().take(limit as usize) {
                    li id={ "event-" (entry.seq) } {
                        @match &entry.detail {
                            Event::Moved { to, .. } => (stage_icon(*to)),
                            Event::Held { .. } | Event::MoveRefused { .. } => (Tone::Bad.icon()),
                            Event::GateOverridden { .. } | Event::StepOverridden { .. } => (Tone::Warn.icon()),
                            Event::Approved { .. } | Event::PlanApproved { .. } | Event::Landed { .. } => (Tone::Good.icon()),
                            Event::Entered { .. } => (icon("undo")),
                            _ => (icon("point")),
                        }
                        span.actor { (label(&entry.actor)) } span.line { (prose.output(&entry.summary)) }
                        @if let Event::Entered { entry } = &entry.detail {
                            (post(Undo { card: open.card(), entry: Some(entry.number) }).button(&format!("undo-{}", entry.number), "button small", "Undo to here"))
                        }
                        span.muted { (time(entry.at)) }
                    }
                }
            }
            @if events.len() > limit as usize { button #more.button.more type="button" data-set={ "limit=" (limit.saturating_mul(4)) } { "Show earlier" } }
        },
    ))
}
