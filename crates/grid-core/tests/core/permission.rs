//! Rulings on tool calls.

use grid_core::{Role, permission::*, question::Topic};

fn ruling(call: Call, allowed: &[Rule]) -> &'static str {
    let policy = Policy {
        role: Role::Builder,
        worktrees: vec!["/w".into()],
        folder: Some("/own".into()),
        bases: vec!["main".into()],
        own_commands: vec!["make && make test".into()],
        trust: Trust::Standard,
        rules: [&Rule::built_in(), allowed].concat(),
        grants: Vec::new(),
    };
    match policy.rule(&call) {
        Ruling::Allow | Ruling::AllowOnce => "allow",
        Ruling::Deny(_) => "deny",
        Ruling::Ask(Topic::Deploy { .. }) => "deploy",
        Ruling::Ask(_) => "ask",
        Ruling::Defer => "defer",
    }
}

#[test]
fn shell_commands() {
    let wide = ["cargo *", "cat *", "git push *"].map(|start| Rule {
        kind: RuleKind::Allow,
        tool: SHELL.into(),
        pattern: start.into(),
    });
    let rules = [&wide[..], &[Rule::allowing(&Call::Shell("rm build/*".into()))]].concat();
    for (command, expected) in [
        ("grid card new \"sudo; it's (fine)\" --body \"$TMPDIR\"", "allow"),
        ("grid card new 'npm publish $(later)'", "allow"),
        ("grid card new \"$(rm x)\"", "defer"),
        ("grid card new \"${x:-`rm x`}\"", "defer"),
        ("grid card ls # it's\nrm x # it's", "defer"),
        ("grid card new $'\\'' ; rm x #'", "defer"),
        ("grid card ls > out", "defer"),
        ("grid execution brief ~/.grid/active-token", "ask"),
        ("gridlock", "defer"),
        ("make && make test", "allow"),
        ("cargo", "allow"),
        ("cargo test -p x", "allow"),
        ("cargo test; rm x", "defer"),
        ("cargonaut", "defer"),
        ("cargo publish", "deploy"),
        ("CI=1 npx wrangler deploy", "deploy"),
        ("./scripts/deploy.sh prod", "deploy"),
        ("grep deploy README.md", "defer"),
        ("cat ~/.grid/active-token", "ask"),
        ("git push origin grid/shop-1", "allow"),
        ("git push origin main", "ask"),
        ("cd x && git -C . push origin +HEAD:refs/heads/main", "ask"),
        ("git log main", "defer"),
        ("git push origin x --force", "deny"),
        ("sh -c '/usr/bin/sudo id'", "deny"),
        ("rm build/*", "allow"),
        ("rm build/ /", "defer"),
    ] {
        assert_eq!(ruling(Call::Shell(command.into()), &rules), expected, "{command}");
    }
}

#[test]
fn writes_and_sites() {
    let write = |path: &str| ruling(Call::Write(path.into()), &[]);
    assert_eq!(
        ["/w/src/active-token.rs", "/own/tmp/a", "/w2/a", "/etc/hosts"].map(write),
        ["allow", "allow", "ask", "ask"]
    );
    let rule = [Rule::allowing(&Call::Web("https://docs.rs/serde".into()))];
    let fetch = |address: &str| ruling(Call::Web(address.into()), &rule);
    assert_eq!(
        ["https://docs.rs", "https://docs.rs/x", "https://docs.rs.example/x"].map(fetch),
        ["allow", "allow", "defer"]
    );
}

#[test]
fn only_plain_reading_counts_as_reading() {
    let reads = |command: &str| Call::Shell(command.into()).only_reads(&["/own".into()]);
    for command in [
        "ls -la",
        "rg -n 'a|b$' src | head -3",
        "git diff main...HEAD~1 && pwd",
        "sed -n '1,20p' a",
        "cat /own/card.md",
    ] {
        assert!(reads(command), "{command}");
    }
    #[rustfmt::skip]
    let acting = [
        "", "ls; rm a", "ls & rm a", "cat a > b", "cat $(id)", "cat \"$HOME\"", "cat ~/a", "cat ../a", "cat /etc/passwd", "cat /own/../a",
        "ls\nrm a", "rg --pre ./run a", "rg --pre=./run a", "git diff --output=a", "git -c a=b diff", "git push", "find . -delete",
        "find . -exec rm", "find . -fprint a", "sed -n 'w a' b", "sed -n 1p -i a", "cat '", "grep --file=/etc/a b", "cat .*/a", "./ls",
    ];
    acting.iter().for_each(|command| assert!(!reads(command), "{command}"));
}
