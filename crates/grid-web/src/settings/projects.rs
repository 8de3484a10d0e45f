//! The list of projects, and one project's repositories and permission rules.

use grid_api::*;
use grid_core::{
    DeliveryMode, Repo,
    permission::{Rule, RuleKind, SHELL},
    text::counted,
};
use maud::{Html, html};

use super::fields::{Values, choice_label};
use crate::{
    Api, Drawn,
    action::post,
    address::Params,
    board::add_project,
    parts::{Tone, exactly, fold, icon, label, options, panel, panel_with},
};

pub async fn page(api: &impl Api, list: &ProjectList, values: &Values) -> Drawn {
    let Some(project) = list.projects.iter().find(|project| values.0.project.as_ref() == Some(&project.name)) else {
        return Ok(all(list));
    };
    let (name, mut repos) = (&project.name, Vec::new());
    for repo in &project.repos {
        let asked = Autoconfigure { project: name.clone(), repo: Some(repo.path.clone()), write: false };
        repos.push(repository(
            name,
            repo,
            api.serve(asked).await.ok().filter(|proposal| !proposal.exists && !proposal.text.is_empty()),
        ));
    }
    let rules = api.serve(ListRules { project: name.clone() }).await?.rules;
    Ok(html! {
        (panel("How work lands", html! { .rows { (values.field("delivery", "Mode")) (values.field("deliverAfter", "Deliver after")) (values.field("deliver.askFirst", "Ask first")) } }))
        (panel("Repositories", html! { .rows {
            @for repo in &repos { (repo) }
            @if repos.is_empty() { .row { span.muted { "It has none, so no agent works on its cards." } } }
        } }))
        (panel("Permissions", html! {
            .rows { (values.field("permissions", "Level")) }
            .rows { @for rule in &rules { (rule_row(name, rule)) } (new_rule(name)) }
        }))
        (panel("Remove", html! { .rows {
            (fold("remove-project", false, html! { span.line { "Take " (name) " off the board" } }, html! {
                p { "Its closed cards go with it, and its repositories are not touched. A project with open cards stays." }
                .answers { (post(RemoveProject { project: name.clone() }).then("/settings/projects".into()).button("remove", "button danger", "Remove project")) }
            }))
        } }))
    })
}

fn all(list: &ProjectList) -> Html {
    html! {
        (panel("On the board", html! { .rows {
            @for project in &list.projects {
                a.row href=(Params::of_project(Some(&project.name)).at("/settings/projects")) {
                    (icon("folder"))
                    span.line { b { (project.name) } @for repo in &project.repos { span.note { (repo.path.display()) } } }
                    span.muted { (counted(project.cards as usize, "card")) " · " (project.runtime) } (icon("arrow"))
                }
            }
            .row { (add_project()) }
        } }))
        @if !list.folders.is_empty() || !list.folds.is_empty() {
            (panel("Folders", html! { .rows {
                @for (at, SharedFolder { path, projects }) in list.folders.iter().enumerate() {
                    @let fold = post(FoldProjects { folder: path.clone(), dry_run: false, force: false, strand_branches: false });
                    .row { span.line { (path.display()) span.note { "Holds " (projects.join(", ")) } } (fold.button(&format!("fold-{at}"), "button small", "Fold into one")) }
                }
                @for fold in &list.folds {
                    @let unfold = post(UnfoldProjects { id: fold.id, strand_branches: false });
                    .row { span.line { (fold.into) span.note { "Folded from " (fold.projects.join(", ")) } } (unfold.button(&format!("unfold-{}", fold.id), "button small", "Unfold")) }
                }
            } }))
        }
    }
}

fn repository(project: &str, repo: &Repo, proposal: Option<Proposal>) -> Html {
    let (id, path) = (format!("repo-{}", repo.path.display()), Some(repo.path.clone()));
    let change = post(ChangeRepo {
        project: project.into(),
        repo: path.clone(),
        moved_to: None,
        delivery: None,
        inherits_delivery: true,
    });
    html! {
        (change.form(&id, "row setting", html! {
            (icon("branch"))
            .line { (repo.path.display()) span.note { "Work starts from " code { (repo.base) } } }
            button.button.small.primary.when-changed { "Save" }
            select name="delivery" aria-label="How this repository's work lands" data-as="optional" {
                option value="" { "Lands as the project does" }
                @for mode in DeliveryMode::ALL { option value=(mode) selected[repo.delivery == Some(*mode)] { (choice_label(mode.as_str())) } }
            }
        }))
        @if let Some(proposal) = proposal {
            @let write = post(Autoconfigure { project: project.into(), repo: path, write: true }).button(&format!("{id}-configure"), "button small", "Write grid.toml");
            .fold-body { (panel_with("It has no grid.toml. Grid proposes", write, html! { pre tabindex="0" { (proposal.text) } })) }
        }
    }
}

fn rule_row(project: &str, rule: &Rule) -> Html {
    let tone = match rule.kind {
        RuleKind::Allow => Tone::Good,
        RuleKind::Deny => Tone::Bad,
        RuleKind::Deploy => Tone::Warn,
    };
    let remove =
        post(ChangeRules { project: project.into(), remove: None, withdraw: Some(rule.clone()), add: Vec::new() });
    html! {
        .row.rule {
            (tone.pill(label(rule.kind))) span.muted { (rule.tool) } span.line { code { (exactly(&rule.pattern)) } }
            (remove.button(&format!("rule-{}-{}-{}", rule.kind, rule.tool, rule.pattern), "button small quiet", "Remove"))
        }
    }
}

fn new_rule(project: &str) -> Html {
    let blank = Rule { kind: RuleKind::Allow, tool: SHELL.into(), pattern: String::new() };
    post(ChangeRules { project: project.into(), remove: None, withdraw: None, add: vec![blank] }).form(&format!("new-rule-{project}"), "row inline", html! {
        select name="add.0.kind" aria-label="Kind of rule" { (options(RuleKind::ALL, None)) }
        select name="add.0.tool" aria-label="Tool" { (options(&[SHELL, "write", "web"], None)) }
        input name="add.0.pattern" required autocomplete="off" spellcheck="false" aria-label="Pattern" placeholder="npm run *";
        button.button { "Add rule" }
    })
}
