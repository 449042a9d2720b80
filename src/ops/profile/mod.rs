//! Selects, resets and lists the profiles of `skills.toml`.

mod error;
mod report;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub use report::{AgentProfileReport, ProfileListReport, ProfileReport, ProfileRow, SkillGroup};

use super::apply::{self, ApplyOutcome};
use super::{OpsContext, OpsError};
use crate::agents::settings::{plan_activation_edits, preview_activation_edits};
use crate::agents::{AgentSpec, CLAUDE_CODE, InstallScope, LoadScope, collect_agents_in_use};
use crate::catalog::{Catalog, SearchExtent, Status};
use crate::config::Environment;
use crate::install::activation::{ActivationKey, add_activation_edits};
use crate::install::profile::{
    AgentProfilePlan, ProfilePatterns, ProfileSelection, ProfileState, plan_agent_profile,
};
use crate::skill::tokens::estimate_tokens;
use crate::transaction::{PathChange, StepPhase, Transaction};
use crate::util::git_directory;

#[must_use]
pub struct ProfilePlan {
    pub warnings: Vec<ProfileWarning>,
    report: ProfileReport,
    transaction: Transaction,
}

#[derive(Debug, thiserror::Error)]
pub enum ProfileWarning {
    #[error("no installed skill matches `{0}`")]
    UnmatchedPattern(String),
    #[error(
        "Claude Code applies the main checkout's local settings in linked worktrees, so the same skills are disabled there"
    )]
    InheritedByWorktrees,
}

/// Replaces the active profiles with `names`. With no names, it only restores the settings.
pub fn plan_profiles(context: &OpsContext, names: &[String]) -> Result<ProfilePlan, OpsError> {
    let context = &resolve_project_context(context)?;
    let names = Vec::from_iter(BTreeSet::from_iter(names.iter().cloned()));
    let title = if names.is_empty() {
        "profile reset".into()
    } else {
        format!("profile use {}", names.join(" "))
    };
    let mut state = ProfileState::load(&context.environment)?;
    let report = ProfileReport {
        profiles: names.clone(),
        previous_profiles: state.profiles().into(),
        restored: state.collect_disabled_names(),
        dry_run: true,
        ..ProfileReport::default()
    };
    let mut plan =
        ProfilePlan { warnings: Vec::new(), report, transaction: Transaction::new(title) };

    let edits = state.take_restoring_edits(&context.environment, |_, _| true);
    for file in BTreeSet::from_iter(edits.iter().map(|edit| &edit.file)) {
        plan.transaction.expect_file_unchanged(file)?;
    }
    let mut environment = preview_activation_edits(&context.environment, edits.clone())?;
    plan_activation_edits(&mut plan.transaction, &context.environment, edits, StepPhase::Settings)?;
    if !names.is_empty() {
        let selection = ProfileSelection::new(&context.load_config()?.profiles, &names)?;
        environment = plan.add_selection(context, environment, &selection, &mut state)?;
    }
    let disabled_names = state.collect_disabled_names();
    plan.report.restored.retain(|name| disabled_names.binary_search(name).is_err());
    state.set_profiles(names);
    state.plan_empty_file_removal(&mut plan.transaction, &environment)?;
    state.plan_save(&mut plan.transaction)?;
    Ok(plan)
}

impl ProfilePlan {
    /// Plans the edits for each agent, and returns `environment` as it will be after them.
    fn add_selection(
        &mut self,
        context: &OpsContext,
        mut environment: Environment,
        selection: &ProfileSelection,
        state: &mut ProfileState,
    ) -> Result<Environment, OpsError> {
        let catalogs = load_catalogs(context, &environment);
        for catalog in &catalogs {
            let agent = catalog.agent;
            let agent_plan = plan_agent_profile(&environment, catalog, selection);
            let is_affected = !agent_plan.edits.is_empty() || !agent_plan.limitations.is_empty();
            if let Some((_, edit)) = agent_plan.edits.first() {
                self.transaction.expect_file_unchanged(&edit.file)?;
                if agent == CLAUDE_CODE && has_linked_worktrees(environment.find_project_root()) {
                    self.warnings.push(ProfileWarning::InheritedByWorktrees);
                }
            }
            state.record_edits(&environment, agent, &agent_plan.edits);
            add_activation_edits(&mut self.transaction, &environment, agent_plan.to_edits())?;
            environment = preview_activation_edits(&environment, agent_plan.to_edits())?;
            if is_affected || catalog.entries.iter().any(|entry| selection.includes_entry(entry)) {
                let planned_catalog = load_catalog(context, &environment, agent);
                let still_disabled = find_still_disabled(&environment, &planned_catalog, selection);
                self.report.agents.push(build_agent_report(
                    agent_plan,
                    catalog,
                    &planned_catalog,
                    still_disabled,
                ));
            }
        }
        let entries: Vec<_> = catalogs.iter().flat_map(|catalog| &catalog.entries).collect();
        for pattern in selection.find_unmatched_patterns(&entries) {
            self.warnings.push(ProfileWarning::UnmatchedPattern(pattern.into()));
        }
        Ok(environment)
    }
}

