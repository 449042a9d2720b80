//! apm: `apm.lock.yaml`. A dependency is a package, which can deploy several skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Installer, Origin, Record, RecordStorage, format_repository_url};
use crate::config::{Environment, InstallScope};
use crate::install::adoption::error::{AdoptionError, RecordError};
use crate::util::hash::Hash;

pub const INSTALLER: Installer =
    Installer::new("apm", "apm", RecordStorage::Lockfile { list_paths, parse_records });

#[derive(Deserialize)]
struct Lockfile {
    #[serde(default)]
    dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependency {
    repo_url: String,
    host: Option<String>,
    port: Option<u16>,
    source: Option<String>,
    local_path: Option<String>,
    resolved_commit: Option<String>,
    resolved_ref: Option<String>,
    virtual_path: Option<String>,
    package_type: Option<String>,
    deployed_files: Vec<String>,
    deployed_file_hashes: BTreeMap<String, String>,
}

fn list_paths(_: &Environment, scope: InstallScope, base: &Path) -> Vec<PathBuf> {
    vec![base.join(match scope {
        InstallScope::Project => "apm.lock.yaml",
        InstallScope::User => ".apm/apm.lock.yaml",
    })]
}

fn parse_records(text: &str, base: &Path) -> Result<Vec<Record>, RecordError> {
    let Lockfile { dependencies } = serde_yaml::from_str(text)?;
    let mut records = Vec::new();
    for dependency in &dependencies {
        let mut hashes_by_name = BTreeMap::<_, BTreeMap<_, _>>::new();
        for deployed_path in &dependency.deployed_files {
            let Some((_, rest)) = deployed_path.split_once("/skills/") else { continue };
            let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
            let hash = dependency.deployed_file_hashes.get(deployed_path).and_then(|hash| {
                Hash::try_from(hash.trim_start_matches("sha256:").to_owned()).ok()
            });
            hashes_by_name.entry(name).or_default().extend(hash.map(|hash| (path.into(), hash)));
        }
        for (name, file_hashes) in hashes_by_name {
            let origin = to_origin(dependency, base).map(|origin| Origin { file_hashes, ..origin });
            records.push(Record { name: name.into(), origin });
        }
    }
    Ok(records)
}

fn to_origin(dependency: &Dependency, base: &Path) -> Result<Origin, AdoptionError> {
    if let Some(path) = &dependency.local_path {
        return Ok(Origin::from_directory(base, path));
    }
    if let Some(source_type) = dependency.source.as_ref().filter(|source| *source != "git") {
        return Err(AdoptionError::UnsupportedSource(source_type.clone()));
    }
    let mut host = dependency.host.clone().unwrap_or_else(|| "github.com".into());
    host.extend(dependency.port.map(|port| format!(":{port}")));
    let url = if dependency.repo_url.contains("://") {
        dependency.repo_url.clone()
    } else {
        format_repository_url(&host, dependency.repo_url.trim_start_matches(&format!("{host}/")))
    };
    let mut origin = Origin::from_repository(&url, dependency.resolved_ref.as_deref())?
        .with_commit(dependency.resolved_commit.clone())?;
    let package_path = dependency.virtual_path.as_deref().unwrap_or_default();
    if matches!(dependency.package_type.as_deref(), Some("claude_skill" | "hybrid")) {
        return origin.with_path(Some(package_path));
    }
    origin.spec = origin.spec.with_subpath(package_path)?;
    Ok(origin)
}
