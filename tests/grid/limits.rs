//! Input far past each limit is refused by name within a memory cap, and input just inside it works.

use std::{
    fs::{self, File},
    io::{Cursor, Read, Write},
    net::TcpStream,
    ops::Deref,
    os::unix::fs::symlink,
    thread,
};

use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    plugins::gate::{ECHO_DIFF, ECHO_FILE, Gate, MINE},
    support::{
        http::{as_owner, view},
        *,
    },
};

const MIB: usize = 1 << 20;
/// On data and not on addresses, of which wasmtime reserves gigabytes. Linux enforces it; macOS does not.
const MEMORY_CAP_KIB: usize = 512 << 10;
/// Processor time, which a busy machine does not stretch. It ends a parser that would run for hours.
const PROCESSOR_CAP_SECONDS: u32 = 120;

/// A Grid with one card in Doing, whose daemon runs within the caps and must outlive the test.
struct Capped {
    grid: Grid,
    pid: i32,
}

impl Capped {
    fn new() -> Self {
        let mut grid = Grid::stopped();
        // Every thread's stack counts as data, so the cap would otherwise depend on the number of cores.
        for pool in ["TOKIO_WORKER_THREADS", "RAYON_NUM_THREADS"] {
            grid.set_env(pool, 2);
        }
        let mut capped = Self { grid, pid: 0 };
        capped.shell("grid start").ok();
        capped.repository("shop", "main").commit("a.txt", "one\n");
        capped.ok("init");
        capped.begin("Work");
        capped.pid = capped.grid.pid();
        capped
    }

    /// Runs a shell line within the caps.
    fn shell(&self, line: &str) -> Run {
        let script = format!(
            r#"ulimit -d {MEMORY_CAP_KIB}; ulimit -t {PROCESSOR_CAP_SECONDS}; grid() {{ "$0" "$@"; }}; {line}"#
        );
        Run::of(self.program("bash").args(["-c", &script, env!("CARGO_BIN_EXE_grid")]))
    }

    /// Runs a verb on a file with this content.
    fn give(&self, verb: &str, content: impl AsRef<[u8]>) -> Run {
        self.shell(&format!("grid {verb} {}", self.scratch("input", content)))
    }

    /// Saves the card's file by hand, and has Grid write to it.
    fn edit_card(&self, more_keys: &str) -> Run {
        write(self.root.join("saved"), format!("---\ntitle: Work\nstage: doing\n{more_keys}\n---\n"));
        fs::rename(self.root.join("saved"), self.file(1)).unwrap();
        self.shell("grid card edit 1 --title Edited")
    }

    #[track_caller]
    fn assert_request_refused(&self, path: &str, body: Value, words: &str) {
        let (_, reply) = as_owner(self, &format!("POST {path}"), &body.to_string());
        assert_has(reply["error"]["message"].as_str().unwrap(), words);
    }
}

impl Deref for Capped {
    type Target = Grid;

    fn deref(&self) -> &Grid {
        &self.grid
    }
}

impl Drop for Capped {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.ok("card new 'Still serving'");
            assert_eq!(self.grid.pid(), self.pid);
        }
    }
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

fn prose(bytes: usize) -> String {
    format!("{:63}\n", "A line of a long specification.").repeat(bytes / 64)
}

fn chain(nodes: usize) -> String {
    let linked = (1..nodes).map(|n| task(&format!("t{n}"), &[&format!("t{}", n - 1)]));
    json!({ "nodes": Vec::from_iter([task("t0", &[])].into_iter().chain(linked)) }).to_string()
}

#[test]
fn no_verb_reads_an_endless_file_or_pipe_to_its_end() {
    let grid = Capped::new();
    for verb in [
        "card new Long --body-file",
        "plan save --card 1",
        "execution save --card 1 --revision 0",
        "execution brief --card 1",
        "execution finish --card 1 --note",
        "receipt verify HEAD --key",
    ] {
        grid.shell(&format!("grid {verb} /dev/zero")).refused(2, "over the limit of 4 MiB");
        // Dropping each CR would bring what had been read so far back under the limit.
        grid.shell(&format!(r"yes $'é\r' | grid {verb} -")).refused(2, "over the limit of 4 MiB");
    }
    grid.shell("grid card attach 1 /dev/zero").refused(2, "10 MiB");
    grid.shell("grid plugin install /dev/zero --yes").refused(3, "not a plain file");
    let call = r#"{ printf '{"tool_name": "'; yes | tr -d '\n'; }"#;
    grid.shell(&format!("{call} | GRID_CARD_PATH=1 grid hooks run")).refused(2, "16 MiB");
    grid.worktree(1).write("b.txt", "two\n");
    grid.finish(1);
    assert_has(grid.shell("grid review step 1 </dev/zero").ok(), "your verdicts are kept");
}

