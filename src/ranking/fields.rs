//! Extracts the fields of a skill that are indexed.

use std::borrow::Cow;

use super::disclaimers::{for_each_claim, is_excluded_heading};
use crate::catalog::CatalogEntry;
use crate::skill::Skill;
use crate::skill::yaml::Node;
use crate::util::text::collapse_whitespace;

const MAX_QUOTE_BYTES: usize = 120;
const QUOTATION_MARKS: [[char; 2]; 5] =
    [['"', '"'], ['\'', '\''], ['“', '”'], ['‘', '’'], ['「', '」']];

/// The part of a skill in which a term occurs, from the most significant to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Name,
    /// A phrase in quotation marks within the description.
    Quote,
    /// `description` and `when_to_use`.
    Description,
    Tags,
    Heading,
    Body,
}

impl Field {
    pub const ALL: [Self; 6] =
        [Self::Name, Self::Quote, Self::Description, Self::Tags, Self::Heading, Self::Body];

    /// Whether the field states the skill's purpose rather than its instructions.
    pub fn is_summary(self) -> bool {
        self < Self::Heading
    }

    pub fn get_label(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Quote | Self::Description => "description",
            Self::Tags => "tags",
            Self::Heading => "headings",
            Self::Body => "body",
        }
    }
}

/// `description` and `when_to_use`, without their disclaimers.
pub fn extract_description(skill: &Skill) -> String {
    let mut description = String::new();
    for key in ["description", "when_to_use", "when-to-use"] {
        let text = skill.get_text(key).unwrap_or_default();
        for_each_claim(&collapse_whitespace(&text), |claim| description.push_str(claim));
        description.push('\n');
    }
    description
}

/// The phrases that `text` encloses in quotation marks of any kind.
pub fn find_quotes(mut text: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    let mut quotes = Vec::new();
    while let Some((offset, [opening, closing])) = find_opening_mark(text) {
        // A mark with a letter on its outer side is an apostrophe.
        let is_apostrophe = text[..offset].ends_with(is_letter);
        text = &text[offset + opening.len_utf8()..];
        if is_apostrophe {
            continue;
        }
        let window = &text[..text.floor_char_boundary(MAX_QUOTE_BYTES)];
        for (end, mark) in window.match_indices(closing) {
            let rest = &text[end + mark.len()..];
            if !rest.starts_with(is_letter) {
                quotes.push(&text[..end]);
                text = rest;
                break;
            }
        }
    }
    quotes
}

/// The offset of the first opening quotation mark in `text`, and its pair of marks.
fn find_opening_mark(text: &str) -> Option<(usize, [char; 2])> {
    text.char_indices().find_map(|(offset, c)| {
        let marks = QUOTATION_MARKS.into_iter().find(|&[opening, _]| opening == c)?;
        Some((offset, marks))
    })
}

/// The value of `key` at the top level of the frontmatter, or else under `metadata`.
pub fn find_value<'a>(skill: &'a Skill, key: &str) -> Option<&'a Node> {
    skill.get(key).or_else(|| skill.get("metadata")?.get(key))
}

/// The items of a list, or of one comma-separated string.
pub fn iter_items(node: Option<&Node>) -> impl Iterator<Item = &str> {
    let strings = node.map(Node::to_strings).unwrap_or_default().into_iter();
    strings.flat_map(|text| text.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

/// The distinct names of `entry`, separated by a comma.
pub fn join_names(entry: &CatalogEntry) -> Cow<'_, str> {
    match &entry.declared_name {
        Some(declared_name) if !entry.name.ends_with(declared_name.as_str()) => {
            format!("{}, {declared_name}", entry.name).into()
        }
        _ => entry.name.as_str().into(),
    }
}

/// Calls `visit` on the headings and text of `body`, except for disclaimers and excluded sections.
pub fn for_each_passage<'a>(body: &'a str, mut visit: impl FnMut(Field, &'a str)) {
    let mut section_start = 0;
    let mut is_in_code_block = false;
    let mut is_excluded = false;
    // A full Markdown parse would double the hook's run time, to find the same headings.
    let line_starts = memchr::memchr_iter(b'\n', body.as_bytes()).map(|offset| offset + 1);
    for line_start in std::iter::once(0).chain(line_starts) {
        let rest = &body[line_start..];
        is_in_code_block ^=
            matches!(rest.as_bytes(), [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..]);
        if is_in_code_block || !rest.starts_with('#') {
            continue;
        }
        if !is_excluded {
            for_each_claim(&body[section_start..line_start], |claim| visit(Field::Body, claim));
        }
        let heading = rest.lines().next().unwrap_or_default();
        section_start = line_start + heading.len();
        is_excluded = is_excluded_heading(heading);
        if !is_excluded {
            visit(Field::Heading, heading);
        }
    }
    if !is_excluded {
        for_each_claim(&body[section_start..], |claim| visit(Field::Body, claim));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_ignore_apostrophes() {
        let text = "The user's words: 'it isn't hot,' \"brew\" or 「お茶」, in users' terms";
        assert_eq!(find_quotes(text), ["it isn't hot,", "brew", "お茶"]);
    }
}
