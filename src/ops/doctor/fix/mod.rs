//! `doctor --fix`: proposes items, and turns the selected ones into one transaction.

mod budget;
mod report;
mod settings;

pub use report::{FixChange, FixItem, FixReport, ListingEffect};

use self::report::FixOperation;
use self::settings::SettingsPlanner;
use super::copies::{SkillCopy, find_copy_groups};
use super::inventory::Inventory;
use super::report::FindingKind;
use super::symlinks::plan_symlinks;
use super::unused::UsageIndex;
use crate::catalog::Catalog;
use crate::install::activation::add_activation_edits;
use crate::ops::{Diagnostic, ErrorKind, OpsContext, OpsError};
use crate::transaction::Transaction;
use crate::util::paths;

#[must_use]
pub struct FixPlan {
    pub transaction: Transaction,
    /// The state after `transaction` is applied.
    pub report: FixReport,
}

#[derive(Debug, thiserror::Error)]
#[error("the selected settings would also change `{name}` in {agent}, so nothing was changed")]
pub struct SideEffectError {
    agent: &'static str,
    name: String,
}

impl Diagnostic for SideEffectError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

/// Any subset of the items can be applied. Those for the budget assume that all are.
pub fn propose_fixes(
    context: &OpsContext,
    inventory: &Inventory,
) -> Result<Vec<FixItem>, OpsError> {
    let groups = find_copy_groups(context, inventory);
    let mut items = Vec::new();
    for plan in plan_symlinks(&context.environment, inventory, &groups) {
        let symlinks = plan.symlinks.iter();
        items.extend(symlinks.map(|(copy, target)| build_symlink_item(context, copy, target)));
    }
    let usage = UsageIndex::read(context, inventory);
    let planner = SettingsPlanner::new(context, inventory);
    items.extend(planner.propose_disabling(&usage)?);
    let budget_items = budget::fit_budget(&planner, &usage, &items)?;
    items.extend(budget_items);
    Ok(items)
}

fn build_symlink_item(context: &OpsContext, copy: &SkillCopy, target: &SkillCopy) -> FixItem {
    let [display_path, display_target] =
        [copy, target].map(|copy| context.environment.format_path(&copy.directory));
    FixItem {
        kind: FindingKind::Duplicate,
        skill: copy.entry.directory_name.clone(),
        change: FixChange::Symlink,
        description: format!("{display_path} -> {display_target}"),
        agents: copy.agents.iter().map(|agent| agent.id()).collect(),
        saved_tokens: 0,
        operation: FixOperation::Symlink {
            path: copy.directory.clone(),
            target: target.directory.clone(),
            digest: copy.digest,
        },
    }
}

/// Fails if `items` would change a skill that they do not name, for any agent in use.
pub fn plan_fixes(
    context: &OpsContext,
    inventory: &Inventory,
    items: Vec<FixItem>,
) -> Result<FixPlan, OpsError> {
    let planner = SettingsPlanner::new(context, inventory);
    let catalogs = planner.preview_catalogs(&items)?;
    if let Some((agent, name)) = planner.find_side_effects(&catalogs, &items).pop() {
        return Err(SideEffectError { agent: agent.display_name(), name }.into());
    }
    let mut transaction = Transaction::new("doctor --fix");
    add_activation_edits(&mut transaction, &context.environment, settings::collect_edits(&items))?;
    for item in &items {
        if let FixOperation::Symlink { path, target, digest } = &item.operation {
            transaction.expect_digest(path, Some(*digest));
            transaction.expect_digest(target, Some(*digest));
            transaction
                .create_symlink(path, &paths::make_relative(target, paths::get_parent(path)));
            transaction.mark_replaceable(path);
        }
    }
    let mut listings: Vec<_> = inventory.catalogs.iter().zip(&catalogs).map(build_effect).collect();
    listings.retain(|effect| effect.tokens_after != effect.tokens_before);
    let saved_tokens = listings.iter().map(ListingEffect::compute_saved_tokens).sum();
    let report = FixReport { items, saved_tokens, listings, dry_run: false };
    Ok(FixPlan { transaction, report })
}

fn build_effect((before, after): (&Catalog, &Catalog)) -> ListingEffect {
    let count_tokens = |catalog: &Catalog| {
        let entries = catalog.entries.iter().filter(|entry| entry.get_path().is_some());
        entries.map(|entry| catalog.compute_listing_tokens(entry)).sum()
    };
    ListingEffect {
        agent: before.agent.id(),
        tokens_before: count_tokens(before),
        tokens_after: count_tokens(after),
        is_within_budget: after.listing.budget.map(|budget| after.listing.required_size <= budget),
    }
}
