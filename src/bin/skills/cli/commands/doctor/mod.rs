//! `skills doctor`.

mod fix;
mod render;

use skills::ops::OpsContext;
use skills::ops::doctor::{self, CopyDiff, Inventory};
use skills::util::text::escape_invisible;

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::cli::write::WriteArgs;
use crate::terminal::diff::write_file_diffs;
use crate::terminal::output;
use crate::terminal::output::style::{ERROR, SUCCESS};
use crate::terminal::pager::Pager;

/// Find broken, duplicated and unused skills across your agents, and fix them
#[derive(clap::Args)]
#[command(after_help = "\
Checks the project and your personal skills, for every agent that is in use. Offline.

Examples:
  skills doctor
  skills doctor tea --diff
  skills doctor --fix --dry-run")]
pub struct Args {
    /// With --diff: names, paths or globs [default: every skill whose copies differ]
    #[arg(value_name = "NAME", requires = "diff", add = super::completions::build_skill_candidates())]
    names: Vec<String>,
    /// List every finding or change, instead of one screen
    #[arg(short, long)]
    all: bool,
    /// Show how the copies of a skill differ
    #[arg(long, conflicts_with_all = ["fix", "format"])]
    diff: bool,
    /// Symlink identical copies, disable unused skills and fit the budget, as one change
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    if args.fix {
        return args.write.retry_stale_plan(context, || fix::run_fix(args, context));
    }
    let inventory = Inventory::load(context);
    if args.diff {
        write_diffs(args, context, &doctor::compare_copies(context, &inventory, &args.names)?)?;
        return Ok(ExitStatus::Success);
    }
    let report = doctor::diagnose_skills(context, &inventory);
    if args.output.is_json() {
        output::write_json(&report)?;
    } else {
        render::write_report(context, &report, args.all)?;
    }
    Ok((!report.has_warning()).into())
}

fn write_diffs(args: &Args, context: &OpsContext, diffs: &[CopyDiff]) -> std::io::Result<()> {
    if diffs.is_empty() {
        output::write_note("no skill has copies that differ");
        return Ok(());
    }
    let mut pager = Pager::open(&context.environment, args.output.format, false);
    for CopyDiff { name, display_paths, files: [old_files, new_files], changes } in diffs {
        let [old_path, new_path] = display_paths.each_ref().map(|path| escape_invisible(path));
        pager.write_styled(&format!(
            "{ERROR}--- {old_path}{ERROR:#}\n{SUCCESS}+++ {new_path}{SUCCESS:#}\n"
        ));
        write_file_diffs(&mut pager, name, old_files, new_files, changes)?;
        if changes.is_empty() {
            pager.write_styled(
                "Only line endings, empty directories or excluded files such as .env differ.\n\n",
            );
        }
    }
    Ok(())
}
