//! Gemini CLI's installed extensions, each of which may have a `skills` directory.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::json::{iter_strings, read_strict_json};
use crate::agents::name_rules::matches_pattern;
use crate::util::paths;

/// The skills directories of the extensions in `extensions_directory` that are enabled in `cwd`,
/// highest precedence first.
pub fn find_skills_directories(extensions_directory: &Path, cwd: &Path) -> Vec<PathBuf> {
    let entries = extensions_directory.read_dir().into_iter().flatten().flatten();
    let mut directories: Vec<_> = entries.map(|entry| entry.path()).collect();
    directories.sort();
    let enablement = read_json(&extensions_directory.join("extension-enablement.json"));
    let mut skills_directories = Vec::new();
    for mut directory in directories.into_iter().rev() {
        let installation = read_json(&directory.join(".gemini-extension-install.json"));
        if installation["type"] == "link"
            && let Some(source) = installation["source"].as_str()
        {
            directory = cwd.join(source);
        }
        let manifest = read_json(&directory.join("gemini-extension.json"));
        if let Some(name) = manifest["name"].as_str()
            && is_valid_name(name)
            && !manifest["version"].is_null()
            && manifest["version"] != ""
            && is_enabled(&enablement[name]["overrides"], cwd)
        {
            skills_directories.push(directory.join("skills"));
        }
    }
    skills_directories
}

fn read_json(file: &Path) -> Value {
    read_strict_json(file).ok().flatten().unwrap_or_default()
}

fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// Each rule is a directory pattern, and a leading `!` disables. The last match applies.
fn is_enabled(rules: &Value, cwd: &Path) -> bool {
    let directory = format!("/{}/", paths::to_slash_string(cwd).trim_matches('/'));
    let mut is_enabled = true;
    for rule in iter_strings(rules) {
        let pattern: Vec<_> = rule.strip_prefix('!').unwrap_or(rule).chars().collect();
        if matches_pattern(&pattern, &directory) {
            is_enabled = !rule.starts_with('!');
        }
    }
    is_enabled
}
