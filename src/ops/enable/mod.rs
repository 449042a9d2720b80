//! Enables or disables skills: in each selected agent's own settings, or for everyone.

mod effect;
mod error;
mod report;
mod selection;
mod shared;
mod unreviewed;

use std::collections::{BTreeSet, HashMap};

pub use error::PluginSkillError;
pub use report::{
    ActivationReport, ActivationWarning, AgentActivationReport, MovedSkill, OverriddenSkill,
};
pub use unreviewed::UnreviewedSkill;

use self::effect::{AgentEdits, PlanEffect};
use self::error::NoSettingError;
use super::apply::{self, ApplyOutcome};
use super::{Hint, OpsContext, OpsError};
use crate::agents::{ActivationMode, AgentSpec, UnsupportedModeError};
use crate::catalog::{Catalog, CatalogEntry};
use crate::install::activation::{ActivationKey, ActivationResolver, SettingExtent};
use crate::transaction::{PathChange, Transaction};
use crate::util::text::format_names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum ActivationVerb {
    Enable,
    Disable,
}

pub struct ActivationOptions {
    /// Names, paths or globs.
    pub names: Vec<String>,
    pub mode: ActivationMode,
    /// Names the change in the history and in hints. `mode` alone decides the edits.
    pub verb: ActivationVerb,
    /// Whether to disable for every agent and teammate, rather than through a setting.
    pub is_shared: bool,
}

#[must_use]
pub struct ActivationPlan {
    /// The names of the selected skills, sorted.
    pub names: Vec<String>,
    pub warnings: Vec<ActivationWarning>,
    /// The imported skills to be enabled whose current content the user has not been shown.
    pub unreviewed_skills: Vec<UnreviewedSkill>,
    moved: Vec<MovedSkill>,
    unchanged_names: Vec<String>,
    shared_hint: Option<Hint>,
    mode: ActivationMode,
    agent_plans: Vec<AgentPlan>,
    effect: PlanEffect,
    transaction: Transaction,
}

/// The part of a plan that concerns one agent.
struct AgentPlan {
    agent: &'static AgentSpec,
    keys: Vec<ActivationKey>,
    extent: Option<SettingExtent>,
    /// Whether it changes a subproject's skill, which the user cannot have selected by name.
    changes_subproject: bool,
}

impl ActivationPlan {
    pub fn needs_confirmation(&self) -> bool {
        !self.unreviewed_skills.is_empty()
            || self.agent_plans.iter().any(|plan| plan.changes_subproject)
    }

    /// The agents that get a skill, or whose settings the plan edits.
    pub fn list_agents(&self) -> Vec<&'static AgentSpec> {
        let mut agents: Vec<&AgentSpec> = Vec::new();
        for plan in &self.agent_plans {
            if !agents.contains(&plan.agent) {
                agents.push(plan.agent);
            }
        }
        agents
    }

    /// The skills that a file of higher precedence will keep in another mode.
    pub fn iter_overridden(&self) -> impl Iterator<Item = &OverriddenSkill> {
        self.effect.overridden.iter()
    }

    /// The report of a plan that has not been applied.
    fn to_report(&self) -> ActivationReport {
        let skipped = self.warnings.iter().filter_map(|warning| match warning {
            ActivationWarning::NonLiteralName(error) => Some(error.name.clone()),
            _ => None,
        });
        ActivationReport {
            skills: self.names.clone(),
            mode: self.mode,
            changed: false,
            dry_run: true,
            skipped: skipped.collect(),
            overridden: self.iter_overridden().cloned().collect(),
            still_loaded: self.effect.still_loaded.clone(),
            moved: self.moved.clone(),
            unchanged_names: self.unchanged_names.clone(),
            hint: self.shared_hint.clone().filter(|_| !self.effect.still_loaded.is_empty()),
            agents: Vec::new(),
        }
    }
}

