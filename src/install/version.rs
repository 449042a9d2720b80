//! Converts between a fetched skill and its lock entry, in both directions.

use std::path::PathBuf;

use super::directory::InstallDirectory;
use super::error::RejectionReason;
use super::{drafts, private_query};
use crate::config::Environment;
use crate::lockfile::{
    FileChecksums, LockEntry, LockedPath, LockedRepository, LockedSource, LockedUrl, SkillName,
};
use crate::skill::SkillFiles;
use crate::source::{ResolvedLocation, SourceSkill, SourceSpec, Url};

/// One version of a skill, ready to install.
#[derive(Clone, Debug)]
pub struct ResolvedSkill {
    pub name: SkillName,
    pub files: SkillFiles,
    pub entry: LockEntry,
    /// The local source, if it is outside the project and the lockfile therefore omits it.
    pub(super) external_path: Option<PathBuf>,
    /// The query of the source's URL, if the lockfile omits it.
    pub(super) private_query: Option<String>,
}

impl ResolvedSkill {
    /// The version that installs `files`, which come from `skill`, as `name` in `directory`.
    pub fn new(
        directory: &InstallDirectory,
        skill: &SourceSkill,
        name: SkillName,
        files: SkillFiles,
    ) -> Result<Self, RejectionReason> {
        let mut external_path = None;
        let source = match &skill.source.location {
            ResolvedLocation::Git { url, revision, commit } => {
                let path = url.to_local_path();
                let repository = match path.as_deref().map(|path| directory.to_locked_path(path)) {
                    Some(LockedPath::Project(path)) => {
                        // The leading dot distinguishes a path from `host:path`.
                        let prefix = if path.starts_with('.') { "" } else { "./" };
                        LockedRepository::Path(LockedPath::Project(format!("{prefix}{path}")))
                    }
                    _ if url.is_from_path() => {
                        external_path = path;
                        LockedRepository::Path(LockedPath::External)
                    }
                    _ => LockedRepository::Url(to_locked_url(url)),
                };
                LockedSource::Git {
                    repository,
                    revision: revision.clone(),
                    commit: commit.parse()?,
                }
            }
            ResolvedLocation::Https(url) => LockedSource::Https(to_locked_url(url)),
            ResolvedLocation::Local(path) if drafts::is_draft(directory.environment, path) => {
                LockedSource::Draft
            }
            ResolvedLocation::Local(path) => {
                let locked_path = directory.to_locked_path(path);
                if locked_path == LockedPath::External {
                    external_path = Some(path.clone());
                }
                LockedSource::Local(locked_path)
            }
        };
        let mut entry = LockEntry::new(source, FileChecksums::from_files(&files)?);
        if entry.source != LockedSource::Draft {
            entry.subpath = skill.subpath.parse()?;
        }
        if *name != *skill.name {
            entry.renamed_from = Some(skill.name.clone());
        }
        let private_query =
            skill.source.get_url().and_then(Url::get_private_query).map(String::from);
        Ok(Self { name, files, entry, external_path, private_query })
    }

    /// The source for a review, which names a path that the lockfile omits.
    pub fn format_source(&self, environment: &Environment) -> String {
        let Some(path) = &self.external_path else { return self.entry.source.to_string() };
        let revision = self.entry.source.get_revision().map(|revision| format!("#{revision}"));
        let path = environment.format_path(path);
        format!("{path}{} (outside the project)", revision.unwrap_or_default())
    }
}

fn to_locked_url(url: &Url) -> LockedUrl {
    LockedUrl { url: url.to_string(), has_private_query: url.get_private_query().is_some() }
}

/// The source of `entry` at its latest version, validated like user input. `None` if neither the
/// lockfile nor the manifest has a source that can be followed.
pub(super) fn get_locked_spec(
    directory: &InstallDirectory,
    name: &str,
    entry: &LockEntry,
) -> Result<Option<SourceSpec>, RejectionReason> {
    let spec = match &entry.source {
        LockedSource::Git { repository: LockedRepository::Url(locked), revision, .. } => {
            SourceSpec::from_git_url(&locked.url, revision.as_deref())?
        }
        LockedSource::Https(locked) => SourceSpec::from_https_url(&locked.url)?,
        source if source.get_address().is_none() => {
            return build_local_spec(source, directory.find_requested_path(name));
        }
        source => return build_local_spec(source, directory.resolve_local_path(source)),
    };
    if !entry.source.has_private_query() {
        return Ok(Some(spec));
    }
    // Without its query, the URL would identify another resource.
    let query = private_query::read_query(&directory.state, name, entry)?;
    Ok(Some(spec.with_private_query(&query)))
}

/// As [`get_locked_spec`], or else the path outside the project that the merge base records.
pub(super) fn get_update_spec(
    directory: &InstallDirectory,
    name: &str,
    entry: &LockEntry,
) -> Result<Option<SourceSpec>, RejectionReason> {
    if let Some(spec) = get_locked_spec(directory, name, entry)? {
        return Ok(Some(spec));
    }
    let external_path = directory.read_merge_base(name).and_then(|base| base.external_path);
    build_local_spec(&entry.source, external_path)
}

fn build_local_spec(
    source: &LockedSource,
    path: Option<PathBuf>,
) -> Result<Option<SourceSpec>, RejectionReason> {
    Ok(match (source, path) {
        (LockedSource::Git { revision, .. }, Some(path)) => {
            Some(SourceSpec::from_repository_path(&path, revision.as_deref())?)
        }
        (LockedSource::Local(_), Some(path)) => Some(SourceSpec::from_path(path)),
        _ => None,
    })
}

/// `spec` at the commit that `entry` locks, if it locks one.
pub(super) fn pin_spec(
    spec: &SourceSpec,
    entry: &LockEntry,
) -> Result<SourceSpec, RejectionReason> {
    Ok(match entry.source.get_commit() {
        Some(commit) => spec.clone().with_commit(commit)?,
        None => spec.clone(),
    })
}
