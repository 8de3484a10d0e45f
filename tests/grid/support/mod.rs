//! What the tests share: a scratch Grid, scratch repositories, and a scripted model.

mod grid;
pub mod http;
pub mod model;
mod repo;
mod run;

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

pub use grid::{Grid, NOTE};
pub use repo::Repo;
pub use run::Run;
use rustix::process::{Pid, Signal, kill_process};
pub use serde_json::{Value, json};

/// A GIF of one pixel.
pub const IMAGE: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// Waits for something that is bound to happen. The limit is only there to turn a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(if std::env::var_os("CI").is_some() { 120 } else { 30 }),
            "gave up waiting until {what}"
        );
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "no {part:?} in:\n{}", text.as_ref());
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

pub fn write(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Requires a generated file of the repository to be current, or with `INSTA_UPDATE=always` makes it so.
#[track_caller]
pub fn assert_generated(path: &str, text: &str) {
    if std::env::var("INSTA_UPDATE").is_ok_and(|when| when == "always") {
        write(path, text);
    }
    assert!(read(path) == text, "{path} is out of date; run INSTA_UPDATE=always scripts/test");
}

/// Saves as most editors do, by renaming a new file into place.
pub fn save(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    let new = path.as_ref().with_extension("saving");
    write(&new, text);
    fs::rename(new, path).unwrap();
}

pub fn write_script(path: impl AsRef<Path>, text: &str) {
    // Written by a child, so that no thread of this process can hold it open for writing when it is run.
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\" && chmod +x \"$0\""]).arg(path.as_ref()).arg(text);
    assert!(shell.status().unwrap().success());
}

/// The process id that a script writes to this file.
pub fn pid_in(path: impl AsRef<Path>) -> i32 {
    eventually("a pid is written", || fs::read_to_string(&path).is_ok_and(|text| text.ends_with('\n')));
    read(path).trim().parse().unwrap()
}

pub fn is_alive(pid: i32) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    state.status.success() && !state.stdout.trim_ascii().starts_with(b"Z")
}

pub fn signal(pid: i32, signal: Signal) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

pub fn task(id: &str, needs: &[&str]) -> Value {
    json!({ "id": id, "kind": "task", "title": format!("Do {id}"), "needs": needs })
}

pub fn check(id: &str, needs: &[&str], command: &str) -> Value {
    json!({ "id": id, "kind": "check", "title": format!("Check {id}"), "needs": needs, "command": command })
}

/// Where `scripts/test` put a tool.
pub fn tool(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("scripts/test installs each tool, and sets {variable}"))
}
