//! The next step that an error or a report suggests.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::config::CommandLine;

#[derive(Clone, Debug)]
pub enum Hint {
    /// Advice that needs no new command, such as a flag to add.
    Text(String),
    DidYouMean(String),
    /// A command that works when pasted. `purpose` follows the word "to".
    Command {
        command: CommandLine,
        purpose: String,
    },
}

impl Hint {
    pub fn from_text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn from_command(command: CommandLine, purpose: impl Into<String>) -> Self {
        Self::Command { command, purpose: purpose.into() }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::DidYouMean(name) => write!(formatter, "did you mean `{name}`?"),
            Self::Command { command, purpose } => write!(formatter, "run {command} to {purpose}"),
        }
    }
}

impl Serialize for Hint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
