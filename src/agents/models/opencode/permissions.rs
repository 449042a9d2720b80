//! Merges OpenCode's `permission` and `tools` settings into ordered rules for skill names.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::agents::activation::{ActivationMode, ActivationOverride};
use crate::agents::json::iter_members;
use crate::agents::name_rules::{NameRules, matches_pattern};

const SKILL_TOOL: &str = "skill";

/// The permissions of one section of the config, merged over its files. Each action is stored as
/// `[action, file]`, since merging replaces an array as it does a string.
#[derive(Default)]
pub struct Permissions {
    tools: Map<String, Value>,
    permission: Map<String, Value>,
}

impl Permissions {
    /// Merges the `tools` and `permission` of `section`, which was read from `file`.
    pub fn merge_section(&mut self, section: &Value, file: &Path) {
        for (tool, is_enabled) in iter_members(&section["tools"]) {
            let action = if is_enabled == false { "deny" } else { "allow" };
            self.tools.insert(tool.clone(), add_origin(&action.into(), file));
        }
        match add_origin(&section["permission"], file) {
            Value::Object(members) => merge_members(&mut self.permission, members),
            Value::Null => {}
            action => {
                self.permission.insert("*".into(), action);
            }
        }
    }

    /// Appends the rules that apply to the skill tool, in the order in which they are evaluated.
    pub fn append_rules(self, rules: &mut NameRules) {
        let mut merged = self.tools;
        merge_members(&mut merged, self.permission);
        for (tool_pattern, value) in &merged {
            if !matches_pattern(&Vec::from_iter(tool_pattern.chars()), SKILL_TOOL) {
                continue;
            }
            let named_rules =
                iter_members(value).map(|(pattern, action)| (pattern.as_str(), action));
            for (pattern, action) in named_rules.chain([("*", value)]) {
                if let Some(file) = action[1].as_str() {
                    let mode =
                        if action[0] == "deny" { ActivationMode::Off } else { ActivationMode::On };
                    rules.push(pattern, ActivationOverride { mode, file: PathBuf::from(file) });
                }
            }
        }
    }
}

/// Removes the rules in `permission.skill` that name one skill.
pub fn remove_literal_rules(settings: &mut Value) {
    if let Some(Value::Object(permission)) = settings.get_mut("permission")
        && let Some(Value::Object(rules)) = permission.get_mut("skill")
    {
        rules.retain(|pattern, _| pattern.contains(['*', '?']));
        // An edit removes the object that it leaves empty.
        if rules.is_empty() {
            permission.shift_remove("skill");
        }
    }
}

fn add_origin(value: &Value, file: &Path) -> Value {
    match value {
        Value::String(action) => json!([action, file.to_string_lossy()]),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), add_origin(member, file))).collect()
        }
        _ => Value::Null,
    }
}

/// A key that `target` already has keeps its position, which decides its precedence.
fn merge_members(target: &mut Map<String, Value>, source: Map<String, Value>) {
    for (key, value) in source {
        match (target.entry(key).or_insert(Value::Null), value) {
            (Value::Object(existing), Value::Object(members)) => merge_members(existing, members),
            (existing, value) => *existing = value,
        }
    }
}
