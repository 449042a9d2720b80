//! What a clone or an archive has in place of content that git did not fetch: LFS pointers, and
//! the empty directories of submodules.

use super::lfs::{MAX_POINTER_BYTES, Pointer};
use super::submodule::{GITMODULES, parse_submodules};
use crate::skill::SkillFiles;
use crate::source::content_error::ContentError;
use crate::source::{FetchedSource, SkillFileError, SourceSkill, SourceWarning, entry};
use crate::util::{git, parallel};

/// Rejects each skill of `fetched` that has a placeholder, and warns of those outside any skill.
pub fn reject_placeholders(fetched: &mut FetchedSource) {
    let submodules = find_empty_submodules(fetched);
    let is_in_skill = |path| {
        fetched
            .iter_skills()
            .any(|skill| entry::strip_directory_prefix(path, &skill.subpath).is_some())
    };
    let warnings: Vec<_> = (submodules.iter().filter(|path| !is_in_skill(path)))
        .map(|path| SourceWarning::SubmoduleNotCheckedOut { path: path.clone() })
        .collect();
    fetched.warnings.extend(warnings);

    let errors = parallel::map(fetched.iter_skills().chain(&fetched.embedded).collect(), |skill| {
        find_placeholders(skill, &submodules)
    });
    for (skill, errors) in fetched
        .skills
        .iter_mut()
        .chain(&mut fetched.duplicates)
        .chain(&mut fetched.embedded)
        .zip(errors)
    {
        skill.errors.extend(errors);
    }
}

/// An error for each of `files` that is a Git LFS pointer instead of its content.
pub fn find_lfs_pointers(files: &SkillFiles) -> Vec<SkillFileError> {
    let mut errors = Vec::new();
    for file in files.files.iter().filter(|file| file.size < MAX_POINTER_BYTES) {
        if file.read_bytes().is_ok_and(|bytes| Pointer::parse(&bytes).is_some()) {
            errors.push(SkillFileError::Entry(file.path.clone(), ContentError::LfsPointer.into()));
        }
    }
    errors
}

fn find_placeholders(skill: &SourceSkill, submodules: &[String]) -> Vec<SkillFileError> {
    let mut errors = find_lfs_pointers(&skill.files);
    for path in
        submodules.iter().filter_map(|path| entry::strip_directory_prefix(path, &skill.subpath))
    {
        errors
            .push(SkillFileError::Entry(path.into(), ContentError::SubmoduleNotCheckedOut.into()));
    }
    errors
}

fn find_empty_submodules(fetched: &FetchedSource) -> Vec<String> {
    let root = fetched.get_root();
    if !root.join(GITMODULES).is_file() {
        return Vec::new();
    }
    // `--git-dir` keeps git from treating the source's own files as a repository.
    let args = ["--git-dir=", "config", "--no-includes", "--null", "--list", "--file", GITMODULES];
    let submodules = parse_submodules(&git::read_output(root, &args).unwrap_or_default());
    let is_empty = |path: &String| {
        entry::validate_path(path).is_ok()
            && entry::strip_directory_prefix(path, &fetched.source.subpath).is_some()
            && root.join(path).read_dir().is_ok_and(|mut entries| entries.next().is_none())
    };
    submodules.into_iter().map(|(path, _)| path).filter(is_empty).collect()
}
