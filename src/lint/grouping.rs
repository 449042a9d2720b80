//! Merges the findings of different files that have one cause, so that each is reported once.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::Finding;
use super::results::{LintResults, SkillIndex};
use super::rules::markdown::NEVER_CLOSED_MESSAGE;
use super::severity::Severity;
use crate::util::paths;

/// Rules whose findings follow from one convention of a repository, whatever their messages.
const CONVENTION_RULES: [&str; 10] = [
    "accidental-argument",
    "allowed-tools-style",
    "grouped-skill",
    "name-invalid",
    "name-mismatch",
    "outside-reference",
    "script-not-executable",
    "too-many-lines",
    "too-many-tokens",
    "unclosed-code-block",
];
/// The number of skills from which the warnings of a convention rule, or name errors, are one finding.
const MIN_CONVENTION_SKILLS: usize = 3;
/// The number of skills from which any other equal warnings or errors are one finding.
const MIN_REPEAT_SKILLS: usize = 10;
/// The number of names that a directory of skills must share with another to be its mirror.
const MIN_MIRRORED_SKILLS: usize = 5;
const VENDOR_DIRECTORIES: [&str; 4] = ["vendor", "vendored", "third_party", "third-party"];

/// A finding, and the directory of the skill that contains it.
struct Member<'a> {
    finding: &'a Finding,
    skill_directory: Option<&'a Path>,
    is_in_copy: bool,
}

/// The rule and the severity, and the message unless it does not distinguish causes.
type Cause<'a> = (&'static str, Severity, Option<&'a str>);

#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'a> {
    /// A cause that many skills share.
    Common(Cause<'a>),
    /// A cause in the file with this relative path, in skills with this directory name.
    SameFile(Cause<'a>, &'a OsStr, &'a Path),
    /// The findings of one rule and severity that only copies have.
    Copies(&'static str, Severity),
}

impl<'a> Member<'a> {
    fn get_cause(&self) -> Cause<'a> {
        let Finding { rule, severity, message, .. } = self.finding;
        let is_convention = *severity == Severity::Note
            || CONVENTION_RULES.contains(&rule.name) && message != NEVER_CLOSED_MESSAGE;
        (rule.name, *severity, (!is_convention).then_some(message.as_str()))
    }

    fn build_file_key(&self) -> Option<GroupKey<'a>> {
        let directory = self.skill_directory?;
        let relative_path = self.finding.path.strip_prefix(directory).ok()?;
        Some(GroupKey::SameFile(self.get_cause(), directory.file_name()?, relative_path))
    }
}

impl LintResults {
    /// Moves each finding whose cause another file has into that finding's `related`. `root` is
    /// the repository. Call this last: suppressions and baselines apply to ungrouped findings.
    pub fn group_findings(&mut self, root: &Path) {
        if self.findings.len() < 2 {
            return;
        }
        let merges = self.plan_merges(root);
        let mut findings: Vec<_> = self.findings.drain(..).map(Some).collect();
        for (index, leader_index) in merges {
            if index != leader_index
                && let Some(finding) = findings[index].take()
                && let Some(leader) = &mut findings[leader_index]
            {
                leader.related.push(finding);
            }
        }
        self.findings.extend(findings.into_iter().flatten());
    }

    /// Pairs the index of a finding with that of the one that represents its group, originals first.
    fn plan_merges(&self, root: &Path) -> Vec<(usize, usize)> {
        let skill_index = SkillIndex::new(&self.skill_files);
        let mirrored_skills = find_mirrored_skills(&self.skill_files);
        let mut members = Vec::new();
        for finding in &self.findings {
            let skill_directory = skill_index.find_directory(&finding.path);
            let is_in_copy = skill_directory.is_some_and(|directory| {
                mirrored_skills.contains(directory) || is_vendored(directory, root)
            });
            members.push(Member { finding, skill_directory, is_in_copy });
        }
        let mut skills_by_cause = FxHashMap::<_, FxHashSet<_>>::default();
        for member in &members {
            skills_by_cause.entry(member.get_cause()).or_default().extend(member.skill_directory);
        }

        // An original precedes its copies, and the first of a group represents it.
        let mut order: Vec<_> = (0..members.len()).collect();
        order.sort_by_cached_key(|&index| {
            let Member { finding, skill_directory, is_in_copy } = members[index];
            (is_in_copy, skill_directory.map(rank_directory), Reverse(finding.excess))
        });
        let mut leaders = FxHashMap::<GroupKey, usize>::default();
        let mut merges = Vec::new();
        for index in order {
            let member = &members[index];
            let Some(file_key) = member.build_file_key() else { continue };
            let cause = member.get_cause();
            if skills_by_cause[&cause].len() >= get_min_skill_count(cause) {
                merges.push((index, *leaders.entry(GroupKey::Common(cause)).or_insert(index)));
            } else if member.is_in_copy && !leaders.contains_key(&file_key) {
                let key = GroupKey::Copies(cause.0, cause.1);
                merges.push((index, *leaders.entry(key).or_insert(index)));
            } else {
                let leader_index = *leaders.entry(file_key).or_insert(index);
                if members[leader_index].skill_directory != member.skill_directory {
                    merges.push((index, leader_index));
                }
            }
        }
        merges
    }
}

fn get_min_skill_count(cause: Cause) -> usize {
    match cause {
        (_, Severity::Note, _) => 2,
        (_, Severity::Warning, None) | ("name-invalid" | "name-mismatch", ..) => {
            MIN_CONVENTION_SKILLS
        }
        _ => MIN_REPEAT_SKILLS,
    }
}

/// Orders an original before its copies, which are deeper or in an agent's hidden directory.
fn rank_directory(directory: &Path) -> (usize, usize) {
    let hidden_count = directory.iter().filter(|name| name.as_encoded_bytes().starts_with(b"."));
    (directory.iter().count(), hidden_count.count())
}

fn is_vendored(directory: &Path, root: &Path) -> bool {
    paths::get_parent(directory).strip_prefix(root).is_ok_and(|relative_path| {
        relative_path.iter().any(|name| VENDOR_DIRECTORIES.iter().any(|vendor| name == *vendor))
    })
}

/// The skills of translations and of other agents' copies: those whose name occurs in a better
/// ranked directory, if that holds for at least half of the skills beside them.
fn find_mirrored_skills(skill_files: &[PathBuf]) -> FxHashSet<&Path> {
    let mut skills_by_parent = FxHashMap::<&Path, Vec<&Path>>::default();
    for file in skill_files {
        let directory = paths::get_parent(file);
        skills_by_parent.entry(paths::get_parent(directory)).or_default().push(directory);
    }
    let mut collections = Vec::from_iter(skills_by_parent);
    collections.sort_by_cached_key(|&(parent, ref skills)| {
        (rank_directory(parent), Reverse(skills.len()), parent)
    });
    let mut seen_names = FxHashSet::default();
    let mut mirrored_skills = FxHashSet::default();
    for (_, mut skills) in collections {
        let skill_count = skills.len();
        skills.retain(|directory| !seen_names.insert(directory.file_name()));
        if skills.len() >= MIN_MIRRORED_SKILLS && skills.len() * 2 >= skill_count {
            mirrored_skills.extend(skills);
        }
    }
    mirrored_skills
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::rules::find_rule;

    #[test]
    fn convention_rules_are_registered() {
        for name in CONVENTION_RULES {
            find_rule(name).unwrap();
        }
    }
}
