//! What import, update, sync and remove share: one way to plan, and one way to apply.

use std::collections::BTreeSet;

use super::apply::{self, ApplyOutcome};
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::find_agent;
use crate::catalog::Catalog;
use crate::config::Limits;
use crate::install::{
    DesiredState, InstallDirectory, InstallPlan, Reconciler, RejectedSkill, SourceCache, discovery,
};
use crate::transaction::PathChange;
use crate::util::text::format_names;

/// Commits `plan`, then writes its conflict copies and records its reviews.
pub fn apply_plan(context: &OpsContext, plan: InstallPlan) -> Result<ApplyOutcome, OpsError> {
    let (transaction, epilogue) = plan.into_commit()?;
    let outcome = if transaction.is_empty() {
        ApplyOutcome::Unchanged
    } else {
        apply::apply_transaction(context, transaction)?
    };
    epilogue.write(&context.locate_state_directory())?;
    Ok(outcome)
}

/// The changes that [`apply_plan`] would make to the user's files. Fails if `plan` is stale.
pub fn preview_plan(context: &OpsContext, plan: &InstallPlan) -> Result<Vec<PathChange>, OpsError> {
    apply::preview_transaction(context, plan.transaction())
}

pub(super) fn build_reconciler<'a>(
    context: &'a OpsContext,
    catalogs: &'a [Catalog],
    sources: &'a mut SourceCache,
) -> Reconciler<'a> {
    let OpsContext { environment, scope, .. } = context;
    Reconciler { environment, scope: *scope, catalogs, limits: Limits::default(), sources }
}

/// For a state that needs no fetch.
pub(super) fn reconcile_offline(
    context: &OpsContext,
    catalogs: &[Catalog],
    desired: DesiredState,
) -> Result<InstallPlan, OpsError> {
    Ok(build_reconciler(context, catalogs, &mut SourceCache::default()).reconcile(desired)?)
}

/// The directories with a lockfile: every agent's, unless the user selected some.
pub(super) fn open_directories(
    context: &OpsContext,
) -> Result<Vec<InstallDirectory<'_>>, OpsError> {
    let agents = context.collect_selected_or_known_agents();
    let directories = discovery::open_recursive(&context.environment, context.scope, &agents)?;
    for directory in &directories {
        report_unknown_agents(context, directory);
    }
    Ok(directories)
}

/// A teammate may have a newer release, or an agent that only their `skills.toml` defines.
pub(super) fn report_unknown_agents(context: &OpsContext, directory: &InstallDirectory) {
    let entries = directory.lockfile.skills.values();
    let ids: BTreeSet<_> = entries.flat_map(|entry| &entry.linked_agents).collect();
    for id in ids.into_iter().filter(|id| find_agent(id).is_none()) {
        let lockfile = context.environment.format_path(&directory.location.get_lockfile_path());
        context.reporter.on_warning(&format_args!(
            "{lockfile} names the unknown agent `{id}`; the id is kept, and its links are skipped"
        ));
    }
}

/// Some skills could not be processed at all, as opposed to being examined and rejected.
#[derive(Debug, thiserror::Error)]
#[error("failed to {verb} {}: {message}", format_names(names))]
struct IncompleteError {
    verb: &'static str,
    names: Vec<String>,
    /// The message, kind and hints are those of the first skill.
    message: String,
    kind: ErrorKind,
    hints: Vec<Hint>,
}

impl Diagnostic for IncompleteError {
    fn kind(&self) -> ErrorKind {
        self.kind
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        self.hints.clone()
    }
}

/// The error for the skills of `plan` whose source is unreachable, invalid or unreadable.
pub(super) fn find_source_failure(
    context: &OpsContext,
    verb: &'static str,
    plan: &InstallPlan,
) -> Option<OpsError> {
    let failures: Vec<&RejectedSkill> =
        plan.rejected.iter().filter(|rejected| rejected.kind() != ErrorKind::Rejected).collect();
    let first = failures.first()?;
    let error = IncompleteError {
        verb,
        names: failures.iter().map(|failure| failure.skill.name.to_string()).collect(),
        message: first.reason.to_string(),
        kind: first.kind(),
        hints: first.build_hints(context),
    };
    Some(error.into())
}
