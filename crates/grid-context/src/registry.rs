//! Installing and updating programs from a registry, which is a folder with a `registry.json`.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
};

use grid_core::{ObjectId, Refusal, text::clean};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{Catalog, SKILL_FILE, Skill, State, skill::OVERLAY_FILE};

macro_rules! bundled {
    ($($path:literal)+) => { [$(($path, include_str!(concat!("../bundled/", $path, ".md")))),+] };
}

const BUNDLED: [(&str, &str); 10] = bundled![
    "system/grid" "system/skill-index" "system/maintain-skills" "programs/clu" "programs/tron" "programs/ram" "programs/recognizer"
    "programs/dumont" "programs/able" "programs/anon"
];
const INDEX: &str = "registry.json";
/// In a program's folder: the digest of each file that its install wrote.
const RECORD: &str = ".installed.json";
/// Each `user.md` that an update has flagged, with its text then.
const FLAGGED: &str = "flagged.json";

#[derive(Deserialize)]
struct Index {
    entries: Vec<Entry>,
}

#[derive(Clone, Deserialize)]
struct Entry {
    name: String,
    /// From `.grid/`, once it has been checked.
    path: PathBuf,
    version: Option<String>,
    parent: Option<String>,
}

pub struct Registry {
    /// Stands for `.grid/`.
    folder: PathBuf,
    entries: Vec<Entry>,
    /// The entries that cannot be used, and why.
    pub problems: Vec<String>,
    _fetched: Option<TempDir>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Installed,
    Outdated,
    Available,
    /// The project's own.
    Unknown,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    /// From the project's root.
    pub path: PathBuf,
    pub status: Status,
    pub installed: Option<String>,
    pub available: Option<String>,
    /// Whether its `user.md` was written for an earlier version.
    pub needs_review: bool,
}

impl Registry {
    pub fn bundled() -> Result<Self, Refusal> {
        let scratch = tempfile::tempdir().map_err(|error| Refusal::file(&std::env::temp_dir(), error))?;
        let mut entries = Vec::new();
        for (path, text) in BUNDLED {
            let file = scratch.path().join(path).join(SKILL_FILE);
            fs::create_dir_all(scratch.path().join(path))
                .and_then(|()| fs::write(&file, text))
                .map_err(|error| Refusal::file(&file, error))?;
            let Skill { name, version, .. } = Skill::parse(&file, text)?;
            entries.push(Entry { name, path: path.into(), version, parent: None });
        }
        Ok(Self { folder: scratch.path().into(), entries, problems: Vec::new(), _fetched: Some(scratch) })
    }

    /// `fetched` is kept for as long as the registry is.
    pub fn open(top: &Path, fetched: Option<TempDir>) -> Result<Self, Refusal> {
        let wrong = |cause: String| {
            Refusal::contract(
                format!("that is not a registry: {INDEX}: {cause}"),
                format!("name one that has a {INDEX}"),
            )
        };
        let top = top.canonicalize().map_err(|error| wrong(error.to_string()))?;
        let index = Some(top.join(".grid").join(INDEX)).filter(|index| index.exists()).unwrap_or(top.join(INDEX));
        let text = clean(&grid_system::read_text(&index).map_err(|error| wrong(error.to_string()))?);
        let Index { entries } = serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
        let folder = Some(top.join(".grid")).filter(|folder| folder.is_dir()).unwrap_or(top);
        let mut registry = Self { folder, entries: Vec::new(), problems: Vec::new(), _fetched: fetched };
        for entry in entries {
            let path = entry.path.strip_prefix(".grid").unwrap_or(&entry.path);
            let path = if path.ends_with(SKILL_FILE) { path.with_file_name("") } else { path.into() };
            let (path, file) = (path.components().collect::<PathBuf>(), registry.folder.join(&path).join(SKILL_FILE));
            let is_program = (path.starts_with("programs") || path.starts_with("system")) && path.iter().count() > 1;
            let cause = match () {
                () if !is_program || !path.components().all(|part| matches!(part, Component::Normal(_))) => {
                    "is not under programs/ or system/"
                }
                () if !file.canonicalize().is_ok_and(|real| real == file) || Skill::read(&file).is_err() => {
                    "has no skill that can be read"
                }
                () => {
                    registry.entries.push(Entry { path, ..entry });
                    continue;
                }
            };
            registry.problems.push(format!("{}: {} {cause}", entry.name, entry.path.display()));
        }
        Ok(registry)
    }

    pub fn status(&self, catalog: &Catalog) -> Result<Vec<Row>, Refusal> {
        let flagged: Vec<(PathBuf, String)> = State::of(&catalog.root).read(FLAGGED)?;
        let row = |entry: &Entry| {
            let path = Path::new(".grid").join(&entry.path);
            let (file, overlay) = (catalog.root.join(&path).join(SKILL_FILE), overlay_of(&catalog.root.join(&path)));
            let installed = Skill::read(&file).ok().and_then(|skill| skill.version);
            let number = |version: &Option<String>| {
                let written = version.as_deref()?.trim_start_matches('v');
                ["", ".0", ".0.0"].iter().find_map(|rest| semver::Version::parse(&format!("{written}{rest}")).ok())
            };
            let status = match number(&installed).zip(number(&entry.version)) {
                _ if !file.exists() => Status::Available,
                Some((own, offered)) if own >= offered => Status::Installed,
                None if installed == entry.version => Status::Installed,
                _ => Status::Outdated,
            };
            let needs_review = overlay.is_some_and(|text| flagged.contains(&(entry.path.clone(), text)));
            Row { name: entry.name.clone(), path, status, installed, available: entry.version.clone(), needs_review }
        };
        let mut rows: Vec<_> = self.entries.iter().map(row).collect();
        for skill in &catalog.skills {
            let (name, path) = (skill.name.clone(), catalog.relative(skill.folder()).to_owned());
            if rows[..self.entries.len()].iter().all(|row| row.path != path) {
                rows.push(Row {
                    name,
                    path,
                    status: Status::Unknown,
                    installed: skill.version.clone(),
                    available: None,
                    needs_review: false,
                });
            }
        }
        Ok(rows)
    }

