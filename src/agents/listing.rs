//! The list of skills that an agent sends to the model, and the effect of its budget.

use std::fmt;
use std::path::Path;

use crate::util::paths;
use crate::util::text::{format_thousands, utf16_len};

/// One skill to be listed.
#[derive(Clone, Copy, Debug)]
pub struct ListingItem<'a> {
    pub name: &'a str,
    pub alias: Option<&'a str>,
    /// Empty if only the name is listed.
    pub text: &'a str,
    /// The description as its author wrote it.
    pub description: Option<&'a str>,
    pub path: Option<&'a Path>,
    /// The length of a bundled skill's text, which is not stored here and is never truncated.
    pub fixed_length: Option<usize>,
    /// Whether it is listed only once a file has been opened.
    pub is_deferred: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListedText {
    Full,
    /// The prefix of the text that fits.
    Truncated(String),
    /// The prefix of the text that fits in its share of an exceeded budget.
    Shortened(String),
    /// The description exceeds the budget.
    NameOnly,
    /// The whole entry exceeds the budget.
    Absent,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// One for each item, in order.
    pub texts: Vec<ListedText>,
    /// `None` where the agent has no budget.
    pub budget: Option<usize>,
    /// Where the budget comes from.
    pub budget_source: BudgetSource,
    /// The size with every description included.
    pub required_size: usize,
    /// The size that is sent.
    pub size: usize,
    /// The unit of the sizes.
    pub unit: &'static str,
    /// Whether the sizes were verified to equal the real agent's.
    pub is_exact: bool,
}

/// What determines the size of a budget.
#[derive(Clone, Debug, Default)]
pub enum BudgetSource {
    /// The agent's fixed default.
    #[default]
    Default,
    /// The name of a setting or an environment variable.
    Setting(&'static str),
    /// A percentage of the context window, converted from tokens to `unit`.
    ContextWindow { percent: f64, window_tokens: u64, units_per_token: u64, unit: &'static str },
}

impl fmt::Display for BudgetSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Default => formatter.write_str("its default"),
            Self::Setting(name) => formatter.write_str(name),
            Self::ContextWindow { percent, window_tokens, units_per_token, unit } => write!(
                formatter,
                "{percent}% of a {}-token window, at {units_per_token} {unit} a token",
                format_thousands(window_tokens)
            ),
        }
    }
}

impl Listing {
    /// The listing of an agent that sends everything, whatever its size.
    pub(super) fn without_budget(lines: impl Iterator<Item = String>) -> Self {
        let sizes: Vec<usize> = lines.map(|line| utf16_len(&line) + 1).collect();
        let size = sizes.iter().sum();
        let texts = vec![ListedText::Full; sizes.len()];
        Self { texts, required_size: size, size, unit: "characters", ..Self::default() }
    }
}

/// One skill in the XML form that several agents use.
pub(super) fn format_xml_entry(name: &str, description: &str, location: &str) -> String {
    format!(
        "<skill>\n  <name>{name}</name>\n  <description>{description}</description>\n  \
         <location>{location}</location>\n</skill>"
    )
}

impl ListingItem<'_> {
    pub(super) fn format_location(&self) -> String {
        self.path.map(paths::to_slash_string).unwrap_or_default()
    }
}
