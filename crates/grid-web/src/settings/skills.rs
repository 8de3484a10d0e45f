//! A project's skills, and the graph of their links.

use std::{collections::BTreeSet, f64::consts::TAU};

use grid_api::{ListSkills, SkillView};
use grid_core::text::cut;
use maud::{Html, html};

use crate::{
    Api, Drawn,
    parts::{Tone, empty, panel},
};

/// More than this around one circle cannot be read.
const MOST_DRAWN: usize = 48;
const RADIUS: f64 = 150.0;

pub async fn page(api: &impl Api, project: Option<&str>) -> Drawn {
    let skills = match project {
        Some(project) => api.serve(ListSkills { project: project.into() }).await?.skills,
        None => Vec::new(),
    };
    if skills.is_empty() {
        return Ok(empty(
            "folder",
            "No skills here",
            html! { "Choose a project, or start its skills with " code { "grid skills init" } "." },
        ));
    }
    Ok(html! {
        (graph(&skills))
        (panel(&format!("Skills of {}", project.unwrap_or_default()), html! { .rows { @for skill in &skills { .row {
            span.line { b { (skill.name) } " " code { (skill.path.display()) } span.note { (skill.description) } }
            @for link in &skill.links { span title=[&link.on] { (if link.to.is_some() { Tone::Off } else { Tone::Bad }.pill(format!("→ {}", link.skill))) } }
        } } } }))
    })
}

fn graph(skills: &[SkillView]) -> Html {
    let edges: Vec<_> = skills
        .iter()
        .zip(0..)
        .flat_map(|(skill, from)| skill.links.iter().filter_map(move |link| Some((from, link.to?))))
        .collect();
    let linked = BTreeSet::<usize>::from_iter(edges.iter().flat_map(|(from, to)| [*from, *to]));
    let drawn: Vec<_> = linked.iter().copied().take(MOST_DRAWN).collect();
    let point = |skill: usize, radius: f64| {
        let angle = TAU * drawn.iter().position(|own| *own == skill)? as f64 / drawn.len() as f64;
        Some(((radius * angle.cos()).round(), (radius * angle.sin()).round()))
    };
    let arrows = edges.iter().filter_map(|(from, to)| point(*from, RADIUS).zip(point(*to, RADIUS - 8.0)));
    html! { @if !drawn.is_empty() { (panel("Links", html! {
        svg.rows.skill-graph viewBox="-380 -185 760 370" role="img" aria-label="Which skills link to which" {
            marker #arrow viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto" { path d="M0 0L8 4L0 8z" {} }
            @for ((x, y), (end_x, end_y)) in arrows { path.edge d={ "M" (x) " " (y) "Q0 0 " (end_x) " " (end_y) } marker-end="url(#arrow)" {} }
            @for skill in &drawn { @if let Some(((x, y), (text_x, text_y))) = point(*skill, RADIUS).zip(point(*skill, RADIUS + 14.0)) {
                circle cx=(x) cy=(y) r="5" {}
                text x=(text_x) y=(text_y + 4.0) text-anchor=(if x < 0.0 { "end" } else { "start" }) { (cut(&skills[*skill].name, 30)) }
            } }
        }
        @if linked.len() > drawn.len() { p.aside { "These are the first " (MOST_DRAWN) " of " (linked.len()) " linked skills." } }
    })) } }
}
