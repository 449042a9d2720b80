//! The plugins that a marketplace lists in other repositories.

use serde_json::Value;

use super::Fetcher;
use crate::agents::claude::plugins::Plugin;
use crate::source::packs::find_members;
use crate::source::{
    FetchError, FetchedSource, Pack, PluginError, RemotePlugin, SourceSkill, SourceWarning, https,
};

impl FetchedSource {
    /// Fetches the pending plugins that `is_requested` accepts by name, and adds their skills. A
    /// failure is stored in [`RemotePlugin::source`]. Call [`Self::select_variants`] afterwards.
    pub fn fetch_plugins(
        &mut self,
        fetcher: &mut Fetcher,
        is_requested: impl Fn(&str, &RemotePlugin) -> bool,
    ) {
        for Pack { name, remote, .. } in &mut self.packs {
            if let Some(plugin) = remote
                && let Ok(source) = &plugin.source
                && !plugin.is_fetched
                && is_requested(name, plugin)
            {
                let host_check = match source.get_url() {
                    Some(url) if !plugin.is_marketplace_local => {
                        https::check_referenced_url(url, self.source.get_url(), &fetcher.options)
                    }
                    _ => Ok(()),
                };
                match host_check.and_then(|()| fetcher.fetch(source)) {
                    Ok(fetched) => {
                        self.skills.extend(collect_skills(&fetched, name, &plugin.entry));
                        for warning in fetched.warnings {
                            let warning = Box::new(warning);
                            self.warnings
                                .push(SourceWarning::InPlugin { plugin: name.clone(), warning });
                        }
                    }
                    // Many plugins have only commands, hooks or servers.
                    Err(FetchError::NoSkills(_) | FetchError::NoSubpath { .. }) => {}
                    Err(error) => plugin.source = Err(PluginError::Fetch(error)),
                }
                plugin.is_fetched = plugin.source.is_ok();
            }
        }
    }
}

/// The skills of the plugin that `fetched` is. Its own marketplace, if any, is not followed.
fn collect_skills(fetched: &FetchedSource, name: &str, entry: &Value) -> Vec<SourceSkill> {
    let plugin = Plugin::read(&fetched.get_root().join(&fetched.source.subpath), entry);
    let members = find_members(fetched.get_root(), &plugin, fetched.iter_skills());
    members
        .into_iter()
        .map(|skill| SourceSkill { plugin: Some(name.into()), ..skill.clone() })
        .collect()
}
