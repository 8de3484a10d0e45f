//! Controls that write. Each carries a typed request of the API, which `assets/js/actions.js` posts as it is, or with
//! a form's fields in place of the keys that they name.

use grid_api::Route;
use maud::{Html, ToHtml, html};

pub struct Action {
    route: &'static str,
    json: String,
    then: Option<String>,
    key: Option<String>,
    is_off: bool,
    is_pressed: Option<bool>,
}

pub fn post<R: Route>(request: R) -> Action {
    let json = serde_json::to_string(&request).unwrap_or_default();
    Action { route: R::PATH, json, then: None, key: None, is_off: false, is_pressed: None }
}

impl Action {
    /// Where to go once it is done.
    pub fn then(self, address: String) -> Self {
        Self { then: Some(address), ..self }
    }

    pub fn key(self, key: impl ToString) -> Self {
        Self { key: Some(key.to_string()), ..self }
    }

    pub fn off_if(self, is_off: bool) -> Self {
        Self { is_off, ..self }
    }

    /// For one of several choices.
    pub fn pressed(self, is_pressed: bool) -> Self {
        Self { is_pressed: Some(is_pressed), ..self }
    }

    /// The id keeps an update from turning the button that has the focus into another.
    pub fn button(&self, id: &str, class: &str, label: impl ToHtml) -> Html {
        html! {
            button id=(id) class=(class) type="button" data-post=(self.route) data-json=(self.json) data-then=[&self.then]
                data-key=[&self.key] aria-pressed=[self.is_pressed] disabled[self.is_off] {
                (label) @if let Some(key) = &self.key { (hint(key)) }
            }
        }
    }

    /// The id also names its draft, which outlives the page.
    pub fn form(&self, id: &str, class: &str, fields: Html) -> Html {
        html! {
            form id=(id) class=(class) data-post=(self.route) data-json=(self.json) data-then=[&self.then] { (fields) }
        }
    }
}

/// A key's cap, which is no part of its control's name.
pub fn hint(key: &str) -> Html {
    html! { kbd aria-hidden="true" { @if key.chars().all(char::is_uppercase) { "⇧" } (key.to_uppercase()) } }
}

pub fn opens(address: &str, class: &str, label: &str, key: Option<&str>) -> Html {
    html! {
        button id={ "open-" (label.to_lowercase().replace(' ', "-")) } class=(class) type="button" data-dialog=(address) data-key=[key] {
            (label) @if let Some(key) = key { (hint(key)) }
        }
    }
}
