//! One skill's entry in the lockfile, and its conversion to and from the stored table.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::patch::{LockedPatch, StoredPatch};
use super::{CommitId, FileChecksums, IdentifierError, RelativePath};

/// Nothing in an entry depends on the machine or the time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockEntry {
    pub source: LockedSource,
    /// The skill's directory within the source.
    pub subpath: RelativePath,
    /// The skill's name in the source, if it was imported under another.
    pub renamed_from: Option<String>,
    /// The ids of the other agents whose directories link to the skill. An id that this release
    /// does not know is preserved, since a teammate's release may be newer.
    pub linked_agents: Vec<String>,
    /// If false, the skill and its links are in the disabled siblings of the skills directories.
    pub is_enabled: bool,
    /// The source's files that the skill's previous installer did not copy. Updates omit them too.
    pub omitted_files: BTreeSet<String>,
    /// The files that an agent's draft has changed since the import.
    pub drafted_files: BTreeSet<String>,
    /// Empty for a symlink, whose content is not pinned.
    pub files: FileChecksums,
    /// The accepted local edits, which are applied to `files`.
    pub patch: Option<LockedPatch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LockedSource {
    /// An update follows `revision`, and a sync installs `commit`.
    Git {
        repository: LockedRepository,
        revision: Option<String>,
        commit: CommitId,
    },
    Https(LockedUrl),
    /// A directory, an archive or a `SKILL.md`.
    Local(LockedPath),
    Symlink(LockedPath),
    /// Proposed by an agent.
    Draft,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LockedRepository {
    Url(LockedUrl),
    Path(LockedPath),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockedUrl {
    /// Without credentials. It is validated when it is fetched.
    pub url: String,
    /// Whether the URL has a query that `url` omits. It must not be fetched without that query.
    pub has_private_query: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LockedPath {
    /// Relative to the directory of the lockfile.
    Project(String),
    /// Outside the project, so the lockfile does not record it.
    External,
}

/// The type of a skill's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// A git repository.
    Git,
    /// A downloaded archive or `SKILL.md`.
    Https,
    /// A local directory, archive or `SKILL.md`.
    Local,
    /// A symlink to a directory, whose content is not pinned.
    Link,
    /// A draft that an agent proposed.
    AgentDraft,
}

#[derive(Debug, thiserror::Error)]
pub enum LockEntryError {
    #[error(transparent)]
    Identifier(#[from] IdentifierError),
    #[error("the key `{0}` is missing")]
    MissingKey(&'static str),
}

impl LockEntry {
    pub fn new(source: LockedSource, files: FileChecksums) -> Self {
        Self {
            source,
            subpath: RelativePath::default(),
            renamed_from: None,
            linked_agents: Vec::new(),
            is_enabled: true,
            omitted_files: BTreeSet::new(),
            drafted_files: BTreeSet::new(),
            files,
            patch: None,
        }
    }

    /// The files that must be installed: those of the source, with any patch applied.
    pub fn get_expected_files(&self) -> &FileChecksums {
        self.patch.as_ref().map_or(&self.files, |patch| &patch.files)
    }
}

impl LockedSource {
    pub fn kind(&self) -> SourceKind {
        match self {
            Self::Git { .. } => SourceKind::Git,
            Self::Https(_) => SourceKind::Https,
            Self::Local(_) => SourceKind::Local,
            Self::Symlink(_) => SourceKind::Link,
            Self::Draft => SourceKind::AgentDraft,
        }
    }

    pub fn get_url(&self) -> Option<&LockedUrl> {
        match self {
            Self::Git { repository: LockedRepository::Url(url), .. } | Self::Https(url) => {
                Some(url)
            }
            _ => None,
        }
    }

    /// The path relative to the lockfile, for a source inside the project.
    pub fn get_project_path(&self) -> Option<&str> {
        match self {
            Self::Git { repository: LockedRepository::Path(LockedPath::Project(path)), .. }
            | Self::Local(LockedPath::Project(path))
            | Self::Symlink(LockedPath::Project(path)) => Some(path),
            _ => None,
        }
    }

    /// The URL or the path, as the `source` key stores it.
    pub fn get_address(&self) -> Option<&str> {
        self.get_url().map(|locked| locked.url.as_str()).or_else(|| self.get_project_path())
    }

    pub fn get_revision(&self) -> Option<&str> {
        if let Self::Git { revision, .. } = self { revision.as_deref() } else { None }
    }

    pub fn get_commit(&self) -> Option<&CommitId> {
        if let Self::Git { commit, .. } = self { Some(commit) } else { None }
    }

    pub fn has_private_query(&self) -> bool {
        self.get_url().is_some_and(|url| url.has_private_query)
    }

    /// Whether the lockfile alone is enough to fetch this exact version again.
    pub fn is_reproducible(&self) -> bool {
        self.get_commit().is_some() && self.get_address().is_some() && !self.has_private_query()
    }
}

impl fmt::Display for LockedSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.get_address(), self.get_revision()) {
            (Self::Draft, ..) => formatter.write_str("a draft by an agent"),
            (_, None, None) => formatter.write_str("a path outside the project"),
            (_, None, Some(revision)) => {
                write!(formatter, "a path outside the project at {revision}")
            }
            (_, Some(address), Some(revision)) => write!(formatter, "{address}#{revision}"),
            (_, Some(address), None) => formatter.write_str(address),
        }
    }
}

/// A `[skills.NAME]` table. The fields are in the order in which they are written.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct StoredEntry {
    kind: SourceKind,
    source: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    private_query: bool,
    #[serde(rename = "ref")]
    revision: Option<String>,
    commit: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    subpath: String,
    renamed_from: Option<String>,
    enabled: Option<bool>,
    #[serde(rename = "also", default, skip_serializing_if = "Vec::is_empty")]
    linked_agents: Vec<String>,
    #[serde(rename = "omitted", default, skip_serializing_if = "BTreeSet::is_empty")]
    omitted_files: BTreeSet<String>,
    #[serde(rename = "agent-drafted", default, skip_serializing_if = "BTreeSet::is_empty")]
    drafted_files: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "FileChecksums::is_empty")]
    files: FileChecksums,
    patch: Option<StoredPatch>,
}

