//! `skills audit`.

mod render;

use skills::ops::OpsContext;
use skills::ops::audit::{self, AuditOptions};

use crate::cli::ExitStatus;
use crate::cli::commands::completions::build_skill_candidates;
use crate::terminal::output;

/// List what skills can do: hosts, commands, tools, variables, hooks and scripts
///
/// Each fact has its file and line. An audit gives no verdict, runs nothing, and uses no network.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills audit
  skills audit deploy
  skills audit --since origin/main --format markdown")]
pub struct Args {
    /// Names, paths or globs [default: every skill]
    #[arg(value_name = "NAME", add = build_skill_candidates())]
    names: Vec<String>,
    /// List only what was added since this git revision, and exit 1 if anything was
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: AuditFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum AuditFormat {
    #[default]
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = AuditOptions { names: args.names.clone(), since: args.since.clone() };
    let report = audit::audit_skills(context, &options)?;
    match args.format {
        AuditFormat::Text => {
            output::write_stdout(&render::format_text(&report))?;
            output::write_status("Audited", render::format_summary(&report));
        }
        AuditFormat::Json => output::write_json(&report)?,
        AuditFormat::Markdown => output::write_stdout(&render::format_markdown(&report))?,
    }
    Ok(ExitStatus::from(report.since.is_none() || report.skills.is_empty()))
}
