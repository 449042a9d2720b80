//! One traversal of a repository, which finds everything that relates to skills.
//!
//! It reads a `.gitignore` only where the directory listing shows one, and starts no process.
//! `ignore::WalkBuilder` probes for ignore files in every directory.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::agents::{is_agent_directory_name, is_install_directory};
use crate::config::{DISABLED_DIRECTORY_NAME, Environment};
use crate::skill::discovery::is_skill_document;
use crate::skill::is_skill_file;
use crate::util::{git_directory, parallel, paths, text};

const IGNORE_FILE: &str = ".gitignore";
const MAX_DEPTH: usize = 64;
/// Outside a repository the size of the tree is unknown.
const MAX_DEPTH_WITHOUT_GIT: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct RepositoryScan {
    /// Agents' skills directories, even those that git ignores. The scan does not enter them.
    pub skills_directories: Vec<PathBuf>,
    /// Every `SKILL.md` outside those.
    pub skill_files: Vec<PathBuf>,
    /// Every `.claude` directory.
    pub claude_directories: Vec<PathBuf>,
    /// Every `skills.lock` in an agent's directory, where a fresh clone may have nothing else.
    pub lockfiles: Vec<PathBuf>,
    /// Directories that contain a `.claude-plugin`.
    pub plugin_directories: Vec<PathBuf>,
    /// Every `plugin.json` and `marketplace.json` that is not in a `.claude-plugin`.
    pub other_manifest_files: Vec<PathBuf>,
    /// Linked worktrees, which are skipped because they have other versions of the same skills.
    pub worktrees: Vec<PathBuf>,
    pub unreadable: Vec<PathBuf>,
    /// Directories that were not entered because of the depth limit.
    pub too_deep: Vec<PathBuf>,
}

impl RepositoryScan {
    fn append(&mut self, other: Self) {
        self.skills_directories.extend(other.skills_directories);
        self.skill_files.extend(other.skill_files);
        self.claude_directories.extend(other.claude_directories);
        self.lockfiles.extend(other.lockfiles);
        self.plugin_directories.extend(other.plugin_directories);
        self.other_manifest_files.extend(other.other_manifest_files);
        self.worktrees.extend(other.worktrees);
        self.unreadable.extend(other.unreadable);
        self.too_deep.extend(other.too_deep);
    }
}

/// Whether `directory` is `skills`, its disabled sibling or the misspelling `skill`, in an agent's directory.
pub fn is_agent_skills_directory(directory: &Path) -> bool {
    matches!(&*paths::get_file_name(directory), "skills" | "skill" | DISABLED_DIRECTORY_NAME)
        && is_agent_directory_name(&paths::get_file_name(paths::get_parent(directory)))
}

/// Scans a directory that the user did not name. `None` if it contains the home directory.
pub fn scan_repository_bounded(environment: &Environment, start: &Path) -> Option<RepositoryScan> {
    if environment.contains_home(start) {
        return None;
    }
    let repository = environment.repository.as_deref();
    let max_depth = repository.is_none().then_some(MAX_DEPTH_WITHOUT_GIT);
    Some(scan_repository(start, repository, max_depth))
}

/// Scans `start`, applying the ignore files from `repository` down. It does not follow symlinks.
pub fn scan_repository(
    start: &Path,
    repository: Option<&Path>,
    max_depth: Option<usize>,
) -> RepositoryScan {
    let repository = repository.filter(|root| start.starts_with(root));
    let mut ignore_files = Vec::new();
    if let Some(root) = repository {
        let parents = start.ancestors().skip(1).take_while(|parent| parent.starts_with(root));
        ignore_files.extend(parents.map(IgnoreFile::from_directory));
        let exclude_file = git_directory::find_exclude_file(root);
        ignore_files.extend(exclude_file.map(|path| IgnoreFile::new(root, path)));
    }
    let ignore_files: Vec<_> = ignore_files.iter().rev().collect();
    let scanner = Scanner { start, skips_worktrees: repository.is_some() };
    let max_depth = max_depth.unwrap_or(MAX_DEPTH);
    let mut scan = scanner.scan_directory(start, &ignore_files, max_depth, Coverage::Everything);
    scan.skills_directories.sort_unstable();
    scan.skill_files.sort_unstable();
    scan.claude_directories.sort_unstable();
    scan.lockfiles.sort_unstable();
    scan.plugin_directories.sort_unstable();
    scan
}

/// Read on first use, because many directories have nothing to match.
struct IgnoreFile<'a> {
    /// The directory that its patterns are relative to.
    base: &'a Path,
    path: PathBuf,
    matcher: OnceLock<Gitignore>,
}

impl<'a> IgnoreFile<'a> {
    fn new(base: &'a Path, path: PathBuf) -> Self {
        Self { base, path, matcher: OnceLock::new() }
    }

    fn from_directory(directory: &'a Path) -> Self {
        Self::new(directory, directory.join(IGNORE_FILE))
    }

