//! `grid stop`

use std::{fs, path::Path, time::Duration};

use grid_agents::TOKEN_VARIABLE;
use grid_api::Shutdown;
use grid_core::{Code, Refusal, text::counted};
use gridd::Places;
use rustix::process::{Pid, Signal, kill_process};

use super::{PROMPTLY, wait_for};
use crate::{
    context::{Context, block_on, current_folder},
    output::{Done, Text},
};

const TIME_TO_STOP: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Stop {
    /// Stop your real daemon even from a linked git worktree
    #[arg(long)]
    force: bool,
    /// Close the agents' tmux windows too, which otherwise stay for the next start
    #[arg(long)]
    windows: bool,
}

pub fn stop(cx: &Context, args: &Stop) -> Done {
    Text::from(halt(cx, args)?.map_or("gridd is not running".into(), |how| format!("gridd stopped {how}"))).print();
    block_on(async {
        let windows = gridd::window_server(&cx.places.home).windows().await;
        for window in windows.iter().filter(|_| args.windows) {
            window.close().await;
        }
        if !args.windows && !windows.is_empty() {
            let note = format!(
                "left open for the next start: {}; grid stop --windows closes them",
                counted(windows.len(), "tmux window")
            );
            Text::default().labelled("note", note).print_aside();
        }
    })
}

/// Returns how the daemon was stopped, if it was running.
pub fn halt(cx: &Context, args: &Stop) -> Result<Option<&'static str>, Refusal> {
    let home = &cx.places.home;
    let is_real_home =
        Places::usual_home().is_some_and(|usual| Places::real(&usual).is_ok_and(|real| real == home.root));
    if is_real_home && !args.force && current_folder().is_some_and(|folder| is_in_linked_worktree(&folder)) {
        return Err(Refusal::decision(
            "this is a linked git worktree, and the only daemon in reach is the one serving your sessions",
            "run it from the main checkout, set GRID_HOME to the scratch home you mean, or pass --force",
        ));
    }
    let Some(daemon) =
        wait_for(TIME_TO_STOP, || home.daemon().map(Some).or((!home.is_held()).then_some(None))).flatten()
    else {
        if home.is_held() {
            return Err(Refusal::failure("the daemon is still starting", "follow grid logs, then try again"));
        }
        return Ok(None);
    };
    let has_gone = || wait_for(TIME_TO_STOP, || (!home.is_held()).then_some(())).is_some();
    let signal = |signal| Pid::from_raw(daemon.pid as i32).is_some_and(|pid| kill_process(pid, signal).is_ok());
    let how = match cx.client(&daemon).and_then(|client| client.within(PROMPTLY).call(&Shutdown {})) {
        Ok(_) if has_gone() => "through its shutdown route",
        // A refusal is an answer, and signals must not be a session's way round it.
        Err(refusal) if refusal.code != Code::Failure || std::env::var_os(TOKEN_VARIABLE).is_some() => {
            return Err(refusal);
        }
        _ if signal(Signal::TERM) && has_gone() => "with SIGTERM",
        _ if signal(Signal::KILL) && has_gone() => "with SIGKILL",
        _ if !home.is_held() => "by itself",
        _ => return Err(Refusal::failure(format!("gridd, pid {}, would not stop", daemon.pid), "end it as its owner")),
    };
    Ok(Some(how))
}

fn is_in_linked_worktree(folder: &Path) -> bool {
    let marker = folder.ancestors().map(|folder| folder.join(".git")).find(|marker| marker.exists());
    // A submodule has such a file too, but its git folder shares no other's.
    marker.is_some_and(|marker| {
        let target = fs::read_to_string(&marker).unwrap_or_default();
        target
            .trim_end()
            .strip_prefix("gitdir: ")
            .is_some_and(|dir| marker.with_file_name(dir).join("commondir").exists())
    })
}
