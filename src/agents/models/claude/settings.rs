//! The settings files that Claude Code merges, and its user state file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::directories::{HOME, find_main_checkout, get_config_directory};
use super::schema;
use crate::agents::config::BudgetSettings;
use crate::agents::json::{iter_items, iter_members, iter_strings};
use crate::agents::warning::ConfigWarning;
pub use crate::agents::warning::SettingsError;
use crate::agents::{ActivationMode, ActivationOverride, InstallScope, json};
use crate::config::Environment;
use crate::util::{paths, platform};

pub const LOCAL_FILE: &str = ".claude/settings.local.json";
const MODES: [ActivationMode; 4] =
    [ActivationMode::On, ActivationMode::NameOnly, ActivationMode::Manual, ActivationMode::Off];

/// How `skillOverrides` spells a mode.
pub fn get_override_value(mode: ActivationMode) -> &'static str {
    match mode {
        ActivationMode::On => "on",
        ActivationMode::NameOnly => "name-only",
        ActivationMode::Manual => "user-invocable-only",
        ActivationMode::Off => "off",
    }
}

fn parse_mode(value: &Value) -> Option<ActivationMode> {
    MODES.into_iter().find(|&mode| value == get_override_value(mode))
}

/// One file's settings, which are empty where it does not exist.
pub fn read_settings_file(file: &Path) -> Result<Value, SettingsError> {
    validate_settings(parse_settings_file(file)?)
}

/// As [`read_settings_file`], with the content that `environment` plans for `file`.
fn read_planned_file(environment: &Environment, file: &Path) -> Result<Value, SettingsError> {
    read_settings_with(file, &|path| environment.read_settings_text(path))
}

/// As [`read_settings_file`], with the content that `read_text` returns.
pub fn read_settings_with(
    file: &Path,
    read_text: json::TextReader,
) -> Result<Value, SettingsError> {
    let settings: Option<Map<_, _>> =
        json::read_strict_json_with(file, read_text).map_err(SettingsError::Syntax)?;
    validate_settings(settings.unwrap_or_default().into())
}

fn validate_settings(settings: Value) -> Result<Value, SettingsError> {
    match schema::SETTINGS.find_violation(&settings).as_deref() {
        None => Ok(settings),
        Some(&[key @ "skillOverrides", name]) => {
            Err(SettingsError::Value { name: name.into(), value: settings[key][name].clone() })
        }
        Some(keys) => Err(SettingsError::Type(keys.join("."))),
    }
}

fn parse_settings_file(file: &Path) -> Result<Value, SettingsError> {
    let settings: Option<Map<_, _>> =
        json::read_strict_json(file).map_err(SettingsError::Syntax)?;
    Ok(settings.unwrap_or_default().into())
}

/// In a managed file, an invalid setting is dropped and the others still apply.
fn read_managed_file(
    environment: &Environment,
    file: &Path,
    warnings: &mut Vec<ConfigWarning>,
) -> Result<Value, SettingsError> {
    let mut settings = parse_settings_file(file)?;
    while let Some(keys) = schema::SETTINGS.find_violation(&settings) {
        // The deny rules still apply when another key of `permissions` is invalid.
        let (parent, name) = match keys[..] {
            ["permissions", name, ..] => ("/permissions", name.to_owned()),
            [name, ..] => ("", name.to_owned()),
            [] => break,
        };
        let Some(Value::Object(members)) = settings.pointer_mut(parent) else { break };
        members.remove(&name);
        let key = if parent.is_empty() { name } else { format!("permissions.{name}") };
        warnings.push(ConfigWarning::IgnoredSetting { path: environment.format_path(file), key });
    }
    Ok(settings)
}

/// Whether `pattern`, in which `*` is a wildcard, matches `text`.
fn matches_glob(pattern: &str, text: &str) -> bool {
    globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(text))
}

