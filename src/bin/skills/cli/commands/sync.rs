//! `skills sync`.

use std::fmt::Write;
use std::path::PathBuf;

use skills::install::adoption::ScanExtent;
use skills::install::{RestorePolicy, SourceCache};
use skills::lockfile::FileChange;
use skills::ops::sync::{self, SyncOptions, SyncPlan, SyncReport, SyncStatus};
use skills::ops::{Hint, OpsContext, adopt, empty_check, install};
use skills::skill::SkillFiles;
use skills::util::fs::is_real_directory;
use skills::util::paths;
use skills::util::text::{escape_invisible, format_count, format_names};

use crate::cli::args::{FormatArgs, NetworkArgs};
use crate::cli::write::{WriteArgs, report_declined, write_preview};
use crate::cli::{ExitStatus, error};
use crate::terminal::diff::{add_diff_rows, write_file_diffs};
use crate::terminal::output;
use crate::terminal::output::style;
use crate::terminal::pager::Pager;
use crate::terminal::prompt;
use crate::terminal::review::{Summary, write_review_summary, write_skill_files};
use skills::install::{InstallPlan, SkillUpdate};
use skills::ops::OpsError;
use skills::ops::review::Reviewer;

/// Install what skills.toml requests and the lockfile pins
#[derive(clap::Args)]
#[command(after_help = "\
Only entries of skills.toml that were added or changed by hand are resolved, after a review.
A sync never overwrites an edit.

Examples:
  skills sync            After a clone or a pull
  skills sync --check    In CI: compare only, offline")]
pub struct Args {
    /// Only report drift, in both directions, and exit 1 if there is any
    #[arg(long)]
    check: bool,
    /// Exit 1 instead of changing the lockfile
    #[arg(long)]
    locked: bool,
    /// Restore edited skills too, after saving a copy of each
    #[arg(long, conflicts_with = "check")]
    force: bool,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let restore = match args {
        Args { check: true, .. } => RestorePolicy::None,
        Args { force: true, .. } => RestorePolicy::All,
        _ => RestorePolicy::Unedited,
    };
    let mut sources = SourceCache::new(args.network.build_fetcher(context));
    let write = WriteArgs { dry_run: args.write.dry_run || args.check, ..args.write };
    let outcome = write.retry_stale_plan(context, || {
        let SyncPlan {
            plan,
            report,
            lockfile_count,
            unreviewed_skills,
            review_context,
            invalid_entries,
            failure,
        } = sync::plan_sync(
            context,
            &mut sources,
            &SyncOptions { restore, is_locked: args.locked },
        )?;
        if !confirm_changes(args, write, &review_context, &plan, &unreviewed_skills)? {
            return Ok(None);
        }
        if write.dry_run {
            write_preview(context, &install::preview_plan(context, &plan)?);
        } else {
            install::apply_plan(context, plan)?;
        }
        Ok(Some((report, lockfile_count, invalid_entries, failure)))
    })?;
    let Some((mut report, lockfile_count, mut invalid_entries, failure)) = outcome else {
        return Ok(report_declined());
    };
    let failure = failure.or_else(|| invalid_entries.pop().map(OpsError::from));
    for entry in invalid_entries {
        error::report_error(context, &OpsError::from(entry).into());
    }
    report.dry_run = write.dry_run;

    if args.output.is_json() {
        output::write_json(&report)?;
    } else {
        output::write_stdout(&format_rows(&report))?;
    }
    if args.check && report.locked_count == 0 && report.skills.is_empty() && failure.is_none() {
        return Err(empty_check::explain_lockfile(context, "sync").into());
    }
    let adopt_hint = adopt::build_adopt_hint(context, ScanExtent::Complete);
    if lockfile_count == 0 && adopt_hint.is_some() {
        output::write_note("there is no skills.lock here");
    } else if lockfile_count == 0 && report.skills.is_empty() && failure.is_none() {
        let import = context.build_agent_command("import", &context.agents).with_operand("SOURCE");
        output::write_note(format!("there is no skills.lock here; {import} creates one"));
    } else if report.is_in_sync && !args.write.dry_run {
        let skill_count = format_count(report.locked_count, "skill");
        output::write_status("In sync:", format_args!("{skill_count} as locked"));
    }
    output::write_hints(adopt_hint.as_slice());
    output::write_hints(&build_hints(context, &report));
    match failure {
        Some(error) => Err(error.into()),
        None => Ok(report.is_in_sync.into()),
    }
}

