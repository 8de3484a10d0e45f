//! What every runtime must do, with the real agent against a scripted model. The docs' table comes from `suite!`.

mod mixed;
mod window;

use rustix::process::Signal;

use crate::support::{
    model::{Model, Reply, bash, finish, which_database, write_file},
    *,
};

macro_rules! suite {
    ($runtimes:tt; $($case:ident $title:literal $lacks:expr;)+) => {
        $(suite!(@case $case $runtimes);)+
        const CASES: &[(&str, &[(&str, &str)])] = &[$(($title, &$lacks)),+];
    };
    (@case $case:ident [$($runtime:ident),+]) => {
        mod $case {
            $(#[test]
            fn $runtime() {
                let (model, grid) = super::Model::on(stringify!($runtime));
                super::$case(&model, &grid, stringify!($runtime));
            })+
        }
    };
}

const RUNTIMES: [&str; 4] = ["claude", "tmux", "codex", "acp"];
const LATER: (&str, &str) = ("acp", "at its next turn");
const NO_COST: (&str, &str) = ("codex", "tokens only");
const PART_KNOWN: (&str, &str) = ("acp", "marked as a floor");

suite! {
    [claude, tmux, codex, acp];
    turn "A turn, to the hand-in" [];
    edit "An edit, ruled on and journalled" [];
    permission "A permission, from the Queue" [];
    question "A question, from the Queue" [];
    message "A message mid-turn" [LATER];
    interrupt "An interrupt" [];
    crash "A crash of the agent" [];
    resume "A resume, after the daemon is killed" [];
    usage "Tokens and cost" [NO_COST];
    usage_cut_off "The tokens of a turn that a restart cut off" [PART_KNOWN];
    limit "A usage limit" [];
}

#[test]
fn the_docs_table_is_this_suite() {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut table =
        row([""].iter().map(|cell| cell.to_string()).chain(RUNTIMES.map(|name| format!("`{name}`"))).collect());
    table += "|---|---|---|---|---|\n";
    for (title, lacks) in CASES {
        let cell =
            |runtime| lacks.iter().find(|(own, _)| *own == runtime).map_or("yes", |(_, instead)| instead).to_string();
        table += &row([title.to_string()].into_iter().chain(RUNTIMES.map(cell)).collect());
    }
    assert_has(read("docs/runtimes.md"), &table);
}

#[track_caller]
pub fn wait_handed_in(grid: &Grid) -> Value {
    let card = grid
        .wait(1, |card| (card["stage"] == "review" && card["session"]["status"] == "idle") || !card["hold"].is_null());
    assert_eq!(card["stage"], "review");
    card
}

/// A command that runs until the file `go` is written. It writes its own pid, and its parent's.
pub fn blocking(grid: &Grid) -> Reply {
    grid.ok("settings set permissions trusted");
    let root = grid.root.display();
    bash(&format!("sh -c 'echo $$ >{root}/pid; until [ -e {root}/go ]; do sleep 0.1; done'"))
}

fn turn(model: &Model, grid: &Grid, runtime: &str) {
    model.script("builder", [bash("ls"), bash("grid review approve 1"), finish(grid), Reply::Say("All handed in.")]);
    grid.ok("card new Work --body 'Mind the rhubarb.' --stage doing");
    assert_eq!(wait_handed_in(grid)["session"]["runtime"], runtime);
    for part in ["Mind the rhubarb.", "a.txt", "a builder cannot approve work"] {
        assert_has(model.heard("builder"), part);
    }
    for part in ["Mind the rhubarb.", " grid execution finish", "\nAll handed in."] {
        assert_has(grid.ok("card transcript 1"), part);
    }
}

