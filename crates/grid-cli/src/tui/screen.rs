//! What the terminal shows, and loading it from the daemon.

use grid_api::{CardView, Columns, ListChanges, ListQueue, ReadPatch, ShowBoard};
use grid_core::{CardRef, Refusal, Slug, question::Item};
use gridd::Places;
use strum::{EnumIter, IntoStaticStr};

use crate::{context::running_client, parse::captured};

const CARDS_PER_STAGE: u32 = 200;

#[derive(Clone, Copy, PartialEq, Eq, EnumIter, IntoStaticStr)]
pub enum Tab {
    Card,
    Prompt,
    Context,
    Blockers,
    Review,
    Diff,
}

#[derive(Clone, PartialEq, Eq)]
pub enum View {
    Board,
    Queue,
    Card(Slug, Tab),
}

pub struct Page {
    pub text: String,
    /// The snapshots of a diff that is shown whole.
    pub shown: Option<Vec<String>>,
}

/// A command that waits for a yes, or for its last word to be typed.
pub struct Asking {
    pub question: String,
    pub words: Vec<String>,
    pub typed: Option<String>,
}

pub struct Screen {
    pub project: Option<String>,
    pub view: View,
    pub board: Option<Columns>,
    pub queue: Vec<Item>,
    pub page: Option<Page>,
    /// By name, so that a list which changes under it cannot aim a key at another card.
    pub chosen_card: Option<Slug>,
    pub chosen_item: Option<String>,
    pub scroll: usize,
    pub asking: Option<Asking>,
    pub said: Option<Result<String, Refusal>>,
    pub offline: Option<Refusal>,
}

pub struct Wanted {
    project: Option<String>,
    view: View,
    needs_page: bool,
}

pub struct Loaded {
    board: Columns,
    queue: Vec<Item>,
    page: Option<(View, Page)>,
}

impl Wanted {
    pub fn load(self, places: &Places) -> Result<Loaded, Refusal> {
        let client = running_client(places)?;
        let board = client.call(&ShowBoard {
            project: self.project.clone(),
            limit: Some(CARDS_PER_STAGE),
            ..ShowBoard::default()
        })?;
        let page = match &self.view {
            View::Card(slug, tab) if self.needs_page => {
                Some(page(places, slug, *tab).unwrap_or_else(|refusal| Page { text: refusal.to_string(), shown: None }))
            }
            _ => None,
        };
        Ok(Loaded {
            board,
            queue: client.call(&ListQueue { project: self.project })?.items,
            page: page.map(|page| (self.view, page)),
        })
    }
}

fn page(places: &Places, slug: &Slug, tab: Tab) -> Result<Page, Refusal> {
    let [group, verb] = match tab {
        Tab::Card => ["card", "show"],
        Tab::Prompt => ["prompt", "show"],
        Tab::Context => ["context", "show"],
        Tab::Blockers => ["workflow", "explain"],
        Tab::Review => ["review", "summary"],
        Tab::Diff => {
            let (client, card) = (running_client(places)?, CardRef::from(slug));
            let list = client.call(&ListChanges { card: card.clone(), limit: Some(0), ..ListChanges::default() })?;
            let patch = client.call(&ReadPatch { card, diff: list.diff, start: 0, end: None })?;
            let end = patch.next.map_or(format!("{} in all", grid_core::text::counted(list.total, "file")), |_| {
                format!("The diff is cut here. Read and approve it with grid review step {slug}.")
            });
            let shown =
                patch.next.is_none().then(|| list.snapshots.into_iter().map(|snapshot| snapshot.commit.0).collect());
            return Ok(Page { text: format!("{}\n{end}", patch.text), shown });
        }
    };
    Ok(Page { text: captured(places, &["grid", group, verb, &slug.to_string()])?, shown: None })
}

impl Screen {
    pub fn new(project: Option<String>) -> Self {
        let (view, queue) = (View::Board, Vec::new());
        Self {
            project,
            view,
            board: None,
            queue,
            page: None,
            chosen_card: None,
            chosen_item: None,
            scroll: 0,
            asking: None,
            said: None,
            offline: None,
        }
    }

    /// Only the card's own page follows it. A diff stays what was read, and the others are slow.
    pub fn wanted(&self) -> Wanted {
        let needs_page = self.page.is_none() || matches!(self.view, View::Card(_, Tab::Card));
        Wanted { project: self.project.clone(), view: self.view.clone(), needs_page }
    }

    pub fn take(&mut self, loaded: Result<Loaded, Refusal>) {
        self.offline = loaded.as_ref().err().cloned();
        let Ok(Loaded { board, queue, page }) = loaded else { return };
        (self.board, self.queue) = (Some(board), queue);
        self.page = page.filter(|(view, _)| *view == self.view).map(|(_, page)| page).or(self.page.take());
        self.chosen_card = self.card().or_else(|| self.cards().next()).map(|card| card.slug.clone());
        self.chosen_item = self.item().or(self.queue.first()).map(|item| item.id.clone());
    }

    pub fn cards(&self) -> impl Iterator<Item = &CardView> {
        self.board.iter().flat_map(|board| &board.columns).flat_map(|column| &column.cards)
    }

    pub fn card(&self) -> Option<&CardView> {
        self.cards().find(|card| Some(&card.slug) == self.chosen_card.as_ref())
    }

    pub fn item(&self) -> Option<&Item> {
        self.queue.iter().find(|item| Some(&item.id) == self.chosen_item.as_ref())
    }
}
