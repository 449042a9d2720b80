//! A catalog entry as the reports of `list` and `why` serialize it.

use std::borrow::Cow;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::origin::{Origin, TracedEntry};
use crate::agents::LoadScope;
use crate::catalog::{ReasonCode, Status};
use crate::skill::Owner;

#[derive(Serialize, JsonSchema)]
pub struct SkillRow<'a> {
    /// The name that the agent uses.
    name: &'a str,
    /// The absolute path of the Markdown file. Null for a bundled skill.
    path: Option<Cow<'a, str>>,
    /// Where the agent finds it.
    #[schemars(with = "String")]
    scope: LoadScope,
    /// Whether it loads, and who may invoke it.
    status: Status,
    /// Every note, as one sentence.
    reason: Option<String>,
    /// A stable identifier for each note in `reason`.
    reason_codes: Vec<ReasonCode>,
    /// `template` if an update overwrites it, by default `moai` and `moai-*`; otherwise `user`.
    #[schemars(with = "String")]
    owner: Owner,
    /// The description that the author wrote.
    description: Option<&'a str>,
    /// The text that the model is shown after the name.
    listed: Option<&'a str>,
    /// `metadata.category` or `category`.
    category: Option<&'a str>,
    /// A second name that invokes it.
    alias: Option<&'a str>,
    /// The plugin that provides it, as `name@marketplace`.
    plugin: Option<&'a str>,
    /// `path` with symlinks resolved, if that differs.
    link_target: Option<Cow<'a, str>>,
    /// Whether the listing's budget removed the description.
    description_dropped: bool,
    /// Null for a skill that is in no lockfile.
    origin: Option<&'a Origin>,
}

impl<'a> SkillRow<'a> {
    pub fn new(TracedEntry { entry, origin, owner }: &'a TracedEntry) -> Self {
        Self {
            name: &entry.name,
            path: entry.get_path().map(Path::to_string_lossy),
            scope: entry.scope,
            status: entry.status,
            reason: entry.format_reason(),
            reason_codes: entry.iter_reason_codes().collect(),
            owner: *owner,
            description: entry.description.as_deref(),
            listed: entry.get_listed_text(),
            category: entry.category.as_deref(),
            alias: entry.alias.as_deref(),
            plugin: entry.plugin.as_deref(),
            link_target: entry.get_symlink_target().map(Path::to_string_lossy),
            description_dropped: entry.is_dropped(),
            origin: origin.as_ref(),
        }
    }
}
