//! Finds the version of a skill that an installer copied, which is the base of the next merge.

use std::io;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::error::AdoptionError;
use super::installers::{Installer, Origin};
use super::scan::ForeignSkill;
use super::similarity::{LineSet, read_contents};
use crate::lockfile::SkillName;
use crate::skill::SkillFiles;
use crate::skill::name::derive_name;
use crate::source::{
    DirectoryVersion, FetchError, Fetcher, HistoryExtent, SourceLocation, SourceSkill, VersionFile,
};

const MAX_CONCURRENT_SOURCES: usize = 8;

/// How the installed version was identified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaseMatch {
    /// The installer recorded the commit.
    Commit,
    /// The version has the hash that the installer recorded.
    Hash,
    /// No version has that hash, or none was recorded. This one differs in the fewest lines.
    Closest,
}

pub struct BaseVersion {
    /// It owns the fetched files, so it must outlive the plan.
    pub skill: SourceSkill,
    pub base_match: BaseMatch,
    /// Whether a hard limit excluded older versions from the search for the closest.
    pub is_search_truncated: bool,
    /// Whether a local source has changed, and the installed files are the only copy of the base.
    pub(super) is_only_installed: bool,
}

/// One result for each of `skills`, in order. Sources are fetched in parallel, each once.
pub fn find_base_versions(
    skills: &[ForeignSkill],
    create_fetcher: &(dyn Fn() -> Fetcher + Sync),
) -> io::Result<Vec<Result<BaseVersion, AdoptionError>>> {
    let mut groups: Vec<Vec<Search>> = Vec::new();
    let mut results = Vec::new();
    for (index, skill) in skills.iter().enumerate() {
        let search = match Search::new(index, skill) {
            Ok(search) => search,
            Err(error) => {
                results.push((index, Err(error)));
                continue;
            }
        };
        let location = &search.origin.spec.location;
        match groups.iter_mut().find(|group| group[0].origin.spec.location == *location) {
            Some(group) => group.push(search),
            None => groups.push(vec![search]),
        }
    }
    let thread_count = groups.len().clamp(1, MAX_CONCURRENT_SOURCES);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build();
    pool.map_err(io::Error::other)?.install(|| {
        let groups = groups.into_par_iter();
        results.par_extend(groups.flat_map_iter(|group| search_source(create_fetcher(), group)));
    });
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// The search for one skill's base version.
struct Search<'a> {
    index: usize,
    name: &'a str,
    installer: &'static Installer,
    origin: &'a Origin,
    installed_files: Vec<VersionFile>,
}

fn search_source(
    mut fetcher: Fetcher,
    searches: Vec<Search>,
) -> Vec<(usize, Result<BaseVersion, AdoptionError>)> {
    let mut results = Vec::new();
    let mut pending = Vec::new();
    for search in searches {
        if let Some(result) = search.find_without_history(&mut fetcher) {
            results.push((search.index, result));
            continue;
        }
        let subpath = match &search.origin.subpath {
            Some(subpath) => Ok(subpath.clone()),
            None => search.fetch_skill(&mut fetcher, None, None).map(|skill| skill.subpath),
        };
        match subpath {
            Ok(subpath) => pending.push((search, subpath)),
            Err(error) => results.push((search.index, Err(error))),
        }
    }
    // Most skills are at the latest version, which needs no history.
    for extent in [HistoryExtent::Fetched, HistoryExtent::Complete] {
        let Some((first, _)) = pending.first() else { break };
        let subpaths: Vec<_> = pending.iter().map(|(_, subpath)| subpath.clone()).collect();
        let history = match fetcher.read_history(&first.origin.spec, &subpaths, extent) {
            Ok(history) => history,
            Err(error) => {
                let indexes = pending.iter().map(|(search, _)| search.index);
                results.extend(indexes.map(|index| (index, Err(error.clone().into()))));
                break;
            }
        };
        for ((search, subpath), versions) in
            std::mem::take(&mut pending).into_iter().zip(history.versions)
        {
            let result = match search.select_version(&versions, extent) {
                Some((version, base_match)) => search
                    .fetch_skill(&mut fetcher, Some(&subpath), Some(&version.commit))
                    .map(|skill| BaseVersion {
                        is_search_truncated: history.is_truncated
                            && base_match == BaseMatch::Closest,
                        ..BaseVersion::new(skill, base_match)
                    }),
                None if extent == HistoryExtent::Fetched => {
                    pending.push((search, subpath));
                    continue;
                }
                None => Err(AdoptionError::NoSkillAtPath(subpath)),
            };
            results.push((search.index, result));
        }
    }
    results
}

impl BaseVersion {
    fn new(skill: SourceSkill, base_match: BaseMatch) -> Self {
        Self { skill, base_match, is_search_truncated: false, is_only_installed: false }
    }
}

