//! Everything that a check across skills can read, and where it reports.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::document::Document;
use super::file_system::FileSystem;
use super::finding::Finding;
use super::name_reference::NameReference;
use super::rule::Rule;
use crate::agents::RootLayout;
use crate::agents::claude::plugins::{MANIFEST, MARKETPLACE, Plugin};
use crate::agents::claude::settings::{self, SettingsError};
use crate::catalog::scan::{SkillCandidate, scan_directory};
use crate::catalog::subagents;
use crate::skill::{SKILL_FILE, Skill};
use crate::util::paths;
use crate::util::text::LineTable;

/// What is kept of a skill after it is checked.
#[derive(Clone, Debug)]
pub struct SkillSummary {
    pub file: PathBuf,
    pub name: Option<String>,
    /// The project in whose `.claude/skills` the skill is a direct child.
    pub project: Option<PathBuf>,
    pub plugin: Option<PathBuf>,
    /// The repository or project that contains the skill.
    pub root: Option<PathBuf>,
    pub references: Vec<NameReference>,
}

impl SkillSummary {
    pub fn get_directory_name(&self) -> Cow<'_, str> {
        paths::get_file_name(paths::get_parent(&self.file))
    }
}

/// A `plugin.json` or `marketplace.json`.
pub struct PluginManifest {
    pub file: PathBuf,
    pub kind: ManifestKind,
    pub plugins: Vec<Plugin>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ManifestKind {
    Plugin,
    Marketplace,
}

/// Reads the manifests in `directories`, each of which contains a `.claude-plugin`.
pub fn read_manifests(
    file_system: &dyn FileSystem,
    directories: &[&PathBuf],
) -> Vec<PluginManifest> {
    let read_text = |path: &Path| file_system.read_text(path);
    let mut manifests = Vec::new();
    for directory in directories {
        let plugins = Plugin::read_marketplace(directory, &read_text).unwrap_or_default();
        let file = directory.join(MARKETPLACE);
        manifests.push(PluginManifest { file, kind: ManifestKind::Marketplace, plugins });
        let file = directory.join(MANIFEST);
        if file_system.is_file(&file) {
            let plugin = Plugin::read_with(directory, &serde_json::Value::Null, &read_text);
            let plugins = vec![plugin];
            manifests.push(PluginManifest { file, kind: ManifestKind::Plugin, plugins });
        }
    }
    manifests
}

/// The manifests of one run.
pub struct Manifests {
    pub selected: Vec<PluginManifest>,
    /// Those of the plugins that enclose a selected path, which are not checked.
    pub outer: Vec<PluginManifest>,
}

impl Manifests {
    pub fn list_plugins(&self) -> Vec<&Plugin> {
        [list_plugins(&self.selected), list_plugins(&self.outer)].concat()
    }
}

/// The plugins that `manifests` define. A marketplace entry overrides the plugin's own manifest.
fn list_plugins(manifests: &[PluginManifest]) -> Vec<&Plugin> {
    let iter_plugins = |kind| {
        let matching = manifests.iter().filter(move |manifest| manifest.kind == kind);
        matching.flat_map(|manifest| &manifest.plugins)
    };
    let mut plugins: Vec<_> = iter_plugins(ManifestKind::Marketplace).collect();
    let listed: FxHashSet<_> = plugins.iter().map(|plugin| plugin.directory.clone()).collect();
    plugins.extend(
        iter_plugins(ManifestKind::Plugin).filter(|plugin| !listed.contains(&plugin.directory)),
    );
    plugins
}

pub struct WorkspaceContext<'a> {
    pub file_system: &'a dyn FileSystem,
    pub skills: &'a [SkillSummary],
    /// The selected `.claude` directories.
    pub claude_directories: &'a [&'a PathBuf],
    /// The selected manifests.
    pub manifests: &'a [PluginManifest],
    /// The plugins of `manifests`, and those that enclose a selected path.
    pub plugins: &'a [&'a Plugin],
    /// The selected manifests that are not Claude Code's.
    pub other_manifest_files: &'a [&'a PathBuf],
    /// The directories of which every skill is in `skills`.
    pub scanned_trees: &'a [PathBuf],
    /// The files that this run has read. An editor's run has only the summaries of the others.
    pub checked_files: &'a [PathBuf],
    pub(super) findings: RefCell<Vec<Finding>>,
}

impl WorkspaceContext<'_> {
    pub fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    /// A finding at the `name` of `summary`, or about its whole file if that is no longer readable.
    pub fn create_name_finding(
        &self,
        rule: &'static Rule,
        summary: &SkillSummary,
        message: impl Into<String>,
    ) -> Finding {
        let Ok(skill) = self.file_system.read_skill(&summary.file, None) else {
            return Finding::for_file(rule, &summary.file, message);
        };
        let span = skill.get("name").map_or(0..0, |name| name.span.clone());
        Document::from_skill(&skill, SKILL_FILE).create_finding(rule, span, message)
    }

    /// Locates `finding` at the first JSON string `value` after the key `parent_key` in its file.
    pub fn locate_json_string(&self, finding: Finding, parent_key: &str, value: &str) -> Finding {
        let Ok(Some(source)) = self.file_system.read_text(&finding.path) else { return finding };
        let key_end = source
            .find(&format!("\"{parent_key}\""))
            .map_or(0, |offset| offset + parent_key.len() + 2);
        let literal = format!("\"{value}\"");
        let Some(offset) = source[key_end..].find(&literal) else { return finding };
        let start = key_end + offset;
        finding.with_span(&source, &LineTable::new(&source), start..start + literal.len())
    }

    pub fn list_commands(&self, claude_directory: &Path) -> Vec<SkillCandidate> {
        let directory = claude_directory.join("commands");
        let mut commands = scan_directory(&directory, RootLayout::Commands, false);
        for file in self.iter_unsaved_markdown(&directory) {
            let stem = paths::make_relative(&file, &directory).with_extension("");
            let name = paths::to_slash_string(&stem).replace('/', ":");
            commands.push(SkillCandidate { name, ..SkillCandidate::from_file(file) });
        }
        commands
    }

    fn iter_unsaved_markdown(&self, directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let files = self.file_system.list_unsaved_files(directory).into_iter();
        files.filter(|file| file.extension().is_some_and(|extension| extension == "md"))
    }

    /// The subagent definitions of `directory`, which is a `.claude` directory or a plugin.
    pub fn read_subagents(&self, directory: &Path) -> impl Iterator<Item = Skill> {
        let directory = directory.join("agents");
        let files = subagents::list_subagent_files(&directory).into_iter();
        files
            .chain(self.iter_unsaved_markdown(&directory))
            .filter_map(|file| self.file_system.read_skill(&file, None).ok())
            .filter(|subagent| subagent.get_name().is_some())
    }

    /// The reason for which Claude Code ignores the settings in `file`.
    pub fn find_settings_error(&self, file: &Path) -> Option<SettingsError> {
        settings::read_settings_with(file, &|path| self.file_system.read_text(path)).err()
    }
}
