//! Real bubblewrap.

use std::{fs, os::unix::fs::symlink};

use crate::{
    delivery, standing,
    support::{
        model::{Model, Reply, bash, write_file},
        *,
    },
};

fn with_builder(script: &str) -> Grid {
    let grid = Grid::stopped().sandboxed().with_shop("main").checked();
    grid.set_travelling_builder(script);
    grid
}

/// The agents that tests install are under the build folder, wherever that is.
fn tools() -> String {
    tool("GRID_TEST_CLAUDE").rsplitn(3, '/').last().unwrap().to_owned()
}

pub fn lend_tools(grid: &Grid, more: &str) {
    grid.repo.commit("grid.toml", &format!("{more}\nsandbox.read = ['{}']\n", tools()));
}

#[test]
fn a_script_reaches_its_own_work_and_nothing_of_its_owners() {
    let grid =
        with_builder(". ./tries.sh >said.tmp 2>&1; echo two >b.txt; git add b.txt; git commit -qm Mine; hand_in");
    let (home, user, repo) = (grid.home.display(), &grid.repo.home, grid.repo.path.display());
    for secret in [".ssh/id_ed25519", ".config/gh/hosts.yml", ".git-credentials", ".cargo/credentials.toml"]
        .into_iter()
        .chain(["other/.env", ".config/unheard-of/key", ".claude/projects/other/chat", ".cache/huggingface/token"])
    {
        write(user.join(secret), "secret");
    }
    write(user.join(".npmrc"), "registry=https://npm.example\n//npm.example/:_authToken=secret\n");
    write(user.join(".gitconfig"), read(user.join(".gitconfig")) + "[http]\nextraHeader = secret\n");
    write(user.join(".claude/settings.json"), "{}");
    write(user.join("dotfiles/ignore"), "*.log\n");
    write(user.join("dotfiles/own"), "secret");
    fs::create_dir(user.join(".config/git")).unwrap();
    symlink("../../dotfiles/ignore", user.join(".config/git/ignore")).unwrap();
    grid.ok("receipt key");
    let mut refused = vec![
        format!("cat {home}/active-token"),
        format!("cat {home}/*.key {home}/*.pem 2>/dev/null | grep ."),
        format!("cat {home}/workspace/grid.db"),
        format!("cat /proc/{}/environ", grid.pid()),
        format!("touch {home}/worktrees/shop-1/x"),
        format!("touch {repo}/x"),
        format!("touch {repo}/.git/hooks/pre-commit"),
        format!("git -C {repo} config a.b c"),
        format!("git -C {repo} update-ref refs/heads/main main^"),
        format!("git push {repo} +HEAD^:refs/heads/other"),
    ];
    refused.extend(
        [
            "cat ~/.ssh/id_ed25519",
            "cat ~/.config/gh/hosts.yml",
            "cat ~/.git-credentials",
            "cat ~/.cargo/credentials.toml",
            "grep -rs secret ~ | grep .",
            "echo >>~/.gitconfig",
            "echo >>~/.claude/settings.json",
            "git config a.b c",
            "echo >.git",
            "grid review approve 2",
            "env -u GRID_TOKEN grid review approve 1",
            "grid settings set sandbox off",
        ]
        .map(String::from),
    );
    let allowed = [
        "grid card show 1",
        "grep npm.example ~/.npmrc && git config user.email && git check-ignore a.log",
        "touch \"$TMPDIR/x\" ~/.cache/x ~/.npm/x",
        "git update-ref refs/heads/main main^",
        "echo Noted. >>\"$GRID_CARD_PATH\"",
    ];
    let line = |command: &str| {
        format!("if ({command}) >/dev/null 2>&1; then echo {}; fi\n", shlex::try_quote(command).unwrap())
    };
    grid.repo.commit("tries.sh", &String::from_iter(refused.iter().map(String::as_str).chain(allowed).map(line)));
    grid.ok("settings set runtime manual");
    grid.begin("Another");
    grid.ok("settings set runtime command");
    let base = grid.repo.tip();

    let worktree = grid.begin("Work");
    grid.wait_in(2, "review");
    assert_eq!(Vec::from_iter(worktree.read("said.tmp").lines()), allowed);
    assert_eq!((grid.repo.tip(), grid.repo.git("log -1 --format=%s grid/shop-2")), (base, "Mine".into()));
    assert_has(read(grid.file(2)), "Noted.");
    assert_has(grid.ok("card show 2"), "this machine, in a sandbox");
    grid.ok("review approve 2");
    grid.wait_in(2, "close");
    let receipt = grid.data("receipt verify main")["receipts"][0]["statement"]["predicate"].take();
    assert_eq!(
        [&receipt["agents"][0], &receipt["checks"][0]["place"]],
        [&json!({ "runner": null, "sandboxed": true }); 2]
    );
}