impl<'a> Search<'a> {
    fn new(index: usize, skill: &'a ForeignSkill) -> Result<Self, AdoptionError> {
        let origin = skill.origin.as_ref().map_err(Clone::clone)?;
        skill.name.parse::<SkillName>()?;
        let path = skill.get_path();
        let installed_files = read_contents(&SkillFiles::scan(&path, &path))?;
        Ok(Self { index, name: &skill.name, installer: skill.installer, origin, installed_files })
    }

    /// `None` if the history must be searched: no commit is recorded, or the source has lost it.
    fn find_without_history(
        &self,
        fetcher: &mut Fetcher,
    ) -> Option<Result<BaseVersion, AdoptionError>> {
        if !matches!(self.origin.spec.location, SourceLocation::Git { .. }) {
            return Some(self.find_local_version(fetcher));
        }
        let commit = self.origin.commit.as_deref()?;
        match self.fetch_skill(fetcher, self.origin.subpath.as_deref(), Some(commit)) {
            Err(AdoptionError::Fetch(FetchError::NoRevision { .. })) => None,
            result => Some(result.map(|skill| BaseVersion::new(skill, BaseMatch::Commit))),
        }
    }

    /// A directory has no history, so the candidates are its content and the installed files.
    fn find_local_version(&self, fetcher: &mut Fetcher) -> Result<BaseVersion, AdoptionError> {
        let skill = self.fetch_skill(fetcher, None, None)?;
        if self.has_fingerprint(None, &read_contents(&skill.files)?) {
            return Ok(BaseVersion::new(skill, BaseMatch::Hash));
        }
        let is_only_installed = self.has_fingerprint(None, &self.installed_files);
        let base_match = if is_only_installed { BaseMatch::Hash } else { BaseMatch::Closest };
        Ok(BaseVersion { is_only_installed, ..BaseVersion::new(skill, base_match) })
    }

    fn has_fingerprint(&self, tree_id: Option<&str>, files: &[VersionFile]) -> bool {
        let fingerprint = self.origin.fingerprint.as_ref();
        fingerprint.is_some_and(|fingerprint| fingerprint.matches_version(tree_id, files))
    }

    /// Of equally close versions, the newest. `None` if `extent` is not enough to decide.
    fn select_version<'v>(
        &self,
        versions: &'v [DirectoryVersion],
        extent: HistoryExtent,
    ) -> Option<(&'v DirectoryVersion, BaseMatch)> {
        let mut candidates: Vec<_> = versions.iter().collect();
        candidates.retain(|version| self.has_fingerprint(Some(&version.tree_id), &version.files));
        let base_match = if candidates.is_empty() { BaseMatch::Closest } else { BaseMatch::Hash };
        // A hash may not cover the targets of symlinks, so an older version can have it too.
        let mut files = candidates.iter().flat_map(|version| &version.files);
        let is_decided = base_match == BaseMatch::Hash && !files.any(|file| file.is_symlinked);
        if !is_decided && extent == HistoryExtent::Fetched {
            return None;
        }
        if candidates.is_empty() {
            candidates.extend(versions);
        }
        let installed_lines = LineSet::from_files(&self.installed_files);
        let closest = candidates.into_iter().min_by_key(|version| {
            let files =
                version.files.iter().filter(|file| !(self.installer.is_omitted)(&file.path));
            LineSet::from_files(files).compute_distance(&installed_lines)
        });
        Some((closest?, base_match))
    }

    /// The skill at `subpath`, or else the one with the installed name.
    fn fetch_skill(
        &self,
        fetcher: &mut Fetcher,
        subpath: Option<&str>,
        commit: Option<&str>,
    ) -> Result<SourceSkill, AdoptionError> {
        let mut spec = self.origin.spec.clone();
        if let Some(commit) = commit {
            spec = spec.with_commit(commit)?;
        }
        if let Some(subpath) = subpath {
            let skill =
                fetcher.fetch(&spec.with_subpath(subpath)?)?.find_by_subpath(subpath).cloned();
            return skill.ok_or_else(|| AdoptionError::NoSkillAtPath(subpath.into()));
        }
        let source = fetcher.fetch_selected(&spec, &[self.name.into()], &[])?;
        let has_derived_name = |skill: &&SourceSkill| {
            let derived_name = skill.declared_name.as_deref().and_then(derive_name);
            derived_name.is_some_and(|name| name == self.name)
        };
        let skill =
            source.find_by_name(self.name).or_else(|| source.iter_skills().find(has_derived_name));
        let skill = skill.or_else(|| source.find_top_skill());
        skill.cloned().ok_or_else(|| AdoptionError::NoSkillWithName(self.name.into()))
    }
}
