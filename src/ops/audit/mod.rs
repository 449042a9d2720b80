//! Lists what skills can do, or what they can do that they could not at an earlier commit.

mod report;
mod snapshot;

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

pub use report::{AuditReport, AuditRow};
use snapshot::Snapshot;

use super::lookup::ScopeMatch;
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::audit::{Fact, Facts, collect_facts};
use crate::catalog::{CatalogEntry, SearchExtent};
use crate::lint::credentials;
use crate::skill::exclusion::Exclusion;
use crate::skill::files::IgnorePolicy;
use crate::skill::{Skill, SkillFiles};
use crate::util::{fs, git, parallel, paths};

/// The number of earlier versions that are held in memory at once.
const BATCH_SIZE: usize = 64;

pub struct AuditOptions {
    /// Names, paths or globs. Empty for every skill.
    pub names: Vec<String>,
    pub since: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error("there are no skills to audit")]
    NoSkills,
    #[error("`--since` needs a git repository")]
    NoRepository,
    #[error("`{0}` is not a commit in this repository")]
    UnknownRevision(String),
    #[error("`{0}` is outside the repository, so it has no earlier version")]
    OutsideRepository(String),
}

impl Diagnostic for AuditError {
    fn kind(&self) -> ErrorKind {
        if matches!(self, Self::NoSkills) { ErrorKind::Rejected } else { ErrorKind::InvalidInput }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        let hint = Hint::from_text("a shallow clone, as in CI, must fetch the revision first");
        if matches!(self, Self::UnknownRevision(_)) { vec![hint] } else { Vec::new() }
    }
}

pub fn audit_skills(context: &OpsContext, options: &AuditOptions) -> Result<AuditReport, OpsError> {
    let entries = select_entries(context, &options.names)?;
    if let Some(revision) = &options.since {
        return audit_additions(context, entries, revision, !options.names.is_empty());
    }
    if entries.is_empty() {
        return Err(AuditError::NoSkills.into());
    }
    let skills = parallel::map(entries, |entry| {
        let (mut facts, files) = collect_current_facts(context, &entry);
        for (path, reason) in &files.excluded {
            // Python runs the bytecode in `__pycache__` in place of the script.
            if *reason != Exclusion::Artifact || path.ends_with("__pycache__") {
                facts.add_unreadable(path, format!("is excluded ({reason})"));
            }
        }
        build_row(context, &entry, false, facts.to_list())
    });
    Ok(AuditReport { since: None, checked_count: skills.len(), skills })
}

/// Each copy once, whether or not an agent loads it.
fn select_entries(context: &OpsContext, names: &[String]) -> Result<Vec<CatalogEntry>, OpsError> {
    let extent = if names.is_empty() { SearchExtent::Repository } else { SearchExtent::Loaded };
    let catalogs = context.load_catalogs(names, &context.build_catalog_options(extent));
    let mut entries = Vec::new();
    if names.is_empty() {
        entries.extend(catalogs.iter().flat_map(|catalog| &catalog.entries));
        entries.retain(|entry| context.is_in_scope(entry, ScopeMatch::Visible));
    }
    for name in context.expand_globs(names, &catalogs, context.iter_readable_names(&catalogs))? {
        entries.extend(context.find_in_all(&catalogs, &name)?);
    }
    let mut seen_paths = HashSet::new();
    entries.retain(|entry| entry.get_real_path().is_some_and(|path| seen_paths.insert(path)));
    Ok(entries.into_iter().cloned().collect())
}

