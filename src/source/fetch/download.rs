//! An archive or a `SKILL.md` at an https URL.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::local::SourceFile;
use crate::source::error::GitError;
use crate::source::tree::{self, SourceTree};
use crate::source::{FetchError, FetchOptions, Url, https};
use crate::util::parallel;

type DownloadResult = Result<Arc<SourceTree>, FetchError>;

/// Failures are cached too.
#[derive(Default)]
pub struct DownloadCache(HashMap<Url, DownloadResult>);

impl DownloadCache {
    pub fn prefetch_urls(&mut self, mut urls: HashSet<Url>, options: &FetchOptions) {
        urls.retain(|url| !self.0.contains_key(url));
        let download_url = |url: Url| (url.clone(), download_tree(&url, options));
        self.0
            .extend(parallel::map_requests(Vec::from_iter(urls), download_url).unwrap_or_default());
    }

    pub fn fetch_url(&mut self, url: &Url, options: &FetchOptions) -> DownloadResult {
        self.0.entry(url.clone()).or_insert_with(|| download_tree(url, options)).clone()
    }

    /// Downloads `url` if `git_error` shows that it is not a repository.
    pub fn fetch_non_repository(
        &mut self,
        url: &Url,
        options: &FetchOptions,
        git_error: FetchError,
    ) -> DownloadResult {
        match &git_error {
            FetchError::Git(GitError::NotSmartHttp { .. }) => self.fetch_url(url, options),
            FetchError::Status(response) => match response.status.as_u16() {
                // An object store returns these for any unknown path, as does a private repository.
                401 | 403 => self.fetch_url(url, options).map_err(|_| git_error),
                407 | 429 | 500.. => Err(git_error),
                _ => self.fetch_url(url, options),
            },
            _ => Err(git_error),
        }
    }
}

fn download_tree(url: &Url, options: &FetchOptions) -> DownloadResult {
    let temp_directory = tree::create_temp_directory()?;
    let path = &temp_directory.path().join("download");
    options.report_progress(url, || https::download_file(url, path, options))?;
    let is_markdown = url.path().to_ascii_lowercase().ends_with(".md");
    let file = SourceFile { path, title: url.title(), is_markdown, display_name: url.to_string() };
    file.unpack_tree().map(Arc::new)
}
