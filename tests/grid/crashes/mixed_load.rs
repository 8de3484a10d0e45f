//! `kill -9` at random moments, while cards are being edited and others are going through the pipeline.

use std::{
    env, fs,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::Duration,
};

use fastrand::Rng;
use rustix::process::Signal;

use super::{editor::Editor, shipper::Shipper};
use crate::support::{http::Api, *};

/// Kills the daemon when dropped, so that a failed wait ends the clients too.
struct Life<'a> {
    pid: i32,
    is_over: &'a AtomicBool,
}

impl Drop for Life<'_> {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        signal(self.pid, Signal::KILL);
    }
}

struct Load {
    grid: Grid,
    random: Rng,
    editors: [Editor; 3],
    shippers: [Shipper; 2],
}

impl Load {
    fn new() -> Self {
        let seed = env::var("GRID_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
        let (grid, mut random) = (Grid::shop(), Rng::with_seed(seed));
        grid.repo.commit("grid.toml", "checks.test = 'true'\ndeploy.command = 'git rev-parse HEAD >~/deployed'\n");
        grid.scratch("note.md", NOTE);
        Self { grid, editors: [(); 3].map(|()| Editor::new(random.fork())), shippers: Default::default(), random }
    }

    fn run_until_killed(&mut self) {
        let Self { grid, random, editors, shippers } = self;
        let (grid, api) = (&*grid, &Api::of(grid));
        let (is_over, writes, progress) = (&AtomicBool::new(false), &AtomicUsize::new(0), &AtomicUsize::new(0));
        editors.iter_mut().for_each(|editor| editor.check_board(grid, api));
        thread::scope(|scope| {
            let _life = Life { pid: grid.announced()["pid"].as_i64().unwrap() as i32, is_over };
            for shipper in shippers.iter_mut() {
                scope.spawn(move || while !is_over.load(SeqCst) && shipper.step(grid, api, progress).is_some() {});
            }
            // Most lives are too short for a step of the pipeline to end, however fast the machine.
            if random.u8(..5) == 0 {
                eventually("a card gets further", || progress.load(SeqCst) > 0);
            }
            for editor in editors.iter_mut() {
                scope.spawn(move || {
                    while !is_over.load(SeqCst) && editor.write_once(grid, api).is_some() {
                        writes.fetch_add(1, SeqCst);
                    }
                });
            }
            let enough = random.usize(1..12);
            eventually("writes are acknowledged", || writes.load(SeqCst) >= enough);
            thread::sleep(Duration::from_micros(random.u64(..20_000)));
        });
        editors.iter().for_each(|editor| editor.check_files(grid));
    }

    /// Returns the cards that went through the pipeline.
    fn close_what_is_open(&mut self, api: &Api) -> Vec<u32> {
        for shipper in &mut self.shippers {
            while shipper.card.is_some() {
                let progress = AtomicUsize::new(0);
                eventually("the card gets further", || {
                    shipper.step(&self.grid, api, &progress).unwrap();
                    progress.load(SeqCst) > 0
                });
            }
        }
        self.shippers.iter().flat_map(|shipper| shipper.closed.clone()).collect()
    }
}

fn kill_under_mixed_load(kills: usize) {
    let mut load = Load::new();
    for _ in 0..kills {
        load.run_until_killed();
        load.grid.ok("start");
    }
    let api = Api::of(&load.grid);
    load.editors.iter_mut().for_each(|editor| editor.check_all(&load.grid, &api));
    let (closed, Load { grid, editors, .. }) = (load.close_what_is_open(&api), &load);

    let landings = grid.repo.git("log --merges --format=%s");
    assert_eq!(landings.lines().count(), closed.len(), "{landings}");
    for number in &closed {
        assert_has(&landings, &format!("Merge grid/shop-{number}: "));
        assert_eq!(grid.repo.read(&format!("{number}.txt")), "work\n");
    }
    assert_eq!(read(grid.root.join("user/deployed")).trim(), grid.repo.tip());
    grid.ok(&format!("receipt verify {}..HEAD", grid.repo.git("log -1 --format=%H -- grid.toml")));
    assert_eq!([grid.repo.git("status --porcelain"), grid.repo.git("branch --list 'grid/*'")], ["", ""]);
    grid.repo.git("fsck --no-dangling");
    assert_eq!(fs::read_dir(grid.home.join("worktrees")).unwrap().count(), 0);
    assert_eq!(grid.data("queue ls")["items"], json!([]));
    assert_eq!(fs::read_dir(grid.file(1).parent().unwrap()).unwrap().count(), super::titles(grid).len());
    let writes: usize = editors.iter().map(|editor| editor.acknowledged).sum();
    println!("{kills} kills, {writes} acknowledged writes, {} cards landed", closed.len());
}

#[test]
fn kills_under_mixed_load_lose_no_write_and_leave_no_card_stuck() {
    kill_under_mixed_load(30);
}

#[test]
#[ignore = "slow"]
fn a_thousand_kills_under_mixed_load() {
    kill_under_mixed_load(1000);
}
