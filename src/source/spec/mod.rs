//! A source as the user or a lockfile names it. Every value built here is safe to pass to git.

mod scp;
mod url;

use std::fmt;
use std::path::{Path, PathBuf};

pub(super) use self::url::TRANSPORTS;
pub use self::url::Url;
use super::entry;
use super::entry::EntryError;
use crate::util::paths;

/// `Display` and `Debug` omit credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceSpec {
    pub location: SourceLocation,
    /// The directory to search, with forward slashes; empty for all of the source.
    pub subpath: String,
    /// The skill that `owner/repo@skill` selects.
    pub skill: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceLocation {
    /// A directory, a `SKILL.md` or an archive.
    Local(PathBuf),
    /// With a `commit`, that is read, and `revision` only says what an update follows.
    Git { url: Url, revision: Revision, commit: Option<String> },
    /// The URL of an archive or a `SKILL.md`.
    Https(Url),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revision {
    /// The repository's default branch.
    Default,
    /// A branch, tag or commit.
    Named(String),
    /// The fragment of a browser URL: a ref, or else a heading on the page.
    Fragment(String),
    /// `try/oolong/skills/tea` in a tree URL. Only the repository knows where the branch ends.
    WithPath(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SourceError {
    #[error("the source is not a path, `owner/repo` or a URL")]
    Malformed,
    #[error("the end of the credentials in the URL is ambiguous")]
    Credentials,
    #[error("`{0}` is not a transport that can be used")]
    Transport(String),
    #[error("a link to a file must be https")]
    NotHttps,
    #[error("`{0}` is not the name of a branch, tag or commit")]
    Revision(String),
    #[error("`{0}` is not the full id of a commit")]
    Commit(String),
    #[error("only a git repository has branches, tags and commits")]
    NotGit,
    #[error("the URL is a web page that does not name one branch, tag or commit")]
    PageWithoutRevision,
    #[error(
        "the query of `{url}`, the source of `{name}`, is neither in the lockfile nor stored on this machine"
    )]
    MissingQuery { name: String, url: String },
    #[error("the path `{0}` {1}")]
    Subpath(String, EntryError),
}

impl Revision {
    pub(super) fn from_name(name: &str) -> Result<Self, SourceError> {
        check_revision(name).map(|()| Self::Named(name.into()))
    }

    pub fn get_name(&self) -> Option<&str> {
        if let Self::Named(name) | Self::Fragment(name) = self { Some(name) } else { None }
    }
}

/// Git's own rules for a ref, and nothing that it would parse as an option or a refspec.
pub(super) fn check_revision(name: &str) -> Result<(), SourceError> {
    let is_special = |character: char| {
        character.is_control() || character.is_whitespace() || r"~^:?*[\".contains(character)
    };
    let is_invalid = name.starts_with(['-', '+'])
        || name.contains(is_special)
        || name.contains("..")
        || name.contains("@{")
        || name.split('/').any(|part| part.is_empty() || part.starts_with('.'));
    if is_invalid { Err(SourceError::Revision(name.into())) } else { Ok(()) }
}

/// Whether `text` could be a commit's id, or the start of one.
pub(super) fn is_commit_like(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl SourceSpec {
    pub(super) fn from_location(location: SourceLocation) -> Self {
        Self { location, subpath: String::new(), skill: None }
    }

    pub fn from_path(path: PathBuf) -> Self {
        Self::from_location(SourceLocation::Local(path))
    }

    /// A repository as a lockfile names it, validated like user input.
    pub fn from_git_url(url: &str, revision: Option<&str>) -> Result<Self, SourceError> {
        Self::from_repository_url(Url::parse(url)?, revision).map(Self::with_public_query)
    }

    /// A repository that is known by its absolute path.
    pub fn from_repository_path(path: &Path, revision: Option<&str>) -> Result<Self, SourceError> {
        Self::from_repository_url(Url::from_path(path)?, revision)
    }

    fn from_repository_url(url: Url, revision: Option<&str>) -> Result<Self, SourceError> {
        let revision = revision.map_or(Ok(Revision::Default), Revision::from_name)?;
        Ok(Self::from_location(SourceLocation::Git { url, revision, commit: None }))
    }

    /// A download as a lockfile names it, validated like user input.
    pub fn from_https_url(url: &str) -> Result<Self, SourceError> {
        let url = Url::parse(url)?;
        if !url.is_https() {
            return Err(SourceError::NotHttps);
        }
        Ok(Self::from_location(SourceLocation::Https(url)).with_public_query())
    }

    /// The same source, whose query may be displayed and written to the lockfile.
    pub fn with_public_query(mut self) -> Self {
        if let SourceLocation::Git { url, .. } | SourceLocation::Https(url) = &mut self.location {
            url.make_query_public();
        }
        self
    }

    /// The same source with `query`, which is sent to the server and never displayed.
    pub fn with_private_query(mut self, query: &str) -> Self {
        if let SourceLocation::Git { url, .. } | SourceLocation::Https(url) = &mut self.location {
            url.set_private_query(query);
        }
        self
    }

    /// The same source, looking only in one of its directories.
    pub fn with_subpath(self, subpath: &str) -> Result<Self, SourceError> {
        let normalized = entry::normalize_path(subpath)
            .map_err(|cause| SourceError::Subpath(subpath.into(), cause))?;
        Ok(Self { subpath: normalized, ..self })
    }

    /// The same repository at exactly this commit.
    pub fn with_commit(mut self, id: &str) -> Result<Self, SourceError> {
        let SourceLocation::Git { commit, .. } = &mut self.location else {
            return Err(SourceError::NotGit);
        };
        if !is_commit_like(id) || !matches!(id.len(), 40 | 64) {
            return Err(SourceError::Commit(id.into()));
        }
        *commit = Some(id.to_ascii_lowercase());
        Ok(self)
    }

    /// Whether only the server's response can tell a repository from a download.
    pub(super) fn may_be_download(&self) -> bool {
        match &self.location {
            SourceLocation::Git { url, revision: Revision::Default, commit: None } => {
                url.may_be_file()
            }
            _ => false,
        }
    }

    pub fn get_url(&self) -> Option<&Url> {
        match &self.location {
            SourceLocation::Git { url, .. } | SourceLocation::Https(url) => Some(url),
            SourceLocation::Local(_) => None,
        }
    }

    /// The branch, tag or commit that was requested.
    pub fn get_revision(&self) -> Option<&str> {
        if let SourceLocation::Git { revision, .. } = &self.location {
            revision.get_name()
        } else {
            None
        }
    }

    pub fn get_commit(&self) -> Option<&str> {
        if let SourceLocation::Git { commit, .. } = &self.location {
            commit.as_deref()
        } else {
            None
        }
    }
}

impl fmt::Display for SourceSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.location {
            SourceLocation::Local(path) => formatter.write_str(&paths::to_slash_string(path))?,
            SourceLocation::Git {
                url,
                revision:
                    Revision::Named(name) | Revision::Fragment(name) | Revision::WithPath(name),
                ..
            } => {
                write!(formatter, "{url}#{name}")?;
            }
            SourceLocation::Git { url, .. } | SourceLocation::Https(url) => {
                write!(formatter, "{url}")?
            }
        }
        if self.subpath.is_empty() { Ok(()) } else { write!(formatter, " ({})", self.subpath) }
    }
}
