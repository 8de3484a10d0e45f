//! The small process between the daemon and whatever it starts.
//!
//! It ends every descendant when its child exits, when it is told to, or when the daemon goes. It learns the last from
//! a file lock, which the kernel releases even after `kill -9`.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    process::{self, Pid, Signal, WaitOptions},
};
use serde::{Deserialize, Serialize};
use signal_hook::{consts::signal, iterator::Signals};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::{Environment, Sandbox};

/// The name under which the `grid` binary acts as a supervisor.
pub const NAME: &str = "grid-supervisor";
/// Held by the daemon for as long as it lives.
pub(crate) const LIFELINE_LOCK: &str = "lifeline.lock";
/// Shared by all supervisors, so that the next daemon can wait for them.
pub(crate) const CHILDREN_LOCK: &str = "children.lock";

const GRACE: Duration = Duration::from_secs(2);
/// A process stuck in the kernel cannot be killed, and must not hold up the next daemon for ever.
const GIVE_UP: Duration = Duration::from_secs(7);
const HEEDED: [i32; 4] = [signal::SIGTERM, signal::SIGINT, signal::SIGHUP, signal::SIGCHLD];
const TERMINATED: u8 = 143;
const NOT_FOUND: u8 = 127;

/// The first argument that makes it the supervisor of a terminal, whatever its name.
pub const IN_TERMINAL: &str = "--supervise-terminal";

/// The same, on a runner.
pub const ON_RUNNER: &str = "--supervise-on-runner";
/// What Slurm tells a job about itself.
const JOB_VARIABLES: [&str; 6] =
    ["SLURM_CONF", "ROCR_VISIBLE_DEVICES", "SLURM_JOB*", "SLURM_CPUS*", "SLURM_MEM*", "CUDA_VISIBLE_DEVICES"];
/// Lines that a supervisor gives its child, ahead of its own standard input.
pub(crate) const ORDERS_VARIABLE: &str = "GRID_ORDERS";

/// What to run in a terminal, or on a runner.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Vec<(OsString, OsString)>,
    pub errors: PathBuf,
    pub sandbox: Option<Sandbox>,
    pub lock: Option<PathBuf>,
}

impl Order {
    pub fn new(argv: Vec<OsString>, cwd: PathBuf, env: Environment) -> Self {
        Self { argv, cwd, env: env.0.into_iter().collect(), errors: PathBuf::new(), sandbox: None, lock: None }
    }
}

pub fn main(args: &[OsString]) -> ExitCode {
    let supervised = match args {
        [flag, order] if flag == IN_TERMINAL => supervise_terminal(order.as_ref()),
        [flag] if flag == ON_RUNNER => supervise_on_runner(),
        [flag, _] if flag == ON_RUNNER => {
            writeln!(io::stdout(), "{}", Sandbox::fault().unwrap_or_default()).map(|()| 0)
        }
        _ => supervise(args),
    };
    ExitCode::from(supervised.unwrap_or_else(|error| {
        eprintln!("{error}");
        NOT_FOUND
    }))
}

fn supervise(args: &[OsString]) -> io::Result<u8> {
    let number = |arg: &OsString| arg.to_str().and_then(|text| text.parse::<u32>().ok()).unwrap_or(0);
    let [folder, daemon, patience, program, args @ ..] = args else {
        return Err(io::Error::other("only the Grid daemon starts a supervisor"));
    };
    let signals = Signals::new(HEEDED)?;
    let children = File::open(Path::new(folder).join(CHILDREN_LOCK))?;
    children.lock_shared()?;
    // The lifeline may by now be the next daemon's.
    if std::os::unix::process::parent_id() != number(daemon) {
        return Ok(TERMINATED);
    }
    let _ = process::setsid();
    let (lifeline, patience) = (File::open(Path::new(folder).join(LIFELINE_LOCK))?, number(patience));
    std::thread::spawn(move || {
        let _ = lifeline.lock_shared();
        std::thread::sleep(Duration::from_millis(patience.into()));
        let _ = process::kill_process(process::getpid(), Signal::TERM);
    });

    let mut command = Command::new(program);
    if let Some(orders) = std::env::var_os(ORDERS_VARIABLE) {
        let (from, mut to) = io::pipe()?;
        command.stdin(from).env_remove(ORDERS_VARIABLE);
        std::thread::spawn(move || to.write_all(orders.as_encoded_bytes()).and_then(|()| relay(&mut to)));
    }
    watch(command.args(args).process_group(0), signals)
}

/// `io::copy` would splice, and a splice that waits on one pipe holds the other's lock.
fn relay(to: &mut impl Write) -> io::Result<()> {
    let mut input = io::stdin().lock();
    while let bytes @ [_, ..] = input.fill_buf()? {
        let length = to.write_all(bytes).map(|()| bytes.len())?;
        input.consume(length);
    }
    Ok(())
}

