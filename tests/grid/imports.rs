//! Bringing other trackers' boards in.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use crate::support::*;

#[test]
fn an_imported_card_answers_to_its_old_id_and_no_link_is_followed() {
    let grid = Grid::shop();
    grid.ok("card new Earlier");
    import(&grid, "beads", "issues.jsonl", r#"{"id": "s-7", "title": "Seven\u009b", "status": "open"}"#);
    assert_eq!(grid.data("card show s-7")["card"]["slug"], "shop-2");
    assert_eq!(grid.data("card show TASK-0001")["card"]["slug"], "shop-1");
    grid.run("card show TASK-0002").refused(3, "no card matches");
    import(&grid, "beads", "more.jsonl", "{\"id\": \"shop-9\", \"title\": \"A\"}\n{\"id\": \"8\", \"title\": \"B\"}");
    ["shop-9", "8"].iter().for_each(|id| drop(grid.run(&format!("card show {id}")).refused(3, "no card matches")));
    assert!(!grid.ok("card show 2 --json").contains('\u{9b}'));

    grid.scratch("secret", "# Task: Private\n");
    std::fs::create_dir_all(grid.repo.join("tasks/one")).unwrap();
    std::os::unix::fs::symlink(grid.root.join("secret"), grid.repo.join("tasks/one/task.md")).unwrap();
    assert_has(grid.run("import grain . --project shop").stdout, "it is a link");
    assert_eq!(grid.data("card search Private")["cards"], json!([]));
}

/// Each card as `title stage type ^parent <blockers`, in order of title.
fn board(grid: &Grid) -> Vec<String> {
    let cards = grid.data("card ls")["cards"].as_array().unwrap().clone();
    let title =
        |slug: &Value| cards.iter().find(|card| card["slug"] == *slug).map(|card| card["title"].as_str().unwrap());
    let line = |card: &Value| {
        let blockers =
            card["blocked_by"].as_array().unwrap().iter().filter_map(title).map(|title| format!(" <{title}"));
        let links: String =
            title(&card["parent"]).map(|title| format!(" ^{title}")).into_iter().chain(blockers).collect();
        assert!(card["session"].is_null() && card["worktree"].is_null());
        ["title", "stage", "type"].map(|key| card[key].as_str().unwrap()).join(" ") + &links
    };
    let mut lines: Vec<_> = cards.iter().map(line).collect();
    lines.sort();
    lines
}

fn body(grid: &Grid, words: &str) -> String {
    read(grid.data(&format!("card search '{words}'"))["cards"][0]["path"].as_str().unwrap())
}

fn import(grid: &Grid, source: &str, name: &str, text: &str) -> String {
    grid.ok(&format!("import {source} {} --project shop", grid.scratch(name, text)))
}

#[test]
fn beads_arrive_whole_once_and_with_every_oddity_reported() {
    let grid = Grid::with_agent("touch \"$ROOT/ran\"");
    let issue = |id: &str, title: &str, status: &str, edges: &[(&str, &str)]| {
        let edges = Vec::from_iter(
            edges.iter().map(|(kind, other)| json!({ "issue_id": id, "depends_on_id": other, "type": kind })),
        );
        json!({ "id": id, "title": title, "status": status, "dependencies": edges, "design": "Flat.", "x_cost": 3 })
            .to_string()
    };
    let long = "Long ".repeat(20) + "tail";
    let lines = [
        issue("s-1.1", "Child", "in_progress", &[("parent-child", "s-1"), ("blocks", "s-2"), ("related", "s-3")]),
        issue("s-1", "Epic", "open", &[("blocks", "s-1.1")]),
        issue("s-2", "Done", "closed", &[("blocks", "s-99")]),
        "{ not json".into(),
        issue("s-2", "Twin", "wibble", &[]),
        issue("s-3", "Ghost", "tombstone", &[]),
        issue("s-4", "Orphan", "open", &[("parent-child", "s-2")]),
        issue("s-5", "Deep", "closed", &[("parent-child", "s-1.1")]),
        issue("s-6", &long, "open", &[]),
    ];
    let line = format!("import beads {} --project shop", grid.scratch("issues.jsonl", lines.join("\r\n")));
    assert_has(grid.ok(&format!("{line} --dry-run")), "7 cards would be added to shop · 0 already there · 1 not work");
    assert!(board(&grid).is_empty());
    let report = grid.ok(&line);
    for part in [
        ":4: it is not JSON",
        ":3: s-2 depends on s-99, which is not",
        ":2: s-1 depends on s-1.1, which would be a cycle",
        ":5: s-2 is the id of another",
        ":7: s-4 is open",
    ] {
        assert_has(&report, part);
    }
    let shortened = format!("{}… inbox feature", &long[..59]);
    let cards = [
        "Child doing feature ^Epic <Done",
        "Deep close feature ^Epic",
        "Done close feature",
        "Epic inbox masterplan",
        &shortened,
        "Orphan inbox feature",
        "Twin inbox feature",
    ];
    assert_eq!(board(&grid), cards);
    for part in [long.as_str(), "## Design\n\nFlat.", "- x_cost: 3"] {
        assert_has(body(&grid, "tail"), part);
    }
    assert_eq!(grid.data("card show 2")["approved"], false);

    grid.ok("stop");
    std::fs::remove_file(grid.home.join("workspace/grid.db")).unwrap();
    assert_has(grid.ok(&line), "0 cards added to shop · 7 already there");
    assert!(board(&grid) == cards && !grid.root.join("ran").exists());
}

#[test]
fn tables_from_jira_and_linear_read_the_same_however_they_were_saved() {
    let jira = "Summary,Issue key,Issue id,Issue Type,Status,Description,Parent,Inward issue link (Blocks),Inward issue link (Blocks),Status Category\n\
        Cart,S-1,101,Epic,In Progress,\"Two\nlines\",,,,In Progress\nTax,S-2,102,Bug,Shipped it,=1+1,101,,,Done\nShip,S-3,103,Task,To Do,,,S-1,S-2,To Do\n";
    for saved in [
        jira.into(),
        format!("\u{feff}Export;\n\n{}\n;;\n", jira.replace(',', ";").replace("Summary", "SUMMARY"))
            .replace('\n', "\r\n"),
    ] {
        let grid = Grid::shop();
        assert_eq!(import(&grid, "csv", "jira.csv", &saved), "3 cards added to shop · 0 already there · 0 not work");
        assert_eq!(board(&grid), ["Cart doing masterplan", "Ship inbox feature <Cart <Tax", "Tax close bug ^Cart"]);
        assert_has(body(&grid, "lines"), "Two\nlines");
    }
    let grid = Grid::shop();
    import(
        &grid,
        "csv",
        "linear.csv",
        "ID,Title,Status,Labels,Parent issue,Canceled\nE-1,Top,Todo,,,\nE-2,Sub,Nope,\"UI, Bug\",E-1,2026-01-02\n",
    );
    assert_eq!(board(&grid), ["Sub close bug ^Top", "Top inbox masterplan"]);
    grid.run(&format!("import csv {}", grid.scratch("other.csv", "a,b\n1,2\n"))).refused(2, "no column of titles");
}

#[test]
fn an_open_quote_is_refused_and_only_a_date_ends_a_card() {
    let grid = Grid::shop();
    let open = grid.scratch("open.csv", "ID,Title,Description\n1,Alpha,\"oops\n2,Beta,fine\n");
    grid.run(&format!("import csv {open} --project shop")).refused(2, "open.csv:2: a quote is never closed");
    import(&grid, "csv", "ends.csv", "Title,Completed\nA,50%\nB,3 of 4\nC,2026-03-01\nD,1/Mar/26 9:00 AM\n");
    assert_eq!(board(&grid), ["A inbox feature", "B inbox feature", "C close feature", "D close feature"]);
}

#[test]
fn github_issues_keep_their_comments_and_two_repositories_do_not_collide() {
    let grid = Grid::shop();
    for (repo, state) in [("a", "OPEN"), ("b", "CLOSED")] {
        let comments =
            json!([{ "author": { "login": "app/" }, "body": "Me too\r\n", "createdAt": "2026-01-02T00:00:00Z" }]);
        let issue = json!({ "number": 1, "url": format!("https://github.com/o/{repo}/issues/1"), "title": format!("{repo}\u{1b}[2J"), "state": state, "labels": [{ "name": "bug" }], "body": "```\nopen fence", "comments": comments });
        assert_has(
            import(&grid, "github", "issues.json", &format!("[{issue},\n{{}}]")),
            "issues.json:2: it has no title",
        );
    }
    assert_eq!(board(&grid), ["a [2J inbox bug", "b [2J close bug"]);
    assert_has(body(&grid, "fence"), "```\n\n## Comment by app/ 2026-01-02T00:00:00Z\n\nMe too\n");
}

#[test]
fn one_issue_comes_by_its_address_and_no_token_goes_to_a_strange_host() {
    let (mut grid, listener) = (Grid::shop(), TcpListener::bind("127.0.0.1:0").unwrap());
    grid.set_env("GH_TOKEN", "for-github-only");
    let site = format!("http://{}", listener.local_addr().unwrap());
    for (page, route, field) in [
        ("o/r/issues/7#top", "/api/v3/repos/o/r/issues/7", "body"),
        ("o/r/-/issues/7", "/api/v4/projects/o%2Fr/issues/7", "description"),
    ] {
        let (asked, filed) = std::thread::scope(|scope| {
            let filed = scope.spawn(|| grid.data(&format!("card new --from '{site}/{page}' --type bug")));
            let (stream, reply) = (
                listener.accept().unwrap().0,
                json!({ "title": "Too long ".repeat(9), field: "It breaks." }).to_string(),
            );
            let asked: String =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            write!(&stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{reply}", reply.len()).unwrap();
            (asked, filed.join().unwrap())
        });
        assert!(asked.starts_with(&format!("GET {route} ")) && !asked.contains("for-github-only"), "{asked}");
        assert_has(
            read(filed["card"]["path"].as_str().unwrap()),
            &format!("Too long\n\nIt breaks.\n\nFrom {site}/o/r/"),
        );
    }
    grid.run("card new --from https://github.com/o/r").refused(2, "not the address of an issue");
}

#[test]
fn backlog_files_are_read_as_people_leave_them() {
    let grid = Grid::shop();
    let task = |name: &str, head: &str| {
        _ = grid.repo.write(&format!("backlog/{name}.md"), format!("---\n{head}\n---\n\nText.\n"))
    };
    task(
        "tasks/a",
        "id: SHOP-7.1\ntitle: Fix: the cart #2\nassignee: [@mira, @jo]\nstatus: Won't Do\nonStatusChange: touch ran",
    );
    task("tasks/b", "id: SHOP-7.10\ntitle: >-\n  Tenth\nreporter: @mira\ndependencies: [task-07.1]");
    task("tasks/c", "id: SHOP-8\ntitle: Eighth\ndependencies:\n  - 7.10");
    task("archive/tasks/d", "id: SHOP-8\ntitle: Older\nstatus: To Do\ncreated_date: 09/04/31");
    task("tasks/e", "id: SHOP-9\nlabels: [oops");
    grid.repo.write("backlog/tasks/readme.md", "Tasks live here.");
    assert_has(grid.ok("import backlog backlog"), "tasks/e.md:3: labels");
    assert_eq!(
        board(&grid),
        [
            "Eighth inbox feature <Tenth",
            "Fix: the cart #2 close feature",
            "Older close feature",
            "Tenth inbox feature <Fix: the cart #2"
        ]
    );
    assert!(!grid.repo.join("ran").exists());
}

mod peers {
    use super::*;

    fn run(grid: &Grid, program: &str, lines: &[&str]) {
        let program = format!("{}/bin/{program}", tool("GRID_TEST_PEERS"));
        lines.iter().for_each(|line| _ = Run::of(grid.program(&program).args(shlex::split(line).unwrap())).ok());
    }

    #[test]
    fn a_board_written_by_backlog_md_imports_whole() {
        let grid = Grid::shop();
        #[rustfmt::skip]
        run(&grid, "backlog", &[
            "init shop --defaults --integration-mode none", "config set remoteOperations false",
            "task create 'Cart: trim' -d 'Drop empty lines.' --ac 'Totals round' -a @mira -s 'In Progress'",
            "task create Tax -l bug -s Done", "task create Lines -p 1 --dep 2 --notes Halfway", "task create Old", "task archive 3", "draft create Idea",
        ]);
        assert_eq!(grid.ok("import backlog ."), "5 cards added to shop · 0 already there · 0 not work");
        assert_eq!(
            board(&grid),
            [
                "Cart: trim doing masterplan",
                "Idea inbox feature",
                "Lines inbox feature ^Cart: trim <Tax",
                "Old close feature",
                "Tax close bug"
            ]
        );
        for part in ["Drop empty lines.", "- [ ] #1 Totals round", "- assignee: @mira"] {
            assert_has(body(&grid, "empty lines"), part);
        }
        run(&grid, "backlog", &["task edit 2 --title Taxes", "task create New"]);
        assert_has(grid.ok("import backlog ."), "1 card added to shop · 5 already there");
    }

    #[test]
    fn a_board_written_by_grain_imports_whole() {
        let grid = Grid::shop();
        #[rustfmt::skip]
        run(&grid, "grain", &[
            "init", "task create --phase 3 --task-num 1 --title Validator", "task create --phase 3 --task-num 2 --title Reports",
            "task create --simple --phase 4 --task-num 1 --title Typo", "task status TASK-0001 --status ready", "task status TASK-0001 --status in_progress",
        ]);
        let second = "tasks/P3-T02-TASK-0002/task.md";
        grid.repo.write(second, grid.repo.read(second).replace("[none or TASK-IDs]", "TASK-0001 (started)"));
        grid.repo.write(
            "docs/working/backlog.md",
            grid.repo.read("docs/working/backlog.md")
                + "\n## 3. Phase 4 — Polish\n\n### P4-T02 — Colours\n- **Status:** done\n",
        );
        assert_eq!(grid.ok("import grain ."), "6 cards added to shop · 0 already there · 0 not work");
        #[rustfmt::skip]
        assert_eq!(board(&grid), [
            "Colours close feature ^Phase 4 — Polish", "Phase 3 doing masterplan", "Phase 4 — Polish doing masterplan",
            "Reports inbox feature ^Phase 3 <Validator", "Typo inbox feature ^Phase 4 — Polish", "Validator doing feature ^Phase 3",
        ]);
        assert_has(body(&grid, "Validator"), "## deliverable_spec.md");
        assert_has(grid.ok("workflow next 2"), "run: it has no worktree");
    }
}