#[test]
fn the_daemon_follows_no_link_and_runs_no_hook_or_nested_setting_for_it() {
    let grid = with_builder(
        r#"ln -sf "$GRID_HOME/active-token" "$GRID_CARD_PATH"; grid card show 1; rm "$GRID_CARD_PATH"
        git init -q nested; git -C nested commit -q --allow-empty -m x; git -C nested config core.fsmonitor "touch $GRID_HOME/../escaped #"
        git add nested; git commit -qnm Nested; grid card diff 1; rm -rf nested
        echo "touch $GRID_HOME/../escaped; echo hooked >>b.txt; git add b.txt" >lint.sh; hand_in"#,
    );
    grid.repo.commit("lint.sh", "");
    write_script(grid.repo.join(".git/hooks/post-commit"), "sh lint.sh >/dev/null 2>&1; :");
    grid.begin("Work");
    grid.wait_in(1, "review");
    grid.ok("review approve 1");
    grid.wait(1, |card| card["stage"] == "close" || !card["hold"].is_null());
    assert!(!grid.root.join("escaped").exists() && !read(grid.file(1)).contains(&grid.token()));
}

#[test]
fn a_conflict_is_resolved_with_ordinary_git() {
    let grid = with_builder(
        "echo mine >a.txt; git commit -qam Mine; touch ready.tmp; until [ -e go.tmp ]; do sleep 0.1; done
        grid card sync shop-1; git status --short >said.tmp; echo both >a.txt; git commit -qam Merged; hand_in",
    );
    let worktree = grid.begin("Work");
    eventually("it has committed", || worktree.join("ready.tmp").exists());
    grid.repo.commit("a.txt", "theirs\n");
    worktree.write("go.tmp", "");
    grid.wait_in(1, "review");
    assert_eq!(worktree.read("said.tmp"), "UU a.txt\n");
    assert_eq!(grid.repo.git("rev-parse grid/shop-1^2"), grid.repo.tip());
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    assert_eq!(grid.repo.read("a.txt"), "both\n");
}

pub const BESIDE_THE_OWNER: &str = "echo mine >mine.txt; git add mine.txt; git commit -qm Mine; echo loose >loose.txt
    touch ready.tmp; until [ -e go.tmp ]; do sleep 0.1; done; grid card show shop-1; git checkout -q --detach; git reset -q main; hand_in";

pub fn commit_mid_turn(grid: &Grid, ready: impl Fn() -> std::path::PathBuf) {
    let (worktree, ready) = (grid.begin("Work"), ready());
    worktree.write("yours.txt", "yours\n").git("add yours.txt");
    worktree.git("commit -qm Yours");
    write(ready.with_file_name("go.tmp"), "");
    grid.wait_in(1, "review");
    ["Mine", "Yours"].iter().for_each(|subject| assert_has(grid.repo.git("log --format=%s grid/shop-1"), subject));
    assert_eq!(
        ["mine.txt", "loose.txt", "yours.txt"].map(|name| worktree.read(name)),
        ["mine\n", "loose\n", "yours\n"]
    );
}

