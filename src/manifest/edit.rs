//! Edits the entries of a manifest, and keeps its comments, order and style.

use std::collections::BTreeMap;

use toml_edit::{Document, DocumentMut, Item, RawString, Table, TableLike, TomlError, Value};

use crate::config::ManifestEntry;
use crate::util::text::{self, Span};

const SKILLS_KEY: &str = "skills";

pub struct ManifestEditor {
    document: DocumentMut,
    newline: &'static str,
    /// The position in the document of each entry that has a `[skills.NAME]` header.
    positions: BTreeMap<String, isize>,
}

impl ManifestEditor {
    /// Starts from `text` without the entries `removed_keys`.
    pub fn new(text: &str, removed_keys: &[&str]) -> Result<Self, Box<TomlError>> {
        let newline = text::detect_newline(text);
        let text = remove_entry_lines(&text.replace("\r\n", "\n"), removed_keys)?;
        let mut document: DocumentMut = text.parse()?;
        let mut positions = BTreeMap::new();
        if let Some(skills) = document.get_mut(SKILLS_KEY).and_then(Item::as_table_like_mut) {
            for key in removed_keys {
                skills.remove(key);
            }
            for (key, item) in skills.iter() {
                let header = item.as_table().filter(|table| !table.is_dotted());
                positions.extend(header.and_then(Table::position).map(|index| (key.into(), index)));
            }
        }
        Ok(Self { document, newline, positions })
    }

    /// Writes the fields in which `entry` differs from `previous`, or adds it if that is `None`.
    /// New entries must be added in ascending order of `key`.
    pub fn set_entry(
        &mut self,
        key: &str,
        previous: Option<&ManifestEntry>,
        entry: &ManifestEntry,
    ) {
        let Some(previous) = previous else {
            let mut table = Table::new();
            write_fields(&mut table, &ManifestEntry::default(), entry);
            return self.insert_entry(key, table);
        };
        let Some(item) = self.document.get_mut(SKILLS_KEY).and_then(|skills| skills.get_mut(key))
        else {
            return;
        };
        let Some(table) = item.as_table_like_mut() else { return };
        let field_count = table.len();
        write_fields(table, previous, entry);
        // Dotted keys define an entry only through its fields.
        if table.is_empty() && table.is_dotted() {
            table.insert("enabled", true.into());
        }
        if table.len() != field_count
            && let Some(inline) = item.as_inline_table_mut().filter(|table| !table.is_dotted())
            && !inline.to_string().contains('\n')
        {
            inline.fmt();
        }
    }

    /// Adds an entry in sorted position, since two branches that both append always conflict.
    pub(super) fn insert_entry(&mut self, key: &str, mut table: Table) {
        if !self.document.contains_key(SKILLS_KEY) {
            self.append_skills_header();
        }
        let skills = &mut self.document[SKILLS_KEY];
        let Some(parent) = skills.as_table_mut() else {
            if let Some(parent) = skills.as_inline_table_mut() {
                parent.insert(key, table.into_inline_table().into());
            }
            return;
        };
        if self.positions.is_empty() && !parent.is_empty() {
            let is_sorted = parent.iter().map(|(key, _)| key).is_sorted();
            parent.insert(key, table.into_inline_table().into());
            if is_sorted {
                parent.sort_values();
            }
            return;
        }
        table.set_dotted(false);
        let previous = self.positions.range(..key.to_owned()).next_back();
        let position = match (previous, self.positions.first_key_value()) {
            // Of two tables with one position, the one that was inserted first is written first.
            (Some((_, &position)), _) => position,
            (None, Some((next_key, &position))) => {
                if let Some(next) = parent.get_mut(next_key).and_then(Item::as_table_mut) {
                    move_detached_comments(next, &mut table);
                }
                position - 1
            }
            (None, None) => parent.position().unwrap_or(isize::MAX),
        };
        table.set_position(Some(position));
        parent.insert(key, table.into());
        self.positions.insert(key.into(), position);
    }

    /// The header outlives the last entry, and so marks the file as a manifest without skills.
    fn append_skills_header(&mut self) {
        let mut prefix =
            self.document.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        if !prefix.is_empty() {
            prefix.push('\n');
        }
        if !prefix.is_empty() || !self.document.is_empty() {
            prefix.push('\n');
        }
        let mut header = Table::new();
        header.decor_mut().set_prefix(prefix);
        header.set_position(Some(isize::MAX));
        self.document.set_trailing("");
        self.document.insert(SKILLS_KEY, header.into());
    }

    pub fn into_text(self) -> String {
        self.document.to_string().replace('\n', self.newline)
    }
}

fn write_fields(table: &mut dyn TableLike, previous: &ManifestEntry, entry: &ManifestEntry) {
    for ((key, old_value), (_, value)) in list_fields(previous).into_iter().zip(list_fields(entry))
    {
        if old_value.as_ref().map(Value::to_string) == value.as_ref().map(Value::to_string) {
            continue;
        }
        match (table.get_mut(key).and_then(Item::as_value_mut), value) {
            (Some(existing), Some(mut value)) => {
                *value.decor_mut() = existing.decor().clone();
                *existing = value;
            }
            (None, Some(value)) => drop(table.insert(key, value.into())),
            (_, None) => remove_field(table, key, old_value),
        }
    }
}

/// A flag with a comment is negated instead, which keeps the comment.
fn remove_field(table: &mut dyn TableLike, key: &str, old_value: Option<Value>) {
    let has_comment = |decor: Option<&RawString>| get_text(decor).contains('#');
    if let Some(flag) = old_value.and_then(|value| value.as_bool())
        && let Some((field, Item::Value(value))) = table.get_key_value_mut(key)
        && (has_comment(field.leaf_decor().prefix()) || has_comment(value.decor().suffix()))
    {
        let decor = value.decor().clone();
        *value = (!flag).into();
        *value.decor_mut() = decor;
    } else {
        table.remove(key);
    }
}

