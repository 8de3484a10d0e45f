//! What the daemon serves a browser. `tests/browser` drives the board itself.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{
    http::{as_owner, send},
    *,
};

fn with(grid: &Grid, token: &str, line: &str) -> (u16, String) {
    let mut response = send(grid, line, &[("authorization", &format!("Bearer {token}"))], "");
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

fn code(grid: &Grid) -> String {
    grid.ok("open --print").split_once("/#code=").unwrap().1.into()
}

#[test]
fn a_code_gives_one_token_which_outlives_the_daemon_until_it_is_signed_out() {
    let grid = Grid::shop();
    let (used, unused, url) = (code(&grid), code(&grid), grid.url());
    assert_eq!(with(&grid, &used, "GET /api/card/ls").0, 401);
    let entered: Value = serde_json::from_str(&with(&grid, &used, "POST /enter").1).unwrap();
    let token = entered["token"].as_str().unwrap();
    assert_eq!(with(&grid, &used, "POST /enter").0, 401);
    assert_eq!(with(&grid, token, "POST /api/board/link").0, 422);
    let stored = grid.home.join("browsers.json");
    assert!(!read(&stored).contains(token));
    assert_eq!(stored.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    grid.ok("restart");
    assert_eq!((grid.url(), with(&grid, token, "GET /api/card/ls").0), (url, 200));
    let cancelled = code(&grid);
    grid.ok("open --sign-out");
    for (token, line) in [(token, "GET /view/"), (&unused, "POST /enter"), (&cancelled, "POST /enter")] {
        assert_eq!(with(&grid, token, line).0, 401, "{line}");
    }
}

#[test]
fn no_agent_gets_a_link() {
    let mut grid = Grid::with_agent("grid open --print >$ROOT/said 2>&1; grid start >>$ROOT/said; touch $ROOT/done");
    grid.begin("Pry");
    eventually("the agent has tried", || grid.root.join("done").exists());
    assert_has(read(grid.root.join("said")), "only the owner can get a link");
    assert!(!read(grid.root.join("said")).contains("#code"));
    grid.ok("settings set assistant.approve on");
    grid.set_env("CLAUDECODE", 1);
    grid.run("open --print").refused(4, "only the owner");
    assert!(!grid.ok("start").contains("#code"));
}

#[test]
fn the_shell_is_public_and_strict_and_every_view_needs_a_token() {
    let grid = Grid::shop();
    grid.ok("card new Secret");
    let mut shell = send(&grid, "GET /card/1/plan", &[], "");
    assert_has(shell.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'; script-src 'self';");
    assert!(!shell.body_mut().read_to_string().unwrap().contains("Secret"));
    for line in ["GET /view/", "GET /view/card/1", "GET /view/pulse", "POST /view/refusal"] {
        assert_eq!(send(&grid, line, &[], "").status(), 401, "{line}");
    }
    assert_eq!(send(&grid, "GET /", &[("host", "other.example")], "").status(), 403);
}

#[test]
fn only_the_cards_own_files_and_logs_are_served() {
    let grid = Grid::shop();
    grid.repo.commit(".gitignore", ".env\n");
    let (own, other) = (grid.begin("Own"), grid.begin("Other"));
    own.write("src/new.txt", "uncommitted\n");
    own.write(".env", "KEY=1\n");
    other.write("theirs.txt", "theirs\n");
    let token = grid.home.join("active-token");
    symlink(&token, own.join("link")).unwrap();
    symlink(&grid.home, own.join("door")).unwrap();
    symlink(&token, grid.home.join("logs/shop-1/link.log")).unwrap();
    let file = |path: &str| as_owner(&grid, &format!("GET /api/card/file?card=1&path={path}"), "");

    for path in ["src/new.txt", "./src/new.txt", own.join("src/new.txt").to_str().unwrap()] {
        assert_eq!(file(path).1["text"], "uncommitted\n", "{path}");
    }
    assert_eq!(file("").1["names"], json!([".gitignore", "a.txt", "door", "link", "src/"]));
    assert_eq!(file("link").1["text"], json!(token));
    let theirs = other.join("theirs.txt");
    let outside = [token.to_str().unwrap(), theirs.to_str().unwrap(), "../shop-2/theirs.txt", "door/active-token"];
    for path in outside.into_iter().chain([".env", ".git", "src/../.env", "a.txt%00"]) {
        assert_eq!(file(path).0, 404, "{path}");
    }
    assert_eq!(as_owner(&grid, "GET /api/card/log?card=1&name=worktree.log", "").0, 200);
    for line in [
        "card/log?card=1&name=link.log",
        "card/log?card=1&name=../../gridd.log",
        "attachment/show?name=../../active-token",
    ] {
        assert_eq!(as_owner(&grid, &format!("GET /api/{line}"), "").0, 404, "{line}");
    }
}

#[test]
fn a_rewrite_keeps_what_was_saved_meanwhile() {
    let grid = Grid::shop();
    grid.ok("card new Edit --body 'One.\n\nTwo.\n\nThree.'");
    let base = grid.data("card show 1")["body"].take();
    write(grid.file(1), read(grid.file(1)).replace("Three.", "Three, by hand."));
    let rewrite = json!({ "card": "1", "base": base, "body": "One, on the board.\r\n\r\nTwo.\r\n\r\nThree.\r\n" });
    assert_eq!(as_owner(&grid, "POST /api/card/rewrite", &rewrite.to_string()).0, 200);
    assert_eq!(grid.data("card show 1")["body"], "One, on the board.\n\nTwo.\n\nThree, by hand.\n");
}

#[test]
fn only_an_image_within_the_limit_is_attached() {
    let grid = Grid::shop();
    grid.ok("card new Picture --body Look.");
    grid.run(&format!("card attach 1 {}", grid.scratch("a.png", "<svg onload='f()'/>"))).refused(2, "not a PNG");
    let large = [IMAGE, &vec![0; 13 << 20]].concat();
    grid.run(&format!("card attach 1 {}", grid.scratch("b.gif", large))).refused(2, "10 MiB");
    let path = grid.data(&format!("card attach 1 {}", grid.scratch("c", IMAGE)))["path"].take();
    assert_eq!(std::fs::read(path.as_str().unwrap()).unwrap(), IMAGE);
    assert_eq!(grid.data("card show 1")["body"], format!("Look.\n\n![image](<{}>)\n", path.as_str().unwrap()));
}

#[test]
fn a_plans_approval_covers_only_the_revision_and_commands_that_were_shown() {
    let grid = Grid::shop();
    grid.ok("card new Plan --stage prepare");
    let tasks = (0..20).map(|number| task(&format!("t{number}"), &[]));
    grid.save_plan(1, tasks.chain([check("last", &["t0"], "echo far down")]).collect());
    assert_has(with(&grid, &grid.token(), "GET /view/queue").1, "echo far down");
    grid.save_plan(1, json!([check("other", &[], "echo unread")]));
    let approve = |revision: u32| {
        as_owner(&grid, "POST /api/plan/approve", &json!({ "card": "1", "revision": revision }).to_string())
    };
    assert_has(approve(1).1["error"]["message"].as_str().unwrap(), "changed since you read it");
    assert_eq!(approve(2).1["card"]["stage"], "doing");
}

#[test]
fn columns_are_filtered_and_cut_with_true_totals() {
    let grid = Grid::shop();
    for title in ["'Red apple' --type bug", "'Green apple'", "'Red pear' --type bug --difficulty hard"] {
        grid.ok(&format!("card new {title}"));
    }
    let inbox = |query: &str| {
        let column = as_owner(&grid, &format!("GET /api/board/show?{query}"), "").1["columns"][0].take();
        json!([column["total"], Vec::from_iter(column["cards"].as_array().unwrap().iter().map(|card| &card["number"]))])
    };
    assert_eq!(inbox("limit=2"), json!([3, [3, 2]]));
    assert_eq!(inbox("text=apple&limit=1"), json!([2, [2]]));
    assert_eq!(inbox("type=bug"), json!([2, [3, 1]]));
    assert_eq!(inbox("type=bug&difficulty=hard&project=shop"), json!([1, [3]]));
    assert_eq!(inbox("needs_me=true"), json!([0, []]));
}

#[test]
fn an_odd_address_is_answered_with_a_page() {
    let grid = Grid::shop();
    grid.begin("Odd").write("a.txt", "two\r\n");
    grid.finish(1);
    let most = u64::MAX;
    for (address, shown) in [
        (format!("card/1/changes?page={most}&open=9.x"), "two"),
        (format!("card/1/changes?file={most}"), "no such file"),
        ("card/1/changes?diff=abcdef".into(), "no longer kept"),
        (format!("card/1/code?path=a.txt&line={}", u32::MAX), "two"),
        (format!("part/text?card=1&log=worktree.log&from={most}"), "data-tail"),
        ("?type=nothing".into(), "the address is not valid"),
        ("card/1/nothing".into(), "no such page"),
    ] {
        assert_has(with(&grid, &grid.token(), &format!("GET /view/{address}")).1.to_lowercase(), shown);
    }
}

#[test]
fn cards_close_while_their_work_is_being_read() {
    let grid = Grid::shop();
    let (url, token) = (grid.url(), format!("Bearer {}", grid.token()));
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    for number in 1..=8 {
        grid.begin("Watched");
        std::thread::scope(|threads| {
            let closing = std::sync::Arc::new(());
            for _ in 0..4 {
                let (closing, address) =
                    (std::sync::Arc::downgrade(&closing), format!("{url}/view/card/{number}/code"));
                let (agent, token) = (&agent, &token);
                threads.spawn(move || {
                    while closing.strong_count() > 0 {
                        agent.get(&address).header("authorization", token).call().unwrap();
                    }
                });
            }
            grid.ok(&format!("card move {number} close"));
        });
    }
    assert_eq!(grid.repo.git("worktree list").lines().count(), 1);
}
