//! The report of `doctor --fix`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::{ActivationEdit, ActivationMode, AgentSpec};
use crate::install::activation::ActivationKey;
use crate::ops::doctor::report::FindingKind;
use crate::util::hash::Hash;

#[derive(Serialize, JsonSchema)]
pub struct FixReport {
    /// The selected changes.
    pub items: Vec<FixItem>,
    /// The estimated reduction of the listings, summed over `listings`.
    pub saved_tokens: usize,
    /// One for each agent whose settings change its listing.
    pub listings: Vec<ListingEffect>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct FixItem {
    /// The kind of finding that it fixes.
    pub kind: FindingKind,
    /// The skill's name.
    pub skill: String,
    /// What it does to the skill.
    pub change: FixChange,
    /// The symlink and its target, or the reason for the setting.
    pub description: String,
    /// The ids of the agents that it affects.
    pub agents: Vec<&'static str>,
    /// The estimated reduction of its listing entries, before a budget shortens them.
    pub saved_tokens: usize,
    #[serde(skip)]
    pub(super) operation: FixOperation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FixChange {
    /// Replaces an identical copy with a symlink.
    Symlink,
    /// Disables it in the agents' settings.
    Disable,
    /// Lists it without its description.
    NameOnly,
    /// Hides it from the model. The user can still invoke it.
    Manual,
}

#[derive(Clone)]
pub(super) enum FixOperation {
    Symlink { path: PathBuf, target: PathBuf, digest: Hash },
    Settings(Vec<PlannedSetting>),
}

#[derive(Clone)]
pub(super) struct PlannedSetting {
    pub agent: &'static AgentSpec,
    pub key: ActivationKey,
    pub mode: ActivationMode,
    pub edit: ActivationEdit,
    pub saved_tokens: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct ListingEffect {
    /// The agent's id.
    pub agent: &'static str,
    /// The estimated tokens of your skills' entries, before a budget shortens them.
    pub tokens_before: usize,
    /// The same, after the change.
    pub tokens_after: usize,
    /// Whether the listing then fits. Null if the agent has no budget.
    #[serde(rename = "within_budget")]
    pub is_within_budget: Option<bool>,
}

impl ListingEffect {
    pub fn compute_saved_tokens(&self) -> usize {
        self.tokens_before.saturating_sub(self.tokens_after)
    }
}

impl FixItem {
    /// `settings` must not be empty, and must be for one skill and one mode.
    pub(super) fn from_settings(settings: Vec<PlannedSetting>, description: String) -> Self {
        let (kind, change) = match settings[0].mode {
            ActivationMode::Off => (FindingKind::Unused, FixChange::Disable),
            ActivationMode::Manual => (FindingKind::OverBudget, FixChange::Manual),
            _ => (FindingKind::OverBudget, FixChange::NameOnly),
        };
        let mut agents: Vec<_> = settings.iter().map(|setting| setting.agent.id()).collect();
        agents.dedup();
        Self {
            kind,
            skill: settings[0].key.name.clone(),
            change,
            description,
            agents,
            saved_tokens: settings.iter().map(|setting| setting.saved_tokens).sum(),
            operation: FixOperation::Settings(settings),
        }
    }

    pub(super) fn get_settings(&self) -> &[PlannedSetting] {
        match &self.operation {
            FixOperation::Settings(settings) => settings,
            FixOperation::Symlink { .. } => &[],
        }
    }
}
