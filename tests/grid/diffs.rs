//! Diffs of every shape and size.

use std::os::unix::ffi::OsStrExt;

use crate::support::*;

#[test]
fn renames_binaries_and_odd_names_read_correctly() {
    let grid = Grid::shop();
    grid.repo.commit("old name.txt", &"a line\n".repeat(20)).commit("to-link", "text\n");
    grid.repo.git("config diff.external false");
    let worktree = grid.begin("Work");
    worktree.git("mv 'old name.txt' 'neue Straße.txt'");
    std::fs::remove_file(worktree.join("to-link")).unwrap();
    std::os::unix::fs::symlink("a.txt", worktree.join("to-link")).unwrap();
    worktree
        .write("-rf \"*\".txt", "diff --git a/x b/x\n++ plus\n")
        .write("image.png", [0; 300])
        .write("two\nlines\u{1b}[2J", "x\r\n")
        .write("z-empty", "");
    grid.finish(1);
    assert_eq!(
        grid.ok("card diff 1 --stat"),
        "added    -rf \"*\".txt · +2 -0\n\
         added    image.png · binary, 300 bytes\n\
         renamed  old name.txt → neue Straße.txt · +0 -0\n\
         retyped  to-link · +1 -1\n\
         added    two\\nlines\\u{1b}[2J · +1 -0\n\
         added    z-empty · +0 -0"
    );
    let page = grid.data("card diff 1");
    let part = |at: usize| {
        &page["patch"].as_str().unwrap()
            [page["files"][at]["start"].as_u64().unwrap() as usize..page["files"][at]["end"].as_u64().unwrap() as usize]
    };
    assert!(
        part(2).ends_with("rename to neue Straße.txt\n") && part(3).contains("-text") && part(3).contains("+a.txt")
    );
    assert_has(grid.ok("card diff 1"), "+x\r\n");
    grid.ok("review file 1 -- '-rf \"*\".txt' approve");
    grid.ok("review comment 1 'neue Straße.txt:20' Last.");
    if std::fs::write(worktree.join(std::ffi::OsStr::from_bytes(b"latin-\xe9")), "caf\n").is_ok() {
        assert_has(grid.ok("card diff 1 --stat"), "latin-\u{fffd} · +1 -0");
    }
}

#[test]
fn five_thousand_files_and_fifty_megabytes_are_served_in_pages() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    grid.finish(1);
    grid.ok("card move 1 doing");
    let at_rest = grid.peak_memory();
    (0..5000).for_each(|n| _ = worktree.write(&format!("many/{n:04}.txt"), format!("{n}\n")));
    worktree.write("z-large.txt", format!("{}\n", "é".repeat(4999)).repeat(5000));
    assert_has(grid.finish(1), "5001 files touched");

    let page = grid.data("card diff 1 --offset 4900");
    assert_eq!(
        (&page["total"], page["files"].as_array().unwrap().len(), &page["patch_is_cut"]),
        (&json!(5001), 101, &json!(true))
    );
    assert_eq!(page["files"][100]["added"], 5000);
    assert_eq!(grid.ok("card diff 1 --stat").lines().count(), 5001);
    let whole = grid.ok("card diff 1");
    assert!(whole.matches('é').count() == 4999 * 5000 && !whole.contains('\u{fffd}'));
    assert!(grid.peak_memory() < at_rest + 40_000, "{at_rest} KiB became {}", grid.peak_memory());
}

#[test]
#[ignore = "slow"]
fn ten_thousand_files_and_a_500_megabyte_binary() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    (0..10_000).for_each(|n| _ = worktree.write(&format!("many/{n:05}"), n.to_string()));
    std::fs::File::create(worktree.join("big.bin")).unwrap().set_len(500_000_000).unwrap();
    let page = grid.data("card diff 1");
    assert_eq!((&page["total"], &page["files"][0]["size"]), (&json!(10_001), &json!(500_000_000)));
    let listed = page["files"].as_array().unwrap().len();
    assert!(listed <= 1000 && page["patch"].as_str().unwrap().len() < 1 << 20);
    assert_eq!(
        grid.data(&format!("card diff 1 --offset {listed}"))["files"][0]["path"],
        format!("many/{:05}", listed - 1)
    );
    assert_has(grid.ok("card diff 1 --stat"), "big.bin · binary, 500000000 bytes\n");
    let shown = http::view(&grid, "/card/1/changes?file=0");
    for part in ["1 of 10001", "A binary file", " more</a>"] {
        assert_has(&shown, part);
    }
    assert!(grid.peak_memory() < 300_000);
}

#[test]
fn each_look_at_the_work_is_what_git_would_add_then() {
    let grid = Grid::shop();
    let worktree = grid.begin("Work");
    let changed = || {
        Vec::from_iter(
            grid.data("card diff 1 --stat")["files"].as_array().unwrap().iter().map(|file| file["path"].clone()),
        )
    };
    worktree.write(".env", "KEY=1\n");
    worktree.write("a.txt", "two\n");
    assert_eq!(changed(), [".env", "a.txt"]);
    worktree.write("a.txt", "one\n");
    worktree.write(".gitignore", ".env\n");
    assert_eq!(changed(), [".gitignore"]);
    worktree.git("add --force .env");
    assert_eq!(changed(), [".env", ".gitignore"]);
    std::fs::remove_file(worktree.join(".env")).unwrap();
    assert_eq!(changed(), [".gitignore"]);
    worktree.write(".env", "KEY=2\n");
    assert_eq!(changed(), [".env", ".gitignore"]);

    worktree.git("reset --quiet");
    std::fs::remove_file(worktree.join(".gitignore")).unwrap();
    std::fs::remove_file(worktree.join("a.txt")).unwrap();
    assert_eq!(changed(), [".env", "a.txt"]);
    worktree.write(".gitignore", "a.txt\n");
    worktree.write("a.txt", "one\n");
    assert_eq!(changed(), [".env", ".gitignore"]);
}

#[test]
fn the_files_of_what_was_a_nested_repository_are_never_lost() {
    let grid = Grid::shop();
    for (number, is_staged) in [(1, false), (2, true)] {
        let worktree = grid.begin("Work");
        worktree.git("init -q app");
        worktree.write("app/main.txt", "kept\n").git("-C app add .");
        worktree.git("-C app commit -qm Start");
        if is_staged {
            worktree.git("add app");
        }
        grid.ok(&format!("card diff {number}"));
        std::fs::remove_dir_all(worktree.path.join("app/.git")).unwrap();
        let closing = grid.run(&format!("review reject {number} --close"));
        if is_staged {
            closing.refused(4, "for a submodule");
        } else {
            closing.ok();
            grid.ok("card undo 1");
        }
        assert_eq!(worktree.read("app/main.txt"), "kept\n");
    }
}
