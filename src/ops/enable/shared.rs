//! Enables or disables skills for every agent and teammate, by moving their directories.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::error::MoveError;
use super::{MovedSkill, PluginSkillError};
use crate::agents::{ActivationMode, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent};
use crate::config::InstallScope;
use crate::install::activation::ActivationKey;
use crate::install::{
    AbsentSkills, DesiredDirectory, DesiredState, DirectoryIndex, Operation, SkillMove, discovery,
    is_same_entry,
};
use crate::ops::install::reconcile_offline;
use crate::ops::lookup::ScopeMatch;
use crate::ops::{Hint, OpsContext, OpsError};
use crate::skill::{SKILL_FILE, pattern};
use crate::transaction::Transaction;
use crate::util::{fs, paths};

/// The moves of one command.
#[derive(Default)]
pub(super) struct Moves {
    /// By the path that each skill has before the move.
    skills: BTreeMap<PathBuf, (CatalogEntry, SkillMove)>,
    catalogs: Vec<Catalog>,
    /// The inputs that select an enabled skill, whose setting an `enable` changes instead.
    pub other_inputs: Vec<String>,
    /// The selected skills that a `disable` need not move.
    pub unchanged_names: Vec<String>,
}

impl Moves {
    /// The selected skills that are not yet in the directory that `is_enabled` selects.
    pub fn select(
        context: &OpsContext,
        inputs: &[String],
        is_enabled: bool,
    ) -> Result<Self, OpsError> {
        let catalogs = load_catalogs(context, inputs);
        let index = LazyCell::new(|| DirectoryIndex::scan(&context.environment));
        let mut skills = BTreeMap::new();
        let mut other_inputs = Vec::new();
        let mut unchanged_names = Vec::new();
        for input in inputs {
            let entries = match select_entries(context, &catalogs, input, is_enabled) {
                // The lookup for the setting reports the error.
                Err(_) if is_enabled => Vec::new(),
                entries => entries?,
            };
            let (moved, unmoved): (Vec<_>, Vec<_>) = entries
                .into_iter()
                .partition(|entry| entry.is_in_disabled_directory() == is_enabled);
            let has_setting = |entry: &&CatalogEntry| {
                let mut selected = catalogs.iter().take(context.agents.len());
                selected
                    .any(|catalog| catalog.entries.iter().any(|other| std::ptr::eq(other, *entry)))
            };
            if !is_enabled {
                unchanged_names.extend(unmoved.iter().map(|entry| entry.name.clone()));
            } else if moved.is_empty() || unmoved.iter().any(has_setting) {
                other_inputs.push(input.clone());
            }
            for entry in moved {
                let skill_move = plan_move(context, &index, entry, is_enabled)?;
                // Another agent's entry for the same skill, or a skill inside another.
                let is_planned = |(_, other): &(_, SkillMove)| {
                    let from = fs::canonicalize_parent(&skill_move.from);
                    other.iter_sources().any(|path| from.starts_with(fs::canonicalize_parent(path)))
                };
                if !skills.values().any(is_planned) {
                    skills.retain(|path: &PathBuf, _| !path.starts_with(&skill_move.from));
                    skills.insert(skill_move.from.clone(), (entry.clone(), skill_move));
                }
            }
        }
        for (from, (entry, _)) in &skills {
            let mut parents = from
                .ancestors()
                .skip(1)
                .take_while(|path| index.resolve_path(path, true).is_some());
            if let Some(outer) = parents.find(|path| path.join(SKILL_FILE).exists()) {
                let outer_name = paths::get_file_name(outer).into();
                return Err(MoveError::Inner { name: entry.name.clone(), outer_name }.into());
            }
        }
        Ok(Self { skills, catalogs, other_inputs, unchanged_names })
    }

    /// A transaction with the moves and their lock entries.
    pub fn build_transaction(&mut self, context: &OpsContext) -> Result<Transaction, OpsError> {
        if self.skills.is_empty() {
            return Ok(Transaction::new(""));
        }
        let directories = self.edit_lock_entries(context)?;
        let desired = DesiredState {
            operation: Operation::Update,
            directories,
            absent: AbsentSkills::default(),
        };
        let (mut transaction, _) = reconcile_offline(context, &[], desired)?.into_commit()?;
        let root = context.locate_state_directory().root;
        for (entry, skill_move) in self.skills.values() {
            if let Some(path) = skill_move.find_conflict() {
                let display_path = context.environment.format_path(path);
                return Err(MoveError::Exists { name: entry.name.clone(), display_path }.into());
            }
            skill_move.stage(&mut transaction, &root)?;
        }
        Ok(transaction)
    }

