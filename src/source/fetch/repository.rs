//! A commit of a git repository, of which only the selected skills are fetched completely.

use std::collections::HashSet;

use crate::source::discover::discover_skills;
use crate::source::error::GitError;
use crate::source::git::{self, Checkout, RepositoryCache, Request};
use crate::source::{
    FetchError, FetchedSource, ResolvedLocation, ResolvedSource, Revision, SourceSkill, SourceSpec,
    SourceWarning, Url,
};

/// The skills and packs that a caller needs, by the names that a user would give.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub skills: &'a [String],
    pub packs: &'a [String],
}

impl Selection<'_> {
    /// The subpaths of the selected skills and their duplicates; `None` if a name is unknown.
    fn resolve_subpaths(self, fetched: &FetchedSource) -> Option<Vec<String>> {
        let mut names = HashSet::new();
        for name in self.skills {
            names.insert(&fetched.find_by_name(name)?.name);
        }
        for name in self.packs {
            let pack = fetched.find_pack(name)?;
            names.extend(fetched.iter_pack_skills(pack).map(|skill| &skill.name));
        }
        let skills = fetched.iter_skills().chain(&fetched.embedded);
        let selected = skills.filter(|skill| names.contains(&skill.name));
        Some(selected.map(|skill| skill.subpath.clone()).collect())
    }
}

pub struct FetchedCommit<'a> {
    /// The index in the [`RepositoryCache`].
    repository: usize,
    spec: &'a SourceSpec,
    source: ResolvedSource,
}

/// Fetches `commit`, or else the commit that `revision` points to.
pub fn fetch_commit<'a>(
    cache: &mut RepositoryCache,
    spec: &'a SourceSpec,
    url: &Url,
    revision: &Revision,
    commit: Option<&str>,
) -> Result<FetchedCommit<'a>, FetchError> {
    let mut subpath = spec.subpath.clone();
    let mut name = revision.get_name().map(String::from);
    if let Revision::WithPath(revision_and_path) = revision {
        let (split_name, split_path) = cache.split_revision(url, revision_and_path)?;
        name = Some(split_name);
        if subpath.is_empty() {
            subpath = split_path;
        }
    }
    let repository = match cache.fetch_revision(url, commit.or(name.as_deref())) {
        Err(FetchError::NoRevision { url, revision: fragment })
            if matches!(revision, Revision::Fragment(_)) =>
        {
            return Err(FetchError::UnknownFragment { url, fragment });
        }
        result => result?,
    };
    let commit = cache.get_commit(repository).into();
    let location = ResolvedLocation::Git { url: url.clone(), revision: name, commit };
    Ok(FetchedCommit { repository, spec, source: ResolvedSource { location, subpath } })
}

impl FetchedCommit<'_> {
    /// Widens the request until it covers `selection`: the commit, its submodules, then everything.
    pub fn discover_selected(
        &self,
        cache: &mut RepositoryCache,
        selection: Option<Selection>,
    ) -> Result<FetchedSource, FetchError> {
        let subpath = &self.source.subpath;
        for searches_submodules in [false, true] {
            let Some(selection) = selection else { break };
            // Only a search of the submodules finds every member of a pack.
            if !searches_submodules && !selection.packs.is_empty() {
                continue;
            }
            let request = Request { subpath, skills: Some(&[]), searches_submodules };
            let checkout = git::unpack_commit(cache, self.repository, request)?;
            if checkout.is_complete {
                return self.discover_checkout(checkout);
            }
            let Ok(fetched) = self.discover_checkout(checkout) else { continue };
            let Some(subpaths) = selection.resolve_subpaths(&fetched) else { continue };
            let is_incomplete =
                |skill: &SourceSkill| skill.is_deferred() && subpaths.contains(&skill.subpath);
            if !fetched.iter_skills().chain(&fetched.embedded).any(is_incomplete) {
                return Ok(fetched);
            }
            let request = Request { skills: Some(&subpaths), ..request };
            return self.discover_checkout(git::unpack_commit(cache, self.repository, request)?);
        }
        let request = Request { subpath, skills: None, searches_submodules: true };
        self.discover_checkout(git::unpack_commit(cache, self.repository, request)?)
    }

    fn discover_checkout(&self, checkout: Checkout) -> Result<FetchedSource, FetchError> {
        let mut failures = checkout.submodule_errors.into_iter();
        match discover_skills(checkout.tree, self.spec, self.source.clone()) {
            Ok(mut fetched) => {
                fetched.warnings.extend(failures.map(SourceWarning::SubmoduleUnavailable));
                Ok(fetched)
            }
            // The skills may be in a submodule that could not be fetched.
            Err(error) => match failures.next() {
                Some(failure) => Err(GitError::Submodule(failure).into()),
                None => Err(error),
            },
        }
    }
}
