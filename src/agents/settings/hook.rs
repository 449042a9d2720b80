//! Adds this program's hook to Claude Code's settings, and removes it.

use serde_json::{Map, Value, json};

use super::error::JsonEditError;
use crate::util::paths;

/// Slightly longer than the hook's own timeout.
const TIMEOUT_SECONDS: u32 = 5;

pub fn add_hook(
    settings: &mut Map<String, Value>,
    event: &str,
    command: &str,
) -> Result<(), JsonEditError> {
    let Value::Object(events) = settings.entry("hooks").or_insert(json!({})) else {
        return Err(JsonEditError::NotObject("hooks".into()));
    };
    let Value::Array(groups) = events.entry(event).or_insert(json!([])) else {
        return Err(JsonEditError::NotArray(format!("hooks.{event}")));
    };
    let mut handlers = groups.iter_mut().filter_map(get_handlers).flatten();
    if let Some(handler) = handlers.find(|handler| is_own_handler(handler)) {
        handler["command"] = command.into();
    } else {
        let handler = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
        groups.push(json!({"hooks": [handler]}));
    }
    Ok(())
}

/// Removes this program's handler, and the containers that become empty.
pub fn remove_hook(settings: &mut Map<String, Value>, event: &str) {
    let Some(Value::Object(events)) = settings.get_mut("hooks") else { return };
    let Some(Value::Array(groups)) = events.get_mut(event) else { return };
    let was_empty = groups.is_empty();
    groups.retain_mut(|group| {
        let Some(handlers) = get_handlers(group) else { return true };
        let was_empty = handlers.is_empty();
        handlers.retain(|handler| !is_own_handler(handler));
        was_empty || !handlers.is_empty()
    });
    if groups.is_empty() && !was_empty {
        events.shift_remove(event);
        if events.is_empty() {
            settings.shift_remove("hooks");
        }
    }
}

fn get_handlers(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}

/// Whether `handler` runs this program's `hook` command, from any installation path.
fn is_own_handler(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    let program = command.strip_suffix(" hook").or_else(|| Some(command.split_once(" hook --")?.0));
    let Some(program) = program else { return false };
    if program.contains(' ') && !program.starts_with(['\'', '"']) {
        return false;
    }
    let name = program.trim_matches(['\'', '"']).rsplit(['/', '\\']).next().unwrap_or_default();
    name == "skills" || name == paths::get_file_name(&std::env::current_exe().unwrap_or_default())
}
