//! Resolves the conflict that git reports if two branches change adjacent entries.

use std::collections::BTreeSet;
use std::path::Path;

use toml_edit::DocumentMut;

use super::edit::ManifestEditor;
use crate::util::text::{self, ConflictSides};
use crate::util::{fs, git, paths};

/// `text` without conflict markers. `None` unless git is merging the file at `path`, each entry
/// was changed by at most one side, and nothing else conflicts.
pub(super) fn resolve_conflict(path: &Path, text: &str) -> Option<String> {
    let path = fs::canonicalize_existing(path);
    let read_stage = |stage: u8| {
        let object = format!(":{stage}:./{}", paths::get_file_name(&path));
        let bytes = git::read_output(paths::get_parent(&path), &["cat-file", "blob", &object])?;
        Some(text::decode_text(&bytes).0.into_owned())
    };
    read_stage(2)?;
    // There is no merge base if both sides created the file.
    merge_entries(&read_stage(1).unwrap_or_default(), &text::split_conflict_sides(text)?)
}

fn merge_entries(base_text: &str, sides: &ConflictSides) -> Option<String> {
    let (_, base) = split_document(base_text)?;
    let (our_settings, ours) = split_document(&sides.ours)?;
    let (their_settings, theirs) = split_document(&sides.theirs)?;
    if our_settings != their_settings {
        return None;
    }
    let mut their_keys = Vec::new();
    for key in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
        if theirs.get(key) == ours.get(key) || theirs.get(key) == base.get(key) {
            continue;
        }
        if ours.get(key) != base.get(key) {
            return None;
        }
        their_keys.push(key.as_str());
    }
    let their_document: DocumentMut = sides.theirs.replace("\r\n", "\n").parse().ok()?;
    let mut editor = ManifestEditor::new(&sides.ours, &their_keys).ok()?;
    for key in their_keys.into_iter().filter(|key| theirs.contains_key(*key)) {
        editor.insert_entry(key, their_document["skills"][key].clone().into_table().ok()?);
    }
    let merged = editor.into_text();
    // A comment that cannot be placed is left for the user to merge.
    let mut comments =
        sides.theirs.lines().filter_map(|line| line.find('#').map(|start| &line[start..]));
    comments
        .all(|comment| merged.contains(comment) || base_text.contains(comment))
        .then_some(merged)
}

/// The settings, and the entries.
fn split_document(text: &str) -> Option<(toml::Table, toml::Table)> {
    let mut settings: toml::Table = text.parse().ok()?;
    let entries = match settings.remove("skills") {
        Some(skills) => skills.as_table()?.clone(),
        None => toml::Table::new(),
    };
    Some((settings, entries))
}
