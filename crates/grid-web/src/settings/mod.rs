//! The settings pages. Most of them show the workspace's values, or with `?project=` one project's.

mod fields;
mod memory;
mod models;
mod plugins;
mod projects;
mod runners;
mod skills;
mod worktrees;

use grid_api::{GetSettings, ListProjects};
use maud::html;

use crate::{Api, Drawn, Page, address::Params, no_such_page};
use fields::Values;

pub const PAGES: [(&str, &str); 10] = [
    ("rules", "Rules"),
    ("agents", "Agents"),
    ("models", "Models"),
    ("delivery", "Delivery"),
    ("plugins", "Plugins"),
    ("projects", "Projects"),
    ("memory", "Memory"),
    ("skills", "Skills"),
    ("worktrees", "Worktrees"),
    ("runners", "Runners"),
];

pub async fn page(api: &impl Api, name: Option<&str>, params: &Params) -> Drawn<Page> {
    let (name, title) = *PAGES.iter().find(|(own, _)| name.is_none_or(|name| name == *own)).ok_or_else(no_such_page)?;
    let projects = api.serve(ListProjects {}).await?;
    let values = Values(api.serve(GetSettings { key: None, project: params.project.clone() }).await?);
    let scope = values.0.project.as_deref();
    let inside = match name {
        "agents" => html! { (values.groups(name)) (values.wording()) },
        "models" => models::matrix(&values),
        "projects" => projects::page(api, &projects, &values).await?,
        "plugins" => plugins::page(api, scope, params.path.as_deref()).await?,
        "skills" => skills::page(api, scope.or(projects.projects.first().map(|project| project.name.as_str()))).await?,
        "memory" => memory::page(api, scope).await?,
        "worktrees" => html! { (worktrees::list(api).await?) (values.groups(name)) },
        "runners" => html! { (runners::list(api).await?) (values.groups(name)) },
        _ => values.groups(name),
    };
    let content = html! {
        #settings.settings {
            nav #settings-pages.side aria-label="Settings" {
                form #scope data-filter {
                    select name="project" aria-label="Settings of" {
                        option value="" { "Workspace" }
                        @for project in &projects.projects { option value=(project.name) selected[scope == Some(&project.name)] { "Project: " (project.name) } }
                    }
                }
                @for (own, title) in PAGES {
                    a id={ "page-" (own) } href=(Params::of_project(scope).at(&format!("/settings/{own}"))) aria-current=[(own == name).then_some("page")] data-show[own == name] { (title) }
                }
            }
            #settings-page.scroll { .sheet {
                header.sheet-head { h1 { (title) } span.muted { @match scope { Some(project) => { "Project " (project) } None => "Workspace settings" } } }
                (inside)
            } }
        }
    };
    // Measuring worktrees is slow, so no card's change redraws most of these pages.
    Ok(Page { watches: (name != "runners").then(Vec::new), ..Page::new(title, "settings", content) })
}
