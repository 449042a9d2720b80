//! Accepts the local edits of imported skills as patch files.

use schemars::JsonSchema;
use serde::Serialize;

use super::install::{build_reconciler, find_source_failure, open_directories};
use super::update::select_skills;
use super::{Diagnostic, Hint, OpsContext, OpsError};
use crate::install::{
    AbsentSkills, DesiredContent, DesiredDirectory, DesiredSkill, DesiredState, InstallAction,
    InstallPlan, Operation, SkillId, SkipReason, SourceCache,
};
use crate::lint::credentials;
use crate::lockfile::FileChange;

pub struct PatchOptions {
    /// Names, paths or globs.
    pub names: Vec<String>,
}

pub struct PatchPlan {
    pub plan: InstallPlan,
    pub report: PatchReport,
    /// The error for the skills whose source is unreachable or invalid.
    pub failure: Option<OpsError>,
}

/// The result of `skills patch`.
#[derive(Serialize, JsonSchema)]
pub struct PatchReport {
    /// Each selected skill.
    pub skills: Vec<PatchRow>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PatchRow {
    /// The name of the installed directory.
    pub name: String,
    /// What happens to the skill's patch.
    pub status: PatchStatus,
    /// The patch file, if it is written or removed.
    pub patch: Option<String>,
    /// The files that a written patch changes.
    pub files: Vec<FileChange>,
    /// Whether a written patch contains text that looks like a credential.
    pub has_credentials: bool,
    /// Why the skill cannot be patched.
    pub reason: Option<String>,
    #[serde(skip)]
    pub hints: Vec<Hint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PatchStatus {
    /// The patch file has the local edits.
    Written,
    /// No edit is left.
    Removed,
    /// The skill has no new edits.
    Unchanged,
    /// The skill cannot be patched.
    Rejected,
}

impl PatchRow {
    fn new(skill: &SkillId, status: PatchStatus, reason: Option<String>) -> Self {
        Self {
            name: skill.name.to_string(),
            status,
            patch: None,
            files: Vec::new(),
            has_credentials: false,
            reason,
            hints: Vec::new(),
        }
    }
}

/// The plan reads the files in `sources`, so they must outlive it.
pub fn plan_patch(
    context: &OpsContext,
    sources: &mut SourceCache,
    options: &PatchOptions,
) -> Result<PatchPlan, OpsError> {
    let directories = open_directories(context)?;
    let selected = select_skills(context, &directories, &options.names)?;
    let mut desired_directories = Vec::new();
    for directory in directories {
        let names = directory.lockfile.skills.keys();
        let skills = names
            .filter(|name| selected.contains_key(&directory.get_skill_path(name)))
            .map(|name| DesiredSkill { name: name.clone(), content: DesiredContent::Patched });
        desired_directories.push(DesiredDirectory { skills: skills.collect(), directory });
    }
    let plan = build_reconciler(context, &[], sources).reconcile(DesiredState {
        operation: Operation::Patch,
        directories: desired_directories,
        absent: AbsentSkills::default(),
    })?;
    let report = PatchReport { skills: build_rows(context, &plan), dry_run: false };
    let failure = find_source_failure(context, "patch", &plan);
    Ok(PatchPlan { plan, report, failure })
}

fn build_rows(context: &OpsContext, plan: &InstallPlan) -> Vec<PatchRow> {
    let mut rows = Vec::new();
    for action in &plan.actions {
        let InstallAction::Patch(change) = action else { continue };
        let status =
            if change.text.is_some() { PatchStatus::Written } else { PatchStatus::Removed };
        let mut text = change.text.clone().unwrap_or_default();
        rows.push(PatchRow {
            patch: Some(context.environment.format_path(&change.path)),
            files: change.edits.clone(),
            has_credentials: credentials::mask_versions(&mut text, &mut String::new()),
            ..PatchRow::new(&change.skill, status, None)
        });
    }
    for skipped in &plan.skipped {
        rows.push(match &skipped.reason {
            SkipReason::Current(_) => PatchRow::new(&skipped.skill, PatchStatus::Unchanged, None),
            reason => {
                PatchRow::new(&skipped.skill, PatchStatus::Rejected, Some(reason.to_string()))
            }
        });
    }
    for rejected in &plan.rejected {
        let reason = Some(rejected.reason.to_string());
        let row = PatchRow::new(&rejected.skill, PatchStatus::Rejected, reason);
        rows.push(PatchRow { hints: rejected.build_hints(context), ..row });
    }
    rows.sort_by(|left, right| left.name.cmp(&right.name));
    rows
}
