//! Whether a URL is a repository, a web page of one, or a download.

use super::page::{build_clone_url, parse_page};
use super::repository_name::parse_repository_name;
use crate::source::archive::has_archive_extension;
use crate::source::{Revision, SourceError, SourceLocation, SourceSpec, Url};

pub fn parse_url(text: &str) -> Result<SourceSpec, SourceError> {
    let url = Url::parse(text)?;
    let build_git_spec = |url, revision| {
        SourceSpec::from_location(SourceLocation::Git { url, revision, commit: None })
    };
    let is_archive = has_archive_extension(url.path());
    if !is_archive && let Some(source) = parse_page(&url)? {
        return Ok(source);
    }
    let is_github = url.is_web() && url.host() == "github.com";
    let is_download = is_file_name(url.path())
        || url.host() == "codeload.github.com"
        || is_github && url.path().contains("/releases/download/")
        || url.has_query() && url.may_be_file();
    match url.path().strip_prefix('/') {
        _ if url.is_https() && is_download => {
            Ok(SourceSpec::from_location(SourceLocation::Https(url)))
        }
        _ if url.is_web() && is_download => Err(SourceError::NotHttps),
        Some(path) if is_github => {
            let shorthand = parse_repository_name(url.host(), path)?;
            let repository = build_clone_url(&url, shorthand.get_url().map_or(path, Url::path))?;
            Ok(SourceSpec {
                location: build_git_spec(repository, Revision::Default).location,
                ..shorthand
            })
        }
        Some(_) if url.is_forge() && url.has_query() => {
            Ok(build_git_spec(url.with_path(url.path())?, Revision::Default))
        }
        _ => match url.to_local_path().filter(|path| is_file_name(url.path()) && path.is_file()) {
            Some(file) => Ok(SourceSpec::from_path(file)),
            None => Ok(build_git_spec(url, Revision::Default)),
        },
    }
}

pub fn is_file_name(path: &str) -> bool {
    has_archive_extension(path) || path.to_ascii_lowercase().ends_with(".md")
}
