//! Grid's hook in a folder's `.claude/settings.local.json`, for a Claude Code that another runtime starts.

use grid_core::text::clean;
use serde_json::{Value, json};

pub use super::{tools::ToolUse, wire::hook_decision};

pub const SETTINGS_FILE: &str = ".claude/settings.local.json";
/// It names no path, so it cannot go stale. Outside a session it does nothing, and inside one any failure blocks.
pub const COMMAND: &str = r#"[ -z "$GRID_CARD_PATH" ] || "$GRID_HOME/bin/grid" hooks run || exit 2"#;

fn is_grids(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.replace('"', "").contains("grid hooks run"))
}

/// The settings with Grid's hook in place of any earlier one, or none if they already are that.
pub fn registered(settings: &str) -> Result<Option<String>, String> {
    let settings = clean(settings);
    let before: Value = if settings.trim().is_empty() {
        json!({})
    } else {
        serde_json::from_str(&settings).map_err(|error| error.to_string())?
    };
    let mut after = before.clone();
    let events = after.as_object_mut().and_then(|all| all.entry("hooks").or_insert(json!({})).as_object_mut());
    let groups = events.and_then(|events| events.entry("PreToolUse").or_insert(json!([])).as_array_mut());
    let groups = groups.ok_or("its hooks are not in Claude Code's format")?;
    groups.retain_mut(|group| {
        let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
        hooks.extract_if(.., |hook| is_grids(hook)).count() == 0 || !hooks.is_empty()
    });
    groups.push(json!({ "hooks": [{ "type": "command", "command": COMMAND, "timeout": 60, "onFailure": "block" }] }));
    Ok((after != before).then(|| format!("{after:#}\n")))
}
