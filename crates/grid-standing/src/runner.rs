//! Running an agent: registering it, and handing each delivery to its conversation's session.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use grid_agents::{Environment, Launch, Launcher, Program, tail};
use grid_api::{ListTasks, SendTask, ShowSelf};
use grid_core::{
    Refusal,
    network::{Delivery, TaskStatus},
};
use grid_system::locked;
use tokio::sync::{Semaphore, mpsc};

use crate::{
    Address, Agent, Link,
    listener::{Heard, listen},
    session::Session,
};

const USUAL_IDLE_SECONDS: u32 = 300;
const USUAL_SESSIONS: u32 = 4;
const TIME_TO_IMPORT: Duration = Duration::from_secs(60);

pub struct Options {
    pub address: Address,
    pub invitation: Option<String>,
    pub is_autonomous: bool,
    pub idle_seconds: Option<u32>,
    pub is_debugging: bool,
    /// With a sandbox, Grid's own folders.
    pub hidden: Option<Vec<PathBuf>>,
    /// This program.
    pub grid: PathBuf,
}

/// Something that happened, for whoever watches. No secret is in it.
pub struct Note {
    pub line: String,
    /// What was said, which the log leaves out.
    pub detail: String,
}

pub(crate) struct Runner {
    pub agent: Agent,
    pub link: Arc<Link>,
    pub launcher: Launcher,
    pub slots: Semaphore,
    pub idle: Duration,
    /// Holds what has secrets in it, away from the agent's folder.
    pub private: PathBuf,
    pub hidden: Option<Vec<PathBuf>>,
    /// The deliveries that a session has been handed, and has not settled.
    pub in_hand: Mutex<HashSet<i64>>,
    pub remembering: tokio::sync::Mutex<()>,
    is_debugging: bool,
    watcher: Box<dyn Fn(Note) + Send + Sync>,
}

impl Runner {
    pub fn note(&self, line: impl AsRef<str>, detail: &str) {
        let (line, log) = (self.agent.hide(line.as_ref()), self.agent.workspace.logs().join("agent.log"));
        let _ = grid_agents::rotate(&log);
        let entry = format!("{:.0} {}\n", jiff::Timestamp::now(), line.escape_debug());
        let _ = File::options().create(true).append(true).open(log).and_then(|mut log| log.write_all(entry.as_bytes()));
        (self.watcher)(Note { line, detail: self.agent.hide(detail) });
    }

    pub fn debug(&self, line: impl FnOnce() -> String) {
        if self.is_debugging {
            self.note(line(), "");
        }
    }

    /// A tool that cannot be imported would otherwise just be missing from every session.
    async fn check_programs(&self) -> Result<(), Refusal> {
        if self.agent.file.command.is_none() && which::which(Program::CLAUDE.name).is_err() {
            return Err(Refusal::failure("Claude Code is not on PATH", "install it, or give the agent a `command`"));
        }
        let Some(argv) = self.agent.tools.python_command() else { return Ok(()) };
        let env = self
            .agent
            .variables
            .dotenv
            .iter()
            .fold(Environment::ordinary(), |env, (name, value)| env.with(name, value));
        let (launch, log) = (Launch::new(argv, &self.agent.workspace.files(), env), self.private.join("import.log"));
        let scratch = self.scratch()?;
        if self.launcher.run(&launch.at(&self.site(scratch.path())), &log, TIME_TO_IMPORT).await.is_success() {
            return Ok(());
        }
        let message = format!("its Python tools cannot be loaded\n{}", self.agent.hide(&tail(&log, 8)));
        Err(Refusal::contract(
            message,
            "mend that; a .venv beside agent.yaml or grid-project.yaml is used if there is one",
        ))
    }

