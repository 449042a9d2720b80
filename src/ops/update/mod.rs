//! Updates imported skills to the latest version in their sources.

mod options;
mod outcome;
mod report;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

pub use options::UpdateOptions;
use outcome::list_outcomes;
pub use outcome::{UpdateOutcome, review_outcomes};
pub use report::{
    ConflictRow, NewSkills, NewerTag, UpdateChanges, UpdateReport, UpdateRow, UpdateStatus,
};

use super::install::{build_reconciler, find_source_failure, open_directories};
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError, empty_check};
use crate::config::Ownership;
use crate::install::{
    AbsentSkills, ConflictResolution, DesiredContent, DesiredDirectory, DesiredSkill, DesiredState,
    EditPolicy, InstallDirectory, InstallPlan, MergeSide, Operation, Reconciler, RejectedSkill,
    SkillId, SkipReason, SkippedSkill, SourceCache, UpdatePolicy, UpdateTarget,
};
use crate::manifest::Manifest;
use crate::skill::pattern;
use crate::util::{paths, text};

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error("`{input}` was not imported here, so it has no locked version or source")]
    NotImported { input: String, suggestion: Option<String> },
    #[error("nothing was checked: every imported skill was skipped")]
    AllSkipped,
    #[error(
        "`--ref` applies to one repository, but the skills have several sources; name the skills to move"
    )]
    SeveralSources,
}

impl Diagnostic for UpdateError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        match self {
            Self::NotImported { suggestion, .. } => {
                suggestion.iter().cloned().map(Hint::DidYouMean).collect()
            }
            Self::AllSkipped | Self::SeveralSources => Vec::new(),
        }
    }
}

pub fn load_ownership(context: &OpsContext) -> Result<Ownership, OpsError> {
    Ok(Manifest::open(&context.environment, context.scope)?.config.ownership)
}

