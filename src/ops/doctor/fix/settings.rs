//! Plans personal settings, and checks their effect on every agent's catalog.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::report::{FixItem, PlannedSetting};
use crate::agents::settings::preview_activation_edits;
use crate::agents::{ActivationEdit, ActivationMode, AgentSpec, InstallScope};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent};
use crate::config::Environment;
use crate::install::activation::{
    ActivationKey, ActivationResolver, add_activation_edits, is_configurable,
};
use crate::install::profile::{build_checkout_edit, is_tracked};
use crate::ops::doctor::inventory::{Inventory, is_project_entry};
use crate::ops::doctor::unused::{MIN_OBSERVED_DURATION, UnusedEntry, UsageIndex, format_date};
use crate::ops::{OpsContext, OpsError};
use crate::skill::tokens::estimate_tokens;
use crate::transaction::Transaction;
use crate::util::text::format_names;

pub struct SettingsPlanner<'a> {
    pub context: &'a OpsContext,
    pub inventory: &'a Inventory,
    /// By agent id, for the project scope and the user scope.
    resolvers: HashMap<&'static str, [ActivationResolver<'a>; 2]>,
}

impl<'a> SettingsPlanner<'a> {
    pub fn new(context: &'a OpsContext, inventory: &'a Inventory) -> Self {
        let resolvers = inventory.catalogs.iter().map(|catalog| {
            let resolvers = [InstallScope::Project, InstallScope::User]
                .map(|scope| ActivationResolver::new(&context.environment, scope, catalog));
            (catalog.agent.id(), resolvers)
        });
        Self { context, inventory, resolvers: resolvers.collect() }
    }

    pub fn propose_disabling(&self, usage: &UsageIndex) -> Result<Vec<FixItem>, OpsError> {
        let mut settings = Vec::new();
        let mut skipped_names = BTreeMap::<_, BTreeSet<_>>::new();
        for UnusedEntry { catalog, entry, .. } in usage.unused.values().flatten() {
            if is_configurable(entry) {
                let scope = self.get_own_scope(entry);
                settings.extend(self.build_setting(catalog, entry, scope, ActivationMode::Off));
                skipped_names.entry(catalog.agent.display_name()).or_default().insert(&entry.name);
            }
        }
        let mut settings_by_name = BTreeMap::<_, Vec<_>>::new();
        for setting in self.retain_effective(settings)? {
            let names = skipped_names.entry(setting.agent.display_name()).or_default();
            names.remove(&setting.key.name);
            settings_by_name.entry(setting.key.name.clone()).or_default().push(setting);
        }
        for (agent, names) in skipped_names.into_iter().filter(|(_, names)| !names.is_empty()) {
            self.context.reporter.on_note(&format_args!(
                "{agent} keeps {}: no personal setting would disable only that",
                format_names(&Vec::from_iter(names))
            ));
        }
        let mut items = Vec::new();
        let mut doubtful_names = Vec::new();
        for (name, settings) in settings_by_name {
            let Some(entries) = usage.unused.get(&*name) else { continue };
            if entries.iter().all(|unused| unused.duration < MIN_OBSERVED_DURATION) {
                doubtful_names.push(name);
            }
            let description = format!("no use since {}", format_date(entries[0].since));
            items.push(FixItem::from_settings(settings, description));
        }
        if !doubtful_names.is_empty() {
            self.context.reporter.on_warning(&format_args!(
                "the transcripts for {} cover less than two weeks",
                format_names(&doubtful_names)
            ));
        }
        Ok(items)
    }

    pub fn get_own_scope(&self, entry: &CatalogEntry) -> InstallScope {
        if is_project_entry(&self.context.environment, entry) {
            InstallScope::Project
        } else {
            InstallScope::User
        }
    }

    /// `None` unless the agent has a setting that applies to this user and to `scope` alone.
    pub fn build_setting(
        &self,
        catalog: &Catalog,
        entry: &CatalogEntry,
        scope: InstallScope,
        mode: ActivationMode,
    ) -> Option<PlannedSetting> {
        let agent = catalog.agent;
        let key = ActivationKey::from_entry(entry);
        let resolver = &self.resolvers.get(agent.id())?[usize::from(scope == InstallScope::User)];
        let mut edit = resolver.build_edit(&key, mode).ok()?;
        let other_skills = resolver.find_other_affected_skills(&key, &edit);
        let affects_other_scope = other_skills.iter().any(|skill| {
            skill.is_in_subproject
                || !skill.entry.status.is_excluded()
                    && self.get_own_scope(skill.entry) != self.get_own_scope(entry)
        });
        if affects_other_scope {
            return None;
        }
        if scope == InstallScope::Project {
            edit =
                build_checkout_edit(&self.context.environment, catalog, entry, &key, mode).ok()?;
        }
        let mut saved_tokens = catalog.compute_listing_tokens(entry);
        if mode == ActivationMode::NameOnly {
            saved_tokens = saved_tokens.saturating_sub(estimate_tokens(&format!("- {}", key.name)));
        }
        Some(PlannedSetting { agent, key, mode, edit, saved_tokens })
    }

