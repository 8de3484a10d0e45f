//! What a project remembers, or what all of them share.

use grid_api::{ListMemory, Remember};
use grid_core::memory::Tab;
use maud::html;

use crate::{
    Api, Drawn,
    action::post,
    parts::{label, panel},
};

pub async fn page(api: &impl Api, project: Option<&str>) -> Drawn {
    let memory = api.serve(ListMemory { project: project.map(Into::into), tab: None }).await?;
    Ok(html! {
        p.aside {
            @if project.is_some() { "This project's agents are" } @else { "Every project's agents are" }
            " given these lines. To change one, edit its file under " code { "memory/" (memory.project) } " in the workspace."
        }
        @for tab in Tab::ALL {
            @let add = post(Remember { project: project.map(Into::into), tab: *tab, heading: String::new(), body: String::new() });
            (panel(&label(tab), html! { .rows {
                @for entry in memory.entries.iter().filter(|entry| entry.tab == *tab) {
                    .row { span.number { (entry.number) } span.line { (entry.heading) @if !entry.body.is_empty() { span.note { (entry.body) } } } }
                }
                (add.form(&format!("remember-{}-{tab}", memory.project), "row inline", html! {
                    input name="heading" required autocomplete="off" aria-label={ "Heading for " (tab) } placeholder="What to remember";
                    input name="body" autocomplete="off" aria-label={ "Detail for " (tab) } placeholder="Detail";
                    button.button { "Add" }
                }))
            } }))
        }
    })
}