/// The report and the file changes of `plan`, without applying it.
pub fn preview_profiles(
    context: &OpsContext,
    plan: &ProfilePlan,
) -> Result<(ProfileReport, Vec<PathChange>), OpsError> {
    Ok((plan.report.clone(), apply::preview_transaction(context, &plan.transaction)?))
}

pub fn apply_profiles(context: &OpsContext, plan: ProfilePlan) -> Result<ProfileReport, OpsError> {
    let changed = apply::apply_transaction(context, plan.transaction)? == ApplyOutcome::Changed;
    Ok(ProfileReport { changed, dry_run: false, ..plan.report })
}

pub fn list_profiles(context: &OpsContext) -> Result<ProfileListReport, OpsError> {
    let context = &resolve_project_context(context)?;
    let active = ProfileState::load(&context.environment)?.profiles().to_vec();
    let catalogs = load_catalogs(context, &context.environment);
    let mut profiles = Vec::new();
    for (name, profile) in &context.load_config()?.profiles {
        let patterns = ProfilePatterns::new(name, profile)?;
        let entries = catalogs.iter().flat_map(|catalog| &catalog.entries);
        let matches = entries.filter(|entry| patterns.matches_entry(entry));
        profiles.push(ProfileRow {
            name: name.clone(),
            active: active.contains(name),
            patterns: profile.skills.clone(),
            skills: Vec::from_iter(BTreeSet::from_iter(
                matches.map(|entry| entry.directory_name.clone()),
            )),
        });
    }
    Ok(ProfileListReport { profiles, active })
}

/// A profile applies to the whole checkout, wherever in it the command runs.
fn resolve_project_context(context: &OpsContext) -> Result<OpsContext, OpsError> {
    let root = context.environment.find_project_root();
    if context.scope == InstallScope::User || context.environment.contains_home(root) {
        return Err(error::UserScopeError.into());
    }
    Ok(context.with_working_directory(root)?)
}

fn load_catalogs(context: &OpsContext, environment: &Environment) -> Vec<Catalog> {
    let agents = if context.is_agent_explicit {
        context.agents.clone()
    } else {
        collect_agents_in_use(environment)
    };
    agents.into_iter().map(|agent| load_catalog(context, environment, agent)).collect()
}

fn load_catalog(
    context: &OpsContext,
    environment: &Environment,
    agent: &'static AgentSpec,
) -> Catalog {
    Catalog::load(environment, agent, &context.build_catalog_options(SearchExtent::Nested))
}

/// False in a linked worktree itself.
fn has_linked_worktrees(checkout: &Path) -> bool {
    git_directory::find_git_directory(checkout)
        .is_some_and(|directory| directory.join("worktrees").is_dir())
}

/// A profile never enables a skill, since that would bypass its review.
fn find_still_disabled(
    environment: &Environment,
    catalog: &Catalog,
    selection: &ProfileSelection,
) -> Vec<SkillGroup> {
    let mut names_by_reason = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in &catalog.entries {
        if entry.status == Status::Disabled && selection.includes_entry(entry) {
            let key = ActivationKey::from_entry(entry);
            let reason = match key.find_override(&catalog.config) {
                Some(setting) => format!("disabled in {}", environment.format_path(&setting.file)),
                None => "disabled for everyone".into(),
            };
            names_by_reason.entry(reason).or_default().insert(key.name);
        }
    }
    build_groups(names_by_reason)
}

fn build_groups(names_by_reason: BTreeMap<impl ToString, BTreeSet<String>>) -> Vec<SkillGroup> {
    let groups = names_by_reason.into_iter();
    groups
        .map(|(reason, names)| SkillGroup {
            skills: Vec::from_iter(names),
            reason: reason.to_string(),
        })
        .collect()
}

fn build_agent_report(
    plan: AgentProfilePlan,
    catalog: &Catalog,
    planned_catalog: &Catalog,
    still_disabled: Vec<SkillGroup>,
) -> AgentProfileReport {
    let [tokens_before, tokens_after] = [catalog, planned_catalog].map(estimate_listing_tokens);
    AgentProfileReport {
        agent: catalog.agent.id(),
        display_name: catalog.agent.display_name(),
        disabled: Vec::from_iter(BTreeSet::from_iter(
            plan.edits.into_iter().map(|(key, _)| key.name),
        )),
        tokens_before,
        tokens_after,
        tokens_saved: tokens_before.saturating_sub(tokens_after),
        not_applied: build_groups(plan.limitations),
        still_disabled,
    }
}

fn estimate_listing_tokens(catalog: &Catalog) -> usize {
    let entries = catalog.entries.iter().filter(|entry| entry.scope != LoadScope::Bundled);
    entries
        .filter_map(|entry| catalog.format_listing_entry(entry))
        .map(|text| estimate_tokens(&text))
        .sum()
}
