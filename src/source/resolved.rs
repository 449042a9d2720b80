//! A source after it has been fetched, when nothing about it is ambiguous.

use std::fmt;
use std::path::PathBuf;

use super::spec::Url;
use crate::util::paths;

/// `Display` and `Debug` omit credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResolvedSource {
    pub location: ResolvedLocation,
    /// The directory that was searched, with forward slashes; empty for the whole source.
    pub subpath: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResolvedLocation {
    /// A directory, a `SKILL.md` or an archive.
    Local(PathBuf),
    /// `revision` is what an update follows; `None` for the default branch.
    Git { url: Url, revision: Option<String>, commit: String },
    /// An archive or a `SKILL.md`.
    Https(Url),
}

impl ResolvedSource {
    pub fn get_url(&self) -> Option<&Url> {
        match &self.location {
            ResolvedLocation::Git { url, .. } | ResolvedLocation::Https(url) => Some(url),
            ResolvedLocation::Local(_) => None,
        }
    }

    /// The branch, tag or commit that was requested.
    pub fn get_revision(&self) -> Option<&str> {
        let ResolvedLocation::Git { revision, .. } = &self.location else { return None };
        revision.as_deref()
    }

    /// The full id of the commit that was read.
    pub fn get_commit(&self) -> Option<&str> {
        let ResolvedLocation::Git { commit, .. } = &self.location else { return None };
        Some(commit)
    }
}

impl fmt::Display for ResolvedLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Local(path) => formatter.write_str(&paths::to_slash_string(path)),
            Self::Git { url, revision: Some(name), .. } => write!(formatter, "{url}#{name}"),
            Self::Git { url, .. } | Self::Https(url) => write!(formatter, "{url}"),
        }
    }
}

impl fmt::Display for ResolvedSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.location)?;
        if !self.subpath.is_empty() {
            write!(formatter, " ({})", self.subpath)?;
        }
        Ok(())
    }
}
