//! Requests about a card's diff, and about single files and lines in it.

use std::{collections::HashMap, path::Path, sync::Arc};

use grid_api::*;
use grid_core::{
    Actor, Card, Command, Detail, Refusal, Stage, State, Work,
    review::{ChangedFile, Comment, FileDecision},
};
use grid_git::Diff;

use super::Handle;
use crate::{daemon::Daemon, pages::read_page};

const FILES_PER_PAGE: usize = 200;
const MOST_FILES_PER_PAGE: usize = 1000;
const PATCH_PAGE_BYTES: u64 = 256 << 10;

impl Daemon {
    /// The diff that is named, or else that of the work as it stands, or as it landed, or as it was discarded.
    async fn diff(&self, state: &State, named: Option<&str>, since_review: bool) -> Result<Diff, Refusal> {
        let (card, git) = (&state.card, &self.repositories);
        if let Some(id) = named {
            return git.known_diff(&card.slug, id);
        }
        let work = git.work(card).await?;
        let kept = |version| self.store.layout.kept_version(&card.slug, version);
        let proposals = card.proposals.iter().map(|one| Ok((one.clone(), [kept(&one.before)?, kept(&one.after)?])));
        let proposals: &Vec<_> = &proposals.collect::<Result<_, Refusal>>()?;
        if !card.landed.is_empty() && !work.iter().any(Work::is_unlanded) {
            return git.diff(&card.slug, git.landed_ranges(card).await?, proposals).await;
        }
        let mut parts: Vec<_> = card.checkouts.iter().zip(work.into_iter().map(|work| work.snapshot)).collect();
        if let Some(entry) = state.ledger.last().filter(|_| parts.is_empty()) {
            parts.extend(entry.saved.iter().map(|saved| (&saved.checkout, saved.snapshot.clone())));
        }
        let mut ranges = Vec::new();
        for (checkout, snapshot) in parts {
            let since = state.review.decided_on.iter().find(|seen| since_review && seen.repo == checkout.repo);
            ranges.push(git.range(snapshot, checkout, since).await?);
        }
        git.diff(&card.slug, ranges, proposals).await
    }
}

impl Handle for ListChanges {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<ChangeList, Refusal> {
        let state = daemon.state(&daemon.card(self.card)?.slug)?;
        let Diff { id, ranges, files, proposed } = daemon.diff(&state, self.diff.as_deref(), self.since_review).await?;
        let standing =
            state.review.verdicts.iter().filter(|verdict| verdict.decision != FileDecision::Skip || !verdict.is_sent);
        let verdicts: HashMap<_, _> = standing.map(|verdict| (&verdict.file, verdict.decision)).collect();
        let (snapshots, handed_in): (Vec<_>, _) =
            (ranges.into_iter().map(|range| range.to).chain(proposed).collect(), &state.card.put_forward());
        let mut list = ChangeList {
            card: state.card.slug.clone(),
            diff: id,
            is_handed_in: (!handed_in.is_empty()
                && (state.card.landed.is_empty() || state.card.stage <= Stage::Review))
                .then(|| grid_core::Snapshot::have_same_trees(handed_in, &snapshots)),
            snapshots,
            total: files.len(),
            approved: files.iter().filter(|file| verdicts.get(&file.key) == Some(&FileDecision::Approve)).count(),
            added: files.iter().map(|file| file.added).sum(),
            removed: files.iter().map(|file| file.removed).sum(),
            files: Vec::new(),
        };
        for change in
            files.into_iter().skip(self.offset).take(self.limit.unwrap_or(FILES_PER_PAGE).min(MOST_FILES_PER_PAGE))
        {
            let size = if change.is_binary { daemon.repositories.size(&change).await } else { None };
            list.files.push(FileRow { size, verdict: verdicts.get(&change.key).copied(), change });
        }
        Ok(list)
    }
}

impl Handle for ListComments {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<CommentList, Refusal> {
        let State { card, review, .. } = daemon.state(&daemon.card(self.card)?.slug)?;
        if review.comments.is_empty() {
            return Ok(CommentList { comments: Vec::new() });
        }
        let ranges = daemon.repositories.known_diff(&card.slug, &self.diff)?.ranges;
        let snapshots: Vec<_> = ranges.into_iter().map(|range| range.to).collect();
        Ok(CommentList { comments: daemon.repositories.followed(review.comments, &snapshots).await? })
    }
}

impl Handle for ReadPatch {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<PatchPage, Refusal> {
        let path = daemon.repositories.patch(&daemon.card(self.card)?.slug, &self.diff)?;
        let read = || {
            let end = path.metadata()?.len().min(self.end.unwrap_or(u64::MAX));
            let (start, stop) = (self.start.min(end), end.min(self.start.saturating_add(PATCH_PAGE_BYTES)));
            let (text, next) = read_page(&path, start..stop, stop < end)?;
            Ok(PatchPage { text, next: (next < end).then_some(next) })
        };
        read().map_err(|error: std::io::Error| Refusal::file(&path, error))
    }
}

