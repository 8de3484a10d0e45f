//! The browser board. Every view is drawn here from the API's replies, and every control posts to the API.
//!
//! The browser loads a static shell, asks for the view of its address, and morphs that in whenever a card changes.

mod action;
mod address;
mod assets;
mod board;
mod card;
mod dialogs;
mod highlight;
mod network;
mod palette;
mod parts;
mod paths;
mod prose;
mod queue;
mod refusal;
mod settings;
mod shell;
mod usage;

use grid_api::Route;
use grid_core::Refusal;
use maud::{Html, html};

use address::Params;
pub use assets::asset;
pub use refusal::Refused;
pub use shell::{PAGES, POLICY, shell};

/// Answers one route of the API.
pub trait Serves<R: Route> {
    fn serve(&self, request: R) -> impl Future<Output = Result<R::Reply, Refusal>> + Send;
}

macro_rules! every_route {
    ($($method:ident $path:literal $request:ident => $reply:ident;)+) => {
        /// Answers all of them.
        pub trait Api: Sync $(+ Serves<grid_api::$request>)+ {}
        impl<T: Sync $(+ Serves<grid_api::$request>)+> Api for T {}
    };
}
grid_api::routes!(every_route);

type Drawn<T = Html> = Result<T, Refusal>;

/// What fills the window under the top bar.
struct Page {
    title: String,
    /// The link of the top bar that it belongs to.
    section: &'static str,
    /// Its own path, where it was asked for by another.
    path: Option<String>,
    /// The only cards whose changes it shows. With none, any card's.
    watches: Option<Vec<String>>,
    content: Html,
}

impl Page {
    fn new(title: &str, section: &'static str, content: Html) -> Self {
        Self { title: title.into(), section, path: None, watches: None, content }
    }

    fn draw(self) -> Html {
        let watches = self.watches.map(|cards| cards.join(" "));
        html! {
            main #main tabindex="-1" data-title=(self.title) data-section=(self.section) data-path=[self.path]
                data-watches=[watches] { (self.content) }
        }
    }
}

/// The HTML of a page, a dialog or a part of one. A refusal is drawn in its place.
pub async fn view(api: &impl Api, path: &str, query: &str) -> String {
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    let drawn = match Params::read(query) {
        Ok(params) => route(api, &parts, &params).await,
        Err(refusal) => Err(refusal),
    };
    let instead = |refusal: Refusal| match parts[..] {
        ["dialog", ..] => dialogs::frame("That cannot be done", refusal::notice(&refusal, None)),
        ["part", ..] => refusal::notice(&refusal, None),
        _ => {
            let content = html! { .lost { h1 { "Nothing to show" } (refusal::notice(&refusal, None)) a.button href="/" { "Back to the board" } } };
            Page::new("Not found", "", content).draw()
        }
    };
    drawn.unwrap_or_else(instead).into_string()
}

async fn route(api: &impl Api, parts: &[&str], params: &Params) -> Drawn {
    match *parts {
        [] => board::page(api, params).await.map(Page::draw),
        ["queue"] => queue::page(api, params).await.map(Page::draw),
        ["agents"] => network::page(api, params).await.map(Page::draw),
        ["usage"] => usage::page(api, params).await.map(Page::draw),
        ["card", card, ref tab @ ..] => {
            Box::pin(card::page(api, card, tab.first().copied(), params)).await.map(Page::draw)
        }
        ["settings", ref page @ ..] => settings::page(api, page.first().copied(), params).await.map(Page::draw),
        ["dialog", name] => dialogs::named(api, name, params).await,
        ["part", "palette"] => palette::results(api, params).await,
        ["part", "projects"] => dialogs::project_options(api).await,
        ["part", "text"] => card::stream::part(api, params).await,
        _ => Err(no_such_page()),
    }
}

fn no_such_page() -> Refusal {
    Refusal::not_found("the board has no such page", "check the address")
}
