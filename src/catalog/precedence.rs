//! Decides which entry holds each name and each alias.

use std::borrow::Cow;
use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::entry::{CatalogEntry, Status};
use super::reason::{PrecedenceRule, Reason, SkillReference};
use crate::agents::claude::fields::BUILT_IN_COMMANDS;
use crate::agents::claude::plugins::MANIFEST;
use crate::agents::{AgentSpec, LoadScope, NameConflictPolicy};
use crate::config::Environment;
use crate::util::paths;

/// The indices of two entries, of which only the first can load unchanged.
struct Conflict {
    winner: usize,
    loser: usize,
}

/// A file that several entries resolve to loads once, under the first name.
pub fn shadow_duplicate_files(environment: &Environment, entries: &mut [CatalogEntry]) {
    if entries.iter().all(|entry| entry.get_symlink_target().is_none()) {
        return;
    }
    let mut first_indices = FxHashMap::<&Path, usize>::default();
    let mut conflicts = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        if entry.status == Status::Active
            && let Some(real_path) = entry.get_real_path()
            // One manifest can contain the text of several commands.
            && !real_path.ends_with(MANIFEST)
        {
            let winner = *first_indices.entry(real_path).or_insert(index);
            if winner != index {
                conflicts.push(Conflict { winner, loser: index });
            }
        }
    }
    for Conflict { winner, loser } in conflicts {
        let other = build_reference(environment, &entries[winner]);
        let other_name = entries[winner].name.clone();
        entries[loser].set_status(Status::Shadowed, Reason::SameFile { other, other_name });
    }
}

/// `entries` is in the agent's search order.
pub fn resolve_names(
    environment: &Environment,
    agent: &'static AgentSpec,
    policy: NameConflictPolicy,
    entries: &mut [CatalogEntry],
) {
    qualify_added_names(environment, entries);
    qualify_nested_names(entries);
    let mut winners_with_model_copy = FxHashSet::default();
    for conflict in find_name_conflicts(entries, policy) {
        let Ok([winner, loser]) = entries.get_disjoint_mut([conflict.winner, conflict.loser])
        else {
            continue;
        };
        let winner_reference = build_reference(environment, winner);
        let loser_reference = build_reference(environment, loser);
        match policy {
            NameConflictPolicy::AllLoad => {
                winner.add_note(Reason::AmbiguousName { agent, other: loser_reference });
                loser.add_note(Reason::AmbiguousName { agent, other: winner_reference });
            }
            NameConflictPolicy::Race => {
                winner.add_note(Reason::NameRace { agent, other: loser_reference });
                loser.add_note(Reason::NameRace { agent, other: winner_reference });
            }
            NameConflictPolicy::PerAudience
                if !winner.model_invocable
                    && loser.model_invocable
                    && !winners_with_model_copy.contains(&conflict.winner) =>
            {
                winners_with_model_copy.insert(conflict.winner);
                loser.user_invocable = false;
                let name = winner.name.clone();
                winner
                    .add_note(Reason::UserCopy { name: name.clone(), model_copy: loser_reference });
                loser.add_note(Reason::ModelCopy { name, user_copy: winner_reference });
            }
            _ if loser.status == Status::Disabled => {}
            _ => {
                let rule = find_precedence_rule(winner, loser);
                // Users expect a project's skill to take precedence.
                let is_unexpected =
                    winner.scope <= LoadScope::Personal && loser.scope == LoadScope::Project;
                let unexpected_rule = is_unexpected.then_some(rule);
                winner.add_note(Reason::Shadows { loser: loser_reference, unexpected_rule });
                loser.set_status(
                    Status::Shadowed,
                    Reason::Shadowed { winner: winner_reference, rule },
                );
            }
        }
    }
    remove_conflicting_aliases(entries);
}

fn build_reference(environment: &Environment, entry: &CatalogEntry) -> SkillReference {
    match entry.get_directory().or(entry.get_path()) {
        Some(path) => SkillReference::File { display_path: environment.format_path(path) },
        None => SkillReference::Bundled { name: entry.name.clone() },
    }
}

