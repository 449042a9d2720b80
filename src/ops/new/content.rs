//! The text that the author of a new skill supplies, and the copy of an existing skill.

use std::io::Read;

use super::{NewError, NewOptions};
use crate::agents::spec;
use crate::catalog::CatalogEntry;
use crate::config::{Config, Environment, ToolsStyle, hard_limits};
use crate::ops::skill_copy::collect_skill_files;
use crate::skill::scaffold::{self, Field};
use crate::skill::{self, SKILL_FILE, Skill, SkillFiles, tools};
use crate::util::text::{self, Encoding};

pub fn validate_description(description: &str) -> Result<(), NewError> {
    let length = description.trim().chars().count();
    if length > spec::MAX_DESCRIPTION_CHARS {
        return Err(NewError::DescriptionTooLong(length));
    }
    Ok(())
}

/// Reads and decodes the body of a skill.
pub fn read_body(reader: impl Read) -> Result<String, NewError> {
    let limit = hard_limits::MAX_PARSED_BYTES;
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(NewError::BodyUnreadable)?;
    if bytes.len() as u64 > limit {
        return Err(NewError::BodyTooLarge { limit });
    }
    match text::decode_text(&bytes) {
        (_, Encoding::Invalid) => Err(NewError::BodyEncoding),
        (body, _) => Ok(body.into_owned()),
    }
}

pub(super) fn has_frontmatter(body: &str) -> bool {
    !Skill::from_bytes(SKILL_FILE.into(), body.as_bytes()).frontmatter.root.as_pairs().is_empty()
}

/// The fields that `options` supplies. Agents trim each value, so it is stored trimmed.
pub(super) fn build_fields(options: &NewOptions, config: &Config) -> Result<Vec<Field>, NewError> {
    validate_description(&options.description)?;
    let mut fields = Vec::new();
    for (key, text) in
        [("description", &options.description), ("when_to_use", &options.when_to_use)]
    {
        if !text.trim().is_empty() {
            fields.push(Field::from_text(key, text.trim()));
        }
    }
    let tools: Vec<_> =
        options.allowed_tools.iter().flat_map(|list| tools::split_tool_list(list)).collect();
    for &tool in &tools {
        if tool.matches('(').count() != tool.matches(')').count() {
            return Err(NewError::UnbalancedTool(tool.into()));
        }
    }
    if !tools.is_empty() {
        let style = config.allowed_tools_style.unwrap_or(ToolsStyle::Comma);
        fields
            .push(Field { key: "allowed-tools", value: scaffold::format_tool_list(&tools, style) });
    }
    Ok(fields)
}

/// The files of `original`, with `name` and `fields` set and every other byte unchanged.
pub(super) fn copy_skill(
    original: &CatalogEntry,
    name: &str,
    fields: &[Field],
    environment: &Environment,
) -> Result<SkillFiles, NewError> {
    let files = collect_skill_files(original, environment)
        .map_err(|cause| NewError::Copy { name: original.name.clone(), cause })?;
    let mut files = skill::with_standard_file_name(files);
    for field in [&Field::from_text("name", name)].into_iter().chain(fields) {
        files = skill::with_field(&files, field.key, &field.value)
            .map_err(|cause| NewError::Edit { name: original.name.clone(), cause })?;
    }
    Ok(files)
}

/// The path of the first file that uses the variable that is set only inside a plugin.
pub(super) fn find_plugin_root_use(files: &SkillFiles) -> Option<String> {
    let file = files.files.iter().find(|file| {
        file.read_text().ok().flatten().is_some_and(|text| text.contains("${CLAUDE_PLUGIN_ROOT}"))
    })?;
    Some(file.path.clone())
}
