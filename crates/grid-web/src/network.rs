//! The Agents page: standing agents, their tasks, rooms and schedules.

use grid_api::*;
use grid_core::network::{Ask, AskKind, Message, Task, TaskStatus};
use maud::{Html, html};

use crate::{
    Api, Drawn, Page,
    action::post,
    address::Params,
    parts::{Tone, empty, exactly, label, panel, time},
};

const MOST_SHOWN: u32 = 50;

fn sheet(title: &str, aside: Html, content: Html) -> Page {
    let sheet =
        html! { #network.scroll { .sheet { header.sheet-head { h1 dir="auto" { (title) } (aside) } (content) } } };
    // No card is shown here.
    Page { watches: Some(Vec::new()), ..Page::new(title, "agents", sheet) }
}

fn status(task: &Task) -> Html {
    match task.status {
        TaskStatus::Open => Tone::Busy,
        TaskStatus::Answered => Tone::Good,
        TaskStatus::Failed => Tone::Bad,
        TaskStatus::Cancelled => Tone::Off,
    }
    .pill(label(task.status))
}

fn text_box(hint: &str, button: &str) -> Html {
    html! { input name="text" required autocomplete="off" aria-label=(hint) placeholder=(hint); button.button { (button) } }
}

pub async fn page(api: &impl Api, params: &Params) -> Drawn<Page> {
    if let Some(task) = params.task {
        return task_page(api, task).await;
    }
    if let Some(room) = params.room.clone() {
        return room_page(api, room).await;
    }
    let agents =
        api.serve(SearchAgents { text: params.q.clone().unwrap_or_default(), limit: Some(MOST_SHOWN) }).await?;
    let (tasks, rooms) = (api.serve(ListTasks::default()).await?.tasks, api.serve(ListRooms {}).await?.rooms);
    let schedules = api.serve(ListSchedules {}).await?.schedules;
    let content = html! {
        @if agents.agents.is_empty() && params.q.is_none() {
            (empty("agent", "No standing agent has joined", html! { "Start one from its folder with " code { "grid agent run" } "." }))
        } @else { (directory(&agents)) }
        @if !tasks.is_empty() { (panel("Latest tasks", html! { .rows { @for task in &tasks {
            a.row href=(Params { task: Some(task.id), ..Params::default() }.at("/agents")) {
                span.line dir="auto" { (task.subject) span.note { (task.from) " → " (task.to) " · " (time(task.opened_at)) } } (status(task))
            }
        } } })) }
        @if !rooms.is_empty() { (panel("Rooms", html! { .rows { @for room in &rooms {
            a.row href=(Params { room: Some(room.name.clone()), ..Params::default() }.at("/agents")) {
                span.line { (room.name) span.note { (room.members.join(", ")) } } @if room.is_public { (Tone::Off.pill("Public")) }
            }
        } } })) }
        @if !schedules.is_empty() { (panel("Schedules", html! { .rows { @for one in &schedules { .row.inline {
            span.line { (one.when.task) span.note {
                (one.agent) " · " code { (one.when.cron) } " " (one.when.timezone.as_deref().unwrap_or("UTC")) " · "
                @match one.next_at { Some(at) => { "next " (time(at)) } None => "paused" }
            } }
            (post(PauseSchedule { schedule: one.id, paused: one.next_at.is_some() })
                .button(&format!("pause-{}", one.id), "button small", if one.next_at.is_some() { "Pause" } else { "Resume" }))
            (post(RemoveSchedule { schedule: one.id }).button(&format!("unschedule-{}", one.id), "button small", "Remove"))
        } } } })) }
    };
    let search = html! {
        span.muted { "Standing agents, and what passes between them" } .spacer {}
        form #find-agent data-filter role="search" { input type="search" name="q" value=[&params.q] placeholder="Find by skill" aria-label="Find by skill"; }
    };
    Ok(sheet("Agents", search, content))
}

fn directory(list: &AgentList) -> Html {
    html! {
        .items { @for agent in &list.agents { @let name = &agent.profile.name; article.item {
            header {
                b dir="auto" { (name) }
                (if !agent.claimed { Tone::Warn } else if agent.online { Tone::Good } else { Tone::Off }.pill(label(agent.status())))
                .spacer {} span.muted { (Vec::from_iter(agent.profile.skills.iter().map(|skill| skill.id.as_str())).join(", ")) }
            }
            p dir="auto" { (agent.profile.description) }
            .answers { (post(SendTask { agent: name.clone(), text: String::new(), cause: None, key: None })
                .form(&format!("send-{}", name.replace(' ', "+")), "inline", text_box(&format!("A task for {name}"), "Send"))) }
        } } }
        @if list.more { p.aside { "There are more. Find one by its skill." } }
    }
}

fn messages(all: &[Message]) -> Html {
    html! { .items { @for message in all { article.item id={ "message-" (message.id) } {
        header { b { (message.from) } span.muted { (time(message.at)) } }
        p.said dir="auto" { (exactly(&message.text)) }
    } } } }
}

async fn task_page(api: &impl Api, id: i64) -> Drawn<Page> {
    let page = api.serve(ShowTask { task: id, before: None, wait: None }).await?;
    let aside = html! {
        span.muted { (page.task.from) " → " (page.task.to) } (status(&page.task)) .spacer {}
        @if page.task.status == TaskStatus::Open { (post(CancelTask { task: id }).button("cancel-task", "button", "Cancel")) }
    };
    let reply = post(ReplyToTask { task: id, text: String::new(), cause: None }).form(
        &format!("follow-{id}"),
        "inline",
        text_box("Follow up", "Send"),
    );
    Ok(sheet(&format!("Task {id}"), aside, html! { (messages(&page.messages)) .answers { (reply) } }))
}

async fn room_page(api: &impl Api, room: String) -> Drawn<Page> {
    let page = api.serve(ShowRoom { room: room.clone(), before: None }).await?;
    let say = post(PostToRoom { room, text: String::new(), cause: None }).form(
        &format!("post-{}", page.room.id),
        "inline",
        text_box("Say something", "Post"),
    );
    Ok(sheet(
        &page.room.name,
        html! { span.muted { (page.room.members.join(", ")) } },
        html! { (messages(&page.messages)) .answers { (say) } },
    ))
}

/// A standing agent's item in the Queue.
pub fn item(ask: &Ask) -> Html {
    let (id, answering) =
        (format!("item-{}", ask.id), |answer: &str| post(AnswerAgent { id: ask.id.clone(), answer: answer.into() }));
    html! {
        article.item id=(id) data-item data-scope tabindex="0" aria-label={ (label(ask.kind)) ": " (ask.agent) } {
            header { (Tone::Warn.pill(label(ask.kind))) a href="/agents" { (ask.agent) } .spacer {} span.muted { "standing agent" } }
            p.said { (exactly(&ask.text)) }
            .answers {
                @for (option, number) in ask.options.iter().zip(1..) {
                    @let text = if ask.kind == AskKind::Question { option.clone() } else { label(option) };
                    (answering(option).button(&format!("{id}-{number}"), "button", text))
                }
                @if ask.kind == AskKind::Question { (answering("").form(&format!("{id}-reply"), "inline", html! {
                    input name="answer" required autocomplete="off" aria-label="Your answer" placeholder="Write an answer…"; button.button { "Send" }
                })) }
            }
        }
    }
}
