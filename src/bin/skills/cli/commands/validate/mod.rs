//! `skills validate`.

mod render;
mod target_table;
mod watch;

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use skills::agents::{AgentSpec, TargetId, find_agent};
use skills::lint::{Applicability, Finding, LintOptions, Severity, formats};
use skills::ops::apply::ApplyOutcome;
use skills::ops::lint::{self, ChangeOptions, ValidateOptions, ValidateReport, Validation};
use skills::ops::{Hint, OpsContext, empty_check};
use skills::util::text::format_count;
use strum::VariantArray;

use super::completions;
use crate::cli::ExitStatus;
use crate::cli::write::WriteArgs;
use crate::terminal::output;

const ALL_TARGETS: &str = "all";

/// Lint a repository, a skill's directory, any file in one, or an archive
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills validate
  skills validate .claude/skills/deploy --fix
  skills validate --changed=origin/main
  skills validate --target all
  skills validate --strict --format github
  skills validate --write-baseline skills-baseline.json")]
pub struct Args {
    /// Directories, files or archives [default: the whole repository]
    paths: Vec<PathBuf>,
    /// Check only the skills that a change affects: since HEAD, or since the merge base with REV
    #[arg(long, value_name = "REV", require_equals = true, conflicts_with = "write_baseline")]
    changed: Option<Option<String>>,
    /// With --changed, do not count untracked files as changes
    #[arg(long, requires = "changed")]
    no_untracked: bool,
    /// Check again whenever a file is saved
    #[arg(long, conflicts_with_all = ["fix", "unsafe_fixes", "diff", "write_baseline"])]
    watch: bool,
    /// Print the number of findings of each rule, instead of the findings
    #[arg(long, conflicts_with_all = ["diff", "write_baseline"])]
    statistics: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Also run the pedantic rules, on writing style
    #[arg(long)]
    pedantic: bool,
    /// Report as errors exactly what this target rejects or parses incorrectly (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = build_target_parser())]
    target: Vec<String>,
    /// Run only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', add = completions::build_rule_candidates())]
    select: Vec<String>,
    /// Do not run these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', add = completions::build_rule_candidates())]
    ignore: Vec<String>,
    /// A template directory, in which a user's own skill is an error (repeatable)
    #[arg(long, value_name = "DIR")]
    template: Vec<PathBuf>,
    /// Disable the size limits for this run
    #[arg(long)]
    allow_oversize: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Omit the findings that this file records [default: `baseline` in skills.toml]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Report the findings that the baseline records too
    #[arg(long, conflicts_with = "baseline")]
    no_baseline: bool,
    /// Record the current findings as accepted [default: the baseline in use, or skills-baseline.json]
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<Option<PathBuf>>,
    /// Apply the safe fixes
    #[arg(long, help_heading = "Fixing")]
    fix: bool,
    /// Apply the unsafe fixes too, which guess the intent or grant a capability
    #[arg(long, help_heading = "Fixing")]
    unsafe_fixes: bool,
    /// Show the fixes as a diff, and change nothing
    #[arg(long, help_heading = "Fixing", conflicts_with_all = ["write_baseline", "format"])]
    diff: bool,
    #[command(flatten, next_help_heading = "Fixing")]
    write: WriteArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Each finding with its source line and a help line
    #[default]
    Text,
    /// One line for each finding
    Concise,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

fn build_target_parser() -> PossibleValuesParser {
    let ids = TargetId::VARIANTS.iter().map(|target| target.as_str());
    let build_value = |id| {
        let aliases = find_agent(id).map(AgentSpec::aliases).unwrap_or_default();
        PossibleValue::new(id).aliases(aliases)
    };
    PossibleValuesParser::new(ids.chain([ALL_TARGETS]).map(build_value))
}

impl Args {
    fn selects_all_targets(&self) -> bool {
        self.target.iter().any(|id| id == ALL_TARGETS)
    }

    fn build_options(&self) -> anyhow::Result<ValidateOptions> {
        let targets = if self.selects_all_targets() {
            TargetId::VARIANTS.into()
        } else {
            self.target.iter().map(|id| id.parse()).collect::<Result<_, _>>()?
        };
        let lint = LintOptions {
            targets,
            templates: self.template.clone(),
            select: self.select.clone(),
            ignore: self.ignore.clone(),
            pedantic: self.pedantic,
            allow_oversize: self.allow_oversize,
            ignores_suppressions: false,
        };
        let build_changes =
            |revision| ChangeOptions { revision, ignores_untracked: self.no_untracked };
        Ok(ValidateOptions {
            paths: self.paths.clone(),
            lint,
            baseline: self.baseline.clone(),
            // A new baseline also records the findings that the old one accepts.
            ignores_baseline: self.no_baseline || self.write_baseline.is_some(),
            changes: self.changed.clone().map(build_changes),
        })
    }

