//! Runs gates in wasmtime. Each call gets a fresh instance with no files, environment, network or real clock.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::Duration,
};

use grid_core::{
    Millis, Stage,
    gate::{Objection, Transition, Verdict},
};
use tokio::sync::OnceCell;
use wasmtime::{
    Config, Engine, ResourceLimiter, Store,
    component::{Component, HasSelf, Linker, ResourceTable},
};
use wasmtime_wasi::{HostMonotonicClock, HostWallClock, WasiCtx, WasiCtxView, WasiView};

use crate::{Package, wire};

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

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub limits: Limits,
    /// Where compiled plugins are kept. They run as native code, so only the daemon's user may write there.
    pub cache: Option<PathBuf>,
}

/// A package that is compiled when it is first called.
pub struct Plugin {
    host: Host,
    package: Arc<Package>,
    compiled: OnceCell<wire::GatePre<Guest>>,
}

impl Host {
    pub fn load(&self, package: Package) -> Plugin {
        Plugin { host: self.clone(), package: Arc::new(package), compiled: OnceCell::new() }
    }

    fn compile(&self, package: &Package) -> wasmtime::Result<wire::GatePre<Guest>> {
        let engine = Engine::new(Config::new().epoch_interruption(true))?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        let cached = self.cache.as_ref().map(|cache| cache.join(format!("{}-{:x}", package.digest(), hasher.finish())));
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
        wire::GatePre::new(linker.instantiate_pre(&component)?)
    }
}

fn keep(component: &Component, path: &Path) -> wasmtime::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&component.serialize()?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

impl Plugin {
    pub fn package(&self) -> &Package {
        &self.package
    }

    /// The gate's verdict on one arrow. A gate that cannot give one blocks.
    pub async fn check(&self, transition: &Transition, arrow: (Stage, Stage), now: Millis) -> Verdict {
        self.call(&wire::transition(transition, arrow, now)).await.unwrap_or_else(|cause| {
            let name = &self.package.manifest().name;
            Verdict::Block(Objection {
                reason: format!("plugin {name} {}", wire::cut(&cause)),
                fix: format!("mend the plugin, or as the owner move the card with --override {name} --reason <text>"),
            })
        })
    }

    async fn call(&self, transition: &wire::Transition) -> Result<Verdict, String> {
        let compile = || async {
            let (host, package) = (self.host.clone(), self.package.clone());
            tokio::task::spawn_blocking(move || host.compile(&package)).await?
        };
        let gate = self.compiled.get_or_try_init(compile).await.map_err(|error| format!("does not load: {error:#}"))?;

        let limits = self.host.limits;
        let mut store = Store::new(gate.engine(), Guest::new(transition.now, limits));
        store.limiter(|guest| &mut guest.memory);
        // The guest yields at each tick, so that it holds no thread and the timeout can end it.
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        let _ticking = tick(gate.engine().clone());
        let run = async { gate.instantiate_async(&mut store).await?.call_check(&mut store, transition).await };
        match tokio::time::timeout(limits.time, run).await {
            Ok(Ok(verdict)) => Ok(wire::verdict(verdict)),
            Ok(Err(error)) => {
                let said = store.into_data().last_line.map(|line| format!("; it last said: {line}"));
                Err(format!("failed: {}{}", error.root_cause(), said.unwrap_or_default()))
            }
            Err(_) => Err(format!("gave no answer within {:?}", limits.time)),
        }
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

struct Guest {
    wasi: WasiCtx,
    table: ResourceTable,
    memory: Allowance,
    last_line: Option<String>,
}

impl Guest {
    fn new(now: Millis, limits: Limits) -> Self {
        let clock = Stopped(Duration::from_millis(now.try_into().unwrap_or(0)));
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false).allow_udp(false).wall_clock(clock).monotonic_clock(clock);
        let memory = Allowance { cap: limits.memory_bytes, used: 0 };
        Self { wasi: wasi.build(), table: ResourceTable::new(), memory, last_line: None }
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl wire::types::Host for Guest {}

impl wire::GateImports for Guest {
    fn log(&mut self, line: String) {
        self.last_line = Some(wire::cut(&line));
    }
}

/// One budget for every memory and table. wasmtime's own limits are for each, and a component may have many.
struct Allowance {
    cap: usize,
    used: usize,
}

impl Allowance {
    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        wasmtime::ensure!(self.used <= self.cap, "it went over its {} MiB of memory", self.cap >> 20);
        Ok(true)
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take((desired - current).saturating_mul(size_of::<usize>()))
    }
}

#[derive(Clone, Copy)]
struct Stopped(Duration);

impl HostWallClock for Stopped {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

impl HostMonotonicClock for Stopped {
    fn resolution(&self) -> u64 {
        1_000_000
    }

    fn now(&self) -> u64 {
        0
    }
}
