//! `skills adopt`.

use skills::install::adoption::BaseMatch;
use skills::ops::adopt::{self, AdoptOptions, AdoptPlan, AdoptReport, AdoptRow, AdoptStatus};
use skills::ops::{Hint, OpsContext, install};
use skills::util::text::format_names;

use crate::cli::ExitStatus;
use crate::cli::args::{FormatArgs, NetworkArgs};
use crate::cli::write::{WriteArgs, report_declined, write_preview};
use crate::terminal::output::style::{PLAIN, WARNING};
use crate::terminal::pager::Pager;
use crate::terminal::review::Summary;
use crate::terminal::{output, prompt};

const SHORT_COMMIT_LENGTH: usize = 7;

/// Take over the skills that another installer manages, keeping local edits
#[derive(clap::Args)]
#[command(after_help = "\
Reads the records of npx skills, gh skill, apm, dotagents and skillshare.
Their lockfiles are not changed.

Examples:
  skills adopt --dry-run
  skills adopt
  skills adopt -g tea")]
pub struct Args {
    /// Names, paths or globs [default: all that another installer manages]
    #[arg(value_name = "NAME", add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = AdoptOptions { names: args.names.clone(), network: args.network.to_options() };
    args.write.retry_stale_plan(context, || {
        let AdoptPlan { plan, mut report, failure, base_versions: _base_versions } =
            adopt::plan_adopt(context, &options)?;
        report.dry_run = args.write.dry_run;
        write_review(args, context, &report);
        let adopted = report.skills.iter().filter(|row| row.status == AdoptStatus::Adopted);
        let names: Vec<_> = adopted.map(|row| &row.name).collect();
        if names.is_empty() {
            if failure.is_none() {
                output::write_note(
                    "there is nothing to adopt: no other installer manages a skill here",
                );
                output::write_hints(&adopt::build_listing_hints(context, &[]));
            }
        } else if args.write.dry_run {
            write_preview(context, &install::preview_plan(context, &plan)?);
        } else if prompt::ask_confirmation(
            &format!("Adopt {}?", format_names(&names)),
            args.write.yes,
        )? {
            install::apply_plan(context, plan)?;
            let undo = context.build_command("undo");
            output::write_status(
                "Adopted",
                format_args!("{}; {undo} reverts this", format_names(&names)),
            );
            output::write_hints(&build_hints(context, &report));
        } else {
            return Ok(report_declined());
        }
        if args.output.is_json() {
            output::write_json(&report)?;
        }
        failure.map_or(Ok(ExitStatus::Success), |error| Err(error.into()))
    })
}

fn write_review(args: &Args, context: &OpsContext, report: &AdoptReport) {
    let mut pager = Pager::open(&context.environment, args.output.format, false);
    for row in &report.skills {
        let title = row.path.as_ref().unwrap_or(&row.name);
        let mut summary = Summary::new(&format!("{title} ({})", row.installer_name));
        summary.add_rows("Source", PLAIN, format_source(row));
        match row.status {
            AdoptStatus::Adopted => add_adoption_rows(&mut summary, row),
            AdoptStatus::Failed => summary.add_rows("Failed", WARNING, row.reason.clone()),
            AdoptStatus::NotInstalled => {
                summary.add_rows("Skipped", PLAIN, ["it is in no agent's directory".to_owned()]);
            }
        }
        summary.write_to(&mut pager);
    }
}

fn format_source(row: &AdoptRow) -> Option<String> {
    let mut source = row.source.clone()?;
    source.extend(row.revision.iter().map(|revision| format!("#{revision}")));
    source.extend(
        row.subpath.iter().filter(|path| !path.is_empty()).map(|path| format!(" ({path})")),
    );
    Some(source)
}

fn add_adoption_rows(summary: &mut Summary, row: &AdoptRow) {
    let commit = row.commit.as_ref().map(|commit| &commit[..SHORT_COMMIT_LENGTH]);
    let (style, version) = match (row.base_match, commit) {
        (Some(BaseMatch::Commit), Some(commit)) => (PLAIN, format!("{commit}, as recorded")),
        (Some(BaseMatch::Hash), Some(commit)) => (PLAIN, format!("{commit}, found by its hash")),
        (Some(BaseMatch::Hash), None) => (PLAIN, "verified by its hash".into()),
        (_, Some(commit)) => (WARNING, format!("{commit}, the closest; no exact match was found")),
        (_, None) => {
            (WARNING, "unknown; any difference from the source counts as your edit".into())
        }
    };
    let limit =
        row.is_search_truncated.then(|| "the history exceeds the search's hard limit".into());
    summary.add_rows("Version", style, [version].into_iter().chain(limit));
    summary.add_rows("Agents", PLAIN, [row.agents.join(", ")]);
    let edits = row.edits.iter().map(|edit| format!("{} {}", edit.kind, edit.path));
    summary.add_rows("Your edits", PLAIN, edits);
    summary.add_rows("Rewrites", PLAIN, row.rewritten.clone());
    let unmanaged = row.unmanaged.iter().map(|path| format!("{path}, a separate copy"));
    summary.add_rows("Not adopted", WARNING, unmanaged);
}

fn build_hints(context: &OpsContext, report: &AdoptReport) -> Vec<Hint> {
    let purpose = "get the latest versions, keeping your edits";
    let mut hints = vec![Hint::from_command(context.build_command("update"), purpose)];
    let edited_rows: Vec<_> = report.skills.iter().filter(|row| !row.edits.is_empty()).collect();
    if !edited_rows.is_empty() {
        let mut patch = context.build_command("patch");
        for row in edited_rows {
            patch = patch.with_operand(&row.name);
        }
        hints.push(Hint::from_command(patch, "accept your edits, so that clones get them"));
    }
    hints
}
