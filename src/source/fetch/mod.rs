//! Resolves a [`SourceSpec`] and finds its skills. Each [`SourceLocation`] has one module here, which
//! produces a tree of files for [`discover_skills`].

mod download;
mod local;
mod plugins;
mod repository;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use download::DownloadCache;
use repository::Selection;

use super::discover::discover_skills;
use super::git::{self, History, HistoryExtent, RepositoryCache};
use super::spec::SourceError;
use super::tree::SourceTree;
use super::{
    FetchError, FetchOptions, FetchedSource, ResolvedLocation, ResolvedSource, SourceLocation,
    SourceSpec,
};

/// Fetches each repository and each URL at most once.
pub struct Fetcher {
    options: Arc<FetchOptions>,
    repositories: RepositoryCache,
    downloads: DownloadCache,
}

impl Fetcher {
    pub fn new(options: FetchOptions) -> Self {
        let options = Arc::new(options);
        let repositories = RepositoryCache::new(options.clone());
        Self { options, repositories, downloads: DownloadCache::default() }
    }

    /// Fetches the repositories among `specs` in parallel, and then the downloads.
    pub fn prefetch_sources<'a>(&mut self, specs: impl IntoIterator<Item = &'a SourceSpec>) {
        let mut keys = Vec::new();
        let mut urls = HashSet::new();
        for spec in specs {
            if let SourceLocation::Https(url) = &spec.location {
                urls.insert(url.clone());
            } else if let SourceLocation::Git { url, revision, commit } = &spec.location
                && !matches!(revision, super::Revision::WithPath(_))
            {
                let name = commit.as_deref().or(revision.get_name()).unwrap_or("HEAD");
                keys.push((url.clone(), name.to_owned()));
            }
        }
        self.repositories.prefetch_revisions(keys);
        self.downloads.prefetch_urls(urls, &self.options);
    }

    /// Every skill of `spec`. The caller selects [`SourceSpec::skill`] from them.
    pub fn fetch(&mut self, spec: &SourceSpec) -> Result<FetchedSource, FetchError> {
        self.fetch_source(spec, None)
    }

    /// As [`Self::fetch`], but only `skills` and the members of `packs` are certain to be complete.
    /// In a git source, any other can be [deferred](super::SourceSkill::is_deferred), or absent if
    /// it is in a submodule.
    pub fn fetch_selected(
        &mut self,
        spec: &SourceSpec,
        skills: &[String],
        packs: &[String],
    ) -> Result<FetchedSource, FetchError> {
        self.fetch_source(spec, Some(Selection { skills, packs }))
    }

    /// The names of the tags of the repository at `url`.
    pub fn list_tags(&self, url: &super::Url) -> Result<Vec<String>, FetchError> {
        self.repositories.list_tags(url)
    }

    /// The versions of each of `subpaths` in the history of the ref of `spec`.
    pub fn read_history(
        &mut self,
        spec: &SourceSpec,
        subpaths: &[String],
        extent: HistoryExtent,
    ) -> Result<History, FetchError> {
        let SourceLocation::Git { url, revision, .. } = &spec.location else {
            return Err(SourceError::NotGit.into());
        };
        let index = self.repositories.fetch_revision(url, revision.get_name())?;
        git::read_history(&mut self.repositories, index, subpaths, extent)
    }

    fn fetch_source(
        &mut self,
        spec: &SourceSpec,
        selection: Option<Selection>,
    ) -> Result<FetchedSource, FetchError> {
        let (tree, location) = match &spec.location {
            SourceLocation::Local(path) => {
                (Arc::new(local::open_path(path)?), ResolvedLocation::Local(path.clone()))
            }
            SourceLocation::Https(url) => (
                self.downloads.fetch_url(url, &self.options)?,
                ResolvedLocation::Https(url.clone()),
            ),
            SourceLocation::Git { url, revision, commit } => {
                let cache = &mut self.repositories;
                match repository::fetch_commit(cache, spec, url, revision, commit.as_deref()) {
                    Ok(commit) => return commit.discover_selected(cache, selection),
                    Err(error) if spec.may_be_download() => {
                        let tree =
                            self.downloads.fetch_non_repository(url, &self.options, error)?;
                        (tree, ResolvedLocation::Https(url.clone()))
                    }
                    Err(error) => return Err(error),
                }
            }
        };
        discover_plain_tree(tree, spec, location)
    }
}

/// Finds the skills in a tree that git did not write, and that may therefore have placeholders.
fn discover_plain_tree(
    tree: Arc<SourceTree>,
    spec: &SourceSpec,
    location: ResolvedLocation,
) -> Result<FetchedSource, FetchError> {
    let source = ResolvedSource { location, subpath: spec.subpath.clone() };
    let mut fetched = discover_skills(tree, spec, source)?;
    git::reject_placeholders(&mut fetched);
    Ok(fetched)
}

impl FetchedSource {
    /// Reads a local directory, `SKILL.md` or archive.
    pub fn open(path: &Path) -> Result<Self, FetchError> {
        Fetcher::new(FetchOptions::default()).fetch(&SourceSpec::from_path(path.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fetcher_is_send_and_sync() {
        let fetcher = Arc::new(Fetcher::new(FetchOptions::default()));
        assert!(std::thread::spawn(move || drop(fetcher)).join().is_ok());
    }
}
