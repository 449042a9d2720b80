//! Manifests that disagree with each other, or with the plugins that the repository contains.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::manifests::PLUGIN_MANIFEST;
use super::plugins::PLUGIN_SKILL_UNLISTED;
use crate::agents::claude::plugins::{MANIFEST, MARKETPLACE, resolve_source_directory};
use crate::lint::check::{Check, CheckFunction};
use crate::lint::example::{Example, Sample};
use crate::lint::json_document::{JsonDocument, list_strings};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::lint::workspace::{ManifestKind, WorkspaceContext};
use crate::util::paths;

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[&PLUGIN_MISMATCH, &PLUGIN_UNREGISTERED],
        function: CheckFunction::Workspace(check_marketplaces),
    },
    Check {
        rules: &[&PLUGIN_MISMATCH, &PLUGIN_UNREGISTERED, &PLUGIN_MANIFEST, &PLUGIN_SKILL_UNLISTED],
        function: CheckFunction::Workspace(check_other_manifests),
    },
];

/// A list that omits more than one skill for each this many that it names is a selection.
const MIN_LISTED_PER_OMITTED: usize = 4;

const VALID_SKILL: (&str, Sample) = ("kit/skills/tea/SKILL.md", Sample::Skill(""));
const KIT_MARKETPLACE: (&str, Sample) = (
    MARKETPLACE,
    Sample::Text(
        "{\"name\": \"shop\", \"owner\": {\"name\": \"Ann\"},\n \"plugins\": [{\"name\": \"kit\", \"source\": \"./kit\", \"version\": \"1.0.0\"}]}\n",
    ),
);
const KIT_MANIFEST: (&str, Sample) = (
    "kit/.claude-plugin/plugin.json",
    Sample::Text("{\"name\": \"kit\", \"version\": \"1.0.0\"}\n"),
);
const VALID_MARKETPLACE: Example = Example::Files(&[KIT_MARKETPLACE, KIT_MANIFEST, VALID_SKILL]);

static PLUGIN_MISMATCH: Rule = Rule {
    name: "plugin-mismatch",
    category: Category::Marketplaces,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "Two manifests give one plugin different versions or names",
    rationale: "Claude Code ignores the entry's version, and prefixes skills with the name in `plugin.json`, not the name that users install. Another agent does not update a plugin whose own manifest keeps the old version.",
    bad: Example::Files(&[
        KIT_MARKETPLACE,
        (KIT_MANIFEST.0, Sample::Text("{\"name\": \"kit\", \"version\": \"1.1.0\"}\n")),
        VALID_SKILL,
    ]),
    good: VALID_MARKETPLACE,
    fix: None,
    explains: &[],
};

static PLUGIN_UNREGISTERED: Rule = Rule {
    name: "plugin-unregistered",
    category: Category::Marketplaces,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A plugin has no marketplace entry, or `marketplace.json` is not in `.claude-plugin/`",
    rationale: "The marketplace does not offer the plugin. A plugin is reported only if the marketplace lists another in the same directory, and no listed plugin contains it.",
    bad: Example::Files(&[
        KIT_MARKETPLACE,
        KIT_MANIFEST,
        VALID_SKILL,
        ("cups/.claude-plugin/plugin.json", Sample::Text("{\"name\": \"cups\"}\n")),
    ]),
    good: VALID_MARKETPLACE,
    fix: None,
    explains: &[],
};

