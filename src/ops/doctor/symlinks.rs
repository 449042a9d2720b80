//! Decides which identical copies a symlink can replace without any other effect.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::copies::{CopyGroup, SkillCopy, resolve_directory};
use super::inventory::{Inventory, is_in_project};
use crate::agents::{LoadScope, RootLayout, Verification};
use crate::catalog::{Catalog, CatalogEntry, Status};
use crate::config::Environment;
use crate::lockfile::Provenance;
use crate::util::{fs, git, parallel, paths, platform, text};

/// Why a copy stays.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SymlinkBlocker {
    #[error("symlinks are unavailable here")]
    Unsupported,
    #[error("a project and your home must not depend on each other")]
    DifferentScopes,
    #[error("their directories have different names")]
    DifferentNames,
    #[error("one is stored outside its skills directory")]
    ExternalDirectory,
    #[error("a lockfile records them separately")]
    Locked,
    #[error("git tracks only one of them in this repository")]
    Untracked,
    #[error("a symlink may change what {0} loads")]
    Agent(&'static str),
    #[error("their permissions, generated files or symlink targets differ")]
    InexactCopy,
    #[error("`../` in SKILL.md refers to a file that only one of them has beside it")]
    ParentReference,
}

/// The result for one set of identical copies.
pub struct SymlinkPlan<'a> {
    pub name: &'a str,
    pub copies: &'a [SkillCopy<'a>],
    /// Each copy to replace, and its target.
    pub symlinks: Vec<(&'a SkillCopy<'a>, &'a SkillCopy<'a>)>,
    /// Set if `symlinks` is empty.
    pub blocker: Option<SymlinkBlocker>,
}

pub fn plan_symlinks<'a>(
    environment: &'a Environment,
    inventory: &'a Inventory,
    groups: &'a [CopyGroup<'a>],
) -> Vec<SymlinkPlan<'a>> {
    let mut versions = Vec::new();
    for group in groups {
        let duplicates = group.versions.iter().filter(|copies| copies.len() > 1);
        versions.extend(duplicates.map(|copies| (group, copies.as_slice())));
    }
    if versions.is_empty() {
        return Vec::new();
    }
    let checker = SymlinkChecker::new(environment, inventory, groups);
    parallel::map(versions, |(group, copies)| checker.plan_version(group, copies))
}

struct SymlinkChecker<'a> {
    environment: &'a Environment,
    /// Every agent's entries, by resolved directory.
    readers: HashMap<PathBuf, Vec<(&'a Catalog, &'a CatalogEntry)>>,
    provenance: Provenance,
    /// The directories of the project's copies in which git tracks a file.
    tracked_directories: BTreeSet<PathBuf>,
}

impl<'a> SymlinkChecker<'a> {
    fn new(environment: &'a Environment, inventory: &'a Inventory, groups: &[CopyGroup]) -> Self {
        let mut readers = HashMap::<_, Vec<_>>::new();
        for catalog in inventory.iter_all_catalogs() {
            for entry in &catalog.entries {
                if let Some(directory) = resolve_directory(entry) {
                    readers.entry(directory).or_default().push((catalog, entry));
                }
            }
        }
        let copies = || groups.iter().flat_map(CopyGroup::iter_copies);
        Self {
            environment,
            readers,
            provenance: Provenance::load(copies().flat_map(|copy| copy.entry.iter_directories())),
            tracked_directories: find_tracked_directories(environment, copies()),
        }
    }

