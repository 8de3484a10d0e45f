//! The modes that use a remote: `push`, `branch`, and `pr` on GitHub and GitLab.

#[path = "forges/mock.rs"]
mod mock;

use std::collections::BTreeSet;

use mock::{AUTHOR, Forge, JOB_LOG, Kind, TOKEN};

use crate::support::*;

const FORGES: [Kind; 2] = [Kind::GitHub, Kind::GitLab];

/// Keeps what each repairer is told, and changes the work.
const REPAIRER: &str = r#"[ "$GRID_ROLE" = repairer ] || exit 0
cat >>"$ROOT/told"; echo mended >>b.txt; echo run >>"$ROOT/runs""#;

/// A project whose `origin` is a forge's address, which git maps to a bare repository.
struct Shop {
    grid: Grid,
    bare: Repo,
    forge: Forge,
    /// The base's tip before any card.
    start: String,
}

impl Shop {
    fn new(mode: &str, kind: Kind) -> Self {
        let mut grid = Grid::stopped();
        let (host, variable) =
            if kind == Kind::GitHub { ("github.com", "GH_TOKEN") } else { ("gitlab.com", "GITLAB_TOKEN") };
        grid.set_env(variable, TOKEN);
        let (grid, url) = (grid.with_shop("main").checked(), format!("https://{host}/acme/shop.git"));
        let mut bare = grid.repo.clone();
        bare.path = grid.root.join("origin.git");
        grid.repo.git("clone -q --bare . ../origin.git");
        grid.repo.git("config --global protocol.https.allow never");
        grid.repo.git(&format!("config 'url.{}.insteadOf' {url}", bare.path.display()));
        grid.repo.git(&format!("remote add origin {url}"));
        grid.repo.git("fetch -q origin");
        let forge = Forge::over(kind, &bare);
        for setting in
            [&format!("forge.url {}", forge.url), &format!("delivery {mode}"), "forge.poll 1", "deliver.askFirst off"]
        {
            grid.ok(&format!("settings set {setting}"));
        }
        Self { start: grid.repo.tip(), grid, bare, forge }
    }

    /// With card 1 awaiting its merge.
    fn awaiting(kind: Kind) -> Self {
        let shop = Self::new("pr", kind);
        shop.deliver();
        shop.wait_awaiting();
        shop
    }

    fn deliver(&self) {
        self.grid.begin("Work").write("b.txt", "two\n");
        self.grid.approve(1);
    }

    #[track_caller]
    fn wait_awaiting(&self) {
        let card = self.grid.wait(1, |card| !card["awaiting"].is_null() || !card["hold"].is_null());
        assert_eq!((&card["hold"], &card["awaiting"]["number"]), (&Value::Null, &json!(1)));
    }

    fn head(&self) -> String {
        self.bare.git("rev-parse grid/shop-1")
    }

    /// Makes the remote's `hook` wait, the first time that it runs for a ref under `refs`, until `go` exists.
    fn pause(&self, hook: &str, refs: &str) {
        let script = format!(
            "grep -q ' {refs}' && [ ! -e ../paused ] || exit 0\necho $$ >../paused\n\
             while [ -e ../paused ] && [ ! -e ../go ]; do sleep 0.05; done"
        );
        write_script(self.bare.join("hooks").join(hook), &script);
    }

    /// The remote has the work on `branch` as one landing, with its receipt.
    #[track_caller]
    fn assert_landed_once(&self, branch: &str) {
        let Self { grid, bare, start, .. } = self;
        assert_eq!(bare.git(&format!("show {branch}:b.txt")).lines().next(), Some("two"));
        assert_eq!(bare.git(&format!("rev-list --count --first-parent {start}..{branch}")), "1");
        let tip = bare.git(&format!("rev-parse {branch}"));
        assert_eq!(bare.git("notes --ref grid list").lines().count(), 1);
        assert_eq!(
            bare.git(&format!("notes --ref grid show {tip}")),
            grid.repo.git(&format!("notes --ref grid show {tip}"))
        );
        grid.ok(&format!("receipt verify {tip}"));
        let history = grid.history(1);
        assert_eq!(history.matches("landed on").count(), 1, "{history}");
    }

