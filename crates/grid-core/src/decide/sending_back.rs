//! Verdicts on files, comments on lines, and taking all of it back to the builder.

use std::path::Path;

use super::{Draft, Ruled, rounds::task};
use crate::{
    Event, Refusal, Role, Stage, Wake, Work,
    review::{
        Comment, Decision, FileDecision, FileKey, FileVerdict, ReviewEvent,
        text::{CHANGES_REQUESTED, without},
    },
    text::{name_some, sealed},
};

impl Draft<'_> {
    pub(super) fn judge_file(&mut self, file: &FileKey, decision: FileDecision, note: &str) -> Ruled {
        self.require_stage(Stage::Review, "judged file by file")?;
        if decision == FileDecision::Revise && note.trim().is_empty() {
            return Err(Refusal::usage("a file to revise needs a note", "say what should change: --note <text>").into());
        }
        let verdict = FileVerdict { file: file.clone(), decision, note: note.trim().into(), is_sent: false };
        if decision == FileDecision::Revise
            && self.card().session.as_ref().is_some_and(|session| session.role == Role::Builder)
        {
            self.wake_with(
                format!("{}\nThe card stays in review; change only that.", self.request(&verdict)),
                Wake::Asked,
            );
        }
        self.record(ReviewEvent::FileJudged { verdict });
        Ok(())
    }

    pub(super) fn comment(&mut self, comment: &Comment) -> Ruled {
        self.require_stage(Stage::Review, "commented on")?;
        if comment.text.trim().is_empty() {
            return Err(Refusal::usage("the comment is empty", "say what should change on that line").into());
        }
        self.record(ReviewEvent::Commented { comment: comment.clone() });
        Ok(())
    }

    /// A file that was sent back holds the approval until it changes, or the owner changes their mind.
    pub(super) fn refuse_over_sent_back_files(&self, work: &[Work]) -> Result<(), Refusal> {
        let stands = |verdict: &&FileVerdict| {
            let work = work.iter().find(|work| work.snapshot.repo == verdict.file.repo);
            work.is_some_and(|work| work.contents.get(&verdict.file.path) == Some(&verdict.file.content))
                || self.card().proposals.iter().any(|proposal| proposal.after.0 == verdict.file.content)
        };
        let sent_back = self.state.review.verdicts.iter().filter(|verdict| verdict.objects()).filter(stands);
        let (slug, paths) = (self.slug(), Vec::from_iter(sent_back.map(|verdict| verdict.file.path.clone())));
        if paths.is_empty() {
            return Ok(());
        }
        Err(Refusal::decision(
            format!("you sent back files that have not changed: {}", name_some(&paths)),
            format!("grid review request-changes {slug}, or grid review file {slug} <path> approve"),
        ))
    }

    /// A file's name, with its worktree if the card has several.
    fn place(&self, repo: &Path, path: &str) -> String {
        let checkouts = &self.card().checkouts;
        let own = checkouts.iter().find(|checkout| checkouts.len() > 1 && checkout.repo == repo);
        own.map_or(path.into(), |checkout| checkout.path.join(path).display().to_string())
    }

    fn request(&self, verdict: &FileVerdict) -> String {
        verdict.request(&self.place(&verdict.file.repo, &verdict.file.path))
    }

    /// Everything that the owner has asked for and the builder has yet to be given.
    fn requests(&self) -> Vec<String> {
        let review = &self.state.review;
        let findings =
            review.rounds.last().filter(|round| !round.is_over).into_iter().flat_map(|round| &round.findings);
        let fixes = findings.filter(|finding| finding.decision == Decision::Fix).map(task);
        let files = review.verdicts.iter().filter(|verdict| verdict.sends_back()).map(|verdict| self.request(verdict));
        let unsent = review.comments.iter().filter(|comment| !comment.is_sent);
        let comments = unsent
            .map(|comment| format!("{}:{}: {}", self.place(&comment.repo, &comment.path), comment.line, comment.text));
        // Further lines are quoted, so that code keeps its shape and none can pose as a heading.
        let as_row = |row: String| format!("- [ ] {}", Vec::from_iter(row.trim().lines()).join("\n  > "));
        fixes.chain(files).chain(comments).map(as_row).collect()
    }

    pub(super) fn request_changes(&mut self, note: &str) -> Ruled {
        self.require_stage(Stage::Review, "sent back")?;
        let note = note.trim();
        if note.is_empty() && self.requests().is_empty() {
            return Err(Refusal::usage("nothing says what should change", "add --note <text>").into());
        }
        self.emit(Event::ChangesRequested { note: note.into() });
        self.note = note.into();
        self.move_to(Stage::Doing, &[])
    }

    /// Ends the handover as the card enters Doing again. What is asked goes on the card, for any builder or person.
    /// Returns it as a message.
    pub(super) fn take_back(&mut self) -> Ruled<Option<String>> {
        if !self.state.review.is_handed_over {
            return Ok(None);
        }
        // Quoted, so that no line of the note can pose as a heading.
        let note: Vec<_> = self.note.lines().map(|line| format!("> {line}")).collect();
        let asked = format!("{}\n\n{}", note.join("\n"), self.requests().join("\n")).trim().to_owned();
        let mut body = without(&self.without_attention(&self.state.file.body), CHANGES_REQUESTED);
        if !asked.is_empty() {
            body = format!("{}## {CHANGES_REQUESTED}\n\n{asked}\n", sealed(&body));
        }
        self.write_body(body)?;
        self.record(ReviewEvent::SentBack);
        Ok((!asked.is_empty()).then(|| format!("The owner asks for changes:\n{asked}")))
    }
}