#[test]
fn a_cards_file_has_at_most_4_mib() {
    let grid = Capped::new();
    let body = prose(4 * MIB - 2048) + "The end.\n";
    grid.give("card new Long --body-file", &body).ok();
    assert!(grid.data("card show 2")["body"] == body);
    grid.give("card new Long --body-file", "x".repeat(4 * MIB)).refused(2, "4 MiB");

    let marks = ">".repeat(15 * MIB);
    grid.assert_request_refused("/api/card/new", json!({ "title": "Long", "project": "shop", "body": marks }), "4 MiB");
    grid.assert_request_refused("/api/card/rewrite", json!({ "card": "1", "base": "", "body": marks }), "4 MiB");
    grid.assert_request_refused("/api/execution/finish", json!({ "card": "1", "note": marks }), "4 MiB");

    File::options().append(true).open(grid.file(1)).unwrap().set_len(8 << 30).unwrap();
    grid.shell("grid card edit 1 --title Edited").refused(4, "4 MiB");
    assert_eq!(grid.file(1).metadata().unwrap().len(), 8 << 30);
}

#[test]
fn a_note_can_fill_the_card() {
    let grid = Capped::new();
    assert_has(grid.give("execution finish --card 1 --note", NOTE.to_owned() + &prose(4 * MIB - 4096)).ok(), "review");
}

#[test]
fn a_request_has_at_most_16_mib() {
    let grid = Capped::new();
    let card = r#"{"title": "Padded", "project": "shop"}"#;
    assert_eq!(as_owner(&grid, "POST /api/card/new", &(" ".repeat(16 * MIB - card.len()) + card)).0, 200);

    let address = grid.url().replace("http://", "");
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    for length in ["content-length: 1000000000000", "transfer-encoding: chunked"] {
        let (stream, token, mut reply) = (TcpStream::connect(&address).unwrap(), grid.token(), Vec::new());
        let head = format!(
            "POST /api/card/new HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n{length}\r\n\r\n"
        );
        (&stream).write_all(head.as_bytes()).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| while (&stream).write_all(chunk.as_bytes()).is_ok() {});
            // The daemon hangs up on the rest, which ends both the writing and the reading with an error.
            let _ = (&stream).read_to_end(&mut reply);
        });
        assert_has(String::from_utf8(reply).unwrap(), "a request is limited to 16 MiB");
    }
}

