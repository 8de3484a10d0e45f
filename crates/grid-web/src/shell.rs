//! The static page around every view. It holds nothing of the user's, so it needs no token.

use std::sync::LazyLock;

use maud::{DOCTYPE, Html, html};

use crate::{action::hint, assets, dialogs, palette, parts::icon};

/// The paths that the shell is served at.
pub const PAGES: [&str; 8] =
    ["/", "/queue", "/agents", "/usage", "/card/{card}", "/card/{card}/{tab}", "/settings", "/settings/{page}"];

pub const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn shell() -> &'static str {
    static SHELL: LazyLock<String> = LazyLock::new(|| draw().into_string());
    &SHELL
}

fn draw() -> Html {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Grid" }
                script type="module" src=(assets::path(assets::SCRIPT)) {}
                link rel="stylesheet" href=(assets::path(assets::STYLE));
                link rel="preload" href=(assets::path(assets::FONT)) as="font" crossorigin;
                link rel="icon" href=(assets::path(assets::ICON));
            }
            body {
                (Html::from_already_escaped_const(include_str!("../assets/icons.svg")))
                (top_bar())
                main #main tabindex="-1" { noscript { p.lost { "The board needs JavaScript." } } }
                #notices role="status" {}
                dialog #dialog aria-labelledby="dialog-title" {}
                template #capture { (dialogs::capture()) }
                template #palette { (palette::frame()) }
                template #keys { (dialogs::keys()) }
                template #signed-out { (signed_out()) }
                template #toast { .toast { div {} button.button.quiet.square type="button" data-dismiss aria-label="Dismiss" { (icon("x")) } } }
            }
        }
    }
}

fn top_bar() -> Html {
    html! {
        header.top {
            a.brand href="/" aria-label="Grid" { (icon("logo")) span { "Grid" } }
            nav aria-label="Main" {
                a href="/" data-section="board" data-key="g b" { "Board" }
                a href="/queue" data-section="queue" data-key="g q" { "Queue" span #waiting.count.urgent hidden {} }
                a href="/agents" data-section="agents" data-key="g a" { "Agents" }
                a href="/usage" data-section="usage" data-key="g u" { "Usage" }
                a href="/settings" data-section="settings" data-key="g s" { "Settings" }
            }
            span #offline.pill.warn role="status" hidden { "Reconnecting…" }
            .spacer {}
            button.button.finder type="button" data-dialog="#palette" data-key="mod+k" title="Search or run a command" {
                (icon("search")) span { "Search or run a command" } kbd aria-hidden="true" data-mod { "K" }
            }
            button.button.quiet.square.wide-only type="button" data-dialog="#keys" data-key="?" aria-label="Keyboard shortcuts" { (icon("keys")) }
            button.button.quiet.square type="button" data-theme-switch aria-label="Switch theme" { (icon("theme")) }
            button.button.primary.capture type="button" data-dialog="#capture" data-key="c" data-key-too="mod+n" title="New card" {
                (icon("plus")) span { "New card" } (hint("c"))
            }
        }
    }
}

fn signed_out() -> Html {
    html! {
        main #main tabindex="-1" data-title="Sign in" data-section="" {
            .lost {
                h1 { "This browser is not signed in" }
                p { "A link to the board works once, for 15 minutes. Get a new one in your own terminal:" }
                pre { "grid open" }
            }
        }
    }
}
