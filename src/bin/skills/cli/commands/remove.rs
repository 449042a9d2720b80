//! `skills remove`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skills::lockfile::scan_installed_files;
use skills::ops::candidates::CandidateAction;
use skills::ops::remove::{self, RemoveOptions, RemovePlan, RemoveReport};
use skills::ops::{OpsContext, install};
use skills::util::fs::canonicalize_existing;
use skills::util::text::{collapse_whitespace, format_byte_size, format_count, format_names};

use crate::cli::args::FormatArgs;
use crate::cli::write::{WriteArgs, report_declined, write_preview};
use crate::cli::{ExitStatus, selection};
use crate::terminal::output::style::PLAIN;
use crate::terminal::pager::Pager;
use crate::terminal::review::Summary;
use crate::terminal::{output, prompt};

/// Delete skills, with their lock entries and settings; `skills undo` restores them
#[derive(clap::Args)]
#[command(after_help = "\
For a symlinked skill, only the symlink is removed.

Examples:
  skills remove tea
  skills remove -g tea --yes")]
pub struct Args {
    /// Names, paths, or globs such as '*-old'. If omitted, select on a terminal
    #[arg(value_name = "NAME", add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let names =
        selection::resolve_names(context, &args.names, args.write, CandidateAction::Remove)?;
    if names.is_empty() {
        return Ok(report_declined());
    }
    let options = RemoveOptions { names };
    args.write.retry_stale_plan(context, || {
        let remove_plan = remove::plan_remove(context, &options)?;
        write_review(args, context, &remove_plan);
        let RemovePlan { plan, names, .. } = remove_plan;
        let removed = plan.iter_removals().map(|removal| removal.path.to_string_lossy().into());
        let report = RemoveReport { removed: removed.collect(), dry_run: args.write.dry_run };
        let names = format_names(&names);
        if args.write.dry_run {
            write_preview(context, &install::preview_plan(context, &plan)?);
        } else if prompt::ask_confirmation(&format!("Remove {names}?"), args.write.yes)? {
            install::apply_plan(context, plan)?;
            let undo = context.build_command("undo");
            output::write_status("Removed", format_args!("{names}; {undo} reverts this"));
        } else {
            return Ok(report_declined());
        }
        if args.output.is_json() {
            output::write_json(&report)?;
        }
        Ok(ExitStatus::Success)
    })
}

fn write_review(args: &Args, context: &OpsContext, remove_plan: &RemovePlan) {
    let RemovePlan { plan, descriptions, skipped_agents, .. } = remove_plan;
    for (agent, error) in skipped_agents {
        output::write_note(format!("skipped {}: {error}", agent.display_name()));
    }
    for note in &plan.notes {
        output::write_note(note.to_string());
    }
    let paths = || plan.iter_removals().map(|removal| removal.path.as_path());
    let real_paths = paths().filter(|path| !path.is_symlink()).map(canonicalize_existing).collect();
    let mut pager = Pager::open(&context.environment, args.output.format, false);
    for path in paths() {
        let mut summary = Summary::new(&context.environment.format_path(path));
        let description = descriptions.get(path).map(|text| collapse_whitespace(text));
        summary.add_rows("Description", PLAIN, description);
        add_content_rows(&mut summary, path, &real_paths);
        summary.write_to(&mut pager);
    }
}

/// `real_paths` are the removed paths that are not symlinks, canonicalized.
fn add_content_rows(summary: &mut Summary, path: &Path, real_paths: &HashSet<PathBuf>) {
    if let Ok(target) = path.read_link() {
        let is_target_removed = real_paths.contains(&canonicalize_existing(path));
        let outcome = if is_target_removed { "is removed too" } else { "is kept" };
        summary.add_rows("Symlink", PLAIN, [format!("to {}, which {outcome}", target.display())]);
        return;
    }
    let format_size = |file_count, bytes| {
        format!("{}, {}", format_count(file_count, "file"), format_byte_size(bytes))
    };
    let content = match path.metadata() {
        Ok(metadata) if metadata.is_file() => format_size(1, metadata.len()),
        Ok(_) => {
            let files = scan_installed_files(path);
            let excluded = files.excluded.iter().map(|(path, reason)| format!("{path} ({reason})"));
            summary.add_rows("Also contains", PLAIN, excluded);
            format_size(files.files.len(), files.compute_size())
        }
        Err(_) => "already deleted; only the lock entry remains".into(),
    };
    summary.add_rows("Files", PLAIN, [content]);
}
