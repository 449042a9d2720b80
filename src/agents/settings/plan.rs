//! Adds settings edits to a transaction.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{hook, json_activation, json_edit, revert, toml_config, toml_list};
use crate::agents::activation::{
    ActivationEdit, ActivationOperation, JsonDialect, JsonEdit, TomlListEdit, TomlSkillEdit,
};
use crate::config::Environment;
use crate::transaction::{EditError, StepPhase, TextEdit, Transaction, TransactionError};
use crate::util::{git_directory, paths};

/// A settings file, which need not exist.
#[derive(Clone, Copy, Debug)]
pub struct SettingsFile<'a> {
    pub path: &'a Path,
    /// Whether the file belongs to one user, so that git must ignore it if the edit creates it.
    pub is_private: bool,
}

#[derive(Clone, Debug)]
pub enum SettingsEdit {
    JsonActivation {
        dialect: JsonDialect,
        edits: Vec<JsonEdit>,
    },
    TomlActivation(Vec<TomlSkillEdit>),
    TomlList(Vec<TomlListEdit>),
    /// Sets the command of this program's hook for `event`, or with `None` removes the hook.
    Hook {
        event: &'static str,
        command: Option<String>,
    },
}

/// The effect of an edit on the file's current content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditOutcome {
    Changed,
    Unchanged,
}

impl TextEdit for SettingsEdit {
    fn apply_to(&self, source: &str) -> Result<String, EditError> {
        Ok(match self {
            Self::TomlActivation(edits) => toml_config::apply_edits(source, edits)?,
            Self::TomlList(edits) => toml_list::apply_edits(source, edits)?,
            Self::JsonActivation { dialect, edits } => {
                json_edit::edit_object(source, *dialect, |settings| {
                    json_activation::apply_operations(settings, edits)
                })?
            }
            Self::Hook { event, command } => {
                json_edit::edit_object(source, JsonDialect::Strict, |settings| {
                    match command {
                        Some(command) => hook::add_hook(settings, event, command)?,
                        None => hook::remove_hook(settings, event),
                    }
                    Ok(())
                })?
            }
        })
    }

    fn to_canonical_text(&self, source: &str) -> Option<String> {
        revert::to_canonical_json(source)
    }
}

/// Appends a line, unless the file contains it.
#[derive(Debug)]
struct AppendLine(String);

impl TextEdit for AppendLine {
    fn apply_to(&self, source: &str) -> Result<String, EditError> {
        if source.lines().any(|line| line == self.0) {
            return Ok(source.into());
        }
        let separator = if source.is_empty() || source.ends_with('\n') { "" } else { "\n" };
        Ok(format!("{source}{separator}{}\n", self.0))
    }
}

/// Removes every line that equals this one.
#[derive(Debug)]
struct RemoveLine(String);

impl TextEdit for RemoveLine {
    fn apply_to(&self, source: &str) -> Result<String, EditError> {
        Ok(source.split_inclusive('\n').filter(|line| line.trim_end() != self.0).collect())
    }
}

/// Plans `edits` in `phase`, as one edit for each settings file.
pub fn plan_activation_edits(
    transaction: &mut Transaction,
    environment: &Environment,
    edits: impl IntoIterator<Item = ActivationEdit>,
    phase: StepPhase,
) -> Result<(), TransactionError> {
    for ((path, is_private), edit) in group_by_file(edits) {
        plan_edit(transaction, environment, SettingsFile { path: &path, is_private }, edit, phase)?;
    }
    Ok(())
}

/// `environment` as an agent will see it once `edits` are applied. Nothing is written.
pub fn preview_activation_edits(
    environment: &Environment,
    edits: impl IntoIterator<Item = ActivationEdit>,
) -> Result<Environment, TransactionError> {
    let mut environment = environment.clone();
    for ((path, _), edit) in group_by_file(edits) {
        let source = environment.read_settings_text(&path)?.unwrap_or_default();
        match edit.apply_to(&source) {
            Ok(edited) => environment.set_planned_text(&path, edited),
            Err(cause) => return Err(TransactionError::Edit { path, cause }),
        }
    }
    Ok(environment)
}