    /// Removes the settings that are shared, invalid or overridden, or that change another skill.
    pub fn retain_effective(
        &self,
        mut settings: Vec<PlannedSetting>,
    ) -> Result<Vec<PlannedSetting>, OpsError> {
        let environment = &self.context.environment;
        let files: BTreeSet<_> = settings.iter().map(|setting| setting.edit.file.clone()).collect();
        for file in files {
            let edits = settings.iter().map(|setting| &setting.edit);
            let edits = edits.filter(|edit| edit.file == file).cloned().collect();
            let result = add_activation_edits(&mut Transaction::new(""), environment, edits);
            if let Err(error) = &result {
                self.context.reporter.on_warning(error);
            }
            if result.is_err() || is_tracked(environment, &file) {
                settings.retain(|setting| setting.edit.file != file);
            }
        }
        if settings.is_empty() {
            return Ok(settings);
        }
        let items: Vec<_> = (settings.iter())
            .map(|setting| FixItem::from_settings(vec![setting.clone()], String::new()))
            .collect();
        let catalogs = self.preview_catalogs(&items)?;
        let side_effects = self.find_side_effects(&catalogs, &items);
        settings.retain(|PlannedSetting { agent, key, mode, .. }| {
            let mut own_catalogs = catalogs.iter().filter(|catalog| catalog.agent == *agent);
            own_catalogs.all(|catalog| key.get_mode(&catalog.config) == *mode)
                && side_effects.iter().all(|(_, name)| !name.eq_ignore_ascii_case(&key.name))
        });
        Ok(settings)
    }

    /// The catalog of `agent` once `edits` are applied.
    pub fn preview_catalog(
        &self,
        agent: &'static AgentSpec,
        edits: Vec<ActivationEdit>,
    ) -> Result<Catalog, OpsError> {
        Ok(self.load_catalog(&preview_activation_edits(&self.context.environment, edits)?, agent))
    }

    /// Every catalog of the inventory, in its order, once `items` are applied.
    pub fn preview_catalogs(&self, items: &[FixItem]) -> Result<Vec<Catalog>, OpsError> {
        let environment =
            preview_activation_edits(&self.context.environment, collect_edits(items))?;
        let catalogs = self.inventory.iter_all_catalogs();
        Ok(catalogs.map(|catalog| self.load_catalog(&environment, catalog.agent)).collect())
    }

    fn load_catalog(&self, environment: &Environment, agent: &'static AgentSpec) -> Catalog {
        Catalog::load(environment, agent, &self.context.build_catalog_options(SearchExtent::Loaded))
    }

    /// The skills whose status differs in `planned_catalogs`, and that no item names for that agent.
    pub fn find_side_effects(
        &self,
        planned_catalogs: &[Catalog],
        items: &[FixItem],
    ) -> Vec<(&'static AgentSpec, String)> {
        let settings = items.iter().flat_map(FixItem::get_settings);
        let named: HashSet<_> =
            settings.map(|setting| (setting.agent.id(), &setting.key.name)).collect();
        let mut side_effects = Vec::new();
        for (before, after) in self.inventory.iter_all_catalogs().zip(planned_catalogs) {
            let get_state = |entry: &CatalogEntry| (entry.status, entry.is_name_only());
            let planned_states: HashMap<_, _> = (after.entries.iter())
                .map(|entry| ((&entry.name, entry.get_path()), get_state(entry)))
                .collect();
            for entry in &before.entries {
                if planned_states.get(&(&entry.name, entry.get_path())) != Some(&get_state(entry))
                    && !named.contains(&(before.agent.id(), &entry.name))
                {
                    side_effects.push((before.agent, entry.name.clone()));
                }
            }
        }
        side_effects
    }
}

pub fn collect_edits(items: &[FixItem]) -> Vec<ActivationEdit> {
    items.iter().flat_map(FixItem::get_settings).map(|setting| setting.edit.clone()).collect()
}
