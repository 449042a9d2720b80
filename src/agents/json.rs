//! Reads agents' JSON files, which may be missing or invalid.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::warning::{AgentFileError, ConfigWarning};
use crate::config::Environment;
use crate::util::text;

/// Returns the decoded text of a file, or `None` if it does not exist.
pub type TextReader<'a> = &'a dyn Fn(&Path) -> io::Result<Option<String>>;

/// The [`TextReader`] of the disk.
pub fn read_saved_text(path: &Path) -> io::Result<Option<String>> {
    Ok(text::read_text(path)?.map(|(source, _)| source))
}

/// Reads strict JSON. Returns `None` if the file is missing or blank.
pub fn read_strict_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, AgentFileError> {
    read_strict_json_with(path, &read_saved_text)
}

/// As [`read_strict_json`], with the content that `read_text` returns.
pub fn read_strict_json_with<T: DeserializeOwned>(
    path: &Path,
    read_text: TextReader,
) -> Result<Option<T>, AgentFileError> {
    let source = read_text(path)?;
    let Some(source) = source.filter(|source| !source.trim().is_empty()) else { return Ok(None) };
    serde_json::from_str(&source).map(Some).map_err(|error| AgentFileError::Json(Arc::new(error)))
}

/// Reads JSON with comments and trailing commas. An invalid file adds a warning and is null.
pub fn read_lenient_json(
    environment: &Environment,
    path: &Path,
    warnings: &mut Vec<ConfigWarning>,
) -> Value {
    read_json_with_comments(environment, path).unwrap_or_else(|error| {
        warnings
            .push(ConfigWarning::UnreadableSettings { path: environment.format_path(path), error });
        Value::Null
    })
}

fn read_json_with_comments(
    environment: &Environment,
    path: &Path,
) -> Result<Value, AgentFileError> {
    parse_json_with_comments(&environment.read_settings_text(path)?.unwrap_or_default())
}

/// A blank `source` is null.
pub fn parse_json_with_comments(source: &str) -> Result<Value, AgentFileError> {
    if source.trim().is_empty() {
        return Ok(Value::Null);
    }
    jsonc_parser::parse_to_serde_value(source, &Default::default())
        .map_err(|error| AgentFileError::JsonWithComments(Arc::new(error)))
}

/// A single string, or the strings in an array.
pub fn iter_strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_str().into_iter().chain(iter_items(value).filter_map(Value::as_str))
}

/// The items of an array, and none for any other value.
pub fn iter_items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The members of an object, and none for any other value.
pub fn iter_members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
