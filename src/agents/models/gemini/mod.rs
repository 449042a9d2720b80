//! Gemini CLI.

mod extensions;

use std::path::{Path, PathBuf};

use crate::agents::activation::{
    ActivationEdit, ActivationMode, ActivationOperation, ActivationOverride, InstallScope,
    JsonDialect, JsonEdit,
};
use crate::agents::config::{AgentConfig, BlockedReason, LoadScope, ScanOptions, SearchRoot};
use crate::agents::directories::{AgentDirectories, BaseDirectory};
use crate::agents::json::{iter_strings, read_lenient_json};
use crate::agents::listing::{ListingItem, format_xml_entry};
use crate::agents::load_issue::IssueReason;
use crate::agents::load_result::LoadResult;
use crate::agents::model::AgentModel;
use crate::agents::parsing::{check_unique_keys, find_frontmatter_span, parse_map_in_span};
use crate::config::Environment;
use crate::skill::Skill;
use crate::util::text::iter_lines;

pub const HOME: BaseDirectory = BaseDirectory::from_variable("GEMINI_CLI_HOME", "");

const SCAN_OPTIONS: ScanOptions = ScanOptions {
    enters_hidden_directories: false,
    enters_node_modules: false,
    reads_root_file: true,
    ..ScanOptions::ONE_LEVEL
};
const TRUST_ASSUMPTION: &str = "Gemini CLI reads project skills only in a directory that you \
    trust; this assumes that you do";
/// The values of variables that make every directory untrusted.
const UNTRUSTED_VALUES: [(&str, &str); 2] =
    [("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")];
const SYSTEM_DIRECTORY: &str = cfg_select! {
    target_os = "macos" => "/Library/Application Support/GeminiCli",
    windows => r"C:\ProgramData\gemini-cli",
    _ => "/etc/gemini-cli",
};

pub struct GeminiModel;

impl AgentModel for GeminiModel {
    fn verified_version(&self) -> &'static str {
        "0.72.0"
    }

    fn scan_options(&self) -> ScanOptions {
        SCAN_OPTIONS
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        parse_skill(skill).unwrap_or_else(LoadResult::from_rejection)
    }

    fn load_config(
        &self,
        environment: &Environment,
        directories: &AgentDirectories,
    ) -> AgentConfig {
        let mut config = AgentConfig {
            overrides_ignore_case: true,
            overrides_apply_to_plugins: true,
            assumption: Some(TRUST_ASSUMPTION),
            ..AgentConfig::default()
        };
        let mut add_root = |directory, scope| {
            config.roots.push(SearchRoot::from_skills_directory(directory, scope, SCAN_OPTIONS));
        };
        if let Some(working_directory) = environment.iter_project_ancestors().next() {
            for relative_path in directories.get_project_search_path() {
                add_root(working_directory.join(relative_path), LoadScope::Project);
            }
        }
        for directory in directories.resolve_user_search_path(environment) {
            add_root(directory, LoadScope::Personal);
        }
        let extensions_directory = HOME.resolve_path(environment).join(".gemini/extensions");
        for directory in
            extensions::find_skills_directories(&extensions_directory, &environment.cwd)
        {
            add_root(directory, LoadScope::Plugin);
        }
        apply_settings(environment, &mut config);
        config
    }

    fn build_settings_edit(
        &self,
        environment: &Environment,
        scope: InstallScope,
        name: &str,
        _skill_file: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit> {
        let edit = JsonEdit::Item {
            path: &["skills", "disabled"],
            item: name.into(),
            present: !mode.to_enabled_flag()?,
            ignores_case: true,
        };
        let operation = ActivationOperation::Json { dialect: JsonDialect::WithComments, edit };
        Some(ActivationEdit {
            file: get_settings_path(environment, scope),
            operation,
            is_private: scope == InstallScope::User,
        })
    }

    /// Environment variables are expanded in every string of the settings.
    fn find_setting_syntax(&self, name: &str) -> Option<&'static str> {
        name.contains('$').then_some("$")
    }

    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        format_xml_entry(item.name, text, &item.format_location())
    }
}

fn apply_settings(environment: &Environment, config: &mut AgentConfig) {
    let untrusted_value = UNTRUSTED_VALUES
        .into_iter()
        .find(|(variable, value)| environment.get_variable(variable) == Some(value));
    // Lowest precedence first.
    let mut files = vec![
        Path::new(SYSTEM_DIRECTORY).join("system-defaults.json"),
        get_settings_path(environment, InstallScope::User),
    ];
    if untrusted_value.is_none() {
        files.push(get_settings_path(environment, InstallScope::Project));
    }
    files.push(Path::new(SYSTEM_DIRECTORY).join("settings.json"));
    files.dedup();

    let mut blocked_reason = None;
    for file in files {
        let settings = read_lenient_json(environment, &file, &mut config.warnings);
        if let Some(is_enabled) = settings["skills"]["enabled"].as_bool() {
            let display_path = environment.format_path(&file);
            let reason = BlockedReason::FalseSetting { key: "skills.enabled", display_path };
            blocked_reason = (!is_enabled).then_some(reason);
        }
        let setting = ActivationOverride { mode: ActivationMode::Off, file };
        for name in iter_strings(&settings["skills"]["disabled"]) {
            config.overrides.insert(name.to_lowercase(), setting.clone());
        }
    }
    for root in &mut config.roots {
        root.blocked_reason = match untrusted_value {
            Some((variable, _)) if root.scope == LoadScope::Project => {
                Some(BlockedReason::Variable(variable))
            }
            _ => blocked_reason.clone(),
        };
    }
}

/// Parent directories are never searched, so project settings are in the working directory.
fn get_settings_path(environment: &Environment, scope: InstallScope) -> PathBuf {
    let directory = match scope {
        InstallScope::Project => environment.cwd.clone(),
        InstallScope::User => HOME.resolve_path(environment),
    };
    directory.join(".gemini/settings.json")
}

fn parse_skill(skill: &Skill) -> Result<LoadResult, IssueReason> {
    let span = find_frontmatter_span(skill)?;
    let (name, description) = if let Some(root) = parse_map_in_span(skill, &span)
        && check_unique_keys(&root).is_ok()
        && let Some(name) = root.get("name").and_then(|node| node.as_str())
        && let Some(description) = root.get("description").and_then(|node| node.as_str())
    {
        (name.to_owned(), description.to_owned())
    } else {
        let source = &skill.text[span];
        (scan_for_value(source, "name")?, scan_for_value(source, "description")?)
    };
    let name = name.replace([':', '\\', '/', '<', '>', '*', '?', '"', '|'], "-");
    Ok(LoadResult::from_skill(skill, Some(name), Some(description))
        .with_ignored_invocation_flag(skill))
}

/// The fallback parser: it takes the last line with `key`, in any case and at any indentation.
fn scan_for_value(source: &str, key: &'static str) -> Result<String, IssueReason> {
    let mut last_match = None;
    for line in iter_lines(source, 0..source.len()) {
        if let Some((line_key, value)) = line.text.split_once(':')
            && line_key.trim().eq_ignore_ascii_case(key)
        {
            last_match = Some((value.trim(), line.next));
        }
    }
    let (first_line, next_offset) = last_match.ok_or(IssueReason::MissingField { key })?;
    let mut value = first_line.to_owned();
    if key == "description" {
        let following_lines = iter_lines(source, next_offset..source.len());
        for line in following_lines.take_while(|line| line.indent_len() > 0 && !line.is_blank()) {
            value.push(' ');
            value.push_str(line.text.trim());
        }
    }
    let value = value.trim();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Ok(unquoted.unwrap_or(value).into())
}