fn check_marketplaces(context: &WorkspaceContext) {
    if !context.manifests.iter().any(|manifest| context.file_system.is_displayed(&manifest.file)) {
        return;
    }
    let iter_manifests = |kind| context.manifests.iter().filter(move |other| other.kind == kind);
    let mut listed_names = FxHashSet::default();
    let mut listed_directories = FxHashSet::default();
    let mut shipped_directories = FxHashSet::default();
    for manifest in iter_manifests(ManifestKind::Marketplace) {
        let Some(marketplace) = JsonDocument::read(context.file_system, &manifest.file) else {
            continue;
        };
        let root = paths::get_parent(paths::get_parent(&manifest.file));
        for (pointer, entry) in iter_entries(&marketplace) {
            listed_names.extend(entry["name"].as_str().map(String::from));
            if let Some(directory) = resolve_source_directory(root, &marketplace.root, entry) {
                // Several entries may each select a part of the marketplace's own directory.
                let keys: &[_] =
                    if entry["skills"].is_null() { &["name", "version"] } else { &["version"] };
                compare_manifests(context, &marketplace, &pointer, &directory, keys);
                for (_, path) in list_strings(&entry["skills"], "") {
                    shipped_directories.insert(paths::normalize_path(&directory.join(path)));
                }
                // The marketplace's own directory contains every plugin, but ships only its skills.
                let is_root = directory == root;
                shipped_directories.insert(if is_root {
                    root.join("skills")
                } else {
                    directory.clone()
                });
                listed_directories.insert(directory);
            }
        }
    }
    let listed_parents: FxHashSet<_> =
        listed_directories.iter().filter_map(|directory| directory.parent()).collect();
    for manifest in iter_manifests(ManifestKind::Plugin) {
        for plugin in &manifest.plugins {
            if !listed_names.contains(&plugin.name)
                && !listed_directories.contains(&plugin.directory)
                && !plugin.directory.ancestors().any(|path| shipped_directories.contains(path))
                && listed_parents.contains(paths::get_parent(&plugin.directory))
                && !plugin.name.split('-').any(|word| matches!(word, "example" | "template"))
                && let Some(document) = JsonDocument::read(context.file_system, &manifest.file)
            {
                let message = format!("the plugin `{}` has no marketplace entry", plugin.name);
                let finding = document.create_finding(&PLUGIN_UNREGISTERED, "/name", message);
                context.report(finding.with_help(format!("add an entry to `{MARKETPLACE}`")));
            }
        }
    }
}

/// The JSON pointer and the value of each entry of `marketplace`.
fn iter_entries(marketplace: &JsonDocument) -> impl Iterator<Item = (String, &Value)> {
    let entries = marketplace.root["plugins"].as_array().into_iter().flatten();
    entries.enumerate().map(|(index, entry)| (format!("/plugins/{index}"), entry))
}

/// Compares `keys` of the object at `pointer` with Claude Code's manifest in `plugin_directory`.
fn compare_manifests(
    context: &WorkspaceContext,
    document: &JsonDocument,
    pointer: &str,
    plugin_directory: &Path,
    keys: &[&str],
) {
    let Some(manifest) = JsonDocument::read(context.file_system, &plugin_directory.join(MANIFEST))
    else {
        return;
    };
    for key in keys {
        let pointer = format!("{pointer}/{key}");
        if let Some(actual) = document.root.pointer(&pointer).and_then(Value::as_str)
            && let Some(expected) = manifest.root[key].as_str()
            && actual != expected
        {
            let message =
                format!("the {key} is `{actual}`, but the plugin's `{MANIFEST}` has `{expected}`");
            let finding = document.create_finding(&PLUGIN_MISMATCH, &pointer, message);
            context.report(finding.with_help(format!("use one {key} in both files")));
        }
    }
}

/// Checks each `plugin.json` and `marketplace.json` outside `.claude-plugin/`. Their schemas are
/// not modelled, so only their paths and versions are checked.
fn check_other_manifests(context: &WorkspaceContext) {
    for file in context.other_manifest_files {
        if !context.file_system.is_displayed(file) {
            continue;
        }
        let Some(document) = JsonDocument::read(context.file_system, file) else { continue };
        let parent = paths::get_parent(file);
        let parent_name = paths::get_file_name(parent);
        let directory = if parent_name.starts_with('.') && parent_name.ends_with("-plugin") {
            paths::get_parent(parent)
        } else if parent.ends_with(".github/plugin") || parent.ends_with(".agents/plugins") {
            paths::get_parent(paths::get_parent(parent))
        } else {
            parent
        };
        if file.ends_with("marketplace.json") {
            check_other_marketplace(context, &document, directory);
        } else if context.file_system.is_file(&directory.join(MANIFEST)) {
            compare_manifests(context, &document, "", directory, &["version"]);
            check_skill_lists(context, &document, &document.root, "", directory);
        }
    }
}

