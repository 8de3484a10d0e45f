//! Editing office files for a card. In its worktree an edit is work like any other; anywhere else it is a proposal.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use grid_api::{EditOfficeFile, OfficeReview, ReviewBundle, ShowOfficeReview, WithdrawOfficeEdit, Withdrawn};
use grid_core::{
    Actor, Card, Command, ObjectId, Refusal, State,
    office::{Format, Mode, Proposal, ValidatorState},
};
use grid_store::Target;
use grid_system::{digest, write_shared};
use tokio::task::block_in_place;

use crate::{daemon::Daemon, handlers::Handle};

const REVIEW_FILE: &str = "office_review.json";

fn read(path: &Path) -> Result<Vec<u8>, Refusal> {
    if path.metadata().is_ok_and(|file| !file.is_file() || file.len() > grid_office::FILE_CAP_BYTES) {
        return Err(Refusal::usage(format!("{} is not a file of at most 256 MiB", path.display()), "name another"));
    }
    fs::read(path).map_err(|error| Refusal::file(path, error))
}

/// The file that is meant. One in the project's own checkout stands for the worktree's copy, where there is one.
fn locate(request: &EditOfficeFile, State { card, project, .. }: &State, actor: &Actor) -> Result<PathBuf, Refusal> {
    let slug = &card.slug;
    if card.places().is_empty() && !project.repos.is_empty() || card.places().iter().any(|place| !place.ready) {
        return Err(Refusal::contract(format!("{slug} has no worktree"), format!("grid card move {slug} doing")));
    }
    let roots: Vec<_> = card.places().iter().flat_map(|place| [&place.path, &place.repo]).collect();
    let mut found = request
        .cwd
        .iter()
        .chain(roots.clone())
        .map(|folder| folder.join(&request.source))
        .chain([request.source.clone()]);
    let found = found.find_map(|path| path.is_absolute().then(|| path.canonicalize().ok())?).ok_or_else(|| {
        Refusal::not_found(
            format!("there is no file {}", request.source.display()),
            "give its path from here, or from the repository's root",
        )
    })?;
    let copy =
        card.checkouts.iter().find_map(|own| own.path.join(found.strip_prefix(&own.repo).ok()?).canonicalize().ok());
    let source = copy.unwrap_or(found);
    if !roots.iter().any(|root| source.starts_with(root)) {
        actor.must_manage("edit a file outside its project")?;
    }
    Ok(source)
}

fn unused_name(folder: &Path, source: &Path, suffix: &str) -> PathBuf {
    let named = |suffix: &str| {
        let name = source.with_extension(suffix).with_added_extension(source.extension().unwrap_or_default());
        folder.join(name.file_name().unwrap_or_default())
    };
    let numbered = (2..u32::MAX).map(|number| named(&format!("{suffix}-{number}")));
    [named(suffix)].into_iter().chain(numbered).find(|path| !path.exists()).unwrap_or_default()
}

impl Handle for WithdrawOfficeEdit {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Withdrawn, Refusal> {
        let card = daemon.command(self.card, actor, Command::WithdrawProposal(self.source.clone())).await?.card;
        Ok(Withdrawn { card: card.slug, source: self.source })
    }
}

impl Handle for EditOfficeFile {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<OfficeReview, Refusal> {
        // Each edit builds on the last, so two at once would lose one.
        let _turn = daemon.office_edits.lock().await;
        let (state, layout) = (daemon.state(&daemon.card(self.card.clone())?.slug)?, &daemon.store.layout);
        let (card, slug, none) = (&state.card, &state.card.slug, || ObjectId(String::new()));
        let trial = Proposal { source: self.source.clone(), before: none(), after: none(), is_applied: false };
        daemon.would(&state, actor, &Command::Propose(trial)).await.refusal.map_or(Ok(()), Err)?;
        let mut source = locate(&self, &state, actor)?;
        // A file that git ignores is in no snapshot, so an edit of the worktree's copy would never land.
        for own in &card.checkouts {
            if let Ok(name) = source.strip_prefix(&own.path)
                && grid_git::is_ignored(&own.repo, name).await
            {
                let ignored = || {
                    Refusal::usage(
                        format!("git ignores {}, so it would not land", name.display()),
                        "use export, or have git track it",
                    )
                };
                source = own.repo.join(name).canonicalize().map_err(|_| ignored())?;
            }
        }
        let format = Format::of(&source).filter(|_| !self.edits.is_empty()).ok_or_else(|| {
            Refusal::usage("an edit needs a .xlsx or .docx file, and something to change", "see grid office --help")
        })?;

