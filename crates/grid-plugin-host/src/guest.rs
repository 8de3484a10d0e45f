//! All that one call of a gate can reach. It has no files, environment, network or real clock.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use grid_core::{gate::Transition, plugin::Capability};
use wasmtime::{ResourceLimiter, component::ResourceTable};
use wasmtime_wasi::{HostMonotonicClock, HostWallClock, WasiCtx, WasiCtxView, WasiView, p2::pipe::MemoryOutputPipe};

use crate::{
    Call, Limits, Work,
    wire::{self, context, work},
};

const MOST_LINES: usize = 200;
const PRINTED_CAP_BYTES: usize = 64 << 10;
const MOST_RESOURCES: usize = 1000;

pub struct Guest {
    wasi: WasiCtx,
    table: ResourceTable,
    pub memory: Allowance,
    transition: Arc<Transition>,
    settings: String,
    work: Option<Arc<dyn Work>>,
    capabilities: BTreeSet<Capability>,
    printed: MemoryOutputPipe,
    lines: Vec<String>,
}

impl Guest {
    pub fn new(call: &Call, settings: String, capabilities: BTreeSet<Capability>, limits: Limits) -> Self {
        let clock = Stopped(Duration::from_millis(call.now.try_into().unwrap_or(0)));
        let (mut wasi, mut table, printed) =
            (WasiCtx::builder(), ResourceTable::new(), MemoryOutputPipe::new(PRINTED_CAP_BYTES));
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(1 << 20);
        wasi.wall_clock(clock).monotonic_clock(clock).stdout(printed.clone()).stderr(printed.clone());
        table.set_max_capacity(MOST_RESOURCES);
        let (memory, lines) = (Allowance { cap: limits.memory_bytes, used: 0 }, Vec::new());
        let (transition, work) = (call.transition.clone(), call.work.clone());
        Self { wasi: wasi.build(), table, memory, transition, settings, work, capabilities, printed, lines }
    }

    /// What it logged, then what it printed, which is where an uncaught error ends up.
    pub fn into_log(mut self) -> Vec<String> {
        let printed = self.printed.contents();
        String::from_utf8_lossy(&printed).lines().for_each(|line| wire::GateImports::log(&mut self, line.into()));
        self.lines
    }

    fn work_by(&self, capability: Capability) -> wasmtime::Result<Option<Arc<dyn Work>>> {
        wasmtime::ensure!(
            self.capabilities.contains(&capability),
            "its manifest does not declare the `{capability}` capability"
        );
        Ok(self.work.clone())
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl wire::types::Host for Guest {}

impl wire::GateImports for Guest {
    /// Past the cap each line replaces the last, so that a panic's message is always kept.
    fn log(&mut self, line: String) {
        self.lines.truncate(MOST_LINES - 1);
        self.lines.push(wire::cut(&line));
    }
}

impl context::Host for Guest {
    fn plan(&mut self) -> Vec<context::PlanNode> {
        self.transition.plan.iter().map(wire::plan_node).collect()
    }

    fn checks(&mut self) -> Vec<context::CheckResult> {
        self.transition.checks.iter().map(wire::check_result).collect()
    }

    fn findings(&mut self) -> Vec<context::Finding> {
        self.transition.findings.iter().map(wire::finding).collect()
    }

    fn settings(&mut self) -> String {
        self.settings.clone()
    }
}

impl work::Host for Guest {
    async fn changed_files(&mut self) -> wasmtime::Result<Vec<work::ChangedFile>> {
        let Some(work) = self.work.clone() else { return Ok(Vec::new()) };
        Ok(work.changed_files().await.map_err(wasmtime::Error::msg)?.iter().map(wire::changed_file).collect())
    }

    async fn diff(&mut self, path: String) -> wasmtime::Result<Result<String, String>> {
        let Some(work) = self.work_by(Capability::Diff)? else { return Ok(Ok(String::new())) };
        Ok(work.diff(&path).await)
    }

    async fn read_file(&mut self, path: String) -> wasmtime::Result<Result<Option<String>, String>> {
        let Some(work) = self.work_by(Capability::Files)? else { return Ok(Ok(None)) };
        Ok(work.read_file(&path).await)
    }
}

/// One budget for every memory and table. wasmtime's own limits are for each, and a component may have many.
pub struct Allowance {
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
