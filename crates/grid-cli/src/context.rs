//! What every verb can reach: the daemon, or the files when it is down.

use std::{
    env, fs,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Once,
};

use grid_agents::TOKEN_VARIABLE;
use grid_api::{Client, DaemonFile, Route};
use grid_core::{Actor, CardRef, Code, Refusal, Slug};
use grid_store::{Layout, Projects, Reader};
use gridd::{Board, Places, Read};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::output::{Done, Output, Text};

/// Set by coding agents in the shells that they run commands in.
const AGENT_SHELL_VARIABLES: [&str; 8] = [
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "CURSOR_AGENT",
    "COPILOT_CLI",
    "OPENCODE",
    "AI_AGENT",
];

pub struct Context {
    pub places: Places,
    pub output: Rc<Output>,
}

/// A reply, with where it came from.
#[derive(Serialize)]
pub struct Sourced<T> {
    #[serde(flatten)]
    pub reply: T,
    /// Read from the files, because the daemon is down.
    pub offline: bool,
}

impl Context {
    pub fn new(output: Rc<Output>) -> Result<Self, Refusal> {
        Ok(Self { places: Places::from_env()?, output })
    }

    pub fn answer<T: Serialize>(&self, data: &T, word: impl FnOnce(&mut Text)) -> Done {
        self.output.answer(data, word)
    }

    pub fn daemon(&self) -> Result<Option<DaemonFile>, Refusal> {
        daemon(&self.places)
    }

    pub fn client(&self, daemon: &DaemonFile) -> Result<Client, Refusal> {
        client(&self.places, daemon)
    }

    pub fn call<R: Route>(&self, request: &R) -> Result<R::Reply, Refusal> {
        running_client(&self.places)?.call(request)
    }

    /// Asks the daemon, or reads the files and says so.
    pub fn read<R: Read>(&self, request: &R) -> Result<Sourced<R::Reply>, Refusal> {
        if let Some(daemon) = self.daemon()? {
            return Ok(Sourced { reply: self.client(&daemon)?.prompt().call(request)?, offline: false });
        }
        let layout = &self.places.workspace;
        let reader = match request.wanted() {
            Some(wanted) => Reader::from_files(layout, &wanted)?,
            None if !layout.database().exists() => {
                return Err(Refusal::failure(
                    "the daemon is not running, and the workspace has no database",
                    "grid start",
                ));
            }
            None => Reader::open(layout).map_err(|refusal| Refusal { fix: "grid start".into(), ..refusal })?,
        };
        let projects = self.projects()?;
        // A start migrates an older database, and recovers a damaged one.
        let reply =
            request.answer(&Board { reader: &reader, projects: &projects }).map_err(|refusal| match refusal.code {
                Code::Failure => Refusal { fix: "grid start".into(), ..refusal },
                _ => refusal,
            })?;
        if !self.output.json {
            Text::default().labelled("note", "the daemon is not running, so this is read from disk").print_aside();
        }
        Ok(Sourced { reply, offline: true })
    }

    /// Prints a read as JSON. The daemon's own text is used, because a long list is slow to take apart.
    pub fn pass_on<R: Read>(&self, request: &R) -> Done {
        let Some(daemon) = self.daemon()? else { return self.answer(&self.read(request)?, |_| {}) };
        let reply: IndexMap<String, Box<RawValue>> = self.client(&daemon)?.prompt().call_as(request)?;
        self.answer(&Sourced { reply, offline: false }, |_| {})
    }

    /// The projects and settings, read from their file whether or not the daemon runs.
    pub fn projects(&self) -> Result<Projects, Refusal> {
        Projects::load(&self.workspace(), gridd::default_settings())
    }

    /// The one that was named, or else the one that the daemon serves.
    pub fn workspace(&self) -> Layout {
        let served = self.places.home.daemon().filter(|_| !self.places.names_workspace);
        served.map_or_else(|| self.places.workspace.clone(), |daemon| Layout { root: daemon.workspace })
    }

    /// For a verb that acts without the daemon, which would otherwise be the one to refuse.
    pub fn must_decide(&self, what: &str) -> Done {
        if env::var_os(TOKEN_VARIABLE).is_some() {
            return Err(Refusal::contract(format!("a session may not {what}"), "ask the owner"));
        }
        let is_allowed = || self.projects().is_ok_and(|projects| Actor::Assistant.may_decide(&projects.settings(None)));
        if is_agents_shell() && !is_allowed() { Err(Actor::Assistant.not_yours(what)) } else { Ok(()) }
    }

