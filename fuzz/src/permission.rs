//! Permission rules, and how much of a shell command they read.

use grid_core::{
    Role,
    permission::{Call, Policy, Rule, RuleKind, Ruling, SHELL, Trust},
};

use crate::parts;

fn policy(rules: Vec<Rule>) -> Policy {
    Policy {
        role: Role::Builder,
        worktrees: vec!["/work".into()],
        folder: None,
        bases: vec!["main".into()],
        own_commands: Vec::new(),
        trust: Trust::Standard,
        rules,
        grants: Vec::new(),
    }
}

pub fn allows_only_one_command(input: &str) {
    let [command, other] = parts(input);
    let call = Call::Shell(command.into());

    // Another reader of shell must agree that what is allowed unasked is `grid`, with nothing after it but words.
    if policy(Rule::built_in()).rule(&call) == Ruling::Allow && !command.trim().ends_with('\\') {
        let marked = command.trim().replace([';', '&', '|', '<', '>', '(', ')'], " \u{1}# ");
        let count = |text: &str| shlex::split(text).map(|words| (words[0].clone(), words.len()));
        assert_eq!(count(command.trim()).map(|(program, _)| program).as_deref(), Some("grid"));
        // A sign outside quotes would now be a word of its own.
        assert!(command.contains('\\') || count(&marked) == count(command.trim()));
    }

    // The owner's answer about one call covers that call, and no other command or file.
    for kind in [Call::Shell, Call::Web, |path: String| Call::Write(path.into())] {
        let (asked, another) = (kind(command.into()), kind(other.into()));
        let rule = Rule::allowing(&asked);
        assert!(rule.covers(&asked), "{rule:?}");
        assert!(matches!(asked, Call::Web(_)) || command.trim() == other.trim() || !rule.covers(&another), "{rule:?}");
    }

    if !command.trim().is_empty() {
        assert!(Rule { kind: RuleKind::Deny, tool: SHELL.into(), pattern: command.into() }.covers(&call));
    }
    Rule { kind: RuleKind::Deny, tool: SHELL.into(), pattern: other.into() }.covers(&call);
}