/// The value of a JSON settings file; null if it cannot be read.
pub fn read_settings_value(environment: &Environment, file: &Path) -> serde_json::Value {
    let source = environment.read_settings_text(file).ok().flatten().unwrap_or_default();
    json_edit::parse_value(&source, JsonDialect::WithComments).unwrap_or_default()
}

/// Plans the removal of a private `file` that an earlier edit created.
pub fn plan_settings_removal(
    transaction: &mut Transaction,
    environment: &Environment,
    file: &Path,
) -> Result<(), TransactionError> {
    if !file.is_file() || file.is_symlink() {
        return Ok(());
    }
    transaction.expect_file_unchanged(file)?;
    transaction.remove_path(file);
    // A team may want to commit this path later. Other worktrees may still need the pattern.
    if !paths::get_file_name(file).contains(".local.")
        && let Some((exclude_file, pattern)) = find_ignore_rule(environment, file)
        && !paths::get_parent(&exclude_file).with_file_name("worktrees").exists()
    {
        transaction.edit_file(&exclude_file, StepPhase::Cleanup, RemoveLine(pattern))?;
    }
    Ok(())
}

/// One edit for each path and `is_private`.
fn group_by_file(
    edits: impl IntoIterator<Item = ActivationEdit>,
) -> Vec<((PathBuf, bool), SettingsEdit)> {
    let mut json_edits = BTreeMap::<_, Vec<_>>::new();
    let mut toml_edits = BTreeMap::<_, Vec<_>>::new();
    let mut list_edits = BTreeMap::<_, Vec<_>>::new();
    for ActivationEdit { file, operation, is_private } in edits {
        match operation {
            ActivationOperation::Json { dialect, edit } => {
                json_edits.entry(((file, is_private), dialect)).or_default().push(edit);
            }
            ActivationOperation::Toml(edit) => {
                toml_edits.entry((file, is_private)).or_default().push(edit);
            }
            ActivationOperation::TomlList(edit) => {
                list_edits.entry((file, is_private)).or_default().push(edit);
            }
        }
    }
    let json_edits = json_edits
        .into_iter()
        .map(|((file, dialect), edits)| (file, SettingsEdit::JsonActivation { dialect, edits }));
    let toml_edits =
        toml_edits.into_iter().map(|(file, edits)| (file, SettingsEdit::TomlActivation(edits)));
    let list_edits =
        list_edits.into_iter().map(|(file, edits)| (file, SettingsEdit::TomlList(edits)));
    json_edits.chain(toml_edits).chain(list_edits).collect()
}

/// Plans `edit` in [`StepPhase::Settings`]. Fails if it cannot be applied to the current content.
pub fn plan_settings_edit(
    transaction: &mut Transaction,
    environment: &Environment,
    file: SettingsFile,
    edit: SettingsEdit,
) -> Result<EditOutcome, TransactionError> {
    plan_edit(transaction, environment, file, edit, StepPhase::Settings)
}

fn plan_edit(
    transaction: &mut Transaction,
    environment: &Environment,
    file: SettingsFile,
    edit: SettingsEdit,
    phase: StepPhase,
) -> Result<EditOutcome, TransactionError> {
    if !transaction.edit_file(file.path, phase, edit)? {
        return Ok(EditOutcome::Unchanged);
    }
    if file.is_private
        && !file.path.exists()
        && let Some((exclude_file, pattern)) = find_ignore_rule(environment, file.path)
    {
        transaction.edit_file(&exclude_file, phase, AppendLine(pattern))?;
    }
    Ok(EditOutcome::Changed)
}

/// The repository's `info/exclude`, which unlike `.gitignore` is not committed, and the pattern
/// for `file` in it.
fn find_ignore_rule(environment: &Environment, file: &Path) -> Option<(PathBuf, String)> {
    let repository = environment.repository.as_ref()?;
    let pattern = format_ignore_pattern(file.strip_prefix(repository).ok()?);
    Some((git_directory::find_exclude_file(repository)?, pattern))
}

/// The gitignore pattern that matches only `relative_path`.
fn format_ignore_pattern(relative_path: &Path) -> String {
    let mut pattern = String::from("/");
    for character in paths::to_slash_string(relative_path).chars() {
        if matches!(character, '*' | '?' | '[' | '\\') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
