//! Command hooks: those of an agent that Grid starts, and the one in a folder's `.claude/settings.local.json`, for a
//! Claude Code that the `command` runtime starts.

use grid_core::{permission::Ruling, text::clean};
use serde_json::{Value, json};

use super::requests::denial;
pub use super::{tools::ToolUse, wire::hook_decision};

pub const SETTINGS_FILE: &str = ".claude/settings.local.json";
/// It names no path, so it cannot go stale. Outside a session it does nothing, and inside one any failure blocks.
pub const COMMAND: &str = r#"[ -z "$GRID_CARD_PATH" ] || "$GRID_HOME/bin/grid" hooks run || exit 2"#;

/// For an agent that Grid starts itself. It passes the hook's input to the running turn.
pub(crate) const TURN_COMMAND: &str = r#""$GRID_HOME/bin/grid" hooks turn"#;

/// What the hook prints when it cannot reach its turn. Nothing that needs a ruling goes ahead.
pub fn unreachable(input: &Value, cause: &str) -> Value {
    let reason =
        format!("Grid cannot rule on this: {cause}. Do not work around it. End your turn, and Grid will resume you.");
    match input["hook_event_name"].as_str() {
        Some("PreToolUse") => hook_decision(&Ruling::Deny(reason)),
        Some("PermissionRequest") => permission_decision(denial(reason)),
        _ => json!({}),
    }
}

pub(crate) fn permission_decision(decision: Value) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } })
}

/// Whether a hook shows the agent at work, so that it needs a turn if it has none.
pub fn is_work(input: &Value) -> bool {
    matches!(input["hook_event_name"].as_str(), Some("UserPromptSubmit" | "PreToolUse"))
}

/// What a hook prints when its work can be given no turn.
pub fn without_turn(input: &Value, cause: &str) -> Value {
    match input["hook_event_name"].as_str() {
        Some("UserPromptSubmit") => json!({ "decision": "block", "reason": cause }),
        _ => unreachable(input, cause),
    }
}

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
