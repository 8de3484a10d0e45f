//! The gates, each with a form drawn from its schema, and the publishers' keys.

use grid_api::*;
use grid_core::{
    Code,
    plugin::{Fingerprint, Summary},
};
use maud::{Html, html};
use serde_json::Value;

use crate::{
    Api, Drawn,
    action::post,
    address::Params,
    parts::{Tone, exactly, fold, label, panel},
    refusal::notice,
};

pub async fn page(api: &impl Api, project: Option<&str>, path: Option<&str>) -> Drawn {
    let (plugins, keys) =
        (api.serve(ListPlugins { project: project.map(Into::into) }).await?.plugins, api.serve(ListKeys {}).await?);
    let mut drawn = Vec::new();
    for one in &plugins {
        let log = api.serve(ReadPluginLog { name: one.package.name.clone(), from: None }).await.unwrap_or_default();
        drawn.push(plugin(one, project, &log.text));
    }
    let candidate = match path {
        Some(path) => match api.serve(InspectPlugin { path: path.into() }).await {
            Ok(seen) => offer(&seen, path, project),
            Err(refusal) => html! { .row { (notice(&refusal, None)) } },
        },
        None => html! {},
    };
    Ok(html! {
        @for one in drawn { (one) }
        (panel("Install", html! { .rows {
            form #inspect.row.inline data-filter {
                input #plugin-path type="search" name="path" value=[path] autocomplete="off" spellcheck="false" aria-label="Path of a plugin"
                    placeholder="The path of a .gridplugin file or a plugin's folder, to look at first";
            }
            (candidate)
        } }))
        (panel("Publishers", html! { .rows {
            @for (key, is_trusted) in keys.trusted.iter().map(|key| (key, true)).chain(keys.revoked.iter().map(|key| (key, false))) {
                @let change = post(TrustKey { fingerprint: key.clone(), revoke: is_trusted });
                .row {
                    @if is_trusted { (Tone::Good.pill("Trusted")) } @else { (Tone::Bad.pill("Revoked")) }
                    span.line { code { (key) } }
                    (change.button(&format!("key-{is_trusted}-{key}"), "button small", if is_trusted { "Revoke" } else { "Trust again" }))
                }
            }
            (post(TrustKey { fingerprint: Fingerprint(String::new()), revoke: false }).form("trust-key", "row inline", html! {
                input name="fingerprint" required pattern="\\s*[0-9a-fA-F]{64}\\s*" autocomplete="off" spellcheck="false" aria-label="Fingerprint"
                    placeholder="A publisher's fingerprint, 64 hex digits";
                button.button { "Trust" }
            }))
        } }))
    })
}

fn heading(package: &Summary) -> Html {
    html! { .line { b { (package.name) } " " span.muted { (package.version) } span.note { (exactly(&package.description)) } } }
}

fn facts(package: &Summary) -> Html {
    html! {
        dl.receipt.flush {
            div { dt { "Guards" } dd { @for (from, to) in &package.arrows { (Tone::Off.pill(format!("{} → {}", label(from), label(to)))) } } }
            div { dt { "Reach" } dd {
                (Tone::Off.pill("Sees the card"))
                @for capability in &package.capabilities { (Tone::Warn.pill(label(capability.meaning()))) }
            } }
            div { dt { "Signer" } dd { @match &package.signer { Some(key) => code { (key) }, None => "None; it is unsigned" } } }
        }
    }
}

fn offer(Inspected { package, objection, .. }: &Inspected, path: &str, project: Option<&str>) -> Html {
    let install = post(InstallPlugin {
        path: path.into(),
        dev: false,
        accept: Some(package.digest.clone()),
        project: project.map(Into::into),
    });
    let install = install.then(Params::of_project(project).at("/settings/plugins"));
    html! {
        .row {
            (heading(package))
            @match objection.as_ref().map(|objection| objection.code) {
                None => (install.button("install", "button primary", "Install")),
                Some(Code::NeedsYourDecision) => (install.button("install-anyway", "button danger", "Install anyway")),
                Some(_) => {}
            }
        }
        (facts(package))
        @if let Some(objection) = objection {
            .row { @if objection.code == Code::NeedsYourDecision { (Tone::Warn.icon()) span.line { (objection.message) } } @else { (notice(objection, None)) } }
        }
    }
}