/// Shows what the manifest adds, changes or removes. Restoring locked files needs no confirmation.
fn confirm_changes(
    args: &Args,
    write: WriteArgs,
    context: &OpsContext,
    plan: &InstallPlan,
    unreviewed_skills: &[(PathBuf, SkillFiles)],
) -> anyhow::Result<bool> {
    let removals = plan.iter_removals().filter(|removal| is_real_directory(&removal.path));
    let removed_paths: Vec<_> =
        removals.map(|removal| context.environment.format_path(&removal.path)).collect();
    let change_count = plan.iter_installations().count()
        + plan.iter_updates().count()
        + removed_paths.len()
        + unreviewed_skills.len();
    if change_count == 0 {
        return Ok(true);
    }
    let mut pager =
        Pager::open(&context.environment, args.output.format, !write.yes && !write.dry_run);
    for installation in plan.iter_installations() {
        let version = &installation.version;
        let agents: Vec<_> = installation.activations.iter().map(|state| state.agent).collect();
        let review =
            Reviewer::new(context, &agents)?.review_skill(&version.name, &version.files)?;
        let rows = [
            ("Source", version.format_source(&context.environment)),
            ("Installs to", context.environment.format_path(&installation.path)),
        ];
        write_review_summary(&mut pager, &review, &rows);
        write_skill_files(&mut pager, &version.name, &version.files)?;
    }
    for (path, files) in unreviewed_skills {
        let name = paths::get_file_name(path);
        let review = Reviewer::new(context, &context.agents)?.review_skill(&name, files)?;
        write_review_summary(
            &mut pager,
            &review,
            &[("Enables", context.environment.format_path(path))],
        );
        write_skill_files(&mut pager, &name, files)?;
    }
    for SkillUpdate { skill, agents, version, installed_files, merged_files, .. } in
        plan.iter_updates()
    {
        let diff = Reviewer::new(context, agents)?.compare_versions(
            &skill.name,
            installed_files,
            merged_files,
        )?;
        let mut summary = Summary::new(&format!("{}: changed", skill.name));
        summary.add_rows("Source", style::PLAIN, [version.format_source(&context.environment)]);
        add_diff_rows(&mut summary, &diff);
        summary.write_to(&mut pager);
        write_file_diffs(
            &mut pager,
            &skill.name,
            installed_files,
            merged_files,
            &diff.file_changes,
        )?;
    }
    if !removed_paths.is_empty() {
        let mut summary = Summary::new("No longer in skills.toml");
        summary.add_rows("Removes", style::WARNING, removed_paths);
        summary.write_to(&mut pager);
    }
    drop(pager);
    for warning in &plan.warnings {
        output::write_warning(warning.to_string());
    }
    let question = format!("Apply {} from skills.toml?", format_count(change_count, "change"));
    prompt::ask_confirmation(&question, write.yes || write.dry_run)
}

fn format_rows(report: &SyncReport) -> String {
    let mut text = String::new();
    for row in &report.skills {
        let (style, label) = match row.status {
            SyncStatus::Installed if report.dry_run => (style::SUCCESS, "to install".into()),
            SyncStatus::Removed if report.dry_run => (style::SUCCESS, "to remove".into()),
            SyncStatus::Repaired if report.dry_run => (style::SUCCESS, "to repair".into()),
            SyncStatus::Installed | SyncStatus::Removed | SyncStatus::Repaired => {
                (style::SUCCESS, row.status.to_string())
            }
            SyncStatus::Own => (style::DIM, row.status.to_string()),
            _ => (style::WARNING, row.status.to_string()),
        };
        let _ = write!(text, "{style}{label:10}{style:#} {}", escape_invisible(&row.path));
        if let Some(reason) = &row.reason {
            let _ = write!(text, ": {}", escape_invisible(reason));
        }
        text.push('\n');
        for FileChange { path, kind } in &row.files {
            let _ = writeln!(text, "{:11}  {kind} {}", "", escape_invisible(path));
        }
    }
    text
}

fn build_hints(context: &OpsContext, report: &SyncReport) -> Vec<Hint> {
    let can_restore =
        |status| report.skills.iter().any(|row| row.status == status && row.is_restorable);
    let mut hints = Vec::new();
    if can_restore(SyncStatus::Missing)
        || can_restore(SyncStatus::Stale)
        || can_restore(SyncStatus::Changed)
        || can_restore(SyncStatus::Misplaced) && report.dry_run
    {
        let sync = context.build_repeated_command("sync");
        hints.push(Hint::from_command(sync, "install what is missing"));
    }
    let edited_rows = report.skills.iter().filter(|row| row.status == SyncStatus::Edited);
    let mut edited_names: Vec<_> = edited_rows.map(|row| &row.name).collect();
    edited_names.dedup();
    if !edited_names.is_empty() {
        let mut patch = context.build_repeated_command("patch");
        for name in edited_names {
            patch = patch.with_operand(name);
        }
        hints.push(Hint::from_command(patch, "accept the edits as a patch"));
    }
    if can_restore(SyncStatus::Edited)
        || can_restore(SyncStatus::NotLinked)
        || can_restore(SyncStatus::Misplaced) && !report.dry_run
    {
        let purpose = "save the edits and restore the locked files";
        let sync = context.build_repeated_command("sync").with_flag("--force");
        hints.push(Hint::from_command(sync, purpose));
    }
    let mut unrestorable_paths = Vec::new();
    for row in &report.skills {
        let is_locked = !matches!(row.status, SyncStatus::Own | SyncStatus::Unlocked);
        if is_locked && row.status != SyncStatus::Installed && !row.is_restorable {
            unrestorable_paths.push(&row.path);
        }
    }
    if !unrestorable_paths.is_empty() {
        hints.push(Hint::from_text(format!(
            "the lockfile has no source from which to restore {}; import again with `--replace`",
            format_names(&unrestorable_paths)
        )));
    }
    if report.skills.iter().any(|row| row.status == SyncStatus::Unlocked) {
        let remove = context.build_command("remove").with_operand("PATH");
        hints.push(Hint::from_command(
            remove,
            "delete an unlocked skill, or commit it if it is yours",
        ));
    }
    hints
}
