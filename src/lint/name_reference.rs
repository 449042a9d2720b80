//! Finds the names of other skills and commands in a skill's text.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::document::{Document, MAX_FINDINGS};
use super::mention::get_line_prefix;
use crate::util::text::{self, Span};

const MAX_NAME_BYTES: usize = 128;
const DELEGATION_VERBS: [&str; 7] =
    ["defer to ", "delegate to ", "hand off to ", "route to ", "invoke ", "see ", "load "];

/// On a line with a name, these say that the skill is from elsewhere or need not exist.
const EXTERNAL_CUES: [&str; 15] = [
    "http",
    "install ",
    "installed",
    "external",
    "third-party",
    "upstream",
    "available",
    "optional",
    "adapted",
    "planned",
    "future",
    "coming soon",
    "former",
    "replaces",
    "look for",
];

static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    text::build_multi_matcher([
        " skill",
        "Skill(",
        "`/",
        "# Related",
        "# See Also",
        "# See also",
        " to `",
        "nvoke `",
        "ee `",
        "oad `",
        "ee **",
        "skill: `",
    ])
});

#[derive(Clone, Debug)]
pub struct NameReference {
    /// With its plugin's prefix, if it has one.
    pub name: String,
    pub span: Span,
    pub form: ReferenceForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceForm {
    /// "the `tea` skill", `Skill(tea)`, or an item under the heading "Related skills".
    Skill,
    /// An item under a heading such as "See also", which may list other things than skills.
    Related,
    /// `/tea`, which may also be a path or a built-in command.
    Slash,
    /// "run `/tea`".
    Invocation,
    /// "defer to `tea`".
    Delegation,
}

/// The references in `document`, in order, found without parsing it.
pub fn find_name_references(document: &Document) -> Vec<NameReference> {
    let source = document.text;
    let mut references = Vec::new();
    let mut section_end = 0;
    for cue in CUES.iter().flat_map(|matcher| matcher.find_iter(source)).take(MAX_FINDINGS) {
        let mut add_reference = |span: Option<Span>, form| {
            references.extend(span.map(|span| NameReference {
                name: source[span.clone()].into(),
                span,
                form,
            }));
        };
        match &source[cue.range()] {
            " skill" => add_reference(find_name_before(source, cue.range()), ReferenceForm::Skill),
            "Skill(" => {
                let start = cue.end() + usize::from(source[cue.end()..].starts_with(['"', '\'']));
                add_reference(find_name_at(source, start, &[')', '"', '\'']), ReferenceForm::Skill);
            }
            "`/" => {
                let prefix = get_line_prefix(document, cue.start(), 10).to_lowercase();
                let is_invoked = ["run ", "invoke "].iter().any(|verb| prefix.ends_with(verb));
                let form =
                    if is_invoked { ReferenceForm::Invocation } else { ReferenceForm::Slash };
                add_reference(find_name_at(source, cue.end(), &['`', ' ']), form);
            }
            heading if heading.starts_with('#') => {
                if cue.start() >= section_end {
                    section_end = visit_list_items(source, cue.start(), add_reference);
                }
            }
            _ => {
                let prefix = get_line_prefix(document, cue.end(), 20).to_lowercase();
                let prefix = prefix.trim_end_matches(['`', '*']);
                if prefix.ends_with("skill: ")
                    || DELEGATION_VERBS.iter().any(|verb| prefix.ends_with(verb))
                {
                    add_reference(
                        find_name_at(source, cue.end(), &['`', '*']),
                        ReferenceForm::Delegation,
                    );
                }
            }
        }
    }
    references.sort_by_key(|reference| (reference.span.start, reference.form as u8));
    references.dedup_by_key(|reference| reference.span.start);
    references
}

pub fn is_about_external_skill(lowercase_line: &str) -> bool {
    EXTERNAL_CUES.iter().any(|cue| lowercase_line.contains(cue))
}

fn is_name_byte(byte: &&u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-:".contains(byte)
}

/// The name that starts at `start`, if one of `terminators` follows it.
fn find_name_at(source: &str, start: usize, terminators: &[char]) -> Option<Span> {
    let length =
        source.as_bytes()[start..].iter().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
    let name = &source[start..start + length];
    let is_name = name.starts_with(|character: char| character.is_ascii_lowercase())
        && name.ends_with(|character: char| character.is_ascii_alphanumeric());
    (is_name && source[start + length..].starts_with(terminators)).then_some(start..start + length)
}

/// The name in code or in bold before `cue`, the word "skill".
fn find_name_before(source: &str, cue: Span) -> Option<Span> {
    if source[cue.end..]
        .starts_with(|character: char| character.is_alphanumeric() || character == '-')
    {
        return None;
    }
    let before = &source[..cue.start];
    let unquoted = before.strip_suffix('`').or_else(|| before.strip_suffix("**"))?;
    let length =
        unquoted.as_bytes().iter().rev().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
    let start = unquoted.len() - length;
    let is_code = source[..start].trim_end_matches('/').ends_with('`');
    // A single word in bold is emphasis.
    let is_bold_name = source[..start].ends_with("**") && unquoted[start..].contains('-');
    find_name_at(source, start, &['`', '*']).filter(|_| is_code || is_bold_name)
}

/// Passes the name that starts each item under the heading at `offset` to `add_reference`.
/// Returns the end of the section.
fn visit_list_items(
    source: &str,
    offset: usize,
    mut add_reference: impl FnMut(Option<Span>, ReferenceForm),
) -> usize {
    let heading = text::find_line_at(source, offset);
    let is_skill_list = heading.text.trim_end().to_lowercase().ends_with("related skills");
    let form = if is_skill_list { ReferenceForm::Skill } else { ReferenceForm::Related };
    for line in text::iter_lines(source, heading.next..source.len()) {
        if line.text.starts_with('#') {
            return line.start;
        }
        let mut markers = ["- ", "* ", "|"].into_iter();
        let Some(item) =
            markers.find_map(|marker| line.text.strip_prefix(marker)).map(str::trim_start)
        else {
            // A paragraph can introduce the skills of another collection.
            if is_about_external_skill(&line.text.to_lowercase()) {
                return line.start;
            }
            continue;
        };
        let name = item.trim_start_matches(['`', '*', '/']);
        if name.len() < item.len() {
            add_reference(find_name_at(source, line.end() - name.len(), &['`', '*']), form);
        }
    }
    source.len()
}
