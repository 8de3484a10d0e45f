//! The names and messages that a card leaves in a repository.

use crate::{Card, CardType, Refusal, State};

/// `template` with each `{name}` filled in. What is filled in is never read as a template itself.
fn filled(template: &str, card: &Card, summary: &str) -> String {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or(("", part));
        let value = match name {
            "title" => card.title.clone(),
            "slug" => card.slug.to_string(),
            "number" => card.slug.number.to_string(),
            "project" => card.slug.project.clone(),
            "type" => card.kind.to_string(),
            "summary" => summary.into(),
            _ => {
                text.extend(["{", part]);
                continue;
            }
        };
        text.extend([&value, rest]);
    }
    text
}

/// A template must give each card a branch of its own, and one that git accepts.
pub(crate) fn check_branch_template(template: &str) -> Result<(), Refusal> {
    let bare = ["{slug}", "{number}", "{project}", "{type}"]
        .iter()
        .fold(template.to_owned(), |text, name| text.replace(name, "x"));
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    if bare.split('/').all(is_part) && (template.contains("{slug}") || template.contains("{number}")) {
        return Ok(());
    }
    Err(Refusal::usage(
        format!("`{template}` cannot name each card's branch"),
        "use letters, digits, - _ and /, with {slug} or {number}, and {project} or {type} if you like",
    ))
}

/// Whether most of these subjects are Conventional Commits.
pub fn is_conventional<'a>(subjects: impl Iterator<Item = &'a str>) -> bool {
    const TYPES: [&str; 11] =
        ["feat", "fix", "chore", "docs", "refactor", "test", "ci", "build", "perf", "style", "revert"];
    let follows = |subject: &str| {
        subject.split_once(": ").is_some_and(|(head, _)| TYPES.contains(&head.split(['(', '!']).next().unwrap_or(head)))
    };
    subjects.map(|subject| if follows(subject) { 1 } else { -1 }).sum::<i32>() > 0
}

impl State {
    pub fn branch_name(&self) -> String {
        filled(&self.settings.branch_name.0, &self.card, "")
    }

    fn worded(&self, template: &str, otherwise: impl FnOnce() -> String) -> String {
        if template.trim().is_empty() { otherwise() } else { filled(template, &self.card, &self.summary_for_others()) }
    }

    /// Only the prose. The rest of the Review block has this machine's paths.
    fn summary_for_others(&self) -> String {
        let rows = self.rows();
        format!("## What changed\n\n{}\n\n## How to test\n\n{}\n", rows.what_was_done, rows.how_to_test)
    }

    pub fn commit_message(&self, is_conventional: bool) -> String {
        let kind = match self.card.kind {
            CardType::Feature | CardType::Masterplan => "feat",
            CardType::Bug => "fix",
            CardType::Chore => "chore",
            CardType::Research => "docs",
        };
        let title = &self.card.title;
        // A first word such as "API" keeps its case.
        let (first, rest) = title.split_at(title.ceil_char_boundary(1));
        let first = if rest.starts_with(char::is_lowercase) { first.to_lowercase() } else { first.into() };
        self.worded(&self.settings.commit_message.0, || {
            if is_conventional { format!("{kind}: {first}{rest}") } else { title.clone() }
        })
    }

    pub fn request_title(&self, is_conventional: bool) -> String {
        let title = self.worded(&self.settings.request_title.0, || self.commit_message(is_conventional));
        title.lines().next().unwrap_or_default().into()
    }

    /// `template` is the repository's own, which follows the summary for its author to fill in.
    pub fn request_body(&self, template: &str) -> String {
        self.worded(&self.settings.request_body.0, || {
            format!("{}\n{template}", self.summary_for_others()).trim_end().into()
        })
    }
}
