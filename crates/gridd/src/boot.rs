//! Starting and stopping.

use std::{
    ffi::OsString,
    fs::{self, File},
    net::{Ipv4Addr, TcpListener},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use grid_agents::Launcher;
use grid_api::{DaemonFile, Home};
use grid_core::{Actor, Refusal, Slug, text::counted};
use grid_gates::Gates;
use grid_git::Repositories;
use grid_plugin_host::Host;
use grid_store::Store;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc,
};

use crate::{
    Places, VERSION,
    browsers::Browsers,
    daemon::{Changes, Daemon},
    default_settings,
    effects::{self, Queues},
    http,
    network::Network,
    sessions::Sessions,
    turn::bin_folder,
    watcher,
};

/// The name under which the `grid` binary acts as the daemon.
pub const NAME: &str = "gridd";
/// Leaves the terminal's session, so that closing the terminal does not stop the daemon.
pub const DETACH_FLAG: &str = "--detach";

const LAST_PORT_FILE: &str = "last-port";

const USAGE: &str = "gridd runs Grid's daemon in the foreground. It takes no arguments, and reads GRID_HOME, \
                     GRID_WORKSPACE and GRID_PORT.\nMost people want `grid start`.";

pub fn main(args: &[OsString]) -> ExitCode {
    match args.iter().map(|arg| arg.to_str()).collect::<Vec<_>>()[..] {
        [] => {}
        [Some(DETACH_FLAG)] => drop(rustix::process::setsid()),
        [Some("--version")] => return answer(&format!("{NAME} {VERSION}"), 0),
        [Some("--help")] => return answer(USAGE, 0),
        _ => return answer(USAGE, 2),
    }
    let log = tracing_subscriber::fmt().with_writer(crate::retention::log_writer).with_target(false);
    // Reporting that a line could not be written would panic, and on a full disk none can be.
    log.with_ansi(false).log_internal_errors(false).init();
    // A start that meets damage marks the database, so that the next sets it aside.
    let met_damage = || Places::from_env().is_ok_and(|places| places.workspace.has_suspect_database());
    match run().or_else(|refusal| if met_damage() { run() } else { Err(refusal) }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            let said = format!("error: {}\nfix: {}\n", refusal.message, refusal.fix);
            let _ = std::io::Write::write_all(&mut std::io::stderr(), said.as_bytes());
            ExitCode::FAILURE
        }
    }
}

fn answer(text: &str, status: u8) -> ExitCode {
    println!("{text}");
    status.into()
}

fn run() -> Result<(), Refusal> {
    let places = Places::from_env()?;
    allow_many_connections();
    let _lock = hold(&places.home)?;
    let listener = listen(Places::port()?, &places.home)?;
    let (queues, cards) = Queues::new();
    let (waited, waits) = mpsc::unbounded_channel();
    let port = listener.local_addr().map_or(0, |address| address.port());
    let daemon = Arc::new(assemble(places, queues.clone(), waited, port)?);

    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Refusal::failure(format!("cannot start threads: {error}"), "try again"))?;
    runtime.spawn(daemon.clone().record_waits(waits));
    let served = runtime.block_on(serve(daemon.clone(), listener, queues, cards));
    let _ = fs::remove_file(daemon.home.daemon_file());
    let _ = fs::remove_file(daemon.home.token());
    // With no task left to report them, the processes that end next are not taken for failures.
    runtime.shutdown_timeout(Duration::from_secs(1));
    daemon.store.close();
    daemon.launcher.close();
    tracing::info!("stopped");
    served
}

/// Each standing agent holds one open, and the usual limit is 1,024 files, or on macOS 256.
fn allow_many_connections() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    const WANTED: u64 = 10_240;
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.map(|current| current.max(WANTED.min(limit.maximum.unwrap_or(WANTED))));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}

