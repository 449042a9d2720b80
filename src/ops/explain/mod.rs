//! `why`: every copy of a skill, which one loads, and how to fix the others.

mod hints;
mod report;

use std::collections::HashSet;
use std::path::PathBuf;

pub use report::WhyReport;

use super::origin::{TracedEntry, load_origins};
use super::usage::{UsageCounts, read_newest_usage};
use super::{Hint, OpsContext, OpsError, lint};
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, Note, SearchExtent, Status};
use crate::lint::Finding;
use crate::usage::CatalogUsage;

#[derive(Clone, Debug)]
pub struct ExplainOptions {
    /// A name, a path or a glob.
    pub name: String,
    /// Absolute paths of files that the agent is assumed to have opened.
    pub opened_files: Vec<PathBuf>,
    /// In tokens. `None` for the agent's default.
    pub context_window: Option<u64>,
}

/// The catalogs that explanations borrow from, and the names to explain.
pub struct ExplainQuery {
    catalogs: Vec<Catalog>,
    names: Vec<String>,
    is_glob: bool,
    context_window: Option<u64>,
}

/// One agent's result for one name.
pub struct Explanation<'a> {
    pub catalog: &'a Catalog,
    pub name: &'a str,
    /// `None` if the agent does not know the name.
    pub status: Option<Status>,
    /// The copies that hold the name come first.
    pub copies: Vec<SkillCopy<'a>>,
}

pub struct SkillCopy<'a> {
    pub skill: TracedEntry<'a>,
    pub notes: Vec<ExplainedNote<'a>>,
    /// The lint findings that affect how the agent parses it.
    pub findings: Vec<ExplainedFinding>,
    /// `None` if no transcript could show a use.
    pub usage: Option<UsageCounts>,
}

pub struct ExplainedNote<'a> {
    pub note: &'a Note,
    pub hint: Option<Hint>,
}

pub struct ExplainedFinding {
    pub finding: Finding,
    /// The command that applies its fix.
    pub hint: Option<Hint>,
}

/// Loads the catalogs and expands a glob. It fails if no agent knows the name.
pub fn resolve_query(
    context: &OpsContext,
    options: &ExplainOptions,
) -> Result<ExplainQuery, OpsError> {
    let mut catalog_options = CatalogOptions {
        opened_files: options.opened_files.clone(),
        context_window: options.context_window,
        ..context.build_catalog_options(SearchExtent::Repository)
    };
    let inputs = std::slice::from_ref(&options.name);
    let mut catalogs = context.load_catalogs(inputs, &catalog_options);
    let names = context.expand_globs(inputs, &catalogs, context.iter_readable_names(&catalogs))?;
    for name in &names {
        for entry in context.find_in_all(&catalogs, name)? {
            catalog_options.named_files.extend(entry.get_path().map(PathBuf::from));
        }
    }
    // An agent that does not know a skill explains why it does not load another agent's copy.
    for catalog in &mut catalogs {
        if names.iter().any(|name| context.find_skill(catalog, name).is_err()) {
            *catalog = Catalog::load(&context.environment, catalog.agent, &catalog_options);
        }
    }
    let is_glob = names != inputs;
    Ok(ExplainQuery { catalogs, names, is_glob, context_window: options.context_window })
}

impl ExplainQuery {
    /// One explanation for each distinct skill and agent.
    pub fn explain_skills(&self, context: &OpsContext) -> Vec<Explanation<'_>> {
        let mut explanations = Vec::new();
        let mut seen_entries = HashSet::new();
        let usages: Vec<_> =
            self.catalogs.iter().map(|catalog| read_newest_usage(context, catalog)).collect();
        for name in &self.names {
            for (catalog, usage) in self.catalogs.iter().zip(&usages) {
                let Ok(entry) = context.find_skill(catalog, name) else {
                    explanations.push(Explanation { catalog, name, status: None, copies: vec![] });
                    continue;
                };
                if !seen_entries.insert(std::ptr::from_ref(entry)) {
                    continue;
                }
                let skills = load_origins(context, find_copies(catalog, name, entry));
                let copies = skills
                    .into_iter()
                    .map(|skill| self.explain_copy(context, catalog, usage, skill));
                explanations.push(Explanation {
                    catalog,
                    name: &entry.name,
                    status: Some(entry.status),
                    copies: copies.collect(),
                });
            }
        }
        explanations
    }

    fn explain_copy<'a>(
        &self,
        context: &OpsContext,
        catalog: &Catalog,
        usage: &CatalogUsage,
        skill: TracedEntry<'a>,
    ) -> SkillCopy<'a> {
        let entry = skill.entry;
        let builder =
            hints::HintBuilder { context, catalog, entry, context_window: self.context_window };
        let notes = entry
            .notes()
            .iter()
            .map(|note| ExplainedNote { note, hint: builder.build_reason_hint(&note.reason) });
        let findings = find_load_findings(context, entry)
            .into_iter()
            .map(|finding| ExplainedFinding { hint: builder.build_fix_hint(&finding), finding });
        // That a copy which cannot load was not used is no information.
        let usage = UsageCounts::from_entry(usage, entry)
            .filter(|counts| counts.count > 0 || !entry.status.is_excluded());
        SkillCopy { skill, notes: notes.collect(), findings: findings.collect(), usage }
    }
}

/// Every entry that shares a name with `input` or `resolved`.
fn find_copies<'a>(
    catalog: &'a Catalog,
    input: &str,
    resolved: &CatalogEntry,
) -> Vec<&'a CatalogEntry> {
    let is_copy = |entry: &&CatalogEntry| {
        entry.has_name(input)
            || entry.name == resolved.name
            || entry.directory_name == resolved.directory_name
    };
    let mut copies: Vec<_> = catalog.entries.iter().filter(is_copy).collect();
    copies
        .sort_by_key(|entry| (entry.status == Status::NotLoaded, entry.status == Status::Shadowed));
    copies
}

/// A linter error is reported as a warning, because the explanation is valid without findings.
fn find_load_findings(context: &OpsContext, entry: &CatalogEntry) -> Vec<Finding> {
    let Some(file) = entry.get_path() else { return Vec::new() };
    if !entry.has_warning() || entry.is_standalone_file() {
        return Vec::new();
    }
    let mut findings = lint::lint_skill(context, file).unwrap_or_else(|error| {
        context.reporter.on_warning(&error);
        Vec::new()
    });
    findings.retain(|finding| finding.path == file && finding.is_load_issue());
    findings
}