    pub fn iter_entries(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.skills.values().map(|(entry, _)| entry)
    }

    pub fn list_moved_skills(&self) -> Vec<MovedSkill> {
        let skills = self.skills.values().map(|(entry, skill_move)| MovedSkill {
            name: entry.directory_name.clone(),
            path: skill_move.to.clone(),
        });
        skills.collect()
    }

    /// Also adds the links that those entries require to the moves.
    fn edit_lock_entries<'a>(
        &mut self,
        context: &'a OpsContext,
    ) -> Result<Vec<DesiredDirectory<'a>>, OpsError> {
        let OpsContext { environment, scope, .. } = context;
        let paths: Vec<_> = self.skills.keys().map(PathBuf::as_path).collect();
        let mut directories = Vec::new();
        for mut directory in discovery::open_enclosing(environment, *scope, &paths)? {
            for (_, skill_move) in self.skills.values_mut() {
                let is_enabled = skill_move.is_enabled;
                let locked_directory = directory.location.get_directory(!is_enabled);
                let locked_name = skill_move.iter_sources().find_map(|path| {
                    let name = paths::get_file_name(path).into_owned();
                    is_same_entry(&locked_directory.join(&name), path).then_some(name)
                });
                let Some(name) = locked_name else { continue };
                let Some(entry) = directory.lockfile.skills.get_mut(&*name) else { continue };
                entry.is_enabled = is_enabled;
                directory.is_modified = true;
                skill_move.use_locked_directory(&directory.location, &name);
                skill_move.add_locked_links(&directory, &name);
            }
            directories.push(DesiredDirectory { directory, skills: Vec::new() });
        }
        Ok(directories)
    }

    /// For each agent that gets a skill, those whose setting differs from `mode`, as after an
    /// earlier `disable`. Each has the key that it will have after the move.
    pub fn find_differing_settings(
        &self,
        mode: ActivationMode,
    ) -> Vec<(&Catalog, Vec<(&CatalogEntry, ActivationKey)>)> {
        let moves_by_file: HashMap<_, _> = self
            .skills
            .values()
            .map(|(entry, skill_move)| (entry.get_real_path(), skill_move))
            .collect();
        let mut settings = Vec::new();
        for catalog in &self.catalogs {
            let mut skills = Vec::new();
            for entry in catalog.entries.iter().filter(|entry| entry.is_in_disabled_directory()) {
                let Some(skill_move) = moves_by_file.get(&entry.get_real_path()) else { continue };
                let mut key = ActivationKey::from_entry(entry);
                if let Ok(suffix) = key.file.strip_prefix(fs::canonicalize_parent(&skill_move.from))
                {
                    key.file = fs::canonicalize_parent(&skill_move.to).join(suffix);
                }
                skills.push((entry, key));
            }
            if !skills.is_empty() {
                let mut seen_keys = HashSet::new();
                skills.retain(|(_, key)| {
                    key.get_mode(&catalog.config) != mode && seen_keys.insert(key.clone())
                });
                settings.push((catalog, skills));
            }
        }
        settings
    }
}

/// Those of the selected agents. Without `--agent`, also those of the agents with a lockfile here.
fn load_catalogs(context: &OpsContext, inputs: &[String]) -> Vec<Catalog> {
    let OpsContext { environment, scope, .. } = context;
    let mut agents = context.agents.clone();
    if !context.is_agent_explicit {
        // An invalid lockfile matters only if a skill moves, and is reported then.
        for directory in discovery::open_enclosing(environment, *scope, &[]).unwrap_or_default() {
            if !agents.contains(&directory.location.agent) {
                agents.push(directory.location.agent);
            }
        }
    }
    let mut options = context.build_catalog_options(SearchExtent::Nested);
    options.named_files =
        inputs.iter().filter_map(|input| context.resolve_skill_file(input)).collect();
    agents.into_iter().map(|agent| Catalog::load(environment, agent, &options)).collect()
}

