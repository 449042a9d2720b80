//! Git's ignore rules and index, read at most once per directory and repository.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::cache::PathCache;
use crate::util::git_config::IgnoreSettings;
use crate::util::{git, git_directory, paths, text};

pub const IGNORE_FILE: &str = ".gitignore";
pub const GIT_DIRECTORY: &str = ".git";

static RULES: PathCache<Rules> = PathCache::new();
static REAL_PATHS: PathCache<PathBuf> = PathCache::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrackingStatus {
    Tracked,
    Untracked,
    /// Git is missing, or failed to read the index.
    Unknown,
}

/// The ignore rules that apply to the entries of one directory. Empty outside a work tree.
#[derive(Clone, Default)]
pub struct Rules {
    repository: Option<Arc<Repository>>,
    /// In ascending order of precedence.
    files: Vec<Arc<IgnoreFile>>,
}

impl Rules {
    /// The cached rules of `directory`, a path without symlinks.
    pub fn load(directory: &Path) -> Self {
        RULES.get_or_compute(directory, || {
            let mut rules = match directory.parent() {
                _ if directory.ends_with(GIT_DIRECTORY) => return Self::default(),
                _ if directory.join(GIT_DIRECTORY).exists() => Self::from_repository(directory),
                Some(parent) => Self::load(parent),
                None => Self::default(),
            };
            rules.add_ignore_file(directory);
            rules
        })
    }

    /// The rules that apply to the whole work tree at `root`, without any `.gitignore`.
    pub fn from_repository(root: &Path) -> Self {
        let git_directory = git_directory::find_git_directory(root);
        let mut config_files = Vec::new();
        let mut exclude_file = None;
        if let Some(git_directory) = &git_directory {
            let common_directory = git_directory::read_common_directory(git_directory);
            let common_directory = common_directory.as_ref().unwrap_or(git_directory);
            config_files =
                vec![common_directory.join("config"), git_directory.join("config.worktree")];
            exclude_file = Some(common_directory.join(git_directory::EXCLUDE_FILE));
        }
        let IgnoreSettings { excludes_file, ignores_case } =
            IgnoreSettings::load(root, config_files);
        let mut files = Vec::new();
        for path in [excludes_file, exclude_file].into_iter().flatten() {
            files.extend(IgnoreFile::read_file(&root.join(path), root, ignores_case).map(Arc::new));
        }
        let repository = Repository {
            root: root.into(),
            git_directory,
            ignores_case,
            tracked_paths: OnceLock::new(),
        };
        Self { repository: Some(Arc::new(repository)), files }
    }

    /// Adds the `.gitignore` of `directory`, if it has one.
    pub fn add_ignore_file(&mut self, directory: &Path) {
        let Some(repository) = &self.repository else { return };
        let file =
            IgnoreFile::read_file(&directory.join(IGNORE_FILE), directory, repository.ignores_case);
        self.files.extend(file.map(Arc::new));
    }

    /// Whether the patterns ignore `path` itself. Its parent directories are not considered.
    pub fn matches_path(&self, path: &Path, is_directory: bool) -> bool {
        let mut files = self.files.iter().rev();
        files.find_map(|file| file.match_path(&file.matcher, path, is_directory)).unwrap_or(false)
    }

    /// As [`Self::matches_path`], without the patterns that ignore `skill_file` or its
    /// directory, such as `.claude/**`.
    pub fn matches_except(&self, path: &Path, is_directory: bool, skill_file: &Path) -> bool {
        for file in self.files.iter().rev() {
            for pattern in file.get_patterns().iter().rev() {
                if let Some(is_ignored) = file.match_path(pattern, path, is_directory)
                    && file.match_path(pattern, skill_file, false) != Some(true)
                    && file.match_path(pattern, paths::get_parent(skill_file), true) != Some(true)
                {
                    return is_ignored;
                }
            }
        }
        false
    }

    /// Whether the patterns ignore the file at `path`, or a directory above it.
    pub fn matches_file_or_parent(&self, path: &Path) -> bool {
        let Some(repository) = &self.repository else { return false };
        let mut parents = path.ancestors().skip(1).take_while(|path| *path != repository.root);
        self.matches_path(path, false) || parents.any(|parent| self.matches_path(parent, true))
    }

