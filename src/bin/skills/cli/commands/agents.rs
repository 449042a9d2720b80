//! `skills agents`.

use std::path::Path;

use skills::agents::Verification;
use skills::ops::OpsContext;
use skills::ops::agents::{self, AgentRow};
use skills::util::text::format_count;

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::terminal::output;
use crate::terminal::output::{Cell, Table, style};

/// List the known agents, their directories, how each is verified, and which are detected here
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills agents
  skills agents --agent detected
  skills agents --agent cursor    With every directory that it reads")]
pub struct Args {
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let report = agents::list_agents(context);
    if args.output.is_json() {
        output::write_json(&report)?;
        return Ok(ExitStatus::Success);
    }
    let mut table =
        Table::new(["AGENT", "PROJECT", "PERSONAL", "VERIFICATION", "DETECTED"]).with_all_columns();
    let shows_details = context.is_agent_explicit && !context.selects_all_agents;
    for row in &report.agents {
        let details = shows_details.then(|| Cell::new(format_details(context, row), style::DIM));
        table.add_row(build_cells(context, row), details);
    }
    output::write_stdout(&table.render())?;
    output::write_stderr("");
    output::write_paragraph(&format!(
        "{}, {} detected. Skills are installed in `skills/` under the directories shown.",
        format_count(report.agents.len(), "agent"),
        report.agents.iter().filter(|row| row.detected).count(),
    ));
    for newer_version in &report.newer_versions {
        output::write_note(newer_version.to_string());
    }
    Ok(ExitStatus::Success)
}

fn build_cells(context: &OpsContext, row: &AgentRow) -> [Cell; 5] {
    let build_directory_cell = |path: &str| match path.rsplit_once('/') {
        Some((parent, _)) => Cell::from(parent),
        None => Cell::from("."),
    };
    let user_cell = match &row.user_directory {
        Some(path) => build_directory_cell(&context.environment.format_path(Path::new(path))),
        None => Cell::new("-", style::DIM),
    };
    let verification = match (row.verification, row.verified_version) {
        (verification, Some(version)) => Cell::from(format!("{verification} {version}")),
        (Verification::DirectoryOnly, _) => Cell::new(row.verification.to_string(), style::DIM),
        (verification, None) => Cell::from(verification.to_string()),
    };
    let detection = match &row.installed_version {
        Some(version) if row.newer_than_verified => Cell::new(version, style::WARNING),
        Some(version) => Cell::new(version, style::SUCCESS),
        None if row.detected => Cell::new("yes", style::SUCCESS),
        None => Cell::new("-", style::DIM),
    };
    [row.id.into(), build_directory_cell(row.project_directory), user_cell, verification, detection]
}

fn format_details(context: &OpsContext, row: &AgentRow) -> String {
    let mut directories: Vec<String> =
        row.project_search_path.iter().map(|&path| path.into()).collect();
    for path in &row.user_search_path {
        directories.push(context.environment.format_path(Path::new(path)));
    }
    format!("{} reads {}", row.name, directories.join(", "))
}
