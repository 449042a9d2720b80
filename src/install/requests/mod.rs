//! Relates the entries of the manifest to those of the lockfiles.

mod compare;
mod record;
mod repair;

pub use compare::{find_request, has_requested_source, list_agent_directories};
pub(super) use record::stage_manifest;
