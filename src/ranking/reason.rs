//! Why a skill matched a prompt.

use std::fmt;

use serde::{Serialize, Serializer};

use super::fields::Field;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MatchReason {
    /// The prompt contains `/name`.
    Named,
    Keyword(String),
    Subagent(String),
    Phase(String),
    Language(String),
    Paths(Vec<String>),
    /// The prompt contains a phrase that the description quotes.
    Quote(String),
    /// The prompt's words that occur in `field`.
    Words {
        field: Field,
        words: Vec<String>,
    },
}

impl fmt::Display for MatchReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named => formatter.write_str("named in the prompt"),
            Self::Keyword(keyword) => write!(formatter, "trigger \"{keyword}\""),
            Self::Subagent(name) => write!(formatter, "subagent {name}"),
            Self::Phase(name) => write!(formatter, "phase {name}"),
            Self::Language(name) => write!(formatter, "language {name}"),
            Self::Paths(patterns) => write!(formatter, "paths {}", patterns.join(", ")),
            Self::Quote(phrase) => write!(formatter, "phrase \"{phrase}\""),
            Self::Words { field, words } => {
                write!(formatter, "{}: {}", field.get_label(), words.join(", "))
            }
        }
    }
}

impl Serialize for MatchReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `reasons` on one line.
pub fn format_reasons(reasons: &[MatchReason]) -> String {
    reasons.iter().map(MatchReason::to_string).collect::<Vec<_>>().join("; ")
}
