//! `skills new`.

use std::io;
use std::path::{Path, PathBuf};

use inquire::validator::Validation;
use skills::ops::new::{self, NewContent, NewError, NewOptions, NewReport};
use skills::ops::{OpsContext, OpsError};
use skills::skill::scaffold::{ScaffoldOptions, Template};
use skills::util::text::escape_invisible;

use crate::cli::ExitStatus;
use crate::cli::args::{FormatArgs, SizeArgs};
use crate::cli::enum_parser::build_enum_parser;
use crate::cli::write::{WriteArgs, report_declined};
use crate::terminal::{output, prompt};

/// Create a skill from a template, or as an editable copy of another
#[derive(clap::Args)]
#[command(after_help = "\
`hns-*` names your own harness skills. `moai-*` names the skills of the MoAI-ADK template, which
an update overwrites.

Examples:
  skills new hns-api-review --full
  skills new \"API Review\" --description 'Reviews REST APIs. Use when an endpoint changes.'
  skills new release-notes --body notes.md --allowed-tools 'Read, Bash(git log *)'
  skills new hns-backend --from moai-domain-backend")]
pub struct Args {
    /// The skill's name, or a title to derive one from
    #[arg(value_name = "NAME", required_unless_present = "name")]
    title: Option<String>,
    /// The name, if none can be derived from the title
    #[arg(long)]
    name: Option<String>,
    /// Prefix the name with `hns-`, which marks your own harness skills
    #[arg(long)]
    harness: bool,
    /// The outline to start from [default: harness for hns-*, else minimal]
    #[arg(short, long, value_parser = build_enum_parser::<Template>())]
    template: Option<Template>,
    /// Add the template's supporting files too
    #[arg(long)]
    full: bool,
    /// What it does and when to use it: all that the model sees before choosing it
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// More on when to use it, which Claude Code shows after the description
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    when_to_use: Option<String>,
    /// Tools that it may use without asking (repeatable)
    #[arg(long, value_name = "TOOLS")]
    allowed_tools: Vec<String>,
    /// Read the instructions from this file, or with `-` from stdin
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
    /// Copy this skill, by name or path, instead of using a template
    #[arg(long, value_name = "NAME", conflicts_with_all = ["template", "full", "body"])]
    #[arg(add = super::completions::build_skill_candidates())]
    from: Option<String>,
    /// Continue even if a skill in another directory has this name
    #[arg(long)]
    allow_clash: bool,
    /// Write the skill even if `skills validate` would find errors in it
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    size: SizeArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    fn build_options(&self, context: &OpsContext) -> Result<NewOptions, OpsError> {
        let content = match &self.from {
            Some(original) => NewContent::Copy(original.clone()),
            None => NewContent::Scaffold(ScaffoldOptions {
                template: self.template,
                has_supporting_files: self.full,
                body: self.body.as_deref().map(|path| read_body(context, path)).transpose()?,
            }),
        };
        Ok(NewOptions {
            title: self.title.clone().unwrap_or_default(),
            name: self.name.clone(),
            has_harness_prefix: self.harness,
            content,
            description: self.description.clone().unwrap_or_default(),
            when_to_use: self.when_to_use.clone().unwrap_or_default(),
            allowed_tools: self.allowed_tools.clone(),
            allow_name_conflict: self.allow_clash,
            allow_lint_errors: self.no_verify,
            allow_oversize: self.size.allow_oversize,
        })
    }
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let mut options = args.build_options(context)?;
    let needs_description = args.description.is_none() && args.from.is_none();
    if needs_description && !args.write.yes && prompt::is_interactive() {
        // An invalid request must fail before the user types a description.
        let _ = new::plan_new(context, &options)?;
        let Some(description) = ask_description()? else { return Ok(report_declined()) };
        options.description = description;
    }
    let report = args.write.retry_stale_plan(context, || {
        let plan = new::plan_new(context, &options)?;
        for warning in &plan.warnings {
            if warning.is_note() {
                output::write_note(warning.to_string());
            } else {
                output::write_warning(warning.to_string());
            }
        }
        if args.write.dry_run {
            let changes = skills::ops::apply::preview_transaction(context, &plan.transaction)?;
            crate::cli::write::write_preview(context, &changes);
            return Ok(plan.report);
        }
        Ok(new::apply_new(context, plan)?)
    })?;
    write_report(context, &report, args.format)?;
    Ok(ExitStatus::Success)
}

fn read_body(context: &OpsContext, path: &Path) -> Result<String, NewError> {
    if path == "-" {
        return new::read_body(io::stdin().lock());
    }
    let file = fs_err::File::open(context.environment.resolve_path(path));
    new::read_body(file.map_err(NewError::BodyUnreadable)?)
}

/// `None` if the user cancels.
fn ask_description() -> anyhow::Result<Option<String>> {
    let validate_text = |text: &str| {
        Ok(match new::validate_description(text) {
            Ok(()) => Validation::Valid,
            Err(error) => Validation::Invalid(error.into()),
        })
    };
    prompt::run_prompt(|| {
        inquire::Text::new("What does it do, and when should it be used?")
            .with_help_message("enter skips, esc cancels")
            .with_validator(validate_text)
            .prompt()
    })
}

fn write_report(context: &OpsContext, report: &NewReport, format: FormatArgs) -> io::Result<()> {
    for file in &report.excluded {
        output::write_note(format!("excluded {}/{} ({})", report.name, file.path, file.reason));
    }
    if format.is_json() {
        output::write_json(report)?;
    } else if !report.dry_run {
        let mut text = String::new();
        let files = report.files.iter().map(|file| report.directory.join(file));
        for path in files.chain(report.symlinks.iter().map(PathBuf::from)) {
            let display_path = context.environment.format_path(&path);
            text += &format!("Created {}\n", escape_invisible(&display_path));
        }
        output::write_stdout(&text)?;
    }
    if !report.dry_run {
        output::write_hint(report.next_step.to_string());
    }
    Ok(())
}