fn edit(model: &Model, grid: &Grid, _: &str) {
    let worktree = grid.home.join("worktrees/shop-1");
    model.script("planner", [write_file(worktree.join("early.txt"), "no\n")]);
    model.script("builder", [write_file(worktree.join("greeting.txt"), "hello\n"), finish(grid)]);
    grid.ok("card new Work --stage prepare");
    assert_eq!(grid.wait_asked(1)["kind"], "plan");
    grid.ok("plan approve 1");
    wait_handed_in(grid);
    assert_eq!(read(worktree.join("greeting.txt")), "hello\n");
    assert!(!worktree.join("early.txt").exists());
    let journal = &grid.data("review show 1")["journal"][0]["files"];
    assert_eq!((journal.as_array().unwrap().len(), &journal[0]["source"]), (1, &json!("tool")), "{journal}");
}

fn permission(model: &Model, grid: &Grid, _: &str) {
    let (allowed, denied, ruled_out) =
        (grid.root.join("allowed"), grid.root.join("denied"), grid.root.join("ruled-out"));
    grid.ok("project rules shop --deny 'touch'");
    model.script(
        "builder",
        [
            write_file(&allowed, "yes\n"),
            write_file(&denied, "no\n"),
            bash(&format!("touch {}", ruled_out.display())),
            finish(grid),
        ],
    );
    grid.begin("Work");
    for (file, answer) in [(&allowed, "once"), (&denied, "deny")] {
        let item = grid.wait_asked(1);
        assert_has(item["text"].as_str().unwrap(), file.to_str().unwrap());
        assert!(!file.exists());
        grid.ok(&format!("queue answer {} {answer}", item["id"].as_str().unwrap()));
    }
    wait_handed_in(grid);
    assert_eq!([allowed, denied, ruled_out].map(|file| file.exists()), [true, false, false]);
}

fn question(model: &Model, grid: &Grid, _: &str) {
    model.script("builder", [which_database(), finish(grid)]);
    grid.begin("Work");
    let item = grid.wait_asked(1);
    assert_eq!((&item["kind"], &item["options"]), (&json!("question"), &json!(["SQLite", "Postgres"])));
    grid.ok("queue answer 1 'Flat files'");
    wait_handed_in(grid);
    assert_has(model.requests("builder")[1].to_string(), "Flat files");
    assert_has(read(grid.file(1)), "**Which db?** Flat files");
}

fn message(model: &Model, grid: &Grid, runtime: &str) {
    model.script("builder", [blocking(grid), bash("ls"), finish(grid)]);
    grid.begin("Work");
    pid_in(grid.root.join("pid"));
    grid.ok("card message 1 Use tabs");
    write(grid.root.join("go"), "");
    eventually("the message arrives", || model.heard("builder").contains("The owner says: Use tabs"));
    wait_handed_in(grid);
    assert_eq!(model.requests("builder")[2].to_string().contains("Use tabs"), runtime != LATER.0);
}

fn interrupt(model: &Model, grid: &Grid, _: &str) {
    model.script("builder", [blocking(grid), finish(grid)]);
    grid.begin("Work");
    let pid = pid_in(grid.root.join("pid"));
    grid.ok("card interrupt 1");
    eventually("its command has ended", || !is_alive(pid));
    assert_eq!((&grid.card(1)["session"]["status"], model.requests("builder").len()), (&json!("stopped"), 1));
    grid.ok("card message 1 Now hand it in");
    wait_handed_in(grid);
    for part in ["until [ -e", "Now hand it in"] {
        assert_has(model.heard("builder"), part);
    }
}

/// The process that Grid's supervisor started, above this one.
fn agent_above(grid: &Grid, pid: i32) -> i32 {
    let field = |name: &str, pid: i32| Run::of(grid.program("ps").args(["-o", name, "-p", &pid.to_string()])).ok();
    let parent = field("ppid=", pid).trim().parse().unwrap();
    let above = field("args=", parent);
    if above.starts_with("grid-supervisor") || above.contains("--supervise-terminal") {
        pid
    } else {
        agent_above(grid, parent)
    }
}