pub fn plan_activation(
    context: &OpsContext,
    options: &ActivationOptions,
) -> Result<ActivationPlan, OpsError> {
    let is_enabled = options.mode != ActivationMode::Off;
    let mut moves = shared::Moves::default();
    let mut inputs = options.names.clone();
    if is_enabled || options.is_shared {
        moves = shared::Moves::select(context, &inputs, is_enabled)?;
        inputs.clone_from(&moves.other_inputs);
    }
    let mut transaction = moves.build_transaction(context)?;
    let mut unchanged_names = BTreeSet::from_iter(moves.unchanged_names.iter().cloned());
    let catalogs =
        if inputs.is_empty() { Vec::new() } else { selection::load_catalogs(context, &inputs) };
    let mut warnings = Vec::new();
    let mut selections =
        selection::select_skills(context, &catalogs, &inputs, options.verb.into(), &mut warnings)?;
    // No agent reads the directory of disabled skills, so a setting would change nothing.
    for selection in &mut selections {
        let disabled = selection.entries.extract_if(.., |entry| entry.is_in_disabled_directory());
        let names: Vec<_> = disabled.map(|entry| entry.name.clone()).collect();
        unchanged_names.extend(names.into_iter().filter(|_| !is_enabled));
    }
    selections.retain(|selection| !selection.entries.is_empty());
    let mut shared_hint = None;
    if !is_enabled && let Some(first) = selections.first() {
        shared_hint = shared::build_shared_hint(context, &first.entries, &inputs);
        if !first.catalog.agent.has_activation_settings() {
            let cause =
                UnsupportedModeError::NoSettings { agent: first.catalog.agent.display_name() };
            return Err(NoSettingError { cause, hint: shared_hint }.into());
        }
    }

    let mut planner = Planner {
        context,
        mode: options.mode,
        warnings,
        edits: Vec::new(),
        newly_enabled: Vec::new(),
    };
    let mut agent_plans = Vec::new();
    for selection in selections {
        let entries = selection.entries.iter();
        let skills = entries.map(|&entry| (entry, ActivationKey::from_entry(entry))).collect();
        agent_plans.push(planner.plan_agent(selection.catalog, skills)?);
    }
    if is_enabled {
        planner.newly_enabled.extend(moves.iter_entries().cloned());
        for (catalog, skills) in moves.find_differing_settings(options.mode) {
            agent_plans.push(planner.plan_agent(catalog, skills)?);
        }
    }

    let moved = moves.list_moved_skills();
    let mut names = unchanged_names.clone();
    names.extend(agent_plans.iter().flat_map(|plan| &plan.keys).map(|key| key.name.clone()));
    names.extend(moved.iter().map(|skill| skill.name.clone()));
    let names = Vec::from_iter(names);
    transaction.set_title(format!("{} {}", options.verb, format_names(&names)));
    let effect =
        effect::add_effective_edits(context, &mut transaction, options.mode, planner.edits)?;
    let unreviewed_skills = unreviewed::find_unreviewed_skills(context, &planner.newly_enabled)?;
    for skill in &unreviewed_skills {
        // The user approves the content that the review shows, and no later edit.
        transaction.expect_unchanged(&skill.real_directory)?;
    }
    Ok(ActivationPlan {
        names,
        warnings: planner.warnings,
        unreviewed_skills,
        moved,
        unchanged_names: Vec::from_iter(unchanged_names),
        shared_hint,
        mode: options.mode,
        agent_plans,
        effect,
        transaction,
    })
}

/// The report and the file changes of `plan`, without applying it.
pub fn preview_activation(
    context: &OpsContext,
    plan: &ActivationPlan,
) -> Result<(ActivationReport, Vec<PathChange>), OpsError> {
    Ok((plan.to_report(), apply::preview_transaction(context, &plan.transaction)?))
}