fn check_other_marketplace(context: &WorkspaceContext, document: &JsonDocument, directory: &Path) {
    if document.path.parent() == Some(directory) {
        if document.root["plugins"].is_array()
            && document.root["owner"].is_object()
            && !context.file_system.exists(&directory.join(MARKETPLACE))
        {
            let message = "Claude Code does not read a marketplace from this location";
            let finding = document.create_finding(&PLUGIN_UNREGISTERED, "", message);
            context.report(finding.with_help(format!("move the file to `{MARKETPLACE}`")));
        }
        return;
    }
    for (pointer, entry) in iter_entries(document) {
        let local_path = entry["source"]["path"].as_str();
        let source = match local_path.filter(|_| entry["source"]["source"] == "local") {
            Some(path) => Some(directory.join(path)),
            None => resolve_source_directory(directory, &document.root, entry),
        };
        let Some(source) = source else { continue };
        if context.file_system.exists(&source) {
            compare_manifests(context, document, &pointer, &source, &["version"]);
        } else if !entry["source"].as_str().is_some_and(|source| source.contains(':')) {
            let name = entry["name"].as_str().unwrap_or_default();
            let message = format!("the `source` of the plugin `{name}` does not exist");
            let finding =
                document.create_finding(&PLUGIN_MANIFEST, &format!("{pointer}/source"), message);
            context.report(finding.with_help("correct the path, or remove the entry"));
        }
    }
}

/// Checks each `skills` list of paths in `object`, at any depth, against the plugin's `directory`.
fn check_skill_lists(
    context: &WorkspaceContext,
    document: &JsonDocument,
    object: &Value,
    pointer: &str,
    directory: &Path,
) {
    for (key, value) in object.as_object().into_iter().flatten() {
        let pointer = format!("{pointer}/{key}");
        if key != "skills" || value.is_object() {
            check_skill_lists(context, document, value, &pointer, directory);
            continue;
        }
        let mut listed_by_parent = FxHashMap::<PathBuf, FxHashSet<PathBuf>>::default();
        for (path_pointer, path) in list_strings(value, &pointer) {
            let target = paths::normalize_path(&directory.join(path));
            if context.file_system.exists(&target) {
                listed_by_parent
                    .entry(paths::get_parent(&target).into())
                    .or_default()
                    .insert(target);
            } else if path.contains('/')
                && !path.contains(['*', '$', ':'])
                && !path.starts_with("..")
            {
                let message = format!("the `skills` path `{path}` does not exist");
                let finding = document.create_finding(&PLUGIN_MANIFEST, &path_pointer, message);
                context.report(finding.with_help("correct or remove the path"));
            }
        }
        listed_by_parent.retain(|_, listed| listed.len() >= MIN_LISTED_PER_OMITTED);
        for (parent, listed) in &listed_by_parent {
            let skills = context.skills.iter().map(|skill| paths::get_parent(&skill.file));
            let omitted: Vec<_> = skills
                .filter(|skill| skill.parent() == Some(parent) && !listed.contains(*skill))
                .collect();
            if omitted.len() * MIN_LISTED_PER_OMITTED > listed.len() {
                continue;
            }
            for skill in omitted {
                let path = paths::to_slash_string(&paths::make_relative(skill, directory));
                let message = format!("this list omits the skill `{path}`");
                let finding = document.create_finding(&PLUGIN_SKILL_UNLISTED, &pointer, message);
                context.report(finding.with_help("add the skill's path to the list"));
            }
        }
    }
}
