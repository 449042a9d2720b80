//! `skills diff`.

use skills::install::{Comparison, ComparisonTarget, SourceCache};
use skills::ops::diff::{self, DiffOptions};
use skills::ops::{ErrorKind, OpsContext};
use skills::util::text::format_count;

use crate::cli::ExitStatus;
use crate::cli::args::{FormatArgs, NetworkArgs};
use crate::terminal::diff::write_file_diffs;
use crate::terminal::output;
use crate::terminal::pager::Pager;

/// Show your edits to imported skills, or what their sources have changed
#[derive(clap::Args)]
#[command(after_help = "\
Credentials are masked. Edits that a patch has accepted are shown too.

Examples:
  skills diff
  skills diff tea --upstream")]
pub struct Args {
    /// Names, paths or globs [default: all that were imported]
    #[arg(value_name = "NAME", add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    /// Compare the locked version with the latest in its source
    #[arg(long)]
    upstream: bool,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let target =
        if args.upstream { ComparisonTarget::Upstream } else { ComparisonTarget::Installed };
    let mut sources = SourceCache::new(args.network.build_fetcher(context));
    let options = DiffOptions { names: args.names.clone(), target };
    let report = diff::diff_skills(context, &mut sources, &options)?;
    if args.output.is_json() {
        output::write_json(&report)?;
    } else {
        let mut pager = Pager::open(&context.environment, args.output.format, false);
        for row in &report.skills {
            let Comparison { old_files, new_files, changes } = &row.comparison;
            write_file_diffs(&mut pager, &row.name, old_files, new_files, changes)?;
        }
    }
    for row in report.skills.iter().filter(|row| row.is_accepted && !args.upstream) {
        output::write_note(format!("the edits of `{}` are accepted as a patch", row.name));
    }
    if report.skills.is_empty() && report.compared_count > 0 {
        output::write_status("No differences:", format_count(report.compared_count, "skill"));
    } else if report.compared_count == 0 && report.failures.is_empty() {
        output::write_note("no selected skill has a locked version, so nothing was compared");
    }
    let is_complete = report.failures.is_empty();
    let mut first_error = None;
    for failure in report.failures {
        if first_error.is_none() && failure.error.kind() != ErrorKind::Rejected {
            first_error = Some(failure.error);
            continue;
        }
        output::write_warning(failure.error.to_string());
        output::write_hints(&failure.error.build_hints(context));
    }
    first_error.map_or(Ok(is_complete.into()), |error| Err(error.into()))
}
