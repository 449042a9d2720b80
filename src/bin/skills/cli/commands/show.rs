//! `skills show`.

use std::fmt::Write;
use std::io;

use skills::config::hard_limits;
use skills::ops::show::{self, ShowError, ShowReport, SkillContent};
use skills::ops::{OpsContext, OpsError};
use skills::skill::files::SkillFile;
use skills::util::text::{escape_invisible, escape_invisible_multiline, format_byte_size};

use crate::cli::args::FormatArgs;
use crate::cli::{ExitStatus, error};
use crate::terminal::output;
use crate::terminal::output::OutputFormat;
use crate::terminal::output::style::{BOLD, DIM};

/// Print a skill's body and file list, or one of its files, as a model receives them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills show deploy
  skills show deploy references/rollback.md
  skills show brand assets/logo.png > logo.png")]
pub struct Args {
    /// A name, a path, or a glob such as 'tea-*'
    #[arg(add = crate::cli::commands::completions::build_skill_candidates())]
    name: String,
    /// A file, relative to the skill's directory
    file: Option<String>,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    if let Some(path) = &args.file {
        write_file(&show::find_file(context, &args.name, path)?, args.output.format)?;
        return Ok(ExitStatus::Success);
    }
    let report = show::show_skills(context, &args.name)?;
    match (args.output.format, &report) {
        (OutputFormat::Json, _) => output::write_json(&report)?,
        (OutputFormat::Text, ShowReport::Single(skill)) => write_skill(skill)?,
        (OutputFormat::Text, ShowReport::Multiple { skills, .. }) => write_skills(context, skills)?,
    }
    let (skills, errors) = match report {
        ShowReport::Single(skill) => (vec![skill], Vec::new()),
        ShowReport::Multiple { skills, errors } => (skills, errors),
    };
    for skill in skills {
        warn_if_truncated(&context.environment.format_path(&skill.path), skill.size);
    }
    let status = if errors.is_empty() { ExitStatus::Success } else { ExitStatus::Failure };
    for error in errors {
        error::report_error(context, &error.into());
    }
    Ok(status)
}

fn write_skills(context: &OpsContext, skills: &[SkillContent]) -> io::Result<()> {
    for (index, skill) in skills.iter().enumerate() {
        let separator = if index > 0 { "\n" } else { "" };
        let path = context.environment.format_path(&skill.path);
        output::write_stdout(&format!(
            "{separator}{BOLD}── {}{BOLD:#}\n",
            escape_invisible(&path)
        ))?;
        write_skill(skill)?;
    }
    Ok(())
}

fn write_skill(skill: &SkillContent) -> io::Result<()> {
    let mut text = format!("{}\n", escape_invisible_multiline(skill.get_trimmed_body()));
    if !skill.files.is_empty() {
        let _ = writeln!(text, "\n{BOLD}Files:{BOLD:#}");
    }
    for file in &skill.files {
        let size = format_byte_size(file.size);
        let _ = writeln!(text, "  {} {DIM}({size}){DIM:#}", escape_invisible(&file.path));
    }
    output::write_stdout(&text)?;
    for (path, exclusion) in &skill.excluded {
        output::write_note(format!("excluded `{path}` ({exclusion})"));
    }
    for (path, reason) in &skill.unsupported {
        output::write_note(format!("excluded `{path}`, which {reason}"));
    }
    Ok(())
}

fn write_file(file: &SkillFile, format: OutputFormat) -> anyhow::Result<()> {
    if format == OutputFormat::Text && !output::is_terminal() {
        return Ok(output::write_stream(file.open_reader()?)?);
    }
    let report = show::read_file(file)?;
    match (format, &report.text) {
        (OutputFormat::Json, _) => output::write_json(&report)?,
        (OutputFormat::Text, Some(text)) => {
            output::write_stdout(&escape_invisible_multiline(text))?
        }
        (OutputFormat::Text, None) => {
            let error = ShowError::NotText { path: file.path.clone(), size: file.size };
            return Err(OpsError::from(error).into());
        }
    }
    warn_if_truncated(&file.path, file.size);
    Ok(())
}

fn warn_if_truncated(path: &str, size: u64) {
    if size > hard_limits::MAX_PARSED_BYTES {
        output::write_warning(format!(
            "only the first {} of `{path}` ({}) are shown",
            format_byte_size(hard_limits::MAX_PARSED_BYTES),
            format_byte_size(size)
        ));
    }
}
