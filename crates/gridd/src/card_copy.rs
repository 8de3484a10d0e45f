//! A session's own copy of its card. Merging it in gives each of the agent's edits an author.
//!
//! Each text that the copy is given has a `rev` of its own, and is kept as `bases/<rev>.md`. So a save says which text
//! it started from, however long the agent held that, and lines that it never saw are not taken for deletions.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use grid_core::{
    Actor, Command, Refusal, Slug,
    text::{CardFile, Fields},
};
use grid_store::{Target, replace_unchanged};
use rustix::fs::{Mode, OFlags};

use crate::{daemon::Daemon, session_folder::SessionFolder};

/// A command replaces the copy at most twice, and the shell that ran it may have had it open all along.
const REPLACED_KEPT: usize = 2;

/// An agent could leave a link to a file that only the daemon can read, or a pipe that never ends.
fn read_text(path: &Path) -> std::io::Result<String> {
    let opened =
        rustix::fs::open(path, OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    grid_system::read_text_from(fs::File::from(opened?))
}

fn text_at(path: &Path) -> Result<Option<String>, Refusal> {
    match read_text(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| Refusal::file(path, error)),
    }
}

fn overwrite(path: &Path, text: &str) -> Result<(), Refusal> {
    replace_unchanged(path, text_at(path)?, text).map(drop)
}

impl SessionFolder {
    fn base(&self, rev: u32) -> PathBuf {
        self.bases().join(format!("{rev}.md"))
    }

    fn last_rev(&self) -> u32 {
        let rev = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".md")?.parse().ok();
        fs::read_dir(self.bases()).into_iter().flatten().flatten().filter_map(rev).max().unwrap_or(0)
    }

    /// The rev that a save started from: the one that it names, or else the last.
    fn rev_of(&self, saved: &str) -> u32 {
        let named = CardFile::split(saved).and_then(|file| file.fields()).ok().and_then(|(_, rev)| rev);
        named.filter(|rev| self.base(*rev).exists()).unwrap_or_else(|| self.last_rev())
    }

    /// A second name for a copy that has been replaced, and the text that is known of it. The newest has age 0.
    fn replaced(&self, age: usize) -> [PathBuf; 2] {
        ["md", "known"].map(|extension| self.bases().join(format!("replaced-{age}.{extension}")))
    }

    /// Whoever has the copy open will go on writing to it after it is replaced.
    fn keep_within_reach(&self, copy: &Path, text: &str) -> Result<(), Refusal> {
        for age in (1..REPLACED_KEPT).rev() {
            let _ = fs::remove_file(&self.replaced(age)[0]);
            // The known text goes first, so that no crash pairs a file with another's.
            for (from, to) in self.replaced(age - 1).iter().zip(self.replaced(age)).rev() {
                let _ = fs::rename(from, to);
            }
        }
        let [link, known] = self.replaced(0);
        overwrite(&known, text)?;
        let _ = fs::hard_link(copy, link);
        Ok(())
    }

    /// Whether the copy holds an edit that the card never took.
    pub fn has_unmerged_edit(&self, card: &Slug) -> bool {
        let is_merged = |saved: String| read_text(&self.base(self.rev_of(&saved))).is_ok_and(|base| base == saved);
        !text_at(&self.copy(card)).is_ok_and(|copy| copy.is_none_or(is_merged))
    }
}

impl Daemon {
    /// Merges the agent's edits into the card, then brings its copy up to date. Other actors have no copy.
    pub async fn merge_copy(&self, actor: &Actor) -> Result<(), Refusal> {
        let Actor::Session { id, card, .. } = actor else { return Ok(()) };
        self.sessions.heard_from(id);
        let _turn = self.sessions.copy_turn(id).await;
        let folder = SessionFolder::of(&self.home, id);
        for [link, known] in (0..REPLACED_KEPT).rev().map(|age| folder.replaced(age)) {
            if let Ok(saved) = read_text(&link) {
                // The agent could not mend this one, so a refusal must not stop its commands.
                let _ = self.merge_save(card, actor, &known, &saved).await;
            }
        }
        let path = folder.copy(card);
        let copy = text_at(&path)?.map(|saved| (folder.rev_of(&saved), saved));
        if let Some((rev, saved)) = &copy {
            let edit = self.merge_save(card, actor, &folder.base(*rev), saved).await;
            edit.map_err(|refusal| Refusal { message: format!("{}: {}", path.display(), refusal.message), ..refusal })?;
        }
        self.refresh_copy(card, &folder, copy)
    }

    /// The save then becomes the base, for the next one from the same buffer.
    async fn merge_save(&self, card: &Slug, actor: &Actor, base_path: &Path, saved: &str) -> Result<(), Refusal> {
        let Some(base) = text_at(base_path)?.filter(|base| base != saved) else { return Ok(()) };
        self.decide(Target::Card(card.clone()), actor, Command::Edit { base, text: saved.into() }).await?;
        overwrite(base_path, saved)
    }

    fn refresh_copy(&self, slug: &Slug, folder: &SessionFolder, copy: Option<(u32, String)>) -> Result<(), Refusal> {
        // The text second, so that it is never older than the fields.
        let (card, mut file) = (self.card(slug)?, CardFile::split(&self.store.read(|reader| reader.text(slug))?)?);
        let mut numbered = |rev| {
            file.set_fields(&Fields::of(&card), rev);
            file.to_string()
        };
        if copy.as_ref().is_some_and(|(rev, saved)| *saved == numbered(*rev)) {
            return Ok(());
        }
        let (path, saved) = (folder.copy(slug), copy.map(|(_, saved)| saved));
        let rev = card.rev.max(folder.last_rev().saturating_add(1));
        let text = numbered(rev);
        overwrite(&folder.base(rev), &text)?;
        saved.as_ref().map_or(Ok(()), |saved| folder.keep_within_reach(&path, saved))?;
        let placed = replace_unchanged(&path, saved, &text);
        if placed != Ok(true) {
            // The agent is writing its copy at this moment, and that is merged next time.
            let _ = fs::remove_file(&folder.replaced(0)[0]).and(fs::remove_file(folder.base(rev)));
        }
        placed.map(drop)
    }
}
