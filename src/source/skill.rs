//! One skill in a source, and the errors that prevent its installation.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::entry::{EntryError, PathCollisionChecker};
use super::tree::SourceTree;
use super::{ResolvedSource, entry, hard_limits};
use crate::skill::exclusion::is_artifact;
use crate::skill::files::{IgnorePolicy, UnsupportedEntry};
use crate::skill::{SKILL_FILE, Skill, SkillFiles, name};
use crate::util::text::format_byte_size;
use crate::util::{paths, text};

#[derive(Clone, Debug)]
pub struct SourceSkill {
    /// The directory to install it as. Invalid only if no valid name can be derived.
    pub name: String,
    /// The `name` in its frontmatter.
    pub declared_name: Option<String>,
    pub description: Option<String>,
    /// Its directory within the source, with forward slashes; empty for the root.
    pub subpath: String,
    /// Where its files are on disk now.
    pub directory: PathBuf,
    pub files: SkillFiles,
    /// Why it cannot be installed. Size limits are the caller's: see [`SkillFiles::find_limit_violations`].
    pub errors: Vec<SkillFileError>,
    /// Whether its frontmatter has `metadata.internal: true`, so that it is imported only by name.
    pub is_internal: bool,
    /// The source that its files are in. For a marketplace's remote plugin, that is the plugin's.
    pub source: Arc<ResolvedSource>,
    /// The name of the remote plugin that it belongs to.
    pub plugin: Option<String>,
    pub(super) tree: Arc<SourceTree>,
}

/// Why a skill cannot be installed or exported.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SkillFileError {
    #[error("`{0}` {1}")]
    Unsupported(String, UnsupportedEntry),
    #[error("`{0}` {1}")]
    Entry(String, EntryError),
    #[error("the skill has no `{SKILL_FILE}` that can be read")]
    NoSkillFile,
    #[error(
        "the skill's symlinks expand to over {}, the hard limit",
        format_byte_size(hard_limits::MAX_UNPACKED_BYTES)
    )]
    SymlinkExpansion,
}

/// Every reason, other than size, why `files` cannot be installed completely on every system.
pub fn find_file_errors(files: &SkillFiles) -> Vec<SkillFileError> {
    let mut collisions = PathCollisionChecker::default();
    let unsupported = files
        .unsupported
        .iter()
        .cloned()
        .map(|(path, cause)| SkillFileError::Unsupported(path, cause));
    let invalid_paths = files.files.iter().filter_map(|file| {
        let cause = entry::validate_path(&file.path)
            .and_then(|()| collisions.insert_file(&file.path))
            .err()?;
        Some(SkillFileError::Entry(file.path.clone(), cause))
    });
    let mut errors: Vec<_> = unsupported.chain(invalid_paths).collect();
    if errors.is_empty() && files.find_skill_md().is_none() {
        errors.push(SkillFileError::NoSkillFile);
    }
    errors
}

/// Reads the skills of one tree, applying the same checks whatever the tree was made from.
pub(super) struct SkillReader<'a> {
    tree: &'a Arc<SourceTree>,
    source: Arc<ResolvedSource>,
    /// [`SourceTree::unwritten`], sorted by path.
    unwritten: Vec<&'a (String, EntryError)>,
}

impl<'a> SkillReader<'a> {
    pub fn new(tree: &'a Arc<SourceTree>, source: &ResolvedSource) -> Self {
        let mut unwritten: Vec<_> = tree.unwritten.iter().collect();
        unwritten.sort_by(|left, right| left.0.cmp(&right.0));
        Self { tree, source: Arc::new(source.clone()), unwritten }
    }

    pub fn read_source_skill(&self, subpath: String) -> SourceSkill {
        let tree = self.tree;
        let directory =
            if subpath.is_empty() { tree.root.clone() } else { tree.root.join(&subpath) };
        let (files, mut errors) = self.scan_files(&directory, &subpath);
        let head = files
            .find_skill_md()
            .and_then(|file| Skill::read_head(&directory.join(&file.path)).ok());
        if head.is_none() && errors.is_empty() {
            errors.push(SkillFileError::NoSkillFile);
        }
        let get_field = |key| Some(head.as_ref()?.get_text(key)?.into_owned());
        let declared_name = get_field("name");
        let description = get_field("description");
        let internal =
            head.as_ref().and_then(|head| head.get("metadata")?.get("internal")?.as_scalar());
        let name = match subpath.rsplit('/').next().filter(|name| !name.is_empty()) {
            Some(directory) => choose_name(directory, true, declared_name.as_deref()),
            None => choose_name(&tree.title, tree.is_root_named, declared_name.as_deref()),
        };
        SourceSkill {
            name,
            declared_name,
            description,
            subpath,
            directory,
            files,
            errors,
            is_internal: internal.is_some_and(|value| value.eq_ignore_ascii_case("true")),
            source: self.source.clone(),
            plugin: None,
            tree: tree.clone(),
        }
    }

    fn scan_files(&self, directory: &Path, subpath: &str) -> (SkillFiles, Vec<SkillFileError>) {
        if let Some(target) = find_escaping_target(directory, &self.tree.root) {
            let error =
                SkillFileError::Unsupported(subpath.into(), UnsupportedEntry::Escapes(target));
            return (SkillFiles::default(), vec![error]);
        }
        let mut unwritten = self.find_unwritten(subpath, "");
        if !unwritten.is_empty() && !directory.is_dir() {
            return (SkillFiles::default(), unwritten);
        }
        let files = scan_skill(self.tree, directory, &[]);
        if unwritten.is_empty() && files.unsupported.is_empty() && !self.unwritten.is_empty() {
            unwritten = self.find_unwritten_behind_symlinks(directory);
        }
        let mut errors = find_file_errors(&files);
        errors
            .retain(|error| unwritten.is_empty() || !matches!(error, SkillFileError::NoSkillFile));
        if self.tree.is_temporary() && files.compute_size() > hard_limits::MAX_UNPACKED_BYTES {
            errors.push(SkillFileError::SymlinkExpansion);
        }
        unwritten.append(&mut errors);
        (files, unwritten)
    }

