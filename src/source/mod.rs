//! Reads skills from a directory, an archive, a git repository or an https URL, and writes zips.
//!
//! The [`Fetcher`] turns every [`SourceSpec`] into a tree of files on disk. Discovery reads only that
//! tree, so the same exclusions and checks apply to every kind of source.

pub mod archive;
mod content_error;
mod discover;
pub mod entry;
mod error;
mod fetch;
mod fetched;
mod git;
pub mod hard_limits;
mod https;
mod options;
mod packs;
#[cfg(test)]
mod property_tests;
mod resolved;
mod skill;
mod spec;
mod syntax;
mod tree;
mod variant;
mod warning;

pub use error::FetchError;
pub(crate) use error::{GitError, HttpClient, StatusError, SubmoduleError};
pub use fetch::Fetcher;
pub use fetched::FetchedSource;
pub(crate) use git::find_lfs_pointers;
pub use git::{DirectoryVersion, History, HistoryExtent, VersionFile};
pub use options::{FetchOptions, FetchProgress};
pub use packs::{Pack, PluginError, RemotePlugin};
pub use resolved::{ResolvedLocation, ResolvedSource};
pub use skill::{SkillFileError, SourceSkill, find_file_errors};
pub use spec::{Revision, SourceError, SourceLocation, SourceSpec, Url};
pub use tree::remove_temp_directories;
pub use variant::find_variant_agent;
pub use warning::SourceWarning;
