//! Validates a model's draft of a skill, and saves it where no agent loads it.
//!
//! A draft is not yet the user's file, so it is saved outside any transaction and the undo history.

use std::path::PathBuf;

use super::session::{Access, SessionView};
use super::skill_validation::{InvalidSkillError, validate_new_skill, validate_skill_name};
use super::{Diagnostic, ErrorKind, OpsError};
use crate::agents::{self, LoadScope};
use crate::catalog::CatalogEntry;
use crate::config::CommandLine;
use crate::lint::{Finding, ReviewError, ReviewLinter};
use crate::skill::exclusion::Exclusion;
use crate::skill::files::SkillFile;
use crate::skill::{SKILL_FILE, SkillFiles};
use crate::source::entry::{self, EntryError};
use crate::util::paths;
use crate::util::text::format_excerpt;

/// With the size limits, this bounds the disk space that a model can use.
const MAX_DRAFTS: usize = 50;

#[derive(Debug, thiserror::Error)]
pub enum ProposalError {
    #[error("`files` is empty")]
    NoFiles,
    #[error("{} {cause}", format_excerpt(path))]
    InvalidPath { path: String, cause: EntryError },
    #[error("{} is not a text file", format_excerpt(path))]
    NotText { path: String },
    #[error("`{path}` cannot be part of a skill ({reason})")]
    Excluded { path: String, reason: Exclusion },
    #[error("there is no `{SKILL_FILE}`")]
    NoSkillFile,
    #[error("{} has reached the limit of {MAX_DRAFTS} drafts", directory.display())]
    TooManyDrafts { directory: PathBuf },
    #[error(transparent)]
    InvalidSkill(#[from] InvalidSkillError),
    #[error(transparent)]
    Review(#[from] ReviewError),
}

impl Diagnostic for ProposalError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

pub struct ProposeOptions {
    /// The name of a new skill, or of an existing one to change.
    pub name: String,
    /// For an existing skill, only the files that differ.
    pub files: Vec<ProposedFile>,
}

pub struct ProposedFile {
    pub path: String,
    pub content: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DraftKind {
    NewSkill,
    Change,
}

pub struct ProposeReport {
    pub name: String,
    pub kind: DraftKind,
    /// The command with which the user reviews and installs the draft.
    pub import_command: CommandLine,
    pub findings: Vec<Finding>,
}

pub fn propose_skill(
    view: &SessionView,
    options: ProposeOptions,
) -> Result<ProposeReport, OpsError> {
    validate_skill_name(&options.name).map_err(ProposalError::from)?;
    let existing = view.find_skill(&options.name, Access::ReadFiles).ok();
    let name = existing.map_or(options.name, |entry| entry.directory_name.clone());
    let base_files = existing.map(CatalogEntry::scan_files).unwrap_or_default();
    let files = overlay_files(options.files, &base_files)?;

    let context = &view.context;
    let limits = context.load_config()?.limits;
    validate_new_skill(&name, &files, &limits).map_err(ProposalError::from)?;
    let state = context.locate_state_directory();
    if state.list_drafts().filter(|draft| !draft.ends_with(&name)).count() >= MAX_DRAFTS {
        return Err(ProposalError::TooManyDrafts { directory: state.get_drafts_directory() }.into());
    }
    let findings = ReviewLinter::new(&context.agents, limits)
        .and_then(|linter| linter.lint_skill(&name, &files))
        .map_err(ProposalError::from)?;
    let directory = state.save_draft(&name, &files, &base_files)?;

    // The scope of the import is that of the existing skill, whatever the scope of the session.
    let mut command = CommandLine::new(&context.environment, "import")
        .with_operand(&paths::to_slash_string(&directory));
    if existing.is_some_and(|entry| entry.scope == LoadScope::Personal) {
        command = command.with_flag("-g");
    }
    let import_command = agents::add_agent_option(command, &context.agents);
    let kind = if existing.is_some() { DraftKind::Change } else { DraftKind::NewSkill };
    Ok(ProposeReport { name, kind, import_command, findings })
}

/// `base_files`, with `proposed_files` added or replacing those at the same path.
fn overlay_files(
    proposed_files: Vec<ProposedFile>,
    base_files: &SkillFiles,
) -> Result<SkillFiles, ProposalError> {
    if proposed_files.is_empty() {
        return Err(ProposalError::NoFiles);
    }
    let mut files = Vec::new();
    for ProposedFile { path, content } in proposed_files {
        let path = entry::normalize_path(&path)
            .map_err(|cause| ProposalError::InvalidPath { path, cause })?;
        if path.is_empty() || content.contains('\0') {
            return Err(ProposalError::NotText { path });
        }
        let executable = base_files.get(&path).is_some_and(|file| file.executable);
        files.push(SkillFile { executable, ..SkillFile::in_memory(path, content.as_bytes()) });
    }
    let overlay = SkillFiles::from_files(files);
    if let Some((path, reason)) = overlay.excluded.first() {
        return Err(ProposalError::Excluded { path: path.clone(), reason: *reason });
    }
    let unchanged_files = base_files.files.iter().filter(|file| overlay.get(&file.path).is_none());
    let files = SkillFiles::from_files(unchanged_files.chain(&overlay.files).cloned());
    // The shared validation accepts a lower-case `skill.md`, which a draft must not introduce.
    if files.get(SKILL_FILE).is_none() {
        return Err(ProposalError::NoSkillFile);
    }
    Ok(files)
}
