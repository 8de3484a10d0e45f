//! A transcript or a log. It is drawn a page at a time, and each page ends with where to ask for the next.

use grid_api::{ReadLog, ReadTranscript, ShowCard, TEXT_PAGE_BYTES, TextPage};
use grid_core::Slug;
use maud::{Html, html};

use crate::{Api, Drawn, address::Params, prose::Prose};

const PART: &str = "/part/text";

/// `params` names the log or the session. An update leaves the whole as it is, since it grows by itself.
pub(super) async fn whole(api: &impl Api, card: &Slug, params: Params) -> Drawn {
    let id = format!("stream-{}-{}", params.session.unwrap_or(0), params.log.as_deref().unwrap_or_default());
    let params = Params { card: Some(card.into()), ..params };
    let text = pages(api, card, &params).await?;
    Ok(
        html! { .stream id=(id) data-keep data-follows=(params.at(PART)) tabindex="0" role="group" aria-label="Output" { (text) } },
    )
}

pub async fn part(api: &impl Api, params: &Params) -> Drawn {
    let card = api.serve(ShowCard { card: params.card.clone().unwrap_or_default() }).await?.summary.card.slug;
    pages(api, &card, params).await
}

async fn pages(api: &impl Api, slug: &Slug, params: &Params) -> Drawn {
    let (card, from) = (slug.into(), params.from);
    let TextPage { mut text, from, mut next, size } = match params.log.clone() {
        Some(name) => api.serve(ReadLog { card, name, from }).await?,
        None => api.serve(ReadTranscript { card, session: params.session, from }).await?.page,
    };
    match (params.until, text.rfind('\n')) {
        (Some(until), _) => text.truncate(text.floor_char_boundary(until.saturating_sub(from) as usize)),
        // A line that the page cuts is left for the next one.
        (None, Some(end)) if next < size && (next - from) as usize == text.len() => {
            text.truncate(end + 1);
            next = from + text.len() as u64;
        }
        _ => {}
    }
    let asking = |from, until| Params { from: Some(from), until, ..params.clone() }.at(PART);
    let prose = Prose(slug);
    Ok(html! {
        @if from > 0 && (params.from.is_none() || params.until.is_some()) {
            button.button.small.more type="button" data-more=(asking(from.saturating_sub(TEXT_PAGE_BYTES), Some(from))) { "Show earlier" }
        }
        @if params.log.is_none() { (conversation(prose, &text)) } @else if !text.is_empty() { .printed { (prose.output(&text)) } }
        @if params.until.is_none() { span data-tail=(asking(next, None)) data-behind[next < size] {} }
    })
}

/// A transcript marks what the agent was told, what it called, and what came back, at the start of each line.
fn conversation(prose: Prose, text: &str) -> Html {
    let mark = |line: &str| ["> ", "$ ", "  | "].into_iter().find(|mark| line.starts_with(mark)).unwrap_or("");
    let lines: Vec<_> = text.lines().collect();
    html! {
        @for run in lines.chunk_by(|a, b| mark(a) == mark(b)) {
            @let said = Vec::from_iter(run.iter().map(|line| &line[mark(line).len()..])).join("\n");
            @match mark(run[0]) {
                "> " if run.len() > 8 => details.told { summary { (run[0][2..].chars().take(80).collect::<String>()) "… (" (run.len()) " lines)" } (prose.output(&said)) },
                "> " => .told { (prose.output(&said)) },
                "$ " => .called { (prose.output(&said)) },
                "  | " => .returned { (prose.output(&said)) },
                _ => .said { (prose.output(&said)) },
            }
        }
    }
}