    async fn send_initial_prompt(self: Arc<Self>, text: String) -> Result<(), Refusal> {
        while !self.link.surely(ShowSelf {}).await?.claimed {
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        // One from the last start may still be waiting.
        let name = &self.agent.profile.name;
        let open = self.link.surely(ListTasks { status: Some(TaskStatus::Open), ..ListTasks::default() }).await?.tasks;
        if open.iter().any(|task| (&task.from, &task.to) == (name, name)) {
            return Ok(());
        }
        let key = Some(format!("start {}", grid_system::now()));
        self.link
            .surely(SendTask { agent: name.clone(), text: self.agent.hide(&text), cause: None, key })
            .await
            .map(drop)
    }
}

/// Returns only if the agent cannot go on. Its sessions' processes end with this one, however it ends.
pub async fn run(
    agent: Agent,
    options: Options,
    watcher: impl Fn(Note) + Send + Sync + 'static,
) -> Result<(), Refusal> {
    let workspace = &agent.workspace;
    let _lock = workspace.create().and_then(|()| workspace.hold())?;
    workspace.make_key_once()?;
    let mut hasher = DefaultHasher::new();
    workspace.0.hash(&mut hasher);
    let private = options.address.home.root.join(format!("run/agent-{:x}", hasher.finish()));
    let _ = fs::remove_dir_all(&private);
    options
        .address
        .home
        .create()
        .and_then(|()| fs::create_dir_all(&private))
        .map_err(|error| Refusal::file(&private, error))?;
    let runner = Arc::new(Runner {
        link: Link::open(options.address, &workspace.key())?.into(),
        launcher: Launcher::open(options.grid, workspace.run())?,
        slots: Semaphore::new(agent.file.max_sessions.unwrap_or(USUAL_SESSIONS).max(1) as usize),
        idle: Duration::from_secs(
            options.idle_seconds.or(agent.file.idle_timeout_s).unwrap_or(USUAL_IDLE_SECONDS).into(),
        ),
        in_hand: Mutex::default(),
        remembering: Default::default(),
        is_debugging: options.is_debugging,
        watcher: Box::new(watcher),
        hidden: options.hidden,
        private,
        agent,
    });
    runner.check_programs().await?;
    let own = runner.link.call(runner.agent.registration(options.is_autonomous, options.invitation)).await?;
    let _ready = runner.agent.workspace.announce().map_err(|error| Refusal::file(&runner.agent.workspace.0, error))?;
    let standing = if own.claimed { "is online" } else { "waits in the Queue to be claimed" };
    runner.note(format!("{} {standing} at {}", own.profile.name, runner.link.address.current()?), "");
    if let Some(text) = runner.agent.file.initial_prompt.clone().filter(|text| !text.trim().is_empty()) {
        tokio::spawn(runner.clone().send_initial_prompt(text));
    }
    tokio::spawn(runner.clone().remember_earlier());
    dispatch(runner).await
}

async fn dispatch(runner: Arc<Runner>) -> Result<(), Refusal> {
    let (mut heard, mut is_reached) = (listen(&runner.link), true);
    let mut sessions = HashMap::<_, mpsc::UnboundedSender<Delivery>>::new();
    while let Some(heard) = heard.recv().await {
        match heard {
            Heard::Refused(refusal) => return Err(refusal),
            Heard::Reach(reach) if reach.is_ok() == is_reached => {}
            Heard::Reach(reach) => {
                is_reached = reach.is_ok();
                runner.note(
                    reach.map_or_else(|refusal| format!("waiting: {}", refusal.message), |()| "online again".into()),
                    "",
                );
            }
            Heard::Delivery(delivery) if !locked(&runner.in_hand).insert(delivery.id) => {}
            Heard::Delivery(delivery) => {
                let name = format!("{}-{}", delivery.thread, delivery.thread_opened_at);
                let unsent =
                    sessions.get(&name).map_or(Some(delivery.clone()), |session| Some(session.send(delivery).err()?.0));
                if let Some(delivery) = unsent {
                    if sessions.len() == sessions.capacity() {
                        sessions.retain(|_, session| !session.is_closed());
                    }
                    let (sender, deliveries) = mpsc::unbounded_channel();
                    let _ = sender.send(delivery);
                    tokio::spawn(Session::named(runner.clone(), &name).serve(deliveries));
                    sessions.insert(name, sender);
                }
            }
        }
    }
    Ok(())
}
