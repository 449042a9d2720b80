//! The result of an update.

use schemars::JsonSchema;
use serde::Serialize;

use super::options::UpdateOptions;
use super::outcome::UpdateOutcome;
use crate::audit::Capabilities;
use crate::install::{RejectionReason, SkillId, SkipReason, SkippedSkill};
use crate::lockfile::FileChange;
use crate::ops::review::SkillDiff;
use crate::skill::pattern;
use crate::util::paths;

/// The result of `skills update`.
#[derive(Serialize, JsonSchema)]
pub struct UpdateReport {
    /// Each selected skill.
    pub skills: Vec<UpdateRow>,
    /// The skills that each source has gained. Only `--check` lists them.
    pub new: Vec<NewSkills>,
    /// The skills that are pinned at a tag that is not the newest. Only `--check` lists them.
    pub newer_tags: Vec<NewerTag>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

impl UpdateReport {
    pub fn count_skills(&self, status: UpdateStatus) -> usize {
        self.skills.iter().filter(|row| row.status == status).count()
    }

    /// For a check, which reports the differences but not the writes of an update.
    pub fn clear_backups(&mut self) {
        for changes in self.skills.iter_mut().filter_map(|row| row.changes.as_mut()) {
            changes.backup = None;
        }
    }

    pub fn mark_applied(&mut self) {
        for row in self.skills.iter_mut().filter(|row| row.status == UpdateStatus::Outdated) {
            row.status = UpdateStatus::Updated;
        }
    }

    /// Whether each skill is current or can be updated. Skipping a named skill is a failure.
    pub fn is_successful(&self, options: &UpdateOptions) -> bool {
        self.skills.iter().all(|row| match row.status {
            UpdateStatus::Current | UpdateStatus::Updated | UpdateStatus::Outdated => true,
            UpdateStatus::Skipped => options.names.iter().all(|name| pattern::is_glob(name)),
            _ => false,
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct NewerTag {
    /// The name of the installed directory.
    pub name: String,
    /// The tag that the lockfile records.
    pub pinned: String,
    /// The tag with the highest version.
    pub tag: String,
}

#[derive(Serialize, JsonSchema)]
pub struct NewSkills {
    /// The source, as the lockfile records it.
    pub source: String,
    /// The names of its new skills.
    pub skills: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum UpdateStatus {
    Current,
    Skipped,
    Outdated,
    Updated,
    Conflict,
    Gone,
    Unreachable,
    #[serde(rename = "refused")]
    Rejected,
}

#[derive(Serialize, JsonSchema)]
pub struct UpdateRow {
    /// The name of the installed directory.
    pub name: String,
    /// What the update did or would do.
    pub status: UpdateStatus,
    /// The locked URL or path.
    pub source: Option<String>,
    /// The commit that was locked before the update.
    pub commit: Option<String>,
    /// Why the skill was skipped or rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The files that stop the update.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<ConflictRow>,
    /// Present if the skill is outdated or updated.
    #[serde(flatten)]
    pub changes: Option<UpdateChanges>,
}

#[derive(Serialize, JsonSchema)]
pub struct ConflictRow {
    /// Relative to the skill's directory.
    pub path: String,
    /// Why the file cannot be merged.
    pub reason: String,
}

#[derive(Serialize, JsonSchema)]
pub struct UpdateChanges {
    /// The commit of the new version.
    pub new_commit: Option<String>,
    /// The directory of the new version within the source.
    pub new_subpath: String,
    /// The files that change.
    pub files: Vec<FileChange>,
    /// What the new version can do that the old one could not.
    #[serde(rename = "new_grants")]
    pub new_capabilities: Capabilities,
    /// Where overwritten local edits are saved.
    #[serde(rename = "saved")]
    pub backup: Option<String>,
}

impl UpdateRow {
    /// `diff` compares the installed and the merged files of an outdated skill.
    pub fn new(outcome: UpdateOutcome, diff: Option<SkillDiff>) -> Self {
        let SkillId { name, locked_source, .. } = outcome.get_skill();
        let source = locked_source.as_ref();
        let mut row = Self {
            name: name.to_string(),
            status: outcome.get_status(),
            source: source.and_then(|source| source.get_address()).map(String::from),
            commit: source.and_then(|source| source.get_commit()).map(ToString::to_string),
            reason: None,
            conflicts: Vec::new(),
            changes: None,
        };
        match outcome {
            UpdateOutcome::Skipped(_) if row.status == UpdateStatus::Current => {}
            UpdateOutcome::Skipped(skipped) => row.reason = Some(skipped.reason.to_string()),
            UpdateOutcome::Rejected(rejected) => row.reason = Some(rejected.reason.to_string()),
            UpdateOutcome::Conflict(update) => {
                for conflict in update.conflicts() {
                    let reason = conflict.reason.to_string();
                    row.conflicts.push(ConflictRow { path: conflict.path.clone(), reason });
                }
            }
            UpdateOutcome::Outdated(update) => {
                let entry = &update.version.entry;
                row.changes = diff.map(|diff| UpdateChanges {
                    new_commit: entry.source.get_commit().map(ToString::to_string),
                    new_subpath: entry.subpath.to_string(),
                    files: diff.file_changes,
                    new_capabilities: diff.new_capabilities,
                    backup: update.backup.as_deref().map(paths::to_slash_string),
                });
            }
        }
        row
    }
}

impl UpdateOutcome<'_> {
    pub fn get_status(self) -> UpdateStatus {
        match self {
            Self::Outdated(_) => UpdateStatus::Outdated,
            Self::Conflict(_) => UpdateStatus::Conflict,
            Self::Skipped(SkippedSkill { reason: SkipReason::Current(_), .. }) => {
                UpdateStatus::Current
            }
            Self::Skipped(_) => UpdateStatus::Skipped,
            Self::Rejected(rejected) => match &rejected.reason {
                RejectionReason::Gone | RejectionReason::Renamed { .. } => UpdateStatus::Gone,
                reason if reason.is_unreachable() => UpdateStatus::Unreachable,
                _ => UpdateStatus::Rejected,
            },
        }
    }
}
