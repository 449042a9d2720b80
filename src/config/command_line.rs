//! A `skills` command for the user to paste into the shell that ran this one.

use std::fmt;
use std::panic::Location;
use std::path::Path;

use super::Environment;
use crate::util::paths;
use crate::util::text::quote_shell_word;

/// Displayed in backticks, with every argument quoted and with this run's `-C`.
#[derive(Clone, Debug)]
#[must_use]
pub struct CommandLine {
    directory: Option<String>,
    subcommand: String,
    operands: Vec<String>,
    options: Vec<String>,
    /// The call site, which `-vv` logs. The tests require a scenario for each one.
    origin: &'static Location<'static>,
}

impl CommandLine {
    #[track_caller]
    pub fn new(environment: &Environment, subcommand: &str) -> Self {
        let directory = environment.directory_option.as_deref().map(format_directory);
        Self { directory, ..Self::from_subcommand(subcommand) }
    }

    /// Without `-C`, for a command whose result does not depend on the working directory.
    #[track_caller]
    pub fn from_subcommand(subcommand: &str) -> Self {
        Self {
            directory: None,
            subcommand: subcommand.into(),
            operands: Vec::new(),
            options: Vec::new(),
            origin: Location::caller(),
        }
    }

    /// Adds a positional argument, which may start with `-`.
    pub fn with_operand(mut self, operand: &str) -> Self {
        self.operands.push(operand.into());
        self
    }

    pub fn with_flag(mut self, flag: &str) -> Self {
        self.options.push(flag.into());
        self
    }

    pub fn with_option(mut self, name: &str, value: &str) -> Self {
        let separator = if value.starts_with('-') { '=' } else { ' ' };
        self.options.push(format!("{name}{separator}{}", quote_shell_word(value)));
        self
    }

    /// Adds the option `name` once for each of `values`.
    pub fn with_options(
        mut self,
        name: &str,
        values: impl IntoIterator<Item: fmt::Display>,
    ) -> Self {
        for value in values {
            self = self.with_option(name, &value.to_string());
        }
        self
    }

    /// Without the backticks.
    pub fn to_shell_line(&self) -> String {
        let mut words = vec!["skills".to_owned()];
        words.extend(self.directory.iter().map(|path| format!("-C {}", quote_shell_word(path))));
        words.push(self.subcommand.clone());
        let operands = self.operands.iter().map(|operand| quote_shell_word(operand).into_owned());
        if self.operands.iter().any(|operand| operand.starts_with('-')) {
            words.extend(self.options.iter().cloned().chain(["--".into()]).chain(operands));
        } else {
            words.extend(operands.chain(self.options.iter().cloned()));
        }
        words.join(" ")
    }
}

fn format_directory(directory: &Path) -> String {
    let text = paths::to_slash_string(directory);
    if text.starts_with(['-', '~']) { format!("./{text}") } else { text }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let command = self.to_shell_line();
        tracing::trace!(origin = %self.origin, %command, "suggesting a command");
        write!(formatter, "`{command}`")
    }
}
