//! The Card tab: the body, read or being edited.

use grid_api::RewriteCard;
use maud::{Html, html};

use super::Open;
use crate::{
    action::{hint, post},
    address,
    parts::{icon, panel_with},
};

pub(super) fn tab(open @ Open { page, slug, prose, params, .. }: Open) -> Html {
    let reading = address::tab(slug, "card");
    if params.edit == Some(true) {
        // HTML drops a line end that opens a textarea, so one is given for it to drop.
        let fields = html! {
            textarea name="base" hidden { "\n" (page.body) }
            textarea.source name="body" autofocus aria-label="Body" data-images { "\n" (page.body) }
            footer {
                p.muted { "Markdown. Paste images here. What others write meanwhile is merged in." } .spacer {}
                button.button.quiet type="reset" data-set="edit=" { "Cancel" }
                button.button.primary { "Save" }
            }
        };
        let save = post(RewriteCard { card: open.card(), base: String::new(), body: String::new() }).then(reading);
        return save.form(&format!("body-{}", slug.number), "stack editor", fields);
    }
    let edit = html! { button #edit-body.button.small type="button" data-set="edit=true" data-key="e" { (icon("edit")) "Edit" (hint("e")) } };
    let text = html! { @if page.body.trim().is_empty() { p.muted { "The card says nothing yet." } } @else { (prose.markdown(&page.body)) } };
    panel_with("Description", edit, text)
}
