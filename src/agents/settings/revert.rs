//! Removes one edit from a settings file that other programs have written to since.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value};

use super::{json_edit, toml_config, toml_list};
use crate::agents::activation::{JsonDialect, TomlSkillEdit};
use crate::transaction::EditConflictPolicy;

/// A later edit changed the same setting.
struct EditConflict;

/// Returns `current` without the edit that turned `before` into `after`. `policy` applies only to
/// a setting that a later edit changed too. `None` if it fails, or if a version cannot be parsed.
pub fn revert_settings_edit(
    before: &str,
    after: &str,
    current: &str,
    policy: EditConflictPolicy,
) -> Option<String> {
    revert_json_edit(before, after, current, policy).or_else(|| {
        let reverted = revert_toml_edit(before, after, current)?;
        toml_list::apply_edits(&reverted, &toml_list::compute_edits(after, before)?).ok()
    })
}

/// A form that is equal for equivalent JSON settings. It is text rather than a value, because the
/// order of keys is significant to some agents.
pub(super) fn to_canonical_json(source: &str) -> Option<String> {
    let mut value = parse_json(source)?;
    normalize_value(&mut value);
    Some(value.to_string())
}

/// Removes empty members, and replaces `{"*": action}` with its shorthand.
fn normalize_value(value: &mut Value) {
    let Value::Object(members) = value else { return };
    members.retain(|_, member| {
        normalize_value(member);
        *member != Value::Array(Vec::new()) && *member != Value::Object(Map::new())
    });
    if members.len() == 1
        && let Some(action @ Value::String(_)) = members.get("*")
    {
        *value = action.clone();
    }
}

fn parse_json(source: &str) -> Option<Value> {
    json_edit::parse_value(source, JsonDialect::WithComments).ok()
}

fn revert_json_edit(
    before: &str,
    after: &str,
    current: &str,
    policy: EditConflictPolicy,
) -> Option<String> {
    let versions = [parse_json(before)?, parse_json(after)?, parse_json(current)?];
    let reverted = revert_value(versions.each_ref().map(Some), policy).ok()?.unwrap_or_default();
    json_edit::replace_value(current, JsonDialect::WithComments, &versions[2], &reverted).ok()
}

/// `versions` are before the edit, after it, and current. `None` is an absent member.
fn revert_value(
    versions: [Option<&Value>; 3],
    policy: EditConflictPolicy,
) -> Result<Option<Value>, EditConflict> {
    let [before, after, current] = versions;
    if before == after || current == before {
        return Ok(current.cloned());
    }
    if current == after {
        return Ok(before.cloned());
    }
    if versions.iter().flatten().all(|value| value.is_object()) {
        let objects = versions.iter().flatten().filter_map(|value| value.as_object());
        let mut members = Map::new();
        for key in objects.flat_map(Map::keys).collect::<BTreeSet<_>>() {
            let member = revert_value(versions.map(|value| value?.get(key)), policy)?;
            members.extend(member.map(|value| (key.clone(), value)));
        }
        return Ok(Some(members.into()));
    }
    if versions.iter().flatten().all(|value| value.is_array()) {
        let arrays =
            versions.map(|value| value.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
        return Ok(Some(revert_array(arrays)));
    }
    // Restoring a value of another type over a container would drop that container's other members.
    let is_container = current.is_some_and(|value| value.is_object() || value.is_array());
    match policy {
        EditConflictPolicy::Fail => Err(EditConflict),
        EditConflictPolicy::Overwrite if !is_container => Ok(before.cloned()),
        _ => Ok(current.cloned()),
    }
}

fn revert_array(versions: [&[Value]; 3]) -> Value {
    let [before, _, current] = versions;
    let [before_set, after_set, current_set] = versions.map(HashSet::<_>::from_iter);
    let kept = current.iter().filter(|item| before_set.contains(item) || !after_set.contains(item));
    let restored =
        before.iter().filter(|item| !after_set.contains(item) && !current_set.contains(item));
    kept.chain(restored).cloned().collect()
}

fn revert_toml_edit(before: &str, after: &str, current: &str) -> Option<String> {
    let before = parse_skill_tables(before)?;
    let after = parse_skill_tables(after)?;
    let current_tables = parse_skill_tables(current)?;
    let mut operations = Vec::new();
    let mut name_selectors = Vec::new();
    // An added table is reverted by enabling its path, and a removed one by disabling it.
    for (tables, other_tables, enabled) in [(&after, &before, true), (&before, &after, false)] {
        let other_tables: HashSet<_> = other_tables.iter().map(ToString::to_string).collect();
        for table in tables.iter().filter(|table| !other_tables.contains(&table.to_string())) {
            // An edit adds and removes only tables that disable a skill, and adds them by path.
            if let Some(path) = table.get("path").and_then(toml::Value::as_str) {
                operations.push(TomlSkillEdit { path: path.into(), enabled, ..Default::default() });
            } else if !enabled && !current_tables.contains(table) {
                name_selectors
                    .push(toml_config::format_selector("name", table.get("name")?.as_str()?));
            }
        }
    }
    let reverted = toml_config::apply_edits(current, &operations).ok()?;
    toml_config::append_entries(&reverted, &name_selectors).ok()
}

fn parse_skill_tables(source: &str) -> Option<Vec<toml::Value>> {
    let document: toml::Table = toml::from_str(source).ok()?;
    let tables = document.get("skills").and_then(|skills| skills.get("config")?.as_array());
    Some(tables.cloned().unwrap_or_default())
}
