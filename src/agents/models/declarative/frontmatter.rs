//! The ways in which agents delimit the frontmatter, and recover from invalid YAML.

use std::borrow::Cow;

use serde_json::Value;

use crate::agents::load_issue::IssueReason;
use crate::agents::parsing::{check_unique_keys, parse_map, parse_map_in_span};
use crate::skill::Skill;
use crate::skill::yaml::Node;
use crate::util::text::{Span, iter_lines};

#[derive(Clone, Copy)]
pub enum FenceRule {
    Exact,
    /// `---` and optional trailing whitespace.
    Trimmed,
    /// Any line that starts with `---`.
    Prefix,
    /// Three or more dashes. Blank lines may precede the opening fence.
    Dashes,
}

impl FenceRule {
    fn matches_line(self, line: &str) -> bool {
        let Some(suffix) = line.strip_prefix("---") else { return false };
        match self {
            Self::Exact => suffix.is_empty(),
            Self::Trimmed => suffix.trim().is_empty(),
            Self::Prefix => true,
            Self::Dashes => suffix.trim_start_matches('-').trim().is_empty(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlRecovery {
    /// A syntax error or a duplicate key rejects the skill.
    None,
    /// A syntax error rejects the skill, and the last of two equal keys applies.
    DuplicateKeys,
    /// After an error, each `key: value` line is parsed separately.
    EachLine,
    /// After an error, the value on the `description` line is quoted.
    QuotedDescription,
    /// The parser is not documented, so the fields are taken as the author intended them.
    Unknown,
}

/// The YAML between the fences, and the offset of the body.
pub fn split_frontmatter(text: &str, [opening, closing]: [FenceRule; 2]) -> Option<(Span, usize)> {
    let mut lines = iter_lines(text, 0..text.len());
    let first = lines.find(|line| !(line.is_blank() && matches!(opening, FenceRule::Dashes)))?;
    if !opening.matches_line(first.text) {
        return None;
    }
    let last = lines.find(|line| closing.matches_line(line.text))?;
    Some((first.next..last.start, last.next))
}

pub fn parse_frontmatter(
    skill: &Skill,
    span: Span,
    recovery: YamlRecovery,
) -> Result<Cow<'_, Node>, IssueReason> {
    let error = match parse_map_in_span(skill, &span) {
        Some(root) => match check_unique_keys(&root) {
            Err(error) if recovery != YamlRecovery::DuplicateKeys => error,
            _ => return Ok(root),
        },
        None => IssueReason::from_unparsable_skill(skill),
    };
    let source = &skill.text[span];
    let recovered = match recovery {
        YamlRecovery::None | YamlRecovery::DuplicateKeys => None,
        YamlRecovery::EachLine => parse_map(&quote_invalid_lines(source)),
        YamlRecovery::QuotedDescription => {
            parse_map(&quote_description(source)).filter(|root| check_unique_keys(root).is_ok())
        }
        YamlRecovery::Unknown => return Ok(Cow::Borrowed(&skill.frontmatter.root)),
    };
    recovered.map(Cow::Owned).ok_or(error)
}

/// Keeps the top-level lines that have a value, and quotes each value that is not a valid scalar.
fn quote_invalid_lines(source: &str) -> String {
    let mut repaired = String::new();
    for line in source.lines().filter(|line| !line.starts_with([' ', '#'])) {
        let Some((key, value)) = line.split_once(':') else { continue };
        let (key, value) = (Value::from(key.trim()), value.trim());
        let entry = format!("{key}: {value}\n");
        if !value.starts_with(['[', '{', '|', '>']) && parse_map(&entry).is_some() {
            repaired += &entry;
        } else {
            let text = value.split_once(" #").map_or(value, |(text, _comment)| text.trim_end());
            repaired += &format!("{key}: {}\n", Value::from(text));
        }
    }
    repaired
}

fn quote_description(source: &str) -> String {
    let mut repaired = String::new();
    for line in source.lines() {
        let value = line.strip_prefix("description:").unwrap_or_default().trim();
        if value.is_empty() || value.starts_with(['|', '>']) {
            repaired += &format!("{line}\n");
        } else {
            let strip_quote = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
            let text = ['"', '\''].into_iter().find_map(strip_quote).unwrap_or(value);
            repaired += &format!("description: {}\n", Value::from(text));
        }
    }
    repaired
}
