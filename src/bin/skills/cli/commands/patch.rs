//! `skills patch`.

use std::fmt::Write;

use skills::install::SourceCache;
use skills::lockfile::FileChange;
use skills::ops::patch::{self, PatchOptions, PatchPlan, PatchRow, PatchStatus};
use skills::ops::{OpsContext, install};
use skills::util::text::escape_invisible;

use crate::cli::ExitStatus;
use crate::cli::args::{FormatArgs, NetworkArgs};
use crate::cli::write::{WriteArgs, write_preview};
use crate::terminal::output;

/// Accept your edits to imported skills as patch files to commit
#[derive(clap::Args)]
#[command(after_help = "\
A sync reproduces a patch, and an update merges and refreshes it. With no edit left, it is removed.

Examples:
  skills patch tea
  skills patch '*'")]
pub struct Args {
    /// Names, paths or globs
    #[arg(required = true, value_name = "NAME", add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = PatchOptions { names: args.names.clone() };
    let mut sources = SourceCache::new(args.network.build_fetcher(context));
    let (mut report, failure) = args.write.retry_stale_plan(context, || {
        let PatchPlan { plan, report, failure } =
            patch::plan_patch(context, &mut sources, &options)?;
        for warning in &plan.warnings {
            output::write_warning(warning.to_string());
        }
        if args.write.dry_run {
            write_preview(context, &install::preview_plan(context, &plan)?);
        } else {
            install::apply_plan(context, plan)?;
        }
        Ok((report, failure))
    })?;
    report.dry_run = args.write.dry_run;
    if args.output.is_json() {
        output::write_json(&report)?;
    }
    for row in &report.skills {
        if !args.output.is_json() {
            output::write_stdout(&format_files(row))?;
        }
        write_summary(row, report.dry_run);
    }
    match failure {
        Some(error) => Err(error.into()),
        None => Ok(report.skills.iter().all(|row| row.status != PatchStatus::Rejected).into()),
    }
}

fn format_files(row: &PatchRow) -> String {
    let mut text = String::new();
    for FileChange { path, kind } in &row.files {
        let _ = writeln!(text, "{kind:8} {}/{}", row.name, escape_invisible(path));
    }
    text
}

fn write_summary(row: &PatchRow, is_dry_run: bool) {
    let name = &row.name;
    let path = row.patch.as_deref().unwrap_or_default();
    match row.status {
        PatchStatus::Written | PatchStatus::Removed if is_dry_run => {}
        PatchStatus::Written => {
            output::write_status(
                "Patched",
                format_args!("{name}; commit {path} with the lockfile"),
            );
        }
        PatchStatus::Removed => {
            output::write_status("Removed", format_args!("{path}, since no edit is left"));
        }
        PatchStatus::Unchanged => output::write_note(format!("`{name}` has no new edits")),
        PatchStatus::Rejected => {
            let reason = row.reason.as_deref().unwrap_or_default();
            output::write_warning(format!("cannot patch `{name}`: {reason}"));
            output::write_hints(&row.hints);
        }
    }
    if row.has_credentials {
        output::write_warning(format!("{path} contains a credential; do not commit it as it is"));
    }
}