impl TryFrom<StoredEntry> for LockEntry {
    type Error = LockEntryError;

    fn try_from(stored: StoredEntry) -> Result<Self, Self::Error> {
        for path in stored.files.paths() {
            path.parse::<RelativePath>()?;
        }
        let has_files = !stored.files.is_empty() && !stored.files.0.contains_key("");
        if !has_files && stored.kind != SourceKind::Link {
            return Err(LockEntryError::MissingKey("files"));
        }
        let to_url = |url| LockedUrl { url, has_private_query: stored.private_query };
        let to_path = |path: Option<String>| path.map_or(LockedPath::External, LockedPath::Project);
        let source = match stored.kind {
            SourceKind::Git => LockedSource::Git {
                // The leading dot distinguishes a path from `host:path`.
                repository: match stored.source {
                    Some(url) if !url.starts_with('.') => LockedRepository::Url(to_url(url)),
                    path => LockedRepository::Path(to_path(path)),
                },
                revision: stored.revision,
                commit: stored.commit.ok_or(LockEntryError::MissingKey("commit"))?.parse()?,
            },
            SourceKind::Https => LockedSource::Https(to_url(
                stored.source.ok_or(LockEntryError::MissingKey("source"))?,
            )),
            SourceKind::Local => LockedSource::Local(to_path(stored.source)),
            SourceKind::Link => LockedSource::Symlink(to_path(stored.source)),
            SourceKind::AgentDraft => LockedSource::Draft,
        };
        Ok(Self {
            source,
            subpath: stored.subpath.parse()?,
            renamed_from: stored.renamed_from,
            linked_agents: stored.linked_agents,
            is_enabled: stored.enabled.unwrap_or(true),
            omitted_files: stored.omitted_files,
            drafted_files: stored.drafted_files,
            patch: stored.patch.map(|patch| patch.into_locked(&stored.files)).transpose()?,
            files: stored.files,
        })
    }
}

impl From<&LockEntry> for StoredEntry {
    fn from(entry: &LockEntry) -> Self {
        let source = &entry.source;
        Self {
            kind: source.kind(),
            source: source.get_address().map(String::from),
            private_query: source.has_private_query(),
            revision: source.get_revision().map(String::from),
            commit: source.get_commit().map(ToString::to_string),
            subpath: entry.subpath.to_string(),
            renamed_from: entry.renamed_from.clone(),
            linked_agents: entry.linked_agents.clone(),
            enabled: (!entry.is_enabled).then_some(false),
            omitted_files: entry.omitted_files.clone(),
            drafted_files: entry.drafted_files.clone(),
            files: entry.files.clone(),
            patch: entry.patch.as_ref().map(|patch| StoredPatch::new(patch, &entry.files)),
        }
    }
}
