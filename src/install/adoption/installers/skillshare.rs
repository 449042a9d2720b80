//! skillshare: the `.metadata.json` of its store, or else a project's `skills.lock.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Installer, Origin, Record, RecordStorage, format_repository_url};
use crate::config::{Environment, InstallScope};
use crate::install::adoption::error::{AdoptionError, RecordError};
use crate::install::adoption::fingerprint::Fingerprint;

pub const INSTALLER: Installer = Installer::new(
    "skillshare",
    "skillshare",
    RecordStorage::Lockfile { list_paths, parse_records },
);

#[derive(Deserialize)]
struct Lockfile {
    #[serde(default, alias = "entries")]
    skills: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Entry {
    source: String,
    repo_url: Option<String>,
    subdir: Option<String>,
    branch: Option<String>,
    commit: Option<String>,
    tree_hash: Option<String>,
}

fn list_paths(environment: &Environment, scope: InstallScope, base: &Path) -> Vec<PathBuf> {
    if scope == InstallScope::Project {
        let paths = [".skillshare/skills/.metadata.json", ".skillshare/skills.lock.json"];
        return paths.map(|path| base.join(path)).into();
    }
    let config_directory = environment.get_path_variable("XDG_CONFIG_HOME");
    vec![config_directory.unwrap_or(base.join(".config")).join("skillshare/skills/.metadata.json")]
}

fn parse_records(text: &str, base: &Path) -> Result<Vec<Record>, RecordError> {
    let Lockfile { skills } = serde_json::from_str(text)?;
    let mut records = Record::from_entries(skills, |entry| to_origin(entry, base));
    for record in &mut records {
        // A skill in a group is flattened in an agent's directory.
        record.name = record.name.replace('/', "__");
    }
    Ok(records)
}

fn to_origin(entry: Entry, base: &Path) -> Result<Origin, AdoptionError> {
    let (url, path) = match entry.repo_url.filter(|url| !url.is_empty()) {
        Some(url) => (url, entry.subdir),
        None if entry.source.starts_with('.') || Path::new(&entry.source).is_absolute() => {
            return Ok(Origin::from_directory(base, &entry.source));
        }
        None => split_source(&entry.source),
    };
    let origin = Origin::from_repository(&url, entry.branch.as_deref())?
        .with_path(path.as_deref())?
        .with_commit(entry.commit)?;
    Ok(Origin { fingerprint: entry.tree_hash.map(Fingerprint::TreeId), ..origin })
}

/// Splits `host/owner/repo/path` or `URL.git/path` into the URL and the path.
fn split_source(source: &str) -> (String, Option<String>) {
    if let Some((url, path)) = source.split_once(".git/").filter(|_| source.contains(':')) {
        return (format!("{url}.git"), Some(path.trim_start_matches('/').into()));
    }
    let parts: Vec<_> = source.trim_start_matches("https://").splitn(4, '/').collect();
    match parts[..] {
        [host, owner, repository, ref path @ ..] if !host.contains(':') => {
            let url = format_repository_url(host, &format!("{owner}/{repository}"));
            (url, path.first().map(ToString::to_string))
        }
        _ => (source.into(), None),
    }
}