    /// Each round keeps the copy that can replace the most others.
    fn plan_version(&self, group: &'a CopyGroup, copies: &'a [SkillCopy]) -> SymlinkPlan<'a> {
        let mut plan =
            SymlinkPlan { name: group.name, copies, symlinks: Vec::new(), blocker: None };
        let listings: Vec<_> = copies.iter().map(|_| OnceCell::new()).collect();
        let get_listing = |index: usize| {
            listings[index].get_or_init(|| list_exact_entries(&copies[index].directory).ok())
        };
        let mut check_pair = |index: usize, target: usize| {
            let mut result = self.check_symlink(group, &copies[index], &copies[target]);
            if result.is_ok()
                && (get_listing(index).is_none() || get_listing(index) != get_listing(target))
            {
                result = Err(SymlinkBlocker::InexactCopy);
            }
            result.map_err(|blocker| plan.blocker = Some(blocker)).is_ok()
        };
        let mut remaining = Vec::from_iter(0..copies.len());
        // The last maximum wins, and other installers expect the files in the shared directory.
        remaining.sort_by_key(|&index| {
            paths::get_parent(&copies[index].directory).ends_with(".agents/skills")
        });
        loop {
            let options = remaining.iter().map(|&target| {
                let mut replaced = remaining.clone();
                replaced.retain(|&index| index != target && check_pair(index, target));
                (target, replaced)
            });
            let best = options.max_by_key(|(_, replaced)| replaced.len());
            let Some((target, replaced)) = best.filter(|(_, replaced)| !replaced.is_empty()) else {
                break;
            };
            remaining.retain(|index| *index != target && !replaced.contains(index));
            plan.symlinks.extend(replaced.iter().map(|&index| (&copies[index], &copies[target])));
        }
        plan.blocker.take_if(|_| !plan.symlinks.is_empty());
        plan
    }

    fn check_symlink(
        &self,
        group: &CopyGroup,
        copy: &SkillCopy,
        target: &SkillCopy,
    ) -> Result<(), SymlinkBlocker> {
        let directories = [&copy.directory, &target.directory];
        let [copy_repository, target_repository] =
            directories.map(|path| self.environment.find_repository_root(paths::get_parent(path)));
        let [is_tracked, is_target_tracked] =
            directories.map(|path| self.tracked_directories.contains(path));
        let blocker = if !platform::can_create_symlinks() {
            SymlinkBlocker::Unsupported
        } else if copy.entry.scope != target.entry.scope {
            SymlinkBlocker::DifferentScopes
        } else if copy.directory.file_name() != target.directory.file_name() {
            SymlinkBlocker::DifferentNames
        } else if !self.is_in_own_scope(copy) || !self.is_in_own_scope(target) {
            SymlinkBlocker::ExternalDirectory
        } else if self.breaks_lockfile(group, copy, target) {
            SymlinkBlocker::Locked
        } else if copy_repository != target_repository || is_tracked && !is_target_tracked {
            SymlinkBlocker::Untracked
        } else if let Some(catalog) = self.find_affected_catalog(group, copy, target) {
            SymlinkBlocker::Agent(catalog.agent.display_name())
        } else if loses_parent_reference(copy, target) {
            SymlinkBlocker::ParentReference
        } else {
            return Ok(());
        };
        Err(blocker)
    }

    /// False for a directory that a symlink reaches, such as a checkout of the skill's source.
    fn is_in_own_scope(&self, copy: &SkillCopy) -> bool {
        let Some(directory) = copy.entry.get_directory() else { return false };
        fs::is_real_directory(directory)
            && fs::canonicalize_existing(directory) == copy.directory
            && is_in_project(self.environment, &copy.directory)
                == (copy.entry.scope == LoadScope::Project)
    }

    /// A lockfile requires its own copy to be a directory, and any agent's symlink to point there.
    fn breaks_lockfile(&self, group: &CopyGroup, copy: &SkillCopy, target: &SkillCopy) -> bool {
        let mut others = group.iter_copies().filter(|other| other.entry.scope == copy.entry.scope);
        // An invalid lockfile may record anything.
        !self.provenance.errors.is_empty()
            || others.any(|other| {
                let mut directories = other.entry.iter_directories();
                let Some(imported) = directories.find_map(|path| self.provenance.get(path)) else {
                    return false;
                };
                let is_source = imported.entry.source.get_project_path().is_some_and(|source| {
                    let path = paths::normalize_path(&other.directory.join("../..").join(source));
                    copy.directory.starts_with(path)
                });
                other.directory != target.directory || is_source
            })
    }

    fn find_affected_catalog(
        &self,
        group: &CopyGroup,
        copy: &SkillCopy,
        target: &SkillCopy,
    ) -> Option<&'a Catalog> {
        let readers = self.iter_readers(copy).chain(self.iter_readers(target));
        for (catalog, entry) in readers {
            // A setting that matches the real path would match both copies, or neither.
            let overrides = &catalog.config.path_overrides;
            if entry.get_real_path().is_some_and(|path| overrides.contains_key(path)) {
                return Some(catalog);
            }
        }
        for (catalog, entry) in self.iter_readers(copy) {
            let is_loaded = |copy| {
                self.iter_readers(copy).any(|(other_catalog, other_entry)| {
                    other_catalog.agent == catalog.agent && other_entry.status != Status::NotLoaded
                })
            };
            let needs_no_symlink = is_loaded(target)
                && group
                    .iter_copies()
                    .all(|other| other.digest == copy.digest || !is_loaded(other));
            let is_renamed = catalog.config.roots.iter().any(|root| {
                let [before, after] = [copy, target].map(|copy| copy.entry.get_real_path());
                is_below(entry, &root.directory)
                    && before.and_then(|file| catalog.agent.find_namespace(file, root))
                        != after.and_then(|file| catalog.agent.find_namespace(file, root))
            });
            if is_renamed || !needs_no_symlink && !follows_symlink(catalog, entry) {
                return Some(catalog);
            }
        }
        None
    }

    fn iter_readers(
        &self,
        copy: &SkillCopy,
    ) -> impl Iterator<Item = (&'a Catalog, &'a CatalogEntry)> {
        self.readers.get(&copy.directory).into_iter().flatten().copied()
    }
}

