//! The table of other installers. Each has one file that reads its records, which are untrusted.

mod apm;
mod dotagents;
mod gh_skill;
mod npx_skills;
mod skillshare;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::{AdoptionError, RecordError};
use super::fingerprint::Fingerprint;
use crate::config::{Environment, InstallScope};
use crate::skill::{SkillFiles, is_skill_file};
use crate::source::SourceSpec;
use crate::util::hash::Hash;
use crate::util::paths;

/// If two installers record one skill, the first wins. `gh skill` also writes the personal lockfile
/// of `npx skills`, with less detail.
pub(super) const INSTALLERS: [&Installer; 5] = [
    &gh_skill::INSTALLER,
    &npx_skills::INSTALLER,
    &apm::INSTALLER,
    &dotagents::INSTALLER,
    &skillshare::INSTALLER,
];

pub struct Installer {
    /// The value in JSON output.
    pub id: &'static str,
    pub display_name: &'static str,
    pub(super) storage: RecordStorage,
    /// Whether it does not copy the file at this path of a skill.
    pub(super) is_omitted: fn(&str) -> bool,
    /// Reverts what it changes in every skill, given the installed files and those of the source.
    pub(super) revert_changes: fn(&mut SkillFiles, &SkillFiles) -> io::Result<()>,
}

/// In each function, the `&Path` is the project directory or the home directory.
pub(super) enum RecordStorage {
    Lockfile {
        /// The first of these paths that exists is read.
        list_paths: fn(&Environment, InstallScope, &Path) -> Vec<PathBuf>,
        parse_records: fn(&str, &Path) -> Result<Vec<Record>, RecordError>,
    },
    /// In each skill. The second `&Path` is the skill's directory.
    Skill { read_origin: fn(&Path, &Path) -> Option<Result<Origin, AdoptionError>> },
}

pub(super) struct Record {
    /// The name of the installed directory.
    pub name: String,
    pub origin: Result<Origin, AdoptionError>,
}

/// What an installer recorded about the installed version of a skill.
pub struct Origin {
    /// Without a commit. Its subpath is where to search for the skill by name.
    pub spec: SourceSpec,
    /// `None` if the skill must be found by its name.
    pub subpath: Option<String>,
    pub commit: Option<String>,
    pub fingerprint: Option<Fingerprint>,
    /// The files as they were installed, by path within the skill. Empty if they are not recorded.
    pub file_hashes: BTreeMap<String, Hash>,
}

impl Installer {
    /// One that copies a skill unchanged.
    const fn new(id: &'static str, display_name: &'static str, storage: RecordStorage) -> Self {
        Self { id, display_name, storage, is_omitted: |_| false, revert_changes: |_, _| Ok(()) }
    }
}

impl Record {
    /// Deserializes each entry separately, so that an invalid one does not hide the others.
    fn from_entries<T: DeserializeOwned>(
        entries: BTreeMap<String, Value>,
        to_origin: impl Fn(T) -> Result<Origin, AdoptionError>,
    ) -> Vec<Self> {
        let parse_origin = |value| match serde_json::from_value(value) {
            Ok(entry) => to_origin(entry),
            Err(error) => Err(AdoptionError::InvalidRecord(error.into())),
        };
        entries
            .into_iter()
            .map(|(name, value)| Self { name, origin: parse_origin(value) })
            .collect()
    }
}

impl Origin {
    fn from_spec(spec: SourceSpec) -> Self {
        Self { spec, subpath: None, commit: None, fingerprint: None, file_hashes: BTreeMap::new() }
    }

    /// `address` is a URL or an absolute path.
    fn from_repository(address: &str, revision: Option<&str>) -> Result<Self, AdoptionError> {
        let revision = revision.filter(|name| !matches!(*name, "" | "HEAD"));
        Ok(Self::from_spec(if Path::new(address).is_absolute() {
            SourceSpec::from_repository_path(address.as_ref(), revision)?
        } else {
            SourceSpec::from_git_url(address, revision)?
        }))
    }

    fn from_directory(base: &Path, path: &str) -> Self {
        Self::from_spec(SourceSpec::from_path(paths::normalize_path(&base.join(path))))
    }

    /// `path` is that of the skill's directory or of its `SKILL.md`.
    fn with_path(mut self, path: Option<&str>) -> Result<Self, AdoptionError> {
        if let Some(path) = path {
            let is_file = is_skill_file(&paths::get_file_name(path.as_ref()));
            let directory =
                if is_file { path.rsplit_once('/').unwrap_or_default().0 } else { path };
            self.subpath = Some(self.spec.clone().with_subpath(directory)?.subpath);
        }
        Ok(self)
    }

    fn with_commit(self, commit: Option<String>) -> Result<Self, AdoptionError> {
        if let Some(commit) = &commit {
            self.spec.clone().with_commit(commit)?;
        }
        Ok(Self { commit, ..self })
    }
}

fn format_repository_url(host: &str, repository: &str) -> String {
    format!("https://{host}/{}.git", repository.trim_end_matches(".git"))
}