/// Applies `plan`, and records its unreviewed skills as reviewed: the caller must have shown them.
pub fn apply_activation(
    context: &OpsContext,
    plan: ActivationPlan,
) -> Result<ActivationReport, OpsError> {
    let mut report =
        ActivationReport { dry_run: false, overridden: Vec::new(), ..plan.to_report() };
    report.changed = apply::apply_transaction(context, plan.transaction)? == ApplyOutcome::Changed;
    let digests = plan.unreviewed_skills.iter().map(|skill| skill.digest);
    context.locate_state_directory().open_review_log().add(digests);

    // The report states what each agent now reads, which includes any concurrent edit.
    for AgentPlan { agent, keys, extent, .. } in plan.agent_plans {
        let config = agent.load_config(&context.environment);
        let mut names = Vec::new();
        for key in keys {
            match key.find_override(&config) {
                Some(setting) if setting.mode != plan.mode => {
                    report.overridden.push(OverriddenSkill::new(agent, &key, setting));
                }
                _ => names.push(key.name),
            }
        }
        report.agents.push(AgentActivationReport { agent, names, extent });
    }
    Ok(report)
}

/// Collects what the agents' plans share.
struct Planner<'a> {
    context: &'a OpsContext,
    mode: ActivationMode,
    warnings: Vec<ActivationWarning>,
    edits: Vec<AgentEdits<'a>>,
    /// The skills whose content the user must have been shown.
    newly_enabled: Vec<CatalogEntry>,
}

impl<'a> Planner<'a> {
    fn plan_agent(
        &mut self,
        catalog: &'a Catalog,
        skills: Vec<(&CatalogEntry, ActivationKey)>,
    ) -> Result<AgentPlan, OpsError> {
        let environment = &self.context.environment;
        let resolver = ActivationResolver::new(environment, self.context.scope, catalog);
        let entries_by_directory: HashMap<_, _> = catalog
            .entries
            .iter()
            .filter_map(|entry| Some((entry.get_directory()?, entry)))
            .collect();
        let mut plan = AgentPlan {
            agent: catalog.agent,
            keys: Vec::new(),
            extent: None,
            changes_subproject: false,
        };
        let mut edits = Vec::new();
        for (entry, key) in skills {
            if let Err(error) = resolver.check_name(&key) {
                self.warnings.push(ActivationWarning::NonLiteralName(error));
                continue;
            }
            // Without a setting, a skill in the agent's directories is enabled already.
            if self.mode == ActivationMode::On && !catalog.agent.has_activation_settings() {
                self.newly_enabled.push(entry.clone());
                plan.keys.push(key);
                continue;
            }
            let edit = resolver.build_edit(&key, self.mode)?;
            let other_skills = resolver.find_other_affected_skills(&key, &edit);
            for skill in &other_skills {
                plan.changes_subproject |= skill.is_in_subproject && skill.mode != self.mode;
                if let Some(path) = skill.entry.get_path() {
                    let display_path = environment.format_path(path);
                    self.warnings.push(ActivationWarning::SharedName { display_path });
                }
            }
            if is_enabling(resolver.get_mode(&key), self.mode) {
                self.newly_enabled.extend(other_skills.iter().map(|skill| skill.entry.clone()));
                self.newly_enabled.push(entry.clone());
                // An inner skill is reviewed as part of the imported skill that contains it.
                let outer_entries = selection::iter_parent_directories(entry)
                    .filter_map(|directory| entries_by_directory.get(directory).copied());
                self.newly_enabled.extend(outer_entries.cloned());
            }
            edits.push((key.clone(), edit));
            plan.keys.push(key);
        }
        self.edits.push(AgentEdits { catalog, edits });
        plan.extent = plan.keys.first().and_then(|key| resolver.find_extent(key, self.mode));
        Ok(plan)
    }
}

/// `On` counts even for a skill that is already on, since a pull may have enabled it unreviewed.
fn is_enabling(current: ActivationMode, requested: ActivationMode) -> bool {
    match requested {
        ActivationMode::On => true,
        ActivationMode::NameOnly | ActivationMode::Manual => current == ActivationMode::Off,
        ActivationMode::Off => false,
    }
}