/// Whether a `rule` of a marketplace policy matches the `source` of a marketplace.
fn matches_marketplace(rule: &Value, source: &Value) -> bool {
    let matches_regex = |pattern: &Value, text: Option<&str>| {
        let mut builder = regex_automata::meta::Regex::builder();
        builder.syntax(regex_automata::util::syntax::Config::new().unicode(false).utf8(false));
        let regex = pattern.as_str().and_then(|pattern| builder.build(pattern).ok());
        regex.zip(text).is_some_and(|(regex, text)| regex.is_match(text))
    };
    match rule["source"].as_str() {
        Some("pathPattern") => matches_regex(&rule["pathPattern"], source["path"].as_str()),
        Some("hostPattern") => {
            let url = source["url"].as_str().unwrap_or_default();
            let address = url.split_once("://").map_or(url, |(_, address)| address);
            let authority = address.split('/').next().unwrap_or_default();
            let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
            let host = if source["source"] == "github" { Some("github.com") } else { host };
            matches_regex(&rule["hostPattern"], host)
        }
        Some(_) => iter_members(rule).all(|(key, value)| match (value.as_str(), &source[key]) {
            (Some(pattern), Value::String(text)) if key == "repo" => matches_glob(pattern, text),
            (_, actual) => value == actual,
        }),
        None => false,
    }
}

pub fn get_managed_directory(environment: &Environment) -> PathBuf {
    environment
        .get_path_variable("SKILLS_MANAGED_DIR")
        .unwrap_or_else(|| platform::MANAGED_DIRECTORY.into())
}

/// The file that `skills` writes to. The repository root's file applies in every subdirectory.
pub fn get_settings_path(environment: &Environment, scope: InstallScope) -> PathBuf {
    match scope {
        InstallScope::Project => {
            environment.repository.as_ref().unwrap_or(&environment.cwd).join(LOCAL_FILE)
        }
        InstallScope::User => get_config_directory(environment).join("settings.json"),
    }
}

/// Lowest precedence first. Unlike skills, settings are not read from intermediate directories.
fn collect_settings_paths(environment: &Environment) -> Vec<PathBuf> {
    let managed_directory = get_managed_directory(environment);
    let entries =
        managed_directory.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
    let mut drop_in_files: Vec<_> = entries.map(|entry| entry.path()).collect();
    drop_in_files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    drop_in_files.retain(|file| !paths::get_file_name(file).starts_with('.'));
    drop_in_files.sort();
    let mut files = vec![
        get_settings_path(environment, InstallScope::User),
        environment.cwd.join(".claude/settings.json"),
        environment.cwd.join(LOCAL_FILE),
        get_settings_path(environment, InstallScope::Project),
    ];
    files.dedup();
    let main_checkout = environment.repository.as_deref().and_then(find_main_checkout);
    files.extend(main_checkout.map(|checkout| checkout.join(LOCAL_FILE)));
    files.push(managed_directory.join("managed-settings.json"));
    files.extend(drop_in_files);
    files
}

#[derive(Debug, Default)]
pub struct Settings {
    pub overrides: BTreeMap<String, ActivationOverride>,
    /// By `name@marketplace`.
    pub plugins: BTreeMap<String, bool>,
    pub denied: BTreeMap<String, PathBuf>,
    pub all_denied: Option<PathBuf>,
    pub disables_bundled: bool,
    /// Whether policy allows skills only from plugins.
    pub plugins_only: bool,
    pub budget: BudgetSettings,
    /// The `env` setting.
    pub variables: BTreeMap<String, String>,
    /// The `env` setting without the project's files, which cannot disable skills through it.
    pub trusted_variables: BTreeMap<String, String>,
    /// The managed `strictKnownMarketplaces`.
    allowed_marketplaces: Option<Vec<Value>>,
    /// The managed `blockedMarketplaces`.
    blocked_marketplaces: Vec<Value>,
    pub warnings: Vec<ConfigWarning>,
}

impl Settings {
    pub fn load_merged(environment: &Environment) -> Self {
        Self::merge_files(environment, collect_settings_paths(environment).iter())
    }

    /// The settings of the files with lower precedence than `file`.
    pub fn load_lower_precedence(environment: &Environment, file: &Path) -> Self {
        Self::merge_files(
            environment,
            collect_settings_paths(environment).iter().take_while(|lower| *lower != file),
        )
    }

