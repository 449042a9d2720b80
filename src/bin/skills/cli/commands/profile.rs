//! `skills profile use`, `skills profile reset` and `skills profile list`.

use skills::ops::OpsContext;
use skills::ops::profile::{
    AgentProfileReport, ProfileReport, SkillGroup, apply_profiles, list_profiles, plan_profiles,
    preview_profiles,
};
use skills::util::text::{format_names, format_thousands};

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::cli::write::{WriteArgs, write_preview};
use crate::terminal::output::{self, Cell, Table};

/// Select your own set of skills for this checkout
#[derive(clap::Args)]
#[command(after_help = "\
A profile is a list of names and globs in skills.toml:

  [profiles.frontend]
  skills = [\"react-*\", \"tea\"]

Using one disables the skills that only other profiles name, in each agent's own settings.
No tracked file changes.

Examples:
  skills profile use frontend
  skills profile use frontend backend --agent codex
  skills profile reset")]
pub struct Args {
    #[command(subcommand)]
    command: ProfileCommand,
}

#[derive(clap::Subcommand)]
enum ProfileCommand {
    /// Replace the active profiles with these
    #[command(after_help = "Example:\n  skills profile use frontend backend")]
    Use {
        /// Profiles of skills.toml
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Restore the settings that you had without a profile
    #[command(after_help = "Example:\n  skills profile reset --dry-run")]
    Reset(ChangeArgs),
    /// List the profiles, and show which are active
    #[command(visible_alias = "ls", after_help = "Example:\n  skills profile list --format json")]
    List(FormatArgs),
}

#[derive(clap::Args)]
struct ChangeArgs {
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let (change, names) = match &args.command {
        ProfileCommand::Use { names, change } => (change, names.as_slice()),
        ProfileCommand::Reset(change) => (change, &[][..]),
        ProfileCommand::List(format) => return run_list(format, context),
    };
    change.write.retry_stale_plan(context, || set_profiles(change, context, names))
}

fn set_profiles(
    args: &ChangeArgs,
    context: &OpsContext,
    names: &[String],
) -> anyhow::Result<ExitStatus> {
    let plan = plan_profiles(context, names)?;
    for warning in &plan.warnings {
        output::write_warning(warning.to_string());
    }
    let report = if args.write.dry_run {
        let (report, changes) = preview_profiles(context, &plan)?;
        write_preview(context, &changes);
        report
    } else {
        let report = apply_profiles(context, plan)?;
        write_summary(&report);
        report
    };
    if args.format.is_json() {
        output::write_json(&report)?;
    } else if !report.agents.is_empty() {
        output::write_stdout(&render_savings(&report.agents))?;
    }
    write_exceptions(&report);
    Ok(report.is_applied(context.is_agent_explicit).into())
}

fn write_summary(report: &ProfileReport) {
    if !report.profiles.is_empty() {
        let verb = if report.changed { "Using" } else { "Already" };
        let prefix = if report.changed { "" } else { "using " };
        output::write_status(verb, format!("{prefix}{}", report.profiles.join(", ")));
    } else if report.previous_profiles.is_empty() {
        output::write_stderr("No profile is active.");
    } else {
        output::write_status("Reset", report.previous_profiles.join(", "));
    }
    if !report.restored.is_empty() {
        output::write_status(
            "Restored",
            format!("your settings for {}", format_names(&report.restored)),
        );
    }
}

fn render_savings(agents: &[AgentProfileReport]) -> String {
    let mut table = Table::new(["AGENT", "TOKENS", "SAVED", "DISABLED"]).with_numeric_columns(1..3);
    for agent in agents {
        let cells = [
            agent.display_name.into(),
            format_thousands(agent.tokens_after),
            format_thousands(agent.tokens_saved),
            if agent.disabled.is_empty() { "-".into() } else { format_names(&agent.disabled) },
        ];
        table.add_row(cells.map(Cell::from), None);
    }
    table.render()
}

fn write_exceptions(report: &ProfileReport) {
    for agent in &report.agents {
        let name = agent.display_name;
        for SkillGroup { skills, reason } in &agent.not_applied {
            output::write_warning(format!("{name} still loads {}: {reason}", format_names(skills)));
        }
        for SkillGroup { skills, reason } in &agent.still_disabled {
            output::write_note(format!("{name} does not load {}: {reason}", format_names(skills)));
        }
    }
}

fn run_list(format: &FormatArgs, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let report = list_profiles(context)?;
    if format.is_json() {
        output::write_json(&report)?;
    } else if report.profiles.is_empty() {
        output::write_stderr("skills.toml has no profiles.");
        output::write_hint(
            "add a `[profiles.NAME]` table whose key `skills` lists names and globs",
        );
    } else {
        let mut table = Table::new(["PROFILE", "STATUS", "SKILLS"]);
        for profile in &report.profiles {
            let status = if profile.active { "active" } else { "-" };
            table.add_row(
                [&*profile.name, status, &profile.skills.join(", ")].map(Cell::from),
                None,
            );
        }
        output::write_stdout(&table.render())?;
    }
    for name in &report.active {
        if report.profiles.iter().all(|profile| profile.name != *name) {
            output::write_warning(format!("`{name}` is active, but is no longer in skills.toml"));
        }
    }
    Ok(ExitStatus::Success)
}
