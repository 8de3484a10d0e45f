//! Blocks work whose added lines hold something shaped like a secret. It never repeats the secret itself.

use grid_sdk::{Gate, Move, Verdict, added_lines, fits};
use regex::bytes::RegexSetBuilder;

const SHAPES: [(&str, &str); 9] = [
    ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----"),
    ("an AWS key", r"\b(AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50})"),
    ("a GitLab token", r"\bglpat-[\w-]{20}"),
    ("a Google API key", r"\bAIza[\w-]{35}"),
    ("a model's API key", r"\bsk-(ant|proj|svcacct)-[\w-]{32}"),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{36}"),
    ("a Slack token", r"\bxox[abprs]-\d[A-Za-z0-9-]{20}"),
    ("a Stripe key", r"\b[rs]k_live_[A-Za-z0-9]{20}"),
];

struct NoSecrets;

impl Gate for NoSecrets {
    fn check(mv: &Move) -> Verdict {
        let shapes =
            RegexSetBuilder::new(SHAPES.map(|(_, shape)| shape)).unicode(false).build().expect("the shapes are valid");
        let (ignored, mut found): (Vec<String>, _) = (mv.setting("ignore"), Vec::new());
        for file in mv.changed_files().iter().filter(|file| !ignored.iter().any(|pattern| fits(pattern, &file.path))) {
            let diff = match mv.diff(&file.path) {
                Ok(diff) => diff,
                Err(cause) => {
                    return Verdict::block(
                        format!("it cannot be searched: {cause}"),
                        "add that file to the ignore setting",
                    );
                }
            };
            for (number, line) in added_lines(&diff).filter(|(_, line)| shapes.is_match(line.as_bytes())) {
                found.extend(
                    shapes
                        .matches(line.as_bytes())
                        .iter()
                        .map(|shape| format!("{} at {}:{number}", SHAPES[shape].0, file.path)),
                );
            }
        }
        if found.is_empty() {
            return Verdict::Allow;
        }
        Verdict::block(
            format!("it adds {}", found.join(", ")),
            "take it out, of the branch's commits too, and read it from the environment; if it is real, revoke it",
        )
    }
}

grid_sdk::export_gate!(NoSecrets);