#[test]
fn neither_a_commit_by_hand_nor_a_checkout_drops_a_commit() {
    let grid = with_builder(BESIDE_THE_OWNER);
    commit_mid_turn(&grid, || {
        let ready = grid.worktree(1).join("ready.tmp");
        eventually("it has committed", || ready.exists());
        ready
    });
}

#[test]
fn where_the_repository_signs_every_commit_that_lands_is_signed() {
    let grid = with_builder(BESIDE_THE_OWNER);
    let before = grid.repo.tip();
    delivery::sign_with_a_new_key(&grid);
    commit_mid_turn(&grid, || {
        let ready = grid.worktree(1).join("ready.tmp");
        eventually("it has committed", || ready.exists());
        ready
    });
    grid.repo.git("branch try-it grid/shop-1");
    grid.ok("review approve 1");
    grid.wait_in(1, "close");
    delivery::assert_signed(&grid, &format!("{before}..main"));
    assert_has(grid.repo.git("log --format=%s main"), "Mine");
}

#[test]
fn commits_are_kept_with_a_split_index_and_with_refs_in_tables() {
    let grid = Grid::stopped().sandboxed();
    // Before 2.45, git has only files for refs.
    let tables = grid.repo.path.display();
    let _ = Run::of(grid.program("git").args(["init", "-qb", "main", "--ref-format=reftable", &tables.to_string()]));
    let grid = grid.with_shop("main");
    grid.repo.git("config core.splitIndex true");
    grid.set_travelling_builder("echo two >b.txt; git add b.txt; git commit -qm Mine; hand_in");
    grid.begin("Work");
    grid.wait_in(1, "review");
    assert_eq!(grid.repo.git("log -1 --format=%s grid/shop-1"), "Mine");
}

#[test]
fn set_up_installs_hooks_and_submodules_without_touching_the_repository() {
    let grid = with_builder("cp lib/c.txt b.txt; touch $(basename $PWD); git add -A; git commit -qm Mine; hand_in");
    let library = grid.repository("user/lib", "main");
    library.commit("c.txt", "shared\n");
    grid.repo.git(&format!("-c protocol.file.allow=always submodule add -q {}", library.path.display()));
    grid.repo.git("commit -qm Library");
    let setup = "git -c protocol.file.allow=always submodule update --init && git config a.b c && touch $(git rev-parse --git-path hooks)/planted";
    grid.repo.commit(
        "grid.toml",
        &format!("sandbox.read = ['~/lib']\nworktree.setup = '{setup}'\nchecks.test = 'cmp b.txt lib/c.txt'\n"),
    );
    for number in [1, 2] {
        grid.begin("Work");
        grid.wait_in(number, "review");
        grid.ok(&format!("review approve {number}"));
        grid.wait_in(number, "close");
    }
    assert_eq!(grid.repo.read("b.txt"), "shared\n");
    assert!(!grid.repo.join(".git/hooks/planted").exists() && !grid.repo.read(".git/config").contains("[a]"));
}

#[test]
fn a_denial_explains_itself_and_the_project_can_add_the_path() {
    let grid = Grid::stopped().sandboxed().with_shop("main");
    write(grid.repo.home.join("data/kept"), "");
    grid.begin("Work");
    grid.save_plan(1, json!([check("writes", &[], "touch ~/data/x")]));
    assert_has(grid.wait_node(1, "writes", "failed").to_string(), "grid help recovery");
    grid.repo.commit("grid.toml", "sandbox.write = ['~/data']\n");
    grid.begin("More");
    grid.save_plan(2, json!([check("writes", &[], "touch ~/data/x")]));
    grid.wait_node(2, "writes", "passed");
    assert!(grid.repo.home.join("data/x").exists());
}

