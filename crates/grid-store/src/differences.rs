//! Which files may not be as the database has them.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use grid_core::{Refusal, Slug};
use grid_system::read_text;

use crate::{Reader, files::stamp};

impl Reader {
    /// Every entry of a project's folder that is not a card's file as it was last synced, and every missing file.
    pub(crate) fn suspects(&self) -> Result<Vec<PathBuf>, Refusal> {
        let known = self.rows("SELECT number, project, stamp FROM cards", [], |row| {
            Ok((Slug { number: row.get(0)?, project: row.get(1)? }, row.get::<_, Option<String>>(2)?))
        })?;
        let mut known: HashMap<_, _> =
            known.into_iter().map(|(slug, stamp)| (self.layout.card(&slug).into_os_string(), stamp)).collect();
        let mut suspects = Vec::new();
        for entry in self.layout.project_folders().flat_map(fs::read_dir).flatten().flatten() {
            let path = entry.path();
            let seen = known.remove(path.as_os_str()).flatten();
            if seen.is_none() || seen != entry.metadata().ok().map(|now| stamp(&now)) {
                suspects.push(path);
            }
        }
        suspects.extend(known.into_keys().map(PathBuf::from));
        suspects.sort();
        Ok(suspects)
    }

    /// Whether this is a card's file, with the very text that is stored and no problem on record.
    pub(crate) fn is_as_stored(&self, path: &Path) -> bool {
        self.layout.slug_at(path).is_some_and(|slug| {
            let sql = "SELECT text FROM versions JOIN cards ON versions.id = version WHERE number = ? AND project = ?";
            let stored = self.value::<String>(sql, rusqlite::params![slug.number, slug.project]);
            stored.is_ok_and(|stored| stored.is_some() && stored == read_text(path).ok())
                && self.problem(&slug) == Ok(None)
        })
    }
}
