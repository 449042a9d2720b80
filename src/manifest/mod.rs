//! The manifest: the entries of `skills.toml` that record which skills were requested.

mod edit;
mod error;
mod file;
mod merge;
mod request;

pub use edit::ManifestEditor;
pub use error::{EntryProblem, InvalidEntry, ManifestError};
pub use file::{Manifest, get_manifest_scope};
pub use request::{RequestedSkill, is_writable_project_path};
