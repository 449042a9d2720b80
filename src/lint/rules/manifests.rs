//! The fields of Claude Code's `plugin.json` and `marketplace.json`.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::agents::claude::plugins::{
    MANIFEST, MARKETPLACE, is_fatal_path, resolve_source_directory,
};
use crate::agents::claude::schema;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::example::{Example, Sample};
use crate::lint::file_system::EntryKind;
use crate::lint::json_document::{JsonDocument, list_strings};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::lint::workspace::{ManifestKind, WorkspaceContext};
use crate::util::paths;

pub static CHECKS: &[Check] = &[Check {
    rules: &[&PLUGIN_MANIFEST, &PLUGIN_FIELD],
    function: CheckFunction::Workspace(check_manifests),
}];

const PATH_KEYS: [&str; 7] =
    ["skills", "commands", "agents", "hooks", "outputStyles", "mcpServers", "lspServers"];
/// What a plugin can provide without naming it in a manifest.
const DEFAULT_COMPONENTS: [&str; 8] = [
    ".claude-plugin",
    "skills",
    "SKILL.md",
    "commands",
    "agents",
    "hooks",
    ".mcp.json",
    ".lsp.json",
];

const VALID_SKILL: (&str, Sample) = ("drinks/tea/SKILL.md", Sample::Skill(""));
pub(super) const VALID_PLUGIN: Example = Example::Files(&[
    (MANIFEST, Sample::Text("{\"name\": \"kit\", \"skills\": [\"./drinks\"]}\n")),
    VALID_SKILL,
]);

pub(super) static PLUGIN_MANIFEST: Rule = Rule {
    name: "plugin-manifest",
    category: Category::Manifests,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A plugin or marketplace manifest has an invalid value, or a path that does not exist",
    rationale: "One invalid value, such as a path that does not start with `./`, prevents the whole plugin from being installed or loaded. A path that does not exist loads nothing.",
    bad: Example::Files(&[
        (MANIFEST, Sample::Text("{\"name\": \"kit\", \"skills\": [\"drinks\"]}\n")),
        VALID_SKILL,
    ]),
    good: VALID_PLUGIN,
    fix: None,
    explains: &[],
};

static PLUGIN_FIELD: Rule = Rule {
    name: "plugin-field",
    category: Category::Manifests,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A manifest has a value that loads, but that the validator or an earlier release rejects",
    rationale: "`claude plugin validate` fails on a descriptive field of the wrong type. Users of earlier releases cannot load a plugin that names `hooks/hooks.json`, or whose `source` is `.`.",
    bad: Example::Files(&[
        (MANIFEST, Sample::Text("{\"name\": \"kit\", \"author\": \"Ann\"}\n")),
        ("skills/tea/SKILL.md", Sample::Skill("")),
    ]),
    good: VALID_PLUGIN,
    fix: None,
    explains: &[],
};

fn check_manifests(context: &WorkspaceContext) {
    for manifest in context.manifests {
        if !context.file_system.is_displayed(&manifest.file) {
            continue;
        }
        let Some(document) = JsonDocument::read(context.file_system, &manifest.file) else {
            continue;
        };
        let checker = ManifestChecker { context, document: &document, kind: manifest.kind };
        let directory = paths::get_parent(paths::get_parent(&manifest.file));
        if let Some(error) = &document.syntax_error {
            let message =
                format!("this manifest is not valid JSON ({error}), so none of its skills load");
            checker.report_error(
                "",
                message,
                "use strict JSON, without comments or trailing commas",
            );
        } else if manifest.kind == ManifestKind::Plugin {
            checker.check_plugin(&document.root, "", Some(directory));
        } else {
            checker.check_marketplace(directory);
        }
    }
}