    fn merge_files<'a>(
        environment: &Environment,
        files: impl Iterator<Item = &'a PathBuf>,
    ) -> Self {
        let managed_directory = get_managed_directory(environment);
        let user_file = get_settings_path(environment, InstallScope::User);
        let mut merged = Self::default();
        for file in files {
            let is_managed = file.starts_with(&managed_directory);
            let result = if is_managed {
                read_managed_file(environment, file, &mut merged.warnings)
            } else {
                read_planned_file(environment, file)
            };
            match result {
                Ok(settings) => {
                    merged.merge_file(file, &settings);
                    if is_managed {
                        merged.merge_policy(&settings, &managed_directory);
                    }
                    if is_managed || *file == user_file {
                        merged.trusted_variables.extend(iter_variables(&settings));
                    }
                }
                Err(error) => merged.warnings.push(ConfigWarning::IgnoredSettings {
                    path: environment.format_path(file),
                    error,
                }),
            }
        }
        merged
    }

    /// Whether policy allows plugins from the marketplace with this `source`.
    pub fn allows_marketplace(&self, source: &Value) -> bool {
        let matches_any =
            |rules: &Vec<Value>| rules.iter().any(|rule| matches_marketplace(rule, source));
        self.allowed_marketplaces.as_ref().is_none_or(matches_any)
            && !matches_any(&self.blocked_marketplaces)
    }

    /// Merges the settings that only a managed file can set.
    fn merge_policy(&mut self, settings: &Value, managed_directory: &Path) {
        if settings["allowManagedPermissionRulesOnly"] == true {
            self.denied.retain(|_, file| file.starts_with(managed_directory));
            self.all_denied.take_if(|file| !file.starts_with(managed_directory));
        }
        let policy = &settings["strictPluginOnlyCustomization"];
        self.plugins_only |= policy == true || iter_strings(policy).any(|kind| kind == "skills");
        if let Some(rules) = settings["strictKnownMarketplaces"].as_array() {
            self.allowed_marketplaces.get_or_insert_default().extend_from_slice(rules);
        }
        self.blocked_marketplaces.extend(iter_items(&settings["blockedMarketplaces"]).cloned());
    }

    fn merge_file(&mut self, file: &Path, settings: &Value) {
        let overrides = iter_members(&settings["skillOverrides"]);
        self.overrides.extend(overrides.filter_map(|(name, value)| {
            Some((name.clone(), ActivationOverride { mode: parse_mode(value)?, file: file.into() }))
        }));
        self.plugins.extend(
            iter_members(&settings["enabledPlugins"])
                .map(|(id, enabled)| (id.clone(), enabled == true)),
        );
        for rule in iter_strings(&settings["permissions"]["deny"]) {
            if matches!(rule, "Skill" | "Skill(*)")
                || rule.contains('*') && !rule.contains('(') && matches_glob(rule, "Skill")
            {
                self.all_denied = Some(file.into());
            } else if let Some(name) =
                rule.strip_prefix("Skill(").and_then(|rest| rest.strip_suffix(')'))
            {
                let name =
                    name.trim_start_matches('/').trim_end_matches(" *").trim_end_matches(":*");
                self.denied.insert(name.into(), file.into());
            }
        }
        self.disables_bundled =
            settings["disableBundledSkills"].as_bool().unwrap_or(self.disables_bundled);
        self.variables.extend(iter_variables(settings));
        let budget = &mut self.budget;
        budget.model = settings["model"].as_str().map(String::from).or(budget.model.take());
        budget.fraction = settings["skillListingBudgetFraction"].as_f64().or(budget.fraction);
        budget.max_entry_length = settings["skillListingMaxDescChars"]
            .as_u64()
            .map(|length| length as usize)
            .or(budget.max_entry_length);
    }
}

fn iter_variables(settings: &Value) -> impl Iterator<Item = (String, String)> {
    iter_members(&settings["env"]).map(|(name, value)| {
        (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from))
    })
}

/// The parts of `~/.claude.json` that decide what loads. The file can be large, so read it lazily.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UserState {
    pub skill_usage: BTreeMap<String, SkillUsage>,
    projects: BTreeMap<PathBuf, ProjectState>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SkillUsage {
    usage_count: f64,
    /// Milliseconds since 1970.
    last_used_at: u64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectState {
    has_trust_dialog_accepted: bool,
}

impl UserState {
    pub fn read(environment: &Environment) -> Self {
        let directory = HOME.find_override(environment).unwrap_or_else(|| environment.home.clone());
        json::read_strict_json(&directory.join(".claude.json")).ok().flatten().unwrap_or_default()
    }

    pub fn is_trusted(&self, directory: &Path) -> bool {
        directory.ancestors().any(|directory| {
            self.projects.get(directory).is_some_and(|project| project.has_trust_dialog_accepted)
        })
    }
}

impl SkillUsage {
    /// The usage count, decayed with a half-life of one week to no less than a tenth.
    pub fn compute_score(&self, now: SystemTime) -> f64 {
        let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let age = since_epoch.saturating_sub(Duration::from_millis(self.last_used_at));
        self.usage_count * 0.5_f64.powf(age.as_secs_f64() / (7.0 * 86_400.0)).max(0.1)
    }
}
