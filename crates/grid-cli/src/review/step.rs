//! `grid review step`: the diff file by file, then the findings, then the decision. It reads one line for each answer.

use std::io::{BufRead, Read};

use grid_api::{
    Approve, ChangeList, CommentOnLine, DecideFinding, FileRow, JudgeFile, ListChanges, RequestChanges, ShowReview,
};
use grid_core::{
    CardRef, Refusal, Stage,
    review::{Decision, FileDecision},
    text::counted,
};

use super::show;
use crate::{
    card::diff,
    context::Context,
    output::{BOLD, Done, Text},
};

const SCREENFUL_BYTES: u64 = 16 << 10;
/// A line this long was not typed, so it counts as the end of the input.
const LONGEST_ANSWER_BYTES: u64 = 1 << 20;

/// The answer's first word in lower case, and the rest. None when the input ends, or the answer is to quit.
fn ask(question: &str) -> Option<(String, String)> {
    Text::default().add(BOLD, &format!("{question} > ")).print();
    let line = std::io::stdin().lock().take(LONGEST_ANSWER_BYTES).lines().next()?.ok();
    let line = line.filter(|line| line.len() < LONGEST_ANSWER_BYTES as usize)?;
    let (key, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
    Some((key.to_lowercase(), rest.trim().into())).filter(|(key, _)| key != "q")
}

/// A slip of the keys must not end a review half way, so a refusal is shown and the question asked again.
fn stands<T>(answer: Result<T, Refusal>) -> bool {
    answer
        .inspect_err(|refusal| {
            Text::default().labelled("error", &refusal.message).labelled("fix", &refusal.fix).print_aside()
        })
        .is_ok()
}

pub fn run(cx: &Context, card: CardRef) -> Done {
    let page = cx.call(&ShowReview { card: card.clone() })?;
    let view = &page.summary.card;
    if view.stage != Stage::Review {
        return Err(Refusal::contract(
            format!("{} is in {}, and not in review", view.slug, view.stage),
            format!("grid card diff {}", view.slug),
        ));
    }
    let mut text = Text::default();
    show::word(&page, &mut text);
    let list = diff::all_changes(cx, ListChanges { card: card.clone(), ..ListChanges::default() })?;
    let unread: Vec<_> = list.files.iter().filter(|file| file.verdict != Some(FileDecision::Approve)).collect();
    text.line("")
        .line(format!("{} to read · {} already approved", counted(unread.len(), "file"), list.approved))
        .print();

    let paused = || Text::from(format!("\nyour verdicts are kept; go on with grid review step {}", view.slug)).print();
    for (position, file) in unread.iter().enumerate() {
        Text::default()
            .line("")
            .add(BOLD, &format!("[{}/{}] {}", position + 1, unread.len(), diff::describe(&list, file)))
            .line("")
            .print();
        if !step_file(cx, &card, &list, file)? {
            paused();
            return Ok(());
        }
    }
    for finding in page.rounds.last().filter(|round| !round.is_decided).into_iter().flat_map(|round| &round.findings) {
        Text::from(format!("\n{}", finding.point)).print();
        loop {
            let Some((key, _)) = ask(&format!("f fix · l later · d drop · Enter {}", finding.decision)) else {
                paused();
                return Ok(());
            };
            let chosen = Decision::ALL.iter().copied().find(|decision| decision.as_str().starts_with(&key));
            if key.is_empty()
                || chosen.is_some_and(|decision| {
                    stands(cx.call(&DecideFinding { card: card.clone(), finding: finding.number, decision }))
                })
            {
                break;
            }
        }
    }
    while let Some((key, note)) = ask("\napprove · r [note] request changes · q quit") {
        // The whole word, so that one `a` too many approves nothing.
        let shown = Some(list.snapshots.iter().map(|snapshot| snapshot.commit.clone()).collect());
        match key.as_str() {
            "approve" if stands(super::approve(cx, &Approve { card: card.clone(), shown })) => return Ok(()),
            "r" if stands(super::send_back(cx, &RequestChanges { card: card.clone(), note })) => return Ok(()),
            "a" => Text::from("type the whole word, approve").print(),
            _ => {}
        }
    }
    paused();
    Ok(())
}

/// Returns whether to go on.
fn step_file(cx: &Context, card: &CardRef, list: &ChangeList, file: &FileRow) -> Result<bool, Refusal> {
    let (change, diff) = (&file.change, Some(list.diff.clone()));
    let path = change.key.repo.join(&change.key.path).display().to_string();
    let mut shown = diff::print_patch(cx, list, change.start..change.end, SCREENFUL_BYTES)?;
    loop {
        let more =
            if shown < change.end { format!("m more ({} bytes) · ", change.end - shown) } else { String::new() };
        let Some((key, note)) = ask(&format!(
            "{more}a approve · r <note> revise · b roll back · c <line> <text> comment · s skip · q quit"
        )) else {
            return Ok(false);
        };
        let decision = match key.as_str() {
            "a" => FileDecision::Approve,
            "r" => FileDecision::Revise,
            "b" => FileDecision::RolledBack,
            "s" => FileDecision::Skip,
            "m" => {
                shown = diff::print_patch(cx, list, shown..change.end, SCREENFUL_BYTES)?;
                continue;
            }
            "c" => {
                let (line, text) = note.split_once(' ').unwrap_or((&note, ""));
                let (card, path, line) = (card.clone(), path.clone(), line.parse().unwrap_or(0));
                stands(cx.call(&CommentOnLine { card, path, line, text: text.into(), diff: diff.clone() }));
                continue;
            }
            _ => continue,
        };
        if stands(cx.call(&JudgeFile { card: card.clone(), path: path.clone(), decision, note, diff: diff.clone() })) {
            return Ok(true);
        }
    }
}
