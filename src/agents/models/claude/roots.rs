//! The directories that Claude Code reads, in order of precedence.

use std::path::{Path, PathBuf};

use super::directories::{find_main_checkout, get_config_directory};
use super::settings::{Settings, get_managed_directory};
use super::{installed_plugins, listing};
use crate::agents::{
    AgentConfig, BlockedReason, BundledSkill, LoadScope, NameConflictPolicy, RootLayout,
    ScanOptions, SearchRoot,
};
use crate::config::Environment;

const POLICY_VARIABLE: &str = "CLAUDE_CODE_DISABLE_POLICY_SKILLS";
const SAFE_MODE_VARIABLE: &str = "CLAUDE_CODE_SAFE_MODE";
/// `--bare` sets it.
const BARE_MODE_VARIABLE: &str = "CLAUDE_CODE_SIMPLE";

/// Each bundled skill, with the display width of its description where the model is shown one.
pub const BUNDLED_SKILLS: [(&str, Option<usize>); 19] = [
    ("dataviz", Some(1436)),
    ("update-config", Some(690)),
    ("keybindings-help", Some(228)),
    ("code-review", Some(1060)),
    ("simplify", Some(176)),
    ("fewer-permission-prompts", Some(163)),
    ("loop", Some(336)),
    ("claude-api", Some(1170)),
    ("workflow-authoring", Some(230)),
    ("run", Some(361)),
    ("plugin-authoring", Some(255)),
    ("init", Some(59)),
    ("security-review", Some(71)),
    ("deep-research", None),
    ("verify", None),
    ("debug", None),
    ("batch", None),
    ("doctor", None),
    ("run-skill-generator", None),
];

pub fn load_config(environment: &Environment) -> AgentConfig {
    let mut settings = Settings::load_merged(environment);
    let mut warnings = std::mem::take(&mut settings.warnings);
    let effective_environment = environment.with_variables(&settings.variables);
    let trusted_environment = environment.with_variables(&settings.trusted_variables);
    let check_variable =
        |name| trusted_environment.is_flag_set(name).then_some(BlockedReason::Variable(name));
    let find_blocked_reason = |scope| match scope {
        LoadScope::Managed => check_variable(POLICY_VARIABLE),
        _ => settings.plugins_only.then_some(BlockedReason::PluginsOnly),
    };
    let mut roots = Vec::new();
    for (directory, scope) in collect_directories(environment, "skills") {
        let root = SearchRoot::from_skills_directory(directory, scope, ScanOptions::ONE_LEVEL);
        roots.push(SearchRoot { blocked_reason: find_blocked_reason(scope), ..root });
    }
    for (directory, scope) in collect_directories(environment, "commands") {
        let root = SearchRoot::new(directory, LoadScope::Command, RootLayout::Commands);
        roots.push(SearchRoot { blocked_reason: find_blocked_reason(scope), ..root });
    }
    roots.extend(installed_plugins::find_plugin_roots(environment, &settings, &mut warnings));
    let restricted_mode = check_variable(SAFE_MODE_VARIABLE).or(check_variable(BARE_MODE_VARIABLE));
    if restricted_mode.is_some() {
        for root in &mut roots {
            root.blocked_reason.clone_from(&restricted_mode);
        }
    }
    let mut bundled_skills = build_bundled_skills(&effective_environment, &settings);
    if trusted_environment.is_flag_set(BARE_MODE_VARIABLE) {
        for skill in &mut bundled_skills {
            skill.disabled_by = Some(BARE_MODE_VARIABLE);
        }
    }
    let directory_source = serde_json::json!({ "source": "skills-dir" });
    AgentConfig {
        roots,
        name_conflict_policy: NameConflictPolicy::PerAudience,
        loads_nested: !settings.plugins_only && restricted_mode.is_none(),
        bundled_skills,
        blocks_directory_plugins: !settings.allows_marketplace(&directory_source),
        enabled_plugins: settings.plugins,
        overrides: settings.overrides,
        denied: settings.denied,
        all_denied: settings.all_denied,
        budget: listing::apply_budget_variables(&effective_environment, settings.budget),
        warnings,
        ..AgentConfig::default()
    }
}

/// Each `.claude/<name>` directory, highest precedence first. A linked worktree that has none of
/// its own uses that of the main checkout.
fn collect_directories(environment: &Environment, name: &str) -> Vec<(PathBuf, LoadScope)> {
    let join_name = |base: &Path| base.join(".claude").join(name);
    let mut directories = vec![
        (join_name(&get_managed_directory(environment)), LoadScope::Managed),
        (get_config_directory(environment).join(name), LoadScope::Personal),
    ];
    let worktree = environment.repository.as_deref().filter(|root| !join_name(root).exists());
    let main_checkout = worktree.and_then(find_main_checkout);
    for base in environment.iter_project_ancestors().chain(main_checkout.as_deref()) {
        directories.push((join_name(base), LoadScope::Project));
    }
    for base in &environment.additional_directories {
        let directory = join_name(base);
        if directories.iter().all(|(known_directory, _)| *known_directory != directory) {
            directories.push((directory, LoadScope::Added));
        }
    }
    directories
}

fn build_bundled_skills(environment: &Environment, settings: &Settings) -> Vec<BundledSkill> {
    const VARIABLE: &str = "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS";
    const AUTHORING_PLUGIN: &str = "cc-plugin-plugin-authoring@builtin";
    let disabling_setting = environment
        .is_flag_set(VARIABLE)
        .then_some(VARIABLE)
        .or(settings.disables_bundled.then_some("disableBundledSkills"));
    let skills = BUNDLED_SKILLS.into_iter().map(|(name, description_length)| {
        let (description_length, disabled_by) = match name {
            "plugin-authoring" => (
                description_length,
                (settings.plugins.get(AUTHORING_PLUGIN) == Some(&false))
                    .then_some("enabledPlugins")
                    .or(disabling_setting),
            ),
            // The user can still invoke these.
            "doctor" | "init" | "security-review" => {
                (if disabling_setting.is_none() { description_length } else { None }, None)
            }
            _ => (description_length, disabling_setting),
        };
        BundledSkill { name, description_length, disabled_by }
    });
    skills.collect()
}
