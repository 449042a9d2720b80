//! Parses a skill by one agent's rules.

use std::borrow::Cow;

use super::fields::{BooleanSyntax, FieldRule, TextCoercion};
use super::frontmatter::{FenceRule, YamlRecovery, parse_frontmatter, split_frontmatter};
use crate::agents::load_issue::{INVOCATION_FLAG, IssueReason};
use crate::agents::load_result::LoadResult;
use crate::agents::models::opencode::{self, RepairStyle};
use crate::agents::parsing::check_encoding;
use crate::skill::name::{validate_name, validate_name_with};
use crate::skill::yaml::Node;
use crate::skill::{SKILL_FILE, Skill};
use crate::util::text::{Encoding, truncate_utf16, utf16_len};

pub enum Parser {
    Rules(ParserRules),
    OpenCodeFork(RepairStyle),
}

pub struct ParserRules {
    /// The opening and the closing fence.
    pub fences: [FenceRule; 2],
    pub recovery: YamlRecovery,
    pub accepts_utf16: bool,
    pub accepts_byte_order_mark: bool,
    pub max_file_bytes: u64,
    pub coercion: TextCoercion,
    pub trimming: TextTrimming,
    pub name_source: NameSource,
    pub name_syntax: NameSyntax,
    /// Whether a body is required, and neither a description nor a frontmatter.
    pub requires_only_body: bool,
    pub field_rules: &'static [(&'static str, FieldRule)],
    /// `None` if the agent ignores `disable-model-invocation`.
    pub invocation_flag: Option<BooleanSyntax>,
    /// `None` if the agent ignores `user-invocable`.
    pub user_invocable_flag: Option<BooleanSyntax>,
    /// Whether `paths` defers the skill until a matching file is opened.
    pub reads_paths: bool,
    pub listing_text: ListingText,
}

#[derive(Clone, Copy)]
pub enum TextTrimming {
    None,
    Whitespace,
    /// The newline before the closing fence is not part of the last value.
    FinalNewline,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameSource {
    Field,
    FieldOrDirectory,
    /// The field is required, and must equal the directory's name in any case.
    FieldMatchingDirectory,
}

#[derive(Clone, Copy)]
pub enum NameSyntax {
    Any,
    Specification,
    /// As the specification, with upper-case letters.
    MixedCase,
    /// Letters and digits of any script, and these characters.
    Alphanumeric(&'static str),
}

/// The text that follows the name in the listing.
#[derive(Clone, Copy)]
pub enum ListingText {
    Empty,
    Description,
    /// The description, truncated to `max_chars`, then `separator` and `when_to_use` if it is set.
    WithWhenToUse {
        max_chars: usize,
        separator: &'static str,
    },
}

impl Parser {
    pub fn parse_skill(&self, skill: &Skill) -> LoadResult {
        let result = match self {
            Self::Rules(rules) => rules.parse_skill(skill),
            Self::OpenCodeFork(repair_style) => opencode::parse_skill(skill, *repair_style),
        };
        result.unwrap_or_else(LoadResult::from_rejection)
    }
}

impl ParserRules {
    fn parse_skill(&self, skill: &Skill) -> Result<LoadResult, IssueReason> {
        let root = self.parse_root(skill)?;
        let name = self.resolve_name(skill, &root)?;
        let description = self.get_text(&root, "description")?;
        if description.is_none() && !self.requires_only_body {
            return Err(IssueReason::MissingField { key: "description" });
        }
        for (key, rule) in self.field_rules {
            rule.check_field(&root, key)?;
        }
        let get_flag = |syntax: Option<BooleanSyntax>, key| syntax?.parse_boolean(root.get(key)?);
        let paths = root.get("paths").filter(|_| self.reads_paths).map(Node::to_strings);
        let result = LoadResult {
            listing_text: Some(self.format_listing_text(&root, description.as_deref())),
            model_invocable: get_flag(self.invocation_flag, INVOCATION_FLAG) != Some(true),
            user_invocable: get_flag(self.user_invocable_flag, "user-invocable") != Some(false),
            paths: paths.into_iter().flatten().map(String::from).collect(),
            ..LoadResult::from_skill(skill, name, description)
        };
        Ok(match self.invocation_flag {
            Some(_) => result,
            None => result.with_ignored_invocation_flag(skill),
        })
    }

