//! A context pack: the skills, memory, documents and files for one piece of work, within a budget of tokens.

use std::path::{Path, PathBuf};

use grid_core::memory::Entry;
use serde::Serialize;

use crate::{
    Adapter, Catalog, PastCommit,
    files::{holds_secret, text_of},
    ranking::rank,
    words::telling,
};

pub const DEFAULT_BUDGET: usize = 20_000;
const BYTES_PER_TOKEN: usize = 4;
/// For an item's heading and fence.
const FRAME_BYTES: usize = 24;
/// Skills and memory may take this part of the budget, and so may any one file.
const SHARE: usize = 3;

pub struct Wanted<'a> {
    /// The card's title and body.
    pub text: &'a str,
    pub budget: usize,
    pub adapter: Option<&'a Adapter>,
    pub memory: &'a [Entry],
    pub history: &'a [PastCommit],
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Skill,
    Memory,
    Document,
    File,
}

#[derive(Serialize)]
pub struct Item {
    pub kind: Kind,
    /// Its path from the root, or for memory its tab.
    pub name: String,
    pub tokens: usize,
    pub why: String,
    #[serde(skip)]
    text: String,
}

#[derive(Serialize)]
pub struct Pack {
    pub root: PathBuf,
    pub adapter: Option<String>,
    pub review_focus: Vec<String>,
    pub budget: usize,
    pub tokens: usize,
    pub items: Vec<Item>,
}

fn tokens(name: &str, bytes: usize) -> usize {
    (name.len() + bytes + FRAME_BYTES).div_ceil(BYTES_PER_TOKEN)
}

impl Pack {
    pub fn build(root: &Path, Wanted { text, budget, adapter, memory, history }: Wanted) -> Self {
        let review_focus = adapter.map(|adapter| adapter.review_focus.clone()).unwrap_or_default();
        let mut pack = Self {
            root: root.into(),
            adapter: adapter.map(|adapter| adapter.id.clone()),
            review_focus,
            budget,
            tokens: 0,
            items: Vec::new(),
        };
        let (catalog, wanted) = (Catalog::scan(root), telling(text));
        for (skill, why) in catalog.suited(text) {
            pack.add(
                Kind::Skill,
                catalog.relative(&skill.path).display().to_string(),
                skill.text().unwrap_or_else(|refusal| format!("{}\n\n{}", skill.body, refusal.message)),
                why,
                budget / SHARE,
            );
        }
        for entry in memory {
            let shared: Vec<_> = telling(&entry.text()).into_iter().filter(|word| wanted.contains(word)).collect();
            if !shared.is_empty() {
                pack.add(
                    Kind::Memory,
                    entry.tab.to_string(),
                    entry.text(),
                    format!("matches {}", shared.join(", ")),
                    budget / SHARE,
                );
            }
        }
        for file in rank(root, text, adapter, history) {
            let room = (budget - pack.tokens).min(if text.contains(&file.path) { budget } else { budget / SHARE });
            if let Some(content) =
                (tokens(&file.path, file.bytes) <= room).then(|| text_of(&root.join(&file.path))).flatten()
            {
                let is_document = [".md", ".mdx", ".rst", ".txt"].iter().any(|ending| file.path.ends_with(ending));
                pack.add(if is_document { Kind::Document } else { Kind::File }, file.path, content, file.why, budget);
            }
        }
        pack
    }

    fn add(&mut self, kind: Kind, name: String, text: String, why: String, up_to: usize) {
        let tokens = tokens(&name, text.len());
        if self.tokens + tokens <= up_to && !holds_secret(&text) {
            self.tokens += tokens;
            self.items.push(Item { kind, name, tokens, why, text });
        }
    }

    /// Each item is fenced with more backticks than it holds.
    pub fn markdown(&self) -> String {
        let section = |item: &Item| {
            let fence = "`".repeat(item.text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
            format!("## {}\n\n{fence}\n{}\n{fence}\n", item.name.escape_debug(), item.text.trim_end())
        };
        Vec::from_iter(self.items.iter().map(section)).join("\n")
    }
}
