//! Where things are in a workspace.

use std::{
    fs,
    path::{Path, PathBuf},
};

use grid_core::Slug;

#[derive(Clone, Debug)]
pub struct Layout {
    pub root: PathBuf,
}

impl Layout {
    pub fn cards(&self) -> PathBuf {
        self.root.join("cards")
    }

    pub fn card(&self, slug: &Slug) -> PathBuf {
        self.root.join(format!("cards/{}/{slug}.md", slug.project))
    }

    pub fn plugins(&self) -> PathBuf {
        self.root.join("plugins")
    }

    pub fn removed(&self, slug: &Slug) -> PathBuf {
        self.root.join(format!("removed/{slug}.md"))
    }

    pub(crate) fn removed_cards(&self) -> impl Iterator<Item = Slug> + use<> {
        entries(&self.root.join("removed")).filter_map(|path| path.file_stem()?.to_str()?.parse().ok())
    }

    /// The card that a file at this path would be.
    pub fn slug_at(&self, path: &Path) -> Option<Slug> {
        let slug: Slug = path.file_stem()?.to_str()?.parse().ok()?;
        let is_safe = grid_core::project_name(&slug.project).is_ok_and(|name| name == slug.project);
        (is_safe && self.card(&slug) == path).then_some(slug)
    }

    pub fn database(&self) -> PathBuf {
        self.root.join("grid.db")
    }

    pub fn projects(&self) -> PathBuf {
        self.root.join("workspace.toml")
    }

    /// What Grid keeps here beside the database. The folder may hold its user's files too.
    pub(crate) fn parts(&self) -> [PathBuf; 6] {
        let [removed, memory] = ["removed", "memory"].map(|name| self.root.join(name));
        [self.projects(), self.cards(), self.plugins(), self.attachments(), removed, memory]
    }

    pub(crate) fn name_of<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub(crate) fn lock(&self) -> PathBuf {
        self.root.join(".lock")
    }

    pub(crate) fn project_folders(&self) -> impl Iterator<Item = PathBuf> + use<> {
        entries(&self.cards()).filter(|path| !is_hidden(path) && path.is_dir())
    }

    /// Every entry of every project's folder.
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        self.project_folders().flat_map(|folder| entries(&folder))
    }

    /// Whether this is a Markdown file in a project's folder. Editors' lock and swap files are hidden, so are not.
    pub fn may_be_card(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "md")
            && !is_hidden(path)
            && path.parent().is_some_and(|folder| !is_hidden(folder) && folder.parent() == Some(&self.cards()))
    }
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
