//! Transfers a skill, with its edits and its patch, to another agent's or package's directory.

use std::io;
use std::path::{Path, PathBuf};

use super::adoption::find_symlinks_to;
use super::desired::DesiredDirectory;
use super::directory::{InstallDirectory, InstallLocation};
use super::plan::InstallPlan;
use super::relocation::{is_same_entry, stage_symlink};
use crate::agents::find_agent;
use crate::lockfile::{
    LockEntry, LockedPath, LockedRepository, LockedSource, Lockfile, LockfileError, SkillName,
};
use crate::util::{fs, paths};

pub struct SkillTransfer {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The symlinks of the other agents that keep the skill.
    links: Vec<PathBuf>,
    dropped_links: Vec<PathBuf>,
    records: Vec<MovedRecord>,
}

/// A merge base, a patch, or the attributes of the patch directory.
struct MovedRecord {
    from: PathBuf,
    to: PathBuf,
    /// Whether other skills still need `from`.
    is_shared: bool,
}

impl SkillTransfer {
    /// Moves the lock entry of `path` to the first linked agent whose link is not in
    /// `removed_paths`. `None` if `path` is not a locked skill's own directory, or there is no
    /// such agent.
    pub fn plan(
        directories: &mut Vec<DesiredDirectory>,
        path: &Path,
        removed_paths: &[&Path],
    ) -> Result<Option<Self>, LockfileError> {
        let name = paths::get_file_name(path);
        let owner_index = directories.iter().position(|DesiredDirectory { directory, .. }| {
            directory.get_entry(&name).is_some() && directory.get_skill_path(&name) == path
        });
        let Some(index) = owner_index else { return Ok(None) };
        let old = &directories[index].directory;
        let Some((key, entry)) = old.lockfile.skills.get_key_value(&*name) else { return Ok(None) };
        let (key, mut entry) = (key.clone(), entry.clone());
        let is_removed = |link: &Path| removed_paths.iter().any(|other| is_same_entry(other, link));
        let mut kept_links = old.find_link_per_agent(&name, &entry);
        kept_links.retain(|link| !is_removed(&link.path));
        let Some(successor) = kept_links.first().filter(|_| path.exists()) else { return Ok(None) };
        entry.linked_agents.retain(|id| {
            find_agent(id).is_none_or(|agent| kept_links.iter().any(|link| link.agent == agent))
        });
        let symlinks = find_symlinks_to(old.environment, old.location.scope, &[path.into()]);
        let mut links: Vec<_> = symlinks.into_iter().map(|(_, symlink)| symlink).collect();
        links.retain(|link| !is_removed(link) && !is_same_entry(link, &successor.path));
        let location = old.location.for_agent(old.environment, successor.agent);
        entry.linked_agents.retain(|id| id != successor.agent.id());
        let records = move_entry(directories, index, key, entry, location)?;
        Ok(Some(Self {
            from: path.into(),
            to: successor.path.clone(),
            links,
            dropped_links: Vec::new(),
            records,
        }))
    }

    /// Moves the lock entry `name` of `directories[index]` to the first of `locations`, and links
    /// the others to it. `None` if one of their paths is in use, or there is nothing to preserve.
    pub fn plan_to_locations(
        directories: &mut Vec<DesiredDirectory>,
        index: usize,
        name: &SkillName,
        locations: &[InstallLocation],
    ) -> Result<Option<Self>, LockfileError> {
        let old = &directories[index].directory;
        let (Some(locked), [location, others @ ..]) = (old.get_entry(name), locations) else {
            return Ok(None);
        };
        let mut entry = locked.clone();
        entry.linked_agents.retain(|id| find_agent(id).is_none());
        entry.linked_agents.extend(others.iter().map(|other| other.agent.id().into()));
        entry.linked_agents.sort_unstable();
        let new = InstallDirectory::from_lockfile(
            old.environment,
            location.clone(),
            Lockfile::default(),
            None,
        );
        let from = old.get_skill_path(name);
        let to = location.get_directory(entry.is_enabled).join(&**name);
        let links: Vec<_> =
            new.find_agent_links(name, &entry).into_iter().map(|link| link.path).collect();

        let mut dropped_links: Vec<_> =
            old.find_agent_links(name, locked).into_iter().map(|link| link.path).collect();
        dropped_links.retain(|link| link.is_symlink());
        let is_in_use = |path: &PathBuf| fs::exists(path) && !dropped_links.contains(path);
        if links.iter().chain([&to]).any(is_in_use)
            || !fs::exists(&from) && entry.patch.is_none()
            || old.check_patch_path(name).and(new.check_patch_path(name)).is_err()
        {
            return Ok(None);
        }
        dropped_links.retain(|link| *link != to && !links.contains(link));
        let records = move_entry(directories, index, name.clone(), entry, location.clone())?;
        Ok(Some(Self { from, to, links, dropped_links, records }))
    }