        let original = block_in_place(|| read(&source))?;
        let earlier = card.unapplied().find(|earlier| earlier.source == source);
        let current = earlier.filter(|earlier| earlier.before == digest(&original));
        let latest = current.map(|earlier| layout.kept_version(slug, &earlier.after)).transpose()?;
        let mut edited =
            block_in_place(|| grid_office::edit(format, latest.as_ref().unwrap_or(&original), &self.edits))?;
        if let Some(failed) = edited.results.iter().find(|result| result.state == ValidatorState::Failed) {
            let message = format!("the {} validator failed: {}", failed.category, failed.findings.join("; "));
            return Err(Refusal::contract(message, "correct the edit; nothing has been written"));
        }
        let is_outdated = earlier.is_some() && current.is_none();
        edited.risks.extend(
            is_outdated
                .then(|| "The source changed after the last proposal, so this one starts from it afresh.".into()),
        );

        let suffix = if self.mode == Mode::Propose { "proposed" } else { "reviewed" };
        let mut result = unused_name(&layout.packet(slug), &source, suffix);
        match (self.mode, card.checkouts.iter().any(|own| source.starts_with(&own.path))) {
            (Mode::ExportAsNewFile, _) => {}
            (Mode::Propose, true) => result.clone_from(&source),
            (Mode::Propose, false) => {
                let [before, after] =
                    [&original, &edited.bytes].map(|bytes| block_in_place(|| layout.keep_version(slug, bytes)));
                let proposal = Proposal { source: source.clone(), before: before?, after: after?, is_applied: false };
                daemon.decide(Target::Card(slug.clone()), actor, Command::Propose(proposal)).await?;
            }
        }
        block_in_place(|| write_shared(&result, &edited.bytes))?;
        let review_bundle = ReviewBundle {
            packet_id: slug.clone(),
            artifact_paths: [source, result],
            operation_mode: self.mode,
            change_summary: edited.changes,
            validator_results: edited.results.clone(),
            residual_risks: edited.risks,
        };
        let review = OfficeReview { review_bundle, validator_results: edited.results };
        write_shared(&layout.packet(slug).join(REVIEW_FILE), format!("{:#}\n", serde_json::json!(review)))
            .map(|()| review)
    }
}

impl Handle for ShowOfficeReview {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<OfficeReview, Refusal> {
        let slug = daemon.card(self.card)?.slug;
        let text = grid_system::read_text(&daemon.store.layout.packet(&slug).join(REVIEW_FILE)).unwrap_or_default();
        serde_json::from_str(&text)
            .map_err(|_| Refusal::not_found(format!("{slug} has no office edit"), "see grid office --help"))
    }
}

impl Daemon {
    /// Looks at every source before it replaces any. One that already has its new content is done.
    pub fn replace_sources(&self, card: &Card) -> Result<(), Refusal> {
        let (slug, mut due) = (&card.slug, Vec::new());
        for Proposal { source, before, after, .. } in card.unapplied() {
            match read(source)
                .ok()
                .filter(|_| source.canonicalize().is_ok_and(|real| real == *source))
                .map(|bytes| digest(&bytes))
            {
                Some(now) if now == *after => {}
                Some(now) if now == *before => due.push((source, self.store.layout.kept_version(slug, after)?)),
                None if !source.exists() => {
                    let fix =
                        format!("put it back, or grid card move {slug} doing and grid office withdraw --source <file>");
                    return Err(Refusal::contract(format!("{} is gone", source.display()), fix));
                }
                _ => {
                    return Err(Refusal::contract(
                        format!("{} has changed since the edit was proposed, so it is left as it is", source.display()),
                        format!("grid card move {slug} doing, and propose the edit again"),
                    ));
                }
            }
        }
        due.into_iter().try_for_each(|(source, bytes)| write_shared(source, bytes))
    }
}
