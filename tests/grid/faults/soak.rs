//! A daemon under steady mixed load holds no more at the end than it did once it had warmed up.

use std::{
    env, fs,
    io::{Read, Write},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use crate::support::{http::Api, *};

/// It takes this many for the database to outgrow SQLite's caches. A soak goes on past its length to have as many again.
const WARM_UP_CARDS: usize = 110;

const LONGEST_REST: Duration = Duration::from_secs(3);

const AGENT: &str = r#"
case $GRID_ROLE in
planner) grid plan save "$ROOT/plan.json" --reason because ;;
builder) echo work >"$(basename "$PWD").txt"; echo 'By the builder.' >>"$GRID_CARD_PATH"
    until grid execution finish --note "$NOTE"; do grid wait --checks --timeout 1; done ;;
esac"#;

/// What the daemon holds between two cards.
#[derive(Clone, Copy, Debug)]
struct Held {
    memory_kib: u64,
    descriptors: u64,
    threads: u64,
    children: u64,
}

impl Held {
    fn by(pid: i32) -> Self {
        let status = read(format!("/proc/{pid}/status"));
        let field = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
            line.split_whitespace().next().unwrap().parse::<u64>().unwrap()
        };
        let children = std::process::Command::new("ps").args(["-o", "pid=", "--ppid", &pid.to_string()]).output();
        Self {
            // The program's own pages come and go with the system's cache.
            memory_kib: field("RssAnon:") + field("VmSwap:"),
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as u64,
            threads: field("Threads:"),
            children: String::from_utf8(children.unwrap().stdout).unwrap().lines().count() as u64,
        }
    }

    /// Whatever is only passing is gone from some sample, and a leak is in all of them.
    fn least(samples: &[Self]) -> Self {
        let least = |of: fn(&Self) -> u64| samples.iter().map(of).min().expect("the soak is too short");
        Self {
            memory_kib: least(|held| held.memory_kib),
            descriptors: least(|held| held.descriptors),
            threads: least(|held| held.threads),
            children: least(|held| held.children),
        }
    }
}

fn open(api: &Api, path: &str) -> TcpStream {
    let host = api.url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(host).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {}\r\n\r\n", api.token).unwrap();
    stream
}

fn view(api: &Api, path: &str) -> TcpStream {
    let (mut stream, mut status) = (open(api, path), [0; 12]);
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200", "{path}");
    stream
}

fn take_a_card_through(grid: &Grid, api: &Api) {
    let file = |line| grid.data(line)["card"]["number"].as_u64().unwrap() as u32;
    let _streams = ["/api/events", "/view/pulse"].map(|path| view(api, path));
    let number = file("card new Work --stage prepare");
    grid.wait(number, |card| card["session"]["status"] == "idle");
    grid.ok(&format!("plan approve {number}"));
    grid.wait_in(number, "review");
    for tab in ["", "/changes", "/plan", "/code", "/delivery"] {
        view(api, &format!("/view/card/{number}{tab}"));
    }
    grid.ok(&format!("review approve {number}"));
    grid.wait_in(number, "close");

    // Nothing will ever end these waits, or send anything down these streams.
    let wait = format!("/api/wait?card={number}&on=subcards&timeout=540");
    let _abandoned = [open(api, &wait), open(api, &wait), view(api, "/api/events")];
    let note = file("card new Note");
    save(grid.file(note), read(grid.file(note)) + "By hand.\n");
    grid.run(&format!("card move {note} review")).refused(4, "sdlc");
    grid.ok(&format!("card rm {note}"));
    for path in ["/view/", "/view/queue", "/api/card/search?text=work"] {
        view(api, path);
    }
}

#[test]
#[ignore = "slow"]
fn a_soak_leaves_memory_descriptors_threads_and_processes_flat() {
    let length = Duration::from_secs(env::var("GRID_TEST_SOAK_SECONDS").map_or(600, |text| text.parse().unwrap()));
    let grid = Grid::with_agent(AGENT).checked();
    grid.scratch("plan.json", json!({ "nodes": [check("unit", &[], "true")] }).to_string());
    let (api, pid, start, mut samples) = (Api::of(&grid), grid.pid(), Instant::now(), Vec::new());
    while start.elapsed() < length || samples.len() < 2 * WARM_UP_CARDS {
        let began = Instant::now();
        take_a_card_through(&grid, &api);
        // Resting as long as it works keeps it to about half a core.
        // Every tenth rest is a whole one, because a replaced card file stays open for two seconds.
        thread::sleep(if samples.len() % 10 == 0 { LONGEST_REST } else { began.elapsed().min(LONGEST_REST) });
        samples.push(Held::by(pid));
    }
    let sixth = samples.len() / 6;
    samples.chunks(sixth).for_each(|stretch| println!("{:?}", Held::least(stretch)));
    let warm = WARM_UP_CARDS.max(2 * sixth);
    let [early, late] = [&samples[warm..warm + sixth], &samples[samples.len() - sixth..]].map(Held::least);
    println!("{} cards\nearly {early:?}\nlate  {late:?}", samples.len());
    // SQLite's page caches fill up to their cap, and the pools of readers and threads follow the busiest moment.
    assert!(late.memory_kib <= early.memory_kib + 4096);
    assert!(late.descriptors <= early.descriptors + 6);
    assert!(late.threads <= early.threads + 3);
    assert_eq!(late.children, 0);

    let count = |folder: &std::path::Path| fs::read_dir(folder).unwrap().count();
    assert_eq!(count(&grid.home.join("worktrees")), 0);
    assert_eq!([count(&grid.home.join("landing")), count(&grid.repo.join(".git/worktrees"))], [1, 1]);
    assert_eq!(count(grid.file(1).parent().unwrap()), samples.len());
    assert_eq!(grid.pid(), pid);
}
