//! Text that people and agents wrote. Markdown gives it emphasis and shape, but it can never supply a tag, a script, a
//! link into the board or a remote image: raw HTML is shown as text, and links and images are drawn here.

use std::{path::Path, sync::LazyLock};

use grid_core::Slug;
use grid_core::text::folder_name;
use maud::{Html, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream};
use regex_lite::Regex;

use crate::{
    address,
    highlight::Painter,
    parts::{exactly, icon, is_web_address},
    paths,
};

const MOST_BYTES_COLOURED: usize = 16 << 10;

/// Draws text for one card, whose Code view its paths open.
#[derive(Clone, Copy)]
pub struct Prose<'a>(pub &'a Slug);

impl Prose<'_> {
    /// A path in the card's worktree or logs is shown from there on.
    pub fn chip(self, path: &str, line: Option<u32>) -> Html {
        let under = |folder: &str| path.split_once(&format!("/{folder}/{}/", self.0)).map(|(_, rest)| rest);
        let (short, address) = match (under("logs"), under("worktrees")) {
            (Some(name), _) => (Some(name), address::log(self.0, name)),
            // Where the home's path has a space in it, only the part after that was found.
            (_, Some(rest)) if !path.starts_with('/') => (Some(rest), address::code(self.0, rest, line)),
            (_, rest) => (rest, address::code(self.0, path, line)),
        };
        let short = short.filter(|_| !path.contains(char::is_whitespace));
        html! { a.chip href=(address) title=[short.map(|_| path)] { (exactly(short.unwrap_or(path))) @if let Some(line) = line { ":" (line) } } }
    }

    pub fn log(self, log: &Path) -> Html {
        html! { a.button.small href=(address::log(self.0, &folder_name(log))) { (icon("file")) "Log" } }
    }

    fn with_chips(self, text: &str, is_code: bool) -> Html {
        let mut at = 0;
        html! {
            @for found in paths::find(text, is_code) {
                (exactly(&text[std::mem::replace(&mut at, found.span.end)..found.span.start])) (self.chip(found.path, found.line))
            }
            (exactly(&text[at..]))
        }
    }

    /// Every character as it is, with chips.
    pub fn plain(self, text: &str) -> Html {
        self.with_chips(text, false)
    }

    /// What a program printed, less its colours.
    pub fn output(self, text: &str) -> Html {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:?]*[A-Za-z]").expect("it is valid"));
        self.plain(&COLOUR.replace_all(text, "").replace("\r\n", "\n").replace('\r', "\n"))
    }

    fn code(self, code: &str) -> Html {
        match paths::find(code, true)[..] {
            [ref only] if only.span == (0..code.len()) => self.chip(only.path, only.line),
            _ if code.starts_with('/') && code.contains(&format!("/worktrees/{}/", self.0)) => self.chip(code, None),
            _ => html! { code { (self.with_chips(code, true)) } },
        }
    }

    /// `room` is how many more bytes of this text are worth colouring.
    fn block(self, language: &str, code: &str, room: &mut usize) -> Html {
        *room = room.saturating_sub(code.len());
        html! {
            pre tabindex="0" {
                @match (*room > 0).then(|| Painter::for_language(language)).flatten() {
                    Some(mut painter) => @for line in code.lines() { (painter.line(line, &[])) "\n" },
                    None => (self.plain(code)),
                }
            }
        }
    }

    fn link(self, target: &str, text: Html) -> Html {
        let file = paths::find(target, true).pop().filter(|found| found.span == (0..target.len()));
        html! {
            @if is_web_address(target) { (crate::parts::outside_link(target, text)) }
            @else if let Some(file) = file { a.link href=(address::code(self.0, file.path, file.line)) { (text) } }
            @else { (text) " (" (exactly(target)) ")" }
        }
    }

    fn image(self, target: &str, alt: &str) -> Html {
        match target.rsplit_once("/attachments/").filter(|_| target.starts_with('/') && !target.starts_with("//")) {
            Some((_, name)) => html! { img data-attachment=(name) alt=(alt); },
            None => self.link(target, html! { "image: " (alt) }),
        }
    }

    pub fn markdown(self, text: &str) -> Html {
        let (mut events, mut room) = (TextMergeStream::new(parser(text)), MOST_BYTES_COLOURED);
        let ours = |markup: Html| Event::InlineHtml(markup.into_string().into());
        let safe = std::iter::from_fn(|| {
            Some(match events.next()? {
                Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => ours(self.plain(&text)),
                Event::Code(code) => ours(self.code(&code)),
                Event::Start(Tag::HtmlBlock) => ours(self.block("", &text_inside(&mut events), &mut room)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(name) = &kind { name } else { "" };
                    ours(self.block(language, &text_inside(&mut events), &mut room))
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
        html! {
            .prose {
                (Html::from_already_escaped(drawn))
                @if hides_words(text) { details.as-written { summary { "Markdown hides some of this. Show it as written" } pre tabindex="0" { (exactly(text)) } } }
            }
        }
    }
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
}

/// Link definitions and titles, the words after a fence's language, and a table's surplus cells are not drawn. The
/// next agent still reads them, so the owner must be able to.
fn hides_words(text: &str) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
    let shown = |event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => letters(&text),
        Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. } | Tag::Image { dest_url, .. }) => {
            letters(&dest_url)
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            letters(info.split(' ').next().unwrap_or_default()).min(16)
        }
        Event::TaskListMarker(is_ticked) => usize::from(is_ticked),
        _ => 0,
    };
    parser(text).reference_definitions().iter().next().is_some()
        || parser(text).map(shown).sum::<usize>() < letters(text)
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
        Prose(&"shop-1".parse().unwrap()).markdown(text).into_string()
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
        let page = drawn(
            "/h/worktrees/shop-1/src/a_b_c.rs:3, `/my home/worktrees/shop-1/a b.txt`, docs/shop-1/c.md and /h/logs/shop-1/test.log",
        );
        let links = [
            "path=%2Fh%2Fworktrees%2Fshop-1%2Fsrc%2Fa_b_c.rs&amp;line=3",
            "path=%2Fmy+home%2Fworktrees%2Fshop-1%2Fa+b.txt",
            "path=docs%2Fshop-1%2Fc.md",
            "log=test.log",
        ];
        for link in links {
            assert!(page.contains(&format!("href=\"/card/1/code?{link}\"")), "{link} in {page}");
        }
    }

    #[test]
    fn no_word_is_out_of_the_readers_reach() {
        for text in [
            "[//]: # (secret)",
            "[a](https://x.dev \"secret\")",
            "```sh secret\nls\n```",
            "| a |\n|---|\n| b | secret |",
            "`/bin/rm secret; cat /worktrees/shop-1/a.md`",
        ] {
            assert!(
                drawn(text).split('<').any(|tag| tag.split_once('>').is_some_and(|(_, text)| text.contains("secret"))),
                "{text}"
            );
        }
        assert!(!hides_words(
            "# A\n\n- [x] *b* [c](https://d.e) <https://f.g>\n\n```rust\nh\n```\n\n| i |\n|---|\n| j |"
        ));
        let printed = Prose(&"shop-1".parse().unwrap())
            .output("\x1b[31mred\x1b[0m \x1b]0;title\nFAILED a\u{feff} 👩\u{200d}💻")
            .into_string();
        let marked = |code| format!("<span class=\"unseen\">U+{code}</span>");
        assert_eq!(printed, format!("red {}]0;title\nFAILED a{} 👩\u{200d}💻", marked("001B"), marked("FEFF")));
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