    /// Merges card 1's request, which must be the only one ever asked for, and closes the card.
    #[track_caller]
    fn merge_and_close(&self) {
        self.forge.site().squash(1);
        self.grid.wait(1, |card| card["stage"] == "verify");
        self.grid.ok("card move 1 close");
        self.assert_landed_once("main");
        assert_eq!(self.forge.site().openings, 1);
    }
}

#[test]
fn push_lands_on_top_of_the_remotes_tip_and_sends_the_receipt() {
    let mut shop = Shop::new("push", Kind::GitHub);
    shop.grid.begin("Work").write("b.txt", "two\n");
    shop.start = shop.bare.git("commit-tree main^{tree} -p main -m Theirs");
    shop.bare.git(&format!("update-ref refs/heads/main {}", shop.start));
    shop.grid.approve(1);
    shop.grid.wait_in(1, "verify");
    shop.assert_landed_once("main");
    assert_eq!(shop.bare.git("rev-parse main^"), shop.start);
    assert_eq!((shop.grid.repo.tip(), shop.grid.repo.read("b.txt")), (shop.bare.tip(), "two\n".into()));
    shop.grid.ok("card move 1 close");
    assert_eq!(shop.bare.git("branch --format '%(refname:short)'"), "main");
    assert!(shop.forge.site().exchanges.is_empty());
}

#[test]
fn branch_pushes_the_branch_and_its_receipt_and_merges_nothing() {
    let shop = Shop::new("branch", Kind::GitHub);
    shop.deliver();
    shop.grid.wait_in(1, "verify");
    assert_eq!(shop.grid.ok("card move 1 close"), "shop-1 moved to close");
    shop.assert_landed_once("grid/shop-1");
    assert_eq!([shop.grid.repo.tip(), shop.bare.tip()], [shop.start.as_str(); 2]);
    assert!(!shop.grid.repo.join("b.txt").exists());
    assert!(shop.forge.site().exchanges.is_empty());
}

#[test]
fn a_request_is_opened_once_and_its_merge_closes_the_card_and_releases_a_dependent() {
    for kind in FORGES {
        let shop = Shop::new("pr", kind);
        let Shop { grid, forge, .. } = &shop;
        grid.repo.write(".github/pull_request_template.md", "## Risks\n");
        grid.ok("settings set request.reviewers @maintainer");
        grid.ok("settings set request.draft on");
        shop.deliver();
        grid.ok("card new Next --blocked-by 1");
        shop.wait_awaiting();
        assert_has(grid.ok("card ls"), "awaiting merge: https://git");
        assert_has(grid.ok("card land 1"), "is awaiting the merge of");
        assert_has(grid.ok("card move 1 close"), "closes once it is merged");
        forge.wait_looked_at();
        assert_eq!([&grid.card(1)["stage"], &grid.card(2)["stage"]], ["deliver", "inbox"]);
        let asked = forge.site().requests[0].asked.to_string();
        for part in ["Work", "## Risks", "\"main\"", if kind == Kind::GitHub { "\"draft\":true" } else { "Draft: " }] {
            assert_has(&asked, part);
        }
        assert_eq!(forge.site().reviewers, ["maintainer"]);

        forge.site().squash(1);
        grid.wait_in(1, "close");
        grid.wait_in(2, "prepare");
        assert_eq!(grid.worktree(2).read("b.txt"), "two\n");
        shop.assert_landed_once("main");
        assert_eq!((forge.site().openings, grid.repo.tip()), (1, shop.start.clone()));
    }
}

