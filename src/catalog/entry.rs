//! One row of the catalog.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::reason::{Note, NoteLevel, Reason, ReasonCode};
use crate::agents::{ActivationMode, ListingItem, LoadScope};
use crate::config::{Ownership, UpdatePolicy};
use crate::skill::Owner;
use crate::util::{paths, text};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    JsonSchema,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// Listed for the model, which may invoke it
    Active,
    /// Only the user can invoke it
    Manual,
    /// Loads once a matching file is opened
    Conditional,
    /// Another skill with its name takes precedence
    Shadowed,
    /// Disabled in the agent's settings, or in a directory that no agent reads
    Disabled,
    /// Misplaced, or rejected by the agent
    NotLoaded,
}

impl Status {
    /// Whether the entry does not hold its name.
    pub fn is_excluded(self) -> bool {
        matches!(self, Self::Shadowed | Self::NotLoaded)
    }
}

#[derive(Clone, Debug)]
pub(super) enum SkillLocation {
    /// Built into the agent. `description_length` is `None` if only the user can invoke it.
    Bundled { description_length: Option<usize> },
    /// The `SKILL.md` of a directory of its own.
    Directory(MarkdownFile),
    /// A file without a directory of its own, such as a command.
    Standalone(MarkdownFile),
}

#[derive(Clone, Debug)]
pub(super) struct MarkdownFile {
    /// With symlinks unresolved.
    pub path: PathBuf,
    /// With symlinks resolved, if that differs from `path`.
    pub symlink_target: Option<PathBuf>,
}

/// How much of an entry's listing text the model is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ListingState {
    /// The entry does not compete for the budget.
    Unlisted,
    Full,
    Truncated(String),
    /// Truncated because the listing exceeds its budget.
    Shortened(String),
    DescriptionDropped,
    SkillDropped,
}

#[derive(Clone, Debug)]
pub struct CatalogEntry {
    /// The name that the agent uses. For a skill that is not loaded, `directory_name`.
    pub name: String,
    /// The name of its directory, or a standalone file's own name.
    pub directory_name: String,
    /// A second name that invokes it.
    pub alias: Option<String>,
    /// The `name` in its frontmatter.
    pub declared_name: Option<String>,
    pub scope: LoadScope,
    pub status: Status,
    /// The description that the author wrote.
    pub description: Option<String>,
    pub category: Option<String>,
    /// Whether its `metadata` has the origin that `gh skill` records.
    pub has_installer_metadata: bool,
    pub user_invocable: bool,
    /// The plugin that provides it, as the agent's settings name it.
    pub plugin: Option<String>,
    /// Patterns, one of which an opened file must match.
    pub path_patterns: Vec<String>,
    /// For a nested skill: the directory that it applies to, relative to the working directory.
    pub applies_to: Option<String>,
    /// Its directory, or the one that groups it, if that has a plugin manifest.
    pub(super) plugin_directory: Option<PathBuf>,
    pub(super) model_invocable: bool,
    /// The mode that the agent's settings select.
    pub(super) activation_mode: ActivationMode,
    /// The text after its name in the listing, before the budget applies.
    pub(super) listing_text: Option<String>,
    pub(super) listing_state: ListingState,
    location: SkillLocation,
    notes: Vec<Note>,
}

impl SkillLocation {
    fn get_file(&self) -> Option<&MarkdownFile> {
        match self {
            Self::Bundled { .. } => None,
            Self::Directory(file) | Self::Standalone(file) => Some(file),
        }
    }
}

impl CatalogEntry {
    pub(super) fn new(name: String, location: SkillLocation, scope: LoadScope) -> Self {
        Self {
            directory_name: name.clone(),
            name,
            alias: None,
            declared_name: None,
            scope,
            status: Status::Active,
            description: None,
            category: None,
            has_installer_metadata: false,
            user_invocable: true,
            plugin: None,
            path_patterns: Vec::new(),
            applies_to: None,
            plugin_directory: None,
            model_invocable: true,
            activation_mode: ActivationMode::On,
            listing_text: None,
            listing_state: ListingState::Unlisted,
            location,
            notes: Vec::new(),
        }
    }

    /// The Markdown file, with symlinks unresolved. `None` for a bundled skill.
    pub fn get_path(&self) -> Option<&Path> {
        Some(&self.location.get_file()?.path)
    }

    /// The Markdown file with symlinks resolved, if that differs from [`Self::get_path`].
    pub fn get_symlink_target(&self) -> Option<&Path> {
        self.location.get_file()?.symlink_target.as_deref()
    }

    pub fn get_real_path(&self) -> Option<&Path> {
        self.get_symlink_target().or(self.get_path())
    }

    /// Whether it is a file without a directory of its own, such as a command.
    pub fn is_standalone_file(&self) -> bool {
        matches!(self.location, SkillLocation::Standalone(_))
    }

    /// The skill's own directory, with symlinks unresolved.
    pub fn get_directory(&self) -> Option<&Path> {
        match &self.location {
            SkillLocation::Directory(file) => Some(paths::get_parent(&file.path)),
            _ => None,
        }
    }

    /// Its directory and that of its symlink target. A lockfile may record either.
    pub fn iter_directories(&self) -> impl Iterator<Item = &Path> {
        self.get_directory().into_iter().chain(self.get_symlink_target().map(paths::get_parent))
    }

