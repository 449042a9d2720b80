//! `skills export`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skills::agents::TargetId;
use skills::ops::export::{
    self, ExportError, ExportOptions, ExportOutput, ExportReport, ExportSelection, ExportedArchive,
    OverwritePolicy,
};
use skills::ops::{OpsContext, OpsError};
use skills::util::text::{escape_invisible, format_byte_size, format_count};

use crate::cli::ExitStatus;
use crate::cli::args::{FormatArgs, SizeArgs};
use crate::cli::enum_parser::build_enum_parser;
use crate::cli::write::WriteArgs;
use crate::terminal::output::{self, style};

/// Write skills as a reproducible zip that can be imported again
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills export deploy                       Writes deploy.zip
  skills export deploy review -o team.zip    One archive of both
  skills export --all -o dist/               One zip for each skill
  skills export deploy --target claude-ai    Ready to upload")]
pub struct Args {
    /// Names, paths, or globs such as 'tea-*'
    #[arg(required_unless_present = "all", value_name = "NAME")]
    #[arg(add = super::completions::build_skill_candidates())]
    names: Vec<String>,
    /// Every skill of this project; with -g, every personal one
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// One archive for all of them, a directory for a zip each, or - for stdout [default: NAME.zip]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Convert the zip to this target's rules, or fail. Your own files are not changed
    #[arg(long, value_parser = build_enum_parser::<TargetId>())]
    target: Option<TargetId>,
    /// Overwrite an existing zip
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    size: SizeArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    fn build_options(&self, context: &OpsContext) -> Result<ExportOptions, OpsError> {
        let selection = if self.all {
            ExportSelection::All
        } else {
            ExportSelection::Named(self.names.clone())
        };
        Ok(ExportOptions {
            selection,
            limits: self.size.resolve_limits(context.load_config()?),
            output: self.resolve_output(context)?,
            overwrite: if self.force { OverwritePolicy::Overwrite } else { OverwritePolicy::Fail },
            target: self.target,
        })
    }

    fn resolve_output(&self, context: &OpsContext) -> Result<ExportOutput, ExportError> {
        let input = self.output.as_deref().unwrap_or(Path::new("."));
        if input.as_os_str() == "-" {
            if self.format.is_json() {
                return Err(ExportError::StreamWithJson);
            }
            if output::is_terminal() {
                return Err(ExportError::StreamToTerminal);
            }
            return Ok(ExportOutput::Stream);
        }
        let path = context.environment.resolve_path(input);
        if path.is_dir() || input.to_string_lossy().ends_with(std::path::is_separator) {
            Ok(ExportOutput::Directory(path))
        } else {
            Ok(ExportOutput::File(path))
        }
    }
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = args.build_options(context)?;
    let plan = export::plan_export(context, &options)?;
    let report = if args.write.dry_run {
        plan.into_report(context)
    } else {
        let outcome = export::apply_export(context, plan)?;
        if let Some(stream) = outcome.stream {
            output::write_stream(stream)?;
        }
        outcome.report
    };

    write_rejections(&report);
    for archive in &report.archives {
        write_differences(archive);
        if options.output == ExportOutput::Stream {
            output::write_stderr(format_summary(archive, "to stdout"));
        } else if !args.format.is_json() {
            let display_path = context.environment.format_path(Path::new(&archive.path));
            output::write_stdout(&(format_summary(archive, &display_path) + "\n"))?;
        }
    }
    if args.format.is_json() {
        output::write_json(&report)?;
    }
    Ok(if report.rejected.is_empty() { ExitStatus::Success } else { ExitStatus::Failure })
}

fn write_rejections(report: &ExportReport) {
    let mut hints = BTreeSet::new();
    for skill in &report.rejected {
        for reason in &skill.reasons {
            let message = format!("cannot export `{}`: {reason}", skill.name);
            output::write_labeled(style::ERROR, "error", escape_invisible(&message));
        }
        hints.extend(skill.hint.as_ref().map(ToString::to_string));
    }
    hints.into_iter().for_each(output::write_hint);
}

/// Lists how each skill in `archive` differs from its directory.
fn write_differences(archive: &ExportedArchive) {
    for skill in &archive.skills {
        for adjustment in &skill.adjustments {
            let message = format!("{}: in the zip, {adjustment}", skill.name);
            if adjustment.loses_effect() {
                output::write_warning(message);
            } else {
                output::write_note(message);
            }
        }
        for file in &skill.excluded {
            output::write_note(format!("excluded {}/{} ({})", skill.name, file.path, file.reason));
        }
    }
}

fn format_summary(archive: &ExportedArchive, destination: &str) -> String {
    let destination = escape_invisible(destination);
    let skills = format_count(archive.skills.len(), "skill");
    let files = format_count(archive.skills.iter().map(|skill| skill.file_count).sum(), "file");
    match archive.size.map(format_byte_size) {
        Some(size) => format!("Wrote {destination} ({skills}, {files}, {size})"),
        None => format!("Would write {destination} ({skills}, {files})"),
    }
}