    /// The names of this entry and those above it, the topmost first.
    pub fn with_parents(&self, name: &str) -> Vec<String> {
        let parent = |name: &String| self.entries.iter().find(|entry| entry.name == *name)?.parent.clone();
        let mut names: Vec<_> = std::iter::successors(Some(name.into()), parent).take(self.entries.len() + 1).collect();
        names.reverse();
        names
    }

    /// Puts the registry's version in place at one stroke. `path` is a row's.
    pub fn install(&self, root: &Path, path: &Path) -> Result<(), Refusal> {
        let own = path.strip_prefix(".grid").unwrap_or(path);
        let (from, to) = (self.folder.join(own), root.join(path));
        let overlay =
            overlay_of(&to).filter(|_| fs::read(from.join(SKILL_FILE)).ok() != fs::read(to.join(SKILL_FILE)).ok());
        // First, so that a crash cannot leave it updated and unflagged.
        if let Some(text) = overlay {
            State::of(root).change(FLAGGED, |flagged| flagged.push((own.to_owned(), text)))?;
        }
        swap_in(&from, &to).map_err(|error| Refusal::file(&to, error))
    }
}

fn overlay_of(folder: &Path) -> Option<String> {
    grid_system::read_text(&folder.join(OVERLAY_FILE)).ok()
}

/// Installs the bundled programs that are missing, and returns their names.
pub fn init(root: &Path) -> Result<Vec<String>, Refusal> {
    let (registry, isos) = (Registry::bundled()?, root.join(".grid/isos"));
    let missing = registry.status(&Catalog { root: root.into(), skills: Vec::new(), problems: Vec::new() })?;
    let missing = missing.into_iter().filter(|row| row.status == Status::Available);
    let names = missing.map(|row| registry.install(root, &row.path).map(|()| row.name)).collect::<Result<_, _>>()?;
    if !isos.exists() {
        fs::create_dir(&isos)
            .and_then(|()| fs::write(isos.join(".gitkeep"), ""))
            .map_err(|error| Refusal::file(&isos, error))?;
    }
    State::of(root).seed().map(|()| names)
}

pub fn mark_reviewed(root: &Path) -> Result<(), Refusal> {
    State::of(root).change(FLAGGED, Vec::<(PathBuf, String)>::clear)
}

/// The new folder has the registry's files, and a link to each old one that no install put there as it is.
fn swap_in(from: &Path, to: &Path) -> io::Result<()> {
    let parent = to.with_file_name("");
    fs::create_dir_all(&parent)?;
    let scratch = tempfile::Builder::new().prefix(".update-").tempdir_in(parent)?;
    let staged = scratch.path().join("new");
    let is_projects = |path: &Path| {
        path.ends_with(OVERLAY_FILE) || path.starts_with("assets/state") || path.iter().any(|part| part == "isos")
    };
    let digest = |file: &Path| fs::read(file).ok().map(|bytes| grid_system::digest(&bytes));
    let earlier: BTreeMap<PathBuf, ObjectId> =
        serde_json::from_slice(&fs::read(to.join(RECORD)).unwrap_or_default()).unwrap_or_default();
    let mut written = BTreeMap::new();
    for (folder, is_new) in [(from, true), (to, false)].into_iter().filter(|(folder, _)| folder.exists()) {
        // A skill inside this one is an entry of its own.
        let is_wanted =
            |entry: &walkdir::DirEntry| !is_new || entry.depth() == 0 || !entry.path().join(SKILL_FILE).exists();
        for entry in WalkDir::new(folder).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let (placed, kind) = (staged.join(path), entry.file_type());
            let is_taken = if is_new {
                kind.is_file() && !is_projects(path)
            } else {
                !kind.is_dir() && earlier.get(path).is_none_or(|was| digest(entry.path()).as_ref() != Some(was))
            };
            if is_taken && !placed.exists() && path != Path::new(RECORD) {
                fs::create_dir_all(placed.with_file_name(""))?;
                if is_new {
                    written.insert(path.to_owned(), digest(entry.path()));
                    fs::copy(entry.path(), &placed).and_then(|_| fs::File::open(&placed)?.sync_all())
                } else {
                    fs::hard_link(entry.path(), placed)
                }?;
            }
        }
    }
    written.remove(Path::new(SKILL_FILE));
    if !written.is_empty() {
        fs::write(staged.join(RECORD), serde_json::to_vec_pretty(&written)?)?;
    }
    let how = if to.exists() { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
    Ok(renameat_with(CWD, &staged, CWD, to, how)?)
}