    pub fn get_owner(&self, ownership: &Ownership) -> Owner {
        match ownership.get_policy(&self.directory_name) {
            UpdatePolicy::Overwrite => Owner::Template,
            UpdatePolicy::Merge | UpdatePolicy::Manual => Owner::User,
        }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.name == name
            || self.directory_name == name
            || self.declared_name.as_deref() == Some(name)
    }

    /// Whether the model may invoke it, once it has loaded.
    pub fn is_model_invocable(&self) -> bool {
        self.model_invocable
    }

    /// Adds a note that only `why` shows, whatever the usual level of `reason`.
    pub(super) fn add_detail(&mut self, reason: Reason) {
        self.notes.push(Note { reason, level: NoteLevel::Detail });
    }

    /// The text that the model is shown after the name. `None` if it is not listed.
    pub fn get_listed_text(&self) -> Option<&str> {
        match &self.listing_state {
            ListingState::Unlisted | ListingState::SkillDropped => None,
            ListingState::Full => self.listing_text.as_deref(),
            ListingState::Truncated(text) | ListingState::Shortened(text) => Some(text),
            ListingState::DescriptionDropped => Some(""),
        }
    }

    /// Whether the budget removed its description, or the whole skill, from the listing.
    pub fn is_dropped(&self) -> bool {
        matches!(self.listing_state, ListingState::DescriptionDropped | ListingState::SkillDropped)
    }

    /// Whether the budget shortened or dropped its description.
    pub fn is_over_budget(&self) -> bool {
        self.is_dropped() || matches!(self.listing_state, ListingState::Shortened(_))
    }

    pub fn is_truncated(&self) -> bool {
        matches!(self.listing_state, ListingState::Truncated(_) | ListingState::Shortened(_))
    }

    /// Whether a setting lists it without its description.
    pub fn is_name_only(&self) -> bool {
        self.activation_mode == ActivationMode::NameOnly
    }

    /// The description for a model that this program serves, to which no agent's budget applies.
    pub fn get_served_description(&self) -> &str {
        if self.is_name_only() {
            return "";
        }
        self.description.as_deref().or(self.get_listed_text()).unwrap_or_default()
    }

    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    pub fn iter_reason_codes(&self) -> impl Iterator<Item = ReasonCode> {
        self.notes.iter().map(|note| note.reason.get_code())
    }

    pub fn is_in_disabled_directory(&self) -> bool {
        self.notes.iter().any(|note| matches!(note.reason, Reason::DisabledDirectory))
    }

    pub fn has_warning(&self) -> bool {
        self.notes.iter().any(|note| note.level == NoteLevel::Warning)
    }

    /// All the notes as one sentence.
    pub fn format_reason(&self) -> Option<String> {
        self.format_notes(NoteLevel::Detail)
    }

    /// The notes of at least `min_level`, as one sentence.
    pub fn format_notes(&self, min_level: NoteLevel) -> Option<String> {
        let mut clauses = String::new();
        for note in self.notes.iter().filter(|note| note.level >= min_level) {
            let separator = if clauses.is_empty() { "" } else { "; " };
            let _ = write!(clauses, "{separator}{}", note.reason);
        }
        (!clauses.is_empty()).then(|| text::format_sentence(&clauses))
    }

    pub(super) fn to_listing_item(&self) -> ListingItem<'_> {
        let fixed_length = match self.location {
            SkillLocation::Bundled { description_length } if !self.is_name_only() => {
                description_length
            }
            _ => None,
        };
        ListingItem {
            name: &self.name,
            alias: self.alias.as_deref(),
            text: self.listing_text.as_deref().unwrap_or_default(),
            description: self.description.as_deref(),
            path: self.get_path(),
            fixed_length,
            is_deferred: self.applies_to.is_some() || !self.path_patterns.is_empty(),
        }
    }

    pub(super) fn add_note(&mut self, reason: Reason) {
        // Over budget, thousands of entries get exactly one note.
        self.notes.reserve_exact(1);
        self.notes.push(Note { level: reason.get_level(), reason });
    }

    pub(super) fn set_status(&mut self, status: Status, reason: Reason) {
        self.status = status;
        self.add_note(reason);
    }

    /// `reason` becomes the first note. Outside the agent's directories it is not a warning.
    pub(super) fn mark_not_loaded(&mut self, reason: Reason) {
        self.status = Status::NotLoaded;
        self.name.clone_from(&self.directory_name);
        let level =
            if self.scope == LoadScope::Elsewhere { NoteLevel::Info } else { reason.get_level() };
        self.notes.insert(0, Note { reason, level });
    }
}

#[cfg(test)]
impl CatalogEntry {
    /// An active skill in `directory`, with a description.
    pub(super) fn from_test_directory(directory: &str, scope: LoadScope) -> Self {
        let directory = Path::new(directory);
        let file = MarkdownFile { path: directory.join("SKILL.md"), symlink_target: None };
        let name = paths::get_file_name(directory).into();
        let mut entry = Self::new(name, SkillLocation::Directory(file), scope);
        entry.listing_text = Some("Brews tea.".into());
        entry
    }

    pub(super) fn collect_codes(&self) -> Vec<ReasonCode> {
        self.iter_reason_codes().collect()
    }
}
