//! A project's standing answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, shell};
use crate::words::words;

pub const SHELL: &str = "shell";

const DENIED: [&str; 4] = ["sudo", "git push --force", "git push -f", "gh pr merge"];
#[rustfmt::skip]
const DEPLOYS: [&str; 16] = [
    "npm publish", "pnpm publish", "cargo publish", "twine upload", "docker push", "gh release create",
    "npm run deploy*", "pnpm deploy*", "make deploy*", "deploy*", "terraform apply", "kubectl apply", "helm upgrade",
    "fly deploy", "vercel --prod", "wrangler deploy",
];

words! {
    RuleKind, "kind of rule" {
        Allow,
        /// Never, whatever else is set or answered.
        Deny,
        /// Asked each time, even in a trusted project.
        Deploy,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub kind: RuleKind,
    /// `shell`, `write`, `web`, or another tool's own name.
    pub tool: String,
    /// The whole command, path or address, or its start and `*`.
    pub pattern: String,
}

impl Rule {
    /// What a project has until it changes its rules.
    pub fn built_in() -> Vec<Self> {
        let rows = |kind, patterns: &'static [&str]| {
            patterns.iter().map(move |pattern| Self { kind, tool: SHELL.into(), pattern: (*pattern).into() })
        };
        rows(RuleKind::Deny, &DENIED).chain(rows(RuleKind::Deploy, &DEPLOYS)).collect()
    }

    /// The rule that an answer for the whole project makes: that command, that file or that site.
    pub fn allowing(call: &Call) -> Self {
        let (tool, text) = call.parts();
        let pattern = match (call, text.splitn(4, '/').collect::<Vec<_>>().as_slice()) {
            (Call::Web(_), [scheme, "", site, ..]) => format!("{scheme}//{site}/*"),
            _ => text.into(),
        };
        // A command that happens to end in a glob must not become a rule for everything that starts like it.
        let is_glob = matches!(call, Call::Shell(_) | Call::Write(_)) && pattern.ends_with('*');
        Self { kind: RuleKind::Allow, tool: tool.into(), pattern: if is_glob { pattern + " " } else { pattern } }
    }

    pub fn covers(&self, call: &Call) -> bool {
        let (tool, text) = call.parts();
        match (call, self.kind, self.pattern.strip_suffix('*')) {
            _ if !tool.eq_ignore_ascii_case(&self.tool) => false,
            (Call::Shell(_), RuleKind::Deny | RuleKind::Deploy, _) => shell::runs(text, &self.pattern),
            (Call::Shell(_), _, Some(start)) => format!("{text} ").starts_with(start) && shell::is_single(text),
            (.., Some(start)) => format!("{text}/").starts_with(start),
            (.., None) => text.trim_end() == self.pattern.trim_end(),
        }
    }
}
