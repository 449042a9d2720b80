//! Applies a planned transaction. The state lock is held only within these functions.

use std::path::PathBuf;
use std::time::SystemTime;

use super::{Diagnostic, ErrorKind, OpsContext, OpsError};
use crate::agents::settings::revert_settings_edit;
use crate::config::StateDirectory;
pub use crate::transaction::ApplyOutcome;
use crate::transaction::{self, PathChange, StateLock, Transaction, TransactionError};
use crate::util::hash::Hash;

/// A plan goes stale only when another process writes, so this bounds the concurrent writers.
const MAX_PLAN_ATTEMPTS: usize = 64;

/// A path that the plan must create exists, and planning again does not help.
#[derive(Debug, thiserror::Error)]
#[error("`{}` already exists", .0.display())]
pub struct PathExistsError(PathBuf);

impl Diagnostic for PathExistsError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

/// Decides whether planning again can resolve a stale plan.
#[derive(Default)]
pub struct RetryPolicy {
    attempt_count: usize,
    last_stale_path: Option<PathVersion>,
}

impl RetryPolicy {
    /// Returns `error` if the caller should plan again, and otherwise fails with the final error.
    /// If the stale path has not changed since the previous attempt, no race caused the error.
    pub fn check_retry(&mut self, error: OpsError) -> Result<OpsError, OpsError> {
        if error.kind() != ErrorKind::StalePlan {
            return Err(error);
        }
        self.attempt_count += 1;
        let stale_path = match error.downcast_ref() {
            Some(TransactionError::Exists(path) | TransactionError::Changed(path)) => {
                Some(PathVersion::from_path(path.clone()))
            }
            _ => None,
        };
        let is_permanent = stale_path.is_some() && stale_path == self.last_stale_path;
        if is_permanent || self.attempt_count >= MAX_PLAN_ATTEMPTS {
            return Err(to_final_error(error));
        }
        self.last_stale_path = stale_path;
        Ok(error)
    }
}

#[derive(PartialEq)]
struct PathVersion {
    path: PathBuf,
    digest: Option<Hash>,
    /// Distinguishes a rewrite that restored the same content.
    modified_time: Option<SystemTime>,
}

impl PathVersion {
    fn from_path(path: PathBuf) -> Self {
        let digest = transaction::compute_path_digest(&path).ok().flatten();
        let modified_time = path.metadata().and_then(|metadata| metadata.modified()).ok();
        Self { path, digest, modified_time }
    }
}

/// Finishes or rolls back a change that an earlier process left incomplete. Call it before planning.
pub fn recover_interrupted_change(context: &OpsContext) -> Result<(), OpsError> {
    let state = context.locate_state_directory();
    if transaction::has_unfinished_change(&state) {
        acquire_state_lock(context, &state)?;
    }
    Ok(())
}

/// The changes that [`apply_transaction`] would make to the user's files.
pub fn preview_transaction(
    context: &OpsContext,
    transaction: &Transaction,
) -> Result<Vec<PathChange>, OpsError> {
    let state = context.locate_state_directory();
    report_unfinished_change(context, &state);
    transaction.check_preconditions().map_err(|error| to_final_error(error.into()))?;
    Ok(transaction.list_changes().filter(|change| !state.is_internal_path(&change.path)).collect())
}

/// Locks, checks the preconditions and commits, so that `undo` can revert the change.
pub fn apply_transaction(
    context: &OpsContext,
    transaction: Transaction,
) -> Result<ApplyOutcome, OpsError> {
    let lock = acquire_state_lock(context, &context.locate_state_directory())?;
    if tracing::enabled!(tracing::Level::DEBUG) {
        for change in transaction.list_changes() {
            tracing::debug!(path = %change.path.display(), "committing a change");
        }
    }
    let outcome = lock.commit_transaction(transaction)?;
    tracing::debug!(?outcome, "committed the transaction");
    Ok(outcome)
}

pub(super) fn report_unfinished_change(context: &OpsContext, state: &StateDirectory) {
    if transaction::has_unfinished_change(state) {
        let warning = "a change is unfinished; the next command that writes will recover it";
        context.reporter.on_warning(&warning);
    }
}

pub(super) fn acquire_state_lock(
    context: &OpsContext,
    state: &StateDirectory,
) -> Result<StateLock, OpsError> {
    let reporter = &context.reporter;
    let lock = StateLock::acquire(state, revert_settings_edit, || reporter.on_lock_wait())?;
    for recovery in &lock.recoveries {
        let (outcome, title) = (recovery.outcome, &recovery.title);
        reporter.on_note(&format_args!("{outcome} `{title}`, which had been interrupted"));
        for backup in &recovery.backups {
            let path = context.environment.format_path(backup);
            reporter.on_note(&format_args!("a later edit is saved in {path}"));
        }
    }
    Ok(lock)
}

/// The error to report for a stale plan that is not retried.
fn to_final_error(error: OpsError) -> OpsError {
    match error.downcast_ref() {
        Some(TransactionError::Exists(path)) => PathExistsError(path.clone()).into(),
        _ => error,
    }
}