/// One daemon for each home.
fn hold(home: &Home) -> Result<File, Refusal> {
    let lock =
        home.create().and_then(|()| File::create(home.lock())).map_err(|error| Refusal::file(&home.root, error))?;
    // A client holds the lock for an instant when it looks for a daemon.
    for _ in 0..100 {
        if lock.try_lock().is_ok() {
            let _ = fs::remove_file(home.daemon_file());
            return Ok(lock);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Err(Refusal::failure(format!("a daemon is already running in {}", home.root.display()), "see grid status"))
}

/// Where any port will do, the last one is tried first, so that an open board finds the daemon again.
fn listen(port: u16, home: &Home) -> Result<TcpListener, Refusal> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let last = (port == 0).then(|| fs::read_to_string(home.root.join(LAST_PORT_FILE)).ok()?.parse().ok()).flatten();
    let listener = bind(last.unwrap_or(port)).or_else(|_| bind(port));
    listener.and_then(|listener| listener.set_nonblocking(true).map(|()| listener)).map_err(|error| {
        Refusal::failure(
            format!("cannot listen on 127.0.0.1:{port}: {error}"),
            "set GRID_PORT to another port, or to 0 for any free one",
        )
    })
}

fn assemble(
    Places { home, workspace, .. }: Places,
    queues: Arc<Queues>,
    waited: mpsc::UnboundedSender<(Slug, Duration)>,
    port: u16,
) -> Result<Daemon, Refusal> {
    let program = std::env::current_exe().map_err(|error| Refusal::file(Path::new(NAME), error))?;
    let link = bin_folder(&home).join("grid");
    if link != program && fs::read_link(&link).ok().as_ref() != Some(&program) {
        let _ = fs::remove_file(&link);
        let linked = fs::create_dir_all(bin_folder(&home)).and_then(|()| std::os::unix::fs::symlink(&program, &link));
        linked.map_err(|error| Refusal::file(&link, error))?;
    }
    let launcher = Arc::new(Launcher::open(program, home.root.join("run"))?);

    let changes = Arc::new(Changes::default());
    let network = Arc::new(Network::default());
    let (announced, queued, listeners) = (changes.clone(), queues.clone(), network.clone());
    let store = Store::open(workspace, default_settings(), move |committed| {
        committed.effects.into_iter().for_each(|effect| queued.push(effect));
        announced.announce(&committed.cards);
        listeners.wake(&committed.woken);
    })?;
    store.suspend_if_restored()?;
    store.read(|reader| reader.pending_effects())?.into_iter().for_each(|effect| queues.push(effect));
    let (projects, own) = (store.projects.clone(), [home.root.clone(), store.layout.root.clone()]);
    let surroundings = move |card: &Slug| {
        let workspace = projects.get();
        let settings = projects.settings(workspace.project(&card.project).ok());
        grid_git::Surroundings { settings, runners: workspace.runners.clone(), hidden: own.to_vec() }
    };
    Ok(Daemon {
        gates: Gates::open(
            Host { cache: Some(home.compiled()), ..Host::default() },
            store.layout.plugins(),
            home.root.join("logs/plugins"),
        )?,
        repositories: Repositories::new(launcher.clone(), &home.root, port, waited, surroundings),
        port,
        visits: Default::default(),
        sessions: Sessions::new(),
        runs: Default::default(),
        forecasts: Default::default(),
        office_edits: Default::default(),
        tokens: Default::default(),
        browsers: Browsers::load(&home),
        stopping: Default::default(),
        home,
        store,
        launcher,
        changes,
        network,
    })
}

async fn serve(
    daemon: Arc<Daemon>,
    listener: TcpListener,
    queues: Arc<Queues>,
    cards: mpsc::UnboundedReceiver<Slug>,
) -> Result<(), Refusal> {
    let failed = |error: std::io::Error| Refusal::failure(format!("cannot serve: {error}"), "grid start");
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate()).map_err(failed)?, signal(SignalKind::interrupt()).map_err(failed)?);

    let _watcher = watcher::watch(&daemon)?;
    let rebuilt = daemon.read_card_files().await?;
    daemon.adopt_windows().await?;
    daemon.resume().await?;
    announce(&daemon, rebuilt)?;
    daemon.set_capacities();
    tokio::spawn(effects::dispatch(daemon.clone(), queues, cards));
    tokio::spawn(daemon.clone().clear_old_logs());
    tokio::spawn(daemon.clone().keep_schedules());
    let installer = daemon.clone();
    tokio::spawn(async move { installer.install_hooks().await });

    let listener = tokio::net::TcpListener::from_std(listener).map_err(failed)?;
    let server = tokio::spawn(http::serve(listener, daemon.clone()));
    let mut stopping = daemon.stopping.subscribe();
    tokio::select! {
        _ = stopping.wait_for(|stopping| *stopping) => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    daemon.stopping.send_replace(true);
    let _ = tokio::time::timeout(Duration::from_millis(500), server).await;
    Ok(())
}

/// Writes the files by which clients find the daemon. `daemon.json` goes last: it means ready.
fn announce(daemon: &Daemon, rebuilt: usize) -> Result<(), Refusal> {
    let (port, mut notices) = (daemon.port, Vec::new());
    if let Some(path) = &daemon.store.set_aside {
        notices.push(format!("the database was damaged, and is set aside as {}", path.display()));
    }
    if rebuilt > 0 {
        let files = counted(rebuilt, "card file");
        notices.push(format!("the board was rebuilt from {files}; approvals of unlanded work must be given again"));
    }
    notices.iter().for_each(|notice| tracing::warn!("{notice}"));
    let (url, workspace) = (format!("http://127.0.0.1:{port}"), daemon.store.layout.root.clone());
    tracing::info!("{NAME} {VERSION} listening on {url}, with the workspace {}", workspace.display());
    let file = DaemonFile { pid: std::process::id(), port, url, version: VERSION.into(), workspace, notices };
    if Places::port()? == 0 {
        publish(&daemon.home.root.join(LAST_PORT_FILE), port.to_string().as_bytes())?;
    }
    publish(&daemon.home.token(), daemon.tokens.issue(Actor::Owner).as_bytes())?;
    publish(&daemon.home.daemon_file(), &serde_json::to_vec(&file).expect("its paths are UTF-8"))
}

/// For its owner's eyes only, and never seen half written. It dies with the daemon, so it is not synced.
fn publish(path: &Path, bytes: &[u8]) -> Result<(), Refusal> {
    let staged = path.with_extension("new");
    let _ = fs::remove_file(&staged);
    let file = File::options().write(true).create_new(true).mode(0o600).open(&staged);
    let written = file.and_then(|mut file| std::io::Write::write_all(&mut file, bytes));
    written.and_then(|()| fs::rename(&staged, path)).map_err(|error| Refusal::file(path, error))
}
