//! The report of a sync, and its rows for a plan.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::compare::{Mismatch, MismatchKind};
use crate::install::{
    Drift, DriftedPath, InstallAction, InstallPlan, SkillId, SkillTransfer, SkipReason,
};
use crate::lockfile::{FileChange, FileChangeKind, LockEntry};
use crate::ops::OpsContext;
use crate::util::fs::is_real_directory;
use crate::util::paths;

/// The result of `skills sync`.
#[derive(Serialize, JsonSchema)]
pub struct SyncReport {
    /// The number of locked skills.
    #[serde(rename = "locked")]
    pub locked_count: usize,
    /// Whether every path now matches its lockfile.
    #[serde(rename = "in_sync")]
    pub is_in_sync: bool,
    /// Each path that differed from its lockfile.
    pub skills: Vec<SyncRow>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SyncRow {
    /// The name of the installed directory.
    pub name: String,
    /// The skill's directory, or an agent's link to it.
    pub path: String,
    /// How the path differs, or what the sync did with it.
    pub status: SyncStatus,
    /// The files that still differ.
    pub files: Vec<FileChange>,
    /// Details of the status.
    pub reason: Option<String>,
    /// Whether a sync can restore the path.
    #[serde(skip)]
    pub is_restorable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum SyncStatus {
    Missing,
    Stale,
    Edited,
    NotLinked,
    /// In the skills directory although it is disabled, or in the disabled sibling although enabled.
    Misplaced,
    /// Neither locked nor tracked by git, so a fresh clone would lack it.
    Unlocked,
    /// The user's own skill, which needs no lock entry.
    Own,
    /// The manifest and the lockfile disagree.
    Changed,
    Installed,
    /// Deleted from the manifest, or misplaced, and therefore removed.
    Removed,
    /// Its merge conflict was resolved.
    Repaired,
    Failed,
}

pub(super) fn build_row(
    context: &OpsContext,
    path: &Path,
    status: SyncStatus,
    reason: Option<String>,
) -> SyncRow {
    let name = paths::get_file_name(path).into();
    let path = context.environment.format_path(path);
    SyncRow { name, path, status, files: Vec::new(), reason, is_restorable: true }
}

/// What `plan` does about `mismatch`.
pub(super) fn build_mismatch_row(
    context: &OpsContext,
    plan: &InstallPlan,
    mismatch: &Mismatch,
    is_locked: bool,
) -> SyncRow {
    let Mismatch { path, kind } = mismatch;
    let rejected = plan.rejected.iter().find(|rejected| rejected.skill.path == *path);
    let (status, reason) = match kind {
        _ if is_locked => (SyncStatus::Changed, Some(kind.to_string())),
        _ if let Some(rejected) = rejected => {
            (SyncStatus::Failed, Some(rejected.reason.to_string()))
        }
        _ if plan.conflicts.iter().any(|update| update.skill.path == *path) => {
            (SyncStatus::Failed, Some("your edits conflict with the requested version".into()))
        }
        MismatchKind::Deleted if plan.iter_removals().any(|removal| removal.path == *path) => {
            (SyncStatus::Removed, None)
        }
        MismatchKind::Deleted | MismatchKind::Pending => {
            (SyncStatus::Changed, Some(kind.to_string()))
        }
        MismatchKind::Conflict => (SyncStatus::Repaired, None),
        MismatchKind::Added => (SyncStatus::Installed, None),
        MismatchKind::Source | MismatchKind::Agents | MismatchKind::Activation => {
            (SyncStatus::Installed, Some(kind.to_string()))
        }
    };
    build_row(context, plan.resolve_moved_path(path), status, reason)
}

/// Sorted by the skill's directory.
pub(super) fn build_rows<'a>(
    context: &OpsContext,
    plan: &'a InstallPlan,
    restorable_paths: &HashSet<PathBuf>,
) -> Vec<SyncRow> {
    // These are moved or deleted without the source.
    let mut misplaced_skills = HashSet::new();
    for skipped in &plan.skipped {
        if let SkipReason::Drifted(paths) = &skipped.reason
            && paths.iter().any(|path| matches!(path.drift, Drift::Misplaced { .. }))
        {
            misplaced_skills.insert(&skipped.skill.path);
        }
    }
    let mut rows = Vec::new();
    let mut add_row = |skill: &'a SkillId, path: &Path, status, files: &[FileChange], reason| {
        let name = skill.name.to_string();
        // An agent's symlink is recreated without the source.
        let is_symlink = path != skill.path && !is_real_directory(path);
        let is_restorable = is_symlink
            || restorable_paths.contains(&skill.path)
            || misplaced_skills.contains(&skill.path);
        let path = context.environment.format_path(plan.resolve_moved_path(path));
        rows.push((
            &skill.path,
            SyncRow { name, path, status, files: files.to_vec(), reason, is_restorable },
        ));
    };
    for skipped in &plan.skipped {
        let SkipReason::Drifted(drifted_paths) = &skipped.reason else { continue };
        for DriftedPath { path, drift } in drifted_paths {
            let (status, files) = match drift {
                Drift::Missing => (SyncStatus::Missing, &[][..]),
                Drift::NotLinked => (SyncStatus::NotLinked, &[][..]),
                Drift::Misplaced { .. } => (SyncStatus::Misplaced, &[][..]),
                Drift::Stale(files) => (SyncStatus::Stale, &files[..]),
                Drift::Edited(files) => (SyncStatus::Edited, &files[..]),
            };
            let reason = (status == SyncStatus::Misplaced).then(|| {
                format!(
                    "the lockfile has it in {}",
                    context.environment.format_path(&skipped.skill.path)
                )
            });
            add_row(&skipped.skill, path, status, files, reason);
        }
    }
    for action in &plan.actions {
        if let InstallAction::Move(skill, skill_move) = action {
            let reason =
                format!("moved from {}", context.environment.format_path(&skill_move.from));
            add_row(skill, &skill_move.to, SyncStatus::Installed, &[], Some(reason));
        }
        let InstallAction::Restore(restoration) = action else { continue };
        for (DriftedPath { path, drift }, backup) in &restoration.paths {
            let reason = describe_restoration(context, drift, backup.as_deref());
            let status = match drift {
                Drift::Misplaced { .. } => SyncStatus::Removed,
                _ => SyncStatus::Installed,
            };
            add_row(&restoration.skill, path, status, &[], reason);
        }
    }
    for rejected in &plan.rejected {
        for path in &rejected.drifted_paths {
            let reason = Some(rejected.reason.to_string());
            add_row(&rejected.skill, path, SyncStatus::Failed, &[], reason);
        }
    }
    rows.sort_by_key(|(skill_path, _)| *skill_path);
    rows.into_iter().map(|(_, row)| row).collect()
}