/// The plan reads the files in `sources`, so they must outlive it.
pub fn plan_update(
    context: &OpsContext,
    sources: &mut SourceCache,
    options: &UpdateOptions,
) -> Result<InstallPlan, OpsError> {
    let directories = open_directories(context)?;
    let ownership = load_ownership(context)?;
    let selected = select_skills(context, &directories, &options.names)?;
    let mut desired_directories = Vec::new();
    let mut skipped = Vec::new();
    let mut addresses = HashSet::new();
    for directory in directories {
        let mut skills = Vec::new();
        for (name, entry) in &directory.lockfile.skills {
            let selection = selected.get(&directory.get_skill_path(name));
            if selection.is_none() && !options.names.is_empty() {
                continue;
            }
            let policy = match (ownership.get_policy(name), options.resolution) {
                (UpdatePolicy::Manual, _)
                    if !options.is_check && selection != Some(&SelectedBy::Name) =>
                {
                    let skill = SkillId::new(&directory, name);
                    skipped.push(SkippedSkill { skill, reason: SkipReason::Manual });
                    continue;
                }
                // An accepted patch is never overwritten.
                (_, resolution) if entry.patch.is_some() => EditPolicy::Merge(resolution),
                (UpdatePolicy::Overwrite, ConflictResolution::Take(side)) => {
                    EditPolicy::Overwrite(side)
                }
                (UpdatePolicy::Overwrite, _) => EditPolicy::Overwrite(MergeSide::Theirs),
                (_, resolution) => EditPolicy::Merge(resolution),
            };
            let content = match &options.revision {
                None => DesiredContent::Latest(policy),
                Some(revision) => {
                    addresses.insert(entry.source.get_address().map(String::from));
                    let revision = (revision != "HEAD").then(|| revision.clone());
                    DesiredContent::Retargeted(UpdateTarget::Revision(revision), policy)
                }
            };
            skills.push(DesiredSkill { name: name.clone(), content });
        }
        desired_directories.push(DesiredDirectory { directory, skills });
    }
    if addresses.len() > 1 && options.names.is_empty() {
        return Err(UpdateError::SeveralSources.into());
    }
    sources.prefetch_latest(&desired_directories);
    let desired = DesiredState {
        operation: Operation::Update,
        directories: desired_directories,
        absent: AbsentSkills::default(),
    };
    let reconciler =
        Reconciler { limits: options.limits, ..build_reconciler(context, &[], sources) };
    let mut plan = reconciler.reconcile(desired)?;
    plan.skipped.extend(skipped);
    Ok(plan)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SelectedBy {
    Glob,
    /// A name, a path, or a glob that starts with a manual prefix.
    Name,
}

/// The paths of the skills that `inputs` select.
pub(super) fn select_skills(
    context: &OpsContext,
    directories: &[InstallDirectory],
    inputs: &[String],
) -> Result<HashMap<PathBuf, SelectedBy>, OpsError> {
    let mut candidates: Vec<(&str, PathBuf)> = Vec::new();
    for directory in directories {
        let names = directory.lockfile.skills.keys();
        candidates.extend(names.map(|name| (&**name, directory.get_skill_path(name))));
    }
    let mut selected = HashMap::new();
    for input in inputs {
        let input_path = context.environment.resolve_path(input);
        let mut matches: Vec<_> = candidates.iter().collect();
        matches.retain(|(name, path)| {
            name == input || *path == input_path || path == paths::get_parent(&input_path)
        });
        let mut selected_by = SelectedBy::Name;
        if matches.is_empty() {
            if !pattern::is_glob(input) {
                let names = candidates.iter().map(|(name, _)| *name);
                let suggestion = text::find_closest(input, names).map(String::from);
                return Err(UpdateError::NotImported { input: input.clone(), suggestion }.into());
            }
            matches = pattern::select_by_name(input, &candidates, |(name, _)| name)?;
            if load_ownership(context)?.get_policy(input) != UpdatePolicy::Manual {
                selected_by = SelectedBy::Glob;
            }
        }
        for (_, path) in matches {
            let previous = selected.entry(path.clone()).or_insert(selected_by);
            *previous = selected_by.max(*previous);
        }
    }
    Ok(selected)
}

/// The skills that the sources in `sources` have gained since they were imported.
pub fn find_new_skills(
    context: &OpsContext,
    sources: &mut SourceCache,
) -> Result<Vec<NewSkills>, OpsError> {
    let mut new_skills = Vec::new();
    for directory in open_directories(context)? {
        for new in sources.find_new_upstream_skills(&directory) {
            new_skills.push(NewSkills { source: new.source, skills: new.names });
        }
    }
    Ok(new_skills)
}

/// The newer tag of each skill of `plan` that is pinned at a version.
pub fn find_newer_tags(
    context: &OpsContext,
    sources: &mut SourceCache,
    plan: &InstallPlan,
) -> Result<Vec<NewerTag>, OpsError> {
    let mut outcomes = list_outcomes(plan);
    outcomes.retain(|outcome| !matches!(outcome, UpdateOutcome::Rejected(_)));
    let paths: HashSet<_> = outcomes.iter().map(|outcome| &outcome.get_skill().path).collect();
    let mut newer_tags = Vec::new();
    for directory in open_directories(context)? {
        for (name, entry) in &directory.lockfile.skills {
            if !paths.contains(&directory.get_skill_path(name)) {
                continue;
            }
            match sources.find_newer_tag(&directory, name, entry) {
                Ok(None) => {}
                Ok(Some(tag)) => newer_tags.push(NewerTag {
                    name: name.to_string(),
                    pinned: entry.source.get_revision().unwrap_or_default().into(),
                    tag,
                }),
                Err(reason) => {
                    let skill = SkillId::new(&directory, name);
                    return Err(RejectedSkill { skill, reason, drifted_paths: Vec::new() }.into());
                }
            }
        }
    }
    Ok(newer_tags)
}

/// The error for the skills of `plan` that could not be compared with their source.
pub fn find_failure(context: &OpsContext, plan: &InstallPlan) -> Option<OpsError> {
    find_source_failure(context, "check", plan)
}

/// The error for a check that compared no skill with its source.
pub fn find_empty_check(context: &OpsContext, plan: &InstallPlan) -> Option<OpsError> {
    let outcomes = list_outcomes(plan);
    if outcomes.is_empty() {
        return Some(empty_check::explain_lockfile(context, "update"));
    }
    if outcomes.iter().any(|outcome| outcome.get_status() != UpdateStatus::Skipped) {
        return None;
    }
    Some(UpdateError::AllSkipped.into())
}