    fn parse_root<'a>(&self, skill: &'a Skill) -> Result<Cow<'a, Node>, IssueReason> {
        if skill.size > self.max_file_bytes {
            return Err(IssueReason::FileTooLarge { size: skill.size, limit: self.max_file_bytes });
        }
        if !self.accepts_byte_order_mark {
            check_encoding(skill, &[Encoding::Utf8Bom])?;
        }
        let is_decoded = self.accepts_utf16 || !skill.encoding.is_utf16();
        match split_frontmatter(&skill.text, self.fences).filter(|_| is_decoded) {
            Some((_, body_offset))
                if self.requires_only_body && skill.text[body_offset..].trim().is_empty() =>
            {
                Err(IssueReason::EmptyBody)
            }
            Some((span, _)) => parse_frontmatter(skill, span, self.recovery),
            None if self.requires_only_body && !skill.text.trim().is_empty() => Ok(Cow::default()),
            None => Err(IssueReason::from_unparsable_skill(skill)),
        }
    }

    /// The text of `key`. `None` if it is absent or blank.
    fn get_text(&self, root: &Node, key: &'static str) -> Result<Option<String>, IssueReason> {
        let text = self.coercion.get_text(root, key)?.filter(|text| !text.trim().is_empty());
        let is_last_field = root.as_pairs().last().is_some_and(|pair| pair.key == key);
        Ok(text.map(|text| match self.trimming {
            TextTrimming::Whitespace => text.trim().into(),
            TextTrimming::FinalNewline if is_last_field => {
                text.strip_suffix('\n').unwrap_or(&text).into()
            }
            _ => text,
        }))
    }

    /// `None` stands for the stem of a standalone file.
    fn resolve_name(&self, skill: &Skill, root: &Node) -> Result<Option<String>, IssueReason> {
        let Some(name) = self.get_text(root, "name")? else {
            return match self.name_source {
                NameSource::FieldOrDirectory => Ok(Some(skill.get_directory_name().into())),
                _ if !skill.path.ends_with(SKILL_FILE) => Ok(None),
                _ => Err(IssueReason::MissingField { key: "name" }),
            };
        };
        self.name_syntax.check_name(&name)?;
        if self.name_source == NameSource::FieldMatchingDirectory
            && !name.eq_ignore_ascii_case(&skill.get_directory_name())
        {
            return Err(IssueReason::NameMismatch);
        }
        Ok(Some(name))
    }

    fn format_listing_text(&self, root: &Node, description: Option<&str>) -> String {
        let description = description.unwrap_or_default();
        let (max_chars, separator) = match self.listing_text {
            ListingText::Empty => return String::new(),
            ListingText::Description => return description.into(),
            ListingText::WithWhenToUse { max_chars, separator } => (max_chars, separator),
        };
        let mut text = description.to_owned();
        if utf16_len(description) > max_chars {
            text = format!("{}...", truncate_utf16(description, max_chars - "...".len()));
        }
        match root.get("when_to_use").and_then(Node::as_str) {
            Some(when_to_use) if !when_to_use.is_empty() => text + separator + when_to_use,
            _ => text,
        }
    }
}

impl NameSyntax {
    fn check_name(self, name: &str) -> Result<(), IssueReason> {
        match self {
            Self::Any => Ok(()),
            Self::Specification => validate_name(name).map_err(IssueReason::InvalidName),
            Self::MixedCase => validate_name_with(name, |letter| letter.is_ascii_alphanumeric())
                .map_err(IssueReason::InvalidName),
            Self::Alphanumeric(punctuation) => name
                .chars()
                .find(|&character| !character.is_alphanumeric() && !punctuation.contains(character))
                .map_or(Ok(()), |character| {
                    Err(IssueReason::NameCharacter { character, punctuation })
                }),
        }
    }
}
