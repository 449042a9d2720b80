//! `skills match`.

mod render;

use std::path::PathBuf;

use skills::ops::OpsContext;
use skills::ops::overlaps::{self, OverlapsOptions};
use skills::ops::rank::{self, RankOptions, TaskOptions};
use skills::ops::trigger_check::{self, TriggerCheckOptions};

use crate::cli::args::FormatArgs;
use crate::cli::{ExitStatus, error};
use crate::terminal::output;

/// Rank the skills that a model may invoke for a request, and say why each matched
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills match \"build a REST API in Python\"
  skills match --subagent reviewer --phase plan --file src/app.py
  skills match --overlaps
  skills match --check

The ranking is this tool's own, from the skills' words. A model may choose otherwise.")]
pub struct Args {
    /// The request; with --check, the skills to check [default: all]
    #[arg(required_unless_present_any = ["overlaps", "check", "subagent", "phase", "file"])]
    prompt: Vec<String>,
    /// The subagent that will do the work: selects its `skills:` and `triggers.agents`
    #[arg(long, value_name = "NAME")]
    subagent: Option<String>,
    /// The phase of the workflow: selects `triggers.phases`
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// An open file: selects `paths`, nested skills and `triggers.languages` (repeatable)
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// List the pairs of skills whose descriptions compete
    #[arg(long, conflicts_with_all = ["prompt", "check", "subagent", "phase"])]
    overlaps: bool,
    /// Run each skill's evals/trigger*.json against this matcher, and exit 1 on a miss
    #[arg(long, conflicts_with = "limit")]
    check: bool,
    /// Show at most this many [default: 5 matches, or every overlap]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    output: FormatArgs,
}

impl Args {
    fn to_task_options(&self) -> TaskOptions {
        TaskOptions {
            subagent: self.subagent.clone(),
            phase: self.phase.clone(),
            files: self.file.clone(),
        }
    }
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    if args.overlaps {
        run_overlaps(args, context)
    } else if args.check {
        run_trigger_check(args, context)
    } else {
        run_ranking(args, context)
    }
}

fn run_ranking(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = RankOptions {
        prompt: args.prompt.join(" "),
        limit: args.limit.unwrap_or(rank::DEFAULT_LIMIT),
        task: args.to_task_options(),
    };
    let report = rank::rank_skills(context, &options)?;
    if args.output.is_json() {
        output::write_json(&report)?;
    } else if report.matches.is_empty() {
        let command = context.build_agent_command("list", &context.agents);
        output::write_note(format!(
            "no skill matches; {command} shows which ones a model may invoke here"
        ));
    } else {
        output::write_stdout(&render::render_matches(&report))?;
    }
    Ok(ExitStatus::Success)
}

/// An overlap is not a finding, so this fails only if there is no skill to compare.
fn run_overlaps(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = OverlapsOptions { limit: args.limit, files: args.file.clone() };
    let report = overlaps::find_overlaps(context, &options)?;
    if args.output.is_json() {
        output::write_json(&report)?;
    } else if !report.overlaps.is_empty() {
        output::write_stdout(&render::render_overlaps(&report))?;
        output::write_hint(
            "to distinguish two skills, end each description with \"For X, see OTHER.\"",
        );
    } else if report.failure.is_none() {
        output::write_stderr("No two descriptions compete.");
    }
    match report.failure {
        Some(error) => Err(error.into()),
        None => Ok(ExitStatus::Success),
    }
}

fn run_trigger_check(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = TriggerCheckOptions { names: args.prompt.clone(), task: args.to_task_options() };
    let mut report = trigger_check::check_triggers(context, &options)?;
    for error in report.file_errors.drain(..) {
        error::report_error(context, &error.into());
    }
    if args.output.is_json() {
        output::write_json(&report)?;
    } else if report.case_count > 0 {
        output::write_stdout(&render::render_trigger_check(&context.environment, &report))?;
    }
    match report.failure {
        Some(error) => Err(error.into()),
        None if report.misses.is_empty() => Ok(ExitStatus::Success),
        None => Ok(ExitStatus::Failure),
    }
}
