//! Whether a lock entry is what a manifest entry requests. The comparison is offline.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::agents::find_agent;
use crate::config::ManifestEntry;
use crate::install::directory::InstallDirectory;
use crate::lockfile::{LockEntry, LockedSource, SourceKind};
use crate::manifest::{Manifest, RequestedSkill};
use crate::source::{Revision, SourceLocation, SourceSpec, Url};
use crate::util::fs;

/// The skills directory that has the files of `locked`, then those that link to them.
pub fn list_agent_directories(directory: &InstallDirectory, locked: &LockEntry) -> Vec<PathBuf> {
    let linked_agents = locked.linked_agents.iter().filter_map(|id| find_agent(id));
    let linked =
        linked_agents.map(|agent| directory.location.for_agent(directory.environment, agent).path);
    std::iter::once(directory.location.path.clone()).chain(linked).collect()
}

/// The entry for the skill `name` in `directory`, which may be a symlink to a requested one.
pub fn find_request<'a>(
    manifest: &'a Manifest,
    directory: &InstallDirectory,
    name: &str,
) -> Option<&'a RequestedSkill> {
    let path = &directory.location.path;
    manifest.iter_named(name).find(|request| request.directories.contains(path)).or_else(|| {
        let real_path = fs::canonicalize_existing(path);
        let is_alias = |other: &PathBuf| fs::canonicalize_existing(other) == real_path;
        manifest.iter_named(name).find(|request| request.directories.iter().any(is_alias))
    })
}

/// An entry without a source accepts whichever is locked.
pub fn has_requested_source(
    directory: &InstallDirectory,
    name: &str,
    locked: &LockEntry,
    entry: &ManifestEntry,
    spec: Option<&SourceSpec>,
) -> bool {
    spec.is_none_or(|spec| {
        has_requested_version(name, locked, entry, spec)
            && has_address(directory, name, locked, entry, spec)
    })
}

/// Compares everything but the source's address.
pub(super) fn has_requested_version(
    name: &str,
    locked: &LockEntry,
    entry: &ManifestEntry,
    spec: &SourceSpec,
) -> bool {
    if entry.is_link() != matches!(locked.source, LockedSource::Symlink(_)) {
        return false;
    }
    let (revision, subpath) = split_revision(spec, locked);
    let source_name = locked.renamed_from.as_deref().unwrap_or(name);
    let is_below = |path: &str| {
        let rest = locked.subpath.strip_prefix(path);
        path.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let has_skill = spec.skill.as_ref().is_none_or(|skill| skill == source_name || is_below(skill));
    // A path that does not exist on this machine is parsed without its ref.
    let is_absent = matches!(&spec.location, SourceLocation::Local(path) if !path.exists());
    (is_absent || revision == locked.source.get_revision())
        && (entry.is_link() || is_below(subpath) && has_skill)
}

/// The canonical path of a local directory, file or repository.
pub(super) fn resolve_source_path(spec: &SourceSpec) -> Option<PathBuf> {
    let path = match &spec.location {
        SourceLocation::Local(path) => path.clone(),
        _ => spec.get_url().and_then(Url::to_local_path)?,
    };
    Some(fs::canonicalize_existing(&path))
}

/// The ref and the path that `spec` requests. Only the lockfile tells them apart in a tree URL.
fn split_revision<'a>(spec: &'a SourceSpec, locked: &'a LockEntry) -> (Option<&'a str>, &'a str) {
    let SourceLocation::Git { revision: Revision::WithPath(text), .. } = &spec.location else {
        return (spec.get_revision(), &spec.subpath);
    };
    let revision = locked.source.get_revision();
    match revision.and_then(|revision| text.strip_prefix(revision)) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            (revision, if spec.subpath.is_empty() { rest.trim_matches('/') } else { &spec.subpath })
        }
        _ => (Some(text), &spec.subpath),
    }
}

fn has_address(
    directory: &InstallDirectory,
    name: &str,
    locked: &LockEntry,
    entry: &ManifestEntry,
    spec: &SourceSpec,
) -> bool {
    if let Some(locked_url) = locked.source.get_url() {
        return entry.source.as_ref() == Some(&locked_url.url)
            || spec.get_url().is_some_and(|url| url.to_string() == locked_url.url);
    }
    let Some(requested_path) = resolve_source_path(spec) else { return false };
    match find_local_source(directory, name, locked).map(|path| fs::canonicalize_existing(&path)) {
        Some(path) if entry.is_link() => path.starts_with(requested_path),
        Some(path) => path == requested_path,
        // Another machine resolved a path that its lockfile omits.
        None => locked.source.get_address().is_none() && locked.source != LockedSource::Draft,
    }
}

/// The path of a local source, including one outside the project that only this machine records.
pub(super) fn find_local_source(
    directory: &InstallDirectory,
    name: &str,
    locked: &LockEntry,
) -> Option<PathBuf> {
    match &locked.source {
        source if source.get_address().is_some() => directory.resolve_local_path(source),
        LockedSource::Symlink(_) => directory.get_skill_path(name).canonicalize().ok(),
        // After a pull, the merge base describes the previous entry.
        _ => {
            let base = directory.read_merge_base(name)?;
            base.external_path.filter(|_| base.checksums == *locked.get_expected_files())
        }
    }
}

impl InstallDirectory<'_> {
    /// The source outside the project that only the manifest names, if this machine has it.
    pub fn find_requested_path(&self, name: &str) -> Option<PathBuf> {
        let paths = self.requested_paths.get_or_init(|| {
            let manifest = Manifest::open_merged(self.environment, self.location.scope);
            manifest.map(|manifest| self.collect_requested_paths(&manifest)).unwrap_or_default()
        });
        paths.get(name).filter(|path| path.exists()).cloned()
    }

    fn collect_requested_paths(&self, manifest: &Manifest) -> HashMap<String, PathBuf> {
        let mut paths = HashMap::new();
        for (name, locked) in &self.lockfile.skills {
            // No checksum pins a symlink's content, so restoring one would skip its review.
            if locked.source.get_address().is_none()
                && matches!(locked.source.kind(), SourceKind::Git | SourceKind::Local)
                && let Some(request) = find_request(manifest, self, name)
                && let Some(path) = request.spec.as_ref().and_then(resolve_source_path)
            {
                paths.insert(name.to_string(), path);
            }
        }
        paths
    }
}