/// For a name, each agent's closest copy in the selected scope, even if another shadows it.
fn select_entries<'a>(
    context: &OpsContext,
    catalogs: &'a [Catalog],
    input: &str,
    is_enabled: bool,
) -> Result<Vec<&'a CatalogEntry>, OpsError> {
    let is_installed = |entry: &&CatalogEntry| context.is_in_scope(entry, ScopeMatch::Installed);
    let cwd = &context.environment.cwd;
    let compute_rank = |entry: &&CatalogEntry| {
        let path = entry.get_path().unwrap_or(Path::new(""));
        let shared_depth = path.iter().zip(cwd).take_while(|(left, right)| left == right).count();
        let is_unchanged = entry.is_in_disabled_directory() != is_enabled;
        (entry.scope == LoadScope::Nested, Reverse(shared_depth), is_unchanged)
    };
    let mut entries = Vec::new();
    for catalog in catalogs {
        let copies: Vec<_> = catalog.iter_copies(input).filter(is_installed).collect();
        let Some(closest) = copies.iter().copied().min_by_key(compute_rank) else { continue };
        let is_tied = |entry: &&CatalogEntry| compute_rank(entry) == compute_rank(&closest);
        if closest.scope == LoadScope::Nested && copies.into_iter().filter(is_tied).count() > 1 {
            return Err(MoveError::Ambiguous(input.into()).into());
        }
        entries.push(closest);
    }
    if !entries.is_empty() {
        return Ok(entries);
    }
    match context.find_in_all(catalogs, input) {
        Err(_) if pattern::is_glob(input) => {
            let entries = catalogs.iter().flat_map(|catalog| &catalog.entries).filter(is_installed);
            let entries =
                entries.filter(|entry| entry.plugin.is_none() && has_own_directory(entry));
            Ok(pattern::select_by_name(input, entries, |entry| &entry.name)?)
        }
        entries => entries,
    }
}

fn has_own_directory(entry: &CatalogEntry) -> bool {
    entry.get_directory().is_some() && !entry.is_standalone_file()
}

/// The target of a symlink moves if it is in a skills directory of the scope too.
fn plan_move(
    context: &OpsContext,
    index: &DirectoryIndex,
    entry: &CatalogEntry,
    is_enabled: bool,
) -> Result<SkillMove, OpsError> {
    if let Some(error) = PluginSkillError::from_entry(context.agents[0], entry, "disable") {
        return Err(error.into());
    }
    let moves = entry.iter_directories().filter_map(|path| index.plan_move(path, is_enabled));
    let (mut moves, others): (Vec<_>, Vec<_>) =
        moves.partition(|skill_move| is_in_scope(context, &skill_move.from));
    moves.dedup_by(|target, symlink| is_same_entry(&target.from, &symlink.from));
    let name = entry.name.clone();
    match moves.pop() {
        Some(skill_move) => Ok(skill_move),
        None if others.is_empty() => Err(MoveError::NoDirectory(name).into()),
        None if context.scope == InstallScope::User => Err(MoveError::Project(name).into()),
        None => Err(MoveError::Personal(name).into()),
    }
}

fn is_in_scope(context: &OpsContext, path: &Path) -> bool {
    let environment = &context.environment;
    let root = environment.find_project_root();
    let is_in_project = path.starts_with(root) && !environment.contains_home(root);
    is_in_project == (context.scope == InstallScope::Project)
}

/// Suggests `disable --shared`, if it can move all of `entries`.
pub(super) fn build_shared_hint(
    context: &OpsContext,
    entries: &[&CatalogEntry],
    inputs: &[String],
) -> Option<Hint> {
    let is_personal = entries.first()?.scope == LoadScope::Personal;
    let context =
        context.with_scope(if is_personal { InstallScope::User } else { InstallScope::Project });
    let can_move = |entry: &&CatalogEntry| {
        context.is_in_scope(entry, ScopeMatch::Installed)
            && entry.plugin.is_none()
            && has_own_directory(entry)
    };
    let mut command = context.build_repeated_command("disable");
    for input in inputs {
        command = command.with_operand(input);
    }
    let purpose = if is_personal {
        "disable it for every agent"
    } else {
        "disable it for every agent and teammate"
    };
    entries.iter().all(can_move).then(|| Hint::from_command(command.with_flag("--shared"), purpose))
}
