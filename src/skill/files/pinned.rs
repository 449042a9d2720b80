//! Which paths a lockfile pins. Like a tracked file, a pinned file overrides git's ignore rules.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::cache::PathCache;
use crate::config::get_lockfile_path;
use crate::util::{paths, text};

/// By the path of the lockfile.
static LOCKFILES: PathCache<Arc<Lockfile>> = PathCache::new();

/// Only the paths. The `lockfile` module validates the rest, and reports an invalid lockfile.
#[derive(Default, Deserialize)]
struct Lockfile {
    #[serde(default)]
    skills: BTreeMap<String, LockEntry>,
}

#[derive(Deserialize)]
struct LockEntry {
    #[serde(default)]
    files: BTreeMap<String, IgnoredAny>,
    /// Its table has a `files` key too.
    patch: Option<Box<LockEntry>>,
}

/// The pinned paths below `directory`, an installed skill or a subdirectory of one, relative to it.
pub(super) fn find_pinned_paths(directory: &Path) -> Vec<String> {
    let mut pinned = Vec::new();
    for skill in directory.ancestors() {
        let lockfile_path = get_lockfile_path(paths::get_parent(skill));
        let lockfile = LOCKFILES.get_or_compute(&lockfile_path, || {
            let source = text::read_text(&lockfile_path).ok().flatten();
            Arc::new(source.and_then(|(text, _)| toml::from_str(&text).ok()).unwrap_or_default())
        });
        let Some(entry) = lockfile.skills.get(&*paths::get_file_name(skill)) else { continue };
        let prefix = paths::make_relative(directory, skill);
        for path in
            entry.files.keys().chain(entry.patch.iter().flat_map(|patch| patch.files.keys()))
        {
            pinned.extend(Path::new(path).strip_prefix(&prefix).ok().map(paths::to_slash_string));
        }
    }
    pinned
}

pub(super) fn clear_cache() {
    LOCKFILES.clear();
}
