//! The runners, and what each is running.

use grid_api::{ListRunners, RemoveRunner, RunnerView};
use grid_core::place::sandbox_standing;
use maud::html;

use crate::{Api, Drawn, action::post, parts::panel};

pub async fn list(api: &impl Api) -> Drawn {
    let list = api.serve(ListRunners {}).await?;
    let rows = html! {
        .rows {
            .row { span.line { "This machine" span.note { (sandbox_standing(list.sandbox_fault.as_deref())) } } }
            @for RunnerView { runner, running } in &list.runners {
                .row {
                    span.line {
                        (runner.name) @for label in &runner.labels { " " code { (label) } }
                        span.note { (runner.kind) @for part in runner.host.iter().chain(running) { " · " (part) } }
                    }
                    span.muted { (running.len()) " of " (runner.capacity) }
                    (post(RemoveRunner { name: runner.name.clone() }).button(&format!("remove-{}", runner.name), "button small", "Remove"))
                }
            }
        }
        p.aside { "Add one with " code { "grid runner add <name> --ssh <host>" } "." }
    };
    Ok(panel("Machines", rows))
}
