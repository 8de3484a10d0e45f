//! What must hold of a checkout before its changes are committed.

use crate::{Slug, Stage, config, text::name_some};

pub const CANONICAL: &str = "docs/canonical/";
pub const WORKING: &str = "docs/working/";
/// Notes and set-up, which need no card.
#[rustfmt::skip]
const FREE: [&str; 9] = [WORKING, CANONICAL, "docs/recipes/", "prompts/", ".grid/", config::FILE_NAME, ".gitignore", "AGENTS.md", "CLAUDE.md"];

pub struct Changed<'a> {
    /// From the repository's root.
    pub files: &'a [String],
    /// Whether the last commit has any canonical doc.
    pub has_canon: bool,
    /// The card that is being worked on here.
    pub card: Option<(Slug, Stage)>,
    pub is_worktree: bool,
}

pub fn violations(Changed { files, has_canon, card, is_worktree }: Changed) -> Vec<String> {
    let named = |is: &dyn Fn(&str) -> bool| {
        Some(name_some(&Vec::from_iter(files.iter().filter(|file| is(file)).cloned())))
            .filter(|names| !names.is_empty())
    };
    let canon = named(&|file| has_canon && !is_worktree && file.starts_with(CANONICAL));
    let work = named(&|file| !FREE.iter().any(|free| file.starts_with(free)) && !file.contains("/.grid/"));
    let early = work.and_then(|work| match card {
        None => Some(format!("no card is in doing for the changes to {work}")),
        Some((_, Stage::Doing)) => None,
        Some((_, stage)) if is_worktree && stage > Stage::Doing => None,
        Some((slug, stage)) => Some(format!("{slug} is in {stage}, and not in doing, yet there are changes to {work}")),
    });
    canon
        .map(|canon| format!("canonical docs change only through a reviewed card: {canon}"))
        .into_iter()
        .chain(early)
        .collect()
}
