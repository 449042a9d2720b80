//! Selects one of several skills with the same name, such as a source's variants for each agent.

use super::entry::is_in_resource_directory;
use super::{FetchedSource, SourceSkill};
use crate::agents::{AGENTS, AgentSpec, get_core_agents, iter_own_directories};

/// The directory that several agents read, and that therefore identifies no variant.
const SHARED_DIRECTORY: &str = ".agents";

/// How well a skill matches the target agents, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suitability {
    ForEveryTarget,
    Generic,
    Shared,
    ForSomeTarget,
    Other,
}

impl FetchedSource {
    /// Puts the best skill of each name for `agents` in `skills`, and the others in `duplicates`.
    pub fn select_variants(&mut self, agents: &[&AgentSpec]) {
        self.skills.append(&mut self.duplicates);
        self.skills.sort_by_cached_key(|skill| {
            let suitability = rate_suitability(skill, agents);
            // A rejected variant for the target is reported, not replaced with another agent's.
            let is_fallback = suitability != Suitability::ForEveryTarget;
            let origin = (skill.plugin.is_some(), skill.is_internal);
            let position = (skill.subpath.split('/').count(), skill.subpath.clone());
            let is_rejected = !skill.errors.is_empty();
            (skill.name.clone(), origin, is_fallback, is_rejected, suitability, position)
        });
        let mut previous_name = None;
        let is_duplicate = |skill: &mut SourceSkill| {
            previous_name.replace(skill.name.clone()).as_ref() == Some(&skill.name)
        };
        self.duplicates = self.skills.extract_if(.., is_duplicate).collect();
    }
}

/// The agent that a directory above the skill in `subpath` is named after, as in `.gemini/skills/tea`
/// or `dist/gemini/tea`.
pub fn find_variant_agent(subpath: &str) -> Option<&'static AgentSpec> {
    if is_in_resource_directory(subpath) {
        return None;
    }
    // Outside the core agents, an id such as `continue` or `warp` is also an ordinary name.
    let is_variant_of = |name: &str, agent: &AgentSpec| {
        (name.starts_with('.') || get_core_agents().contains(&agent)) && is_named_after(name, agent)
    };
    iter_parent_names(subpath)
        .find_map(|name| AGENTS.into_iter().find(|&agent| is_variant_of(name, agent)))
}

fn iter_parent_names(subpath: &str) -> impl Iterator<Item = &str> {
    subpath.split('/').rev().skip(1).filter(|name| *name != SHARED_DIRECTORY)
}

fn is_named_after(directory: &str, agent: &AgentSpec) -> bool {
    let name = directory.strip_prefix('.').unwrap_or(directory);
    let product = name.strip_suffix("-cli").unwrap_or(name);
    let is_hidden_parent = |path: &str| path.split('/').next() == Some(directory);
    [name, product].contains(&agent.id())
        || agent.id().strip_suffix("-code") == Some(product)
        || directory.starts_with('.')
            && iter_own_directories(agent).chain([agent.project_directory()]).any(is_hidden_parent)
}

fn rate_suitability(skill: &SourceSkill, agents: &[&AgentSpec]) -> Suitability {
    let mut parents = skill.subpath.split('/').rev().skip(1);
    let hidden_parent = parents.find(|name| name.starts_with('.'));
    let is_resource = is_in_resource_directory(&skill.subpath);
    let owner = find_variant_agent(&skill.subpath);
    let is_target = |agent: &AgentSpec| match owner {
        Some(owner) if get_core_agents().contains(&owner) => owner == agent,
        _ => iter_parent_names(&skill.subpath).any(|name| is_named_after(name, agent)),
    };
    let target_count = agents.iter().filter(|agent| is_target(agent)).count();
    if target_count > 0 && !is_resource {
        let is_for_every_target = target_count == agents.len();
        return if is_for_every_target {
            Suitability::ForEveryTarget
        } else {
            Suitability::ForSomeTarget
        };
    }
    match (owner, hidden_parent) {
        (None, None) if !is_resource => Suitability::Generic,
        (None, Some(SHARED_DIRECTORY)) => Suitability::Shared,
        _ => Suitability::Other,
    }
}
