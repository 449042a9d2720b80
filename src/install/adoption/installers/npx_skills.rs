//! `npx skills`: `skills-lock.json` versions 1 and 2, and the personal `.skill-lock.json` version 3.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Installer, Origin, Record, RecordStorage, format_repository_url};
use crate::config::{Environment, InstallScope};
use crate::install::adoption::error::{AdoptionError, RecordError};
use crate::install::adoption::fingerprint::{Fingerprint, is_omitted_by_npx_skills};

const TREE_ID_LENGTH: usize = 40;

pub const INSTALLER: Installer = Installer {
    is_omitted: is_omitted_by_npx_skills,
    ..Installer::new(
        "npx-skills",
        "npx skills",
        RecordStorage::Lockfile { list_paths, parse_records },
    )
};

#[derive(Deserialize)]
struct Lockfile {
    version: u64,
    #[serde(default)]
    skills: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    source: String,
    source_type: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    revision: Option<String>,
    pinned_ref: Option<String>,
    skill_path: Option<String>,
    commit: Option<String>,
    computed_hash: Option<String>,
    skill_folder_hash: Option<String>,
}

fn list_paths(environment: &Environment, scope: InstallScope, base: &Path) -> Vec<PathBuf> {
    if scope == InstallScope::Project {
        return vec![base.join("skills-lock.json")];
    }
    let state_directory = environment.get_path_variable("XDG_STATE_HOME");
    let directories = [state_directory.map(|path| path.join("skills")), Some(base.join(".agents"))];
    directories.into_iter().flatten().map(|directory| directory.join(".skill-lock.json")).collect()
}

fn parse_records(text: &str, base: &Path) -> Result<Vec<Record>, RecordError> {
    let Lockfile { version, skills } = serde_json::from_str(text)?;
    if !(1..=3).contains(&version) {
        return Err(RecordError::Version(version));
    }
    let mut records = Record::from_entries(skills, |entry| to_origin(entry, version, base));
    for record in &mut records {
        record.name = to_directory_name(&record.name);
    }
    Ok(records)
}

fn to_origin(entry: Entry, version: u64, base: &Path) -> Result<Origin, AdoptionError> {
    let origin = match entry.source_type.as_str() {
        "local" => Origin::from_directory(base, &entry.source),
        source_type @ ("github" | "gitlab" | "git") => {
            let url = match entry.source_url {
                Some(url) => url,
                None if source_type == "git" || entry.source.contains(':') => entry.source,
                None => format_repository_url(&format!("{source_type}.com"), &entry.source),
            };
            Origin::from_repository(&url, entry.revision.or(entry.pinned_ref).as_deref())?
                .with_path(entry.skill_path.as_deref())?
                .with_commit(entry.commit)?
        }
        _ => return Err(AdoptionError::UnsupportedSource(entry.source_type)),
    };
    let hash = entry.computed_hash.or(entry.skill_folder_hash).filter(|hash| !hash.is_empty());
    let fingerprint = hash.map(|hash| match version {
        _ if hash.len() == TREE_ID_LENGTH => Fingerprint::TreeId(hash),
        2 => Fingerprint::FramedHash(hash),
        _ => Fingerprint::CollatedHash(hash),
    });
    Ok(Origin { fingerprint, ..origin })
}

/// The key of an entry is the name in the frontmatter, from which the directory's is derived.
fn to_directory_name(name: &str) -> String {
    let name = name.to_lowercase();
    let is_separator =
        |character: char| !character.is_ascii_alphanumeric() && !"._".contains(character);
    let words: Vec<_> = name.split(is_separator).filter(|word| !word.is_empty()).collect();
    words.join("-").trim_matches(['.', '-']).into()
}
