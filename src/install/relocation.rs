//! Moves a skill, with the symlinks to it, between a skills directory and its disabled sibling.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::directory::{AgentLink, InstallDirectory, InstallLocation};
use crate::agents::iter_agents;
use crate::catalog::repository_scan::scan_repository_bounded;
use crate::config::{Environment, get_disabled_directory, get_enabled_directory};
use crate::lockfile::LockEntry;
use crate::transaction::Transaction;
use crate::util::{fs, paths, platform};

pub struct SkillMove {
    pub from: PathBuf,
    pub to: PathBuf,
    /// Whether `to` is in the skills directory, rather than in its sibling.
    pub is_enabled: bool,
    links: Vec<LinkMove>,
    /// The old and new path of each agent's copy that replaces a symlink.
    copies: Vec<(PathBuf, PathBuf)>,
}

struct LinkMove {
    /// `None` if the agent had no symlink of its own.
    from: Option<PathBuf>,
    to: PathBuf,
    target: PathBuf,
}

/// Every agent's skills directories in the project and the home directory, and their symlinks.
pub struct DirectoryIndex {
    directories: Vec<PathBuf>,
    /// Each with its canonical target.
    symlinks: Vec<(PathBuf, PathBuf)>,
}

impl DirectoryIndex {
    pub fn scan(environment: &Environment) -> Self {
        let scan = scan_repository_bounded(environment, environment.find_project_root());
        let scanned = scan.unwrap_or_default().skills_directories;
        let mut directories: Vec<_> =
            scanned.iter().map(|path| get_enabled_directory(path)).collect();
        for agent in iter_agents() {
            directories.push(InstallLocation::from_home(environment, agent).path);
            for base in environment.iter_project_ancestors() {
                directories.push(InstallLocation::from_project_base(base, agent).path);
            }
        }
        directories.sort();
        directories.dedup();
        let mut symlinks = Vec::new();
        let mut seen_paths = HashSet::new();
        for directory in
            directories.iter().flat_map(|path| [path.clone(), get_disabled_directory(path)])
        {
            for entry in directory.read_dir().into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|file_type| file_type.is_symlink())
                    && let Ok(target) = entry.path().canonicalize()
                    && seen_paths.insert(fs::canonicalize_parent(&entry.path()))
                {
                    symlinks.push((entry.path(), target));
                }
            }
        }
        Self { directories, symlinks }
    }

    /// Where `path` is when it is enabled, or disabled. `None` outside every skills directory.
    pub fn resolve_path(&self, path: &Path, is_enabled: bool) -> Option<PathBuf> {
        path.ancestors().skip(1).find_map(|ancestor| {
            let enabled = get_enabled_directory(ancestor);
            self.directories.binary_search(&enabled).ok()?;
            let directory = if is_enabled { enabled } else { get_disabled_directory(&enabled) };
            Some(directory.join(path.strip_prefix(ancestor).ok()?))
        })
    }

    /// `None` if `from` is outside every skills directory, or is already in the requested one.
    pub fn plan_move(&self, from: &Path, is_enabled: bool) -> Option<SkillMove> {
        let to = self.resolve_path(from, is_enabled).filter(|to| to != from)?;
        let [real_from, real_to] = [from, &to].map(fs::canonicalize_parent);
        let content = fs::canonicalize_existing(from);
        let get_base = |path: &Path| path.ancestors().nth(3).map(PathBuf::from);
        let mut links = Vec::new();
        for (link, target) in &self.symlinks {
            // Another project or scope may have its own symlink to the same external directory.
            let is_independent = content != real_from && get_base(link) != get_base(from);
            if let Ok(suffix) = target.strip_prefix(&content)
                && !is_independent
                && fs::canonicalize_parent(link) != real_from
                && let Some(to) = self.resolve_path(link, is_enabled)
            {
                let target = real_to.iter().chain(suffix).collect();
                links.push(LinkMove { from: Some(link.clone()), to, target });
            }
        }
        Some(SkillMove { from: from.into(), to, is_enabled, links, copies: Vec::new() })
    }
}

impl SkillMove {
    /// Where skills directories are symlinks to each other, each has its own disabled sibling. The
    /// skill belongs in that of `location`, which has its lock entry.
    pub fn use_locked_directory(&mut self, location: &InstallLocation, name: &str) {
        if !is_same_entry(&self.from, &location.get_directory(!self.is_enabled).join(name)) {
            return;
        }
        let to = location.get_directory(self.is_enabled).join(name);
        let [old_target, new_target] = [&self.to, &to].map(|path| fs::canonicalize_parent(path));
        for link in &mut self.links {
            if let Ok(suffix) = link.target.strip_prefix(&old_target) {
                link.target = new_target.iter().chain(suffix).collect();
            }
        }
        self.to = to;
    }