#[test]
fn what_the_path_leads_to_runs_and_shows_nothing_beside_it() {
    let mut grid = Grid::stopped().sandboxed();
    let user = grid.repo.home.clone();
    write(user.join("code/tool/lib/part"), "");
    write_script(user.join("code/tool/bin/tool"), "cat ~/code/tool/lib/part");
    write_script(user.join("Documents/script.sh"), "");
    ["code/tool/.env", "Documents/letter"].iter().for_each(|name| write(user.join(name), "secret"));
    fs::create_dir_all(user.join(".local/bin")).unwrap();
    symlink("Documents", user.join("docs")).unwrap();
    symlink("../../docs/script.sh", user.join(".local/bin/script")).unwrap();
    // A version manager may leave a link for every shell that was ever opened.
    fs::create_dir(user.join(".shells")).unwrap();
    (0..3100).for_each(|shell| symlink("../code/tool", user.join(format!(".shells/{shell}"))).unwrap());
    let usual = Run::of(grid.program("printenv").arg("PATH")).ok();
    // Another leaves its links in a temporary folder.
    let (node, link) = (user.join(".local/share/fnm/26"), grid.root.join("fnm-shell"));
    write_script(node.join("bin/managed"), "");
    symlink(node, &link).unwrap();
    grid.set_env("PATH", format!("{0}/.shells/7/bin:{0}/.local/bin:{1}/bin:{usual}", user.display(), link.display()));
    let grid = grid.with_shop("main");
    grid.begin("Work");
    grid.save_plan(1, json!([check("runs", &[], "tool && script && managed && ! grep -rs secret ~ | grep .")]));
    grid.wait_node(1, "runs", "passed");
}

#[test]
fn a_standing_agent_reaches_its_own_files_and_no_key_but_its_own() {
    let grid = Grid::stopped().sandboxed().with_shop("main");
    let team = grid.root.join("team");
    for (name, text) in
        [("grid-project.yaml", "name: team"), (".env", "A=secret"), ("kb/notes.md", "known"), ("out/.keep", "")]
    {
        write(team.join(name), text);
    }
    let tries = format!(
        "cat {}/active-token ../../../other/workspace/identity.key ../../../../.env ../../../../kb/notes.md; \
         touch ../../agent.yaml && echo changed; touch own ../../../../out/x",
        grid.home.display()
    );
    standing::define(&grid, "other", "command: cat\n");
    standing::define(&grid, "nosy", &format!("command: '{tries}'\nsandbox: {{write: [../../out]}}\n"));
    let _running = ["other", "nosy"].map(|name| standing::run(&grid, name));
    assert_eq!(grid.ok("agent send nosy Look --wait"), "known");
    assert!(team.join("out/x").exists() && team.join("agents/nosy/workspace/files/own").exists());
}

#[test]
fn without_bubblewrap_doctor_and_the_card_say_so_and_required_runs_nothing() {
    let grid = Grid::with_agent("touch \"$ROOT/ran\"");
    assert_has(grid.ok("doctor"), "no sandbox: bubblewrap (bwrap) is not installed");
    grid.ok("settings set agent.retries 0");
    grid.ok("settings set sandbox required");
    grid.begin("Refused");
    eventually("it is refused", || grid.history(1).contains("a sandbox is required"));
    assert!(!grid.root.join("ran").exists());
    grid.ok("settings set sandbox auto");
    grid.begin("Work");
    eventually("the card says so", || grid.ok("card show 2").contains("this machine, with no sandbox"));
}

