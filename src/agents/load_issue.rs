//! A reason why a target rejects a skill, or loads it differently from how it was written.

use crate::skill::Skill;
use crate::skill::files::LimitViolation;
use crate::skill::name::NameError;
use crate::skill::recover::SyntaxError;
use crate::util::text::{format_excerpt, format_thousands};

/// The frontmatter key that reserves a skill for the user.
pub(super) const INVOCATION_FLAG: &str = "disable-model-invocation";

#[derive(Clone, Debug)]
pub struct LoadIssue {
    pub impact: LoadImpact,
    pub kind: LoadIssueKind,
    /// The frontmatter key that causes the issue.
    pub key: Option<String>,
    pub(super) reason: IssueReason,
    consequence: Option<IssueConsequence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LoadImpact {
    /// The skill does not load, or the upload fails.
    Rejected,
    /// The skill loads with values that differ from those written.
    Misparsed,
    /// The skill loads, but one of its fields has no effect.
    FieldIgnored,
}

/// The part of the skill that causes an issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadIssueKind {
    Encoding,
    Fence,
    Syntax,
    DuplicateKey,
    Name,
    Description,
    Field,
    /// A key that the target does not allow.
    UnknownKey,
    Size,
    Files,
    Placement,
}

impl LoadIssueKind {
    /// Whether an issue of this kind can prevent every field from being parsed.
    pub fn is_structural(self) -> bool {
        matches!(self, Self::Encoding | Self::Fence | Self::Syntax)
    }

