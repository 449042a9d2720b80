//! Decides whether an entry is loaded yet, and who may invoke it.

use std::path::PathBuf;

use super::entry::{CatalogEntry, Status};
use super::path_patterns::matches_any;
use super::reason::Reason;
use crate::agents::claude::settings::get_managed_directory;
use crate::agents::{ActivationMode, ActivationOverride, AgentConfig, LoadScope};
use crate::config::Environment;
use crate::util::paths;

/// Marks as conditional each skill that needs a file that is not among `opened_files`.
pub fn apply_conditions(
    environment: &Environment,
    opened_files: &[PathBuf],
    entries: &mut [CatalogEntry],
) {
    let files: Vec<_> =
        opened_files.iter().map(|file| paths::make_relative(file, &environment.cwd)).collect();
    for entry in entries.iter_mut().filter(|entry| entry.status == Status::Active) {
        if let Some(directory) = &entry.applies_to
            && !files.iter().any(|file| file.starts_with(directory))
        {
            let directory = directory.clone();
            entry.set_status(Status::Conditional, Reason::AwaitsDirectory { directory });
        } else if !entry.path_patterns.is_empty()
            && !files.iter().any(|file| matches_any(&entry.path_patterns, file))
        {
            let patterns = entry.path_patterns.clone();
            entry.set_status(Status::Conditional, Reason::AwaitsPaths { patterns });
        }
    }
}

/// Applies the agent's overrides and deny rules. Names must be resolved first.
pub fn apply_settings(
    environment: &Environment,
    config: &AgentConfig,
    entries: &mut [CatalogEntry],
) {
    for entry in entries.iter_mut().filter(|entry| !entry.status.is_excluded()) {
        match find_override(config, entry) {
            Some(setting) if setting.mode != ActivationMode::On => {
                apply_override(environment, setting, entry);
            }
            _ if !entry.model_invocable
                && entry.user_invocable
                && entry.status != Status::Disabled =>
            {
                entry.add_note(Reason::UserOnly);
            }
            _ => {}
        }
        if entry.status == Status::Active {
            restrict_invocation(environment, config, entry);
        }
    }
}

fn find_override<'a>(
    config: &'a AgentConfig,
    entry: &CatalogEntry,
) -> Option<&'a ActivationOverride> {
    // Only the plugin as a whole can be disabled.
    if entry.scope == LoadScope::Plugin && !config.overrides_apply_to_plugins {
        return None;
    }
    let by_path = entry.get_real_path().and_then(|path| config.path_overrides.get(path));
    let setting = by_path.or_else(|| config.find_override(&entry.name));
    if setting.is_none() && entry.applies_to.is_some() {
        return config.find_override(&entry.directory_name);
    }
    setting
}

fn apply_override(
    environment: &Environment,
    setting: &ActivationOverride,
    entry: &mut CatalogEntry,
) {
    entry.activation_mode = setting.mode;
    match setting.mode {
        ActivationMode::On => {}
        ActivationMode::NameOnly => {
            if let Some(text) = &mut entry.listing_text {
                text.clear();
            }
        }
        ActivationMode::Manual => entry.model_invocable = false,
        ActivationMode::Off => entry.status = Status::Disabled,
    }
    entry.add_note(Reason::Overridden {
        mode: setting.mode,
        settings_file: environment.format_path(&setting.file),
        is_managed: setting.file.starts_with(get_managed_directory(environment)),
    });
}

/// Changes the status of an active `entry` that the model cannot invoke.
fn restrict_invocation(environment: &Environment, config: &AgentConfig, entry: &mut CatalogEntry) {
    if !entry.model_invocable && entry.user_invocable {
        entry.status = Status::Manual;
    } else if !entry.model_invocable {
        entry.set_status(Status::Disabled, Reason::NotInvocable);
    } else if entry.listing_text.is_none() {
        entry.set_status(Status::Manual, Reason::MissingDescription);
    } else if let Some(file) = find_deny_file(config, entry) {
        let settings_file = environment.format_path(file);
        entry.set_status(Status::Manual, Reason::Denied { settings_file });
    }
}

/// The settings file with a deny rule that matches `entry`.
fn find_deny_file<'a>(config: &'a AgentConfig, entry: &CatalogEntry) -> Option<&'a PathBuf> {
    let by_name = config.all_denied.as_ref().or_else(|| config.denied.get(&entry.name));
    by_name.or_else(|| config.denied.get(entry.alias.as_ref()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::ReasonCode;

    fn create_entry(scope: LoadScope) -> CatalogEntry {
        CatalogEntry::from_test_directory("/skills/tea", scope)
    }

    fn create_config(mode: ActivationMode) -> AgentConfig {
        let mut config = AgentConfig::default();
        let setting = ActivationOverride { mode, file: "/settings.json".into() };
        config.overrides.insert("tea".into(), setting);
        config
    }

    fn apply_config(config: &AgentConfig, mut entry: CatalogEntry) -> CatalogEntry {
        let environment = Environment::new(".".as_ref()).unwrap();
        apply_settings(&environment, config, std::slice::from_mut(&mut entry));
        entry
    }

    #[test]
    fn override_mode_determines_status() {
        for (mode, expected) in [
            (ActivationMode::On, Status::Active),
            (ActivationMode::NameOnly, Status::Active),
            (ActivationMode::Manual, Status::Manual),
            (ActivationMode::Off, Status::Disabled),
        ] {
            let entry = apply_config(&create_config(mode), create_entry(LoadScope::Project));
            assert_eq!(entry.status, expected, "{mode:?}");
            assert_eq!(entry.to_listing_item().text.is_empty(), mode == ActivationMode::NameOnly);
        }
    }

    #[test]
    fn override_does_not_apply_to_plugin_skill() {
        let config = create_config(ActivationMode::Off);
        assert_eq!(apply_config(&config, create_entry(LoadScope::Plugin)).status, Status::Active);
    }

    #[test]
    fn override_matches_nested_skill_by_directory_name() {
        let mut entry = create_entry(LoadScope::Nested);
        entry.name = "web:tea".into();
        entry.applies_to = Some("web".into());
        let config = create_config(ActivationMode::Off);
        assert_eq!(apply_config(&config, entry).status, Status::Disabled);
    }

    #[test]
    fn deny_rule_matches_alias() {
        let mut entry = create_entry(LoadScope::Project);
        entry.alias = Some("chai".into());
        let mut config = AgentConfig::default();
        config.denied.insert("chai".into(), "/settings.json".into());
        let entry = apply_config(&config, entry);
        assert_eq!(entry.status, Status::Manual);
        assert_eq!(entry.collect_codes(), [ReasonCode::Denied]);
    }

    #[test]
    fn condition_holds_until_matching_file_is_opened() {
        let environment = Environment::new(".".as_ref()).unwrap();
        for (file, expected) in [("web/a.rs", Status::Conditional), ("web/a.go", Status::Active)] {
            let mut entries = [create_entry(LoadScope::Project)];
            entries[0].path_patterns = vec!["*.go".into()];
            apply_conditions(&environment, &[environment.cwd.join(file)], &mut entries);
            assert_eq!(entries[0].status, expected, "{file}");
        }
    }
}