    /// The unwritten entries at or below `subpath`, which the skill sees at `path_in_skill`.
    fn find_unwritten(&self, subpath: &str, path_in_skill: &str) -> Vec<SkillFileError> {
        let start = self.unwritten.partition_point(|(path, _)| path.as_str() < subpath);
        let entries =
            self.unwritten[start..].iter().take_while(|(path, _)| path.starts_with(subpath));
        let mut errors = Vec::new();
        for (path, cause) in entries {
            if let Some(rest) = entry::strip_directory_prefix(path, subpath)
                && !rest.split('/').any(is_artifact)
            {
                let path = format!("{path_in_skill}/{rest}");
                let path = text::truncate_to_width(path.trim_matches('/'), 200).into();
                errors.push(SkillFileError::Entry(path, cause.clone()));
            }
        }
        errors
    }

    /// A symlink's target is the skill's content too, so it must be complete.
    fn find_unwritten_behind_symlinks(&self, directory: &Path) -> Vec<SkillFileError> {
        let Ok(root) = self.tree.root.canonicalize() else { return Vec::new() };
        let walk = WalkDir::new(directory).follow_links(true).into_iter();
        let entries = walk.filter_entry(|entry| !is_artifact(&entry.file_name().to_string_lossy()));
        let mut errors = Vec::new();
        for symlink in entries.flatten().filter(|entry| entry.path_is_symlink()) {
            if let Ok(target) = symlink.path().canonicalize()
                && let Ok(target) = target.strip_prefix(&root)
                && let Ok(path) = symlink.path().strip_prefix(directory)
            {
                errors.extend(self.find_unwritten(
                    &paths::to_slash_string(target),
                    &paths::to_slash_string(path),
                ));
            }
        }
        errors
    }
}

impl SourceSkill {
    /// Whether [`Fetcher::fetch_selected`](super::Fetcher::fetch_selected) omitted some of its files.
    pub fn is_deferred(&self) -> bool {
        self.errors
            .iter()
            .any(|error| matches!(error, SkillFileError::Entry(_, cause) if cause.is_deferred()))
    }

    /// The name that selects this skill among several of one name.
    pub fn format_selector(&self) -> String {
        let path = if self.subpath.is_empty() { "." } else { &self.subpath };
        match &self.plugin {
            Some(plugin) => format!("{plugin}:{path}"),
            None => path.into(),
        }
    }

    /// Its files, including those at `retained_paths` that git ignores in a local source.
    pub fn scan_retaining(&self, retained_paths: &[&str]) -> SkillFiles {
        if self.files.excluded.is_empty() {
            return self.files.clone();
        }
        scan_skill(&self.tree, &self.directory, retained_paths)
    }

    /// Reads its `SKILL.md`. That is not kept, so that thousands of skills stay small.
    pub fn read_skill(&self) -> io::Result<Skill> {
        // The name of a directory that is temporary must not cause a finding.
        let is_temporary_name =
            self.subpath.is_empty() && self.tree.is_temporary() && !self.tree.is_root_named;
        let directory = if is_temporary_name {
            self.directory.with_file_name(&self.name)
        } else {
            self.directory.clone()
        };
        self.files.parse_skill(&directory)
    }

    /// The name of its directory in the source, if that is not a valid skill name.
    pub fn get_invalid_directory_name(&self) -> Option<&str> {
        self.subpath
            .rsplit('/')
            .next()
            .filter(|directory| !directory.is_empty() && name::validate_name(directory).is_err())
    }

    /// Whether its files are the user's own, which persist after this run and can be a symlink's target.
    pub fn is_local_directory(&self) -> bool {
        !self.tree.is_temporary()
    }
}

fn scan_skill(tree: &SourceTree, directory: &Path, retained_paths: &[&str]) -> SkillFiles {
    let policy = if tree.is_temporary() {
        IgnorePolicy::Skip
    } else {
        IgnorePolicy::Apply { retained_paths }
    };
    let mut files = SkillFiles::scan_with_policy(directory, &tree.root, policy);
    if let Some(location) = &mut files.source {
        location.committed_paths = tree.committed_paths.clone();
    }
    files
}

/// The real path of `directory`, if symlinks resolve it to outside `root`.
pub(super) fn find_escaping_target(directory: &Path, root: &Path) -> Option<PathBuf> {
    let mut inner = directory.ancestors().take_while(|ancestor| *ancestor != root);
    let real_path = inner.any(Path::is_symlink).then(|| directory.canonicalize().ok())??;
    let real_root = root.canonicalize().unwrap_or_else(|_| paths::normalize_path(root));
    (!real_path.starts_with(real_root)).then_some(real_path)
}

/// Agents name a skill after its directory, so that is preferred, except for a download such as `tea-main`.
fn choose_name(directory: &str, is_directory_named: bool, declared: Option<&str>) -> String {
    let is_download = directory.ends_with("-main") || directory.ends_with("-master");
    let mut candidates = [Some(directory), declared];
    if is_download || !is_directory_named {
        candidates.reverse();
    }
    let mut candidates = candidates.into_iter().flatten();
    let valid = candidates
        .clone()
        .find(|candidate| name::validate_name(candidate).is_ok())
        .map(String::from);
    valid.or_else(|| candidates.find_map(name::derive_name)).unwrap_or_else(|| directory.into())
}
