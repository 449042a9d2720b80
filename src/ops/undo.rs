//! Reverts the most recent change, and lists the changes that can be reverted.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Diagnostic, ErrorKind, OpsContext, OpsError, apply};
use crate::agents::settings::revert_settings_edit;
use crate::config::{InstallScope, StateDirectory};
pub use crate::transaction::LaterEditPolicy;
use crate::transaction::{
    self, ChangeKind, HistoryEntry, RecoveryOutcome, TransactionError, UndoResult,
};

#[derive(Clone, Copy, Debug)]
pub struct UndoOptions {
    pub later_edit_policy: LaterEditPolicy,
}

#[derive(Debug)]
#[must_use]
pub struct UndoPlan {
    history: History,
    entry: HistoryEntry,
    options: UndoOptions,
}

#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    #[error("there is nothing to undo")]
    EmptyHistory,
}

impl Diagnostic for UndoError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UndoReport {
    /// The change that was reverted.
    pub undone: ChangeSummary,
    /// The paths of the backups of later edits.
    #[serde(rename = "saved")]
    pub backups: Vec<PathBuf>,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The settings files in which later edits were kept.
    #[serde(skip)]
    pub rebased_files: Vec<PathBuf>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UndoListReport {
    /// The changes that can be reverted, newest first.
    pub changes: Vec<ChangeSummary>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangeSummary {
    /// The command that made the change, such as `new tea`.
    pub title: String,
    /// When the change was made, in seconds since the Unix epoch.
    pub time: u64,
    /// The paths that the change affected.
    pub paths: Vec<ChangedPath>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangedPath {
    /// What the change did to the path.
    pub action: ChangeKind,
    /// The absolute path.
    #[serde(serialize_with = "serialize_path")]
    #[schemars(with = "String")]
    pub path: PathBuf,
}

fn serialize_path<S: serde::Serializer>(
    path: &std::path::Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// The changes of one state directory that the current command may revert.
#[derive(Debug)]
struct History {
    state: StateDirectory,
    /// In a project, a personal change counts only if it was made from that project.
    is_limited_to_project: bool,
}

impl History {
    fn read_entries(&self) -> impl Iterator<Item = Result<HistoryEntry, TransactionError>> {
        transaction::read_history(&self.state).filter(|entry| match entry {
            Ok(entry) => entry.is_from_current_project || !self.is_limited_to_project,
            Err(_) => true,
        })
    }
}

pub fn list_changes(context: &OpsContext) -> Result<UndoListReport, OpsError> {
    let mut entries = Vec::new();
    for history in list_histories(context) {
        entries.extend(history.read_entries().collect::<Result<Vec<_>, _>>()?);
    }
    entries.sort_by_key(|entry| Reverse(entry.time));
    Ok(UndoListReport { changes: entries.into_iter().map(ChangeSummary::from).collect() })
}

/// Recovers interrupted changes in every history that undo reads. If one was rolled back, that
/// already is the undo that the user requested.
pub fn recover_histories(context: &OpsContext) -> Result<Option<RecoveryOutcome>, OpsError> {
    let mut outcome = None;
    for History { state, .. } in list_histories(context) {
        if !transaction::has_unfinished_change(&state) {
            continue;
        }
        for recovery in apply::acquire_state_lock(context, &state)?.recoveries {
            if outcome != Some(RecoveryOutcome::RolledBack) {
                outcome = Some(recovery.outcome);
            }
        }
    }
    Ok(outcome)
}

/// Selects the newest change.
pub fn plan_undo(context: &OpsContext, options: UndoOptions) -> Result<UndoPlan, OpsError> {
    let mut newest: Option<UndoPlan> = None;
    for history in list_histories(context) {
        let entry = history.read_entries().next().transpose()?;
        if let Some(entry) = entry
            && newest.as_ref().is_none_or(|plan| entry.time > plan.entry.time)
        {
            newest = Some(UndoPlan { history, entry, options });
        }
    }
    Ok(newest.ok_or(UndoError::EmptyHistory)?)
}

/// The report that [`apply_undo`] would return. Writes nothing.
pub fn preview_undo(context: &OpsContext, plan: UndoPlan) -> Result<UndoReport, OpsError> {
    let UndoPlan { history, entry, options } = plan;
    apply::report_unfinished_change(context, &history.state);
    let policy = options.later_edit_policy;
    let result = transaction::check_undo(&history.state, &entry, policy, revert_settings_edit)?;
    Ok(UndoReport { dry_run: true, ..build_report(entry, result) })
}

pub fn apply_undo(context: &OpsContext, plan: UndoPlan) -> Result<UndoReport, OpsError> {
    let UndoPlan { history, entry, options } = plan;
    let lock = apply::acquire_state_lock(context, &history.state)?;
    let newest_time = history.read_entries().next().transpose()?.map(|newest| newest.time);
    if newest_time != Some(entry.time) {
        return Err(TransactionError::Changed(history.state.get_history_directory()).into());
    }
    let result = lock.undo_change(&entry, options.later_edit_policy)?;
    Ok(build_report(entry, result))
}

fn list_histories(context: &OpsContext) -> Vec<History> {
    let state = context.locate_state_directory();
    let user_state = StateDirectory::locate(&context.environment, InstallScope::User);
    let is_user_state = state == user_state;
    let mut histories = vec![History { state, is_limited_to_project: false }];
    if !is_user_state {
        histories.push(History { state: user_state, is_limited_to_project: true });
    }
    histories
}

fn build_report(entry: HistoryEntry, result: UndoResult) -> UndoReport {
    let UndoResult { backups, rebased_files } = result;
    UndoReport { undone: entry.into(), backups, dry_run: false, rebased_files }
}

impl From<HistoryEntry> for ChangeSummary {
    fn from(entry: HistoryEntry) -> Self {
        let time = entry.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        let changes = entry.changes.into_iter();
        let paths = changes.map(|change| ChangedPath { action: change.verb, path: change.path });
        Self { title: entry.title, time, paths: paths.collect() }
    }
}
