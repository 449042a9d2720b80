//! Selects the catalog entries to export.

use std::collections::BTreeMap;

use super::error::{DuplicateName, ExportError, ExportWarning};
use crate::agents::{InstallScope, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent};
use crate::ops::{OpsContext, OpsError, lookup};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExportSelection {
    /// Every skill of the scope. One that is rejected does not affect the others.
    All,
    /// Names, paths or globs. If one skill is rejected, none is exported.
    Named(Vec<String>),
}

/// One entry for each directory name, sorted by it, so that the order of names has no effect.
pub(super) fn select_entries(
    context: &OpsContext,
    selection: &ExportSelection,
) -> Result<Vec<CatalogEntry>, OpsError> {
    let (names, search_extent) = match selection {
        ExportSelection::All => (&[][..], SearchExtent::Repository),
        ExportSelection::Named(names) => (&names[..], SearchExtent::Loaded),
    };
    let catalogs = context.load_catalogs(names, &context.build_catalog_options(search_extent));
    let scope_entries = list_scope_entries(&catalogs, context.scope);
    let mut entries = Vec::new();
    if *selection == ExportSelection::All {
        if scope_entries.is_empty() {
            return Err(ExportError::NoSkills.into());
        }
        entries.extend(&scope_entries);
    }
    // A glob selects among the skills of the scope.
    let candidates = scope_entries.iter().flat_map(|entry| lookup::get_names(entry));
    for name in context.expand_globs(names, &catalogs, candidates)? {
        if names.contains(&name) {
            entries.extend(context.find_in_all(&catalogs, &name)?);
        } else {
            let has_name = |entry: &&&CatalogEntry| lookup::get_names(entry).contains(&&*name);
            entries.extend(scope_entries.iter().filter(has_name));
        }
    }

    let mut by_directory_name = BTreeMap::<&str, &CatalogEntry>::new();
    for entry in entries {
        let first_entry = *by_directory_name.entry(&entry.directory_name).or_insert(entry);
        if let Some(first) = first_entry.get_real_path()
            && let Some(second) = entry.get_real_path()
            && first != second
        {
            let duplicate = DuplicateName {
                first: context.environment.format_path(first),
                second: context.environment.format_path(second),
            };
            if *selection != ExportSelection::All {
                return Err(ExportError::DuplicateName(duplicate).into());
            }
            context.reporter.on_warning(&ExportWarning::DuplicateName(duplicate));
        }
    }
    Ok(by_directory_name.into_values().cloned().collect())
}

fn list_scope_entries(catalogs: &[Catalog], scope: InstallScope) -> Vec<&CatalogEntry> {
    let list_entries = |scopes: &[LoadScope]| -> Vec<_> {
        let entries = catalogs.iter().flat_map(|catalog| &catalog.entries);
        entries
            .filter(|entry| scopes.contains(&entry.scope) && !entry.is_standalone_file())
            .collect()
    };
    if scope == InstallScope::User {
        return list_entries(&[LoadScope::Personal, LoadScope::Added]);
    }
    let entries = list_entries(&[LoadScope::Project, LoadScope::Nested, LoadScope::Added]);
    // A repository that only publishes skills keeps them where no agent reads them.
    if entries.is_empty() { list_entries(&[LoadScope::Elsewhere]) } else { entries }
}
