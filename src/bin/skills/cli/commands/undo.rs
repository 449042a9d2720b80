//! `skills undo`.

use std::time::SystemTime;

use skills::ops::OpsContext;
use skills::ops::undo::{
    self, ChangedPath, LaterEditPolicy, UndoListReport, UndoOptions, UndoReport,
};
use skills::transaction::{ChangeKind, RecoveryOutcome};
use skills::util::text::{escape_invisible, format_count, format_thousands};

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::cli::write::WriteArgs;
use crate::terminal::output::{self, Table};

const MAX_LISTED_PATHS: usize = 20;

/// Revert the last change that `skills` made: files, lockfile and settings
#[derive(clap::Args)]
#[command(after_help = "\
Run it again to revert earlier changes. It fails if that would destroy a later edit.

Examples:
  skills undo
  skills undo --list")]
pub struct Args {
    /// Show the changes that can be undone, newest first
    #[arg(long, conflicts_with = "force")]
    list: bool,
    /// Continue despite later edits, and back up each
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    if args.list {
        let report = undo::list_changes(context)?;
        if args.format.is_json() {
            output::write_json(&report)?;
        } else {
            write_list(context, &report)?;
        }
        return Ok(ExitStatus::Success);
    }
    let is_dry_run = args.write.dry_run;
    if !is_dry_run && undo::recover_histories(context)? == Some(RecoveryOutcome::RolledBack) {
        return Ok(ExitStatus::Success);
    }
    let later_edit_policy =
        if args.force { LaterEditPolicy::BackUp } else { LaterEditPolicy::Fail };
    let report = args.write.retry_stale_plan(context, || {
        let plan = undo::plan_undo(context, UndoOptions { later_edit_policy })?;
        let finish_undo = if is_dry_run { undo::preview_undo } else { undo::apply_undo };
        Ok(finish_undo(context, plan)?)
    })?;
    write_summary(context, &report);
    if args.format.is_json() {
        output::write_json(&report)?;
    }
    Ok(ExitStatus::Success)
}

fn write_summary(context: &OpsContext, report: &UndoReport) {
    let verb = if report.dry_run { "Would undo" } else { "Undid" };
    output::write_status(verb, format_args!("`{}`", report.undone.title));
    for ChangedPath { action, path } in &report.undone.paths {
        let (effect, suffix) = match action {
            _ if report.rebased_files.contains(path) => ("edit", ", keeping later changes"),
            ChangeKind::Create => ("remove", ""),
            ChangeKind::Change | ChangeKind::Remove => ("restore", ""),
        };
        let path = context.environment.format_path(path);
        output::write_stderr(format_args!("  {effect:7} {}{suffix}", escape_invisible(&path)));
    }
    for backup in &report.backups {
        let path = context.environment.format_path(backup);
        output::write_note(format!("a later edit is saved in {path}"));
    }
}

fn write_list(context: &OpsContext, report: &UndoListReport) -> anyhow::Result<()> {
    if report.changes.is_empty() {
        output::write_stderr("There is nothing to undo.");
        return Ok(());
    }
    let mut table = Table::new(["CHANGE", "WHEN", "PATHS"]);
    for change in &report.changes {
        let paths = format_paths(context, &change.paths);
        table.add_row([(&change.title).into(), format_age(change.time).into(), paths.into()], None);
    }
    output::write_stdout(&table.render())?;
    Ok(())
}

fn format_paths(context: &OpsContext, changes: &[ChangedPath]) -> String {
    let listed = changes.iter().take(MAX_LISTED_PATHS);
    let mut paths: Vec<_> =
        listed.map(|change| context.environment.format_path(&change.path)).collect();
    if changes.len() > MAX_LISTED_PATHS {
        paths.push(format!("and {} more", format_thousands(changes.len() - MAX_LISTED_PATHS)));
    }
    paths.join(", ")
}

fn format_age(unix_time: u64) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let age_seconds = now.saturating_sub(unix_time) as usize;
    for (unit, unit_seconds) in [("day", 86_400), ("hour", 3_600), ("minute", 60)] {
        if age_seconds >= unit_seconds {
            return format!("{} ago", format_count(age_seconds / unit_seconds, unit));
        }
    }
    "just now".into()
}