fn find_name_conflicts(entries: &[CatalogEntry], policy: NameConflictPolicy) -> Vec<Conflict> {
    let mut indices: Vec<_> =
        (0..entries.len()).filter(|&index| !entries[index].status.is_excluded()).collect();
    // A skill without `paths` takes precedence over one with, in any scope.
    indices.sort_by_key(|&index| !entries[index].path_patterns.is_empty());
    let mut winners = FxHashMap::with_capacity_and_hasher(entries.len(), FxBuildHasher);
    let mut conflicts = Vec::new();
    for index in indices {
        let mut name = Cow::from(&entries[index].name);
        if policy == NameConflictPolicy::FirstWinsIgnoringCase {
            name = name.to_lowercase().into();
        }
        let winner = *winners.entry(name).or_insert(index);
        if winner != index {
            conflicts.push(Conflict { winner, loser: index });
        }
    }
    conflicts
}

fn find_precedence_rule(winner: &CatalogEntry, loser: &CatalogEntry) -> PrecedenceRule {
    if winner.path_patterns.is_empty() && !loser.path_patterns.is_empty() {
        return PrecedenceRule::UnconditionalFirst;
    }
    let get_depth = |entry: &CatalogEntry| entry.get_path().map(|path| path.components().count());
    match (winner.scope, loser.scope) {
        (_, LoadScope::Bundled) => PrecedenceRule::BundledLast,
        (LoadScope::Managed, _) => PrecedenceRule::ManagedFirst,
        (LoadScope::Personal, LoadScope::Project) => PrecedenceRule::PersonalFirst,
        (LoadScope::Project, LoadScope::Personal) => PrecedenceRule::ProjectFirst,
        (scope, LoadScope::Command) if scope != LoadScope::Command => PrecedenceRule::CommandLast,
        (LoadScope::Project, LoadScope::Project) if get_depth(winner) > get_depth(loser) => {
            PrecedenceRule::ClosestFirst
        }
        _ => PrecedenceRule::SearchOrder,
    }
}

