//! `gh skill`, which serializes a skill's frontmatter again, with the origin under `metadata`.

use std::io;
use std::path::Path;

use serde_yaml::{Mapping, Value};

use super::{Installer, Origin, RecordStorage};
use crate::install::adoption::error::AdoptionError;
use crate::install::adoption::fingerprint::Fingerprint;
use crate::skill::{self, SKILL_FILE, Skill, SkillFiles, yaml};

const METADATA: &str = "metadata";
const ORIGIN_KEYS: [&str; 8] = [
    "github-owner",
    "github-path",
    "github-pinned",
    "github-ref",
    "github-repo",
    "github-sha",
    "github-tree-sha",
    "local-path",
];

pub const INSTALLER: Installer = Installer {
    revert_changes,
    ..Installer::new("gh-skill", "gh skill", RecordStorage::Skill { read_origin })
};

fn read_origin(base: &Path, directory: &Path) -> Option<Result<Origin, AdoptionError>> {
    let skill = Skill::read_head(&directory.join(SKILL_FILE)).ok()?;
    let metadata = skill.get(METADATA)?;
    let get_value = |key| metadata.get(key)?.as_scalar();
    if let Some(path) = get_value("local-path") {
        return Some(Ok(Origin::from_directory(base, path)));
    }
    let url = get_value("github-repo")?;
    let fingerprint = Some(Fingerprint::TreeId(get_value("github-tree-sha")?.into()));
    let revision = get_value("github-ref")
        .map(|name| name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/"));
    let origin = Origin::from_repository(url, revision)
        .and_then(|origin| origin.with_path(get_value("github-path")));
    Some(origin.map(|origin| Origin { fingerprint, ..origin }))
}

/// Restores the source's executable bits and frontmatter, preserving the user's edits.
fn revert_changes(installed: &mut SkillFiles, source: &SkillFiles) -> io::Result<()> {
    let text = restore_skill_text(&installed.parse_skill("")?, source);
    for file in &mut installed.files {
        file.executable |= source.get(&file.path).is_some_and(|original| original.executable);
        if let Some(text) = text.as_ref().filter(|_| file.path == SKILL_FILE) {
            *file = file.with_bytes(text.as_bytes());
        }
    }
    Ok(())
}

/// `None` if the frontmatter of `installed` or `source` cannot be parsed.
fn restore_skill_text(installed: &Skill, source: &SkillFiles) -> Option<String> {
    let fields = parse_fields(installed)?;
    let original = source.parse_skill("").ok()?;
    let mut text = match apply_fields(source, &parse_fields(&original)?, &fields) {
        Some(edited) => edited.text[..edited.text.len() - trim_body(&edited).len()].to_owned(),
        None => format!("---\n{}---\n", serde_yaml::to_string(&fields).ok()?),
    };
    text.push_str(trim_body(installed));
    Some(text)
}

/// The skill in `source`, edited in place to have `fields`. `None` if one of them was deleted.
fn apply_fields(source: &SkillFiles, original_fields: &Mapping, fields: &Mapping) -> Option<Skill> {
    if original_fields.keys().any(|key| !fields.contains_key(key)) {
        return None;
    }
    let mut files = source.clone();
    for (key, value) in fields.iter().filter(|(key, value)| original_fields.get(key) != Some(value))
    {
        let yaml_value = match value {
            Value::String(text) => yaml::format_scalar(text).to_string(),
            _ => serde_json::to_string(value).ok()?,
        };
        files = skill::with_field(&files, key.as_str()?, &yaml_value).ok()?;
    }
    files.parse_skill("").ok()
}

/// The frontmatter without the origin.
fn parse_fields(skill: &Skill) -> Option<Mapping> {
    let block = skill.frontmatter.block.as_ref().filter(|_| skill.is_complete)?;
    let mut fields: Mapping = serde_yaml::from_str(&skill.text[block.yaml.clone()]).ok()?;
    if let Some(Value::Mapping(metadata)) = fields.get_mut(METADATA) {
        metadata.retain(|key, _| key.as_str().is_none_or(|key| !ORIGIN_KEYS.contains(&key)));
        if metadata.is_empty() {
            fields.shift_remove(METADATA);
        }
    }
    Some(fields)
}

/// `gh skill` deletes the blank lines after the frontmatter.
fn trim_body(skill: &Skill) -> &str {
    skill.get_body().trim_start_matches(['\r', '\n'])
}
