//! The result of comparing some skills with their desired state, before it is staged.

use std::path::PathBuf;

use crate::install::activation::ActivationMigration;
use crate::install::directory::{InstallDirectory, InstallLocation};
use crate::install::error::RejectionReason;
use crate::install::plan::{
    InstallAction, Notice, RejectedSkill, SkillId, SkillUpdate, SkipReason, SkippedSkill,
};
use crate::lockfile::SkillName;
use crate::util::hash::Hash;

#[derive(Default)]
pub(super) struct Changes {
    pub actions: Vec<InstallAction>,
    pub skipped: Vec<SkippedSkill>,
    pub rejected: Vec<RejectedSkill>,
    pub conflicts: Vec<SkillUpdate>,
    pub reviews: Vec<Hash>,
    pub warnings: Vec<Notice>,
    pub notes: Vec<Notice>,
    pub migrations: Vec<ActivationMigration>,
    /// The digest that each path to be changed had when it was compared, before any later fetch.
    pub compared_digests: Vec<(PathBuf, Option<Hash>)>,
    /// Other agents' directories, whose entries for the installed skills are superseded by links.
    pub superseded_directories: Vec<InstallLocation>,
}

impl Changes {
    pub fn from_skip(skill: SkillId, reason: SkipReason) -> Self {
        Self { skipped: vec![SkippedSkill { skill, reason }], ..Self::default() }
    }

    pub fn from_rejection(skill: SkillId, reason: RejectionReason) -> Self {
        let rejected = RejectedSkill { skill, reason, drifted_paths: Vec::new() };
        Self { rejected: vec![rejected], ..Self::default() }
    }

    pub fn append(&mut self, other: Self) {
        self.actions.extend(other.actions);
        self.skipped.extend(other.skipped);
        self.rejected.extend(other.rejected);
        self.conflicts.extend(other.conflicts);
        self.reviews.extend(other.reviews);
        self.warnings.extend(other.warnings);
        self.notes.extend(other.notes);
        self.migrations.extend(other.migrations);
        self.compared_digests.extend(other.compared_digests);
        self.superseded_directories.extend(other.superseded_directories);
    }
}

impl SkillId {
    pub fn new(directory: &InstallDirectory, name: &SkillName) -> Self {
        let locked_source = directory.get_entry(name).map(|entry| entry.source.clone());
        Self { name: name.clone(), path: directory.get_skill_path(name), locked_source }
    }
}
