//! Derives the name and the title of a new skill from user input.

use crate::skill::name::{self, HARNESS_PREFIX, Owner};
use crate::util::text::{collapse_whitespace, format_excerpt, is_invisible};

#[derive(Debug)]
pub struct SkillIdentity {
    /// Not yet validated, if it was given explicitly or has a prefix.
    pub name: String,
    pub(super) title: String,
    /// Whether the title is the user's own text, as opposed to being derived from the name.
    pub(super) is_title_explicit: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NamingError {
    #[error("{} is a path, not a name", format_excerpt(.0))]
    Path(String),
    #[error("{} is too long for a name", format_excerpt(.0))]
    TooLong(String),
    #[error("{} cannot be converted to a valid name", format_excerpt(.0))]
    Unconvertible(String),
    #[error(
        "`{0}` is reserved: `moai` and `moai-*` belong to the MoAI-ADK template, whose updates overwrite them"
    )]
    Reserved(String),
}

impl SkillIdentity {
    /// `input` is a name or a title. `explicit_name` is used as it is, except that the name always
    /// starts with `prefix`.
    pub fn new(
        input: &str,
        explicit_name: Option<&str>,
        prefix: &str,
    ) -> Result<Self, NamingError> {
        let mut name = match explicit_name {
            Some(name) => name.into(),
            None => derive_name(input)?,
        };
        if !name.starts_with(prefix) {
            name.insert_str(0, prefix);
        }
        if Owner::from_name(&name) == Owner::Template {
            return Err(NamingError::Reserved(name));
        }
        let input_title = collapse_whitespace(input).replace(is_invisible, "");
        let is_title_explicit = !input_title.is_empty() && name::validate_name(input).is_err();
        let title = if is_title_explicit { input_title } else { derive_title(&name) };
        Ok(Self { name, title, is_title_explicit })
    }
}

fn derive_name(input: &str) -> Result<String, NamingError> {
    let is_path = input.contains(['/', '\\'])
        && (input.starts_with(['.', '/', '~', '\\']) || input.contains(".."));
    if is_path {
        return Err(NamingError::Path(input.into()));
    }
    match name::derive_name(input) {
        Some(name) => Ok(name),
        None if input.chars().count() > name::MAX_CHARS => Err(NamingError::TooLong(input.into())),
        None => Err(NamingError::Unconvertible(input.into())),
    }
}

/// `Api Review` for `hns-api-review`.
fn derive_title(name: &str) -> String {
    let capitalize_word = |word: &str| {
        let (first, rest) = word.split_at_checked(1).unwrap_or_default();
        first.to_ascii_uppercase() + rest
    };
    let words = name.strip_prefix(HARNESS_PREFIX).unwrap_or(name).split('-');
    words.map(capitalize_word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identity_has_prefix_once_and_title_without_it() {
        for input in ["api-review", "hns-api-review"] {
            let identity = SkillIdentity::new(input, None, HARNESS_PREFIX).unwrap();
            assert_eq!([identity.name, identity.title], ["hns-api-review", "Api Review"]);
        }
    }

    #[test]
    fn identity_keeps_title_if_name_is_explicit() {
        let error = SkillIdentity::new("C++ tips", None, "").unwrap_err();
        assert_eq!(error, NamingError::Unconvertible("C++ tips".into()));
        let identity = SkillIdentity::new("C++ tips", Some("cpp"), "").unwrap();
        assert_eq!([identity.name, identity.title], ["cpp", "C++ tips"]);
    }
}