    fn from_key(key: &str) -> Self {
        match key {
            "name" => Self::Name,
            "description" => Self::Description,
            _ => Self::Field,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum IssueReason {
    #[error("the file is saved as UTF-16")]
    Utf16,
    #[error("the file starts with a byte-order mark")]
    ByteOrderMark,
    #[error("the file is not valid UTF-8")]
    InvalidUtf8,
    #[error("its lines end in a lone carriage return")]
    CarriageReturns,

    #[error("the file has no frontmatter")]
    MissingFrontmatter,
    #[error("the frontmatter is not at the very start of the file")]
    DisplacedFrontmatter,
    #[error("the frontmatter is never closed")]
    UnclosedFrontmatter,
    #[error("a fence is not a line of exactly three dashes")]
    InexactFence,

    #[error("{}", .0.format_cause())]
    Syntax(Box<SyntaxError>),
    #[error("`---` inside the frontmatter ends it early")]
    EmbeddedFence,
    #[error("the frontmatter is not a map of keys and values")]
    NotAMap,
    #[error("the frontmatter uses a YAML anchor, alias or tag")]
    YamlProperties,
    #[error("`{key}` and the fields after it are lost")]
    LostFields { key: String },

    #[error("`{key}` is given twice")]
    DuplicateKey { key: String },
    #[error("`{key}` is not one of the six keys that it allows")]
    UnknownKey { key: String },
    #[error("the frontmatter has no `{key}`")]
    MissingField { key: &'static str },
    #[error("`{key}` {error}")]
    InvalidField { key: &'static str, error: FieldError },
    #[error("`{key}` is {} {unit} long, and the limit is {}", format_thousands(*length), format_thousands(*limit))]
    FieldTooLong { key: &'static str, length: usize, limit: usize, unit: LengthUnit },

    #[error("the name {0}")]
    InvalidName(NameError),
    #[error(
        "the name must start with an ASCII letter or digit, and have only those, spaces and `-_.:`"
    )]
    NameCharacters,
    #[error("the name has {character:?}, and may only have letters, digits and `{punctuation}`")]
    NameCharacter { character: char, punctuation: &'static str },
    #[error("the name is not the directory's name")]
    NameMismatch,
    #[error("the name `{name}` is reserved")]
    ReservedName { name: String },
    #[error("the name contains the reserved word `{word}`")]
    ReservedWord { word: &'static str },
    #[error("the directory name `{name}` {error}")]
    InvalidDirectoryName { name: String, error: DirectoryNameError },

    #[error("`policy.products` in `agents/openai.yaml` lists only other products")]
    OtherProducts,

    #[error("the file has no text after the frontmatter")]
    EmptyBody,
    #[error("the skill has no description")]
    NoDescription,
    #[error("the description is lost")]
    LostDescription,
    #[error("the description is truncated after {}", format_excerpt(.last_words))]
    TruncatedDescription { last_words: String },
    #[error("the description is read as {}", format_excerpt(.parsed))]
    ChangedDescription { parsed: String },
    #[error("the description contains the tag {}", format_excerpt(.tag))]
    TagInDescription { tag: String },

    #[error("the file is {} bytes, and the limit is {}", format_thousands(*size), format_thousands(*limit))]
    FileTooLarge { size: u64, limit: u64 },
    #[error("the frontmatter is over {} characters", format_thousands(*limit))]
    FrontmatterTooLong { limit: usize },
    #[error("the skill has {count} files, and the limit is {limit}")]
    TooManyFiles { count: usize, limit: usize },
    #[error("the skill is {} MB or more unpacked", limit / 1_000_000)]
    SkillTooLarge { limit: u64 },
    #[error("{0}")]
    SizeLimit(LimitViolation),

    #[error("an upload may contain one SKILL.md, and `{path}` is a second")]
    SecondSkillFile { path: String },
    #[error("`{path}` is a zip archive or a plugin manifest, which an upload cannot contain")]
    NestedPackage { path: String },
    #[error("the file name `{path}` has a space, `+`, `\\` or a letter outside ASCII")]
    UnsupportedFileName { path: String },
    #[error("`{path}` is more than {limit} levels deep")]
    PathTooDeep { path: String, limit: usize },

    /// The message of a layout error, whose type belongs to a higher layer.
    #[error("{0}")]
    Placement(String),
}

/// Each message follows the field's key.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum FieldError {
    #[error("is {actual_type}, not text")]
    NotText { actual_type: &'static str },
    #[error("is {actual_type}, not a map")]
    NotAMap { actual_type: &'static str },
    #[error("is {actual_type}, not one space-separated string")]
    NotOneString { actual_type: &'static str },
    #[error("is {actual_type}, not a list")]
    NotAList { actual_type: &'static str },
    #[error("is not one of {}", values.join(", "))]
    NotOneOf { values: &'static [&'static str] },
    #[error("disables the skill")]
    DisablesSkill,
    #[error("is neither text nor a list of texts")]
    NotTextOrList,
    #[error("is not a bare `true` or `false`")]
    NotBoolean,
    #[error("is read as a date, not as text")]
    Date,
    #[error("must be text, and not empty")]
    Empty,
    #[error("may contain only text, and `{key}` is {actual_type}")]
    NestedValue { key: String, actual_type: &'static str },
    #[error("is not read as true")]
    NotTrue,
    #[error("has no effect there")]
    Ignored,
}

/// Each message follows the directory's name.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum DirectoryNameError {
    #[error("is reserved")]
    Reserved,
    #[error("starts or ends with a space")]
    SurroundingSpace,
    #[error("has an angle bracket or an invisible character in it")]
    Character,
    #[error("is too long")]
    TooLong,
}

#[derive(Clone, Copy, Debug, strum::Display)]
pub(super) enum LengthUnit {
    #[strum(to_string = "bytes")]
    Bytes,
    #[strum(to_string = "characters")]
    Characters,
    #[strum(to_string = "UTF-16 units")]
    Utf16,
}

/// What follows from an issue in a skill that still loads.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum IssueConsequence {
    #[error("the model may start the skill")]
    ModelInvocable,
    #[error("the model is shown {}", format_excerpt(.description))]
    FallbackDescription { description: String },
    #[error("every field is lost and the model is shown {}", format_excerpt(.description))]
    FieldsLost { description: String },
    #[error("every field is lost, `{INVOCATION_FLAG}` too, and the model is shown {}", format_excerpt(.description))]
    FieldsAndInvocationFlagLost { description: String },
}

impl IssueReason {
    /// Why a strict parser gets no map from `skill`.
    pub(super) fn from_unparsable_skill(skill: &Skill) -> Self {
        if skill.encoding.is_utf16() {
            return Self::Utf16;
        }
        let Some(block) = &skill.frontmatter.block else { return Self::MissingFrontmatter };
        if block.open.start > 0 {
            Self::DisplacedFrontmatter
        } else if block.close.is_empty() {
            Self::UnclosedFrontmatter
        } else if !block.is_exact() {
            Self::InexactFence
        } else if let Some(error) = skill.frontmatter.syntax_errors.first() {
            Self::Syntax(Box::new(error.clone()))
        } else if !skill.text.contains('\n') {
            Self::CarriageReturns
        } else if skill.text[block.yaml.clone()].contains("---") {
            Self::EmbeddedFence
        } else {
            Self::NotAMap
        }
    }

    /// The kind of the issue, and the frontmatter key that causes it.
    fn classify_reason(&self) -> (LoadIssueKind, Option<&str>) {
        use LoadIssueKind as Kind;
        match self {
            Self::Utf16 | Self::ByteOrderMark | Self::InvalidUtf8 | Self::CarriageReturns => {
                (Kind::Encoding, None)
            }
            Self::MissingFrontmatter
            | Self::DisplacedFrontmatter
            | Self::UnclosedFrontmatter
            | Self::InexactFence => (Kind::Fence, None),
            Self::Syntax(_)
            | Self::EmbeddedFence
            | Self::NotAMap
            | Self::YamlProperties
            | Self::LostFields { .. } => (Kind::Syntax, None),
            Self::DuplicateKey { key } => (Kind::DuplicateKey, Some(key)),
            Self::UnknownKey { key } => (Kind::UnknownKey, Some(key)),
            Self::InvalidField { key, .. } => (Kind::Field, Some(key)),
            Self::MissingField { key } | Self::FieldTooLong { key, .. } => {
                (Kind::from_key(key), Some(key))
            }
            Self::InvalidName(_)
            | Self::NameCharacters
            | Self::NameCharacter { .. }
            | Self::NameMismatch
            | Self::ReservedName { .. }
            | Self::ReservedWord { .. }
            | Self::InvalidDirectoryName { .. } => (Kind::Name, Some("name")),
            Self::NoDescription
            | Self::LostDescription
            | Self::TruncatedDescription { .. }
            | Self::ChangedDescription { .. }
            | Self::TagInDescription { .. } => (Kind::Description, Some("description")),
            Self::FileTooLarge { .. }
            | Self::FrontmatterTooLong { .. }
            | Self::TooManyFiles { .. }
            | Self::SkillTooLarge { .. }
            | Self::SizeLimit(_) => (Kind::Size, None),
            Self::SecondSkillFile { .. }
            | Self::OtherProducts
            | Self::NestedPackage { .. }
            | Self::UnsupportedFileName { .. }
            | Self::PathTooDeep { .. } => (Kind::Files, None),
            Self::EmptyBody => (Kind::Field, None),
            Self::Placement(_) => (Kind::Placement, None),
        }
    }
}

impl LoadIssue {
    pub(super) fn new(impact: LoadImpact, reason: IssueReason) -> Self {
        let (kind, key) = reason.classify_reason();
        Self { impact, kind, key: key.map(String::from), reason, consequence: None }
    }

    pub(super) fn from_rejection(reason: IssueReason) -> Self {
        Self::new(LoadImpact::Rejected, reason)
    }

    /// A rejection because of the location of the skill, which `layout_error` describes.
    pub fn from_placement(layout_error: impl std::fmt::Display) -> Self {
        Self::from_rejection(IssueReason::Placement(layout_error.to_string()))
    }

    pub(super) fn with_consequence(self, consequence: IssueConsequence) -> Self {
        Self { consequence: Some(consequence), ..self }
    }

    /// The reason and its consequence, as a sentence about the target named `target_name`.
    pub fn format_message(&self, target_name: &str) -> String {
        let predicate = match self.impact {
            LoadImpact::Rejected => "rejects it",
            LoadImpact::Misparsed => "parses it incorrectly",
            LoadImpact::FieldIgnored => "loads it",
        };
        let message = format!("{target_name} {predicate}: {}", self.reason);
        match &self.consequence {
            Some(consequence) => format!("{message}, so {consequence}"),
            None => message,
        }
    }

    /// Only the consequence, for a finding that already states the reason.
    pub fn format_effect(&self, target_name: &str) -> String {
        match (self.impact, &self.consequence) {
            (LoadImpact::Rejected, _) => format!("{target_name} rejects the skill"),
            (_, Some(consequence)) => format!("in {target_name}, {consequence}"),
            (_, None) => format!("in {target_name}, {}", self.reason),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effect_keeps_user_text_that_resembles_a_consequence() {
        let reason = IssueReason::ChangedDescription { parsed: "Hot, so wait".into() };
        let effect = LoadIssue::new(LoadImpact::Misparsed, reason).format_effect("Codex");
        let excerpt = format_excerpt("Hot, so wait");
        assert_eq!(effect, format!("in Codex, the description is read as {excerpt}"));
    }
}
