//! Which files a piece of work is likely to touch: by their words, their paths, and what earlier work touched.

use std::{collections::HashMap, path::Path};

use crate::{Adapter, SKILL_FILE, files::text_of, scan::walk, words};

/// BM25's usual two.
const SATURATION: f64 = 1.2;
const LENGTH_EFFECT: f64 = 0.75;
const PATH_WEIGHT: f64 = 2.0;
const LIKE_WORK_WEIGHT: f64 = 0.6;
const LATELY_WEIGHT: f64 = 0.4;
const ADAPTER_BOOST: f64 = 1.2;
/// How far a file's size counts against it.
const THRIFT: f64 = 0.3;
const MOST_WORDS: usize = 200;

pub struct PastCommit {
    pub subject: String,
    pub files: Vec<String>,
}

pub struct Ranked {
    /// From the root.
    pub path: String,
    pub bytes: usize,
    pub why: String,
    score: f64,
}

struct Counted {
    path: String,
    bytes: usize,
    /// For each wanted word that it has, by its position: how often in its text, and whether in its path.
    hits: Vec<(usize, u32, bool)>,
}

fn count(root: &Path, text: &str, wanted: &[String], adapter: Option<&Adapter>) -> Vec<Counted> {
    let places: HashMap<_, _> = wanted.iter().map(String::as_str).zip(0..).collect();
    walk(root, text, |entry| {
        let path = entry.path().strip_prefix(root).ok()?.to_str()?;
        let is_ignored =
            adapter.is_some_and(|adapter| adapter.ignore.iter().any(|glob| fast_glob::glob_match(glob, path)));
        let is_skills = entry.file_name() == SKILL_FILE || Path::new(path).iter().any(|part| part == ".grid");
        let text = (!is_ignored && !is_skills).then(|| text_of(entry.path()))??;
        let mut hits: Vec<_> = (0..wanted.len()).map(|place| (place, 0, false)).collect();
        words::for_each(&text, |word| places.get(word).into_iter().for_each(|place: &usize| hits[*place].1 += 1));
        words::for_each(path, |word| places.get(word).into_iter().for_each(|place| hits[*place].2 = true));
        hits.retain(|(_, times, in_path)| *times > 0 || *in_path);
        Some(Counted { path: path.into(), bytes: text.len(), hits })
    })
}

/// For each file, how much work like this has touched it, and how much recent work has. `history` has the newest first.
fn touched<'a>(history: &'a [PastCommit], wanted: &[String]) -> HashMap<&'a str, (f64, f64)> {
    let mut touched = HashMap::<_, (f64, f64)>::new();
    for (commit, age) in history.iter().zip(1..) {
        let shared = words::telling(&commit.subject).iter().filter(|word| wanted.contains(word)).count();
        // A sweeping commit says little about any one file.
        let share = 1.0 / (commit.files.len() as f64).sqrt();
        for file in &commit.files {
            let (like, lately) = touched.entry(file.as_str()).or_default();
            (*like, *lately) = (*like + share * shared as f64, *lately + share / f64::from(age).sqrt());
        }
    }
    touched
}

/// The best first.
pub fn rank(root: &Path, text: &str, adapter: Option<&Adapter>, history: &[PastCommit]) -> Vec<Ranked> {
    let wanted: Vec<_> = words::telling(text).into_iter().take(MOST_WORDS).collect();
    let (files, touched, mut having) =
        (count(root, text, &wanted, adapter), touched(history, &wanted), vec![0.0; wanted.len()]);
    files.iter().flat_map(|file| &file.hits).for_each(|(place, ..)| having[*place] += 1.0);
    let total = files.len() as f64;
    let usual_bytes = files.iter().map(|file| file.bytes as f64).sum::<f64>() / total + 1.0;
    let weight = |file: &Counted, &(place, times, in_path): &(usize, u32, bool)| {
        let (times, length) = (f64::from(times), 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * file.bytes as f64 / usual_bytes);
        let rarity = (1.0 + (total - having[place] + 0.5) / (having[place] + 0.5)).ln();
        rarity * (times * (SATURATION + 1.0) / (times + SATURATION * length) + if in_path { PATH_WEIGHT } else { 0.0 })
    };
    let by_words = |file: &Counted| file.hits.iter().map(|hit| weight(file, hit)).sum::<f64>();
    let most = |all: &mut dyn Iterator<Item = f64>| all.fold(f64::MIN_POSITIVE, f64::max);
    let best = most(&mut files.iter().map(by_words));
    let (most_like, most_lately) =
        (most(&mut touched.values().map(|one| one.0)), most(&mut touched.values().map(|one| one.1)));

    let ranked = |file: &Counted| {
        let (like, lately) = touched.get(file.path.as_str()).copied().unwrap_or_default();
        let is_named = file.path.contains(['/', '.']) && text.contains(&file.path);
        let favouring = adapter.filter(|adapter| adapter.favours(&file.path));
        let mut hits = file.hits.clone();
        hits.sort_by(|one, other| weight(file, other).total_cmp(&weight(file, one)));
        let reasons = [
            is_named.then(|| "the card names it".into()),
            (!hits.is_empty()).then(|| {
                format!("matches {}", Vec::from_iter(hits.iter().take(4).map(|hit| wanted[hit.0].as_str())).join(", "))
            }),
            (like > 0.0).then(|| "changed by similar commits".into()),
            favouring.map(|adapter| adapter.id.clone()),
        ];
        let worth = by_words(file) / best
            + LIKE_WORK_WEIGHT * like / most_like
            + LATELY_WEIGHT * lately / most_lately
            + if is_named { 100.0 } else { 0.0 };
        let score = worth * favouring.map_or(1.0, |_| ADAPTER_BOOST) / (file.bytes as f64 + 500.0).powf(THRIFT);
        let why = Vec::from_iter(reasons.into_iter().flatten()).join("; ");
        (is_named || !hits.is_empty() || like > 0.0).then(|| Ranked {
            path: file.path.clone(),
            bytes: file.bytes,
            why,
            score,
        })
    };
    let mut ranked: Vec<_> = files.iter().filter_map(ranked).collect();
    ranked.sort_by(|one, other| other.score.total_cmp(&one.score).then_with(|| one.path.cmp(&other.path)));
    ranked
}