    /// The symlinks that the transfer replaces.
    pub fn iter_retained_links(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.to).chain(&self.links)
    }

    /// The copy is staged before any path is swapped.
    pub fn add_to_plan(&self, plan: &mut InstallPlan, root: &Path) -> io::Result<()> {
        let transaction = &mut plan.transaction;
        for path in self.iter_retained_links().chain(&self.dropped_links).chain([&self.from]) {
            transaction.expect_unchanged(path)?;
        }
        if self.from.is_symlink() {
            stage_symlink(transaction, root, &self.to, &fs::canonicalize_existing(&self.from));
        } else if self.from.exists() && !fs::is_real_directory(&self.to) {
            transaction.replace_with_copy(&self.from, &self.to);
        }
        for link in &self.links {
            stage_symlink(transaction, root, link, &fs::canonicalize_parent(&self.to));
        }
        for path in self.dropped_links.iter().chain([&self.from]) {
            transaction.remove_path(path);
        }
        for MovedRecord { from, to, is_shared } in &self.records {
            transaction.replace_with_copy(from, to);
            if !is_shared {
                transaction.remove_path(from);
                transaction.mark_replaceable(from);
            }
        }
        Ok(())
    }
}

/// Replaces the entry `name` of `directories[old_index]` with `entry` at `location`.
fn move_entry(
    directories: &mut Vec<DesiredDirectory>,
    old_index: usize,
    name: SkillName,
    mut entry: LockEntry,
    location: InstallLocation,
) -> Result<Vec<MovedRecord>, LockfileError> {
    let environment = directories[old_index].directory.environment;
    let new_index = DesiredDirectory::find_or_open(directories, environment, location)?;
    let (old, new) = (&directories[old_index].directory, &directories[new_index].directory);
    if let Some(source_path) = old.resolve_local_path(&entry.source)
        && let LockedSource::Local(locked)
        | LockedSource::Symlink(locked)
        | LockedSource::Git { repository: LockedRepository::Path(locked), .. } =
            &mut entry.source
        && let relocated @ LockedPath::Project(_) = new.to_locked_path(&source_path)
    {
        *locked = relocated;
    }
    let mut records = Vec::new();
    let mut add_record = |get_path: &dyn Fn(&InstallDirectory) -> PathBuf, is_shared| {
        records.push(MovedRecord { from: get_path(old), to: get_path(new), is_shared });
    };
    add_record(&|directory| directory.get_merge_base_path(&name), false);
    if entry.patch.is_some() {
        add_record(&|directory| directory.get_patch_path(&name), false);
        let patched = old.lockfile.skills.values().filter(|other| other.patch.is_some());
        add_record(&|directory| directory.get_patch_attributes_path(), patched.count() > 1);
    }
    records.retain(|record| record.from.is_file() && !record.from.is_symlink());

    directories[old_index].directory.lockfile.skills.remove(&name);
    directories[new_index].directory.lockfile.skills.insert(name, entry);
    for index in [old_index, new_index] {
        directories[index].directory.is_modified = true;
    }
    Ok(records)
}
