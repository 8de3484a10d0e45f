//! `grid context …` and `grid adapter …`

use grid_api::{CardPage, CardReply, ListMemory};
use grid_context::{Adapters, DEFAULT_BUDGET, Pack, State, Wanted};
use grid_core::Refusal;
use serde_json::json;

use super::{history, root};
use crate::{
    context::Context,
    output::{BOLD, DIM, Done, PLAIN, Text},
    which::Which,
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
    #[command(flatten)]
    which: Which,
    /// Describe the work, in place of a card
    #[arg(long, conflicts_with_all = ["named", "card"], allow_hyphen_values = true)]
    text: Option<String>,
    /// The most tokens, at four bytes each
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Use this adapter [default: the card's own, or the one that its words suggest]
    #[arg(long, value_name = "ID")]
    adapter: Option<String>,
}

impl Args {
    fn pack(&self, cx: &Context) -> Result<Pack, Refusal> {
        let page = self.text.is_none().then(|| self.which.page(cx)).transpose()?;
        let (mut root, mut text, mut memory) = (root(), self.text.clone().unwrap_or_default(), Vec::new());
        if let Some(CardPage { summary: CardReply { card, .. }, body, .. }) = &page {
            // On a runner neither of these is there, and the work is in the current folder.
            let checkout = cx
                .projects()?
                .get()
                .project(&card.project)
                .ok()
                .and_then(|project| Some(project.repos.first()?.path.clone()));
            (root, text) = (
                card.worktree.clone().or(checkout).filter(|folder| folder.is_dir()).unwrap_or(root),
                format!("{}\n{body}", card.title),
            );
            for project in [Some(card.project.clone()), None] {
                memory.extend(cx.read(&ListMemory { project, tab: None })?.reply.entries);
            }
        }
        let adapters = Adapters::of(&root)?;
        let named = self.adapter.as_deref().map(|id| adapters.named(id)).transpose()?;
        let adapter = named.or_else(|| adapters.chosen(page.as_ref().and_then(|page| page.adapter.as_deref()), &text));
        Ok(Pack::build(
            &root,
            Wanted { text: &text, budget: self.budget, adapter, memory: &memory, history: &history(&root)? },
        ))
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
                state.create().and_then(|_turn| grid_system::write_durably(&path, pack.markdown()))?;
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
