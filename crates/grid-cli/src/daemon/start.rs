//! `grid start`

use std::{
    fs::File,
    io::Write,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    time::Duration,
};

use grid_agents::{TOKEN_VARIABLE, tail};
use grid_api::{Client, DaemonFile};
use grid_core::Refusal;
use gridd::Places;

use super::{PROMPTLY, wait_for};
use crate::{
    context::Context,
    output::{Done, Text},
};

/// Long enough to rebuild a very large board from its files.
const BOOT_TIME: Duration = Duration::from_secs(300);

pub fn start(cx: &Context) -> Done {
    let before = cx.daemon()?.map(|daemon| daemon.pid);
    let daemon = ensure_running(cx)?;
    let state = if before == Some(daemon.pid) { "is already running" } else { "started" };
    let mut text = Text::from(format!("gridd {state} · pid {} · {}", daemon.pid, daemon.url));
    // An agent is refused a link, and has no use for one.
    super::open::link(cx, &daemon).into_iter().for_each(|link| _ = text.labelled("board", link));
    text.print();
    Ok(())
}

/// A killed daemon's file can name the port of the next one, so the answer must come from the process that it names.
fn answering(daemon: DaemonFile) -> Result<DaemonFile, Refusal> {
    match Client::new(&daemon.url, "").within(PROMPTLY).health()?.pid {
        pid if pid == daemon.pid => Ok(daemon),
        pid => Err(Refusal::failure(
            format!("{} is answered by process {pid}, not by {}", daemon.url, daemon.pid),
            "grid restart",
        )),
    }
}

pub fn ensure_running(cx: &Context) -> Result<DaemonFile, Refusal> {
    let is_freed = || wait_for(PROMPTLY, || (!cx.places.home.is_held()).then_some(())).is_some();
    match cx.daemon()?.map(answering) {
        // One that has just been killed holds the home for a moment longer.
        Some(found) if found.is_ok() || !is_freed() => found,
        _ => boot(cx),
    }
}

fn boot(cx: &Context) -> Result<DaemonFile, Refusal> {
    Places::port()?;
    let (home, log) = (&cx.places.home, cx.places.home.log());
    // A killed daemon's file is still there in the instant after the next one takes the home.
    let running = || home.daemon().and_then(|daemon| answering(daemon).ok());
    // A daemon that holds the home and does not answer is starting or stopping.
    if let Some(Some(daemon)) = wait_for(BOOT_TIME, || running().map(Some).or((!home.is_held()).then_some(None))) {
        return Ok(daemon);
    }
    let mut child = spawn(&cx.places).map_err(|error| Refusal::file(&home.root, error))?;
    let booted = wait_for(BOOT_TIME, || {
        // If two starts race, the loser's daemon exits while the winner's holds the home.
        let has_failed = child.try_wait().is_ok_and(|status| status.is_some()) && !home.is_held();
        running().map(Some).or(has_failed.then_some(None))
    });
    let Some(daemon) = booted.flatten() else {
        // On a full disk the log cannot say so, and may end with the cause of an earlier failure.
        let probe = tempfile::tempfile_in(&home.root).and_then(|mut file| file.write_all(&[0; 4096]));
        probe.map_err(|error| Refusal::file(&home.root, error))?;
        let end = tail(&log, 8);
        let said = end.rsplit_once("error: ").and_then(|(_, rest)| rest.rsplit_once("\nfix: "));
        let (cause, fix) = said.unwrap_or((&end, "mend what the log names, then grid start"));
        return Err(Refusal::failure(format!("the daemon did not start: {cause}\n(from {})", log.display()), fix));
    };
    if daemon.pid != child.id() {
        // The loser is still waiting for the home, and would take it after a prompt `grid stop`.
        let _ = child.kill().and_then(|()| child.wait());
    }
    daemon.notices.iter().for_each(|notice| Text::default().labelled("note", notice).print_aside());
    Ok(daemon)
}

fn spawn(places: &Places) -> std::io::Result<Child> {
    places.home.create()?;
    let log = File::options().create(true).append(true).open(places.home.log())?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0(gridd::NAME).arg(gridd::DETACH_FLAG).current_dir(&places.home.root).env_remove(TOKEN_VARIABLE);
    command.env("GRID_HOME", &places.home.root).env("GRID_WORKSPACE", &places.workspace.root);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
}
