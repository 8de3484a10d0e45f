//! `grid plugin ls` and `grid plugin inspect`

use std::path::Path;

use grid_api::{ListPlugins, PluginView};
use grid_core::{Refusal, Stage, plugin::Summary};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN, Text},
};

/// Those from one stage are named together, as `review → deliver/verify/close`.
fn arrows(package: &Summary) -> String {
    let from_one = |arrows: &[(Stage, Stage)]| {
        format!("{} → {}", arrows[0].0, Vec::from_iter(arrows.iter().map(|(_, to)| to.as_str())).join("/"))
    };
    Vec::from_iter(package.arrows.chunk_by(|a, b| a.0 == b.0).map(from_one)).join(", ")
}

fn reach(plugin: &PluginView) -> Option<String> {
    match (plugin.enabled, plugin.except.join(", ")) {
        (true, none) if none.is_empty() => None,
        (false, none) if none.is_empty() => Some("disabled".into()),
        (true, some) => Some(format!("disabled for {some}")),
        (false, some) => Some(format!("only for {some}")),
    }
}

pub fn list(cx: &Context, with_trust: bool, project: Option<String>) -> Done {
    let list = cx.call(&ListPlugins { project })?;
    let row = |plugin @ PluginView { package, trust, .. }: &PluginView| {
        let about = match &package.signer {
            _ if !with_trust => package.description.clone(),
            Some(signer) if plugin.signature_holds => format!("{trust} · signed by {signer} · signature holds"),
            Some(signer) => format!("{trust} · signed by {signer} · signature does not hold"),
            None => format!("{trust} · unsigned"),
        };
        let last = Vec::from_iter(reach(plugin).into_iter().chain([about])).join(" · ");
        [(BOLD, package.name.clone()), (PLAIN, package.version.clone()), (PLAIN, arrows(package)), (PLAIN, last)]
    };
    cx.answer(&list, |text| {
        text.table(&list.plugins.iter().map(row).collect::<Vec<_>>());
        list.plugins.iter().for_each(|plugin| add_fault(text, plugin));
    })
}

pub fn add_fault(text: &mut Text, plugin: &PluginView) {
    plugin.fault.iter().for_each(|fault| _ = text.labelled("blocks", &fault.message).labelled("fix", &fault.fix));
}

/// All that the owner should know before it runs.
pub fn describe(text: &mut Text, package: &Summary) {
    let may = package.capabilities.iter().map(|capability| capability.meaning());
    let may = Vec::from_iter(["sees the card and the names of its changed files"].into_iter().chain(may));
    if !package.description.is_empty() {
        text.labelled("about", &package.description);
    }
    text.labelled("guards", arrows(package)).labelled("it", may.join(", and "));
    text.labelled("signer", package.signer.as_ref().map_or("none; it is unsigned", |signer| &signer.0));
}

fn add_settings(text: &mut Text, package: &Summary, values: Option<&serde_json::Value>) {
    for (key, property) in package.properties() {
        let meaning = property["description"].as_str().map(|meaning| format!(" · {meaning}")).unwrap_or_default();
        let is_required =
            package.schema.iter().filter_map(|schema| schema["required"].as_array()).flatten().any(|one| one == key);
        let value = match values.map_or(&property["default"], |values| &values[key]) {
            serde_json::Value::Null if is_required => "is required, and not set".into(),
            serde_json::Value::Null => "is not set".into(),
            value => format!("= {value}"),
        };
        text.labelled("setting", format!("{key} {value}{meaning}"));
    }
}

pub fn inspect(cx: &Context, plugin: &Path, project: Option<String>) -> Done {
    let heading = |text: &mut Text, package: &Summary| {
        text.add(BOLD, &package.name).line(format!(" {} · digest {}", package.version, package.digest));
        describe(text, package);
    };
    let is_name =
        !plugin.exists() && grid_core::project_name(&plugin.to_string_lossy()).is_ok_and(|name| *plugin == *name);
    if !is_name {
        let inspected = gridd::inspect(plugin)?;
        return cx.answer(&inspected, |text| {
            heading(text, &inspected.package);
            add_settings(text, &inspected.package, None);
            inspected.files.iter().for_each(|(name, size)| _ = text.labelled("file", format!("{name} · {size} bytes")));
        });
    }
    let found = cx.call(&ListPlugins { project })?.plugins.into_iter().find(|one| *plugin == *one.package.name);
    let view = found.ok_or_else(|| {
        Refusal::not_found(format!("no file, folder or plugin is named {}", plugin.display()), "grid plugin ls")
    })?;
    cx.answer(&view, |text| {
        heading(text, &view.package);
        text.labelled("trust", Vec::from_iter([view.trust.to_string()].into_iter().chain(reach(&view))).join(" · "));
        add_settings(text, &view.package, Some(&view.settings));
        add_fault(text, &view);
    })
}