#[test]
fn closing_after_a_squash_merge_merges_nothing_again_and_cleans_up() {
    let shop = Shop::new("pr", Kind::GitHub);
    let Shop { grid, bare, forge, .. } = &shop;
    // Only the close itself can find out.
    grid.ok("settings set forge.poll 3600");
    let worktree = grid.begin("Work");
    worktree.commit("b.txt", "draft\n").commit("b.txt", "two\n");
    grid.approve(1);
    shop.wait_awaiting();
    forge.site().squash(1);
    assert_eq!(grid.ok("card move 1 close"), "shop-1 moved to close");
    shop.assert_landed_once("main");
    assert_eq!((forge.site().openings, grid.repo.tip(), worktree.path.exists()), (1, shop.start.clone(), false));
    assert_eq!([&grid.repo, bare].map(|repo| repo.git("branch --format '%(refname:short)'")), ["main"; 2]);
}

/// Whether or not Grid has seen the merge by then.
#[test]
fn a_commit_made_after_the_squash_merge_keeps_the_branch_and_is_named() {
    for is_seen in [true, false] {
        let shop = Shop::new("pr", Kind::GitHub);
        let Shop { grid, bare, forge, .. } = &shop;
        grid.ok(&format!("settings set forge.poll {}", if is_seen { 1 } else { 3600 }));
        shop.deliver();
        shop.wait_awaiting();
        let (worktree, merged) = (grid.worktree(1), forge.site().squash(1));
        if is_seen {
            grid.wait_in(1, "verify");
        }
        let late = worktree.commit("late.txt", "late\n").tip();
        let run = grid.run("card move 1 close");
        assert_ne!(run.status, 0);
        assert_eq!(
            (grid.repo.git("rev-parse grid/shop-1"), worktree.read("late.txt")),
            (late.clone(), "late\n".into())
        );
        assert_eq!((bare.tip(), forge.site().openings), (merged, 1));
        assert_has(run.stderr, &late[..7]);

        // The merged request cannot carry it, so it needs one of its own.
        grid.ok("review approve 1");
        let card = grid.wait(1, |card| card["awaiting"]["number"] == 2 || card["stage"] != "deliver");
        assert_eq!(card["awaiting"]["head"], late);
        forge.site().squash(2);
        assert_eq!(grid.run("card move 1 close").status, 0);
        grid.wait_in(1, "close");
        assert_eq!(bare.git("show main:late.txt"), "late");
    }
}

fn kill_during_each_push(mode: &str, refs: &[&str]) {
    for (hook, refs) in refs.iter().flat_map(|refs| [("pre-receive", refs), ("post-receive", refs)]) {
        eprintln!("killing in {hook} of {refs}");
        let shop = Shop::new(mode, Kind::GitHub);
        let grid = &shop.grid;
        shop.pause(hook, refs);
        shop.deliver();
        // In this mode the receipt follows the forge's merge.
        let is_merged_first = (mode, *refs) == ("pr", "refs/notes");
        if is_merged_first {
            shop.wait_awaiting();
            shop.forge.site().squash(1);
        }
        let paused = pid_in(grid.root.join("paused"));
        grid.kill();
        write(grid.root.join("go"), "");
        eventually("the hook has ended", || !is_alive(paused));
        grid.ok("start");
        if mode == "pr" && !is_merged_first {
            shop.wait_awaiting();
            shop.forge.site().squash(1);
        }
        grid.wait_in(1, "verify");
        grid.ok("card move 1 close");
        shop.assert_landed_once(if mode == "branch" { "grid/shop-1" } else { "main" });
        assert_eq!(grid.repo.tip(), if mode == "push" { shop.bare.tip() } else { shop.start.clone() });
        assert_eq!(shop.forge.site().openings, usize::from(mode == "pr"));
    }
}

#[test]
fn a_kill_during_each_push_of_push_mode_ends_in_one_landing() {
    kill_during_each_push("push", &["refs/heads", "refs/notes"]);
}

#[test]
fn a_kill_during_each_push_of_branch_mode_ends_in_one_landing() {
    kill_during_each_push("branch", &["refs/heads", "refs/notes"]);
}

#[test]
fn a_kill_during_each_push_of_pr_mode_ends_in_one_landing() {
    kill_during_each_push("pr", &["refs/heads", "refs/notes"]);
}

