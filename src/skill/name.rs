//! Valid skill names, and the owner that a name implies.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub const MAX_CHARS: usize = 64;
pub const HARNESS_PREFIX: &str = "hns-";
pub const LEGACY_HARNESS_PREFIXES: [&str; 2] = ["harness-", "my-harness-"];

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Owner {
    /// `moai` and `moai-*`, which an update overwrites
    Template,
    /// Every other name
    User,
}

impl Owner {
    pub fn from_name(name: &str) -> Self {
        if name == "moai" || name.starts_with("moai-") { Self::Template } else { Self::User }
    }
}

/// Whether the name marks a skill as the user's own harness work, under any of its prefixes.
pub fn is_harness(name: &str) -> bool {
    name.starts_with(HARNESS_PREFIX)
        || LEGACY_HARNESS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Each message follows "the name".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("is empty")]
    Empty,
    #[error("is {0} characters long, and the limit is {MAX_CHARS}")]
    TooLong(usize),
    #[error("has {0:?}, and may only have a-z, 0-9 and hyphens")]
    Character(char),
    #[error("starts or ends with a hyphen, or has two in a row")]
    Hyphen,
}

/// Checks for 1 to 64 of `a-z`, `0-9` and single inner hyphens.
pub fn validate_name(name: &str) -> Result<(), NameError> {
    validate_name_with(name, |character| {
        character.is_ascii_lowercase() || character.is_ascii_digit()
    })
}

/// As [`validate_name`], with another alphabet.
pub fn validate_name_with(name: &str, is_letter: impl Fn(char) -> bool) -> Result<(), NameError> {
    if name.is_empty() {
        return Err(NameError::Empty);
    }
    let is_invalid = |&character: &char| character != '-' && !is_letter(character);
    if let Some(character) = name.chars().find(is_invalid) {
        return Err(NameError::Character(character));
    }
    let length = name.chars().count();
    if length > MAX_CHARS {
        return Err(NameError::TooLong(length));
    }
    if name.split('-').any(str::is_empty) {
        return Err(NameError::Hyphen);
    }
    Ok(())
}

/// A valid name for a title, or `None` where ASCII would lose part of it (`日本語`, `C++`).
pub fn derive_name(title: &str) -> Option<String> {
    let unaccented: String = title
        .nfkd()
        .filter(|&character| !is_combining_mark(character) && !"'’".contains(character))
        .collect();
    let loses_meaning = |character: char| {
        character.is_alphanumeric() && !character.is_ascii() || "+#".contains(character)
    };
    let words = unaccented
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    (!unaccented.contains(loses_meaning) && validate_name(&name).is_ok()).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn owner_depends_on_whole_prefix() {
        let owners = ["moai", "moai-harness-x", "moaify", "hns-moai-x"].map(Owner::from_name);
        assert_eq!(owners, [Owner::Template, Owner::Template, Owner::User, Owner::User]);
    }

    #[test]
    fn derive_name_fails_if_conversion_loses_meaning() {
        assert_eq!(derive_name(" API Review! ").as_deref(), Some("api-review"));
        assert_eq!(derive_name("Chef's Café").as_deref(), Some("chefs-cafe"));
        assert_eq!(["API 設計", "C++ tips", "!!"].map(derive_name), [None, None, None]);
    }

    #[test]
    fn validate_name_checks_hyphens_and_length() {
        assert_eq!(["-a", "a-", "a--b"].map(validate_name), [Err(NameError::Hyphen); 3]);
        assert_eq!(validate_name(&"a".repeat(64)), Ok(()));
        assert_eq!(validate_name(&"a".repeat(65)), Err(NameError::TooLong(65)));
    }
}
