//! Fetches commits with the user's own git, so that their credentials, ssh and proxy settings apply.

mod credentials;
mod history;
mod lfs;
mod placeholders;
mod repository;
mod run;
mod submodule;
mod trace;
mod unpack;
mod workspace;

use std::collections::HashMap;
use std::sync::Arc;

pub use history::{DirectoryVersion, History, HistoryExtent, VersionFile, read_history};
pub use placeholders::{find_lfs_pointers, reject_placeholders};
use repository::Repository;
pub use unpack::{Checkout, unpack_commit};
pub use workspace::Request;

use super::spec::is_commit_like;
use super::{FetchError, FetchOptions, Url, entry};

/// The commits fetched so far, including those of submodules. Each is identified by its index.
pub struct RepositoryCache {
    options: Arc<FetchOptions>,
    repositories: Vec<Repository>,
    /// By URL and revision. Failures are cached too.
    indexes: HashMap<(Url, String), Result<usize, FetchError>>,
}

impl RepositoryCache {
    pub fn new(options: Arc<FetchOptions>) -> Self {
        Self { options, repositories: Vec::new(), indexes: HashMap::new() }
    }

    /// Fetches a branch, tag or commit, unless it is cached; with `None`, the default branch.
    pub fn fetch_revision(
        &mut self,
        url: &Url,
        revision: Option<&str>,
    ) -> Result<usize, FetchError> {
        let key = (url.clone(), revision.unwrap_or("HEAD").to_owned());
        if let Some(result) = self.indexes.get(&key) {
            return result.clone();
        }
        let result = Repository::fetch(&self.options, url, &key.1);
        self.insert_result(key, result)
    }

    /// Concurrent prompts would interleave, so a source that needs one is left for a later request.
    pub fn prefetch_revisions(&mut self, mut keys: Vec<(Url, String)>) {
        let mut seen_keys = std::collections::HashSet::new();
        keys.retain(|key| !self.indexes.contains_key(key) && seen_keys.insert(key.clone()));
        let parent = self.options.clone();
        let progress = Box::new(move |event: super::FetchProgress| (parent.progress)(event));
        let options = Arc::new(FetchOptions { interactive: false, progress, ..*self.options });
        let fetch_key = |key: (Url, String)| (Repository::fetch(&options, &key.0, &key.1), key);
        for (result, key) in
            crate::util::parallel::map_requests(keys, fetch_key).unwrap_or_default()
        {
            if result.is_ok() || !self.options.interactive {
                let _ = self.insert_result(key, result);
            }
        }
    }

    fn insert_result(
        &mut self,
        key: (Url, String),
        result: Result<Repository, FetchError>,
    ) -> Result<usize, FetchError> {
        let result = result.map(|repository| {
            let index = self.repositories.len();
            self.indexes.insert((key.0.clone(), repository.commit.clone()), Ok(index));
            self.repositories.push(repository);
            index
        });
        self.indexes.insert(key, result.clone());
        result
    }

    pub fn list_tags(&self, url: &Url) -> Result<Vec<String>, FetchError> {
        let refs = repository::list_refs(&self.options, url, &["--tags", "--refs", run::REMOTE])?;
        let names = refs.iter().filter_map(|(_, name)| name.strip_prefix("refs/tags/"));
        Ok(names.map(String::from).collect())
    }

    pub fn get_commit(&self, index: usize) -> &str {
        &self.repositories[index].commit
    }

    /// Splits `revision_and_path` into the longest branch or tag that is a prefix of it, and the path after that.
    pub fn split_revision(
        &self,
        url: &Url,
        revision_and_path: &str,
    ) -> Result<(String, String), FetchError> {
        let Some((first, rest)) = revision_and_path.split_once('/') else {
            return Ok((revision_and_path.into(), String::new()));
        };
        let refs = repository::list_refs(&self.options, url, &["--heads", "--tags", run::REMOTE])?;
        let names = refs.iter().filter_map(|(_, name)| name.splitn(3, '/').nth(2));
        let splits = names.filter_map(|name| {
            Some((name, entry::strip_directory_prefix(revision_and_path, name)?))
        });
        let unlisted = (first == "HEAD" || is_commit_like(first)).then_some((first, rest));
        let longest =
            splits.filter(|(name, _)| !name.is_empty()).max_by_key(|(name, _)| name.len());
        let (name, path) =
            longest.or(unlisted).ok_or_else(|| repository::build_revision_error(url, first))?;
        Ok((name.into(), path.into()))
    }
}
