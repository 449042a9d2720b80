//! Computes what each agent will load after a plan's edits, before anything is written.

use std::collections::{BTreeMap, HashSet};

use super::report::OverriddenSkill;
use crate::agents::settings::{plan_activation_edits, preview_activation_edits};
use crate::agents::{ActivationEdit, ActivationMode, InstallScope, collect_agents_in_use};
use crate::catalog::Catalog;
use crate::config::Environment;
use crate::install::activation::{
    ActivationConflict, ActivationError, ActivationKey, add_activation_edits, find_loaded_names,
    find_newly_enabled,
};
use crate::install::profile::ProfileState;
use crate::ops::{OpsContext, OpsError};
use crate::transaction::{StepPhase, Transaction};

/// One agent's edits, each with the skill that it is for.
pub struct AgentEdits<'a> {
    pub catalog: &'a Catalog,
    pub edits: Vec<(ActivationKey, ActivationEdit)>,
}

#[derive(Default)]
pub struct PlanEffect {
    /// The skills that another setting keeps in another mode.
    pub overridden: Vec<OverriddenSkill>,
    /// The disabled skills that other agents still load, by agent id.
    pub still_loaded: BTreeMap<&'static str, Vec<String>>,
}

/// Adds the edits that put their skills in `mode` to `transaction`.
pub fn add_effective_edits(
    context: &OpsContext,
    transaction: &mut Transaction,
    mode: ActivationMode,
    mut agent_edits: Vec<AgentEdits>,
) -> Result<PlanEffect, OpsError> {
    let mut effect = PlanEffect::default();
    let names: HashSet<_> = iter_keys(&agent_edits).map(|key| key.name.to_lowercase()).collect();
    let mut environment = release_profile_settings(context, transaction, mode, &mut agent_edits)?;
    for AgentEdits { catalog, edits } in &agent_edits {
        let agent = catalog.agent;
        let all_edits = edits.iter().map(|(_, edit)| edit.clone());
        let config = agent.load_config(&preview_activation_edits(&environment, all_edits)?);
        let mut effective_edits = Vec::new();
        let mut conflict = None;
        for (key, edit) in edits {
            match key.find_override(&config) {
                Some(setting) if setting.mode != mode => {
                    effect.overridden.push(OverriddenSkill::new(agent, key, setting));
                    // A personal setting still applies in other projects.
                    if context.scope == InstallScope::Project {
                        continue;
                    }
                }
                None if mode != ActivationMode::On => {
                    let display_path = environment.format_path(&edit.file);
                    conflict = Some(ActivationConflict::UnreadSettings {
                        agent: agent.display_name(),
                        display_path,
                    });
                }
                _ => {}
            }
            effective_edits.push(edit.clone());
        }
        add_activation_edits(transaction, &context.environment, effective_edits.clone())?;
        environment = preview_activation_edits(&environment, effective_edits)?;

        let config = agent.load_config(&environment);
        let other_key = find_newly_enabled(catalog, &config)
            .find(|key| !names.contains(&key.name.to_lowercase()));
        if let Some(key) = other_key {
            conflict = Some(ActivationConflict::EnablesOtherSkill { name: key.name });
        }
        if let Some(conflict) = conflict {
            return Err(ActivationError::from(conflict).into());
        }
    }
    if mode == ActivationMode::Off {
        effect.still_loaded = find_other_readers(&environment, &agent_edits);
    }
    Ok(effect)
}

/// An explicit choice replaces the active profile's, so that `profile reset` keeps it. Returns the
/// environment without the profile's settings for these skills.
fn release_profile_settings(
    context: &OpsContext,
    transaction: &mut Transaction,
    mode: ActivationMode,
    agent_edits: &mut [AgentEdits],
) -> Result<Environment, OpsError> {
    let environment = &context.environment;
    if context.scope == InstallScope::User {
        return Ok(environment.clone());
    }
    let mut state = ProfileState::load(environment)?;
    let mut selected_keys = HashSet::new();
    for AgentEdits { catalog, edits } in agent_edits.iter() {
        selected_keys.extend(edits.iter().map(|(key, _)| (catalog.agent.id(), key.clone())));
    }
    let restoring_edits = state.take_restoring_edits(environment, |agent_id, key| {
        selected_keys.contains(&(agent_id, key.clone()))
    });
    let released_environment = preview_activation_edits(environment, restoring_edits.clone())?;
    plan_activation_edits(transaction, environment, restoring_edits, StepPhase::Settings)?;
    state.plan_save(transaction)?;
    if mode == ActivationMode::On {
        // A skill that only the profile disabled needs no setting of its own.
        for AgentEdits { catalog, edits } in agent_edits {
            let config = catalog.agent.load_config(&released_environment);
            edits.retain(|(key, _)| {
                key.get_mode(&catalog.config) == mode || key.get_mode(&config) != mode
            });
        }
    }
    Ok(released_environment)
}

fn iter_keys<'a>(agent_edits: &'a [AgentEdits]) -> impl Iterator<Item = &'a ActivationKey> {
    agent_edits.iter().flat_map(|agent| &agent.edits).map(|(key, _)| key)
}

fn find_other_readers(
    environment: &Environment,
    agent_edits: &[AgentEdits],
) -> BTreeMap<&'static str, Vec<String>> {
    let keys: Vec<_> = iter_keys(agent_edits).collect();
    let mut names_by_agent = BTreeMap::new();
    for agent in collect_agents_in_use(environment) {
        if agent_edits.iter().all(|edits| edits.catalog.agent != agent) {
            let names = find_loaded_names(environment, agent, &keys);
            if !names.is_empty() {
                names_by_agent.insert(agent.id(), Vec::from_iter(names));
            }
        }
    }
    names_by_agent
}
