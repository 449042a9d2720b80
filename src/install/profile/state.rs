//! The record of the active profiles, and of each setting that they changed.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::settings::{plan_settings_removal, read_settings_value};
use crate::agents::{
    ActivationEdit, ActivationMode, ActivationOperation, AgentSpec, InstallScope, JsonEdit,
    find_agent,
};
use crate::config::{Environment, StateDirectory};
use crate::install::activation::ActivationKey;
use crate::transaction::{Transaction, TransactionError};
use crate::util::format_version::{FormatVersionError, check_format_version};
use crate::util::text;

const VERSION: u32 = 1;
const FILE_NAME: &str = "profile.json";

#[derive(Debug, thiserror::Error)]
pub enum ProfileStateError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("`{}` is not valid", path.display())]
    Invalid { path: PathBuf, source: serde_json::Error },
    #[error(transparent)]
    Version(#[from] FormatVersionError),
}

/// Paths of settings files are relative to the project root where they are below it.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct StateFile {
    version: u32,
    profiles: Vec<String>,
    settings: Vec<SettingRecord>,
    created_files: BTreeSet<PathBuf>,
}

#[derive(Deserialize)]
struct StateHeader {
    version: u32,
}

/// One skill that a profile disabled for one agent.
#[derive(Deserialize, Serialize)]
struct SettingRecord {
    agent: String,
    name: String,
    skill_file: PathBuf,
    settings_file: PathBuf,
    /// The value that the skill's key had, for an agent whose setting is a map.
    previous_value: Option<String>,
}

pub struct ProfileState {
    directory: StateDirectory,
    source: Option<String>,
    file: StateFile,
}

impl ProfileState {
    /// The state of this checkout. Each worktree has its own.
    pub fn load(environment: &Environment) -> Result<Self, ProfileStateError> {
        let directory = StateDirectory::locate(environment, InstallScope::Project);
        let path = directory.path.join(FILE_NAME);
        let source = text::read_text(&path)?.map(|(source, _)| source);
        let mut file = StateFile::default();
        if let Some(source) = &source {
            let to_error = |source| ProfileStateError::Invalid { path: path.clone(), source };
            let header: StateHeader = serde_json::from_str(source).map_err(to_error)?;
            check_format_version(&path, header.version, VERSION)?;
            file = serde_json::from_str(source).map_err(to_error)?;
        }
        Ok(Self { directory, source, file })
    }

    /// The names of the active profiles.
    pub fn profiles(&self) -> &[String] {
        &self.file.profiles
    }

    pub fn set_profiles(&mut self, names: Vec<String>) {
        self.file.profiles = names;
    }

    /// The names of the skills that the active profiles disabled for any agent, sorted.
    pub fn collect_disabled_names(&self) -> Vec<String> {
        let names: BTreeSet<_> =
            self.file.settings.iter().map(|record| record.name.clone()).collect();
        names.into_iter().collect()
    }

    /// Records `edits`, which disable skills for `agent`, with the values that they replace in
    /// `environment`.
    pub fn record_edits(
        &mut self,
        environment: &Environment,
        agent: &AgentSpec,
        edits: &[(ActivationKey, ActivationEdit)],
    ) {
        let mut values = SettingValues::new(environment);
        for (key, edit) in edits {
            let settings_file = self.directory.to_portable_path(&edit.file);
            if !edit.file.exists() {
                self.file.created_files.insert(settings_file.clone());
            }
            self.file.settings.push(SettingRecord {
                agent: agent.id().into(),
                name: key.name.clone(),
                skill_file: key.file.clone(),
                settings_file,
                previous_value: values.find_value(edit),
            });
        }
    }

