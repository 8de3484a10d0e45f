//! `grid status`, which is also bare `grid`.

use std::path::PathBuf;

use grid_api::{Client, ProjectStanding, ShowNext, ShowProject};
use grid_core::guide::Next;
use serde::Serialize;

use super::PROMPTLY;
use crate::{
    context::{Context, say_if_other_version},
    guided::workflow,
    output::Done,
    which,
};

#[derive(Serialize)]
struct Status {
    running: bool,
    answering: bool,
    pid: Option<u32>,
    url: Option<String>,
    version: Option<String>,
    workspace: PathBuf,
    /// The state directory.
    home: PathBuf,
    /// That of the current folder.
    project: Option<ProjectStanding>,
    active: Option<Next>,
}

pub fn status(cx: &Context) -> Done {
    let daemon = cx.places.home.daemon().inspect(say_if_other_version);
    let daemon = daemon.as_ref();
    let answering = daemon.is_some_and(|daemon| Client::new(&daemon.url, "").within(PROMPTLY).health().is_ok());
    let client =
        daemon.filter(|_| answering).and_then(|daemon| cx.client(daemon).ok()).map(|client| client.within(PROMPTLY));
    let status = Status {
        project: client.as_ref().and_then(|client| client.call(&ShowProject { project: cx.project_here()? }).ok()),
        active: client
            .and_then(|client| client.call(&ShowNext { card: which::active(cx)? }).ok())
            .map(|reply| reply.next),
        running: daemon.is_some(),
        answering,
        pid: daemon.map(|daemon| daemon.pid),
        url: daemon.map(|daemon| daemon.url.clone()),
        version: daemon.map(|daemon| daemon.version.clone()),
        workspace: daemon.map_or(&cx.places.workspace.root, |daemon| &daemon.workspace).clone(),
        home: cx.places.home.root.clone(),
    };
    cx.answer(&status, |text| {
        let state = if status.answering { "running" } else { "running but not answering" };
        match daemon {
            Some(daemon) => text.line(format!("gridd is {state} · pid {} · {}", daemon.pid, daemon.url)),
            None => text.line("gridd is not running · start it with grid start"),
        };
        text.labelled("workspace", status.workspace.to_string_lossy()).labelled("state", status.home.to_string_lossy());
        if let Some(ProjectStanding { name, counts, waiting, problems }) = &status.project {
            let counts =
                counts.iter().filter(|(_, count)| **count > 0).map(|(stage, count)| format!(" · {count} {stage}"));
            text.labelled("project", format!("{name}{} · {waiting} waiting on you", String::from_iter(counts)));
            text.labelled("health", if problems.is_empty() { "fine".into() } else { problems.join("\n") });
        }
        status.active.iter().for_each(|next| {
            workflow::word(next, text.add(crate::output::BOLD, "active").add(crate::output::PLAIN, ": "))
        });
    })
}