#[test]
fn a_plan_has_at_most_2000_nodes_and_64_levels() {
    let grid = Capped::new();
    let save = |plan: &str| grid.give("plan save --card 1 --reason again", plan);
    assert_has(save(&chain(2000)).ok(), "2000 nodes");
    save(&chain(2001)).refused(4, "over the limit of 2000");
    save(&chain(50_000)).refused(4, "2000");
    let lists = format!("{{\"nodes\": [{}0]}}", format!("{},", nested(60)).repeat(120_000));
    grid.assert_request_refused(
        "/api/plan/save",
        json!({ "card": "1", "reason": "x", "json": lists }),
        "250000 values",
    );

    grid.ok("settings set planFormat free");
    let with_levels = |levels: usize| format!(r#"{{"nodes": [{{"id": "a"}}], "x": {}}}"#, nested(levels - 1));
    save(&with_levels(64)).ok();
    for levels in [65, 1_000_000] {
        save(&with_levels(levels)).refused(4, "64 levels");
    }
}

#[test]
fn a_plan_with_endless_problems_lists_the_first_thousand() {
    let grid = Capped::new();
    let plan = json!({ "nodes": [task("a", &["b"; 200_000])] }).to_string();
    let said = grid.give("plan save --card 1", plan).refused(4, "200000 problems, of which the first 1000 are");
    assert_eq!(said.matches("is no node's id").count(), 1000);
}

#[test]
fn front_matter_has_at_most_64_levels() {
    let grid = Capped::new();
    for levels in [64, 1_000_000] {
        grid.edit_card(&format!("x: {}", nested(levels))).refused(4, "64 levels");
        grid.edit_card(&format!("x:\n{}y", "- ".repeat(levels))).refused(4, "64 levels");
    }
    grid.edit_card(&format!("x: {}", nested(63))).ok();
}

#[test]
fn front_matter_cannot_multiply_through_aliases() {
    let grid = Capped::new();
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let laughs = format!("a0: &a0 [ha]\n{}", String::from_iter((1..=12).map(level)));
    let echoes = format!("a: &a {}\nblocked_by: [{}]", "x".repeat(MIB), "*a,".repeat(10_000));
    for bomb in [laughs, echoes, format!("x: [{}]", "1,".repeat(60_000))] {
        grid.edit_card(&bomb).refused(4, "over the limit of 50000 values or 4 MiB");
    }
    grid.edit_card(&format!("a: &a [1, 2]\nx: [{}]", "*a,".repeat(16_000))).ok();
}

#[test]
fn a_key_repeated_throughout_the_front_matter_is_refused() {
    let grid = Capped::new();
    grid.edit_card(&format!("x: \"\n{}\"", "title: a\n".repeat(400_000))).refused(4, "line ");
}

#[test]
fn grid_toml_and_a_manifest_have_at_most_1_mib() {
    let grid = Capped::new();
    let with_config = |text: &str| {
        grid.repo.write("grid.toml", text);
        grid.shell("grid app ls 1")
    };
    assert_has(with_config(&format!("#{}\napps.web.command = 'serve'\n", "x".repeat(MIB - 64))).ok(), "serve");
    with_config(&format!("x = {}", nested(500_000))).refused(4, "grid.toml, line 1");
    with_config(&format!("x{} = 1", ".a".repeat(500_000))).refused(4, "grid.toml, line 1");
    let long_list = format!("x = [{}]", "1,".repeat(30 * MIB));
    with_config(&long_list).refused(4, "grid.toml is over the limit of 1 MiB");
    grid.scratch("gate/plugin.toml", long_list);
    grid.shell("grid plugin install ../gate --yes").refused(4, "plugin.toml is over the limit of 1 MiB");
    fs::remove_file(grid.repo.join("grid.toml")).unwrap();
}

#[test]
fn a_projects_files_may_be_links_to_an_endless_device() {
    let grid = Capped::new();
    let before = grid.peak_memory();
    for name in ["Makefile", "package.json"] {
        symlink("/dev/zero", grid.repo.join(name)).unwrap();
    }
    grid.shell("grid project autoconfigure shop").ok();
    assert_eq!(grid.data("app ls 1")["apps"], json!([]));
    symlink("/dev/zero", grid.repo.join("grid.toml")).unwrap();
    grid.shell("grid app ls 1").refused(4, "1 MiB");
    fs::remove_file(grid.repo.join("grid.toml")).unwrap();
    assert!(grid.peak_memory() < before + 100_000);
}

#[test]
fn a_plugin_unpacks_to_at_most_128_mib() {
    let grid = Capped::new();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("zeros", SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![0; 8 * MIB]).unwrap();
    let mut zip = ZipWriter::new_append(zip.finish().unwrap()).unwrap();
    (0..900).for_each(|copy| zip.deep_copy_file("zeros", &format!("zeros-{copy}")).unwrap());
    let bomb = zip.finish().unwrap().into_inner();
    for verb in ["plugin inspect", "plugin install --yes"] {
        grid.give(verb, &bomb).refused(4, "128 MiB");
        File::create(grid.root.join("input")).unwrap().set_len(8 << 30).unwrap();
        grid.shell(&format!("grid {verb} ../input")).refused(4, "128 MiB");
    }

    let folder = Gate { more: "files = ['data']", ..MINE }.folder(&grid);
    let data = File::create(grid.root.join("mine/data")).unwrap();
    data.set_len(8 << 30).unwrap();
    grid.shell(&format!("grid plugin install {folder}")).refused(4, "128 MiB");
    data.set_len(127 << 20).unwrap();
    grid.shell(&format!("grid plugin pack {folder} --out ../mine.gridplugin")).ok();
    grid.shell("grid plugin install ../mine.gridplugin --yes").ok();
    grid.shell("grid card new Gated --stage prepare").refused(4, MINE.text);
}

#[test]
fn a_gate_that_takes_all_the_memory_it_can_is_stopped_at_128_mib() {
    let grid = Capped::new();
    let fill = "(loop (memory.fill (i32.shl (memory.grow (i32.const 64)) (i32.const 16)) (i32.const 1) (i32.const 0x400000)) br 0)";
    Gate { code: fill, ..MINE }.pin(&grid);
    grid.shell("grid card new Gated --stage prepare").refused(4, "128 MiB");
}

#[test]
fn a_manifests_description_and_schema_are_limited() {
    let grid = Capped::new();
    for (key, limit, words) in
        [("description", 300, "300 characters"), ("settings.properties.it.description", 32_700, "32 KiB")]
    {
        let with = |length: usize| {
            let folder = Gate { more: &format!("{key} = '{}'", "x".repeat(length)), ..MINE }.folder(&grid);
            grid.shell(&format!("grid plugin install {folder} --yes"))
        };
        with(limit).ok();
        with(MIB / 2).refused(4, words);
    }
}

#[test]
fn gates_and_the_board_read_only_so_much_of_a_large_file() {
    let grid = Capped::new();
    let worktree = grid.begin("large.txt");
    let line = format!("{}\n", "x".repeat(1023));
    worktree.write("large.txt", line.repeat(20 << 10)).write("small.txt", line.repeat(2 << 10));
    let content = |name| as_owner(&grid, &format!("GET /api/card/file?card=2&path={name}"), "").1.to_string();
    assert!(content("small.txt").len() > 2 * MIB && content("large.txt").len() < 1000);
    assert_has(view(&grid, "/card/2/code?path=large.txt"), "too large to show");
    assert_has(view(&grid, "/card/2/changes?file=0&page=99"), "The diff is cut here, at 8 MiB");
    for (code, words) in [(ECHO_DIFF, "over 16 MiB"), (ECHO_FILE, "over 2 MiB")] {
        let gate = Gate { code, arrows: "{ to = 'review' }", more: "capabilities = ['diff', 'files']", ..MINE };
        grid.ok(&format!("plugin install {} --yes", gate.folder(&grid)));
        grid.finish_with(2, NOTE).refused(4, words);
    }
}

#[test]
fn an_image_has_at_most_10_mib() {
    let grid = Capped::new();
    let image = |bytes: usize| [IMAGE, &vec![0; bytes - IMAGE.len()]].concat();
    grid.give("card attach 1", image(10 * MIB)).ok();
    grid.give("card attach 1", image(10 * MIB + 1)).refused(2, "10 MiB");
}

#[test]
fn short_texts_are_taken_up_to_their_limit_in_characters() {
    let grid = Capped::new();
    grid.worktree(1).write("b.txt", "two\n");
    for (verb, limit) in [
        ("card new", 60),
        ("queue ask --card 1", 4000),
        ("memory write --project shop facts", 2000),
        ("card attention add --detail Why. minor", 100),
        ("card attention add minor Headline --detail", 4000),
    ] {
        let with = |length: usize| grid.shell(&format!("GRID_CARD_PATH=1 grid {verb} {}", "é".repeat(length)));
        with(limit).ok();
        for length in [limit + 1, 50_000] {
            with(length).refused(2, &limit.to_string());
        }
    }
    grid.give("execution brief --card 1", "é".repeat(12_000)).ok();
    grid.give("execution brief --card 1", prose(4 * MIB)).refused(2, "12000");
}

#[test]
fn a_card_holds_only_so_many_questions_findings_and_rows() {
    let grid = Capped::new();
    let fill = |limit: usize, verb: &str, words: &str| {
        let add = |number: usize| grid.shell(&format!("grid {}", verb.replace('#', &number.to_string())));
        (0..limit).for_each(|number| drop(add(number).ok()));
        add(limit).refused(4, words);
    };
    fill(20, "queue ask 'Is it #?' --card 1", "20 open questions");

    grid.ok("card new Hard --difficulty hard --stage doing");
    grid.worktree(2).write("b.txt", "two\n");
    grid.finish(2);
    fill(100, "review finding minor 'Nit #' --evidence Seen. 2", "100 findings");

    grid.ok("review approve 2");
    grid.wait_in(2, "verify");
    let earlier = grid.data("verify ls 2")["rows"].as_array().unwrap().len();
    fill(100 - earlier, "verify report row-# pass Seen. --card 2", "100 rows");
    grid.ok(&format!("verify report row-0 pass {} --card 2", "x".repeat(100_000)));
    let rows = grid.data("verify ls 2")["rows"].take();
    assert_eq!(rows.as_array().unwrap().iter().map(|row| row["evidence"].as_str().unwrap().len()).max(), Some(4000));
}
