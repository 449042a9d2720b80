//! The types that agents require of frontmatter fields, and their conversions.

use serde_json::Value;

use crate::agents::load_issue::{FieldError, IssueReason, LengthUnit};
use crate::agents::models::opencode::is_timestamp;
use crate::agents::parsing::check_length;
use crate::skill::yaml::{Node, Style};

/// What an agent does with a `name` or a `description` that is not a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextCoercion {
    Reject,
    /// As [`Self::Reject`], and an unquoted date is not a string.
    RejectWithDates,
    /// Treats the field as absent.
    Ignore,
    /// Accepts a number or a boolean.
    Scalars,
    /// As [`Self::Scalars`], and joins the items of a list with commas.
    JoinedLists,
    /// As [`Self::Scalars`], and converts a list to JSON.
    JsonLists,
}

impl TextCoercion {
    /// The text of `key`. `None` if it is absent or null.
    pub fn get_text(self, root: &Node, key: &'static str) -> Result<Option<String>, IssueReason> {
        let Some(node) = root.get(key).filter(|node| !node.is_null()) else { return Ok(None) };
        let text = match self {
            Self::RejectWithDates
                if node.style == Style::Plain && node.as_str().is_some_and(is_timestamp) =>
            {
                return Err(IssueReason::InvalidField { key, error: FieldError::Date });
            }
            Self::Ignore => return Ok(node.as_str().map(String::from)),
            Self::Reject | Self::RejectWithDates => node.as_str().map(String::from),
            Self::JoinedLists if node.is_list() => Some(node.to_strings().join(",")),
            Self::JsonLists if node.is_list() => Some(Value::from(node.to_strings()).to_string()),
            Self::Scalars | Self::JoinedLists | Self::JsonLists => {
                node.as_scalar().map(String::from)
            }
        };
        let error = FieldError::NotText { actual_type: node.get_type_name() };
        text.map(Some).ok_or(IssueReason::InvalidField { key, error })
    }
}

/// The values that count as booleans.
#[derive(Clone, Copy)]
pub enum BooleanSyntax {
    /// Only YAML's own.
    Yaml,
    /// Also the strings `true` and `false`.
    Quoted,
    /// Also words such as `yes` and `off`, and `1` and `0`, in any case.
    Words,
}

impl BooleanSyntax {
    pub fn parse_boolean(self, node: &Node) -> Option<bool> {
        match self {
            Self::Yaml => node.as_bool(),
            Self::Quoted => node.as_bool().or_else(|| node.as_str()?.parse().ok()),
            Self::Words => match &*node.as_scalar()?.to_ascii_lowercase() {
                "true" | "yes" | "on" | "1" => Some(true),
                "false" | "no" | "off" | "0" => Some(false),
                _ => None,
            },
        }
    }
}

/// A requirement on a field that is present and not null. A violation rejects the skill.
#[derive(Clone, Copy)]
pub enum FieldRule {
    Text(TextCoercion),
    MaxLength(usize, LengthUnit),
    Boolean(BooleanSyntax),
    /// A YAML boolean. The other value disables the skill.
    Equals(bool),
    OneOf(&'static [&'static str]),
    List,
    Map,
    MapOfScalars,
}

impl FieldRule {
    pub fn check_field(self, root: &Node, key: &'static str) -> Result<(), IssueReason> {
        let Some(node) = root.get(key).filter(|node| !node.is_null()) else { return Ok(()) };
        let text = node.as_scalar().unwrap_or_default();
        let actual_type = node.get_type_name();
        let error = match self {
            Self::Text(coercion) => return coercion.get_text(root, key).map(drop),
            Self::MaxLength(limit, unit) => return check_length(key, text, limit, unit),
            Self::Boolean(syntax) => {
                syntax.parse_boolean(node).is_none().then_some(FieldError::NotBoolean)
            }
            Self::Equals(expected) => match node.as_bool() {
                Some(actual) => (actual != expected).then_some(FieldError::DisablesSkill),
                None => Some(FieldError::NotBoolean),
            },
            Self::OneOf(values) => {
                (!values.contains(&text.trim())).then_some(FieldError::NotOneOf { values })
            }
            Self::List => (!node.is_list()).then_some(FieldError::NotAList { actual_type }),
            Self::Map | Self::MapOfScalars if !node.is_map() => {
                Some(FieldError::NotAMap { actual_type })
            }
            Self::Map => None,
            Self::MapOfScalars => {
                let mut pairs = node.as_pairs().iter();
                pairs.find(|pair| pair.value.is_list() || pair.value.is_map()).map(|pair| {
                    let actual_type = pair.value.get_type_name();
                    FieldError::NestedValue { key: pair.key.clone(), actual_type }
                })
            }
        };
        error.map_or(Ok(()), |error| Err(IssueReason::InvalidField { key, error }))
    }
}
