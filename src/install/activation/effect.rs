//! What a settings edit does beyond the skill and the agent that it is for.

use std::collections::{BTreeSet, HashSet};

use super::key::{ActivationKey, is_configurable};
use crate::agents::{ActivationMode, AgentConfig, AgentSpec};
use crate::catalog::{Catalog, CatalogOptions, Status};
use crate::config::Environment;

/// The keys of the skills that the settings of `catalog` disable, and `planned_config` does not.
pub fn find_newly_enabled(
    catalog: &Catalog,
    planned_config: &AgentConfig,
) -> impl Iterator<Item = ActivationKey> {
    let entries = catalog.entries.iter().filter(|entry| is_configurable(entry));
    entries.map(ActivationKey::from_entry).filter(|key| {
        key.get_mode(&catalog.config) == ActivationMode::Off
            && key.get_mode(planned_config) != ActivationMode::Off
    })
}

/// The names, among those of `keys`, of the skills that `agent` loads from the same file or under
/// the same name.
pub fn find_loaded_names(
    environment: &Environment,
    agent: &'static AgentSpec,
    keys: &[&ActivationKey],
) -> BTreeSet<String> {
    let catalog = Catalog::load(environment, agent, &CatalogOptions::default());
    let entries = catalog.entries.iter().filter(|entry| {
        matches!(entry.status, Status::Active | Status::Manual | Status::Conditional)
    });
    let (names, files): (HashSet<_>, HashSet<_>) =
        entries.filter_map(|entry| Some((&entry.name, entry.get_real_path()?))).unzip();
    let loaded_keys =
        keys.iter().filter(|key| names.contains(&key.name) || files.contains(&*key.file));
    loaded_keys.map(|key| key.name.clone()).collect()
}
