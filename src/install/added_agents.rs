//! Adds agents to an installed skill, by linking them to its files.

use std::path::PathBuf;

use super::desired::{DesiredVersion, Placement};
use super::directory::InstallDirectory;
use super::requests::list_agent_directories;
use super::version::ResolvedSkill;
use crate::agents::AgentSpec;
use crate::lockfile::SkillName;
use crate::util::fs;

pub struct AddedAgents {
    pub name: SkillName,
    /// The installed skill.
    pub path: PathBuf,
    pub is_enabled: bool,
    /// Never empty.
    pub agents: Vec<&'static AgentSpec>,
}

impl InstallDirectory<'_> {
    /// Whether `version` is a version of the locked skill of its name.
    pub(super) fn has_same_source(&self, version: &ResolvedSkill, placement: &Placement) -> bool {
        let Some(locked) = self.get_entry(&version.name) else { return false };
        if let Placement::Symlink(target) = placement {
            return fs::canonicalize_existing(&self.get_skill_path(&version.name)) == *target;
        }
        let merge_base = self.read_merge_base(&version.name).unwrap_or_default();
        locked.source.get_address() == version.entry.source.get_address()
            && locked.subpath == version.entry.subpath
            && merge_base.external_path == version.external_path
    }

    /// Records the agents of `desired` that lack the skill in its lock entry, so that restoring
    /// the skill links them. `None`, without a change, unless the skill is installed from that
    /// source and ref, and the paths of the new links are unused.
    pub fn add_agents(&mut self, desired: &DesiredVersion) -> Option<AddedAgents> {
        let DesiredVersion { skill: version, placement, .. } = desired;
        let name = &version.name;
        let locked = self.get_entry(name)?;
        let path = self.get_skill_path(name);
        if matches!(placement, Placement::Draft(_))
            || !path.is_dir()
            || path.is_symlink() != matches!(placement, Placement::Symlink(_))
            || !self.has_same_source(version, placement)
            || locked.source.get_revision() != version.entry.source.get_revision()
        {
            return None;
        }
        let directories = list_agent_directories(self, locked);
        let mut agents = Vec::new();
        for &agent in &desired.agents {
            let location = self.location.for_agent(self.environment, agent);
            if directories.contains(&location.path) {
                continue;
            }
            let is_used =
                |is_enabled| fs::exists(&location.get_directory(is_enabled).join(&**name));
            if is_used(true) || is_used(false) {
                return None;
            }
            agents.push(agent);
        }
        let entry = self.lockfile.skills.get_mut(name).filter(|_| !agents.is_empty())?;
        entry.linked_agents.extend(agents.iter().map(|agent| agent.id().into()));
        entry.linked_agents.sort_unstable();
        self.is_modified = true;
        Some(AddedAgents { name: name.clone(), path, is_enabled: entry.is_enabled, agents })
    }
}
