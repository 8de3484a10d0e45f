//! A refusal, with its reason and its fix.

use grid_api::MoveCard;
use grid_core::{Detail, Override, Refusal, Slug};
use maud::{Html, html};
use serde::Deserialize;

use crate::{
    action::post,
    parts::{Tone, exactly, label},
    prose::Prose,
};

/// What the browser sends to have a failed request's answer drawn.
#[derive(Deserialize)]
pub struct Refused {
    error: Refusal,
    request: serde_json::Value,
}

impl Refused {
    pub fn render(self) -> String {
        let card: Option<Slug> = self.request["card"].as_str().and_then(|card| card.parse().ok());
        let again = match (self.error.detail.as_deref(), serde_json::from_value::<MoveCard>(self.request)) {
            (Some(Detail::Gate(block)), Ok(asked)) => overriding(asked, &block.gate),
            _ => html! {},
        };
        html! { (notice(&self.error, card.as_ref())) (again) }.into_string()
    }
}

fn overriding(mut asked: MoveCard, gate: &str) -> Html {
    let field = format!("overrides.{}.reason", asked.overrides.len());
    asked.overrides.push(Override { gate: gate.into(), reason: String::new() });
    let id = format!("override-{}-{gate}", asked.card.0);
    let fields = html! {
        input name=(field) required aria-label="Reason for the override" placeholder="Reason, kept on the card" autocomplete="off";
        button.button { "Override" }
    };
    html! { details.override { summary { "Override the " (gate) " gate" } (post(asked).form(&id, "inline", fields)) } }
}

pub fn words(refusal: &Refusal, card: Option<&Slug>) -> Html {
    let text = |text: &str| card.map_or_else(|| exactly(text), |card| Prose(card).output(text));
    let (first, rest) = refusal.message.split_once('\n').unwrap_or((&refusal.message, ""));
    let (word, after) = first.split_at(first.find(' ').unwrap_or(0));
    let first = if word.chars().all(char::is_alphabetic) { label(word) + after } else { first.into() };
    html! {
        p.reason { (text(&first)) }
        @if !rest.is_empty() { pre tabindex="0" { (text(rest)) } }
        p.fix { b { "Fix" } " " (text(&refusal.fix)) }
    }
}

pub fn notice(refusal: &Refusal, card: Option<&Slug>) -> Html {
    html! { .refusal { (Tone::Bad.icon()) div { (words(refusal, card)) } } }
}