/// In the order in which a new entry has them.
fn list_fields(entry: &ManifestEntry) -> [(&'static str, Option<Value>); 8] {
    let to_value = |text: &Option<String>| text.as_deref().map(Value::from);
    [
        ("source", to_value(&entry.source)),
        ("ref", to_value(&entry.revision)),
        ("path", to_value(&entry.path)),
        ("link", entry.link.map(Value::from)),
        ("agents", entry.agents.as_ref().map(Value::from_iter)),
        ("directory", to_value(&entry.directory)),
        ("enabled", entry.enabled.map(Value::from)),
        ("allow-oversize", entry.allow_oversize.map(Value::from)),
    ]
}

fn get_text(decor: Option<&RawString>) -> &str {
    decor.and_then(RawString::as_str).unwrap_or_default()
}

/// A comment that a blank line separates from `next` introduces all entries, so it stays first.
fn move_detached_comments(next: &mut Table, first: &mut Table) {
    let prefix = get_text(next.decor().prefix()).to_owned();
    if let Some((detached, attached)) = prefix.rsplit_once("\n\n") {
        let own_comments = get_text(first.decor().prefix()).trim_start().to_owned();
        first.decor_mut().set_prefix(format!("{detached}\n\n{own_comments}"));
        next.decor_mut().set_prefix(format!("\n{attached}"));
    } else if !prefix.starts_with('\n') {
        next.decor_mut().set_prefix(format!("\n{prefix}"));
    }
}

/// Deletes the lines of the entries `keys`. Removing their items would delete the comments above.
fn remove_entry_lines(text: &str, keys: &[&str]) -> Result<String, TomlError> {
    let document = Document::parse(text)?;
    let Some(skills) = document.get(SKILLS_KEY).and_then(Item::as_table) else {
        return Ok(text.into());
    };
    let expand_to_lines = |span: Span| {
        text::find_line_at(text, span.start).start..text::find_line_at(text, span.end).next
    };
    let mut spans = Vec::new();
    for item in keys.iter().filter_map(|key| skills.get(key)) {
        let Some(table) = item.as_table() else {
            spans.extend(item.span().map(expand_to_lines));
            continue;
        };
        if let Some(span) = table.span().filter(|_| !table.is_dotted()) {
            let mut header = expand_to_lines(span.start..span.start);
            if text[..header.start].ends_with("\n\n") {
                header.start -= 1;
            }
            spans.push(header);
        }
        spans.extend(table.iter().filter_map(|(_, field)| field.span()).map(expand_to_lines));
    }
    spans.sort_by_key(|span| span.start);
    let mut remaining = String::new();
    let mut offset = 0;
    for span in spans {
        remaining += &text[offset..span.start.max(offset)];
        offset = span.end.max(offset);
    }
    Ok(remaining + &text[offset..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_entry(source: &str) -> ManifestEntry {
        ManifestEntry { source: Some(source.into()), ..ManifestEntry::default() }
    }

    fn add_entries(text: &str, keys: &[&str]) -> String {
        let mut editor = ManifestEditor::new(text, &[]).unwrap();
        for key in keys {
            editor.set_entry(key, None, &build_entry("./x"));
        }
        editor.into_text()
    }

    #[test]
    fn editor_inserts_in_sorted_position_below_file_comment() {
        let text = "# Ours.\n\n# Why c.\n[skills.c]\n\n[skills.e]\n\n[rules]\n";
        let [a, b, d, f] =
            ["a", "b", "d", "f"].map(|key| format!("[skills.{key}]\nsource = \"./x\"\n"));
        assert_eq!(
            add_entries(text, &["a", "b", "d", "f"]),
            format!(
                "# Ours.\n\n{a}\n{b}\n# Why c.\n[skills.c]\n\n{d}\n[skills.e]\n\n{f}\n[rules]\n"
            )
        );
    }

    #[test]
    fn editor_appends_after_trailing_comment_with_same_line_endings() {
        assert_eq!(
            add_entries("pedantic = true\r\n# Note.\r\n", &["a"]),
            "pedantic = true\r\n# Note.\r\n\r\n[skills]\r\n\r\n[skills.a]\r\nsource = \"./x\"\r\n"
        );
    }

    #[test]
    fn editor_adds_changes_and_removes_entries_in_every_style() {
        for text in [
            "# Note.\n[skills.b]\nsource = './b'\n\n[skills.c]\nsource = './c'\n",
            "[skills]\n# Note.\nb = { source = './b' }\nc = { source = './c' }\n",
            "[skills]\n# Note.\nb.source = './b'\nc.source = './c'\n",
            "# Note.\nskills.b.source = './b'\nskills.c.source = './c'",
            "# Note.\nskills = { b = { source = './b' }, c.source = './c' }\n",
        ] {
            let mut editor = ManifestEditor::new(text, &["b"]).unwrap();
            editor.set_entry("a", None, &build_entry("./a"));
            let disabled = ManifestEntry { enabled: Some(false), ..build_entry("./c") };
            editor.set_entry("c", Some(&build_entry("./c")), &disabled);
            let edited = editor.into_text();
            let expected =
                "skills.a.source = './a'\nskills.c = { source = './c', enabled = false }";
            assert_eq!(edited.parse::<toml::Table>(), expected.parse(), "{edited}");
            assert!(edited.contains("# Note.") && edited.contains("'./c'"), "{edited}");
        }
    }
}
