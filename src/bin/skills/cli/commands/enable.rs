//! `skills enable`, and the arguments and flow that `skills disable` shares.

mod render;

use skills::agents::ActivationMode;
use skills::ops::OpsContext;
use skills::ops::candidates::CandidateAction;
use skills::ops::enable::{
    ActivationOptions, ActivationVerb, apply_activation, plan_activation, preview_activation,
};
use skills::util::text::format_names;

use super::completions;
use crate::cli::args::FormatArgs;
use crate::cli::enum_parser::build_enum_parser;
use crate::cli::write::{WriteArgs, report_declined, write_preview};
use crate::cli::{ExitStatus, selection};
use crate::terminal::pager::Pager;
use crate::terminal::{output, prompt};

/// Enable skills, after a review
#[derive(clap::Args)]
#[command(after_help = "\
If you have not reviewed the current content of an imported skill, it is shown first.

Examples:
  skills enable tea
  skills enable 'pdf-*' --mode name-only")]
pub struct Args {
    #[command(flatten)]
    activation: ActivationArgs,
    /// The mode to set
    #[arg(long, value_parser = build_enum_parser::<ActivationMode>(), default_value = "on")]
    mode: ActivationMode,
}

#[derive(clap::Args)]
pub struct ActivationArgs {
    /// Names, paths, or globs such as 'pdf-*'. If omitted, select on a terminal
    #[arg(value_name = "NAME", add = completions::build_skill_candidates())]
    names: Vec<String>,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    args.activation.set_mode(context, ActivationVerb::Enable, args.mode, false)
}

impl ActivationArgs {
    pub fn set_mode(
        &self,
        context: &OpsContext,
        verb: ActivationVerb,
        mode: ActivationMode,
        is_shared: bool,
    ) -> anyhow::Result<ExitStatus> {
        let action =
            if is_shared { CandidateAction::DisableShared } else { CandidateAction::SetMode(mode) };
        let names = selection::resolve_names(context, &self.names, self.write, action)?;
        if names.is_empty() {
            return Ok(report_declined());
        }
        let options = ActivationOptions { names, mode, verb, is_shared };
        self.write.retry_stale_plan(context, || self.plan_and_apply(context, &options))
    }

    fn plan_and_apply(
        &self,
        context: &OpsContext,
        options: &ActivationOptions,
    ) -> anyhow::Result<ExitStatus> {
        let plan = plan_activation(context, options)?;
        if !plan.unreviewed_skills.is_empty() {
            let mut pager = Pager::open(&context.environment, self.format.format, !self.write.yes);
            render::write_reviews(&mut pager, context, &plan)?;
        }
        render::write_plan_warnings(context, &plan);

        let report = if self.write.dry_run {
            let (report, changes) = preview_activation(context, &plan)?;
            write_preview(context, &changes);
            report
        } else {
            let verb = if options.mode == ActivationMode::Off { "Disable" } else { "Enable" };
            let question = format!("{verb} {}?", format_names(&plan.names));
            if plan.needs_confirmation() && !prompt::ask_confirmation(&question, self.write.yes)? {
                return Ok(report_declined());
            }
            let reported_overrides: Vec<_> = plan.iter_overridden().cloned().collect();
            let report = apply_activation(context, plan)?;
            render::write_report(context, &report, &reported_overrides);
            report
        };
        render::write_other_agents(&report);
        if self.format.is_json() {
            output::write_json(&report)?;
        }
        Ok(report.is_complete().into())
    }
}
