//! Edits the `SKILL.md` of an in-memory copy of a skill. The original on disk is not changed.

use std::io;

use super::{SKILL_FILE, Skill, SkillFiles, frontmatter, is_skill_file, yaml};
use crate::util::text;
use crate::util::text::Span;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("`{SKILL_FILE}` is not text that can be changed without loss")]
    NotText,
    #[error("the frontmatter has a layout that cannot be changed safely")]
    UnsupportedLayout,
}

/// `files` with the frontmatter's `name` set to `name`, and every other byte as it was.
/// A skill that declares no name is named after its directory, and needs no change.
pub fn with_name(files: &SkillFiles, name: &str) -> Result<SkillFiles, EditError> {
    match read_editable_skill(files)?.get("name") {
        Some(_) => with_field(files, "name", &yaml::format_scalar(name)),
        None => Ok(files.clone()),
    }
}

/// `files` with a top-level field set or added. `yaml_value` is YAML, on one line.
pub fn with_field(
    files: &SkillFiles,
    key: &str,
    yaml_value: &str,
) -> Result<SkillFiles, EditError> {
    let skill = read_editable_skill(files)?;
    let expected =
        yaml::parse(yaml_value, 0..yaml_value.len()).map_err(|_| EditError::UnsupportedLayout)?;
    let has_value = |skill: &Skill| {
        skill.get(key).is_some_and(|value| value.to_strings() == expected.to_strings())
    };
    if has_value(&skill) {
        return Ok(files.clone());
    }
    let (span, replacement) = compute_replacement(&skill, key, yaml_value);
    let mut text = skill.text.clone();
    text.replace_range(span, &replacement);
    if !skill.is_complete {
        return Err(EditError::NotText);
    }
    let bytes = skill.encoding.encode(&text).ok_or(EditError::NotText)?;
    let changed = Skill::from_bytes(skill.path.clone(), &bytes);
    let is_valid = has_value(&changed) && changed.frontmatter.is_yaml >= skill.frontmatter.is_yaml;
    if is_valid { Ok(with_skill_md(files, &bytes)) } else { Err(EditError::UnsupportedLayout) }
}

fn compute_replacement(skill: &Skill, key: &str, yaml_value: &str) -> (Span, String) {
    let text = &skill.text;
    let newline = text::detect_newline(text);
    let line = format!("{key}: {yaml_value}{newline}");
    let Some(block) = &skill.frontmatter.block else {
        return (0..0, format!("---{newline}{line}---{newline}"));
    };
    let Some(pair) = skill.frontmatter.root.get_pair(key) else {
        let offset = if key == "name" { block.yaml.start } else { block.yaml.end };
        return (offset..offset, line);
    };
    let span = frontmatter::find_recovered_span(&pair.value, text)
        .unwrap_or_else(|| pair.value.span.clone());
    // A block's span includes its line terminator.
    let old_value = text[span.clone()].trim_end();
    let span = span.start..span.start + old_value.len();
    let key_end = pair.key_span.end;
    let is_bare_word =
        yaml_value.chars().all(|character| character.is_ascii_alphanumeric() || character == '-');
    match old_value.chars().next() {
        Some(quote @ ('"' | '\'')) if is_bare_word => (span, format!("{quote}{yaml_value}{quote}")),
        Some(_) if pair.value.is_list() && key_end <= span.end => {
            (key_end..span.end, format!(": {yaml_value}"))
        }
        Some(_) => (span, yaml_value.into()),
        None => {
            let colon = text[key_end..].find(':').map_or(0, |offset| offset + 1);
            (key_end..key_end + colon, format!(": {yaml_value}"))
        }
    }
}

pub(crate) fn read_editable_skill(files: &SkillFiles) -> Result<Skill, EditError> {
    Ok(files.parse_skill("")?)
}

/// `files` with `bytes` as the content of the skill's own Markdown file.
pub(crate) fn with_skill_md(files: &SkillFiles, bytes: &[u8]) -> SkillFiles {
    let mut files = files.clone();
    if let Some(file) = files.files.iter_mut().find(|file| is_skill_file(&file.path)) {
        *file = file.with_bytes(bytes);
    }
    files
}

/// `files` with a lower-case `skill.md` under the name that every agent looks for.
pub fn with_standard_file_name(mut files: SkillFiles) -> SkillFiles {
    if let Some(file) = files.files.iter_mut().find(|file| is_skill_file(&file.path)) {
        file.path = SKILL_FILE.into();
        files.files.sort_by(|left, right| left.path.cmp(&right.path));
    }
    files
}
