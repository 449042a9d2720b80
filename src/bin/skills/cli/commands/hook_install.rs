//! `skills hook install` and `skills hook uninstall`.

use skills::ops::OpsContext;
use skills::ops::hook_install::{
    HookAction, HookAudience, HookInstallOptions, apply_hook_install, plan_hook_install,
    preview_hook_install,
};
use skills::util::text::escape_invisible;

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::cli::write::{WriteArgs, write_preview};
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Args {
    /// Use the team's .claude/settings.json, not your own .claude/settings.local.json
    #[arg(long)]
    shared: bool,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn install(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    args.write.retry_stale_plan(context, || run_action(args, context, HookAction::Install))
}

pub fn uninstall(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    args.write.retry_stale_plan(context, || run_action(args, context, HookAction::Uninstall))
}

fn run_action(args: &Args, context: &OpsContext, action: HookAction) -> anyhow::Result<ExitStatus> {
    let audience = if args.shared { HookAudience::Team } else { HookAudience::User };
    let plan = plan_hook_install(context, HookInstallOptions { action, audience })?;
    let display_path = context.environment.format_path(&plan.settings_file);
    let is_current = plan.is_current;
    let report = if args.write.dry_run {
        let (report, changes) = preview_hook_install(context, &plan)?;
        write_preview(context, &changes);
        report
    } else {
        apply_hook_install(context, plan)?
    };

    if args.format.is_json() {
        output::write_json(&report)?;
    } else if report.changed {
        match action {
            HookAction::Install => {
                output::write_status("Added", format!("the hook to {display_path}"))
            }
            HookAction::Uninstall => {
                output::write_status("Removed", format!("the hook from {display_path}"));
            }
        }
    } else if is_current || !report.dry_run {
        let state = if action == HookAction::Install { "already" } else { "not" };
        output::write_stderr(format!(
            "The hook is {state} in {}.",
            escape_invisible(&display_path)
        ));
    }
    if args.shared && action == HookAction::Install {
        output::write_note(
            "Claude Code reads this file only when it starts in the project's root, so the hook \
             does not run in a session that starts in a subdirectory; without `--shared` it does",
        );
    }
    Ok(ExitStatus::Success)
}
