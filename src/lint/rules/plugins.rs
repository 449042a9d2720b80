//! Skills that a plugin contains but does not load.

use rustc_hash::FxHashSet;

use super::manifests::VALID_PLUGIN;
use crate::agents::RootLayout;
use crate::agents::claude::plugins::MANIFEST;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::example::{Example, Sample};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::samples;
use crate::lint::severity::Severity;
use crate::lint::workspace::WorkspaceContext;
use crate::skill::SKILL_FILE;
use crate::util::paths;

pub static CHECKS: &[Check] = &[Check {
    rules: &[&PLUGIN_SKILL_UNLISTED],
    function: CheckFunction::Workspace(check_unlisted_skills),
}];

pub(super) static PLUGIN_SKILL_UNLISTED: Rule = Rule {
    name: "plugin-skill-unlisted",
    category: Category::Plugins,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A plugin contains a skill that its manifest does not include",
    rationale: "A plugin loads `skills/<name>/` and the paths in its manifest. A skill that is nested deeper, or missing from a marketplace entry's list, is distributed but never loaded.",
    bad: Example::Files(&[
        (MANIFEST, Sample::Text("{\"name\": \"kit\"}\n")),
        ("skills/drinks/tea/SKILL.md", Sample::Skill("")),
    ]),
    good: VALID_PLUGIN,
    fix: None,
    explains: &[],
};

/// Reports the skills that no plugin loads, although they are under a directory that is for skills.
fn check_unlisted_skills(context: &WorkspaceContext) {
    let mut listed_skills = FxHashSet::default();
    let mut scanned_directories = FxHashSet::default();
    let mut conventional_directories = FxHashSet::default();
    for plugin in context.plugins {
        conventional_directories
            .extend(["skills", ".claude-plugin"].map(|name| plugin.directory.join(name)));
        for root in plugin.build_search_roots() {
            match root.layout {
                RootLayout::Single => _ = listed_skills.insert(root.directory),
                RootLayout::Skills(_) => _ = scanned_directories.insert(root.directory),
                RootLayout::Commands | RootLayout::FlatCommands => {}
            }
        }
    }
    for skill in context.skills {
        let Some(plugin) = &skill.plugin else { continue };
        let directory = paths::get_parent(&skill.file);
        if listed_skills.contains(directory)
            || scanned_directories.contains(paths::get_parent(directory))
        {
            continue;
        }
        let mut ancestors = directory
            .ancestors()
            .skip(1)
            .take_while(|ancestor| ancestor.starts_with(plugin) && ancestor != plugin);
        let is_expected = ancestors.clone().any(|ancestor| {
            conventional_directories.contains(ancestor) || scanned_directories.contains(ancestor)
        });
        let is_beside_skills = directory.parent() == Some(plugin)
            && scanned_directories.contains(&plugin.join("skills"))
            && context.file_system.exists(&plugin.join("skills"))
            && !samples::is_inactive_directory(directory);
        // A skill inside another skill is a bundled file of that one.
        if (is_expected || is_beside_skills)
            && !ancestors.clone().any(samples::is_inactive_directory)
            && !ancestors.any(|ancestor| context.file_system.is_file(&ancestor.join(SKILL_FILE)))
        {
            let path = paths::to_slash_string(&paths::make_relative(directory, plugin));
            let message = "no plugin manifest includes this skill, so it is never loaded";
            let finding = context.create_name_finding(&PLUGIN_SKILL_UNLISTED, skill, message);
            context.report(finding.with_help(format!("add `./{path}` to the plugin's `skills`")));
        }
    }
}
