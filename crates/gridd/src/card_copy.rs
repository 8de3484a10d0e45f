//! A session's own copy of its card. Merging it in gives each of the agent's edits an author.

use std::{io::ErrorKind, path::PathBuf};

use grid_api::Home;
use grid_core::{Actor, Command, Refusal, SessionId, Slug};
use grid_store::{Target, read_text, replace_unchanged};

use crate::daemon::Daemon;

/// One session's files. The agent is given only `own`.
pub struct SessionFolder(PathBuf);

impl SessionFolder {
    pub fn of(home: &Home, session: &SessionId) -> Self {
        Self(home.root.join("sessions").join(&session.0))
    }

    pub fn own(&self) -> PathBuf {
        self.0.join("own")
    }

    pub fn copy(&self, card: &Slug) -> PathBuf {
        self.own().join(format!("{card}.md"))
    }

    pub fn temp(&self) -> PathBuf {
        self.own().join("tmp")
    }

    pub fn transcript(&self) -> PathBuf {
        self.0.join("transcript.log")
    }

    /// The text that the copy had when it was last merged.
    fn base(&self) -> PathBuf {
        self.0.join("base.md")
    }
}

impl Daemon {
    /// Merges the agent's edits into the card, then brings its copy up to date. Other actors have no copy.
    pub async fn merge_copy(&self, actor: &Actor) -> Result<(), Refusal> {
        let Actor::Session { id, card, .. } = actor else { return Ok(()) };
        self.sessions.heard_from(id);
        let _turn = self.sessions.copy_turn(id).await;
        let folder = SessionFolder::of(&self.home, id);
        let (path, base_path) = (folder.copy(card), folder.base());
        let copy = match read_text(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Refusal::file(&path, error))?),
        };
        let base = read_text(&base_path).ok();
        if let Some((base, text)) = base.clone().zip(copy.clone()).filter(|(base, text)| base != text) {
            let edit = self.ask(Target::Card(card.clone()), actor, Command::Edit { base, text }).await;
            edit.map_err(|refusal| Refusal { message: format!("{}: {}", path.display(), refusal.message), ..refusal })?;
        }
        let current = self.store.read(|reader| reader.text(card))?;
        let is_current = copy.as_ref() == Some(&current) || replace_unchanged(&path, copy.clone(), &current)?;
        match if is_current { Some(current) } else { copy } {
            Some(merged) if base.as_ref() != Some(&merged) => replace_unchanged(&base_path, base, &merged).map(drop),
            _ => Ok(()),
        }
    }
}