/// Its order is the first line of its input. It ends everything once nobody reads its output, as when the connection is cut.
fn supervise_on_runner() -> io::Result<u8> {
    let (mut line, mut byte) = (Vec::new(), [0]);
    // Unbuffered, since the rest is the child's.
    while rustix::io::read(io::stdin(), &mut byte)? == 1 && byte != *b"\n" {
        line.extend(byte);
    }
    let Order { argv, cwd, env, sandbox, lock, .. } = serde_json::from_slice(&line)?;
    let (signals, _held) = (Signals::new(HEEDED)?, lock.as_deref().map(take_over).transpose()?);
    std::thread::spawn(|| {
        while poll(&mut [PollFd::new(&io::stdout(), PollFlags::empty())], None).is_err() {}
        process::kill_process(process::getpid(), Signal::TERM)
    });
    let env = Environment(Environment::ordinary().passing(&JOB_VARIABLES).0.into_iter().chain(env).collect());
    let argv = [sandbox.map(|sandbox| sandbox.argv(&env, &cwd)).unwrap_or_default(), argv].concat();
    let mut command = Command::new(argv.first().ok_or(io::ErrorKind::InvalidInput)?);
    watch(command.args(&argv[1..]).current_dir(cwd).env_clear().envs(env.0).process_group(0), signals)
}

/// A host that never learnt of a lost connection still runs the last turn.
fn take_over(path: &Path) -> io::Result<File> {
    let mut lock = File::options().append(true).create(true).open(path)?;
    if lock.try_lock().is_err() {
        let holder = fs::read_to_string(path)?.parse().ok().and_then(Pid::from_raw);
        let _ = holder.map(|holder| process::kill_process(holder, Signal::TERM));
        lock.lock()?;
    }
    lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id())).map(|()| lock)
}

/// It keeps the terminal, and does not end with the daemon.
fn supervise_terminal(path: &Path) -> io::Result<u8> {
    let Order { argv, cwd, env, errors, .. } = serde_json::from_slice(&fs::read(path)?)?;
    let (signals, mut errors) = (Signals::new(HEEDED)?, File::create(errors)?);
    fs::remove_file(path)?;
    let mut command = Command::new(argv.first().ok_or(io::ErrorKind::InvalidInput)?);
    command.args(&argv[1..]).current_dir(cwd).env_clear().envs(env).stderr(errors.try_clone()?);
    watch(&mut command, signals).inspect_err(|error| drop(writeln!(errors, "{error}")))
}

fn watch(command: &mut Command, mut signals: Signals) -> io::Result<u8> {
    // Orphans come to this process and not to init, so none can slip away by forking twice.
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    let child =
        command.spawn().map_err(|error| io::Error::other(format!("{}: {error}", command.get_program().display())));
    let child = Pid::from_child(&child?);
    let mut status = None;
    for signal in &mut signals {
        let has_children = reap(child, &mut status);
        if status.is_some() || signal != signal::SIGCHLD {
            if has_children || !cfg!(target_os = "linux") {
                end_descendants(child, &mut status);
            }
            break;
        }
    }
    Ok(status.unwrap_or(TERMINATED))
}

/// Collects the children that have exited, and returns whether any is left.
fn reap(child: Pid, status: &mut Option<u8>) -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some((pid, ended))) if pid == child => {
                let code = ended.exit_status().or(ended.terminating_signal().map(|signal| 128 + signal));
                *status = Some(code.map_or(TERMINATED, |code| code as u8));
            }
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

fn end_descendants(child: Pid, status: &mut Option<u8>) {
    let (start, mut asked) = (Instant::now(), Vec::new());
    while start.elapsed() < GIVE_UP {
        let living = listed_descendants().unwrap_or_else(descendants);
        if !reap(child, status) && living.is_empty() {
            break;
        }
        for pid in living {
            if start.elapsed() > GRACE {
                let _ = process::kill_process(pid, Signal::KILL);
            } else if !asked.contains(&pid) {
                let _ = process::kill_process(pid, Signal::TERM);
                asked.push(pid);
            }
        }
        // A sandbox's first process always outlives its command, by a moment.
        std::thread::sleep(start.elapsed().clamp(Duration::from_micros(500), Duration::from_millis(10)));
    }
}

/// From Linux's own lists, if it keeps them. Were each supervisor to read every process, ending them all would be quadratic.
fn listed_descendants() -> Option<Vec<Pid>> {
    fs::metadata("/proc/thread-self/children").ok()?;
    let (mut parents, mut found) = (vec![process::getpid()], Vec::new());
    while let Some(parent) = parents.pop() {
        for thread in fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten() {
            let listed = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            for child in listed.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)) {
                parents.push(child);
                found.push(child);
            }
        }
    }
    Some(found)
}

/// Parents first, so that no shell outlives its command and runs the next.
/// Where orphans cannot be adopted, those that are still in this session count too.
fn descendants() -> Vec<Pid> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let me = sysinfo::Pid::from_u32(std::process::id());
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    for (pid, found) in system.processes().iter().filter(|(pid, _)| **pid != me) {
        let is_orphan = found.session_id() == Some(me) && found.parent().is_none_or(|parent| parent.as_u32() == 1);
        let parent = if is_orphan { Some(me) } else { found.parent() };
        children.entry(parent).or_default().push((*pid, found.status()));
    }
    let (mut parents, mut living) = (vec![me], Vec::new());
    while let Some(parent) = parents.pop() {
        for (pid, status) in children.remove(&Some(parent)).unwrap_or_default() {
            parents.push(pid);
            living.extend(Pid::from_raw(pid.as_u32() as i32).filter(|_| status != ProcessStatus::Zombie));
        }
    }
    living
}