fn collect_current_facts(context: &OpsContext, entry: &CatalogEntry) -> (Facts, SkillFiles) {
    let mut files = SkillFiles::default();
    if let Some(directory) = entry.get_directory() {
        let directory = fs::canonicalize_existing(directory);
        let repository = context.environment.repository.as_deref();
        let boundary = repository.filter(|root| directory.starts_with(root)).unwrap_or(&directory);
        // The agent can run a file that git ignores.
        files = SkillFiles::scan_with_policy(&directory, boundary, IgnorePolicy::Skip);
    }
    let facts = match entry.read_skill() {
        Ok(skill) => collect_facts(&skill, &files),
        Err(error) => {
            let skill = Skill::from_bytes(entry.get_path().unwrap_or(Path::new("")).into(), b"");
            let mut facts = collect_facts(&skill, &files);
            facts.add_unreadable(
                &paths::get_file_name(&skill.path),
                format!("cannot be read: {error}"),
            );
            facts
        }
    };
    (facts, files)
}

fn audit_additions(
    context: &OpsContext,
    entries: Vec<CatalogEntry>,
    revision: &str,
    are_named: bool,
) -> Result<AuditReport, OpsError> {
    let repository = context.environment.repository.as_deref().ok_or(AuditError::NoRepository)?;
    let commit = git::resolve_commit(repository, revision)
        .ok_or_else(|| AuditError::UnknownRevision(revision.into()))?;
    // What a base branch removed after this one started is no addition. A shallow clone has no base.
    let commit = git::find_merge_base(repository, &commit).unwrap_or(commit);
    let mut snapshot = Snapshot::open(repository, &commit)?;

    let mut located_entries = Vec::new();
    for entry in entries {
        let path = entry.get_directory().or(entry.get_path()).unwrap_or(repository);
        match fs::canonicalize_existing(path).strip_prefix(repository) {
            Ok(path) => located_entries.push((paths::to_slash_string(path), entry)),
            Err(_) if are_named => return Err(AuditError::OutsideRepository(entry.name).into()),
            Err(_) => {}
        }
    }
    // A skill that has moved, as `enable` does, is compared with the directory that it left.
    let mut vacated_paths = HashMap::new();
    for path in snapshot.iter_skill_directories().filter(|path| !repository.join(path).exists()) {
        vacated_paths.insert(paths::get_file_name(Path::new(path)).into_owned(), path.to_owned());
    }

    let mut skills = Vec::new();
    for batch in located_entries.chunks(BATCH_SIZE) {
        let mut versions = Vec::new();
        for (path, entry) in batch {
            let mut files = snapshot.read_files(path)?;
            if files.files.is_empty()
                && let Some(vacated_path) = vacated_paths.remove(&entry.directory_name)
            {
                files = snapshot.read_files(&vacated_path)?;
            }
            versions.push((entry, files));
        }
        for row in parallel::map(versions, |(entry, files)| compare_version(context, entry, &files))
        {
            skills.extend(Some(row?).filter(|row| !row.facts.is_empty()));
        }
    }
    Ok(AuditReport { since: Some(commit), checked_count: located_entries.len(), skills })
}

fn compare_version(
    context: &OpsContext,
    entry: &CatalogEntry,
    earlier_files: &SkillFiles,
) -> io::Result<AuditRow> {
    // A command is one file, which has the empty path.
    let skill_file = earlier_files.find_skill_md().or(earlier_files.get(""));
    let mut earlier_facts = Facts::default();
    if let Some(file) = skill_file {
        let skill = Skill::from_bytes(file.path.clone().into(), &file.read_bytes()?);
        earlier_facts = collect_facts(&Skill { size: file.size, ..skill }, earlier_files);
    }
    let (facts, _) = collect_current_facts(context, entry);
    Ok(build_row(context, entry, skill_file.is_none(), facts.list_additions(&earlier_facts)))
}

fn build_row(
    context: &OpsContext,
    entry: &CatalogEntry,
    is_new: bool,
    mut facts: Vec<Fact>,
) -> AuditRow {
    // The report may be posted in a pull request.
    for fact in &mut facts {
        credentials::mask_text(&mut fact.value);
    }
    let directory = paths::get_parent(entry.get_path().unwrap_or(Path::new("")));
    AuditRow::new(entry.name.clone(), context.environment.format_path(directory), is_new, facts)
}
