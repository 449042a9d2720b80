//! What an update plan does with each skill, with the review of each new version.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::install::{InstallPlan, RejectedSkill, SkillId, SkillUpdate, SkippedSkill};
use crate::ops::review::{Reviewer, SkillDiff};
use crate::ops::{OpsContext, OpsError};

/// What an update plan does with one skill.
#[derive(Clone, Copy)]
pub enum UpdateOutcome<'a> {
    Outdated(&'a SkillUpdate),
    Conflict(&'a SkillUpdate),
    Skipped(&'a SkippedSkill),
    Rejected(&'a RejectedSkill),
}

/// The outcomes, sorted by path, each with its diff if the skill is outdated.
pub fn review_outcomes<'a>(
    context: &OpsContext,
    plan: &'a InstallPlan,
) -> Result<Vec<(UpdateOutcome<'a>, Option<SkillDiff>)>, OpsError> {
    let mut reviewers = HashMap::new();
    let mut outcomes = Vec::new();
    for outcome in list_outcomes(plan) {
        let UpdateOutcome::Outdated(update) = outcome else {
            outcomes.push((outcome, None));
            continue;
        };
        let agent_ids: Vec<_> = update.agents.iter().map(|agent| agent.id()).collect();
        let reviewer = match reviewers.entry(agent_ids) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Reviewer::new(context, &update.agents)?),
        };
        let SkillUpdate { skill, installed_files, merged_files, .. } = update;
        let diff = reviewer.compare_versions(&skill.name, installed_files, merged_files)?;
        outcomes.push((outcome, Some(diff)));
    }
    Ok(outcomes)
}

pub(super) fn list_outcomes(plan: &InstallPlan) -> Vec<UpdateOutcome<'_>> {
    let mut outcomes: Vec<_> = plan.iter_updates().map(UpdateOutcome::Outdated).collect();
    outcomes.extend(plan.conflicts.iter().map(UpdateOutcome::Conflict));
    outcomes.extend(plan.skipped.iter().map(UpdateOutcome::Skipped));
    outcomes.extend(plan.rejected.iter().map(UpdateOutcome::Rejected));
    outcomes.sort_by_key(|outcome| &outcome.get_skill().path);
    outcomes
}

impl<'a> UpdateOutcome<'a> {
    pub fn get_skill(self) -> &'a SkillId {
        match self {
            Self::Outdated(update) | Self::Conflict(update) => &update.skill,
            Self::Skipped(skipped) => &skipped.skill,
            Self::Rejected(rejected) => &rejected.skill,
        }
    }
}
