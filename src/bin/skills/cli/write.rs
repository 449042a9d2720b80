//! The flags and the flow that every command that writes shares.

use skills::ops::apply::{self, ApplyOutcome, RetryPolicy};
use skills::ops::{ErrorKind, OpsContext, OpsError};
use skills::transaction::{PathChange, Transaction};
use skills::util::text::escape_invisible;

use super::ExitStatus;
use crate::terminal::output::repeats::RetryGuard;
use crate::terminal::{output, prompt};

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct WriteArgs {
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Continue without asking
    #[arg(short, long)]
    pub yes: bool,
}

impl WriteArgs {
    /// Runs `attempt`, which plans, confirms and applies a change, again whenever its plan is stale.
    pub fn retry_stale_plan<T>(
        self,
        context: &OpsContext,
        mut attempt: impl FnMut() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let mut retry_policy = RetryPolicy::default();
        let mut retry_guard = None;
        loop {
            if !self.dry_run {
                apply::recover_interrupted_change(context)?;
            }
            let error = match attempt() {
                Ok(value) => return Ok(value),
                Err(error) if is_stale_plan(&error) => error.downcast::<OpsError>()?,
                Err(error) => return Err(error),
            };
            let error = retry_policy.check_retry(error)?;
            drop(retry_guard.take());
            if !self.yes && !self.dry_run && prompt::is_interactive() {
                output::write_note(format!("{error}; planning again"));
            } else {
                retry_guard = Some(RetryGuard::new());
            }
        }
    }

    /// Applies `transaction`, or in a dry run lists its changes on stderr.
    pub fn apply_or_preview(
        self,
        context: &OpsContext,
        transaction: Transaction,
    ) -> Result<ApplyOutcome, OpsError> {
        if !self.dry_run {
            return apply::apply_transaction(context, transaction);
        }
        write_preview(context, &apply::preview_transaction(context, &transaction)?);
        Ok(ApplyOutcome::Unchanged)
    }
}

/// Reports that the user declined a confirmation.
pub fn report_declined() -> ExitStatus {
    output::write_stderr("Nothing was changed.");
    ExitStatus::Failure
}

pub fn write_preview(context: &OpsContext, changes: &[PathChange]) {
    for change in changes {
        let path = context.environment.format_path(&change.path);
        output::write_stderr(format_args!("Would {} {}", change.verb, escape_invisible(&path)));
    }
}

fn is_stale_plan(error: &anyhow::Error) -> bool {
    error.downcast_ref::<OpsError>().is_some_and(|error| error.kind() == ErrorKind::StalePlan)
}
