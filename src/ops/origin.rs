//! Where an imported skill came from, and whether it has been edited since.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::OpsContext;
use crate::catalog::CatalogEntry;
use crate::lockfile::{ImportedSkill, Provenance, SourceKind};
use crate::skill::Owner;
use crate::util::parallel;
use crate::util::text::format_count;

const SHORT_COMMIT_LENGTH: usize = 7;

/// The lockfile's record of an imported skill. It displays as a sentence.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Origin {
    /// The kind of source.
    #[schemars(with = "String")]
    kind: SourceKind,
    /// The source's URL or path.
    source: Option<String>,
    /// The requested branch, tag or commit.
    #[serde(rename = "ref")]
    revision: Option<String>,
    /// The imported commit.
    commit: Option<String>,
    /// The files that an agent proposed, in a skill that also has a source.
    agent_drafted: Vec<String>,
    /// Whether it has an accepted patch.
    patched: bool,
    /// Whether any file differs from the imported version, with its patch applied.
    edited: bool,
    /// The files that differ.
    edited_files: Vec<String>,
}

/// A catalog entry with its origin, which is `None` for a skill that is in no lockfile.
pub struct TracedEntry<'a> {
    pub entry: &'a CatalogEntry,
    pub origin: Option<Origin>,
    pub owner: Owner,
}

/// Reads each lockfile once, and reports those that are invalid as warnings.
pub fn load_origins<'a>(
    context: &OpsContext,
    entries: Vec<&'a CatalogEntry>,
) -> Vec<TracedEntry<'a>> {
    let provenance = Provenance::load(entries.iter().flat_map(|entry| entry.iter_directories()));
    for error in &provenance.errors {
        context.reporter.on_warning(error);
    }
    let ownership = context.load_ownership();
    parallel::map(entries, |entry| {
        let imported = entry.iter_directories().find_map(|directory| provenance.get(directory));
        TracedEntry { entry, origin: imported.map(Origin::new), owner: entry.get_owner(ownership) }
    })
}

impl Origin {
    fn new(imported: ImportedSkill) -> Self {
        let changes = imported.find_changes();
        let lock_entry = imported.entry;
        Self {
            kind: lock_entry.source.kind(),
            source: lock_entry.source.get_address().map(String::from),
            revision: lock_entry.source.get_revision().map(String::from),
            commit: lock_entry.source.get_commit().map(ToString::to_string),
            agent_drafted: lock_entry.drafted_files.iter().cloned().collect(),
            patched: lock_entry.patch.is_some(),
            edited: !changes.is_empty(),
            edited_files: changes.into_iter().map(|change| change.path).collect(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let source = self.source.as_deref().unwrap_or("outside the project");
        match (self.kind, &self.commit) {
            (SourceKind::AgentDraft, _) => write!(formatter, "Drafted by an agent")?,
            (SourceKind::Link, _) => write!(formatter, "Linked from {source}")?,
            (_, Some(commit)) => {
                write!(formatter, "Imported from {source} at {commit:.SHORT_COMMIT_LENGTH$}")?
            }
            (_, None) => write!(formatter, "Imported from {source}")?,
        }
        if self.patched {
            write!(formatter, ", with a patch")?;
        }
        if !self.agent_drafted.is_empty() {
            write!(formatter, ", with changes that an agent drafted")?;
        }
        match &self.edited_files[..] {
            [] => write!(formatter, "."),
            [file] => write!(formatter, ", and `{file}` has been edited since."),
            files => {
                let file_count = format_count(files.len(), "file");
                write!(formatter, ", and {file_count} have been edited since.")
            }
        }
    }
}
