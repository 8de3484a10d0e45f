//! `grid status`, which is also bare `grid`.

use std::path::PathBuf;

use grid_api::Client;
use serde::Serialize;

use super::PROMPTLY;
use crate::{
    context::{Context, say_if_other_version},
    output::Done,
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
}

pub fn status(cx: &Context) -> Done {
    let daemon = cx.places.home.daemon().inspect(say_if_other_version);
    let daemon = daemon.as_ref();
    let status = Status {
        running: daemon.is_some(),
        answering: daemon.is_some_and(|daemon| Client::new(&daemon.url, "").within(PROMPTLY).health().is_ok()),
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
    })
}
