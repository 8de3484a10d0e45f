//! Text that people and agents wrote. Markdown gives it emphasis and shape, but it can never supply a tag, a script, a
//! link into the board or a remote image: raw HTML is shown as text, and links and images are drawn here.

use std::path::Path;

use grid_core::Slug;
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::{
    address,
    highlight::Painter,
    parts::{exactly, folder_name, icon, is_web_address},
    paths,
};

/// Draws text for one card, whose Code view its paths open.
#[derive(Clone, Copy)]
pub struct Prose<'a>(pub &'a Slug);

impl Prose<'_> {
    /// A path in the card's worktree or logs is shown from there on.
    pub fn chip(self, path: &str, line: Option<u32>) -> Markup {
        let inside = path.split_once(&format!("/{}/", self.0));
        let (shown, address) = match inside {
            Some((before, name)) if before.ends_with("/logs") => (name, address::log(self.0, name)),
            Some((_, rest)) => (rest, address::code(self.0, rest, line)),
            None => (path, address::code(self.0, path, line)),
        };
        html! { a.chip href=(address) title=[inside.map(|_| path)] { (exactly(shown)) @if let Some(line) = line { ":" (line) } } }
    }

    pub fn log(self, log: &Path) -> Markup {
        html! { a.button.small href=(address::log(self.0, &folder_name(log))) { (icon("file")) "Log" } }
    }

    fn with_chips(self, text: &str, is_code: bool) -> Markup {
        let (mut drawn, mut at) = (String::new(), 0);
        for found in paths::find(text, is_code) {
            drawn += &(exactly(&text[at..found.span.start]).0 + &self.chip(found.path, found.line).0);
            at = found.span.end;
        }
        PreEscaped(drawn + &exactly(&text[at..]).0)
    }

    /// Every character as it is, with chips.
    pub fn plain(self, text: &str) -> Markup {
        self.with_chips(text, false)
    }

    /// What a program printed, less its colours.
    pub fn output(self, text: &str) -> Markup {
        self.plain(&anstream::adapter::strip_str(text).to_string().replace("\r\n", "\n").replace('\r', "\n"))
    }

    fn code(self, code: &str) -> Markup {
        match paths::find(code, true)[..] {
            [ref only] if only.span == (0..code.len()) => self.chip(only.path, only.line),
            _ if code.starts_with('/') && code.contains(&format!("/{}/", self.0)) => self.chip(code, None),
            _ => html! { code { (self.with_chips(code, true)) } },
        }
    }

    fn block(self, language: &str, code: &str) -> Markup {
        html! {
            pre tabindex="0" {
                @match Painter::for_language(language) {
                    Some(mut painter) => @for line in code.lines() { (painter.line(line, &[])) "\n" },
                    None => (self.plain(code)),
                }
            }
        }
    }

    fn link(self, target: &str, text: Markup) -> Markup {
        let file = paths::find(target, true).pop().filter(|found| found.span == (0..target.len()));
        html! {
            @if is_web_address(target) { (crate::parts::outside_link(target, text)) }
            @else if let Some(file) = file { a.link href=(address::code(self.0, file.path, file.line)) { (text) } }
            @else { (text) " (" (exactly(target)) ")" }
        }
    }

    fn image(self, target: &str, alt: &str) -> Markup {
        match target.rsplit_once("/attachments/").filter(|_| target.starts_with('/') && !target.starts_with("//")) {
            Some((_, name)) => html! { img data-attachment=(name) alt=(alt); },
            None => self.link(target, html! { "image: " (alt) }),
        }
    }

    pub fn markdown(self, text: &str) -> Markup {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut events = TextMergeStream::new(Parser::new_ext(text, options));
        let ours = |markup: Markup| Event::InlineHtml(markup.0.into());
        let safe = std::iter::from_fn(|| {
            Some(match events.next()? {
                Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => ours(self.plain(&text)),
                Event::Code(code) => ours(self.code(&code)),
                Event::Start(Tag::HtmlBlock) => ours(self.block("", &text_inside(&mut events))),
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(name) = &kind { name } else { "" };
                    ours(self.block(language, &text_inside(&mut events)))
                }
                Event::Start(Tag::Link { dest_url, .. }) => {
                    ours(self.link(&dest_url, exactly(&text_inside(&mut events))))
                }
                Event::Start(Tag::Image { dest_url, .. }) => ours(self.image(&dest_url, &text_inside(&mut events))),
                // Alignment would need a style attribute, which the page's policy forbids.
                Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
                Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
                    level: under_title(level),
                    id: None,
                    classes: Vec::new(),
                    attrs: Vec::new(),
                }),
                Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(under_title(level))),
                Event::TaskListMarker(is_done) => ours(
                    html! { span.task role="img" aria-label=(if is_done { "done" } else { "to do" }) { (icon(if is_done { "good" } else { "waiting" })) } },
                ),
                other => other,
            })
        });
        let mut drawn = String::new();
        pulldown_cmark::html::push_html(&mut drawn, safe);
        html! { .prose { (PreEscaped(drawn)) } }
    }
}

fn under_title(level: HeadingLevel) -> HeadingLevel {
    level.max(HeadingLevel::H2)
}

/// Takes the events up to the end of the element that has just started.
fn text_inside<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> String {
    let (mut text, mut depth) = (String::new(), 0_usize);
    for event in events {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            Event::Text(more) | Event::Code(more) | Event::Html(more) | Event::InlineHtml(more) => text += &more,
            _ => text.push(' '),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn drawn(text: &str) -> String {
        Prose(&"shop-1".parse().unwrap()).markdown(text).0
    }

    #[test]
    fn html_and_odd_links_stay_text_and_no_image_is_fetched() {
        let page =
            drawn("<img src=x onerror=f()>\n\n[a](javascript:f()) [b](/#code=1) ![c](https://x.dev/c.png) <!-- d -->");
        for shown in
            ["&lt;img src=x onerror=f()&gt;", "a (javascript:f())", "b (/#code=1)", ">image: c</a>", "&lt;!-- d --&gt;"]
        {
            assert!(page.contains(shown), "{shown} in {page}");
        }
        assert!(!page.contains("<img"), "{page}");
    }

    #[test]
    fn paths_become_chips_of_the_code_view_or_the_log() {
        let page = drawn("/h/worktrees/shop-1/src/a_b_c.rs:3, `/my home/shop-1/a b.txt` and /h/logs/shop-1/test.log");
        for link in ["path=src%2Fa_b_c.rs&amp;line=3", "path=a+b.txt", "log=test.log"] {
            assert!(page.contains(&format!("href=\"/card/1/code?{link}\"")), "{link} in {page}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_text_supplies_a_tag_an_attribute_or_a_scheme(pieces in prop::collection::vec(prop::sample::select(vec![
            "<evil ", "evil=\"", ">", "\"", "'", "`", "```", "\n", "\n\n", "[", "]", "](", ")", "![", "<", "evil:", "https://a/",
            "/attachments/", "a/b.rs", "# ", "- [ ] ", "|", "|-|", "&#60;", "&quot;", "\\", " ", "é",
        ]), 0..24)) {
            let page = drawn(&pieces.concat());
            prop_assert!(!page.contains("<evil") && !page.contains("\"evil:") && !page.contains(" src="), "{page}");
            let outside_quotes = |tag: &str| tag.split('>').next().unwrap().split('"').step_by(2).any(|part| part.contains("evil"));
            prop_assert!(!page.split('<').any(outside_quotes), "{page}");
        }
    }
}