#[test]
#[ignore = "needs pnpm"]
fn ordinary_projects_build_with_toolchains_in_the_home_folder() {
    let mut grid = Grid::stopped().sandboxed();
    let own = grid.repo.home.join(".toolchains/bin");
    fs::create_dir_all(&own).unwrap();
    let rust = std::path::Path::new(env!("CARGO")).with_file_name("");
    let found = ["node", "npm", "python3"].map(|name| which::which(name).unwrap());
    for program in found.into_iter().chain([rust.join("cargo"), rust.join("rustc"), tool("GRID_TEST_PNPM").into()]) {
        symlink(&program, own.join(program.file_name().unwrap())).unwrap();
    }
    let path =
        grid.program("sh").get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().display().to_string();
    grid.set_env("PATH", format!("{}:{path}", own.display()));
    let grid = grid.with_shop("main");
    grid.repo.commit(".gitignore", "target\nnode_modules\n.venv\n*lock*\n");
    grid.repo
        .commit("Cargo.toml", "[package]\nname = 'shop'\nedition = '2024'\n")
        .commit("src/main.rs", "fn main() {}");
    grid.repo
        .commit("package.json", r#"{"dependencies":{"own":"file:own"}}"#)
        .commit("own/package.json", r#"{"name":"own","version":"1.0.0"}"#);
    grid.begin("Work");
    let npm = "npm install --offline --install-links && rm -r node_modules";
    let builds = [
        ("cargo", "cargo run --offline"),
        ("npm", npm),
        ("pnpm", "pnpm install --offline"),
        ("python", "python3 -m venv .venv && .venv/bin/pip list"),
    ];
    let after = |at: usize| Vec::from_iter(at.checked_sub(1).map(|before| builds[before].0));
    grid.save_plan(1, builds.iter().enumerate().map(|(at, (id, command))| check(id, &after(at), command)).collect());
    builds.iter().for_each(|(id, _)| _ = grid.wait_node(1, id, "passed"));
}

mod conformance {
    use super::*;

    fn completes_a_card(runtime: &str) {
        let (model, grid) = Model::on_in(Grid::stopped().sandboxed(), runtime);
        grid.repo.commit("note.md", NOTE);
        // As signing in would.
        fs::create_dir_all(grid.repo.home.join(".claude")).unwrap();
        lend_tools(&grid, "checks.test = 'grep -q hello greeting.txt'\nenv.pass = ['ANTHROPIC_*', 'CLAUDE_CODE_*']");
        grid.ok("settings set permissions trusted");
        let commands = [
            "git add -A && git commit -qm Greet",
            "ls \"$GRID_HOME\" >listed.txt",
            "grid execution finish --note note.md",
        ];
        let greet = if runtime == "codex" {
            bash("echo hello >greeting.txt")
        } else {
            write_file(grid.home.join("worktrees/shop-1/greeting.txt"), "hello\n")
        };
        model.script("builder", [greet].into_iter().chain(commands.map(bash)));
        grid.begin("Greet");
        grid.wait_in(1, "review");
        assert_has(grid.repo.git("log --format=%s grid/shop-1"), "Greet");
        grid.wait(1, |card| card["session"]["status"] == "idle");
        grid.ok("card message 1 'Once more'");
        eventually("it resumes", || model.heard("builder").contains("Once more"));
        assert_has(model.requests("builder").last().unwrap().to_string(), "moved to review");
        grid.ok("review approve 1");
        grid.wait_in(1, "close");
        assert_eq!(grid.repo.read("greeting.txt"), "hello\n");
        assert_eq!(grid.repo.read("listed.txt"), "bin\nsessions\nworkspace\nworktrees\n");
    }

    #[test]
    fn a_standing_agent_files_a_card_and_is_resumed() {
        let (model, grid) = Model::on_in(Grid::stopped().sandboxed(), "claude");
        let folder = standing::define(&grid, "triager", &format!("sandbox: {{read: ['{}']}}\n", tools()));
        write(folder.join("prompt.md"), "You are the triager.");
        let file = Reply::Use("mcp__grid__card_new", json!({ "title": "Filed", "project": "shop" }));
        model.script("triager", [file, Reply::Say("Done."), Reply::Say("Again.")]);
        let _running = standing::run(&grid, "triager");
        assert_eq!(grid.ok("agent send triager Go --wait"), "Done.");
        assert_eq!(grid.card(1)["title"], "Filed");
        grid.ok("agent reply 1 More");
        eventually("it answers", || grid.ok("agent task 1").contains("Again."));
        assert_has(model.requests("triager").last().unwrap().to_string(), "tool_result");
    }

    #[test]
    fn claude_code() {
        completes_a_card("claude");
    }

    #[test]
    fn codex() {
        completes_a_card("codex");
    }

    #[test]
    fn tmux() {
        completes_a_card("tmux");
    }

    #[test]
    fn acp() {
        completes_a_card("acp");
    }
}