    /// Whether git tracks `path` or anything below it. The first call runs git.
    pub fn get_tracking_status(&self, path: &Path) -> TrackingStatus {
        let Some(repository) = &self.repository else { return TrackingStatus::Untracked };
        let Ok(relative_path) = path.strip_prefix(&repository.root) else {
            return TrackingStatus::Untracked;
        };
        let Some(tracked_paths) = repository.get_tracked_paths() else {
            return TrackingStatus::Unknown;
        };
        if contains_path(tracked_paths, &paths::to_slash_string(relative_path)) {
            TrackingStatus::Tracked
        } else {
            TrackingStatus::Untracked
        }
    }
}

/// Whether `git add` would skip the file at `path`, which need not exist.
pub fn is_ignored_by_git(path: &Path) -> bool {
    let rules = Rules::load(paths::get_parent(path));
    rules.matches_file_or_parent(path) && rules.get_tracking_status(path) != TrackingStatus::Tracked
}

/// Whether `sorted_paths` contains `path` or a path below it.
pub fn contains_path(sorted_paths: &[String], path: &str) -> bool {
    let find_next =
        |key: &str| sorted_paths.get(sorted_paths.partition_point(|other| **other < *key));
    let prefix = format!("{path}/");
    find_next(path).is_some_and(|next| next == path)
        || find_next(&prefix).is_some_and(|next| next.starts_with(&prefix))
}

/// `directory` without symlinks, cached because many skills share a parent directory.
pub fn resolve_directory(directory: &Path) -> PathBuf {
    REAL_PATHS.get_or_compute(directory, || {
        dunce::canonicalize(directory).unwrap_or_else(|_| directory.into())
    })
}

pub fn clear_cache() {
    RULES.clear();
    REAL_PATHS.clear();
}

struct Repository {
    root: PathBuf,
    git_directory: Option<PathBuf>,
    ignores_case: bool,
    tracked_paths: OnceLock<Option<Vec<String>>>,
}

impl Repository {
    /// The sorted paths in the index; `None` if git fails.
    fn get_tracked_paths(&self) -> Option<&[String]> {
        let read_index = || {
            if !self.git_directory.as_ref().is_some_and(|path| path.join("index").exists()) {
                return Some(Vec::new());
            }
            let mut paths = git::read_records(&self.root, &["ls-files", "-z"])?;
            paths.sort_unstable();
            Some(paths)
        };
        self.tracked_paths.get_or_init(read_index).as_deref()
    }
}

struct IgnoreFile {
    /// The directory that its patterns are relative to.
    base: PathBuf,
    source: String,
    ignores_case: bool,
    matcher: Gitignore,
    /// One matcher per line, needed only for a skill that is ignored as a whole.
    patterns: OnceLock<Vec<Gitignore>>,
}

impl IgnoreFile {
    fn read_file(path: &Path, base: &Path, ignores_case: bool) -> Option<Self> {
        let (source, _) = text::read_text(path).ok()??;
        let matcher = compile_patterns(&source, ignores_case);
        Some(Self { base: base.into(), source, ignores_case, matcher, patterns: OnceLock::new() })
    }

    fn get_patterns(&self) -> &[Gitignore] {
        self.patterns.get_or_init(|| {
            let patterns =
                self.source.lines().map(|line| compile_patterns(line, self.ignores_case));
            patterns.filter(|pattern| !pattern.is_empty()).collect()
        })
    }

    /// `Some(false)` if a negated pattern matches `path`, and `None` if no pattern does.
    fn match_path(&self, matcher: &Gitignore, path: &Path, is_directory: bool) -> Option<bool> {
        let relative_path = path.strip_prefix(&self.base).ok()?;
        if relative_path.as_os_str().is_empty() {
            return None;
        }
        let matched = matcher.matched(relative_path, is_directory);
        (!matched.is_none()).then(|| matched.is_ignore())
    }
}

fn compile_patterns(source: &str, ignores_case: bool) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    let _ = builder.case_insensitive(ignores_case);
    for line in source.lines() {
        // Git also skips an invalid pattern.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
