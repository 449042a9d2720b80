//! Fits Claude Code's listing in its budget. No other agent has a mode between on and off.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::report::{FixItem, PlannedSetting};
use super::settings::{SettingsPlanner, collect_edits};
use crate::agents::{ActivationMode, CLAUDE_CODE, InstallScope, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, Status};
use crate::install::activation::is_configurable;
use crate::ops::OpsError;
use crate::ops::doctor::inventory::iter_checked;
use crate::ops::doctor::unused::UsageIndex;
use crate::util::text::format_count;

/// The fewest and mildest settings that are enough after `earlier_items`, least used first.
pub fn fit_budget(
    planner: &SettingsPlanner,
    usage: &UsageIndex,
    earlier_items: &[FixItem],
) -> Result<Vec<FixItem>, OpsError> {
    let mut catalogs = planner.inventory.catalogs.iter();
    let Some(catalog) = catalogs.find(|catalog| catalog.agent == CLAUDE_CODE) else {
        return Ok(Vec::new());
    };
    let is_sufficient = |settings: &[PlannedSetting]| -> Result<bool, OpsError> {
        let mut edits = collect_edits(earlier_items);
        edits.extend(settings.iter().map(|setting| setting.edit.clone()));
        Ok(is_within_budget(&planner.preview_catalog(CLAUDE_CODE, edits)?))
    };
    if is_within_budget(catalog) || is_sufficient(&[])? {
        return Ok(Vec::new());
    }
    let entries = list_candidates(planner, catalog, usage, earlier_items);

    // If this project's skills cause the excess, other projects keep every description.
    let hide_in_project = |entry: &&CatalogEntry| {
        let scope = Some(planner.get_own_scope(entry));
        let scope = scope.filter(|scope| *scope == InstallScope::Project)?;
        planner.build_setting(catalog, entry, scope, ActivationMode::Manual)
    };
    let project_settings = entries.iter().filter_map(hide_in_project).collect();
    let is_project_excess = is_sufficient(&planner.retain_effective(project_settings)?)?;

    let mut steps = Vec::new();
    for mode in [ActivationMode::NameOnly, ActivationMode::Manual] {
        let mut settings = Vec::new();
        for entry in &entries {
            let scope = if is_project_excess {
                InstallScope::Project
            } else {
                planner.get_own_scope(entry)
            };
            // Hiding a skill that the user cannot invoke would disable it.
            if mode == ActivationMode::NameOnly && !entry.is_name_only()
                || mode == ActivationMode::Manual && entry.user_invocable
            {
                settings.extend(planner.build_setting(catalog, entry, scope, mode));
            }
        }
        steps.extend(planner.retain_effective(settings)?);
    }
    if !is_sufficient(&steps)? {
        planner.context.reporter.on_note(
            &"no personal setting fits Claude Code's listing in its budget; disable a plugin, or \
              raise `skillListingBudgetFraction`",
        );
        return Ok(Vec::new());
    }
    // If some skills must be hidden anyway, those that are used keep their descriptions.
    let mild_step_count = steps.partition_point(|step| step.mode == ActivationMode::NameOnly);
    if !is_sufficient(&steps[..mild_step_count])? {
        let used_entries = entries.iter().filter(|entry| usage.get_use_count(entry) > 0);
        let used_names: HashSet<_> = used_entries.map(|entry| &entry.name).collect();
        steps.sort_by_key(|step| used_names.contains(&step.key.name));
    }
    // Each step shrinks the listing, so the shortest sufficient prefix can be bisected.
    let mut step_counts = 0..steps.len();
    while step_counts.len() > 1 {
        let count = step_counts.start.midpoint(step_counts.end);
        if is_sufficient(&steps[..count])? {
            step_counts.end = count;
        } else {
            step_counts.start = count;
        }
    }
    steps.truncate(step_counts.end);

    let mut last_steps: HashMap<_, _> =
        steps.into_iter().map(|step| (step.key.name.clone(), step)).collect();
    let mut items = Vec::new();
    for entry in entries {
        let description = match usage.get_use_count(entry) {
            0 => "no recorded use".into(),
            count => format_count(count, "recorded use"),
        };
        let step = last_steps.remove(&entry.name);
        items.extend(step.map(|step| FixItem::from_settings(vec![step], description)));
    }
    Ok(items)
}

fn is_within_budget(catalog: &Catalog) -> bool {
    catalog.listing.budget.is_none_or(|budget| catalog.listing.required_size <= budget)
}

/// Of equally used skills, the personal come first, and then the longest, so that fewer change.
fn list_candidates<'a>(
    planner: &SettingsPlanner,
    catalog: &'a Catalog,
    usage: &UsageIndex,
    earlier_items: &[FixItem],
) -> Vec<&'a CatalogEntry> {
    let settings = earlier_items.iter().flat_map(FixItem::get_settings);
    let disabled_names: HashSet<_> = settings
        .filter(|setting| setting.agent == catalog.agent)
        .map(|setting| &setting.key.name)
        .collect();
    let mut entries: Vec<_> = iter_checked(planner.context, catalog).collect();
    entries.retain(|entry| {
        entry.status == Status::Active
            && is_configurable(entry)
            && !matches!(entry.scope, LoadScope::Managed | LoadScope::Added)
            && !disabled_names.contains(&entry.name)
    });
    entries.sort_by_cached_key(|entry| {
        let is_project = planner.get_own_scope(entry) == InstallScope::Project;
        (usage.get_use_count(entry), is_project, Reverse(catalog.compute_listing_tokens(entry)))
    });
    entries
}