#[test]
fn kills_while_a_request_is_opened_and_awaited_end_in_one_request_and_one_landing() {
    for kind in FORGES {
        let shop = Shop::new("pr", kind);
        let Shop { grid, forge, .. } = &shop;
        grid.ok("settings set request.reviewers maintainer");
        forge.site().stalls = true;
        shop.deliver();
        eventually("the forge has stored the request", || forge.site().requests.len() == 1);
        grid.kill();
        forge.site().stalls = false;
        grid.ok("start");
        shop.wait_awaiting();
        assert_eq!(forge.site().reviewers, ["maintainer"]);
        grid.ok("card move 1 close");
        grid.kill();
        forge.site().squash(1);
        grid.ok("start");
        grid.wait_in(1, "close");
        shop.assert_landed_once("main");
        assert_eq!(forge.site().openings, 1);
    }
}

#[test]
fn a_red_pipeline_goes_to_an_agent_whose_change_is_reviewed_and_joins_the_same_request() {
    for kind in FORGES {
        let shop = Shop::awaiting(kind);
        let Shop { grid, bare, forge, .. } = &shop;
        grid.set_agent(REPAIRER);
        let red = shop.head();
        forge.site().pipelines.insert(red.clone(), false);
        grid.wait(1, |card| card["stage"] == "review");
        assert_has(read(grid.root.join("told")), JOB_LOG);
        assert_eq!(shop.head(), red);
        grid.ok("review approve 1");
        grid.wait(1, |card| card["awaiting"]["head"].as_str().is_some_and(|head| head != red));
        forge.site().squash(1);
        // The verifier ends at once, so Verify may be over before it is seen.
        grid.wait_in(1, "close");
        assert_has(grid.history(1), "moved from deliver to verify");
        assert_eq!(bare.git("show main:b.txt"), "two\nmended");
        assert_eq!((forge.site().openings, read(grid.root.join("runs"))), (1, "run\n".into()));
    }
}

#[test]
fn only_a_writers_comment_reaches_an_agent_even_from_a_later_page_and_only_once() {
    for kind in FORGES {
        let shop = Shop::awaiting(kind);
        let Shop { grid, forge, .. } = &shop;
        grid.set_agent(REPAIRER);
        forge.site().comments.extend([("stranger", "Unasked"), ("reader", "Unasked")].repeat(2));
        forge.wait_looked_at();
        assert_eq!((&grid.card(1)["hold"], grid.root.join("told").exists()), (&Value::Null, false));

        let before = shop.head();
        forge.site().comments.push(("maintainer", "Rename the total"));
        grid.wait(1, |card| card["stage"] == "review");
        let told = read(grid.root.join("told"));
        assert_has(&told, "maintainer commented: Rename the total");
        assert!(
            ["Unasked", "Drive-by", "Looks good", "added 1 commit"].iter().all(|text| !told.contains(text)),
            "{told}"
        );
        grid.ok("review approve 1");
        eventually("the change is pushed", || shop.head() != before);
        forge.wait_looked_at();
        assert_eq!((&grid.card(1)["hold"], read(grid.root.join("runs"))), (&Value::Null, "run\n".into()));
    }
}

#[test]
fn auto_merge_waits_out_a_red_pipeline_and_merges_a_green_one() {
    for kind in FORGES {
        let shop = Shop::awaiting(kind);
        let Shop { grid, bare, forge, .. } = &shop;
        let head = shop.head();
        forge.site().pipelines.insert(head.clone(), false);
        assert_has(grid.wait_held(1), "is red");
        grid.ok("settings set request.autoMerge on");
        forge.wait_looked_at();
        assert_eq!(bare.tip(), shop.start);
        forge.site().pipelines.insert(head, true);
        grid.wait(1, |card| card["stage"] == "verify");
        shop.assert_landed_once("main");
    }
}

