//! Compiles gates and runs them in wasmtime. Each call gets a fresh instance.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::Duration,
};

use grid_core::{
    Millis, Refusal, Stage,
    gate::{Gate, Transition, Verdict},
};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;
use wasmtime::{
    Config, Engine, Store,
    component::{Component, HasSelf, Linker},
};

use crate::{API_VERSION, Package, Work, guest::Guest, wire};

/// For each plugin's name. Every rebuild of one that is being written would otherwise stay for good.
const COMPILED_KEPT: usize = 8;

/// What one call of a gate may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// For all of a gate's memories and tables together.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(5), memory_bytes: 128 << 20 }
    }
}

/// How plugins are run.
#[derive(Clone, Debug, Default)]
pub struct Host {
    pub limits: Limits,
    /// Where compiled plugins are kept. They run as native code, so only the daemon's user may write there.
    pub cache: Option<PathBuf>,
}

/// A package that is compiled when it is first needed.
pub struct Plugin {
    host: Host,
    package: Arc<Package>,
    compiled: OnceCell<Compiled>,
}

struct Compiled {
    gate: wire::GatePre<Guest>,
    reads_work: bool,
}

/// One question to a gate.
#[derive(Clone)]
pub struct Call {
    pub transition: Arc<Transition>,
    pub arrow: (Stage, Stage),
    pub now: Millis,
    /// What the owner has chosen. The schema's defaults fill in the rest.
    pub settings: Map<String, Value>,
    /// With none, the card changes no file.
    pub work: Option<Arc<dyn Work>>,
}

impl Call {
    /// With no settings and no work.
    pub fn new(transition: Arc<Transition>, arrow: (Stage, Stage), now: Millis) -> Self {
        Self { transition, arrow, now, settings: Map::new(), work: None }
    }
}

/// What came of a [`Call`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub verdict: Verdict,
    /// Whether the verdict is a block only because the gate could not give one.
    pub has_failed: bool,
    pub log: Vec<String>,
}

impl Host {
    pub fn load(&self, package: Package) -> Plugin {
        Plugin { host: self.clone(), package: Arc::new(package), compiled: OnceCell::new() }
    }

    fn compile(&self, package: &Package) -> wasmtime::Result<Compiled> {
        let engine = Engine::new(Config::new().epoch_interruption(true))?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let name = format!("{}/{}-{:x}", package.manifest().name, package.digest(), hasher.finish());
        let cached = self.cache.as_ref().map(|cache| cache.join(name));
        // SAFETY: the file is one that `keep` wrote whole, from this package, in a folder that `Host::cache` trusts.
        #[allow(unsafe_code)]
        let found = cached.as_ref().and_then(|path| unsafe { Component::deserialize_file(&engine, path) }.ok());
        let component = match found {
            Some(component) => component,
            None => {
                let component = Component::from_binary(&engine, package.component())?;
                // A cache that cannot be written costs only time.
                let _ = cached.map(|path| keep(&component, &path));
                component
            }
        };
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wire::Gate::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
        let shape = component.component_type();
        let ours: Vec<_> =
            shape.imports(&engine).map(|(name, _)| name).filter(|name| name.starts_with("grid:gate/")).collect();
        if let Some(other) =
            ours.iter().find(|name| !crate::manifest::runs_api(name.rsplit('@').next().unwrap_or_default()))
        {
            wasmtime::bail!("it is built against the WIT {other}, and this Grid runs gate API {API_VERSION}");
        }
        let reads_work = ours.iter().any(|name| name.starts_with("grid:gate/work@"));
        Ok(Compiled { gate: wire::GatePre::new(linker.instantiate_pre(&component)?)?, reads_work })
    }
}

fn keep(component: &Component, path: &Path) -> wasmtime::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&component.serialize()?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    let dated = |entry: fs::DirEntry| Some((entry.metadata().and_then(|file| file.modified()).ok()?, entry.path()));
    let mut all: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(dated).collect();
    all.sort();
    Ok(all.iter().rev().skip(COMPILED_KEPT).try_for_each(|(_, old)| fs::remove_file(old))?)
}

impl Plugin {
    pub fn package(&self) -> &Package {
        &self.package
    }