/// The changed file that a path names: from its repository's root, after that repository's name, or absolute.
fn named<'a>(card: &Card, diff: &'a Diff, typed: &str) -> Result<&'a ChangedFile, Refusal> {
    let typed_path = Path::new(typed.strip_prefix("./").unwrap_or(typed));
    let is_named = |file: &&ChangedFile| {
        let (repo, path) = (&file.key.repo, &file.key.path);
        let worktree =
            card.checkouts.iter().find(|checkout| checkout.repo == *repo).map(|checkout| checkout.path.as_path());
        let by_name = repo.file_name().filter(|_| diff.ranges.len() > 1).map(Path::new);
        [Some(Path::new("")), Some(repo), worktree, by_name]
            .into_iter()
            .flatten()
            .any(|root| root.join(path) == typed_path)
    };
    match diff.files.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [file] => Ok(file),
        [] => Err(Refusal::not_found(
            format!("{} does not change {typed}", card.slug),
            format!("grid card diff {} --stat", card.slug),
        )),
        ref several => {
            let candidates: Vec<_> =
                several.iter().map(|file| file.key.repo.join(&file.key.path).display().to_string()).collect();
            let refusal = Refusal::decision(
                format!("{typed} names several files: {}", candidates.join(", ")),
                "give its whole path",
            );
            Err(refusal.with(Detail::Candidates { candidates }))
        }
    }
}

impl Handle for JudgeFile {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<FileJudged, Refusal> {
        let Self { card, path, decision, note, diff } = self;
        let state = daemon.state(&daemon.card(card.clone())?.slug)?;
        let file = named(&state.card, &daemon.diff(&state, diff.as_deref(), false).await?, &path)?.key.clone();
        let judged = FileJudged { card: state.card.slug, path: file.path.clone(), decision };
        daemon.command(card, actor, Command::JudgeFile { file, decision, note }).await.map(|_| judged)
    }
}

impl Handle for CommentOnLine {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Comment, Refusal> {
        let Self { card, path, line, text, diff } = self;
        let state = daemon.state(&daemon.card(card.clone())?.slug)?;
        let diff = daemon.diff(&state, diff.as_deref(), false).await?;
        let file = &named(&state.card, &diff, &path)?.key;
        if grid_core::office::Format::of(&file.path).is_some() {
            return Err(Refusal::usage(format!("{} has no lines", file.path), "use grid review file, with --note"));
        }
        let snapshot =
            &diff.ranges.iter().find(|range| range.to.repo == file.repo).expect("a file is of some range").to;
        let lines = daemon.repositories.lines_in(snapshot, &file.path).await.unwrap_or(0);
        if !(1..=lines).contains(&line) {
            let fix = "count lines in the new version of the file; for a deleted one, use grid review file";
            return Err(Refusal::usage(format!("{} has no line {line}: it has {lines}", file.path), fix));
        }
        let (repo, commit, path) = (file.repo.clone(), snapshot.commit.clone(), file.path.clone());
        let comment =
            Comment { repo, commit, path, line, text: text.trim().into(), is_outdated: false, is_sent: false };
        daemon.command(card, actor, Command::Comment(comment.clone())).await.map(|_| comment)
    }
}

impl Handle for CompareAttempts {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<Comparison, Refusal> {
        let named = daemon.card(self.card)?;
        if named.attempt_of.is_none() {
            let message = format!("{} is not one of several attempts", named.slug);
            return Err(Refusal::contract(message, "file some with grid card new --attempts <n>"));
        }
        let view = async |card: Card| {
            let state = daemon.state(&card.slug)?;
            let has_work = card.worktree().is_some() || card.stage == Stage::Close;
            let files = if has_work { daemon.diff(&state, None, false).await?.files } else { Vec::new() };
            let builder = card.session.as_ref().filter(|session| session.role.stage() == Stage::Doing);
            Ok::<_, Refusal>(AttemptView {
                agent: state.choice_for(
                    builder.map_or(state.runtime_in(Stage::Doing), |builder| builder.runtime),
                    Stage::Doing,
                ),
                files: files.len(),
                added: files.iter().map(|file| file.added).sum(),
                removed: files.iter().map(|file| file.removed).sum(),
                checks: card.rows.clone(),
                card: daemon.board(|board| board.view(card))?,
            })
        };
        let cards = daemon.store.read(|reader| reader.attempts(&named))?;
        Ok(Comparison { attempts: futures_util::future::try_join_all(cards.into_iter().map(view)).await? })
    }
}