#[test]
fn looking_at_a_request_that_has_not_changed_uses_none_of_the_limit() {
    let shop = Shop::awaiting(Kind::GitHub);
    shop.forge.wait_looked_at();
    let counted = || {
        let site = shop.forge.site();
        site.exchanges.len() - site.unchanged
    };
    let before = counted();
    shop.forge.wait_looked_at();
    assert_eq!(counted(), before);
}

#[test]
fn a_red_pipeline_is_seen_with_a_fine_grained_token_and_after_a_rename() {
    for (is_token_fine_grained, is_renamed) in [(true, false), (false, true)] {
        let shop = Shop::awaiting(Kind::GitHub);
        let (head, mut site) = (shop.head(), shop.forge.site());
        (site.is_token_fine_grained, site.is_renamed) = (is_token_fine_grained, is_renamed);
        site.pipelines.insert(head, false);
        drop(site);
        assert_has(shop.grid.wait_held(1), "is red");
    }
}

#[test]
fn the_author_is_left_off_the_reviewers_so_that_the_others_are_asked() {
    let shop = Shop::new("pr", Kind::GitHub);
    shop.grid.ok(&format!("settings set request.reviewers @{AUTHOR},@maintainer"));
    shop.deliver();
    shop.wait_awaiting();
    assert_eq!(shop.forge.site().reviewers, ["maintainer"]);
}

#[test]
fn a_remote_that_is_written_in_gits_shorthand_leads_to_its_forge() {
    let shop = Shop::new("pr", Kind::GitHub);
    let ssh = shop.grid.root.join("ssh");
    write_script(
        &ssh,
        r#"for command; do :; done; exec git "$(echo "$command" | sed 's/^git-//; s/ .*//')" "$(dirname "$0")/origin.git""#,
    );
    shop.grid.repo.git(&format!("config core.sshCommand {}", ssh.display()));
    shop.grid.repo.git("config ssh.variant simple");
    shop.grid.repo.git("config url.git@github.invalid:.insteadOf gh:");
    shop.grid.repo.git("remote set-url origin gh:acme/shop");
    shop.deliver();
    shop.wait_awaiting();
    shop.merge_and_close();
}

#[test]
fn a_rate_limit_is_waited_out() {
    for kind in FORGES {
        let shop = Shop::new("pr", kind);
        shop.forge.site().limited = 2;
        shop.deliver();
        shop.wait_awaiting();
        let site = shop.forge.site();
        assert_eq!((site.limited, site.openings), (0, 1));
    }
}

#[test]
fn an_expired_token_holds_the_card_until_it_is_good_again() {
    let shop = Shop::new("pr", Kind::GitHub);
    let Shop { grid, forge, .. } = &shop;
    forge.site().token = "another";
    shop.deliver();
    assert_has(grid.wait_held(1), "the token has expired");
    assert!(!grid.run("card land 1").refused(4, "gh auth login").contains(TOKEN));
    forge.site().token = TOKEN;
    assert_has(grid.ok("card land 1"), "is awaiting the merge of");

    forge.site().token = "another";
    assert_has(grid.wait_held(1), "the token has expired");
    forge.site().token = TOKEN;
    grid.wait(1, |card| card["hold"].is_null());
    shop.merge_and_close();
}

#[test]
fn a_request_closed_by_someone_else_holds_the_card_and_is_not_opened_again() {
    for kind in FORGES {
        let shop = Shop::awaiting(kind);
        let Shop { grid, forge, .. } = &shop;
        forge.site().requests[0].is_closed = true;
        assert_has(grid.wait_held(1), "was closed without being merged");
        grid.run("card land 1").refused(4, "was closed without being merged");
        forge.site().requests[0].is_closed = false;
        grid.wait(1, |card| card["hold"].is_null());
        shop.merge_and_close();
    }
}

