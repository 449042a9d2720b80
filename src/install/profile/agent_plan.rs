//! The settings edits that apply a selection of profiles to one agent, and only in this checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::selection::ProfileSelection;
use crate::agents::settings::preview_activation_edits;
use crate::agents::{ActivationEdit, ActivationMode, ActivationOperation, InstallScope};
use crate::catalog::{Catalog, CatalogEntry, Status};
use crate::config::Environment;
use crate::install::activation::{
    ActivationKey, add_activation_edits, find_newly_enabled, is_configurable,
};
use crate::transaction::Transaction;
use crate::util::fs::canonicalize_existing;
use crate::util::{git, paths};

/// Why a profile cannot disable a skill for an agent. Each path is formatted for display.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Limitation {
    #[error("it has no known setting that disables a skill")]
    NoSetting,
    #[error("its setting in {0} would apply to other projects too")]
    SharedWithOtherProjects(String),
    #[error("its setting is in {0}, which git tracks")]
    TrackedFile(String),
    #[error("it does not read {0} here; check that it trusts this directory")]
    UnreadFile(String),
    #[error("{0} overrides the setting")]
    Overridden(String),
    #[error("the setting would enable `{0}`, which is disabled")]
    EnablesOtherSkill(String),
    #[error("a plugin's skills have no setting of their own")]
    Plugin,
    #[error("its settings interpret `{0}` in a name")]
    NonLiteralName(&'static str),
    /// The message of the error that editing the file gave.
    #[error("{0}")]
    InvalidSettings(String),
}

#[derive(Default)]
pub struct AgentProfilePlan {
    pub edits: Vec<(ActivationKey, ActivationEdit)>,
    /// The names of the excluded skills that stay enabled, by cause.
    pub limitations: BTreeMap<Limitation, BTreeSet<String>>,
}

/// `catalog` must have been loaded in `environment`, with no profile in effect.
pub fn plan_agent_profile(
    environment: &Environment,
    catalog: &Catalog,
    selection: &ProfileSelection,
) -> AgentProfilePlan {
    let mut plan = AgentProfilePlan::default();
    for entry in &catalog.entries {
        if entry.status.is_excluded()
            || entry.status == Status::Disabled
            || !selection.excludes_entry(entry)
        {
            continue;
        }
        let key = ActivationKey::from_entry(entry);
        match build_checkout_edit(environment, catalog, entry, &key, ActivationMode::Off) {
            Ok(edit) => plan.edits.push((key, edit)),
            Err(limitation) => plan.add_limitation(limitation, key.name),
        }
    }
    if let Err(limitation) = plan.remove_ineffective_edits(environment, catalog) {
        for (key, _) in std::mem::take(&mut plan.edits) {
            plan.add_limitation(limitation.clone(), key.name);
        }
    }
    plan
}

impl AgentProfilePlan {
    pub fn to_edits(&self) -> Vec<ActivationEdit> {
        self.edits.iter().map(|(_, edit)| edit.clone()).collect()
    }

    fn add_limitation(&mut self, limitation: Limitation, name: String) {
        self.limitations.entry(limitation).or_default().insert(name);
    }

    /// Fails with a limitation that applies to every edit.
    fn remove_ineffective_edits(
        &mut self,
        environment: &Environment,
        catalog: &Catalog,
    ) -> Result<(), Limitation> {
        let Some(file) = self.edits.first().map(|(_, edit)| edit.file.clone()) else {
            return Ok(());
        };
        if is_tracked(environment, &file) {
            return Err(Limitation::TrackedFile(environment.format_path(&file)));
        }
        add_activation_edits(&mut Transaction::new(""), environment, self.to_edits())
            .map_err(|error| Limitation::InvalidSettings(format_error_chain(&error)))?;
        let planned_environment = preview_activation_edits(environment, self.to_edits())
            .map_err(|error| Limitation::InvalidSettings(format_error_chain(&error)))?;
        let config = catalog.agent.load_config(&planned_environment);
        if let Some(key) = find_newly_enabled(catalog, &config).next() {
            return Err(Limitation::EnablesOtherSkill(key.name));
        }
        for (key, edit) in std::mem::take(&mut self.edits) {
            match key.find_override(&config) {
                Some(setting) if setting.mode == ActivationMode::Off => {
                    self.edits.push((key, edit))
                }
                Some(setting) => {
                    self.add_limitation(
                        Limitation::Overridden(environment.format_path(&setting.file)),
                        key.name,
                    );
                }
                None => self.add_limitation(
                    Limitation::UnreadFile(environment.format_path(&file)),
                    key.name,
                ),
            }
        }
        Ok(())
    }
}

/// The edit that puts `entry` in `mode` for this user and this checkout alone.
pub fn build_checkout_edit(
    environment: &Environment,
    catalog: &Catalog,
    entry: &CatalogEntry,
    key: &ActivationKey,
    mode: ActivationMode,
) -> Result<ActivationEdit, Limitation> {
    let agent = catalog.agent;
    let mut edit = agent
        .build_settings_edit(environment, InstallScope::Project, &key.name, &key.file, mode)
        .map_err(|_| Limitation::NoSetting)?;
    if !is_configurable(entry) {
        return Err(Limitation::Plugin);
    }
    if let Some(syntax) = agent.find_setting_syntax(&key.name) {
        return Err(Limitation::NonLiteralName(syntax));
    }
    if let Some(file) = agent.find_local_settings_path(environment) {
        edit.file = file;
    }
    edit.is_private = true;
    // An entry that matches by path is limited to the checkout that contains the skill.
    let limiting_path = match edit.operation {
        ActivationOperation::Toml(_) => &key.file,
        ActivationOperation::Json { .. } | ActivationOperation::TomlList(_) => &edit.file,
    };
    if !canonicalize_existing(limiting_path).starts_with(environment.find_project_root()) {
        return Err(Limitation::SharedWithOtherProjects(environment.format_path(&edit.file)));
    }
    Ok(edit)
}

/// If git fails, an existing file is assumed to be tracked.
pub fn is_tracked(environment: &Environment, file: &Path) -> bool {
    let Some(repository) = &environment.repository else { return false };
    let real_file = canonicalize_existing(file);
    let Ok(relative_path) = real_file.strip_prefix(repository) else { return false };
    let pathspec = format!(":(literal){}", paths::to_slash_string(relative_path));
    let output = git::read_output(repository, &["ls-files", "--", &pathspec]);
    output.map_or_else(|| file.exists(), |output| !output.is_empty())
}

fn format_error_chain(error: &dyn std::error::Error) -> String {
    let errors = std::iter::successors(Some(error), |error| error.source());
    errors.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
