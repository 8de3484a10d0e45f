//! `grid review show`

use grid_api::{JournalGroup, ReviewPage, ShowReview};
use grid_core::{
    CardRef, Stage,
    review::{Round, Source},
    text::name_some,
};

use crate::{
    context::Context,
    output::{BOLD, Done, Text},
};

pub fn run(cx: &Context, card: CardRef) -> Done {
    let page = cx.call(&ShowReview { card })?;
    cx.answer(&page, |text| {
        word(&page, text);
        page.journal.iter().for_each(|group| add_journal(text, group));
        add(text, "FILES", page.journal.is_empty().then(|| "none".into()));
        page.rows
            .also
            .iter()
            .for_each(|row| add(text, &format!("ALSO IN THE PLAN · {}", row.heading), [row.text.clone()]));
        page.summary.next.iter().for_each(|next| _ = text.line("").labelled("next", next));
    })
}

/// An agent's words are indented, so that they cannot pose as a heading.
fn add(text: &mut Text, heading: &str, rows: impl IntoIterator<Item = String>) {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_some() {
        text.line("").add(BOLD, heading).line("");
    }
    rows.filter(|row| !row.is_empty()).for_each(|row| _ = text.line(format!("  {}", row.replace('\n', "\n  "))));
}

/// What is worth reading before the diff.
pub fn word(page: &ReviewPage, text: &mut Text) {
    let (card, rows) = (&page.summary.card, &page.rows);
    text.add(BOLD, &format!("{} {}", card.number, card.title)).line(format!(" · {} · {}", card.slug, card.stage));
    if !page.changed_since.is_empty() {
        text.labelled("changed", format!("since it was handed in: {}", name_some(&page.changed_since)));
    }
    card.hold.iter().for_each(|hold| _ = text.labelled("held", &hold.message));
    let noted = |note: &str| if note.is_empty() { String::new() } else { format!(" · {note}") };
    add(text, "PLAN", page.plan.iter().map(|step| format!("{:7}  {}{}", step.mark, step.title, noted(&step.note))));
    let eyes: Vec<_> = rows.needs_your_eyes.iter().map(ToString::to_string).chain(rows.notes.iter().cloned()).collect();
    add(text, "NEEDS YOUR EYES", if eyes.is_empty() { vec!["none".into()] } else { eyes });
    for (heading, row) in
        [("ASSUMPTIONS", &rows.assumptions), ("WHAT WAS DONE", &rows.what_was_done), ("HOW TO TEST", &rows.how_to_test)]
    {
        add(text, heading, Some(row.clone()).filter(|row| !row.is_empty()));
    }
    page.rounds.last().into_iter().for_each(|round| add_round(text, round, page));
    let comments = page.comments.iter().map(|comment| {
        let state = if comment.is_outdated {
            "its line has changed"
        } else if comment.is_sent {
            "sent"
        } else {
            ""
        };
        format!("{}:{}{} · {}", comment.path, comment.line, noted(state), comment.text)
    });
    add(text, "COMMENTS", comments);
}

fn add_round(text: &mut Text, round: &Round, page: &ReviewPage) {
    let findings = round.findings.iter().map(|finding| {
        let proof = finding.standing().zip(finding.proof.as_ref()).map(|(standing, proof)| {
            let said = proof.first.result.iter().flat_map(|result| result.evidence.lines());
            let said: String = said.map(|line| format!("\n           {line}")).collect();
            format!("\n         {standing}: {}{said}", proof.command)
        });
        format!(
            "{:<2} {:5} {}{}",
            finding.number,
            finding.decision.as_str().to_uppercase(),
            finding.point,
            proof.unwrap_or_default()
        )
    });
    let verdict = round.verdict.map_or("no verdict yet", |verdict| verdict.as_str());
    let (age, advice) = if round.covers(&page.handed_in) || page.summary.card.stage != Stage::Review {
        ("", String::new())
    } else {
        (
            " · of earlier work",
            format!("The work has changed since. For a new round: grid card move {} review", page.summary.card.slug),
        )
    };
    add(text, &format!("ADVERSARIAL REVIEW · round {} · {verdict}{age}", round.number), findings.chain([advice]));
}

fn add_journal(text: &mut Text, group: &JournalGroup) {
    const SHOWN: usize = 50;
    let heading = match &group.repo {
        Some(repo) if group.on_branch => format!("FILES · {}", repo.display()),
        Some(repo) => format!("FILES · {}, not on the card's branch", repo.display()),
        None => "FILES · outside any repository".into(),
    };
    let rows = group.files.iter().take(SHOWN).map(|row| {
        let note = if row.source == Source::Git { " · found on the branch by git" } else { "" };
        format!("{}{note}", row.path.display().to_string().replace('\n', "\\n"))
    });
    add(text, &heading, rows.chain((group.total > SHOWN).then(|| format!("and {} more", group.total - SHOWN))));
}