#[test]
fn a_protected_base_holds_the_card_with_the_remotes_words_and_a_retry_lands_once() {
    let shop = Shop::new("push", Kind::GitHub);
    let Shop { grid, bare, .. } = &shop;
    write_script(bare.join("hooks/pre-receive"), "echo main is a protected branch; exit 1");
    shop.deliver();
    assert_has(grid.wait_held(1), "main is a protected branch");
    grid.run("card move 1 close").refused(4, "the push step failed");
    assert_eq!(bare.tip(), shop.start);
    std::fs::remove_file(bare.join("hooks/pre-receive")).unwrap();
    grid.ok("card move 1 close");
    shop.assert_landed_once("main");
}

#[test]
fn nothing_leaves_the_machine_until_the_owner_says_yes() {
    for (mode, asked) in [
        ("push", "push main to origin?"),
        ("branch", "push grid/shop-1 to origin?"),
        ("pr", "push grid/shop-1 to origin and open a request?"),
    ] {
        let shop = Shop::new(mode, Kind::GitHub);
        let Shop { grid, bare, forge, .. } = &shop;
        grid.ok("settings set deliver.askFirst on");
        let refs = bare.git("for-each-ref");
        shop.deliver();
        let item = grid.wait_asked(1);
        assert_has(item["text"].as_str().unwrap(), asked);
        grid.ok(&format!("queue answer {} no", item["id"]));
        assert_has(grid.wait_held(1), "you chose not to");
        grid.run("card land 1").refused(5, asked);
        assert_eq!((bare.git("for-each-ref"), forge.site().exchanges.len()), (refs, 0));
        grid.ok(&format!("queue answer {} yes", grid.wait_asked(1)["id"]));
        if mode == "pr" {
            shop.wait_awaiting();
            forge.site().squash(1);
        }
        grid.wait_in(1, "verify");
        shop.assert_landed_once(if mode == "branch" { "grid/shop-1" } else { "main" });
    }
}

#[test]
fn receipts_that_others_have_pushed_are_kept() {
    let shop = Shop::new("push", Kind::GitHub);
    shop.bare.git("notes --ref grid add -m theirs main");
    shop.deliver();
    shop.grid.wait_in(1, "verify");
    assert_eq!(shop.bare.git("notes --ref grid show main^"), "theirs");
    assert_has(shop.bare.git("notes --ref grid show main"), "in-toto");
}

#[test]
fn a_commit_that_someone_else_pushed_to_the_branch_is_never_overwritten() {
    let shop = Shop::awaiting(Kind::GitHub);
    let Shop { grid, bare, .. } = &shop;
    let theirs = bare.git("commit-tree grid/shop-1^{tree} -p grid/shop-1 -m Theirs");
    bare.git(&format!("update-ref refs/heads/grid/shop-1 {theirs}"));
    grid.ok("card move 1 doing");
    grid.worktree(1).commit("c.txt", "three\n");
    grid.approve(1);
    assert_has(grid.wait_held(1), "the push step failed");
    assert_eq!(shop.head(), theirs);
    grid.ok("card sync 1");
    assert_has(grid.ok("card land 1"), "is awaiting the merge of");
    bare.git(&format!("merge-base --is-ancestor {theirs} grid/shop-1"));
    shop.merge_and_close();
    assert_eq!(bare.git("show main:c.txt"), "three");
}

#[test]
fn a_card_that_awaits_its_merge_follows_a_change_of_mode() {
    let shop = Shop::awaiting(Kind::GitHub);
    shop.grid.ok("project delivery shop push");
    shop.grid.wait_in(1, "verify");
    shop.assert_landed_once("main");
}

/// Follows a `$ref`.
fn resolved<'a>(api: &'a Value, item: &'a Value) -> &'a Value {
    item["$ref"].as_str().map_or(item, |name| resolved(api, api.pointer(&name[1..]).unwrap()))
}

