//! Adds activation edits to a transaction, and rejects the files in which they have no effect.

use std::collections::HashSet;
use std::path::Path;

use super::error::ActivationError;
use crate::agents::claude::settings;
use crate::agents::settings::plan_activation_edits;
use crate::agents::{ActivationEdit, ActivationMode, ActivationOperation, AgentSpec, InstallScope};
use crate::config::Environment;
use crate::transaction::{StepPhase, Transaction};
use crate::util::fs::canonicalize_existing;
use crate::util::paths;

/// Adds `edits`, to take effect before any skill's files change. Fails if the agent would ignore
/// an edited file.
pub fn add_activation_edits(
    transaction: &mut Transaction,
    environment: &Environment,
    edits: Vec<ActivationEdit>,
) -> Result<(), ActivationError> {
    add_edits(transaction, environment, edits, StepPhase::Settings)
}

/// As [`add_activation_edits`], for edits that take effect after a skill's files are removed.
pub fn add_cleanup_edits(
    transaction: &mut Transaction,
    environment: &Environment,
    edits: Vec<ActivationEdit>,
) -> Result<(), ActivationError> {
    add_edits(transaction, environment, edits, StepPhase::Cleanup)
}

fn add_edits(
    transaction: &mut Transaction,
    environment: &Environment,
    mut edits: Vec<ActivationEdit>,
    phase: StepPhase,
) -> Result<(), ActivationError> {
    // Without git, Claude Code reads only the settings of the directory that it starts in, so a
    // setting made in a subdirectory is also written at the project's root.
    let local_file = settings::get_settings_path(environment, InstallScope::Project);
    let root_file = environment.find_project_root().join(settings::LOCAL_FILE);
    if root_file != local_file {
        let local_edits = edits.iter().filter(|edit| edit.file == local_file);
        let root_edits: Vec<_> = local_edits
            .map(|edit| ActivationEdit { file: root_file.clone(), ..edit.clone() })
            .collect();
        edits.extend(root_edits);
    }
    let edited_files: HashSet<_> = edits.iter().map(|edit| edit.file.clone()).collect();
    plan_activation_edits(transaction, environment, edits, phase)?;

    let user_file = settings::get_settings_path(environment, InstallScope::User);
    for path in [local_file, root_file, user_file] {
        if edited_files.contains(&path)
            && let Err(source) = settings::read_settings_file(&path)
        {
            return Err(ActivationError::IgnoredSettings { path, source });
        }
    }
    Ok(())
}

/// Rejects a project's `settings_file` where there is no project: in or above the home directory,
/// or among the agent's personal skills.
pub fn check_project_scope(
    environment: &Environment,
    agent: &AgentSpec,
    settings_file: &Path,
) -> Result<(), ActivationError> {
    if is_in_project(environment, agent) || is_user_file(environment, agent, settings_file) {
        return Ok(());
    }
    let display_path = environment.format_path(settings_file);
    Err(ActivationError::NotAProject { agent: agent.display_name(), display_path })
}

pub fn is_in_project(environment: &Environment, agent: &AgentSpec) -> bool {
    let root = environment.find_project_root();
    if environment.repository.is_none() && environment.contains_home(root) {
        return false;
    }
    let user_directory = agent.get_user_directory(environment);
    !root.starts_with(canonicalize_existing(&user_directory))
        && root != canonicalize_existing(paths::get_parent(&user_directory))
}

fn is_user_file(environment: &Environment, agent: &AgentSpec, settings_file: &Path) -> bool {
    agent
        .build_settings_edit(
            environment,
            InstallScope::User,
            "",
            Path::new(""),
            ActivationMode::Off,
        )
        .is_ok_and(|edit| canonicalize_existing(&edit.file) == canonicalize_existing(settings_file))
}

/// Whether `edit` identifies its skill by path, rather than by name.
pub(super) fn is_matched_by_path(edit: &ActivationEdit) -> bool {
    matches!(edit.operation, ActivationOperation::Toml(_))
}

/// Whether two edits change the same setting, regardless of their values.
pub fn is_same_setting(left: &ActivationEdit, right: &ActivationEdit) -> bool {
    left.file == right.file && left.operation.is_same_setting(&right.operation)
}
