//! The URL of a submodule, which is untrusted input.

use std::path::Path;

use super::repository::Repository;
use crate::source::error::SubmoduleError;
use crate::source::{FetchError, SourceSpec, Url, https};

pub const GITMODULES: &str = ".gitmodules";

/// The path and URL of each submodule in the output of `git config --null --list`.
pub fn parse_submodules(listing: &[u8]) -> Vec<(String, String)> {
    let listing = String::from_utf8_lossy(listing);
    let settings = listing.split('\0').filter_map(|record| record.split_once('\n'));
    let settings: std::collections::BTreeMap<_, _> = settings.collect();
    let submodules = settings.iter().filter_map(|(key, path)| {
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        let url = settings.get(format!("submodule.{name}.url").as_str())?;
        Some((path.trim_end_matches('/').to_owned(), (*url).to_owned()))
    });
    submodules.collect()
}

/// The validated URL of the submodule at `path` in `parent`.
pub fn find_url(parent: &Repository, path: &str) -> Result<Url, SubmoduleError> {
    let blob = format!("{}:{GITMODULES}", parent.commit);
    let args = ["config", "--no-includes", "--null", "--list", "--blob", &blob];
    let submodules = parse_submodules(&parent.runner.run_local(&args).unwrap_or_default());
    let submodule = submodules.iter().find(|(submodule_path, _)| submodule_path == path);
    let (_, text) = submodule.ok_or(SubmoduleError::NoUrl)?;

    let parent_url = &parent.runner.url;
    let url = resolve_url(parent_url, text)?;
    if !is_local(parent_url) {
        https::check_referenced_url(&url, Some(parent_url), &parent.runner.options)?;
    }
    Ok(url)
}

fn resolve_url(parent: &Url, text: &str) -> Result<Url, SubmoduleError> {
    let is_relative = text.starts_with("./") || text.starts_with("../");
    // On Windows, git reads `c:name` as a path.
    let is_path = Path::new(text).has_root() || text.get(1..2) == Some(":");
    let source = if is_relative {
        SourceSpec::from_git_url(&join_url(parent, text)?, None)
    } else if is_path {
        SourceSpec::from_repository_path(Path::new(text), None)
    } else {
        SourceSpec::from_git_url(text, None)
    };
    let url = source.map_err(FetchError::from)?.get_url().cloned().ok_or(SubmoduleError::NoUrl)?;
    if is_local(&url) && !is_local(parent) { Err(SubmoduleError::LocalUrl) } else { Ok(url) }
}

/// Treats `parent` as a directory, as git does. Only the path changes, never the host.
fn join_url(parent: &Url, relative: &str) -> Result<String, SubmoduleError> {
    let text = parent.expose_credentials();
    let path = parent.path();
    let without_query = text.split_once('?').map_or(text.as_str(), |(start, _)| start);
    let origin = without_query.strip_suffix(path).ok_or(SubmoduleError::RelativeUrl)?;
    let mut segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    for segment in relative.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop().ok_or(SubmoduleError::RelativeUrl)?,
            _ => segments.push(segment),
        }
    }
    // Only the scp syntax, `host:path`, can have a path without a leading slash.
    let root = if origin.ends_with(':') && !path.starts_with('/') { "" } else { "/" };
    Ok(format!("{origin}{root}{}", segments.join("/")))
}

fn is_local(url: &Url) -> bool {
    url.get_remote_host().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve_text(parent: &str, text: &str) -> Result<String, SubmoduleError> {
        resolve_url(&Url::parse(parent).unwrap(), text).map(|url| url.to_string())
    }

    #[test]
    fn relative_url_keeps_host_of_parent() {
        for (parent, text, expected) in [
            ("https://h.example/o/r.git", "../s.git", "https://h.example/o/s.git"),
            ("https://h.example/o/r/", "../../p/s", "https://h.example/p/s"),
            ("git@h.example:o/r.git", "../../p/s.git", "git@h.example:p/s.git"),
            ("ssh://git@h.example:22/o/r", "./s", "ssh://git@h.example:22/o/r/s"),
        ] {
            assert_eq!(resolve_text(parent, text).unwrap(), expected);
        }
    }

    #[test]
    fn unsafe_url_is_rejected_for_remote_parent() {
        for text in
            ["/srv/r", "file:///srv/r", "FILE://h/r", "c:r", "r", "../../../x", "ext::x", "-u:x"]
        {
            assert!(resolve_text("https://h.example/o/r.git", text).is_err(), "{text}");
        }
    }
}