fn is_below(entry: &CatalogEntry, directory: &Path) -> bool {
    entry.get_path().is_some_and(|path| path.starts_with(directory))
}

/// Only an observation shows that an agent follows a symlink out of the root of `entry`.
fn follows_symlink(catalog: &Catalog, entry: &CatalogEntry) -> bool {
    let mut roots = catalog.config.roots.iter().filter(|root| is_below(entry, &root.directory));
    catalog.agent.verification() == Verification::Observed
        && roots.all(|root| match root.layout {
            RootLayout::Skills(options) => options.follows_external_symlinks,
            _ => true,
        })
}

/// Through a symlink, `..` is the parent of the target.
fn loses_parent_reference(copy: &SkillCopy, target: &SkillCopy) -> bool {
    let Some(Ok(Some((text, _)))) = copy.entry.get_path().map(text::read_text) else { return true };
    let is_delimiter =
        |character: char| character.is_whitespace() || "`'\"()<>#".contains(character);
    text.split(is_delimiter).any(|word| {
        let Some(offset) = word.find("../") else { return false };
        let path = word[offset..].trim_end_matches([',', '.', ':', ';']);
        copy.directory.join(path).exists() && !target.directory.join(path).exists()
    })
}

/// Empty if git fails, as it does for a `.git` that is not a repository.
fn find_tracked_directories<'a>(
    environment: &Environment,
    copies: impl Iterator<Item = &'a SkillCopy<'a>>,
) -> BTreeSet<PathBuf> {
    let Some(repository) = &environment.repository else { return BTreeSet::new() };
    let mut directories: BTreeSet<_> = copies.map(|copy| copy.directory.clone()).collect();
    directories.retain(|directory| directory.starts_with(repository));
    if !directories.is_empty() {
        let args = ["ls-files", "-z", "--", ":(icase)*SKILL.md"];
        let files = git::read_records(repository, &args).unwrap_or_default();
        let parents = files.iter().map(|file| paths::get_parent(&repository.join(file)).into());
        directories = &directories & &parents.collect();
    }
    directories
}

#[derive(PartialEq)]
struct ExactEntry {
    relative_path: PathBuf,
    permissions: std::fs::Permissions,
    /// Of a file that the digest omits.
    content: Option<Vec<u8>>,
    /// Absolute if it is outside the copy.
    symlink_target: Option<PathBuf>,
}

/// Everything about the tree at `root` that its digest omits.
fn list_exact_entries(root: &Path) -> io::Result<Vec<ExactEntry>> {
    let mut entries = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        let relative_path = paths::make_relative(entry.path(), root);
        let is_artifact = relative_path.iter().any(|name| fs::is_artifact(&name.to_string_lossy()));
        let is_omitted_file = is_artifact && entry.file_type().is_file();
        let mut symlink_target = None;
        if entry.path_is_symlink() {
            let target = paths::get_parent(entry.path()).join(fs_err::read_link(entry.path())?);
            let target = fs::canonicalize_existing(&target);
            symlink_target = Some(target.strip_prefix(root).unwrap_or(&target).into());
        }
        entries.push(ExactEntry {
            relative_path,
            permissions: fs_err::symlink_metadata(entry.path())?.permissions(),
            content: is_omitted_file.then(|| fs_err::read(entry.path())).transpose()?,
            symlink_target,
        });
    }
    Ok(entries)
}
