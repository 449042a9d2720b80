//! Finds the skills that exist in several directories. Only those are hashed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::inventory::{Inventory, iter_checked};
use crate::agents::{AgentSpec, LoadScope};
use crate::catalog::CatalogEntry;
use crate::ops::OpsContext;
use crate::transaction::compute_path_digest;
use crate::util::hash::Hash;
use crate::util::{fs, parallel, paths};

/// One directory on disk. A symlink to it is not another copy.
pub struct SkillCopy<'a> {
    /// With symlinks resolved.
    pub directory: PathBuf,
    /// The entry that reaches it without a symlink, if there is one.
    pub entry: &'a CatalogEntry,
    pub agents: Vec<&'static AgentSpec>,
    /// Of everything but generated files.
    pub digest: Hash,
}

/// Two or more directories with one skill name.
pub struct CopyGroup<'a> {
    pub name: &'a str,
    /// The copies, partitioned by content.
    pub versions: Vec<Vec<SkillCopy<'a>>>,
}

type Readers<'a> = Vec<(&'static AgentSpec, &'a CatalogEntry)>;

impl<'a> CopyGroup<'a> {
    pub fn iter_copies(&self) -> impl Iterator<Item = &SkillCopy<'a>> {
        self.versions.iter().flatten()
    }

    pub fn find_digest(&self, entry: &CatalogEntry) -> Option<Hash> {
        let directory = resolve_directory(entry)?;
        Some(self.iter_copies().find(|copy| copy.directory == directory)?.digest)
    }
}

/// Sorted by name.
pub fn find_copy_groups<'a>(context: &OpsContext, inventory: &'a Inventory) -> Vec<CopyGroup<'a>> {
    let mut readers_by_directory = BTreeMap::<PathBuf, Readers>::new();
    for catalog in &inventory.catalogs {
        for entry in iter_checked(context, catalog) {
            if matches!(entry.scope, LoadScope::Personal | LoadScope::Project)
                && let Some(directory) = resolve_directory(entry)
            {
                readers_by_directory.entry(directory).or_default().push((catalog.agent, entry));
            }
        }
    }
    // A skill inside another is compared as part of the outer one.
    let directories: HashSet<_> = readers_by_directory.keys().cloned().collect();
    let is_inner = |path: &Path| path.ancestors().skip(1).any(|path| directories.contains(path));
    let mut candidates_by_name = BTreeMap::<&str, Vec<_>>::new();
    for (directory, readers) in readers_by_directory {
        if !is_inner(&directory) {
            let name = get_copy_name(readers[0].1);
            candidates_by_name.entry(name).or_default().push((directory, readers));
        }
    }
    candidates_by_name.retain(|_, candidates| candidates.len() > 1);
    let mut groups = parallel::map(Vec::from_iter(candidates_by_name), |(name, candidates)| {
        CopyGroup { name, versions: partition_by_content(context, candidates) }
    });
    groups.retain(|group| group.iter_copies().count() > 1);
    groups
}

pub fn find_group<'a, 'b>(
    groups: &'b [CopyGroup<'a>],
    entry: &CatalogEntry,
) -> Option<&'b CopyGroup<'a>> {
    let index = groups.binary_search_by_key(&get_copy_name(entry), |group| group.name).ok()?;
    groups.get(index)
}

/// A copy keeps its frontmatter `name` when its directory is renamed.
fn get_copy_name(entry: &CatalogEntry) -> &str {
    entry.declared_name.as_deref().unwrap_or(&entry.directory_name)
}

/// The directory that contains the real `SKILL.md`. `None` for a broken symlink.
pub fn resolve_directory(entry: &CatalogEntry) -> Option<PathBuf> {
    entry.get_directory()?;
    let file = entry.get_real_path()?;
    let is_known_file = entry.description.is_some() || file.is_file();
    is_known_file.then(|| paths::get_parent(file).into())
}

fn partition_by_content<'a>(
    context: &OpsContext,
    candidates: Vec<(PathBuf, Readers<'a>)>,
) -> Vec<Vec<SkillCopy<'a>>> {
    let mut versions = Vec::<Vec<SkillCopy>>::new();
    for (directory, readers) in candidates {
        let digest = match compute_path_digest(&directory) {
            Ok(Some(digest)) => digest,
            Ok(None) => continue,
            Err(error) => {
                let path = context.environment.format_path(&directory);
                context.reporter.on_warning(&format_args!("cannot compare {path}: {error}"));
                continue;
            }
        };
        let mut entries = readers.iter().map(|(_, entry)| *entry);
        let direct_entry =
            entries.find(|entry| entry.get_directory().is_some_and(fs::is_real_directory));
        let mut agents: Vec<_> = readers.iter().map(|(agent, _)| *agent).collect();
        agents.dedup();
        let entry = direct_entry.unwrap_or(readers[0].1);
        let copy = SkillCopy { directory, entry, agents, digest };
        match versions.iter_mut().find(|copies| copies[0].digest == digest) {
            Some(copies) => copies.push(copy),
            None => versions.push(vec![copy]),
        }
    }
    versions
}
