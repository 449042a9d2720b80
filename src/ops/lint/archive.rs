//! Lints the skills in an archive.

use std::path::{Path, PathBuf};

use super::error::ValidateError;
use crate::catalog::LayoutError;
use crate::catalog::scan::SkillCandidate;
use crate::lint::{InputLocation, LintInput, LintResults, Linter};
use crate::skill::SKILL_FILE;
use crate::skill::files::UnsupportedEntry;
use crate::source::{FetchError, FetchedSource, SkillFileError, SourceSkill, archive};
use crate::util::parallel;

pub fn is_archive(path: &Path) -> bool {
    archive::has_archive_extension(&path.to_string_lossy()) && path.is_file()
}

/// The path of each finding continues into the archive, as in `tea.zip/tea/SKILL.md`.
pub fn check_archive(linter: &Linter, path: &Path) -> Result<LintResults, ValidateError> {
    let mut results = LintResults::default();
    let source = match FetchedSource::open(path) {
        Ok(source) => source,
        Err(FetchError::NoSkills(_)) => return Ok(results),
        Err(cause) => {
            return Err(ValidateError::InvalidArchive { path: path.display().to_string(), cause });
        }
    };
    let skills = source.iter_skills().collect();
    for skill_results in parallel::map(skills, |skill| check_source_skill(linter, path, skill)) {
        results.merge_from(skill_results);
    }
    Ok(results)
}

fn check_source_skill(
    linter: &Linter,
    archive_path: &Path,
    source_skill: &SourceSkill,
) -> LintResults {
    let directory = archive_path.join(&source_skill.subpath);
    let rejected_entries = list_rejected_entries(source_skill, &directory);
    let mut results = match source_skill.read_skill() {
        Ok(mut skill) => {
            skill.path = directory.join(skill.path.file_name().unwrap_or_default());
            let has_authored_name = !source_skill.subpath.is_empty();
            let location = InputLocation { has_authored_name, ..InputLocation::in_memory() };
            LintResults::from_skill(
                linter,
                &LintInput::new(skill, source_skill.files.clone(), location),
                None,
            )
        }
        Err(_) if !rejected_entries.is_empty() => {
            LintResults { skill_files: vec![directory.join(SKILL_FILE)], ..LintResults::default() }
        }
        Err(error) => {
            let candidate = SkillCandidate::from_file(directory.join(SKILL_FILE));
            LintResults::from_layout_error(
                linter,
                &candidate,
                &LayoutError::Unreadable(error.kind()),
            )
        }
    };
    results.add_rejected_entries(linter, rejected_entries);
    results
}

/// The path and message of each error for which `import` rejects `skill`, unless a rule reports it.
fn list_rejected_entries(skill: &SourceSkill, directory: &Path) -> Vec<(PathBuf, String)> {
    let mut entries = Vec::new();
    for error in &skill.errors {
        let path = match error {
            SkillFileError::Entry(path, _)
            | SkillFileError::Unsupported(path, UnsupportedEntry::Escapes(_)) => path,
            SkillFileError::SymlinkExpansion => SKILL_FILE,
            SkillFileError::Unsupported(..) | SkillFileError::NoSkillFile => continue,
        };
        entries.push((directory.join(path), error.to_string()));
    }
    entries
}
