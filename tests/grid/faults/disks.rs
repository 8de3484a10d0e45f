//! Full and read-only disks. Each test runs again in a mount namespace of its own, whose mounts end with it.

use std::{
    env,
    fs::{self, File},
    io::{ErrorKind, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use crate::support::*;

const INSIDE: &str = "GRID_TEST_HAS_OWN_MOUNTS";
const DISK_BYTES: usize = 16 << 20;

fn with_own_mounts(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let unshare = || {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount"]);
        unshare
    };
    let name = thread::current().name().unwrap().to_owned();
    let can_mount = unshare().args(["mount", "-t", "tmpfs", "probe"]).arg(env::temp_dir()).output();
    if !can_mount.is_ok_and(|probe| probe.status.success()) {
        return eprintln!("skipped {name}: this system allows no mount namespace");
    }
    let again = Run::of(unshare().arg(env::current_exe().unwrap()).args(["--exact", &name]).env(INSIDE, "1"));
    assert_has(again.ok(), "1 passed");
}

struct Mount(PathBuf);

impl Mount {
    fn read_only(folder: &Path) -> Self {
        Run::of(Command::new("mount").args(["--bind", "-o", "ro"]).args([folder, folder])).ok();
        Self(folder.into())
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// A Grid whose home, with its workspace, log and worktrees, is a small disk.
struct SmallDisk {
    grid: Grid,
}

impl SmallDisk {
    fn new() -> Self {
        let grid = Grid::stopped();
        let compiled = fs::read_link(grid.home.join("compiled")).unwrap();
        let options = format!("size={DISK_BYTES},mode=700");
        Run::of(Command::new("mount").args(["-t", "tmpfs", "-o", &options, "small"]).arg(&grid.home)).ok();
        symlink(compiled, grid.home.join("compiled")).unwrap();
        Self { grid: grid.with_shop("main") }
    }

    /// Leaves this many pages free, and the log with no room in its last.
    fn fill(&self, pages_left: u64) {
        let fill = |name| {
            let mut file = File::options().create(true).append(true).open(self.grid.home.join(name)).unwrap();
            assert_eq!(file.write_all(&vec![b'\n'; DISK_BYTES]).unwrap_err().kind(), ErrorKind::StorageFull);
            file
        };
        let [ballast, _] = ["ballast", "gridd.log"].map(fill);
        ballast.set_len(ballast.metadata().unwrap().len() - pages_left * 4096).unwrap();
    }

    fn free(&self) {
        fs::remove_file(self.grid.home.join("ballast")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = self.grid.run("stop --force");
        drop(Mount(self.grid.home.clone()));
    }
}

#[track_caller]
fn require_full_disk(run: Run) {
    let said = run.refused(1, "disk space");
    assert!(said.contains("No space left on device") || said.contains("disk is full"), "{said}");
    assert!(!said.contains("grid restart"), "{said}");
}

#[test]
fn a_full_disk_refuses_writes_by_name_and_the_same_daemon_then_goes_on() {
    with_own_mounts(|| {
        let disk = SmallDisk::new();
        let (grid, pid) = (&disk.grid, disk.grid.pid());
        grid.ok("card new Kept --body Kept.");
        let (text, history) = (read(grid.file(1)), grid.history(1));
        // More than SQLite's cache holds, so that the disk fills before the commit.
        let large = format!("card new Large --body-file {}", grid.scratch("large.md", "Large.\n".repeat(450_000)));
        let small = ["card new Refused", "card edit 1 --title Refused", "card move 1 close"];
        // With none, the card's file fails. With a few, the commit does.
        for (pages_left, lines) in [(0, small), (3, small), (800, [&large; 3].map(String::as_str))] {
            disk.fill(pages_left);
            thread::scope(|scope| {
                (lines.iter()).for_each(|line| _ = scope.spawn(|| require_full_disk(grid.run(line))))
            });
            assert_eq!((read(grid.file(1)), grid.history(1)), (text.clone(), history.clone()));
            assert_eq!(fs::read_dir(grid.file(1).parent().unwrap()).unwrap().count(), 1);
            disk.free();
        }
        disk.fill(0);
        require_full_disk(grid.run("settings set deliverAfter off"));
        disk.free();
        assert_has(grid.ok("card new Next"), "shop-2");
        assert_eq!(grid.pid(), pid);
        grid.kill();
        assert_eq!(grid.run("start").stderr, "");
        assert_eq!([&grid.card(1)["title"], &grid.card(2)["title"]], ["Kept", "Next"]);
    });
}

#[test]
fn what_a_full_disk_held_up_is_taken_up_unasked_once_there_is_room() {
    with_own_mounts(|| {
        let disk = SmallDisk::new();
        let grid = &disk.grid;
        let setup = "echo $$ >~/setup; until test -f ~/go; do sleep 0.05; done";
        grid.repo.commit("grid.toml", &format!("worktree.setup = '{setup}'\n"));
        grid.ok("card new Edited --body Before.");
        grid.ok("card new Started --stage doing");
        let setup = pid_in(grid.root.join("user/setup"));

        disk.fill(0);
        let edited = read(grid.file(1)).replace("Before.", "Quokka.");
        File::options().write(true).open(grid.file(1)).unwrap().write_all(edited.as_bytes()).unwrap();
        write(grid.root.join("user/go"), "");
        eventually("the set-up has ended", || !is_alive(setup));
        // Neither failure can be logged, so there is nothing to wait for. A slow daemon only makes this test easier.
        thread::sleep(std::time::Duration::from_millis(500));
        disk.free();
        assert_eq!(grid.worktree(2).read("a.txt"), "one\n");
        eventually("the hand edit is taken in", || grid.ok("card search quokka").contains("shop-1"));
    });
}

#[test]
fn a_start_on_a_full_disk_says_so_and_sets_nothing_aside() {
    with_own_mounts(|| {
        let disk = SmallDisk::new();
        let grid = &disk.grid;
        grid.ok("card new Kept");
        let history = grid.history(1);
        grid.ok("stop");
        disk.fill(0);
        require_full_disk(grid.run("start"));
        assert_has(grid.ok("card ls"), "Kept");
        disk.free();
        assert_eq!(grid.run("start").stderr, "");
        assert_eq!(grid.history(1), history);
    });
}

#[test]
fn a_read_only_folder_is_named_and_the_same_daemon_then_goes_on() {
    with_own_mounts(|| {
        let grid = Grid::shop();
        grid.ok("card new Kept");
        let (text, history, pid) = (read(grid.file(1)), grid.history(1), grid.pid());
        let mount = Mount::read_only(&grid.home.join("workspace/cards"));
        for line in ["card new Refused", "card edit 1 --title Refused", "card move 1 doing", "card rm 1"] {
            assert_has(grid.run(line).refused(1, "Read-only file system"), "cards/shop/shop-");
        }
        assert_eq!((read(grid.file(1)), grid.history(1)), (text, history));
        drop(mount);
        grid.ok("card edit 1 --title Renamed");
        assert_eq!(grid.pid(), pid);
    });
}

#[test]
fn a_start_in_a_read_only_home_or_workspace_names_it() {
    with_own_mounts(|| {
        let grid = Grid::shop();
        grid.ok("card new Kept");
        let history = grid.history(1);
        grid.ok("stop");
        for folder in [grid.home.join("workspace"), grid.home.clone()] {
            let _mount = Mount::read_only(&folder);
            grid.run("start").refused(1, &format!("{}: Read-only file system", folder.display()));
            assert_has(grid.ok("card ls"), "Kept");
        }
        assert_eq!(grid.run("start").stderr, "");
        assert_eq!(grid.history(1), history);
    });
}