fn describe_restoration(
    context: &OpsContext,
    drift: &Drift,
    backup: Option<&Path>,
) -> Option<String> {
    if let Some(backup) = backup {
        return Some(format!(
            "your edits are saved in {}",
            context.environment.format_path(backup)
        ));
    }
    let Drift::Stale(changes) = drift else { return None };
    let deleted = changes.iter().filter(|change| change.kind == FileChangeKind::Deleted);
    let paths: Vec<_> = deleted.map(|change| change.path.as_str()).collect();
    (!paths.is_empty()).then(|| format!("it lacked {}", paths.join(", ")))
}

/// A skill that moves keeps its edits, so it can still differ from `entry`.
pub(super) fn build_transfer_row(
    context: &OpsContext,
    SkillTransfer { from, to, .. }: &SkillTransfer,
    entry: &LockEntry,
) -> io::Result<SyncRow> {
    let expected = entry.get_expected_files();
    let mut files = Vec::new();
    if is_real_directory(from) {
        files = expected.find_changes(&expected.scan_installed(from, &entry.files)?)?;
    }
    let status = if files.is_empty() { SyncStatus::Installed } else { SyncStatus::Edited };
    let reason = format!("moved from {}", context.environment.format_path(from));
    Ok(SyncRow { files, ..build_row(context, to, status, Some(reason)) })
}
