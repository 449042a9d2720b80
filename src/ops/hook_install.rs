//! Adds the prompt hook to an agent's settings, or removes it.

use std::io;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::apply::{self, ApplyOutcome};
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::claude::settings;
use crate::agents::settings::{EditOutcome, SettingsEdit, SettingsFile, plan_settings_edit};
use crate::agents::{AgentSpec, InstallScope};
use crate::install::activation::check_project_scope;
use crate::transaction::{PathChange, Transaction};
use crate::util::paths;
use crate::util::text::quote_shell_word;

/// The event for which the hook is installed.
pub const HOOK_EVENT: &str = "UserPromptSubmit";
const SHARED_SETTINGS_FILE: &str = ".claude/settings.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum HookAction {
    Install,
    Uninstall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookAudience {
    /// The user's own settings, for the project or for all projects.
    User,
    /// The project's settings that are under version control.
    Team,
}

#[derive(Clone, Copy, Debug)]
pub struct HookInstallOptions {
    pub action: HookAction,
    pub audience: HookAudience,
}

#[must_use]
pub struct HookInstallPlan {
    pub settings_file: PathBuf,
    /// Whether the settings file already has the planned content.
    pub is_current: bool,
    command: Option<String>,
    transaction: Transaction,
}

/// The output of `hook install` and `hook uninstall`.
#[derive(Serialize, JsonSchema)]
pub struct HookInstallReport {
    /// The absolute path of the settings file.
    pub path: String,
    /// The command that the hook runs; null for `hook uninstall`.
    pub command: Option<String>,
    /// Whether the settings file was written.
    pub changed: bool,
    /// Whether this was a dry run.
    pub dry_run: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum HookInstallError {
    #[error("the hook can only be installed for Claude Code, not for {}", .0.display_name())]
    UnsupportedAgent(&'static AgentSpec),
    #[error("`--shared` and `-g` select different settings files")]
    SharedUserScope,
    #[error("failed to locate the running executable")]
    UnknownExecutable(#[source] io::Error),
}

impl Diagnostic for HookInstallError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnsupportedAgent(_) | Self::SharedUserScope => ErrorKind::InvalidInput,
            Self::UnknownExecutable(_) => ErrorKind::Io,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let Self::UnsupportedAgent(agent) = self else { return Vec::new() };
        let command = context.build_agent_command("serve", &[*agent]);
        vec![Hint::from_command(command, "provide the same search to any MCP client")]
    }
}

impl HookInstallPlan {
    /// The report of a plan that has not been applied.
    fn to_report(&self) -> HookInstallReport {
        HookInstallReport {
            path: paths::to_slash_string(&self.settings_file),
            command: self.command.clone(),
            changed: false,
            dry_run: true,
        }
    }
}

pub fn plan_hook_install(
    context: &OpsContext,
    options: HookInstallOptions,
) -> Result<HookInstallPlan, OpsError> {
    let HookInstallOptions { action, audience } = options;
    let environment = &context.environment;
    let agent = context.get_single_agent()?;
    if !agent.supports_hooks() {
        return Err(HookInstallError::UnsupportedAgent(agent).into());
    }
    let settings_file = match (audience, context.scope) {
        (HookAudience::User, scope) => settings::get_settings_path(environment, scope),
        (HookAudience::Team, InstallScope::Project) => {
            environment.find_project_root().join(SHARED_SETTINGS_FILE)
        }
        (HookAudience::Team, InstallScope::User) => {
            return Err(HookInstallError::SharedUserScope.into());
        }
    };
    let command = match action {
        HookAction::Install => Some(build_hook_command(context, audience)?),
        HookAction::Uninstall => None,
    };

    let is_project_file = context.scope == InstallScope::Project;
    let is_private = is_project_file && audience == HookAudience::User;
    let file = SettingsFile { path: &settings_file, is_private };
    let edit = SettingsEdit::Hook { event: HOOK_EVENT, command: command.clone() };
    let mut transaction = Transaction::new(format!("hook {action}"));
    let is_current =
        plan_settings_edit(&mut transaction, environment, file, edit)? == EditOutcome::Unchanged;
    // A hook that is already in a file that no project reads can still be removed.
    if is_project_file && (action == HookAction::Install || is_current) {
        check_project_scope(environment, agent, &settings_file)?;
    }
    Ok(HookInstallPlan { settings_file, is_current, command, transaction })
}

/// The report and the file changes of `plan`, without applying it.
pub fn preview_hook_install(
    context: &OpsContext,
    plan: &HookInstallPlan,
) -> Result<(HookInstallReport, Vec<PathChange>), OpsError> {
    Ok((plan.to_report(), apply::preview_transaction(context, &plan.transaction)?))
}

pub fn apply_hook_install(
    context: &OpsContext,
    plan: HookInstallPlan,
) -> Result<HookInstallReport, OpsError> {
    let report = plan.to_report();
    let changed = apply::apply_transaction(context, plan.transaction)? == ApplyOutcome::Changed;
    Ok(HookInstallReport { changed, dry_run: false, ..report })
}

/// The user's own settings name this executable, since another `skills` may precede it in `PATH`.
fn build_hook_command(
    context: &OpsContext,
    audience: HookAudience,
) -> Result<String, HookInstallError> {
    let program = match audience {
        HookAudience::Team => "skills".into(),
        HookAudience::User => paths::to_slash_string(
            &std::env::current_exe().map_err(HookInstallError::UnknownExecutable)?,
        ),
    };
    let mut command = format!("{} hook", quote_shell_word(&program));
    for directory in &context.added_directories {
        command += " --dir ";
        command += &quote_shell_word(&paths::to_slash_string(directory));
    }
    Ok(command)
}
