//! `skills usage`.

pub mod render;

use jiff::Timestamp;
use skills::ops::OpsContext;
use skills::ops::usage::{self, UsageOptions};

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::terminal::output;

/// Show how often, and when last, each skill ran, from the agents' local transcripts
#[derive(clap::Args)]
#[command(after_help = "\
Reads the transcripts of Claude Code, Codex, Gemini CLI, Copilot CLI and OpenCode, or those of --agent.

Examples:
  skills usage
  skills usage --since 30d
  skills usage deploy")]
pub struct Args {
    /// List when and where these ran: names, paths, or globs such as 'tea-*'
    #[arg(value_name = "NAME", add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    /// Count only from this time: a duration such as 12h, 30d, 2w or 6mo, or a date
    #[arg(long, value_name = "TIME", value_parser = usage::parse_since)]
    since: Option<Timestamp>,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = UsageOptions { names: args.names.clone(), since: args.since };
    let report = usage::compute_usage(context, &options)?;
    if args.output.is_json() {
        output::write_json(&report)?;
        return Ok(ExitStatus::Success);
    }
    if args.names.is_empty() {
        output::write_stdout(&render::render_table(&context.environment, &report))?;
    } else {
        output::write_stdout(&render::render_invocations(&context.environment, &report))?;
    }
    if output::is_terminal() && !report.skills.is_empty() {
        output::write_stderr("");
    }
    if args.names.is_empty() {
        output::write_paragraph(&render::format_totals(&report));
    }
    for sentence in render::describe_transcripts(&report) {
        output::write_paragraph(&sentence);
    }
    Ok(ExitStatus::Success)
}
