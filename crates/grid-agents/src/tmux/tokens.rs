//! Counting tokens from Claude Code's own transcript, since no hook has them.

use std::{
    collections::{BTreeMap, HashMap},
    fs::{self, File},
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use grid_core::spend::{Money, Usage};
use serde::Deserialize;

#[derive(Deserialize)]
struct Entry {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    model: String,
    usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
}

#[derive(Default)]
pub struct Counter {
    read_to: HashMap<PathBuf, u64>,
    /// Each block of a message repeats its usage.
    messages: HashMap<String, (String, Usage)>,
}

impl Counter {
    /// The totals by model, subagents included. Only what is new since the last call is read.
    pub fn totals(&mut self, transcript: &Path) -> BTreeMap<String, Usage> {
        let subagents = fs::read_dir(transcript.with_extension("").join("subagents")).into_iter().flatten().flatten();
        for path in subagents.map(|entry| entry.path()).chain([transcript.into()]) {
            if path.is_file() && path.extension().is_some_and(|kind| kind == "jsonl") {
                let _ = self.read(path);
            }
        }
        let mut totals = BTreeMap::<_, Usage>::new();
        self.messages.values().for_each(|(model, usage)| *totals.entry(model.clone()).or_default() += *usage);
        totals
    }

    fn read(&mut self, path: PathBuf) -> io::Result<()> {
        let (mut file, mut line) = (BufReader::new(File::open(&path)?), Vec::new());
        let at = self.read_to.entry(path).or_default();
        file.seek(SeekFrom::Start(*at))?;
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if let Ok(Entry { message: Message { id, model, usage } }) = serde_json::from_slice(&line) {
                let input = usage
                    .input_tokens
                    .saturating_add(usage.cache_read_input_tokens)
                    .saturating_add(usage.cache_creation_input_tokens);
                self.messages.insert(id, (model, Usage::reported(Some((input, usage.output_tokens)), Some(Money(0)))));
            }
            *at += line.drain(..).len() as u64;
        }
        Ok(())
    }
}