    /// Adds the copies and the missing symlinks that the lock entry of `name` requires.
    pub fn add_locked_links(&mut self, directory: &InstallDirectory, name: &str) {
        let Some(entry) = directory.get_entry(name) else { return };
        let entry = LockEntry { is_enabled: self.is_enabled, ..entry.clone() };
        for AgentLink { agent, path: to } in directory.find_agent_links(name, &entry) {
            let location = directory.location.for_agent(directory.environment, agent);
            let from = location.get_directory(!self.is_enabled).join(name);
            if self.affects_path(&to) {
                continue;
            }
            if fs::is_real_directory(&from) && !self.affects_path(&from) {
                self.copies.push((from, to));
            } else if platform::can_create_symlinks() && !fs::exists(&to) {
                let target = fs::canonicalize_parent(&self.to);
                self.links.push(LinkMove { from: None, to, target });
            }
        }
    }

    /// Omits the symlinks and copies that the same change removes.
    pub(super) fn exclude_removed(&mut self, removed_paths: &HashSet<PathBuf>) {
        self.links
            .retain(|link| link.from.as_ref().is_none_or(|from| !removed_paths.contains(from)));
        self.copies.retain(|(from, _)| !removed_paths.contains(from));
    }

    /// A path that the move would overwrite. A broken symlink in place of a link does not count.
    pub fn find_conflict(&self) -> Option<&Path> {
        let links = self.links.iter().filter(|link| link.from.as_ref() != Some(&link.to));
        let mut link_paths = links.map(|link| &*link.to);
        let mut paths = self.iter_directories().map(|(_, to)| to);
        paths.find(|path| fs::exists(path)).or_else(|| link_paths.find(|path| path.exists()))
    }

    /// The old and new path of the skill, then those of its copies.
    pub fn iter_directories(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let copies = self.copies.iter().map(|(from, to)| (&**from, &**to));
        std::iter::once((&*self.from, &*self.to)).chain(copies)
    }

    /// The paths of the skill, its copies and its symlinks, before the move.
    pub fn iter_sources(&self) -> impl Iterator<Item = &Path> {
        let links = self.links.iter().filter_map(|link| link.from.as_deref());
        self.iter_directories().map(|(from, _)| from).chain(links)
    }

    /// Whether the move creates or removes `path`.
    pub(super) fn affects_path(&self, path: &Path) -> bool {
        let directories = self.iter_directories().map(|(_, to)| to);
        let destinations = directories.chain(self.links.iter().map(|link| &*link.to));
        self.iter_sources().chain(destinations).any(|other| is_same_entry(other, path))
    }

    /// Changes that `transaction` already has for the directories move with them. A symlink is
    /// relative if it and its target are under `root`.
    pub(crate) fn stage(&self, transaction: &mut Transaction, root: &Path) -> io::Result<()> {
        for path in self.iter_sources() {
            transaction.expect_unchanged(path)?;
        }
        for from in self.links.iter().filter_map(|link| link.from.as_ref()) {
            transaction.remove_path(from);
        }
        for (from, to) in self.iter_directories() {
            if from.is_symlink() {
                transaction.expect_absent(to);
                stage_symlink(transaction, root, to, &fs::canonicalize_existing(from));
                transaction.remove_path(from);
            } else {
                transaction.rename_path(from, to);
            }
        }
        // Where a whole skills directory is a symlink, the link's path is the skill itself.
        for link in self.links.iter().filter(|link| !is_same_entry(&link.to, &link.target)) {
            transaction.expect_unchanged(&link.to)?;
            stage_symlink(transaction, root, &link.to, &link.target);
        }
        Ok(())
    }
}

/// Whether both paths name one directory entry, which may itself be a symlink.
pub fn is_same_entry(left: &Path, right: &Path) -> bool {
    left == right || fs::canonicalize_parent(left) == fs::canonicalize_parent(right)
}

/// Within `root` a symlink is relative, so that it works in every clone.
pub fn stage_symlink(transaction: &mut Transaction, root: &Path, symlink: &Path, target: &Path) {
    let parent = fs::canonicalize_existing(paths::get_parent(symlink));
    if parent.starts_with(root) && target.starts_with(root) {
        transaction.create_symlink(symlink, &paths::make_relative(target, &parent));
    } else {
        transaction.create_symlink(symlink, target);
    }
}
