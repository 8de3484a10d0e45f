//! Starting, finding and stopping the daemon.

use std::{
    io::ErrorKind,
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use rustix::process::Signal;

use crate::support::*;

fn unvisited(listener: &TcpListener) -> bool {
    listener.set_nonblocking(true).unwrap();
    listener.accept().is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn start_status_restart_and_stop() {
    let grid = Grid::stopped();
    assert_has(grid.ok(""), "gridd is not running");
    let started = grid.ok("start");
    let pid = grid.pid();
    let (said, code) = started.split_once("#code=").unwrap();
    assert_eq!((said, code.len()), (&*format!("gridd started · pid {pid} · {0}\nboard: {0}/", grid.url()), 64));
    assert_has(grid.ok("start"), "already running");
    assert_eq!(grid.ok(""), grid.ok("status"));
    assert_eq!(grid.data("status")["workspace"], json!(grid.home.join("workspace")));
    assert_has(grid.ok("doctor"), &format!("gridd · pid {pid} · {}", grid.home.display()));
    grid.ok("restart");
    assert_ne!(grid.pid(), pid);
    assert_eq!(grid.ok("stop"), "gridd stopped through its shutdown route");
    assert_eq!(grid.ok("stop"), "gridd is not running");
}

#[test]
fn a_frozen_daemon_is_killed() {
    let grid = Grid::shop();
    signal(grid.pid(), Signal::STOP);
    assert_eq!(grid.ok("stop"), "gridd stopped with SIGKILL");
}

#[test]
fn a_start_straight_after_a_kill_works() {
    let grid = Grid::shop();
    for _ in 0..5 {
        signal(grid.pid(), Signal::KILL);
        assert_has(grid.ok("start"), "gridd started");
    }
}

#[test]
fn starts_that_race_leave_one_daemon() {
    let grid = Grid::stopped();
    let said =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(|| grid.ok("start"))).map(|s| s.join().unwrap()));
    let pid = grid.pid();
    said.iter().for_each(|line| assert_has(line, &format!("pid {pid} ")));
    grid.ok("stop");
    // Longer than a losing daemon waits for the home.
    std::thread::sleep(std::time::Duration::from_millis(400));
    assert_has(grid.ok("status"), "not running");
}

#[test]
fn a_workspace_has_one_daemon() {
    let (first, mut second) = (Grid::shop(), Grid::stopped());
    second.set_env("GRID_WORKSPACE", first.home.join("workspace").display());
    second.run("start").refused(1, "another daemon is using the workspace");
}

#[test]
fn a_stranger_on_the_port_is_left_alone() {
    let (mut grid, stranger) = (Grid::stopped(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = stranger.local_addr().unwrap().port();
    grid.set_env("GRID_PORT", port);
    assert_has(grid.run("start").refused(1, &port.to_string()), "GRID_PORT");
    assert_has(grid.ok("status"), "not running");
    assert_has(grid.ok("stop"), "not running");
    assert!(unvisited(&stranger));
}

#[test]
fn a_server_that_takes_a_dead_daemons_port_is_not_taken_for_it() {
    let mut grid = Grid::shop();
    let address = grid.url().replace("http://", "");
    grid.kill();
    let (server, visits) = (tokio::runtime::Runtime::new().unwrap(), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&visits);
    let agree = axum::Router::new().fallback(async move || _ = counted.fetch_add(1, SeqCst));
    let listener = server.block_on(tokio::net::TcpListener::bind(&address)).unwrap();
    let port = listener.local_addr().unwrap().port();
    server.spawn(axum::serve(listener, agree).into_future());

    grid.set_env("GRID_PORT", port);
    assert_has(grid.run("start").refused(1, &port.to_string()), "GRID_PORT");
    assert_has(grid.ok("status"), "not running");
    grid.run("card new Work").refused(1, "not running");
    assert_has(grid.ok("stop"), "not running");
    assert_eq!(visits.load(SeqCst), 0);
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    assert_eq!(agent.get(format!("http://{address}/")).call().unwrap().status(), 200);
}

#[test]
fn a_proxy_is_never_used_for_loopback() {
    let (mut grid, proxy) = (Grid::stopped(), TcpListener::bind("127.0.0.1:0").unwrap());
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        grid.set_env(name, format!("http://{}", proxy.local_addr().unwrap()));
    }
    let grid = grid.with_shop("main");
    grid.ok("card new Work");
    assert_has(grid.ok("stop"), "shutdown route");
    assert!(unvisited(&proxy));
}

#[test]
fn the_real_daemon_is_not_stopped_from_a_linked_worktree() {
    let mut grid = Grid::shop();
    let (worktree, pid) = (grid.begin("Work"), grid.pid());
    std::os::unix::fs::symlink(&grid.home, grid.root.join("user/.grid")).unwrap();
    grid.set_env("GRID_HOME", "");
    let inside = |line| Run::of(grid.command(line).current_dir(&worktree.path));
    inside("stop").refused(5, "--force");
    inside("restart").refused(5, "--force");
    assert_eq!(grid.pid(), pid);
    assert_has(inside("stop --force").ok(), "stopped");
}

#[test]
fn logs_follows_until_its_reader_leaves() {
    let grid = Grid::shop();
    let first = Run::of(grid.program("sh").args(["-c", "\"$0\" logs | head -1", env!("CARGO_BIN_EXE_grid")])).ok();
    assert_has(first, &format!("listening on {}", grid.url()));
}

#[test]
fn doctor_requires_only_git_and_the_chosen_runtime() {
    let grid = Grid::shop();
    assert_has(grid.ok("doctor"), "claude    missing  optional");
    grid.ok("settings set runtime claude");
    grid.run("doctor").refused(1, "claude is missing");
}

#[test]
fn start_does_not_take_one_daemon_for_another_on_the_same_port() {
    let grid = Grid::shop();
    let (path, pid) = (grid.home.join("daemon.json"), grid.pid());
    let own = read(&path);
    write(&path, own.replace(&format!("\"pid\":{pid}"), "\"pid\":1"));
    grid.run("start").refused(1, &format!("is answered by process {pid}"));
    write(&path, own);
    assert!(is_alive(pid));
}