fn plugin(view @ PluginView { package, trust, .. }: &PluginView, project: Option<&str>, log: &str) -> Html {
    let (name, id) = (&package.name, format!("plugin-{}-{}", project.unwrap_or_default(), package.name));
    let enable = post(EnablePlugin { name: name.clone(), enabled: true, project: project.map(Into::into) });
    let latest = Vec::from_iter(log.lines().rev().take(40));
    html! {
        section.rows id=(id) aria-label=(name) {
            (enable.form(&format!("{id}-enabled"), "row setting", html! {
                (heading(package))
                @if !view.except.is_empty() { span.muted { @if view.enabled { "Off" } @else { "On" } " for " (view.except.join(", ")) } }
                (if view.fault.is_some() { Tone::Bad.pill("Blocking") } else { Tone::Off.pill(label(trust)) })
                @if *trust != Trust::Bundled {
                    input.switch type="checkbox" role="switch" name="enabled" aria-label={ "Enable " (name) } checked[view.enabled] data-as="json" data-sends;
                }
            }))
            @if let Some(fault) = &view.fault { .row { (notice(fault, None)) } }
            (facts(package))
            @for (key, property) in package.properties() { (setting(view, project, &format!("{id}-set-{key}"), key, property)) }
            @if *trust != Trust::Bundled {
                (fold(&format!("{id}-more"), false, html! { span.line.muted { "Latest calls, and removal" } }, html! {
                    @if latest.is_empty() { p.muted { "It has not been called." } }
                    @else { pre tabindex="0" { @for line in latest.iter().rev() { (exactly(line)) "\n" } } }
                    .answers { (post(RemovePlugin { name: name.clone() }).button(&format!("{id}-remove"), "button small danger", "Remove plugin")) }
                }))
            }
        }
    }
}

/// As `SetPluginSetting` reads it back.
fn typed(value: &Value) -> String {
    let is_line = |item: &Value| {
        item.as_str().is_some_and(|text| !text.is_empty() && text.trim() == text && !text.contains(['\n', '[']))
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(is_line) => Vec::from_iter(items.iter().map(typed)).join("\n"),
        other => other.to_string(),
    }
}

fn setting(view: &PluginView, project: Option<&str>, id: &str, key: &str, property: &Value) -> Html {
    let set = post(SetPluginSetting {
        name: view.package.name.clone(),
        key: key.into(),
        value: None,
        project: project.map(Into::into),
    });
    let (value, field) = (&view.settings[key], format!("{id}-value"));
    set.form(id, "row setting", html! {
        .line {
            label for=(field) { (exactly(property["title"].as_str().unwrap_or(&label(key)))) }
            span.note { (exactly(property["description"].as_str().unwrap_or_default())) }
        }
        button.button.small.primary.when-changed { "Save" }
        @if view.chosen.iter().any(|chosen| chosen == key) { (set.button(&format!("{id}-reset"), "button small quiet unless-changed", "Reset")) }
        @match (property["enum"].as_array(), property["type"].as_str()) {
            (Some(choices), _) => select id=(field) name="value" data-as="optional" {
                @if value.is_null() { option value="" {} }
                @for choice in choices { option value=(typed(choice)) selected[choice == value] { (typed(choice)) } }
            },
            (_, Some("boolean")) => input.switch id=(field) type="checkbox" role="switch" name="value" checked[*value == true] data-as="switch" data-sends;,
            (_, Some("integer" | "number")) => input id=(field) type="number" step="any" name="value" value=(typed(value)) data-as="optional";,
            _ => textarea id=(field) name="value" rows="1" spellcheck="false" { "\n" (typed(value)) },
        }
    })
}