    /// What a sandbox hides.
    pub fn own_folders(&self) -> Vec<PathBuf> {
        vec![self.places.home.root.clone(), self.workspace().root]
    }

    pub fn card_working_in(&self, folder: &Path) -> Option<Slug> {
        self.places.home.card_working_in(folder, &self.projects().ok()?.worktree_folders())
    }

    /// The project of this folder, or of the card that is being worked on here.
    pub fn project_here(&self) -> Option<String> {
        let (projects, folder) = (self.projects().ok()?, current_folder()?);
        let own = projects.get().project_at(&folder).map(|project| project.name.clone());
        own.or_else(|| Some(projects.get().project(&crate::which::active(self)?.project()?).ok()?.name.clone()))
    }

    pub fn project(&self, named: Option<String>) -> Result<String, Refusal> {
        named.or_else(|| self.project_here()).ok_or_else(|| {
            Refusal::not_found("this folder is in no project", "run grid init here, or pass --project <name>")
        })
    }

    /// The card that was named, or else the session's, this worktree's, or the one in use.
    pub fn card(&self, named: Option<CardRef>) -> Result<CardRef, Refusal> {
        let of_session = || env::var("GRID_CARD_PATH").ok().filter(|path| !path.is_empty()).map(CardRef);
        let of_folder = || Some((&self.card_working_in(&env::current_dir().ok()?)?).into());
        named.or_else(of_session).or_else(of_folder).or_else(|| crate::which::in_use(self)).ok_or_else(|| {
            Refusal::usage("this is not a card's session or worktree, and no card is named", "pass --card <ref>")
        })
    }
}

/// The running daemon, unless it serves another workspace than the one asked for.
fn daemon(places: &Places) -> Result<Option<DaemonFile>, Refusal> {
    match places.home.daemon() {
        Some(daemon) if places.names_workspace && daemon.workspace != places.workspace.root => Err(Refusal::failure(
            format!("the daemon serves {}, and GRID_WORKSPACE names another", daemon.workspace.display()),
            "unset GRID_WORKSPACE, or grid restart to serve that one",
        )),
        daemon => Ok(daemon.inspect(say_if_other_version)),
    }
}

fn client(places: &Places, daemon: &DaemonFile) -> Result<Client, Refusal> {
    // A session that has a token of its own never falls back to the owner's.
    let token = match env::var_os(TOKEN_VARIABLE) {
        Some(token) => token.to_string_lossy().into_owned(),
        None => {
            let path = places.home.token();
            fs::read_to_string(&path).map_err(|error| Refusal::file(&path, error))?
        }
    };
    Ok(Client::new(&daemon.url, token.trim()).for_assistant(is_agents_shell()))
}

pub fn running_client(places: &Places) -> Result<Client, Refusal> {
    client(places, &daemon(places)?.ok_or_else(|| Refusal::failure("the daemon is not running", "grid start"))?)
}

/// Says so once, however many requests a verb makes.
pub fn say_if_other_version(daemon: &DaemonFile) {
    static SAID: Once = Once::new();
    if daemon.version != gridd::VERSION {
        let note = format!("this grid is {} and the daemon is {}; grid restart", gridd::VERSION, daemon.version);
        SAID.call_once(|| Text::default().labelled("note", note).print_aside());
    }
}

pub fn current_folder() -> Option<PathBuf> {
    env::current_dir().ok().filter(|folder| folder.to_str().is_some())
}

/// The text of a file that the user named, where `-` is standard input.
pub fn read_named(path: &Path) -> Result<String, Refusal> {
    let text = if path == Path::new("-") {
        grid_system::read_text_from(std::io::stdin())
    } else {
        grid_system::read_text(path)
    };
    let fix = "name a UTF-8 text file of at most 4 MiB";
    text.map_err(|error| Refusal::usage(format!("cannot read {}: {error}", path.display()), fix))
}

/// For the few verbs that run other programs themselves.
pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Refusal> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime =
        runtime.map_err(|error| Refusal::failure(format!("cannot wait for a program: {error}"), "try again"))?;
    let done = runtime.block_on(work);
    // A request that is still waiting has nobody to answer.
    runtime.shutdown_background();
    Ok(done)
}

pub fn this_program() -> Result<PathBuf, Refusal> {
    env::current_exe().map_err(|error| Refusal::failure(format!("cannot find this program: {error}"), "try again"))
}

pub fn is_agents_shell() -> bool {
    AGENT_SHELL_VARIABLES.iter().any(|name| env::var_os(name).is_some_and(|set| !set.is_empty()))
}
