//! `skills update`.

mod render;

use skills::install::adoption::ScanExtent;
use skills::install::{ConflictResolution, MergeSide, SourceCache};
use skills::ops::update::{self, UpdateOptions, UpdateReport, UpdateRow, UpdateStatus};
use skills::ops::{OpsContext, adopt, install};
use skills::util::text::{format_count, format_names};

use crate::cli::ExitStatus;
use crate::cli::args::{FormatArgs, NetworkArgs, SizeArgs};
use crate::cli::write::{WriteArgs, report_declined, write_preview};
use crate::terminal::{output, prompt};

/// Bring imported skills up to date, keeping local edits
#[derive(clap::Args)]
#[command(after_help = "\
Your edits are merged with the source's. `moai` and `moai-*`, the skills of the MoAI-ADK template,
are overwritten after your edits are saved. `hns-*`, your own harness skills, change only when named.

Examples:
  skills update --check
  skills update
  skills update tea --ref v2.0.0
  skills update tea --theirs")]
pub struct Args {
    /// Names, paths or globs [default: all that were imported]
    #[arg(value_name = "NAME", add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    /// Only report, and exit 1 if anything is out of date
    #[arg(long)]
    check: bool,
    /// Move to this branch, tag or commit; `HEAD` is the default branch
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<String>,
    /// In a conflict, keep your side
    #[arg(long, group = "resolution")]
    ours: bool,
    /// In a conflict, take the source's side, after saving yours
    #[arg(long, group = "resolution")]
    theirs: bool,
    /// In a conflict, take the copy that you have resolved manually
    #[arg(long, group = "resolution")]
    resolved: bool,
    #[command(flatten)]
    size: SizeArgs,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let resolution = match args {
        Args { ours: true, .. } => ConflictResolution::Take(MergeSide::Ours),
        Args { theirs: true, .. } => ConflictResolution::Take(MergeSide::Theirs),
        Args { resolved: true, .. } => ConflictResolution::Manual,
        _ => ConflictResolution::Stop,
    };
    let limits = args.size.resolve_limits(context.load_config()?);
    let options = UpdateOptions {
        names: args.names.clone(),
        resolution,
        limits,
        revision: args.revision.clone(),
        is_check: args.check,
    };
    if !args.names.is_empty()
        && let Some(error) = adopt::find_unchecked(context, &args.names)
    {
        return Err(error.into());
    }
    let mut sources = SourceCache::new(args.network.build_fetcher(context));
    let write = WriteArgs { dry_run: args.write.dry_run || args.check, ..args.write };
    write.retry_stale_plan(context, || attempt_update(args, write, context, &mut sources, &options))
}

fn attempt_update(
    args: &Args,
    write: WriteArgs,
    context: &OpsContext,
    sources: &mut SourceCache,
    options: &UpdateOptions,
) -> anyhow::Result<ExitStatus> {
    let plan = update::plan_update(context, sources, options)?;
    let mut failure = update::find_failure(context, &plan);
    let mut new = Vec::new();
    let mut newer_tags = Vec::new();
    if args.check {
        if args.revision.is_none() {
            newer_tags = update::find_newer_tags(context, sources, &plan)?;
        }
        new = update::find_new_skills(context, sources)?;
        failure = failure.or_else(|| adopt::find_unchecked(context, &args.names));
        failure = failure.or_else(|| update::find_empty_check(context, &plan));
    }
    let outcomes = update::review_outcomes(context, &plan)?;
    if !args.check || !args.output.is_json() {
        render::write_review(args, context, &outcomes, &new, &newer_tags)?;
    }
    let rows = outcomes.into_iter().map(|(outcome, diff)| UpdateRow::new(outcome, diff));
    let mut report =
        UpdateReport { skills: rows.collect(), new, newer_tags, dry_run: write.dry_run };

    if write.dry_run {
        let changes = install::preview_plan(context, &plan)?;
        if args.check {
            report.clear_backups();
        } else {
            write_preview(context, &changes);
        }
    } else {
        let names: Vec<_> = plan.iter_updates().map(|update| &update.skill.name).collect();
        let question = format!("Update {}?", format_names(&names));
        if !names.is_empty() && !prompt::ask_confirmation(&question, write.yes)? {
            return Ok(report_declined());
        }
        let summary = render::UpdateSummary::new(context, &plan);
        install::apply_plan(context, plan)?;
        summary.write(args, context);
        report.mark_applied();
    }
    if args.output.is_json() {
        output::write_json(&report)?;
    }
    if report.skills.is_empty() {
        failure = failure.or_else(|| adopt::find_unchecked(context, &args.names));
    }
    if let Some(error) = failure {
        return Err(error.into());
    }

    let has_newer_tag = |row: &UpdateRow| report.newer_tags.iter().any(|tag| tag.name == row.name);
    let current_rows = report.skills.iter().filter(|row| row.status == UpdateStatus::Current);
    let current_count = current_rows.filter(|row| !has_newer_tag(row)).count();
    if report.skills.is_empty() {
        output::write_note("nothing was imported here, so there is nothing to update");
    } else if current_count > 0 {
        output::write_status("Up to date:", format_count(current_count, "skill"));
    }
    if args.names.is_empty() {
        output::write_hints(adopt::build_adopt_hint(context, ScanExtent::Complete).as_slice());
    }
    let fails_check = args.check && report.count_skills(UpdateStatus::Outdated) > 0;
    Ok((report.is_successful(options) && !fails_check).into())
}
