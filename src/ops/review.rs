//! What a user reads before a skill is installed, updated or enabled.

use std::collections::HashSet;

use super::{Diagnostic, ErrorKind, OpsContext, OpsError};
use crate::agents::AgentSpec;
use crate::audit::{Capabilities, Facts, collect_facts};
use crate::lint::{Finding, ReviewError, ReviewLinter};
use crate::lockfile::{FileChange, FileChecksums};
use crate::skill::SkillFiles;
use crate::util::parallel;

/// The number of reviews that are computed in parallel and held in memory at once.
const BATCH_SIZE: usize = 64;

/// The summary of one skill.
pub struct SkillReview<'a> {
    pub name: &'a str,
    pub files: &'a SkillFiles,
    pub description: Option<String>,
    pub facts: Facts,
    /// Safety findings first, with paths relative to the skill.
    pub findings: Vec<Finding>,
}

/// The difference between two versions of a skill.
pub struct SkillDiff {
    pub file_changes: Vec<FileChange>,
    /// What the new version can do that the old one could not.
    pub new_capabilities: Capabilities,
    pub new_findings: Vec<Finding>,
}

impl Diagnostic for ReviewError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Read(_) => ErrorKind::Io,
            Self::Lint(_) => ErrorKind::InvalidInput,
        }
    }
}

pub struct Reviewer {
    linter: ReviewLinter,
}

impl Reviewer {
    /// Reviews skills as they will be once installed for `agents`, under the project's limits.
    pub fn new(context: &OpsContext, agents: &[&'static AgentSpec]) -> Result<Self, OpsError> {
        Ok(Self { linter: ReviewLinter::new(agents, context.load_config()?.limits)? })
    }

    pub fn review_skill<'a>(
        &self,
        name: &'a str,
        files: &'a SkillFiles,
    ) -> Result<SkillReview<'a>, OpsError> {
        let skill = files.parse_skill(name)?;
        Ok(SkillReview {
            name,
            files,
            description: skill.get_description().map(String::from),
            facts: collect_facts(&skill, files),
            findings: self.linter.lint_skill(name, files)?,
        })
    }

    /// Reviews `skills`, each a name and its files, lazily and in order.
    pub fn iter_reviews<'a>(
        &self,
        skills: &[(&'a str, &'a SkillFiles)],
    ) -> impl Iterator<Item = Result<SkillReview<'a>, OpsError>> {
        skills.chunks(BATCH_SIZE).flat_map(|batch| {
            parallel::map(batch.to_vec(), |(name, files)| self.review_skill(name, files))
        })
    }

    /// If `old_files` cannot be read as a skill, every capability and finding is new.
    pub fn compare_versions(
        &self,
        name: &str,
        old_files: &SkillFiles,
        new_files: &SkillFiles,
    ) -> Result<SkillDiff, OpsError> {
        let SkillReview { facts, mut findings, .. } = self.review_skill(name, new_files)?;
        let mut old_facts = Facts::default();
        // Both versions resolve outside files in one source, so only new references are reported.
        let old_files = SkillFiles { source: new_files.source.clone(), ..old_files.clone() };
        if let Ok(old_review) = self.review_skill(name, &old_files) {
            old_facts = old_review.facts;
            let old_findings: HashSet<_> = old_review
                .findings
                .iter()
                .map(|finding| (&finding.path, &finding.message))
                .collect();
            findings.retain(|finding| !old_findings.contains(&(&finding.path, &finding.message)));
        }
        Ok(SkillDiff {
            file_changes: FileChecksums::from_files(&old_files)?.find_changes(new_files)?,
            new_capabilities: Capabilities::from_facts(&facts.list_additions(&old_facts)),
            new_findings: findings,
        })
    }
}
