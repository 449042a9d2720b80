//! Shows how imported skills, or their sources, differ from the locked versions.

use std::io;

use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use super::install::open_directories;
use super::update::select_skills;
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::audit::read_reviewable_text;
use crate::install::{
    Comparison, ComparisonTarget, RejectedSkill, RejectionReason, SkillId, SourceCache,
    compare_with_locked,
};
use crate::lint::credentials;
use crate::lockfile::{FileChange, LockEntry, LockedSource};
use crate::skill::files::SkillFile;

/// A diff that takes longer than this is still correct, but may not be minimal.
pub const DIFF_TIMEOUT: std::time::Duration = std::time::Duration::from_millis(500);

pub struct DiffOptions {
    /// Names, paths or globs. Empty for every imported skill.
    pub names: Vec<String>,
    pub target: ComparisonTarget,
}

/// The result of `skills diff`.
#[derive(Default, Serialize, JsonSchema)]
pub struct DiffReport {
    /// The number of skills that were compared.
    #[serde(rename = "compared")]
    pub compared_count: usize,
    /// Each skill that differs.
    pub skills: Vec<DiffRow>,
    /// Each skill that could not be compared.
    pub failures: Vec<DiffFailure>,
}

#[derive(Serialize, JsonSchema)]
pub struct DiffRow {
    /// The name of the installed directory.
    pub name: String,
    /// The skill's directory.
    pub path: String,
    /// Whether the differences are exactly the skill's accepted patch.
    #[serde(rename = "accepted")]
    pub is_accepted: bool,
    /// The files that differ.
    pub files: Vec<FileDiff>,
    #[serde(skip)]
    pub comparison: Comparison,
}

#[derive(Serialize, JsonSchema)]
pub struct FileDiff {
    #[serde(flatten)]
    pub change: FileChange,
    /// The hunks of a unified diff, with credentials masked. Null for a binary or excluded file.
    pub diff: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct DiffFailure {
    /// The name of the installed directory.
    pub name: String,
    /// Why the skill could not be compared.
    pub reason: String,
    #[serde(skip)]
    pub error: OpsError,
}

/// One skill could not be compared with its source or its locked version.
#[derive(Debug, thiserror::Error)]
#[error("cannot compare `{}`: {}", .0.skill.name, .0.reason)]
pub(super) struct ComparisonError(RejectedSkill);

impl ComparisonError {
    pub fn new(skill: SkillId, reason: RejectionReason) -> Self {
        Self(RejectedSkill { skill, reason, drifted_paths: Vec::new() })
    }
}

impl Diagnostic for ComparisonError {
    fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        self.0.build_hints(context)
    }
}

/// The report reads the files in `sources`, so they must outlive it.
pub fn diff_skills(
    context: &OpsContext,
    sources: &mut SourceCache,
    options: &DiffOptions,
) -> Result<DiffReport, OpsError> {
    let directories = open_directories(context)?;
    let selected = select_skills(context, &directories, &options.names)?;
    let mut report = DiffReport::default();
    for directory in &directories {
        for (name, entry) in &directory.lockfile.skills {
            let path = directory.get_skill_path(name);
            // Neither has a version in a source.
            if matches!(entry.source, LockedSource::Symlink(_) | LockedSource::Draft)
                || !options.names.is_empty() && !selected.contains_key(&path)
            {
                continue;
            }
            match compare_with_locked(directory, name, entry, options.target, sources) {
                Ok(comparison) => {
                    report.compared_count += 1;
                    if !comparison.changes.is_empty() {
                        let path = context.environment.format_path(&path);
                        report.skills.push(build_row(name, path, entry, comparison)?);
                    }
                }
                Err(reason) => {
                    let skill = SkillId::new(directory, name);
                    report.failures.push(DiffFailure {
                        name: name.to_string(),
                        reason: reason.to_string(),
                        error: ComparisonError::new(skill, reason).into(),
                    });
                }
            }
        }
    }
    Ok(report)
}

fn build_row(
    name: &str,
    path: String,
    entry: &LockEntry,
    comparison: Comparison,
) -> io::Result<DiffRow> {
    let Comparison { old_files, new_files, changes } = &comparison;
    let mut files = Vec::new();
    for change in changes {
        let texts = read_masked_texts(old_files.get(&change.path), new_files.get(&change.path))?;
        let texts = texts.filter(|_| !new_files.is_excluded_or_unsupported(&change.path));
        let diff = texts.map(|[old_text, new_text]| {
            let diff =
                TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&*old_text, &*new_text);
            diff.unified_diff().to_string()
        });
        files.push(FileDiff { change: change.clone(), diff });
    }
    let is_accepted = entry.get_expected_files().find_changes(new_files)?.is_empty();
    Ok(DiffRow { name: name.into(), path, is_accepted, files, comparison })
}

/// Both versions of a file as they may be shown: with LF line endings and masked credentials. An
/// absent file is empty. `None` if either is binary.
pub fn read_masked_texts(
    old_file: Option<&SkillFile>,
    new_file: Option<&SkillFile>,
) -> io::Result<Option<[String; 2]>> {
    let read_text =
        |file: Option<&SkillFile>| file.map_or(Ok(Some(String::new())), read_reviewable_text);
    let (Some(old_text), Some(new_text)) = (read_text(old_file)?, read_text(new_file)?) else {
        return Ok(None);
    };
    let [mut old_text, mut new_text] = [old_text, new_text].map(|text| text.replace("\r\n", "\n"));
    credentials::mask_versions(&mut old_text, &mut new_text);
    Ok(Some([old_text, new_text]))
}
