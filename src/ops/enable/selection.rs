//! Resolves the NAME arguments to the skills whose settings change.

use std::collections::HashSet;
use std::path::Path;

use super::error::{NotLoadedError, PluginSkillError};
use super::report::ActivationWarning;
use crate::agents::{LoadScope, UnsupportedModeError};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent, Status};
use crate::install::activation::is_configurable;
use crate::ops::lookup::ScopeMatch;
use crate::ops::{OpsContext, OpsError};
use crate::skill::pattern;

/// The selected skills of one agent. Never empty.
pub struct AgentSelection<'a> {
    pub catalog: &'a Catalog,
    pub entries: Vec<&'a CatalogEntry>,
}

/// One catalog for each agent. One that has no activation settings is omitted unless no agent has
/// any, in which case building its edit reports that.
pub fn load_catalogs(context: &OpsContext, inputs: &[String]) -> Vec<Catalog> {
    let mut agents = context.agents.clone();
    if agents.iter().any(|agent| agent.has_activation_settings()) {
        for agent in agents.extract_if(.., |agent| !agent.has_activation_settings()) {
            let cause = UnsupportedModeError::NoSettings { agent: agent.display_name() };
            context.reporter.on_warning(&format_args!("{cause}, so its skills stay enabled"));
        }
    }
    let names: Vec<_> = inputs.iter().filter(|input| !pattern::is_glob(input)).cloned().collect();
    let options = context.build_catalog_options(SearchExtent::Nested);
    agents
        .into_iter()
        .map(|agent| context.load_catalog_for_names(agent, &names, options.clone()))
        .collect()
}

/// The skills that `inputs` select, with the skills inside them. An input is an error only if it
/// is one for every agent.
pub fn select_skills<'a>(
    context: &OpsContext,
    catalogs: &'a [Catalog],
    inputs: &[String],
    verb: &'static str,
    warnings: &mut Vec<ActivationWarning>,
) -> Result<Vec<AgentSelection<'a>>, OpsError> {
    let mut selections: Vec<_> =
        catalogs.iter().map(|catalog| AgentSelection { catalog, entries: Vec::new() }).collect();
    for input in inputs {
        let mut errors = Vec::new();
        for AgentSelection { catalog, entries } in &mut selections {
            match resolve_input(context, catalog, input, verb) {
                Ok(matches) => entries.extend(matches),
                Err(error) => {
                    errors.push(error);
                    let agent = catalog.agent;
                    warnings.push(ActivationWarning::SkippedAgent { agent, input: input.clone() });
                }
            }
        }
        if errors.len() == catalogs.len() {
            return Err(errors.swap_remove(0));
        }
    }
    selections.retain(|selection| !selection.entries.is_empty());
    for selection in &mut selections {
        selection.add_inner_skills();
    }
    Ok(selections)
}

impl AgentSelection<'_> {
    /// Adds the skills inside the selected directories, which some agents load too.
    fn add_inner_skills(&mut self) {
        let directories: HashSet<_> =
            self.entries.iter().filter_map(|entry| entry.get_directory()).collect();
        for entry in self.catalog.entries.iter().filter(|entry| is_configurable(entry)) {
            if iter_parent_directories(entry).any(|parent| directories.contains(parent)) {
                self.entries.push(entry);
            }
        }
        let mut seen = HashSet::new();
        self.entries.retain(|entry| seen.insert((&entry.name, entry.get_path())));
    }
}

/// The directories above that of `entry`, nearest first.
pub fn iter_parent_directories(entry: &CatalogEntry) -> impl Iterator<Item = &Path> {
    entry.get_directory().into_iter().flat_map(|directory| directory.ancestors().skip(1))
}

/// A glob skips the skills for which a name would be rejected.
fn resolve_input<'a>(
    context: &OpsContext,
    catalog: &'a Catalog,
    input: &str,
    verb: &'static str,
) -> Result<Vec<&'a CatalogEntry>, OpsError> {
    match context.find_skill(catalog, input) {
        Ok(entry) => check_has_setting(catalog, entry, input, verb).map(|()| vec![entry]),
        Err(_) if pattern::is_glob(input) => {
            let candidates = catalog.entries.iter().filter(|entry| {
                context.is_in_scope(entry, ScopeMatch::Visible)
                    && check_has_setting(catalog, entry, input, verb).is_ok()
            });
            Ok(pattern::select_by_name(input, candidates, |entry| &entry.name)?)
        }
        Err(error) => Err(error),
    }
}

fn check_has_setting(
    catalog: &Catalog,
    entry: &CatalogEntry,
    input: &str,
    verb: &'static str,
) -> Result<(), OpsError> {
    if !catalog.config.overrides_apply_to_plugins
        && let Some(error) = PluginSkillError::from_entry(catalog.agent, entry, verb)
    {
        return Err(error.into());
    }
    // An invalid skill in a scanned directory keeps its setting for when it is fixed.
    if entry.status == Status::NotLoaded && entry.scope == LoadScope::Elsewhere {
        let name = entry.name.clone();
        return Err(NotLoadedError { agent: catalog.agent, name, input: input.into() }.into());
    }
    Ok(())
}