/// Renames a skill of `--add-dir DIRECTORY` to `DIRECTORY:name` if an earlier skill has its name.
fn qualify_added_names(environment: &Environment, entries: &mut [CatalogEntry]) {
    if environment.additional_directories.is_empty() {
        return;
    }
    let mut used_names = FxHashSet::default();
    for entry in entries.iter_mut().filter(|entry| !entry.status.is_excluded()) {
        let base = entry.get_directory().and_then(|directory| directory.ancestors().nth(3));
        if !used_names.insert(entry.name.clone())
            && entry.scope == LoadScope::Added
            && let Some(base) = base
            && environment.additional_directories.iter().any(|directory| directory == base)
        {
            entry.name = format!("{}:{}", paths::get_file_name(base), entry.name);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct NameUses {
    active_count: usize,
    conditional_count: usize,
}

/// Renames a nested skill to `directory:name` if another skill has its name.
fn qualify_nested_names(entries: &mut [CatalogEntry]) {
    if entries.iter().all(|entry| entry.applies_to.is_none()) {
        return;
    }
    let mut uses_by_name = FxHashMap::<String, NameUses>::default();
    for entry in entries.iter() {
        let uses = uses_by_name.entry(entry.name.clone()).or_default();
        uses.active_count += usize::from(entry.status == Status::Active);
        uses.conditional_count += usize::from(entry.status == Status::Conditional);
    }
    for entry in entries.iter_mut().filter(|entry| !entry.status.is_excluded()) {
        let Some(directory) = &entry.applies_to else { continue };
        let uses = uses_by_name.get(&entry.name).copied().unwrap_or_default();
        // A skill that has loaded does not conflict with one that has not.
        let use_count = match entry.status {
            Status::Active => uses.active_count,
            _ => uses.active_count + uses.conditional_count,
        };
        if use_count > 1 {
            entry.name = format!("{directory}:{}", entry.name);
        }
    }
}

/// An alias applies only if no skill, earlier alias or built-in command has that name.
fn remove_conflicting_aliases(entries: &mut [CatalogEntry]) {
    let loaded = entries.iter().enumerate().filter(|(_, entry)| !entry.status.is_excluded());
    let mut used_names: FxHashSet<_> =
        loaded.clone().map(|(_, entry)| entry.name.as_str()).chain(BUILT_IN_COMMANDS).collect();
    let mut conflicting_indices = Vec::new();
    for (index, entry) in loaded {
        if entry.alias.as_deref().is_some_and(|alias| !used_names.insert(alias)) {
            conflicting_indices.push(index);
        }
    }
    for index in conflicting_indices {
        entries[index].alias = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::DEFAULT_AGENT;
    use crate::catalog::ReasonCode;

    fn create_copies() -> [CatalogEntry; 3] {
        [
            CatalogEntry::from_test_directory("/user/skills/tea", LoadScope::Personal),
            CatalogEntry::from_test_directory("/project/web/skills/tea", LoadScope::Project),
            CatalogEntry::from_test_directory("/project/skills/tea", LoadScope::Project),
        ]
    }

    fn resolve_statuses(policy: NameConflictPolicy, entries: &mut [CatalogEntry]) -> Vec<Status> {
        let environment = Environment::new(".".as_ref()).unwrap();
        resolve_names(&environment, DEFAULT_AGENT, policy, entries);
        entries.iter().map(|entry| entry.status).collect()
    }

    #[test]
    fn first_copy_shadows_others_and_warns_when_personal() {
        let mut entries = create_copies();
        let statuses = resolve_statuses(NameConflictPolicy::FirstWins, &mut entries);
        assert_eq!(statuses, [Status::Active, Status::Shadowed, Status::Shadowed]);
        assert!(entries[0].has_warning());
        assert_eq!(find_precedence_rule(&entries[1], &entries[2]), PrecedenceRule::ClosestFirst);
    }

    #[test]
    fn copy_with_paths_loses_to_later_copy() {
        let mut entries = create_copies();
        entries[0].path_patterns = vec!["*.go".into()];
        let statuses = resolve_statuses(NameConflictPolicy::FirstWins, &mut entries);
        assert_eq!(statuses, [Status::Shadowed, Status::Active, Status::Shadowed]);
    }

    #[test]
    fn model_gets_only_next_copy_when_winner_is_user_only() {
        let mut entries = create_copies();
        entries[0].model_invocable = false;
        let statuses = resolve_statuses(NameConflictPolicy::PerAudience, &mut entries);
        assert_eq!(statuses, [Status::Active, Status::Active, Status::Shadowed]);
        assert_eq!(entries[1].collect_codes(), [ReasonCode::ModelCopy]);
        assert!(!entries[1].user_invocable);
    }

    #[test]
    fn every_copy_loads_under_race_policy() {
        let mut entries = create_copies();
        assert_eq!(resolve_statuses(NameConflictPolicy::Race, &mut entries), [Status::Active; 3]);
        assert_eq!(entries[2].collect_codes(), [ReasonCode::NameRace]);
    }

    #[test]
    fn nested_name_is_qualified_only_against_copies_that_load_with_it() {
        let mut entries = create_copies();
        entries[0].status = Status::NotLoaded;
        entries[1].applies_to = Some("web".into());
        entries[2].applies_to = Some("api".into());
        entries[2].status = Status::Conditional;
        qualify_nested_names(&mut entries);
        assert_eq!(entries.map(|entry| entry.name), ["tea", "tea", "api:tea"]);
    }

    #[test]
    fn alias_is_removed_when_name_or_earlier_alias_has_it() {
        let mut entries = create_copies();
        for (entry, alias) in entries.iter_mut().zip(["tea", "chai", "chai"]) {
            entry.alias = Some(alias.into());
        }
        remove_conflicting_aliases(&mut entries);
        assert_eq!(entries.map(|entry| entry.alias), [None, Some("chai".into()), None]);
    }
}
