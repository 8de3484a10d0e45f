//! `grid context …` and `grid adapter …`

use std::path::PathBuf;

use grid_api::{ListMemory, ShowCard};
use grid_context::{Adapters, DEFAULT_BUDGET, Pack, PastCommit, State, Wanted};
use grid_core::{CardRef, Refusal, memory::Entry};
use serde_json::json;

use super::root;
use crate::{
    context::{Context, block_on},
    output::{BOLD, DIM, Done, PLAIN, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Write a card's pack beside the session's state, and list it
    Build(Args),
    /// List what a card's pack has, and why
    Show(Args),
    /// Print a card's pack as Markdown
    Export(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The card, if this is not its session or worktree
    #[arg(value_name = "REF")]
    named: Option<CardRef>,
    /// The same, as a flag
    #[arg(long, alias = "id", alias = "task-id", value_name = "REF", conflicts_with = "named")]
    card: Option<CardRef>,
    /// Describe the work, in place of a card
    #[arg(long, conflicts_with_all = ["named", "card"], allow_hyphen_values = true)]
    text: Option<String>,
    /// The most tokens, at four bytes each
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Use this adapter [default: the one that the card's words suggest]
    #[arg(long, value_name = "ID")]
    adapter: Option<String>,
}

impl Args {
    /// Where the work is, what it asks, and what its project remembers.
    fn subject(&self, cx: &Context) -> Result<(PathBuf, String, Vec<Entry>), Refusal> {
        if let Some(text) = &self.text {
            return Ok((root(), text.clone(), Vec::new()));
        }
        let page = cx.read(&ShowCard { card: cx.card(self.named.clone().or(self.card.clone()))? })?.reply;
        let (card, projects) = (page.summary.card, cx.projects()?.get());
        let checkout = projects.project(&card.project)?.repos.first().map(|repo| repo.path.clone());
        let memory = |project| cx.read(&ListMemory { project, tab: None }).map(|list| list.reply.entries);
        let memory = [memory(Some(card.project))?, memory(None)?].concat();
        Ok((card.worktree.or(checkout).unwrap_or_else(root), format!("{}\n{}", card.title, page.body), memory))
    }

    fn pack(&self, cx: &Context) -> Result<Pack, Refusal> {
        let (root, text, memory) = self.subject(cx)?;
        let adapters = Adapters::of(&root)?;
        let adapter =
            self.adapter.as_deref().map(|id| adapters.named(id)).transpose()?.or_else(|| adapters.suited(&text));
        let history = block_on(grid_git::knowledge::recent_commits(&root))?
            .into_iter()
            .map(|(subject, files)| PastCommit { subject, files });
        Pack::build(
            &root,
            Wanted { text: &text, budget: self.budget, adapter, memory: &memory, history: &Vec::from_iter(history) },
        )
    }
}

fn word(pack: &Pack, text: &mut Text) {
    let rows = pack
        .items
        .iter()
        .map(|item| [(BOLD, item.name.clone()), (DIM, item.tokens.to_string()), (PLAIN, item.why.clone())]);
    text.table(&Vec::from_iter(rows));
    text.line(format!(
        "{} of {} tokens · {}",
        pack.tokens,
        pack.budget,
        pack.adapter.as_deref().unwrap_or("no adapter")
    ));
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Show(args) => args.pack(cx).and_then(|pack| cx.answer(&pack, |text| word(&pack, text))),
            Verb::Export(args) => {
                let markdown = args.pack(cx)?.markdown();
                cx.answer(&json!({ "markdown": markdown }), |text| {
                    markdown.split_inclusive('\n').for_each(|line| _ = text.add_keeping_crlf(PLAIN, line))
                })
            }
            Verb::Build(args) => {
                let pack = args.pack(cx)?;
                let (state, mut data) = (State::of(&pack.root), json!(pack));
                let path = state.folder.join("context.md");
                state.create().and_then(|_turn| grid_store::write_durably(&path, pack.markdown()))?;
                data["path"] = json!(path);
                cx.answer(&data, |text| {
                    word(&pack, text);
                    text.labelled("file", path.to_string_lossy());
                })
            }
        }
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum AdapterVerb {
    /// List the adapters
    #[command(alias = "ls")]
    List,
    /// Show one adapter
    #[command(group = clap::ArgGroup::new("which").required(true))]
    Show {
        /// Such as code or code_adapter
        #[arg(value_name = "ID", group = "which")]
        named: Option<String>,
        /// The same, as a flag
        #[arg(long, group = "which")]
        id: Option<String>,
    },
}

impl AdapterVerb {
    pub fn run(self, cx: &Context) -> Done {
        let adapters = Adapters::of(&root())?;
        let AdapterVerb::Show { named, id } = self else {
            let all: Vec<_> = adapters.0.values().collect();
            return cx.answer(&json!({ "adapters": all }), |text| {
                text.table(&Vec::from_iter(all.iter().map(|one| [(BOLD, &one.id), (PLAIN, &one.applies_to)])));
            });
        };
        let adapter = adapters.named(&named.or(id).unwrap_or_default())?;
        cx.answer(&json!({ "adapter": adapter }), |text| {
            text.add(BOLD, &adapter.id).line(format!(" · {}", adapter.applies_to));
            let lists = [
                ("keywords", &adapter.keywords),
                ("favours", &adapter.files),
                ("leaves out", &adapter.ignore),
                ("review focus", &adapter.review_focus),
            ];
            lists
                .iter()
                .filter(|(_, list)| !list.is_empty())
                .for_each(|(name, list)| _ = text.labelled(name, list.join(" ")));
        })
    }
}