/// Whether the schema has each of the value's fields, with its type and among its choices.
fn fits(api: &Value, schema: &Value, value: &Value) -> bool {
    let schema = resolved(api, schema);
    if let Some(choices) = ["oneOf", "anyOf", "allOf"].iter().find_map(|key| schema[key].as_array())
        && schema["properties"].is_null()
    {
        return choices.iter().any(|choice| fits(api, choice, value));
    }
    let is_listed = schema["enum"].as_array().is_none_or(|choices| choices.contains(value));
    match value {
        Value::Null => schema["nullable"] == true,
        Value::Bool(_) => schema["type"] == "boolean",
        Value::Number(_) => schema["type"] == "integer",
        Value::String(_) => schema["type"] == "string" && is_listed,
        Value::Array(items) => schema["type"] == "array" && items.iter().all(|item| fits(api, &schema["items"], item)),
        Value::Object(fields) => fields.iter().all(|(name, field)| fits(api, &schema["properties"][name], field)),
    }
}

#[test]
#[ignore = "slow"]
fn what_passes_between_grid_and_the_mock_is_in_githubs_published_description() {
    let file = std::env::var("GRID_TEST_GITHUB_OPENAPI").expect("scripts/test installs the description and names it");
    let api: Value = serde_json::from_str(&read(file)).unwrap();
    let shop = Shop::new("pr", Kind::GitHub);
    let Shop { grid, forge, .. } = &shop;
    grid.ok("settings set request.reviewers maintainer,acme/team");
    forge.site().comments.push(("reader", "Unasked"));
    shop.deliver();
    shop.wait_awaiting();
    let head = shop.head();
    forge.site().pipelines.insert(head.clone(), false);
    grid.wait_held(1);
    grid.ok("settings set request.autoMerge on");
    forge.site().pipelines.insert(head, true);
    grid.wait(1, |card| card["stage"] == "verify");

    let mut seen = BTreeSet::new();
    for mock::Exchange { method, path, query, sent, status, answer } in &forge.site().exchanges {
        let is_match = |template: &str| {
            template.split('/').count() == path.split('/').count()
                && template.split('/').zip(path.split('/')).all(|(part, given)| part == given || part.starts_with('{'))
        };
        let paths = api["paths"].as_object().unwrap().iter().filter(|(template, _)| is_match(template));
        let (template, item) = paths.min_by_key(|(template, _)| template.matches('{').count()).expect(path);
        let operation = &item[method.to_lowercase()];
        let parameters = operation["parameters"].as_array().unwrap_or_else(|| panic!("no {method} {template}"));
        for name in query {
            assert!(parameters.iter().any(|known| resolved(&api, known)["name"] == *name), "{template} has no {name}");
        }
        let reply = resolved(&api, &operation["responses"][status.to_string()]);
        // A job's log is plain text, which GitHub serves through a redirect.
        for (described, value) in [(&operation["requestBody"], sent), (reply, answer)] {
            let schema = &described["content"]["application/json"]["schema"];
            assert!(value.is_null() || value == JOB_LOG || fits(&api, schema, value), "{method} {template}: {value}");
        }
        seen.insert(format!("{method} {template}"));
    }
    assert_eq!(seen.len(), 12, "{seen:#?}");
}

#[test]
fn every_commit_that_a_forges_merge_adds_has_a_receipt() {
    for (style, added) in [("merge", 1), ("rebase", 2), ("fast-forward", 2)] {
        let shop = Shop::new("pr", Kind::GitHub);
        shop.grid.begin("Work").commit("b.txt", "two\n").commit("c.txt", "three\n");
        shop.grid.approve(1);
        shop.wait_awaiting();
        let copy =
            |bare: &Repo, of: &str, parents: &str| bare.git(&format!("commit-tree {of}^{{tree}} {parents} -m Copy"));
        let tip = shop.forge.site().merge_by(1, |bare, head| match style {
            "merge" => copy(bare, head, &format!("-p main -p {head}")),
            "rebase" => copy(bare, head, &format!("-p {}", copy(bare, &format!("{head}~1"), "-p main"))),
            _ => head.into(),
        });
        shop.grid.wait_in(1, "verify");
        let verified = shop.grid.ok(&format!("receipt verify {}..{tip}", shop.start));
        assert_eq!(verified.matches("merged by the forge, as checked").count(), added, "{style}");
        shop.grid.ok("card move 1 close");
    }
}