    /// Removes the records whose agent id and key are `is_selected`, and returns the edits that
    /// restore their earlier values. A setting that the user has changed since gets no edit.
    pub fn take_restoring_edits(
        &mut self,
        environment: &Environment,
        is_selected: impl Fn(&str, &ActivationKey) -> bool,
    ) -> Vec<ActivationEdit> {
        let mut values = SettingValues::new(environment);
        let mut edits = Vec::new();
        let records = self.file.settings.extract_if(.., |record| {
            let key = ActivationKey { name: record.name.clone(), file: record.skill_file.clone() };
            is_selected(&record.agent, &key)
        });
        for record in records {
            edits.extend(build_restoring_edit(&mut values, &self.directory.root, record));
        }
        edits
    }

    /// Plans the removal of each settings file that a profile created, and that has no settings
    /// in `planned_environment`.
    pub fn plan_empty_file_removal(
        &mut self,
        transaction: &mut Transaction,
        planned_environment: &Environment,
    ) -> Result<(), TransactionError> {
        for relative_path in self.file.created_files.clone() {
            let path = self.directory.root.join(&relative_path);
            let source = planned_environment.read_settings_text(&path)?.unwrap_or_default();
            if matches!(source.trim(), "" | "{}") {
                plan_settings_removal(transaction, planned_environment, &path)?;
                self.file.created_files.remove(&relative_path);
            }
        }
        Ok(())
    }

    /// Plans writing the state, or deleting it if no profile is active.
    pub fn plan_save(mut self, transaction: &mut Transaction) -> io::Result<()> {
        let path = self.directory.path.join(FILE_NAME);
        if !self.file.profiles.is_empty() {
            self.file.version = VERSION;
            let content = serde_json::to_string_pretty(&self.file)? + "\n";
            if self.source.as_ref() != Some(&content) {
                transaction.write_file(&path, self.source.as_deref().map(str::as_bytes), content);
            }
        } else if self.source.is_some() {
            transaction.expect_text(&path, self.source.as_deref());
            transaction.remove_path(&path);
            transaction.mark_replaceable(&path);
        }
        Ok(())
    }
}

fn build_restoring_edit(
    values: &mut SettingValues,
    project_root: &Path,
    record: SettingRecord,
) -> Option<ActivationEdit> {
    let SettingRecord { agent, name, skill_file, settings_file, previous_value } = record;
    let (scope, mode) = (InstallScope::Project, ActivationMode::Off);
    let mut edit = find_agent(&agent)?
        .build_settings_edit(values.environment, scope, &name, &skill_file, mode)
        .ok()?;
    edit.file = project_root.join(settings_file);
    edit.is_private = true;
    let current_value = values.find_value(&edit);
    match &mut edit.operation {
        ActivationOperation::Toml(entry) => {
            entry.enabled = true;
            // A profile adds entries by path, so one that has this name is the user's.
            entry.name.clear();
        }
        ActivationOperation::TomlList(entry) => entry.present = false,
        ActivationOperation::Json { edit: json_edit, .. } => match json_edit {
            JsonEdit::Item { present, .. } => *present = false,
            JsonEdit::Key { value, .. } if current_value.as_deref() != *value => return None,
            JsonEdit::Key { path, value, .. } => match previous_value {
                Some(value) => *json_edit = JsonEdit::Value { path, key: name, value },
                None => *value = None,
            },
            JsonEdit::EnabledFlag { enabled, .. } => *enabled = true,
            JsonEdit::Value { .. } => return None,
        },
    }
    Some(edit)
}

/// Reads each settings file once.
struct SettingValues<'a> {
    environment: &'a Environment,
    documents: HashMap<PathBuf, serde_json::Value>,
}

impl<'a> SettingValues<'a> {
    fn new(environment: &'a Environment) -> Self {
        Self { environment, documents: HashMap::new() }
    }

    /// The current value of the key that `edit` sets.
    fn find_value(&mut self, edit: &ActivationEdit) -> Option<String> {
        let JsonEdit::Key { path, key, .. } = edit.operation.as_json_edit()? else { return None };
        let document = self.documents.entry(edit.file.clone());
        let document =
            &*document.or_insert_with(|| read_settings_value(self.environment, &edit.file));
        path.iter().fold(document, |value, member| &value[member])[key].as_str().map(String::from)
    }
}
