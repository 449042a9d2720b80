//! dotagents: `agents.lock`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Installer, Origin, Record, RecordStorage};
use crate::config::{Environment, InstallScope};
use crate::install::adoption::error::{AdoptionError, RecordError};

pub const INSTALLER: Installer =
    Installer::new("dotagents", "dotagents", RecordStorage::Lockfile { list_paths, parse_records });

#[derive(Deserialize)]
struct Lockfile {
    #[serde(default)]
    skills: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Entry {
    source: String,
    resolved_url: Option<String>,
    resolved_path: Option<String>,
    resolved_ref: Option<String>,
    #[serde(alias = "commit")]
    resolved_commit: Option<String>,
}

fn list_paths(_: &Environment, scope: InstallScope, base: &Path) -> Vec<PathBuf> {
    vec![base.join(match scope {
        InstallScope::Project => "agents.lock",
        InstallScope::User => ".agents/agents.lock",
    })]
}

fn parse_records(text: &str, base: &Path) -> Result<Vec<Record>, RecordError> {
    let Lockfile { mut skills } = toml::from_str(text)?;
    // dotagents lists the project's own skills with their directory as the source.
    skills.retain(|name, entry| entry["source"] != format!("path:.agents/skills/{name}"));
    Ok(Record::from_entries(skills, |entry| to_origin(entry, base)))
}

fn to_origin(entry: Entry, base: &Path) -> Result<Origin, AdoptionError> {
    if let Some(path) = entry.source.strip_prefix("path:") {
        return Ok(Origin::from_directory(base, path));
    }
    // Only a repository has a path.
    let (Some(url), Some(path)) = (entry.resolved_url, entry.resolved_path) else {
        return Err(AdoptionError::UnsupportedSource("well-known".into()));
    };
    Origin::from_repository(&url, entry.resolved_ref.as_deref())?
        .with_path(Some(&path))?
        .with_commit(entry.resolved_commit)
}