    fn get_applicability(&self) -> Applicability {
        if self.unsafe_fixes { Applicability::Unsafe } else { Applicability::Safe }
    }
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = args.build_options()?;
    if args.watch {
        return watch::watch_files(args, context, &options);
    }
    if args.diff {
        let plan = lint::plan_fixes(context, &options, args.get_applicability())?;
        if plan.validation.results.skill_files.is_empty() && args.changed.is_none() {
            return Err(empty_check::explain_validation(context).into());
        }
        render::write_fix_diff(&context.environment, &plan)?;
        return Ok(plan.fixes.is_empty().into());
    }
    let validation = if args.fix || args.unsafe_fixes {
        args.write.retry_stale_plan(context, || apply_fixes(args, context, &options))?
    } else {
        lint::validate_skills(context, &options)?
    };
    if args.write_baseline.is_some() && !validation.results.skill_files.is_empty() {
        args.write
            .retry_stale_plan(context, || write_baseline(args, context, &options, &validation))?;
        return Ok(ExitStatus::Success);
    }
    let status = write_report(args, context, &validation);
    crate::cli::skip_drop(validation);
    status
}

fn write_report(
    args: &Args,
    context: &OpsContext,
    validation: &Validation,
) -> anyhow::Result<ExitStatus> {
    write_findings(args, context, validation)?;
    if validation.results.skill_files.is_empty() && args.changed.is_none() {
        return Err(empty_check::explain_validation(context).into());
    }
    if args.format != Format::Json {
        render::write_summary(validation, args.changed.is_some());
    }
    let failing_severity = if args.strict { Severity::Warning } else { Severity::Error };
    Ok((validation.get_max_severity() < Some(failing_severity)).into())
}

/// Returns the findings that remain.
fn apply_fixes(
    args: &Args,
    context: &OpsContext,
    options: &ValidateOptions,
) -> anyhow::Result<Validation> {
    let plan = lint::plan_fixes(context, options, args.get_applicability())?;
    if plan.fixes.is_empty()
        || args.write.apply_or_preview(context, plan.build_transaction())?
            == ApplyOutcome::Unchanged
    {
        return Ok(plan.validation);
    }
    output::write_paragraph(&format!(
        "Fixed {} in {}. {} reverts that.",
        format_count(plan.count_fixed_findings(), "finding"),
        format_count(plan.fixes.len(), "skill"),
        context.build_command("undo")
    ));
    Ok(lint::validate_skills(context, options)?)
}

fn write_baseline(
    args: &Args,
    context: &OpsContext,
    options: &ValidateOptions,
    validation: &Validation,
) -> anyhow::Result<()> {
    let file = args.write_baseline.clone().flatten().or_else(|| args.baseline.clone());
    let plan = lint::plan_baseline(context, options, validation, file.as_deref())?;
    args.write.apply_or_preview(context, plan.transaction)?;
    if !args.write.dry_run {
        let path = context.environment.format_path(&plan.file);
        let findings = validation.results.findings.iter().flat_map(Finding::iter_group);
        let finding_count = format_count(findings.count(), "finding");
        output::write_paragraph(&format!("Recorded {finding_count} in {path}."));
        if validation.configured_baseline != Some(plan.file) {
            let command = options.build_command(context).with_option("--baseline", &path);
            output::write_hints(&[Hint::from_command(command, "report only new findings")]);
        }
    }
    Ok(())
}

fn write_findings(
    args: &Args,
    context: &OpsContext,
    validation: &Validation,
) -> std::io::Result<()> {
    let environment = &context.environment;
    let findings = &validation.results.findings;
    let statistics = args.statistics.then(|| lint::compute_statistics(findings));
    match args.format {
        Format::Text | Format::Concise if let Some(statistics) = &statistics => {
            render::write_statistics(statistics)
        }
        Format::Text if args.selects_all_targets() => {
            target_table::write_target_table(environment, validation)
        }
        Format::Text => render::write_snippets(environment, findings),
        Format::Concise => render::write_concise(environment, findings),
        Format::Json => output::write_json(
            &ValidateReport::new(environment, validation)
                .with_statistics(statistics)
                .with_dry_run(args.write.dry_run),
        ),
        Format::Github => render::write_annotations(findings, &validation.root),
        Format::Sarif => {
            output::write_unversioned_json(&formats::build_sarif(findings, &validation.root))
        }
    }
}