    fn get_matcher(&self) -> &Gitignore {
        self.matcher.get_or_init(|| {
            let (source, _) = text::read_text(&self.path).ok().flatten().unwrap_or_default();
            let mut builder = GitignoreBuilder::new(self.base);
            for line in source.lines() {
                // Git also skips an invalid pattern.
                let _ = builder.add_line(None, line);
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

/// `ignore_files` is in ascending order of precedence.
fn is_ignored(ignore_files: &[&IgnoreFile], path: &Path, is_directory: bool) -> bool {
    let mut matches =
        ignore_files.iter().rev().map(|file| file.get_matcher().matched(path, is_directory));
    matches.find(|result| !result.is_none()).is_some_and(|result| result.is_ignore())
}

/// What a scan collects in one directory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coverage {
    Everything,
    /// In an agent's directory that git ignores or that is a symlink.
    AgentEntries,
}

enum Subdirectory {
    Agent(PathBuf),
    Other(PathBuf),
}

struct Scanner<'a> {
    start: &'a Path,
    skips_worktrees: bool,
}

impl Scanner<'_> {
    fn scan_directory(
        &self,
        directory: &Path,
        outer_ignore_files: &[&IgnoreFile],
        remaining_depth: usize,
        coverage: Coverage,
    ) -> RepositoryScan {
        let mut scan = RepositoryScan::default();
        let Ok(entries) = directory.read_dir() else {
            scan.unreadable.push(directory.into());
            return scan;
        };
        let is_agent_directory = is_agent_directory_name(&paths::get_file_name(directory));
        let mut subdirectories = Vec::new();
        let mut ignore_file = None;
        for entry in entries.flatten() {
            let Ok(file_type) = entry.file_type() else { continue };
            match entry.file_name().to_str().unwrap_or_default() {
                ".git" if file_type.is_file() && self.is_other_worktree(directory) => {
                    let worktrees = vec![directory.into()];
                    return RepositoryScan { worktrees, ..RepositoryScan::default() };
                }
                ".git" => {}
                IGNORE_FILE => ignore_file = Some(IgnoreFile::from_directory(directory)),
                ".claude-plugin" => {
                    scan.plugin_directories.push(directory.into());
                    if file_type.is_dir() && remaining_depth > 0 && coverage == Coverage::Everything
                    {
                        subdirectories.push(Subdirectory::Other(entry.path()));
                    }
                }
                "skills" | "skill" | DISABLED_DIRECTORY_NAME if is_agent_directory => {
                    scan.skills_directories.push(entry.path());
                }
                "skills.lock"
                    if is_agent_directory || is_install_directory(&directory.join("skills")) =>
                {
                    scan.lockfiles.push(entry.path())
                }
                // Other checkouts of the same repository.
                "worktrees" if is_agent_directory => {}
                name if is_agent_directory_name(name) && entry.path().is_dir() => {
                    // A symlink from one agent's directory to another could form a cycle.
                    if !(is_agent_directory && file_type.is_symlink()) {
                        subdirectories.push(Subdirectory::Agent(entry.path()));
                    }
                }
                _ if coverage == Coverage::AgentEntries => {}
                _ if file_type.is_dir() => subdirectories.push(Subdirectory::Other(entry.path())),
                "plugin.json" | "marketplace.json" if !directory.ends_with(".claude-plugin") => {
                    scan.other_manifest_files.push(entry.path());
                }
                name if is_skill_file(name) => scan.skill_files.push(entry.path()),
                _ => {}
            }
        }
        if directory.ends_with(".claude") {
            scan.claude_directories.push(directory.into());
        }
        let ignore_files: Vec<_> = outer_ignore_files.iter().copied().chain(&ignore_file).collect();
        scan.skill_files
            .retain(|file| is_skill_document(file) && !is_ignored(&ignore_files, file, false));
        scan.other_manifest_files.retain(|file| !is_ignored(&ignore_files, file, false));
        let subdirectory_scans = parallel::map(subdirectories, |subdirectory| {
            self.scan_subdirectory(subdirectory, &ignore_files, remaining_depth, coverage)
        });
        for subdirectory_scan in subdirectory_scans {
            scan.append(subdirectory_scan);
        }
        scan
    }

    /// `remaining_depth` and `coverage` are those of the parent directory.
    fn scan_subdirectory(
        &self,
        subdirectory: Subdirectory,
        ignore_files: &[&IgnoreFile],
        remaining_depth: usize,
        mut coverage: Coverage,
    ) -> RepositoryScan {
        match subdirectory {
            Subdirectory::Agent(path) => {
                if path.is_symlink()
                    || has_other_subdirectory(&path) && is_ignored(ignore_files, &path, true)
                {
                    coverage = Coverage::AgentEntries;
                }
                self.scan_directory(&path, ignore_files, remaining_depth, coverage)
            }
            Subdirectory::Other(path) if is_ignored(ignore_files, &path, true) => {
                RepositoryScan::default()
            }
            Subdirectory::Other(path) if remaining_depth == 0 => {
                RepositoryScan { too_deep: vec![path], ..RepositoryScan::default() }
            }
            Subdirectory::Other(path) => {
                self.scan_directory(&path, ignore_files, remaining_depth - 1, coverage)
            }
        }
    }

    fn is_other_worktree(&self, directory: &Path) -> bool {
        self.skips_worktrees
            && directory != self.start
            && git_directory::find_common_directory(directory).is_some()
    }
}

/// Whether an agent's directory has a subdirectory besides `skills`. If not, no ignore file matters.
fn has_other_subdirectory(directory: &Path) -> bool {
    let mut entries = directory.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| {
        entry.file_name() != "skills" && entry.file_type().is_ok_and(|file_type| file_type.is_dir())
    })
}
