//! Where a command runs: its directory, repository, home and variables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use crate::util::{fs, paths, text};

#[derive(Clone, Debug)]
pub struct Environment {
    /// Absolute, with symlinks resolved, as an agent started here would see it.
    pub cwd: PathBuf,
    pub home: PathBuf,
    /// The nearest directory that contains `.git`. A home directory never counts as one.
    pub repository: Option<PathBuf>,
    /// The value of `-C`, which suggested commands repeat.
    pub directory_option: Option<PathBuf>,
    /// The absolute values of `--add-dir`, with which the agent is assumed to start.
    pub additional_directories: Vec<PathBuf>,
    canonical_home: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    /// The content that files will have after a planned change or a save, by canonical path.
    planned_texts: BTreeMap<PathBuf, String>,
}

impl Environment {
    /// The environment of this process, as if it had started in `directory`.
    pub fn new(directory: &Path) -> io::Result<Self> {
        let cwd = fs_err::canonicalize(directory)?;
        if !cwd.is_dir() {
            return Err(io::Error::other(format!("`{}` is not a directory", directory.display())));
        }
        let home = std::env::home_dir().ok_or_else(|| io::Error::other("HOME is not set"))?;
        let home = paths::normalize_path(&cwd.join(home));
        let canonical_home = home.canonicalize().unwrap_or_else(|_| home.clone());
        let variables = std::env::vars_os().collect();
        let mut environment = Self {
            cwd,
            home,
            repository: None,
            directory_option: None,
            additional_directories: Vec::new(),
            canonical_home,
            planned_texts: BTreeMap::new(),
            variables,
        };
        environment.repository =
            environment.find_repository_root(&environment.cwd).map(Path::to_path_buf);
        Ok(environment)
    }

    /// The root of the repository that contains `directory`.
    pub fn find_repository_root<'a>(&self, directory: &'a Path) -> Option<&'a Path> {
        let mut ancestors = directory.ancestors().take_while(|directory| !self.is_home(directory));
        ancestors.find(|directory| directory.join(".git").exists())
    }

    /// The current directory or its nearest parent that has one of `entry_names`, home included.
    pub fn find_ancestor_with(&self, entry_names: &[impl AsRef<Path>]) -> Option<&Path> {
        self.cwd
            .ancestors()
            .find(|directory| entry_names.iter().any(|name| directory.join(name).exists()))
    }

    /// The text of an agent's settings `file`: the planned one, or else the one on disk.
    pub fn read_settings_text(&self, file: &Path) -> io::Result<Option<String>> {
        if let Some(text) = self.find_planned_text(file) {
            return Ok(Some(text.into()));
        }
        Ok(text::read_text(file)?.map(|(text, _)| text))
    }

    /// Makes no system call unless a text is planned.
    pub fn find_planned_text(&self, file: &Path) -> Option<&str> {
        if self.planned_texts.is_empty() {
            return None;
        }
        self.planned_texts.get(&fs::resolve_write_target(file)).map(String::as_str)
    }

    pub fn set_planned_text(&mut self, file: &Path, text: String) {
        self.planned_texts.insert(fs::resolve_write_target(file), text);
    }

    /// The current directory and its parents, up to the repository root, stopping below home.
    pub fn iter_project_ancestors(&self) -> impl Iterator<Item = &Path> {
        let repository_parent = self.repository.as_deref().and_then(Path::parent);
        self.cwd.ancestors().take_while(move |directory| {
            Some(*directory) != repository_parent && !self.is_home(directory)
        })
    }

    /// The repository root. Without git, the nearest directory whose `.claude` has more than local
    /// settings, or else the outermost with a `.claude`, or else the current directory.
    pub fn find_project_root(&self) -> &Path {
        if let Some(repository) = &self.repository {
            return repository;
        }
        let mut candidates = self
            .iter_project_ancestors()
            .filter(|directory| directory.join(".claude").is_dir())
            .peekable();
        while let Some(directory) = candidates.next() {
            if candidates.peek().is_none() || has_project_files(&directory.join(".claude")) {
                return directory;
            }
        }
        &self.cwd
    }

    pub fn is_home(&self, directory: &Path) -> bool {
        directory == self.canonical_home
    }

    /// Whether walking below `directory` would mean walking a whole home directory or disk.
    pub fn contains_home(&self, directory: &Path) -> bool {
        self.canonical_home.starts_with(directory)
    }

    /// This environment with `variables` added.
    pub fn with_variables(&self, variables: &BTreeMap<String, String>) -> Cow<'_, Self> {
        let mut environment = Cow::Borrowed(self);
        for (name, value) in variables {
            environment.to_mut().variables.insert(name.into(), value.into());
        }
        environment
    }

    /// A variable that is set and not empty.
    pub fn get_variable(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// Whether a variable is set to one of the usual spellings of "true".
    pub fn is_flag_set(&self, name: &str) -> bool {
        let value = self.get_variable(name).unwrap_or_default().trim();
        ["1", "true", "yes", "on"].iter().any(|word| value.eq_ignore_ascii_case(word))
    }

    /// A variable that names a path, made absolute.
    pub fn get_path_variable(&self, name: &str) -> Option<PathBuf> {
        let value = self.variables.get(OsStr::new(name)).filter(|value| !value.is_empty())?;
        Some(self.resolve_path(value))
    }

    /// A path as the user typed it, made absolute. Symlinks are not resolved.
    pub fn resolve_path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let absolute_path = match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.cwd.join(path),
        };
        paths::normalize_path(&absolute_path)
    }

    /// As [`Self::format_path`], for a program, which would not expand `~`.
    pub fn format_machine_path(&self, path: &Path) -> String {
        let display_path = self.format_path(path);
        if display_path.starts_with("~/") { paths::to_slash_string(path) } else { display_path }
    }

    /// The display form of an absolute path: relative within the project, `~/…` under home.
    pub fn format_path(&self, path: &Path) -> String {
        let project = self.repository.as_deref().unwrap_or(&self.cwd);
        if path == self.cwd {
            ".".into()
        } else if path.starts_with(project) && !self.contains_home(project) {
            paths::to_slash_string(&paths::make_relative(path, &self.cwd))
        } else if let Ok(rest) = path.strip_prefix(&self.home) {
            format!("~/{}", paths::to_slash_string(rest))
        } else {
            paths::to_slash_string(path)
        }
    }
}

/// Local settings are written in any directory where the agent starts, so they mark no project.
fn has_project_files(claude_directory: &Path) -> bool {
    let mut entries = claude_directory.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name() != "settings.local.json")
}
