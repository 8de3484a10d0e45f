//! Small pieces that several views draw.

use std::fmt::Display;

use grid_api::SessionView;
use grid_core::{Millis, SessionStatus, Slug, Stage, review::Severity};
use maud::{Html, ToHtml, html};

use crate::address;

/// How something stands, whatever its own vocabulary calls that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Warn,
    Busy,
    Waiting,
    Off,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Warn => "warn",
            Tone::Busy => "busy",
            Tone::Waiting => "waiting",
            Tone::Off => "off",
        }
    }

    pub fn icon(self) -> Html {
        html! { svg.icon.(self.class()) aria-hidden="true" { use href={ "#i-" (self.class()) } {} } }
    }

    pub fn pill(self, label: impl ToHtml) -> Html {
        html! { span.pill.(self.class()) { (label) } }
    }
}

pub fn icon(name: &str) -> Html {
    html! { svg.icon aria-hidden="true" { use href={ "#i-" (name) } {} } }
}

/// `very-hard` as `Very hard`.
pub fn label(word: impl Display) -> String {
    let word = word.to_string().replace('-', " ");
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn stage_icon(stage: Stage) -> Html {
    html! { svg.icon.{ "stage-" (stage) } aria-hidden="true" { use href={ "#i-" (stage) } {} } }
}

pub fn severity(severity: Severity) -> Html {
    html! { svg.icon.(severity) role="img" aria-label=(label(severity)) { use href={ "#i-" (severity) } {} } }
}

pub fn agent(session: &SessionView) -> Html {
    let tone = match session.status {
        SessionStatus::Running => Tone::Busy,
        SessionStatus::Waiting | SessionStatus::Paused => Tone::Warn,
        SessionStatus::Failed => Tone::Bad,
        SessionStatus::Queued => Tone::Waiting,
        SessionStatus::Idle | SessionStatus::Stopped => Tone::Off,
    };
    html! {
        span.agent {
            span.dot.(tone.class()) {} (label(session.role)) " " (session.status)
            @if let Some(at) = session.resumes_at { " until " (time(at)) }
        }
    }
}

/// The browser rewrites it in the reader's own time zone.
pub fn time(at: Millis) -> Html {
    let at = jiff::Timestamp::from_millisecond(at).unwrap_or_default();
    html! { time datetime=(at) { (at.strftime("%b %-d, %H:%M UTC")) } }
}

pub fn card_link(card: &Slug) -> Html {
    html! { a.ref href=(address::card(card)) { (card) } }
}

pub fn options<T: Display + PartialEq>(all: &[T], chosen: Option<&T>) -> Html {
    html! { @for one in all { option value=(one) selected[chosen == Some(one)] { (label(one)) } } }
}

/// One entry of a `dl`.
pub fn fact(name: &str, value: impl ToHtml) -> Html {
    html! { div { dt { (name) } dd { (value) } } }
}

pub fn panel(heading: &str, content: Html) -> Html {
    panel_with(heading, html! {}, content)
}

/// `aside` stands at the far end of the heading.
pub fn panel_with(heading: &str, aside: Html, content: Html) -> Html {
    html! {
        section.panel id={ "panel-" (heading.to_lowercase().replace(' ', "-")) } {
            header { h2 { (heading) } .spacer {} (aside) }
            (content)
        }
    }
}

/// One line, with the rest on a click. The line stands beside the summary, because a link may not be inside one.
pub fn fold(id: &str, is_open: bool, line: Html, rest: Html) -> Html {
    let row = format!("{id}-line");
    html! {
        .fold id={ (id) "-fold" } {
            .row id=(row) { (line) details id=(id) open[is_open] { summary data-item aria-labelledby=(row) { (icon("chevron")) } } }
            .fold-body { (rest) }
        }
    }
}

pub fn empty(symbol: &str, heading: &str, text: impl ToHtml) -> Html {
    html! { .empty { (icon(symbol)) h2 { (heading) } p { (text) } } }
}

/// A link to another site, which only the web's own schemes can be.
pub fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

pub fn outside_link(address: &str, text: impl ToHtml) -> Html {
    html! {
        @if is_web_address(address) { a.link href=(address) target="_blank" rel="noopener noreferrer" title=(address) { (text) } }
        @else { (text) }
    }
}

/// Joiners and selectors shape other scripts and emoji, so they only hide something beside ASCII.
fn is_unseen(c: char, before: &str) -> bool {
    match c as u32 {
        0x200c..=0x200f | 0xfe00..=0xfe0f => before.chars().next_back().is_none_or(|before| before.is_ascii()),
        0xad
        | 0x34f
        | 0x61c
        | 0x115f
        | 0x1160
        | 0x180e
        | 0x200b
        | 0x2028..=0x202e
        | 0x2060..=0x206f
        | 0x3164
        | 0xfeff
        | 0xffa0 => true,
        0xe0000..=0xe0fff => true,
        _ => c.is_control() && !matches!(c, '\t' | '\n'),
    }
}

/// Text in which no character can hide, or reorder what is read.
pub fn exactly(text: &str) -> Html {
    let mut from = 0;
    html! {
        @for (at, c) in text.char_indices().filter(|(at, c)| is_unseen(*c, &text[..*at])) {
            (text[std::mem::replace(&mut from, at + c.len_utf8())..at])
            span.unseen { @if c == '\r' { "CR" } @else { (format!("U+{:04X}", c as u32)) } }
        }
        (text[from..])
    }
}