fn crash(model: &Model, grid: &Grid, _: &str) {
    model.script("builder", [blocking(grid), finish(grid)]);
    grid.begin("Work");
    let pid = pid_in(grid.root.join("pid"));
    signal(agent_above(grid, pid), Signal::KILL);
    wait_handed_in(grid);
    assert!(!is_alive(pid));
    assert_has(grid.history(1), "the builder failed");
}

fn resume(model: &Model, grid: &Grid, _: &str) {
    model.script("builder", [finish(grid), Reply::Say("First round over."), which_database()]);
    grid.begin("Work");
    wait_handed_in(grid);
    grid.ok("review request-changes 1 --note '/clear the cache too'");
    grid.wait_asked(1);
    grid.kill();
    grid.ok("start");
    model.script("builder", [Reply::Say("Waiting."), finish(grid)]);
    grid.ok("queue answer 1 Postgres");
    wait_handed_in(grid);
    for part in ["First round over.", "/clear the cache too", "The owner answers: Postgres"] {
        assert_has(model.heard("builder"), part);
    }
}

pub fn tokens(total: &Value) -> (u64, u64) {
    (total["input_tokens"].as_u64().unwrap(), total["output_tokens"].as_u64().unwrap())
}

/// The ACP adapter also asks its model for a title, and does not report that.
fn served(model: &Model, runtime: &str) -> (u64, u64) {
    model.tokens((runtime == "acp").then_some("builder"))
}

fn usage(model: &Model, grid: &Grid, runtime: &str) {
    grid.ok("settings set matrix.medium.doing default");
    model.script(
        "builder",
        [bash("ls"), finish(grid), Reply::Say("Over."), finish(grid), Reply::Say("Over."), finish(grid)],
    );
    grid.begin("Work");
    for restarts in [false, true] {
        wait_handed_in(grid);
        if restarts {
            grid.kill();
            grid.ok("start");
        }
        grid.ok("review request-changes 1 --note Again");
    }
    wait_handed_in(grid);
    assert_eq!(model.requests("builder").len(), 7);
    for key in ["model", "project", "session", "account", "day"] {
        let table = grid.data(&format!("usage --by {key}"));
        assert_eq!(
            (tokens(&table["total"]), &table["total"]["lacks_tokens"]),
            (served(model, runtime), &json!(false)),
            "{table}"
        );
        assert_eq!(table["total"]["micro_usd"].as_u64().is_some_and(|cost| cost > 0), runtime != NO_COST.0, "{table}");
        assert_eq!(table["rows"].as_array().unwrap().len(), 1, "{table}");
        assert_ne!(table["rows"][0]["key"], "unknown");
    }
    assert_eq!(grid.ok("usage --by model").ends_with("  unknown"), runtime == NO_COST.0);
    assert_has(grid.ok("usage"), "42% used  resets 20");
}

fn usage_cut_off(model: &Model, grid: &Grid, runtime: &str) {
    model.script("builder", [bash("ls"), blocking(grid), finish(grid)]);
    grid.begin("Work");
    pid_in(grid.root.join("pid"));
    grid.kill();
    grid.ok("start");
    write(grid.root.join("go"), "");
    wait_handed_in(grid);
    let total = grid.data("usage --by model")["total"].take();
    assert_eq!(total["lacks_tokens"], runtime == PART_KNOWN.0);
    assert_eq!(
        tokens(&total) == served(model, runtime),
        runtime != PART_KNOWN.0,
        "{total} {:?}",
        served(model, runtime)
    );
}

fn limit(model: &Model, grid: &Grid, _: &str) {
    model.script("builder", [bash("ls"), Reply::Limit(7200)]);
    grid.begin("Work");
    let card = grid.wait(1, |card| card["session"]["status"] == "paused" || !card["hold"].is_null());
    let left =
        card["session"]["resumes_at"].as_u64().unwrap() / 1000 - std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    assert!((7000..=7200).contains(&left), "{card}");
}
