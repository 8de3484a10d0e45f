//! A project's skills: finding them, searching them, and following their links.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use grid_core::{Refusal, text::name_some};
use ignore::DirEntry;
use serde::Serialize;

use crate::{Link, SKILL_FILE, Skill, scan::walk, words::telling};

pub struct Catalog {
    pub root: PathBuf,
    /// In the order of their paths.
    pub skills: Vec<Skill>,
    pub problems: Vec<Problem>,
}

/// A file that cannot be read as a skill.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub path: PathBuf,
    pub line: usize,
    pub message: String,
}

/// A word in a skill's name counts for most, and one in its description for least.
const WEIGHTS: [f64; 3] = [3.0, 2.0, 1.0];
/// One word of a description is chance. A skill is offered unasked only on more.
const ENOUGH_TO_OFFER: f64 = 2.0;

/// The file, and whether it is reached through a link, as a skill that several agents share often is.
fn skill_file(entry: &DirEntry) -> Option<(PathBuf, bool)> {
    let is_link = entry.path_is_symlink();
    if entry.file_name().eq_ignore_ascii_case(SKILL_FILE) {
        return entry.path().is_file().then(|| (entry.path().into(), is_link));
    }
    let linked = (is_link && entry.path().parent()?.ends_with("skills")).then(|| entry.path().join(SKILL_FILE));
    Some((linked.filter(|file| file.is_file())?, true))
}

impl Catalog {
    pub fn scan(root: &Path) -> Self {
        let mut found =
            walk(root, "", |entry| skill_file(entry).map(|(path, is_link)| (Skill::read(&path), path, is_link)));
        found.sort_by(|one, other| one.1.as_os_str().cmp(other.1.as_os_str()));
        let mut seen: HashSet<_> =
            found.iter().filter(|(.., is_link)| !is_link).map(|(_, path, _)| path.clone()).collect();
        let mut catalog = Self { root: root.into(), skills: Vec::new(), problems: Vec::new() };
        for (read, path, is_link) in found {
            match read {
                _ if is_link && !path.canonicalize().is_ok_and(|real| seen.insert(real)) => {}
                Ok(skill) => catalog.skills.push(skill),
                Err(flaw) => catalog.problems.push(Problem { path, line: flaw.line, message: flaw.cause }),
            }
        }
        catalog
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// By its name, or by the path of its folder or file.
    pub fn named(&self, typed: &str) -> Result<&Skill, Refusal> {
        let paths = [self.root.join(typed), std::path::absolute(typed).unwrap_or_default()];
        let by_name: Vec<_> = self.skills.iter().filter(|skill| skill.name.eq_ignore_ascii_case(typed)).collect();
        let by_path =
            self.skills.iter().find(|skill| paths.iter().any(|path| *path == skill.path || path == skill.folder()));
        match (&by_name[..], by_path) {
            ([skill], _) => Ok(skill),
            (_, Some(skill)) => Ok(skill),
            ([], None) => Err(Refusal::not_found(format!("no skill is named {typed}"), "grid skills ls")),
            (several, None) => {
                let paths: Vec<_> =
                    several.iter().map(|skill| self.relative(skill.folder()).display().to_string()).collect();
                Err(Refusal::decision(
                    format!("several skills are named {typed}: {}", name_some(&paths)),
                    "name one by its path",
                ))
            }
        }
    }

    /// The best first, each with its weight and the words that it has. A rare word counts for more in the order.
    fn matching(&self, text: &str) -> Vec<(&Skill, f64, Vec<String>)> {
        let (wanted, mut having) = (HashSet::<String>::from_iter(telling(text)), HashMap::<String, f64>::new());
        let mut hits = Vec::new();
        for skill in &self.skills {
            let mut own = HashMap::new();
            for (text, weight) in [&skill.name, &skill.suggests.join(" "), &skill.description].into_iter().zip(WEIGHTS)
            {
                telling(text)
                    .into_iter()
                    .filter(|word| wanted.contains(word))
                    .for_each(|word| _ = own.entry(word).or_insert(weight));
            }
            own.keys().for_each(|word| *having.entry(word.clone()).or_default() += 1.0);
            hits.extend((!own.is_empty()).then_some((skill, own)));
        }
        let score = |own: &HashMap<String, f64>| {
            own.iter().map(|(word, weight)| (weight * 1e6 / having[word].sqrt()) as u64).sum::<u64>()
        };
        hits.sort_by_cached_key(|(_, own)| std::cmp::Reverse(score(own)));
        let sorted = |own: HashMap<String, f64>| Vec::from_iter(std::collections::BTreeSet::from_iter(own.into_keys()));
        hits.into_iter().map(|(skill, own)| (skill, own.values().sum(), sorted(own))).collect()
    }

    pub fn search(&self, text: &str) -> Vec<&Skill> {
        self.matching(text).into_iter().map(|(skill, ..)| skill).collect()
    }

    /// The project's own skills that fit this work, then those that they link to, each with the reason.
    pub fn suited(&self, text: &str) -> Vec<(&Skill, String)> {
        const MOST: usize = 8;
        let fitting = self
            .matching(text)
            .into_iter()
            .filter(|(skill, weight, _)| *weight >= ENOUGH_TO_OFFER && !skill.is_program());
        let mut suited: Vec<_> =
            fitting.take(MOST).map(|(skill, _, words)| (skill, format!("matches {}", words.join(", ")))).collect();
        for (from, _) in suited.clone() {
            for to in from.links.iter().filter_map(|link| self.target(from, link)) {
                if suited.len() < 2 * MOST && suited.iter().all(|(skill, _)| skill.path != to.path) {
                    suited.push((to, format!("linked from {}", from.name)));
                }
            }
        }
        suited
    }

    /// Of several with that name, the nearest.
    pub fn target(&self, from: &Skill, link: &Link) -> Option<&Skill> {
        let shared = |skill: &&Skill| skill.path.iter().zip(&from.path).take_while(|(one, other)| one == other).count();
        self.skills.iter().filter(|skill| skill.name.eq_ignore_ascii_case(&link.skill)).max_by_key(shared)
    }

    pub fn incoming<'a>(&'a self, to: &'a Skill) -> impl Iterator<Item = (&'a Skill, &'a Link)> {
        let links = self.skills.iter().flat_map(|from| from.links.iter().map(move |link| (from, link)));
        links.filter(|(from, link)| {
            link.skill.eq_ignore_ascii_case(&to.name)
                && self.target(from, link).is_some_and(|found| found.path == to.path)
        })
    }
}