    /// Compiles it now, and says why if it is no gate that this host can run.
    pub async fn prepare(&self) -> Result<(), Refusal> {
        let fix = "rebuild it against this version's SDK";
        self.compiled().await.map(drop).map_err(|cause| Refusal::contract(self.named(&cause), fix))
    }

    fn named(&self, cause: &str) -> String {
        format!("plugin {} {}", self.package.manifest().name, wire::cut(cause))
    }

    async fn compiled(&self) -> Result<&Compiled, String> {
        let compile = || async {
            let (host, package) = (self.host.clone(), self.package.clone());
            tokio::task::spawn_blocking(move || host.compile(&package)).await?
        };
        self.compiled.get_or_try_init(compile).await.map_err(|error| format!("does not load: {error:#}"))
    }

    /// The gate's verdict on one arrow. A gate that cannot give one blocks.
    pub async fn call(&self, call: &Call) -> Answer {
        let (mut log, name) = (Vec::new(), &self.package.manifest().name);
        let failure = match self.package.schema().check(&call.settings, false) {
            Err(refusal) => Verdict::block(refusal.message, refusal.fix),
            Ok(settings) => match self.run(call, settings.to_string(), &mut log).await {
                Ok(verdict) => return Answer { verdict, has_failed: false, log },
                Err(cause) => Verdict::block(
                    self.named(&cause),
                    format!("mend the plugin, or as the owner move the card with --override {name} --reason <text>"),
                ),
            },
        };
        Answer { verdict: failure, has_failed: true, log }
    }

    async fn run(&self, call: &Call, settings: String, log: &mut Vec<String>) -> Result<Verdict, String> {
        let (Compiled { gate, reads_work }, limits) = (self.compiled().await?, self.host.limits);
        if let Some(work) = call.work.as_ref().filter(|_| *reads_work) {
            work.changed_files().await.map_err(|cause| format!("could not be shown the work: {cause}"))?;
        }
        let guest = Guest::new(call, settings, self.package.manifest().capabilities.clone(), limits);
        let mut store = Store::new(gate.engine(), guest);
        store.limiter(|guest| &mut guest.memory);
        // The guest yields at each tick, so that it holds no thread and the timeout can end it.
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        let (_ticking, asked) = (tick(gate.engine().clone()), wire::transition(&call.transition, call.arrow, call.now));
        let run = async { gate.instantiate_async(&mut store).await?.call_check(&mut store, &asked).await };
        let ended = tokio::time::timeout(limits.time, run).await;
        *log = store.into_data().into_log();
        match ended {
            Ok(Ok(verdict)) => Ok(wire::verdict(verdict)),
            Ok(Err(error)) => {
                // JavaScript prints what was thrown, then its stack.
                let before_stack = log.iter().take_while(|line| line.trim() != "Stack:");
                let said = before_stack
                    .filter(|line| !line.trim().is_empty())
                    .last()
                    .map(|line| format!("; it last said: {line}"));
                Err(format!("failed: {}{}", error.root_cause(), said.unwrap_or_default()))
            }
            Err(_) => Err(format!("gave no answer within {:?}", limits.time)),
        }
    }
}

/// For callers with no async runtime. The gate gets its default settings, and no changed files.
impl Gate for Plugin {
    fn name(&self) -> &str {
        &self.package.manifest().name
    }

    fn check(&self, transition: &Transition, arrow: (Stage, Stage), now: Millis) -> Option<Verdict> {
        let call =
            self.package.manifest().guards(arrow).then(|| Call::new(Arc::new(transition.clone()), arrow, now))?;
        // On a thread of its own, since a runtime cannot be started inside another.
        let run = || {
            Some(tokio::runtime::Builder::new_current_thread().enable_time().build().ok()?.block_on(self.call(&call)))
        };
        let answer = std::thread::scope(|threads| threads.spawn(run).join().ok().flatten());
        Some(
            answer.map_or_else(|| Verdict::block(self.named("could not be run"), "try again"), |answer| answer.verdict),
        )
    }
}

/// Advances the engine's epoch until the returned handle is dropped, so an idle daemon has no timer running.
fn tick(engine: Engine) -> mpsc::Sender<()> {
    let (handle, dropped) = mpsc::channel();
    std::thread::spawn(move || {
        while dropped.recv_timeout(Duration::from_millis(2)) == Err(mpsc::RecvTimeoutError::Timeout) {
            engine.increment_epoch();
        }
    });
    handle
}
