//! Converts each candidate to an entry, as one agent parses it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::entry::{CatalogEntry, MarkdownFile, SkillLocation};
use super::layout_error::LayoutError;
use super::reason::Reason;
use super::repository_scan::RepositoryScan;
use super::scan::{SkillCandidate, scan_directory, scan_directory_with};
use crate::agents::claude::plugins::MANIFEST;
use crate::agents::claude::{check_directory_name, is_api_name_issue};
use crate::agents::{
    AgentSpec, LoadImpact, LoadResult, LoadScope, RootLayout, ScanOptions, SearchRoot,
};
use crate::config::Environment;
use crate::skill::Skill;
use crate::util::{parallel, paths, text};

pub struct EntryReader<'a> {
    pub environment: &'a Environment,
    pub agent: &'static AgentSpec,
    /// Whether to search for skills inside skills, where the agent does not.
    pub scans_inside_skills: bool,
}

impl EntryReader<'_> {
    pub fn read_root(&self, root: &SearchRoot) -> Vec<CatalogEntry> {
        scan_directory_with(&root.directory, root.layout, self.scans_inside_skills, |candidate| {
            let plugin_directory = self.find_plugin_directory(root, &candidate.file);
            let mut entry = self.read_entry(root, candidate);
            entry.plugin_directory = plugin_directory;
            entry
        })
    }

    /// The child of `root` that contains `file`, if the agent loads it as a plugin.
    fn find_plugin_directory(&self, root: &SearchRoot, file: &Path) -> Option<PathBuf> {
        if !self.agent.supports_plugins()
            || !matches!(root.scope, LoadScope::Personal | LoadScope::Project)
            || root.blocked_reason.is_some()
        {
            return None;
        }
        let root_length = root.directory.as_os_str().len();
        let parents = file.ancestors().skip(1);
        let child = parents.take_while(|parent| parent.as_os_str().len() > root_length).last()?;
        child.join(MANIFEST).is_file().then(|| child.into())
    }

    /// The skills in a `skill` directory next to the `skills` directory of `root`.
    pub fn read_singular_directory(
        &self,
        root: &SearchRoot,
        all_roots: &[SearchRoot],
    ) -> Vec<CatalogEntry> {
        let directory = root.directory.with_file_name("skill");
        if !matches!(root.scope, LoadScope::Personal | LoadScope::Project)
            || !root.directory.ends_with("skills")
            || all_roots.iter().any(|root| root.directory == directory)
        {
            return Vec::new();
        }
        scan_directory_with(&directory, root.layout, false, |mut candidate| {
            candidate.layout_error = Some(LayoutError::SingularDirectory);
            self.read_entry(root, candidate)
        })
    }

    /// The skills of `scan` and `named_files` that are not among `known_entries`.
    pub fn read_unloaded_skills(
        &self,
        scan: RepositoryScan,
        named_files: &[PathBuf],
        roots: &[SearchRoot],
        known_entries: &[CatalogEntry],
    ) -> Vec<CatalogEntry> {
        let mut candidates = Vec::new();
        for directory in &scan.skills_directories {
            if roots.iter().all(|root| root.directory != *directory) {
                let layout = RootLayout::Skills(ScanOptions::RECURSIVE);
                candidates.extend(scan_directory(directory, layout, false));
            }
        }
        let files = scan.skill_files.into_iter().chain(named_files.iter().cloned());
        candidates.extend(files.map(SkillCandidate::from_unscanned_file));
        if candidates.is_empty() {
            return Vec::new();
        }
        let known_paths =
            known_entries.iter().flat_map(|entry| [entry.get_path(), entry.get_symlink_target()]);
        let mut seen_paths: FxHashSet<_> = known_paths.flatten().map(PathBuf::from).collect();
        candidates.retain(|candidate| seen_paths.insert(candidate.file.clone()));

        let root = SearchRoot::new(PathBuf::new(), LoadScope::Elsewhere, RootLayout::Single);
        parallel::map(candidates, |mut candidate| {
            // Outside every root, only an error that makes the file unreadable is relevant.
            candidate.layout_error.take_if(|error| error.has_content());
            let mut entry = self.read_entry(&root, candidate);
            entry.mark_not_loaded(Reason::UnreadDirectory { agent: self.agent });
            entry
        })
    }

    fn read_entry(&self, root: &SearchRoot, mut candidate: SkillCandidate) -> CatalogEntry {
        let mut skill = None;
        if let Some(text) = self.environment.find_planned_text(&candidate.file) {
            skill = Some(Skill::from_bytes(candidate.file.clone(), text.as_bytes()));
        } else if candidate.layout_error.as_ref().is_none_or(LayoutError::has_content) {
            match candidate.read_skill(self.agent.reads_whole_file()) {
                Ok(parsed) => skill = Some(parsed),
                Err(error) => candidate.layout_error = Some(LayoutError::Unreadable(error.kind())),
            }
        }
        let mut file = MarkdownFile { path: candidate.file, symlink_target: None };
        if candidate.is_symlinked {
            file.symlink_target = file.path.canonicalize().ok().filter(|path| *path != file.path);
        }
        let location = if candidate.is_standalone_file {
            SkillLocation::Standalone(file)
        } else {
            SkillLocation::Directory(file)
        };
        let mut entry = CatalogEntry::new(candidate.name, location, root.scope);
        entry.plugin = root.plugin.clone();
        if root.scope == LoadScope::Nested {
            let base = get_base_directory(&root.directory);
            let relative_path = paths::make_relative(base, &self.environment.cwd);
            entry.applies_to = Some(paths::to_slash_string(&relative_path));
        }
        if let Some(skill) = &skill {
            self.load_fields(&mut entry, root, skill);
        }
        if let Some(error) = candidate.layout_error {
            if error == LayoutError::InsideSkill {
                entry.scope = LoadScope::Elsewhere;
            }
            entry.mark_not_loaded(Reason::InvalidLayout { agent: self.agent, error });
        }
        if let Some(cause) = &root.blocked_reason {
            entry.mark_not_loaded(Reason::BlockedDirectory { cause: cause.clone() });
        }
        entry
    }

    fn load_fields(&self, entry: &mut CatalogEntry, root: &SearchRoot, skill: &Skill) {
        let agent = self.agent;
        let mut result = agent.load_skill(skill);
        let is_command = matches!(root.layout, RootLayout::Commands | RootLayout::FlatCommands);
        if is_command {
            self.adapt_to_command(&mut result, skill);
            if agent.restricts_directory_names() {
                result.issues.extend(check_directory_name(&entry.name).filter(is_api_name_issue));
            }
        } else {
            entry.declared_name = skill.get_name().map(String::from);
            if agent.restricts_directory_names() {
                result.issues.splice(0..0, check_directory_name(&entry.directory_name));
            }
        }
        if matches!(root.scope, LoadScope::Managed | LoadScope::Plugin) {
            result.issues.retain(|issue| !is_api_name_issue(issue));
        }
        entry.description = skill.get_description().map(String::from);
        if let Some(command) = &root.declared_command {
            entry.name.clone_from(&command.name);
            if command.description.is_some() {
                entry.description.clone_from(&command.description);
                result.listing_text.clone_from(&command.description);
                result.is_fallback = false;
            }
        }
        entry.category = skill.get_category().map(String::from);
        entry.has_installer_metadata = skill.get("metadata").is_some_and(|metadata| {
            metadata.get("github-repo").or(metadata.get("local-path")).is_some()
        });
        if let Some(issue) = result.find_rejection() {
            entry.mark_not_loaded(Reason::Rejected { agent, issue: Box::new(issue.clone()) });
            return;
        }
        if let Some(issue) = result.issues.first() {
            entry.add_note(Reason::Misparsed { agent, issue: Box::new(issue.clone()) });
        } else if !is_command && let Some(error) = skill.frontmatter.syntax_errors.first() {
            let offset = error.get_primary_span(&skill.text).start;
            let (line, column) = text::compute_position(&skill.text, offset);
            let cause = error.format_cause();
            entry.add_note(Reason::RecoveredSyntaxError { agent, line, column, cause });
        }

        if let Some(name) = result.name {
            entry.name = name;
        }
        entry.alias = result.alias.filter(|alias| *alias != entry.name);
        entry.listing_text = result.listing_text;
        entry.model_invocable = result.model_invocable;
        entry.user_invocable = result.user_invocable;
        // The agent ignores `paths` in a nested skill and in a plugin's.
        if !matches!(root.scope, LoadScope::Nested | LoadScope::Plugin) {
            entry.path_patterns = result.paths;
        }
        if let Some(namespace) = &root.namespace {
            if root.layout == RootLayout::Single {
                entry.name = entry.alias.take().unwrap_or_else(|| entry.directory_name.clone());
            }
            if !is_command {
                entry.name = sanitize_plugin_skill_name(&entry.name);
            }
            entry.name = format!("{namespace}:{}", entry.name);
            entry.alias = entry.alias.take().map(|alias| format!("{namespace}:{alias}"));
            if result.is_fallback {
                entry.listing_text = None;
            }
        } else if let Some(file) = entry.get_real_path()
            && let Some(namespace) = agent.find_namespace(file, root)
        {
            entry.name = format!("{namespace}:{}", entry.name);
        }
    }

    /// A command needs no frontmatter, has no alias and ignores `paths`.
    fn adapt_to_command(&self, result: &mut LoadResult, skill: &Skill) {
        let frontmatter = &skill.frontmatter;
        if frontmatter.block.is_none()
            || frontmatter.is_clean() && skill.get_description().is_none()
        {
            // Such an agent accepts a skill without frontmatter, so it rejected something else.
            let keeps_rejections = self.agent.loads_commands();
            result.issues.retain(|issue| keeps_rejections && issue.impact == LoadImpact::Rejected);
        }
        // An agent that defaults to the directory's name would give every command the same one.
        if skill.get_name().is_none() {
            result.name = None;
        }
        if result.is_fallback && skill.get_body().trim().is_empty() {
            result.listing_text = Some("Custom command".into());
        }
        result.issues.retain(|issue| !is_api_name_issue(issue));
        result.alias = None;
        result.paths.clear();
    }
}

/// Replaces each UTF-16 unit other than an ASCII letter, a digit or `_` with `-`.
fn sanitize_plugin_skill_name(name: &str) -> String {
    let convert_unit = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || byte == b'_' => char::from(byte),
        _ => '-',
    };
    name.encode_utf16().map(convert_unit).collect()
}

/// `package` for `package/.claude/skills`.
pub fn get_base_directory(skills_directory: &Path) -> &Path {
    paths::get_parent(paths::get_parent(skills_directory))
}
