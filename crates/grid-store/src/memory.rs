//! `memory/<project>/<tab>.md`: what a project remembers.

use std::{fs, io::ErrorKind, path::PathBuf};

use grid_core::{
    Refusal,
    memory::{self, Entry, Tab},
};
use grid_system::{read_text, write_durably};

use crate::{Layout, Txn};

impl Layout {
    fn memory_file(&self, project: &str, tab: Tab) -> Result<(PathBuf, String), Refusal> {
        let path = self.root.join(format!("memory/{project}/{tab}.md"));
        match read_text(&path) {
            Ok(text) => Ok((path, text)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok((path, String::new())),
            Err(error) => Err(Refusal::file(&path, error)),
        }
    }

    pub fn memory(&self, project: &str) -> Result<Vec<Entry>, Refusal> {
        let tabs = Tab::ALL.iter().map(|tab| Ok(memory::entries(*tab, &self.memory_file(project, *tab)?.1)));
        Ok(tabs.collect::<Result<Vec<_>, Refusal>>()?.concat())
    }
}

impl Txn<'_> {
    /// Adds a line, unless the tab already has it.
    pub fn remember(&mut self, project: &str, tab: Tab, line: &str) -> Result<Entry, Refusal> {
        let (path, mut text) = self.read.layout.memory_file(project, tab)?;
        let (known, mut new) = (memory::entries(tab, &text), memory::entries(tab, line).remove(0));
        new.number = known.len() + 1;
        if let Some(same) = known.into_iter().find(|entry| entry.text() == new.text()) {
            return Ok(same);
        }
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        text.extend([if text.is_empty() || text.ends_with('\n') { "" } else { line_end }, line, line_end]);
        fs::create_dir_all(path.with_file_name("")).map_err(|error| Refusal::file(&path, error))?;
        write_durably(&path, &text).map(|()| new)
    }
}
