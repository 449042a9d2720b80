//! The sources that are written as `prefix:rest`.
//!
//! Each expands to a repository or a download, so fetching and the lockfile need no case for it.

use super::address::parse_url;
use super::repository_name::parse_repository_name;
use crate::source::{SourceError, SourceSpec};

pub struct Shorthand {
    prefix: &'static str,
    /// Parses the text between the colon and any `#revision`.
    pub expand: fn(&str) -> Result<SourceSpec, SourceError>,
}

const SHORTHANDS: &[Shorthand] = &[
    Shorthand { prefix: "github", expand: |rest| parse_repository_name("github.com", rest) },
    // Groups can be nested, so the third segment is not necessarily a subpath.
    Shorthand { prefix: "gitlab", expand: |rest| parse_url(&format!("https://gitlab.com/{rest}")) },
];

pub fn find_shorthand(prefix: &str) -> Option<&'static Shorthand> {
    SHORTHANDS.iter().find(|shorthand| shorthand.prefix == prefix)
}
