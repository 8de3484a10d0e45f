//! One session's files. The agent is given only `own`.

use std::{fs, path::PathBuf};

use grid_api::Home;
use grid_core::{SessionId, Slug};

pub struct SessionFolder(pub PathBuf);

fn sessions(home: &Home) -> PathBuf {
    home.root.join("sessions")
}

impl SessionFolder {
    pub fn of(home: &Home, session: &SessionId) -> Self {
        Self(sessions(home).join(&session.0))
    }

    /// Every session's folder, with its card.
    pub fn all(home: &Home) -> impl Iterator<Item = (Slug, Self)> {
        let with_card = |entry: fs::DirEntry| {
            Some((entry.file_name().to_str()?.rsplit_once('.')?.0.parse().ok()?, Self(entry.path())))
        };
        fs::read_dir(sessions(home)).into_iter().flatten().flatten().filter_map(with_card)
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

    /// Only a session with a window has one.
    pub fn token(&self) -> PathBuf {
        self.0.join("token")
    }

    pub fn transcript(&self) -> PathBuf {
        self.0.join("transcript.log")
    }

    /// Holds what edits of the copy are merged against.
    pub fn bases(&self) -> PathBuf {
        self.0.join("bases")
    }
}
