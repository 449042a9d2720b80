//! Finds the imported skills whose current content the user has not been shown.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use crate::catalog::CatalogEntry;
use crate::lockfile::{FileChecksums, Provenance, scan_installed_files};
use crate::ops::{OpsContext, OpsError};
use crate::skill::SkillFiles;
use crate::util::fs::canonicalize_existing;
use crate::util::hash::Hash;
use crate::util::parallel;

pub struct UnreviewedSkill {
    pub name: String,
    /// The source that the lockfile records.
    pub source: String,
    pub files: SkillFiles,
    pub(super) real_directory: PathBuf,
    pub(super) digest: Hash,
}

/// Each distinct content is returned once.
pub fn find_unreviewed_skills(
    context: &OpsContext,
    entries: &[CatalogEntry],
) -> Result<Vec<UnreviewedSkill>, OpsError> {
    let mut provenance = Provenance::load(entries.iter().flat_map(CatalogEntry::iter_directories));
    // An unreadable lockfile would let its skills be enabled without a review.
    if !provenance.errors.is_empty() {
        return Err(provenance.errors.remove(0).into());
    }
    let mut imported_skills = Vec::new();
    let mut seen_directories = HashSet::new();
    for entry in entries {
        let mut directories = entry.iter_directories();
        if let Some((directory, imported)) =
            directories.find_map(|directory| Some((directory, provenance.get(directory)?)))
            && seen_directories.insert(directory)
        {
            imported_skills.push((entry, directory, imported.entry.source.to_string()));
        }
    }
    let skills = parallel::map(imported_skills, |(entry, directory, source)| {
        let files = scan_installed_files(directory);
        io::Result::Ok(UnreviewedSkill {
            name: entry.directory_name.clone(),
            source,
            digest: FileChecksums::from_files(&files)?.compute_digest(),
            real_directory: canonicalize_existing(directory),
            files,
        })
    });
    let mut skills = skills.into_iter().collect::<io::Result<Vec<_>>>()?;
    let review_log = context.locate_state_directory().open_review_log();
    let mut seen_digests = HashSet::new();
    skills.retain(|skill| !review_log.contains(skill.digest) && seen_digests.insert(skill.digest));
    Ok(skills)
}