/// The value that `key` accepts, as a noun phrase.
fn describe_expected_value(key: &str) -> &'static str {
    match key {
        "name" => "a string without spaces",
        "author" | "owner" => "an object with a `name`, such as `{\"name\": \"Ann\"}`",
        "homepage" => "a URL",
        "keywords" | "tags" => "a list of strings",
        "plugins" => "a list of entries",
        "defaultEnabled" | "strict" => "`true` or `false`",
        "settings" => "an object",
        "agents" => "the path of each `.md` file, starting with `./`; `agents/` needs no entry",
        "skills" | "commands" | "outputStyles" => "a path that starts with `./`, or a list of them",
        "hooks" | "mcpServers" | "lspServers" => {
            "an object, or the path of a `.json` file that starts with `./`"
        }
        "dependencies" => "a list of plugin names",
        "userConfig" => "an object whose values each have a `type`, a `title` and a `description`",
        "source" => {
            "a path that starts with `./`, or an object such as `{\"source\": \"github\", \"repo\": \"owner/name\"}`"
        }
        _ => "a string",
    }
}

struct ManifestChecker<'a> {
    context: &'a WorkspaceContext<'a>,
    document: &'a JsonDocument,
    kind: ManifestKind,
}

impl ManifestChecker<'_> {
    fn report(&self, rule: &'static Rule, pointer: &str, message: String, help: &str) {
        self.context.report(self.document.create_finding(rule, pointer, message).with_help(help));
    }

    fn report_error(&self, pointer: &str, message: String, help: &str) {
        self.report(&PLUGIN_MANIFEST, pointer, message, help);
    }

    /// Reports that `key`, of the `object` at `pointer`, is missing or has an invalid value.
    fn report_invalid_key(&self, object: &Value, pointer: &str, key: &str, effect: &str) {
        let help = format!("set `{key}` to {}", describe_expected_value(key));
        if object.get(key).is_some() {
            let message = format!("`{key}` has an invalid value, so {effect}");
            self.report_error(&format!("{pointer}/{key}"), message, &help);
        } else {
            self.report_error(pointer, format!("there is no `{key}`, so {effect}"), &help);
        }
    }

    fn get_effect(&self) -> &'static str {
        match self.kind {
            ManifestKind::Plugin => "the whole plugin fails to load",
            ManifestKind::Marketplace => "the plugin cannot be installed",
        }
    }

    fn check_marketplace(&self, directory: &Path) {
        let marketplace = &self.document.root;
        let effect = "none of the marketplace's plugins load";
        if let Some(keys) = schema::MARKETPLACE.find_violation(marketplace) {
            self.report_invalid_key(marketplace, "", keys.first().unwrap_or(&"name"), effect);
        }
        let Some(entries) = marketplace["plugins"].as_array() else {
            return self.report_invalid_key(marketplace, "", "plugins", effect);
        };
        let mut names = FxHashSet::default();
        for (index, entry) in entries.iter().enumerate() {
            let pointer = format!("/plugins/{index}");
            if let Some(name) = entry["name"].as_str().filter(|name| !names.insert(*name)) {
                let message = format!("an earlier entry is also named `{name}`");
                self.report_error(
                    &format!("{pointer}/name"),
                    message,
                    "rename or remove one entry",
                );
            }
            let source = resolve_source_directory(directory, marketplace, entry);
            let source = source.filter(|source| self.check_source_path(entry, &pointer, source));
            if !schema::ENTRY_SOURCE.accepts(&entry["source"]) {
                self.report_invalid_key(entry, &pointer, "source", self.get_effect());
            }
            self.check_plugin(entry, &pointer, source.as_deref());
        }
    }

    /// Returns whether `directory`, the `source` of `entry`, exists.
    fn check_source_path(&self, entry: &Value, entry_pointer: &str, directory: &Path) -> bool {
        let file_system = self.context.file_system;
        let pointer = format!("{entry_pointer}/source");
        let source = entry["source"].as_str().unwrap_or_default();
        let name = entry["name"].as_str().unwrap_or(source);
        let has_plugin_root = self.document.root["metadata"]["pluginRoot"].is_string();
        let exists = file_system.get_entry_kind(directory) == Some(EntryKind::Directory);
        let has_component = || {
            PATH_KEYS.iter().any(|key| !entry[key].is_null())
                || DEFAULT_COMPONENTS.iter().any(|name| file_system.exists(&directory.join(name)))
        };
        if is_fatal_path(source) && (!has_plugin_root || source.starts_with(['.', '/'])) {
            let message = format!(
                "the `source` `{source}` does not start with `./`, so {}",
                self.get_effect()
            );
            self.report_error(&pointer, message, &format_relative_help(source));
        } else if !exists {
            let message = format!("the `source` of the plugin `{name}` does not exist");
            self.report_error(&pointer, message, "correct the path, or remove the entry");
        } else if source == "." {
            let message = "earlier releases of Claude Code reject the `source` `.`".into();
            self.report(&PLUGIN_FIELD, &pointer, message, "write `./`");
        } else if !has_component() {
            let message = format!(
                "the `source` of the plugin `{name}` has no skill, command, agent, hook or server"
            );
            self.report_error(&pointer, message, "name the directory that contains `skills/`");
        }
        let defines_components = PATH_KEYS[..5].iter().any(|key| !entry[key].is_null());
        if entry["strict"] == false
            && defines_components
            && file_system.is_file(&directory.join(MANIFEST))
        {
            let message = format!(
                "with `strict: false`, this entry conflicts with the `plugin.json` of `{name}`, so the whole plugin fails to load"
            );
            let help = "remove `strict`, or define the components in only one file";
            self.report_error(&format!("{entry_pointer}/strict"), message, help);
        }
        exists
    }

    /// Checks a manifest or an entry. `directory` is the plugin's, if it is in the repository.
    fn check_plugin(&self, plugin: &Value, pointer: &str, directory: Option<&Path>) {
        if plugin.get("name").is_none() {
            self.report_invalid_key(plugin, pointer, "name", self.get_effect());
        }
        for (key, value) in plugin.as_object().into_iter().flatten() {
            let member = json!({ key: value });
            let member_pointer = format!("{pointer}/{key}");
            let is_descriptive_error = !schema::DESCRIPTIVE_FIELDS.accepts(&member);
            if !schema::MANIFEST.accepts(&member)
                || is_descriptive_error && self.kind == ManifestKind::Marketplace
            {
                self.report_invalid_key(plugin, pointer, key, self.get_effect());
            } else if is_descriptive_error
                && !matches!(key.as_str(), "category" | "tags" | "strict")
            {
                let message =
                    format!("`{key}` has an invalid value, so `claude plugin validate` fails");
                let help = format!("set `{key}` to {}", describe_expected_value(key));
                self.report(&PLUGIN_FIELD, &member_pointer, message, &help);
            } else if PATH_KEYS.contains(&key.as_str()) {
                for (path_pointer, path) in list_strings(value, &member_pointer) {
                    self.check_component_path(key, &path_pointer, path, directory);
                }
            }
        }
    }

    fn check_component_path(&self, key: &str, pointer: &str, path: &str, directory: Option<&Path>) {
        let report_problem = |problem: &str, help: &str| {
            self.report_error(pointer, format!("the `{key}` path `{path}` {problem}"), help);
        };
        if key == "skills" && is_fatal_path(path) {
            let problem = format!("does not start with `./`, so {}", self.get_effect());
            return report_problem(&problem, &format_relative_help(path));
        }
        let Some(directory) = directory.filter(|_| !is_fatal_path(path)) else { return };
        match self.context.file_system.get_entry_kind(&directory.join(path)) {
            None => report_problem("does not exist", "correct or remove the path"),
            Some(EntryKind::File { .. }) if key == "skills" => report_problem(
                "is a file, so it loads nothing",
                "use the path of the skill's directory",
            ),
            Some(_) if key == "hooks" && path == "./hooks/hooks.json" => {
                let message = "`hooks/hooks.json` is loaded by default, and earlier releases of Claude Code reject it here as a duplicate";
                self.report(&PLUGIN_FIELD, pointer, message.into(), "remove the path");
            }
            Some(_) => {}
        }
    }
}

fn format_relative_help(path: &str) -> String {
    if path.starts_with("..") {
        return format!(
            "write a path that starts with `./`, from the directory that contains `{}`",
            paths::get_parent(Path::new(MARKETPLACE)).display()
        );
    }
    format!("write `./{}`", path.trim_start_matches('/'))
}
